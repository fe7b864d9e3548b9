"""The frozen token vectors that both halves of the history stage train on."""

from collections.abc import Iterable

import torch
from tokenizers import Encoding
from torch import Tensor
from tqdm import tqdm

from pipeline.settings import HISTORY_BASE
from pipeline.stages.history import checkpoint
from pipeline.stages.history.incremental import pad_tokens
from pipeline.training.trainer import training_precision

UNKNOWN = -1  # in place of a label

Vectors = dict[tuple[int, ...], Tensor]


def embed_texts(encodings: Iterable[Encoding]) -> Vectors:
    """The vectors (T, E) of every distinct text, by its token ids."""
    texts = {tuple(text.ids): text for text in encodings}
    keys, model = sorted(texts, key=len), checkpoint.load_token_vectors(HISTORY_BASE)
    vectors: Vectors = {}
    for start in tqdm(range(0, len(keys), 64), desc="embedding"):
        batch = keys[start : start + 64]
        with torch.no_grad(), torch.autocast("cpu", enabled=training_precision() == "bf16"):
            embedded = model(*map(torch.from_numpy, pad_tokens([texts[key] for key in batch])))
        vectors |= {key: row[: len(key)].half() for key, row in zip(batch, embedded, strict=True)}
    return vectors
