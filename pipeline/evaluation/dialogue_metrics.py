"""The word-overlap and diversity metrics of the dialogue literature."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
ARTICLES = frozenset({"a", "an", "the"})


def normalised_words(text: str) -> list[str]:
    """Lower-cased, split at white space and ASCII punctuation, without articles (as in KnowledGPT)."""
    return [word for word in _PUNCTUATION.sub(" ", text.lower()).split() if word not in ARTICLES]


def unigram_f1(reply: str, reference: str, split: Callable[[str], list[str]] = normalised_words) -> float:
    """F1 of the two texts' multisets of words, from 0 to 1."""
    said, expected = Counter(split(reply)), Counter(split(reference))
    shared = (said & expected).total()
    return 2 * shared / (said.total() + expected.total()) if shared else 0.0


def mean_f1(replies: Sequence[str], references: Sequence[str]) -> float:
    """Unigram F1, averaged over examples."""
    scores = [unigram_f1(reply, reference) for reply, reference in zip(replies, references, strict=True)]
    return sum(scores) / len(scores) if scores else 0.0


def knowledge_f1(replies: Sequence[str], gold_knowledge: Sequence[str]) -> float:
    """Mean F1 against the gold knowledge. Copying maximises it, so report `mean_f1` beside it."""
    return mean_f1(replies, gold_knowledge)


def bleu(replies: Sequence[str], references: Sequence[str]) -> float:
    """sacreBLEU's corpus BLEU-4 on lower-cased text, from 0 to 100."""
    from sacrebleu.metrics import BLEU

    if len(replies) != len(references):
        raise ValueError(f"{len(replies)} replies, but {len(references)} references")
    return BLEU(lowercase=True, force=True).corpus_score(replies, [references]).score if replies else 0.0


def distinct(replies: Sequence[str], n: int) -> float:
    """Distinct n-grams over all n-grams, in all the replies together, from 0 to 1."""
    ngrams = [
        tuple(words[start : start + n])
        for words in map(normalised_words, replies)
        for start in range(len(words) - n + 1)
    ]
    return len(set(ngrams)) / len(ngrams) if ngrams else 0.0
