"""ROUGE of summaries at equal length, on Wikipedia articles with their leads taken off as the references.

python benchmarks/summaries.py DUMP.bz2
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean, stdev

from knowledge import Passage
from knowledge.documents import Block
from knowledge.storage.splitting import split_blocks
from pipeline.answerers.documents.summary import summarise
from pipeline.answerers.sentences import prose_of
from training_data import wikipedia

LEAST_LEAD_WORDS, LEAST_SECTIONS = 100, 4


def rouge(summary, reference, n):
    """F1 over n-grams, without stemming."""
    ours, theirs = (
        Counter(zip(*(words[i:] for i in range(n)), strict=False)) for words in (summary, reference)
    )
    return 200 * (ours & theirs).total() / (ours.total() + theirs.total())


def words_of(texts):
    return re.findall(r"\w+", " ".join(texts).lower())


def spread(passages):
    """The opening sentence of each third of the first 60 passages."""
    share = max(1, len(passages[:60]) // 3)
    return [each for part in range(3) for each in prose_of(passages[part * share : (part + 1) * share])[:1]]


def main(dump):
    articles, scores = defaultdict(list), defaultdict(list)
    for title, heading, text in wikipedia.sections(dump):
        articles[title].append((heading, text))
    for title, ((heading, lead), *body) in articles.items():
        if heading or len(lead.split()) < LEAST_LEAD_WORDS or len(body) < LEAST_SECTIONS:
            continue
        passages = [
            Passage(0, title, title, "", "", None, None, heading, part.text)
            for heading, text in body
            for part in split_blocks([Block(text)])
        ]
        systems = {
            "groundchat": summarise(passages),
            "opening": prose_of(passages[:12]),
            "three quotes": spread(passages),
        }
        texts = {name: words_of(span.text for span in spans) for name, spans in systems.items()}
        for other in ("opening", "three quotes"):
            length = min(len(texts["groundchat"]), len(texts[other]))
            for n in (1, 2):
                scores[other, n].append(
                    [rouge(texts[name][:length], words_of([lead]), n) for name in ("groundchat", other)]
                )
    for (other, n), pairs in scores.items():
        error = stdev(ours - theirs for ours, theirs in pairs) / len(pairs) ** 0.5
        ours, theirs = map(mean, zip(*pairs, strict=True))
        print(
            f"ROUGE-{n}, {len(pairs)} articles: {ours:.1f} against {theirs:.1f} for {other} (± {error:.1f})"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
