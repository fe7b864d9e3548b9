"""The interface of every generative model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.baselines.networks.base import PAD, START, Context, Sizes
from pipeline.baselines.networks.embeddings import TokenEmbedding

State = Any  # nested tuples of tensors, each with the batch first
Decode = Callable[[Tensor, State], tuple[Tensor, State]]


class EncoderDecoder(nn.Module, ABC):
    """P(yᵢ | y₁ … yᵢ₋₁, x). Training decodes a whole reply in one call, and search a token a call."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.embedding = TokenEmbedding(sizes)
        self.output_bias = nn.Parameter(torch.zeros(sizes.vocabulary))

    @abstractmethod
    def encode(self, context: Context) -> State:
        """The decoder's state before its first token."""

    @abstractmethod
    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """Read tokens (B, T). Returns features (B, T, D) that predict each next token, and the new state."""

    def logits(self, features: Tensor) -> Tensor:
        """The output layer shares the embedding's weights."""
        return functional.linear(features, self.embedding.weight, self.output_bias).float()

    def teacher_force(self, decode: Decode, state: State, replies: Tensor) -> Tensor:
        """Logits (real tokens, V) for the tokens of replies (B, T), each given the true ones before it."""
        features, _ = decode(functional.pad(replies[:, :-1], (1, 0), value=START), state)
        # The output layer is the dearest part of a small model, so it skips the padding.
        return self.logits(features[replies != PAD])


def summed_loss(logits: Tensor, replies: Tensor) -> Tensor:
    """The cross-entropy of what `teacher_force` returned, in nats."""
    return functional.cross_entropy(logits, replies[replies != PAD], reduction="sum")
