"""Step an encoder-decoder model, such as T5 or BART, in torch.

Shapes: B rows, S tokens of the prompt, H hidden size. In a mask, 1 marks a real token.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from pipeline.runtime.decoding import Tokens
from pipeline.runtime.hub import position_limit, read_config
from pipeline.runtime.machine import runtime_name
from pipeline.runtime.torch.models import load_torch_model, place_for_inference


@dataclass(frozen=True)
class _State:
    encoded: torch.Tensor  # (B, S, H)
    mask: torch.Tensor  # (B, S)
    vocabularies: Sequence[np.ndarray | None]
    cache: Any = None


class TorchEncoderDecoder:
    """A `StepModel`; decoding.py documents the methods."""

    def __init__(self, name: str) -> None:
        model = load_torch_model(name, "encoder-decoder")
        # Full precision on a GPU too, since T5's activations overflow in half.
        self._model = model.cuda() if runtime_name() == "cuda" else place_for_inference(model)
        config = read_config(name)
        self.max_tokens = position_limit(config)
        self.end_token: int = config["eos_token_id"]
        self._start_token: int = self._model.generation_config.decoder_start_token_id

    @torch.inference_mode()
    def start(
        self, prompts: Sequence[Tokens], vocabularies: Sequence[np.ndarray | None]
    ) -> tuple[_State, Tokens]:
        rows = [torch.tensor(prompt, device=self._model.device) for prompt in prompts]
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        encoded = self._model.get_encoder()(pad_sequence(rows, batch_first=True), attention_mask=mask)
        return _State(encoded.last_hidden_state, mask, vocabularies), [self._start_token] * len(prompts)

    @torch.inference_mode()
    def step(self, state: _State, tokens: Sequence[Tokens]) -> tuple[list[np.ndarray], _State]:
        output = self._model(
            encoder_outputs=BaseModelOutput(cast(Any, state.encoded)),
            attention_mask=state.mask,
            decoder_input_ids=state.mask.new_tensor(tokens),
            cache=state.cache,
            use_cache=True,
        )
        logits = [
            row if vocabulary is None else row[:, vocabulary]
            for row, vocabulary in zip(output.logits.cpu().numpy(), state.vocabularies, strict=True)
        ]
        return logits, replace(state, cache=output.cache)

    def select(self, state: _State, rows: Sequence[int]) -> _State:
        indices = state.mask.new_tensor(rows)
        state.cache.reorder_cache(indices)
        vocabularies = [state.vocabularies[row] for row in rows]
        return _State(state.encoded[indices], state.mask[indices], vocabularies, state.cache)
