"""Recurrent cells. σ is the logistic function, and ⊙ multiplies element by element.

Three are torch's own fused layers, which the tests hold to these equations.

RNN     h′ = tanh(Wx + Uh + b)

LSTM    i, f, o = σ(Wx + Uh + b)        the input, forget and output gates, each with its own W, U and b
        C′ = f ⊙ C + i ⊙ tanh(Wx + Uh + b)    the long-term memory
        h′ = o ⊙ tanh(C′)                     the short-term memory

GRU     z, r = σ(Wx + Uh + b)           the update and reset gates
        h′ = z ⊙ h + (1 − z) ⊙ tanh(Wx + b + r ⊙ (Uh + b′))
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

LAYERS: dict[str, Callable[..., nn.Module]] = {"rnn": nn.RNN, "lstm": nn.LSTM, "gru": nn.GRU}

Hidden = tuple[Tensor, ...]  # (h,), or an LSTM's (h, C); each (B, D)


class RecurrentLayer(nn.Module):
    """Runs one of `LAYERS` over a sequence, with the same batch-first state for all three."""

    def __init__(self, cell: str, input_width: int, width: int) -> None:
        super().__init__()
        self.layer = LAYERS[cell](input_width, width, batch_first=True)

    def start(self, h: Tensor) -> Hidden:
        return (h, torch.zeros_like(h)) if isinstance(self.layer, nn.LSTM) else (h,)

    def forward(self, inputs: Tensor, hidden: Hidden = ()) -> tuple[Tensor, Hidden]:
        """inputs (B, T, D) give h after each of them (B, T, D), and the last state."""
        stacked = tuple(part[None].to(inputs.dtype) for part in hidden)  # torch puts the layer first
        if isinstance(self.layer, nn.LSTM):
            outputs, (h, memory) = self.layer(inputs, stacked or None)
            return outputs, (h[0], memory[0])
        outputs, h = self.layer(inputs, *stacked)
        return outputs, (h[0],)


class SurveyGRUCell(nn.Module):
    """The GRU of the survey and of Bahdanau et al. 2015 (A.1.1).

        z, r = σ(Wx + Uh + b)
        h′ = (1 − z) ⊙ h + z ⊙ tanh(Wx + U(r ⊙ h) + b)

    It resets h before multiplying by U, and torch's GRU after, so no choice of weights makes them equal.
    """

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.input = nn.Linear(input_width, 3 * width)  # W and b of z, of r and of the candidate
        self.gates = nn.Linear(width, 2 * width, bias=False)  # U of z and of r
        self.candidate = nn.Linear(width, width, bias=False)  # U of the candidate

    def forward(self, x: Tensor, h: Tensor) -> Tensor:
        """x (B, input width) and h (B, D) give h′ (B, D)."""
        for_gates, for_candidate = self.input(x).split(2 * h.shape[-1], dim=-1)
        update, reset = torch.sigmoid(for_gates + self.gates(h)).chunk(2, dim=-1)
        candidate = torch.tanh(for_candidate + self.candidate(reset * h))
        return (1 - update) * h + update * candidate
