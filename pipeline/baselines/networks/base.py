"""What the survey's models have in common: their sizes and their inputs.

N counts a context's turns, C its candidate replies, and K the distinct documents of a batch.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor

PAD, START, END = 0, 1, 2


@dataclass(frozen=True)
class Sizes:
    vocabulary: int
    width: int
    layers: int  # in each stack of a Transformer; the recurrent models have one
    heads: int
    dropout: float
    pre_norm: bool = True  # False normalises after each residual sum, as the first Transformer did


class Context(NamedTuple):
    """A batch of token ids. Every text ends with END and is padded on the right; a missing one is END."""

    history: Tensor  # (B, S): the turns end to end, oldest first
    turns: Tensor  # (B, N, S): the same turns apart
    documents: Tensor  # (K, S): each stands here once, however many turns rest on it
    document_rows: Tensor  # (B, N + 1): the document of each turn, and then of the reply
    candidates: Tensor  # (B, C, S)

    @property
    def reply_documents(self) -> Tensor:
        return self.document_rows[:, -1]  # (B,)


def select_rows(batch: Any, rows: Tensor) -> Any:
    """These rows of a tensor, or of every tensor in nested tuples."""
    if isinstance(batch, Tensor):
        return batch.index_select(0, rows)
    parts = [select_rows(part, rows) for part in batch]
    return batch._make(parts) if hasattr(batch, "_make") else tuple(parts)
