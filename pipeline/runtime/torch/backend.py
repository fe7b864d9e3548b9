"""Run models in torch: the fp32 reference, the GPU path, and the way out for models that can't be exported.

Shapes: B rows, T tokens in this step, S slots in the cache. In a mask, 1 marks a real token.
"""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding

from pipeline.runtime.decoding import Tokens
from pipeline.runtime.exportable import Exportable
from pipeline.runtime.hub import Task
from pipeline.runtime.step_model import LanguageModel
from pipeline.runtime.torch.models import load_torch_model, place_for_inference

TOKENS_PER_BATCH = {"cpu": 1024, "cuda": 16384}


def encoder_logits(
    model: Any, token_ids: torch.Tensor, type_ids: torch.Tensor, **inputs: Any
) -> torch.Tensor:
    """(B, labels) from a classifier, or from a reader (B, T, 3): start, end and membership."""
    if getattr(model.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = type_ids
    if not hasattr(model, "membership"):
        return model(input_ids=token_ids, **inputs).logits
    hidden = model.base_model(input_ids=token_ids, **inputs).last_hidden_state  # (B, T, H)
    return torch.cat([model.qa_outputs(hidden), model.membership(hidden)], dim=-1)


class TorchEncoder:
    def __init__(self, name: str, task: Task) -> None:
        self._model = place_for_inference(load_torch_model(name, task))

    @torch.inference_mode()
    def __call__(self, encodings: Sequence[Encoding]) -> list[np.ndarray]:
        device, padding = self._model.device, self._model.config.pad_token_id or 0
        results: dict[int, np.ndarray] = {}
        # Longest first, so that a batch holds similar lengths and its first input sets its size.
        waiting = sorted(range(len(encodings)), key=lambda index: -len(encodings[index]))
        while waiting:
            size = max(1, TOKENS_PER_BATCH[device.type] // len(encodings[waiting[0]]))
            indices, waiting = waiting[:size], waiting[size:]
            batch = [encodings[index] for index in indices]
            logits = encoder_logits(
                self._model,
                _pad([each.ids for each in batch], padding, "right", device),
                _pad([each.type_ids for each in batch], 0, "right", device),
                attention_mask=_pad([each.attention_mask for each in batch], 0, "right", device),
            )
            for index, row in zip(indices, _to_numpy(logits), strict=True):
                results[index] = row[: len(encodings[index])] if row.ndim == 2 else row
        return [results[index] for index in range(len(encodings))]


@dataclass(frozen=True)
class _State:
    unread: Sequence[Tokens]  # Prompts wait for the first step, which then checks a draft as well.
    vocabularies: Sequence[np.ndarray | None]
    mask: torch.Tensor  # (B, S). Padding and rejected draft tokens stay in the cache, masked out.
    cache: Any = None


class TorchLanguageModel(LanguageModel):
    gains_from_batches = True

    def __init__(self, name: str, model: Any = None) -> None:
        """`model` is the module to run, if it is already loaded, as in training."""
        super().__init__(name)
        self._model = model or place_for_inference(load_torch_model(name, "generation"))
        self._parameters = inspect.signature(self._model.forward).parameters

    def start(
        self, prompts: Sequence[Tokens], vocabularies: Sequence[np.ndarray | None]
    ) -> tuple[_State, Tokens]:
        mask = torch.zeros(len(prompts), 0, dtype=torch.long, device=self._model.device)
        return _State([prompt[:-1] for prompt in prompts], vocabularies, mask), [
            prompt[-1] for prompt in prompts
        ]

    @torch.inference_mode()
    def step(self, state: _State, tokens: Sequence[Tokens]) -> tuple[list[np.ndarray], _State]:
        device = self._model.device
        rows = [[*unread, *new] for unread, new in zip(state.unread, tokens, strict=True)]
        token_ids = _pad(rows, self.end_token, "left", device)  # (B, T)
        mask = torch.cat([state.mask, _pad([[1] * len(row) for row in rows], 0, "left", device)], dim=1)
        optional_inputs = {
            "position_ids": (mask.cumsum(dim=1) - 1).clamp(min=0)[:, -token_ids.shape[1] :],
            "logits_to_keep": max(map(len, tokens)),
        }
        output = self._model(
            input_ids=token_ids,
            attention_mask=mask,
            cache=state.cache,
            use_cache=True,
            **{name: value for name, value in optional_inputs.items() if name in self._parameters},
        )
        logits = [
            row[-len(new) :, slice(None) if vocabulary is None else vocabulary].float().cpu().numpy()
            for row, new, vocabulary in zip(output.logits, tokens, state.vocabularies, strict=True)
        ]
        return logits, _State([()] * len(rows), state.vocabularies, mask, output.cache)

    def select(self, state: _State, rows: Sequence[int]) -> _State:
        indices = torch.tensor(rows, device=self._model.device)
        state.cache.reorder_cache(indices)
        return _State(
            [()] * len(rows), [state.vocabularies[row] for row in rows], state.mask[indices], state.cache
        )

    def rewind(self, state: _State, counts: Sequence[int]) -> _State:
        slots = torch.arange(state.mask.shape[1], 0, -1, device=state.mask.device)  # (S,), from the end
        return replace(state, mask=state.mask * (slots > state.mask.new_tensor(counts)[:, None]))


def _pad(rows: Sequence[Tokens], value: int, side: str, device: torch.device) -> torch.Tensor:
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(tensors, True, value, padding_side=side).to(device)


class TorchFunction:
    """A module called with numpy arrays, as its export would be."""

    def __init__(self, exportable: Exportable) -> None:
        self._module = place_for_inference(exportable.module)
        self._input_names = list(exportable.example_inputs)

    @torch.inference_mode()
    def __call__(self, *arrays: np.ndarray, **named_arrays: np.ndarray) -> Any:
        weight = next(self._module.parameters())
        inputs = [*arrays, *(named_arrays[name] for name in self._input_names[len(arrays) :])]
        tensors = [torch.tensor(array, device=weight.device) for array in inputs]
        outputs = self._module(
            *(each.to(weight.dtype) if each.is_floating_point() else each for each in tensors)
        )
        return _to_numpy(outputs) if isinstance(outputs, torch.Tensor) else tuple(map(_to_numpy, outputs))


def _to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return (tensor.float() if tensor.is_floating_point() else tensor).cpu().numpy()
