"""The recurrent encoder-decoder (Cho et al. 2014, §2.2), on any cell."""

import torch
from torch import Tensor, nn

from pipeline.baselines.networks.base import Context, Sizes
from pipeline.baselines.networks.encoder_decoder import EncoderDecoder
from pipeline.models.attention import Encoded
from pipeline.models.cells import Hidden, RecurrentLayer

RecurrentState = tuple[Hidden, Tensor]  # the decoder's own state, and the fixed summary c


class SummaryEncoder(nn.Module):
    """Reads a text from left to right, and keeps the state after its last real token."""

    def __init__(self, cell: str, width: int) -> None:
        super().__init__()
        self.recurrence = RecurrentLayer(cell, width, width)

    def forward(self, text: Encoded) -> Tensor:
        # Running on over the padding is faster than packing, and can't reach the earlier states.
        states, _ = self.recurrence(text.vectors)  # (B, S, D)
        return last_real(Encoded(states, text.mask))


def last_real(text: Encoded) -> Tensor:
    return text.vectors[torch.arange(len(text.vectors)), text.mask.sum(dim=1) - 1]  # (B, D)


class BidirectionalEncoder(nn.Module):
    """hⱼ joins a forward and a backward state, each of half the width (Bahdanau et al. 2015, §3.2)."""

    def __init__(self, cell: str, input_width: int, width: int) -> None:
        super().__init__()
        self.forwards = RecurrentLayer(cell, input_width, width // 2)
        self.backwards = RecurrentLayer(cell, input_width, width // 2)

    def forward(self, text: Encoded) -> Encoded:
        ahead, _ = self.forwards(text.vectors)
        behind, _ = self.backwards(_reverse(text.vectors, text.mask))
        return Encoded(torch.cat([ahead, _reverse(behind, text.mask)], dim=-1), text.mask)


def _reverse(vectors: Tensor, mask: Tensor) -> Tensor:
    """Reverse each row's real tokens, and keep its padding on the right."""
    length = mask.shape[1]
    mirrored = (mask.sum(dim=1, keepdim=True) - 1 - torch.arange(length, device=mask.device)) % length
    return vectors.gather(1, mirrored[:, :, None].expand_as(vectors))


def readout(input_width: int, sizes: Sizes) -> nn.Module:
    """g: from all that a recurrent decoder knows at a step, to the output layer's features."""
    return nn.Sequential(
        nn.Linear(input_width, sizes.width), nn.Tanh(), nn.LayerNorm(sizes.width), nn.Dropout(sizes.dropout)
    )


class RecurrentEncoderDecoder(EncoderDecoder):
    """sᵢ = f(sᵢ₋₁, yᵢ₋₁, c) and P(yᵢ) = g(sᵢ, yᵢ₋₁, c), where one vector c sums up history and document."""

    def __init__(self, sizes: Sizes, cell: str) -> None:
        super().__init__(sizes)
        width = sizes.width
        self.history_encoder = SummaryEncoder(cell, width)
        self.document_encoder = SummaryEncoder(cell, width)
        self.bridge = nn.Linear(2 * width, width)
        self.decoder = RecurrentLayer(cell, 2 * width, width)
        self.readout = readout(3 * width, sizes)

    def summarise_history(self, context: Context) -> Tensor:
        return self.history_encoder(self.embedding(context.history))  # (B, D)

    def encode(self, context: Context) -> RecurrentState:
        document = self.document_encoder(self.embedding(context.documents))[context.reply_documents]
        summary = torch.tanh(self.bridge(torch.cat([self.summarise_history(context), document], dim=-1)))
        return self.decoder.start(summary), summary

    def decode(self, tokens: Tensor, state: RecurrentState) -> tuple[Tensor, RecurrentState]:
        hidden, summary = state
        words = self.embedding(tokens).vectors  # (B, T, D)
        inputs = torch.cat([words, summary[:, None].expand_as(words)], dim=-1)
        states, hidden = self.decoder(inputs, hidden)
        return self.readout(torch.cat([states, inputs], dim=-1)), (hidden, summary)
