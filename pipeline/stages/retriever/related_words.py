"""Words that a document may use in place of the user's: "children" for "kids", "won" for "win"."""

from functools import cache

from knowledge.search.analysis import terms
from pipeline.settings import SHIPPED_WEIGHTS

WEIGHT = 0.45  # times the two words' cosine; the message's own words weigh 1
MOST_WORDS = 32  # each slows the search, and a long message has words enough


@cache
def _table() -> dict[str, str]:
    """Each search term's related words, with their cosines in percent. They are parsed only when needed."""
    lines = (SHIPPED_WEIGHTS / "related_words.tsv").read_text(encoding="utf-8").splitlines()
    return dict(line.split("\t") for line in lines)


def related_words(text: str) -> list[tuple[str, float]]:
    """With their weights for search, the heaviest first."""
    own = dict.fromkeys(terms(text))
    pairs = [pair.split() for term in own if term in _table() for pair in _table()[term].split(",")]
    weights: dict[str, tuple[str, float]] = {}
    for word, percent in sorted(pairs, key=lambda pair: -int(pair[1])):
        if (term := terms(word)[0]) not in own:
            weights.setdefault(term, (word, WEIGHT * int(percent) / 100))
    return list(weights.values())[:MOST_WORDS]


def is_common(term: str) -> bool:
    """Whether the search term is among the table's twelve thousand everyday words and names."""
    return term in _table()
