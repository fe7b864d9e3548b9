"""Run the survey's generative models: through the decoding loop, or over given replies."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pipeline.baselines.inputs import pad
from pipeline.baselines.networks.base import END, PAD, START, Context, select_rows
from pipeline.baselines.networks.encoder_decoder import Decode, EncoderDecoder, State, summed_loss
from pipeline.baselines.networks.itdd import ITDD, teacher_forced_drafts
from pipeline.runtime.decoding import Decoded, DecodingOptions, Tokens, decode

DRAFTING = DecodingOptions(max_new_tokens=24)  # ITDD's first pass


@dataclass(frozen=True)
class _Steps:
    """A decoder whose context is already encoded, as the loop's `StepModel`."""

    model: EncoderDecoder
    decode: Decode
    first_state: State
    max_tokens: int = 2**31  # neither a recurrence nor a sinusoid runs out
    end_token: int = END

    def start(
        self, prompts: Sequence[Tokens], vocabularies: Sequence[np.ndarray | None]
    ) -> tuple[State, Tokens]:
        return self.first_state, [START] * len(prompts)

    def step(self, state: State, tokens: Sequence[Tokens]) -> tuple[Sequence[np.ndarray], State]:
        features, state = self.decode(self._tensor(tokens), state)
        return list(self.model.logits(features).cpu().numpy()), state

    def select(self, state: State, rows: Sequence[int]) -> State:
        return select_rows(state, self._tensor(rows))

    def _tensor(self, numbers: Sequence[object]) -> Tensor:
        return torch.tensor(numbers, device=self.model.output_bias.device)


@torch.no_grad()
def _search(steps: _Steps, context: Context, options: DecodingOptions) -> list[Decoded]:
    # The state already holds the history. As a prompt it only seeds each row's sampling.
    prompts = [[token for token in row if token != PAD] for row in context.history.tolist()]
    return decode(steps, prompts, options)


def _free_drafts(model: ITDD, state: State, context: Context) -> Tensor:
    drafts = _search(_Steps(model, model.decode, state), context, DRAFTING)
    return pad([[*draft.tokens, END] for draft in drafts]).to(context.history.device)


def last_pass(model: EncoderDecoder, context: Context) -> tuple[Decode, State]:
    """The decoder that writes the reply, and its first state. For ITDD this decodes a draft."""
    state = model.encode(context)
    if isinstance(model, ITDD):
        return model.revise, model.encode_draft(state, _free_drafts(model, state, context))
    return model.decode, state


@torch.no_grad()
def generate(model: EncoderDecoder, context: Context, options: DecodingOptions) -> list[Decoded]:
    return _search(_Steps(model, *last_pass(model, context)), context, options)


def reply_losses(
    model: EncoderDecoder, context: Context, replies: Tensor, teacher_forced_draft: bool = False
) -> list[Tensor]:
    """Each pass's cross-entropy, summed over the replies' tokens. The last one gives the perplexity."""
    state = model.encode(context)
    passes = [model.teacher_force(model.decode, state, replies)]
    if isinstance(model, ITDD):
        if teacher_forced_draft:
            drafts = teacher_forced_drafts(passes[0], replies)
        else:
            drafts = _free_drafts(model, state, context)
        passes.append(model.teacher_force(model.revise, model.encode_draft(state, drafts), replies))
    return [summed_loss(logits, replies) for logits in passes]
