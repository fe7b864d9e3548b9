"""Attention blocks.

Each works in two steps: `memorise` projects a source once, and then any number of queries attend to it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional


class Encoded(NamedTuple):
    vectors: Tensor  # (B, S, D)
    mask: Tensor  # (B, S)


class Memory(NamedTuple):
    """A source, ready to be attended to."""

    keys: Tensor
    values: Tensor
    mask: Tensor  # (B, S)


class AdditiveAttention(nn.Module):
    """c = Σⱼ αⱼhⱼ, where α = softmax(e) and eⱼ = vᵀtanh(Ws + Uhⱼ) (Bahdanau et al. 2015, §3.1 and A.1.2).

    B may be several dimensions, and the query's broadcast against the source's.
    """

    def __init__(self, query_width: int, source_width: int, hidden_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(query_width, hidden_width, bias=False)  # W
        self.key = nn.Linear(source_width, hidden_width)  # U
        self.energy = nn.Linear(hidden_width, 1, bias=False)  # v

    def memorise(self, source: Encoded) -> Memory:
        keys = self.key(source.vectors)
        # Under mixed precision the values are cast here once, and not for every query.
        return Memory(keys, source.vectors.to(keys.dtype), source.mask)

    def weights(self, query: Tensor, memory: Memory) -> Tensor:
        """α (B, S) for the query s (B, D)."""
        energies = self.energy(torch.tanh(self.query(query).unsqueeze(-2) + memory.keys)).squeeze(-1)
        return energies.masked_fill(~memory.mask, -torch.inf).softmax(dim=-1)

    def forward(self, query: Tensor, memory: Memory) -> Tensor:
        """c (B, D) for the query s (B, D)."""
        return (self.weights(query, memory).unsqueeze(-2) @ memory.values).squeeze(-2)


def scaled_dot_product_attention(queries: Tensor, memory: Memory, causal: bool = False) -> Tensor:
    """softmax(QKᵀ/√d)V (Vaswani et al. 2017, equation 1), for queries (B, H, T, d) and keys (B, H, S, d).

    If `causal`, the queries are the source's last T positions, and none sees a later one.
    """
    mask = memory.mask[:, None, None, :]
    if causal:
        targets, sources = queries.shape[2], memory.keys.shape[2]
        mask = mask & mask.new_ones(targets, sources).tril(sources - targets)  # (B, 1, T, S)
    return functional.scaled_dot_product_attention(queries, memory.keys, memory.values, attn_mask=mask)


class MultiHeadAttention(nn.Module):
    """Concat(head_1 … head_H) Wᴼ, where headᵢ attends with its own projections (Vaswani et al., §3.2.2)."""

    def __init__(self, width: int, heads: int, source_width: int | None = None) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(source_width or width, 2 * width)
        self.output = nn.Linear(width, width)

    def forward(self, queries: Tensor, source: Tensor, source_mask: Tensor) -> Tensor:
        """queries (B, T, D), source (B, S, D) and source_mask (B, S) give (B, T, D)."""
        return self.attend(queries, self.memorise(Encoded(source, source_mask)))

    def memorise(self, source: Encoded) -> Memory:
        keys, values = self.key_value(source.vectors).chunk(2, dim=-1)
        return Memory(self._split_heads(keys), self._split_heads(values), source.mask)

    def attend(self, queries: Tensor, memory: Memory, causal: bool = False) -> Tensor:
        attended = scaled_dot_product_attention(self._split_heads(self.query(queries)), memory, causal)
        return self.output(attended.transpose(1, 2).flatten(2))

    def _split_heads(self, vectors: Tensor) -> Tensor:
        return vectors.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # (B, H, T, D / H)
