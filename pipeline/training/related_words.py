"""Build the table of related words that search adds to a message, from MiniLM's word vectors.

python -m pipeline.training.related_words pipeline/weights/related_words.tsv
"""

import sys
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from knowledge.search.analysis import terms
from pipeline.runtime.hub import load_tokenizer
from pipeline.settings import HISTORY_BASE
from pipeline.stages.history.checkpoint import load_token_vectors

RELATED = 8
LEAST_LIKENESS = 0.38
FORMS = 2  # of a term, the commonest stand for it: "die" and "died", but not "dying"


@torch.no_grad()
def word_vectors(words: list[str]) -> Tensor:
    """(words, 2E), of length one: the model's input and output for each word alone, which err differently."""
    model = load_token_vectors(HISTORY_BASE)
    token_ids = torch.tensor(
        [each.ids for each in load_tokenizer(HISTORY_BASE).encode_batch(words)]
    )  # (N, 3)
    inputs = model.bert.get_input_embeddings()(token_ids[:, 1])
    outputs = torch.cat([model(batch, torch.ones_like(batch)).mean(dim=1) for batch in token_ids.split(512)])
    halves = [functional.normalize(half - half.mean(dim=0)) for half in (inputs, outputs)]
    return functional.normalize(torch.cat(halves, dim=1))


def main(out: Path) -> None:
    vocabulary = load_tokenizer(HISTORY_BASE).get_vocab()  # numbered by frequency
    words = [word for word in sorted(vocabulary, key=vocabulary.__getitem__) if word.isascii()]
    words = [word for word in words if word.isalpha() and len(word) > 2 and terms(word)]
    stems, vectors = [terms(word)[0] for word in words], word_vectors(words)
    forms = defaultdict(list)
    for index, stem in enumerate(stems):
        forms[stem].append(index)
    with out.open("w", encoding="utf-8") as file:
        for stem, indices in sorted(forms.items()):
            likeness, nearest = (vectors[indices[:FORMS]] @ vectors.T).amax(dim=0).topk(5 * RELATED)
            related: dict[str, str] = {}
            for cosine, index in zip(likeness.tolist(), nearest.tolist(), strict=True):
                if cosine > LEAST_LIKENESS and stems[index] != stem:
                    related.setdefault(stems[index], f"{words[index]} {100 * cosine:.0f}")
            if related:
                print(stem, ",".join(list(related.values())[:RELATED]), sep="\t", file=file)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
