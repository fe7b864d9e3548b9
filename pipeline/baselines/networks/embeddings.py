"""Tokens to vectors, and vectors back to tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.baselines.networks.base import END, PAD, Sizes
from pipeline.models.attention import Encoded


class TokenEmbedding(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(sizes.vocabulary, sizes.width) * sizes.width**-0.5)
        self.dropout = nn.Dropout(sizes.dropout)

    def forward(self, tokens: Tensor) -> Encoded:
        """tokens (B, S) give vectors (B, S, D), scaled by √D as in Vaswani et al. 2017, §3.4."""
        vectors = functional.embedding(tokens, self.weight) * self.weight.shape[1] ** 0.5
        return Encoded(self.dropout(vectors), tokens != PAD)


class TurnEmbedding(nn.Module):
    """Marks each token of a history with the age of its turn, which positions alone don't tell."""

    OLDEST = 8  # earlier turns share a vector

    def __init__(self, width: int) -> None:
        super().__init__()
        self.ages = nn.Embedding(self.OLDEST + 1, width)

    def forward(self, history: Encoded, tokens: Tensor) -> Encoded:
        ends_to_come = (tokens == END).flip(1).cumsum(dim=1).flip(1)  # (B, S): 1 in the last turn
        return Encoded(history.vectors + self.ages(ends_to_come.clamp(max=self.OLDEST)), history.mask)
