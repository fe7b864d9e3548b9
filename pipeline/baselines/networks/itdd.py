"""The incremental Transformer, alone and with its deliberation decoder (Li et al. 2019)."""

import torch
from torch import Tensor

from pipeline.baselines.networks.base import PAD, Context, Sizes, select_rows
from pipeline.baselines.networks.encoder_decoder import EncoderDecoder, State
from pipeline.baselines.networks.transformer import DecoderState, TransformerDecoder, TransformerEncoder
from pipeline.models.attention import Encoded
from pipeline.models.incremental import IncrementalEncoder
from pipeline.models.positions import add_positions

DraftState = tuple[DecoderState, Encoded]  # the first pass's state, and the document kept for the second


class IncrementalTransformer(EncoderDecoder):
    """Encodes turn by turn, each with its own document. The decoder attends to that, then to the document."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.document_encoder = TransformerEncoder(sizes)
        self.encoder = IncrementalEncoder(sizes.width, sizes.heads, sizes.layers, sizes.dropout)
        self.decoder = TransformerDecoder(sizes, sources=2)

    def encode_sources(self, context: Context) -> tuple[Encoded, Encoded]:
        """cᴺ, where cᵏ = ITE(cᵏ⁻¹, dᵏ, uᵏ) for the turn uᵏ and its document dᵏ; and the reply's document."""
        documents = self.document_encoder(self.embedding(context.documents))  # (K, S, D)
        turns = [add_positions(self.embedding(tokens)) for tokens in context.turns.unbind(dim=1)]
        history = Encoded(turns[0].vectors[:, :1], torch.zeros_like(turns[0].mask[:, :1]))  # c⁰ is empty
        for k, turn in enumerate(turns):
            history = self.encoder(turn, select_rows(documents, context.document_rows[:, k]), history)
        return history, select_rows(documents, context.reply_documents)

    def encode(self, context: Context) -> State:
        return self.decoder.start(*self.encode_sources(context))

    def decode(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        return self.decoder(self.embedding(tokens), state)


class ITDD(IncrementalTransformer):
    """Two passes: `decode` drafts from the history and the last turn; `revise` from document and draft."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__(sizes)
        self.utterance_encoder = TransformerEncoder(sizes)
        self.second_decoder = TransformerDecoder(sizes, sources=2)

    def encode(self, context: Context) -> DraftState:
        history, document = self.encode_sources(context)
        last_turn = self.utterance_encoder(self.embedding(context.turns[:, -1]))
        return self.decoder.start(history, last_turn), document

    def decode(self, tokens: Tensor, state: DraftState) -> tuple[Tensor, DraftState]:
        features, first_pass = super().decode(tokens, state[0])
        return features, (first_pass, state[1])

    def encode_draft(self, state: DraftState, drafts: Tensor) -> DecoderState:
        """The second pass's state before its first token, given whole drafts (B, S)."""
        return self.second_decoder.start(state[1], self.utterance_encoder(self.embedding(drafts)))

    def revise(self, tokens: Tensor, state: DecoderState) -> tuple[Tensor, DecoderState]:
        return self.second_decoder(self.embedding(tokens), state)


def teacher_forced_drafts(logits: Tensor, replies: Tensor) -> Tensor:
    """The drafts (B, T) of the authors' code: the first pass's best guess after each true token.

    They leak the reply. The guess at i + 1 was made knowing token i, and the second pass reads it to predict
    token i. They also have the reply's length.
    """
    guesses = logits[:, PAD + 1 :].argmax(dim=-1) + PAD + 1  # a guess of PAD would be masked
    return replies.masked_scatter(replies != PAD, guesses)
