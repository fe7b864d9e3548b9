"""Interview's two auxiliary heads over a language model's states (Majumder et al. 2020).

They are for training alone, where they push the states to encode the shape of the conversation.
"""

import torch
from torch import Tensor, nn

from pipeline.models.attention import AdditiveAttention, Encoded

WIDTH = 128


def mean_pool(states: Encoded) -> Tensor:
    """(B, H)"""
    mask = states.mask[:, :, None]
    return (states.vectors * mask).sum(dim=1) / mask.sum(dim=1)


class PatternHead(nn.Module):
    """An LSTM that starts from the pooled states and attends over them, to predict the turns to come."""

    def __init__(self, state_width: int, kinds: int) -> None:
        super().__init__()
        self.start = nn.Linear(state_width, WIDTH)
        self.embedding = nn.Embedding(kinds + 1, WIDTH)  # the last row opens a pattern
        self.attention = AdditiveAttention(WIDTH, state_width, WIDTH)
        self.cell = nn.LSTMCell(WIDTH + state_width, WIDTH)
        self.output = nn.Linear(WIDTH, kinds)

    def forward(self, states: Encoded, pattern: Tensor) -> Tensor:
        """Logits (B, N, kinds) for each turn of `pattern` (B, N), given the true turns before it."""
        hidden = self.start(mean_pool(states)).tanh()  # (B, WIDTH)
        cell, memory, logits = torch.zeros_like(hidden), self.attention.memorise(states), []
        opening = torch.full_like(pattern[:, :1], self.output.out_features)
        for before in torch.cat([opening, pattern[:, :-1]], dim=1).unbind(dim=1):
            inputs = torch.cat([self.embedding(before), self.attention(hidden, memory)], dim=1)
            hidden, cell = self.cell(inputs, (hidden, cell))
            logits.append(self.output(hidden))
        return torch.stack(logits, dim=1)


class QuestionTypeHead(nn.Linear):
    """A logit for each type, from the state that is about to start the reply. Types may overlap."""

    def forward(self, states: Encoded) -> Tensor:  # type: ignore[override]
        last = states.mask.sum(dim=1) - 1  # (B,)
        return super().forward(states.vectors[torch.arange(len(last)), last])
