"""The recurrent encoder-decoder with attention (Bahdanau et al. 2015, §3)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pipeline.baselines.networks.base import Context, Sizes, select_rows
from pipeline.baselines.networks.encoder_decoder import EncoderDecoder
from pipeline.baselines.networks.recurrent import BidirectionalEncoder, last_real, readout
from pipeline.models.attention import AdditiveAttention, Encoded, Memory
from pipeline.models.cells import SurveyGRUCell

AttentionState = tuple[Tensor, tuple[Memory, ...]]  # s, and a memory for each of the decoder's attentions


def word_attention(width: int) -> AdditiveAttention:
    """Its tanh runs over every source token at every step, so the hidden layer is narrow."""
    return AdditiveAttention(width, width, width // 4)


class AttentionDecoder(nn.Module):
    """cᵢ = attention(sᵢ₋₁), sᵢ = f(sᵢ₋₁, yᵢ₋₁, cᵢ) and P(yᵢ) = g(sᵢ, yᵢ₋₁, cᵢ), with a cᵢ for each source."""

    def __init__(self, sizes: Sizes, attentions: Sequence[nn.Module]) -> None:
        super().__init__()
        self.attentions: Any = nn.ModuleList(attentions)
        input_width = (1 + len(attentions)) * sizes.width
        self.cell = SurveyGRUCell(input_width, sizes.width)
        self.readout = readout(sizes.width + input_width, sizes)

    def forward(self, words: Tensor, state: AttentionState) -> tuple[Tensor, AttentionState]:
        hidden, memories = state
        steps = []
        for word in words.unbind(dim=1):  # (B, D)
            contexts = [attend(hidden, each) for attend, each in zip(self.attentions, memories, strict=True)]
            inputs = torch.cat([word, *contexts], dim=-1)
            hidden = self.cell(inputs, hidden)
            steps.append(torch.cat([hidden, inputs], dim=-1))
        return self.readout(torch.stack(steps, dim=1)), (hidden, memories)


class BahdanauEncoderDecoder(EncoderDecoder):
    """The decoder attends to the words of the history and of the document, and to any `more` sources."""

    def __init__(self, sizes: Sizes, cell: str = "gru", more: Sequence[nn.Module] = ()) -> None:
        super().__init__(sizes)
        self.encoder = BidirectionalEncoder(cell, sizes.width, sizes.width)
        self.bridge = nn.Linear(sizes.width, sizes.width)
        self.decoder = AttentionDecoder(
            sizes, [word_attention(sizes.width), word_attention(sizes.width), *more]
        )

    def read(self, tokens: Tensor) -> Encoded:
        return self.encoder(self.embedding(tokens))

    def encode_sources(self, context: Context) -> list[Encoded]:
        document = select_rows(self.read(context.documents), context.reply_documents)
        return [self.read(context.history), document]

    def encode(self, context: Context) -> AttentionState:
        sources = self.encode_sources(context)
        # The paper starts from the source's first word. A reply follows on from its last.
        hidden = torch.tanh(self.bridge(last_real(sources[0])))
        pairs = zip(self.decoder.attentions, sources, strict=True)
        return hidden, tuple(attention.memorise(source) for attention, source in pairs)

    def decode(self, tokens: Tensor, state: AttentionState) -> tuple[Tensor, AttentionState]:
        return self.decoder(self.embedding(tokens).vectors, state)
