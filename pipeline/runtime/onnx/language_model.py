"""Step a decoder-only model in ONNX Runtime.

Each row runs alone and unpadded, so its result is the same to the last bit in any batch.
"""

import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.runtime.decoding import Tokens
from pipeline.runtime.exportable import FULL_OUTPUT_GRAPH
from pipeline.runtime.onnx.exported import OnnxFunction, open_session
from pipeline.runtime.step_model import LanguageModel

SLOTS_STEP = 256  # caches come in few sizes, so that they can be reused
SPARE_CACHES = 2


@dataclass
class _Row:
    unread: Tokens  # The prompt waits for the first step, which then checks a draft as well.
    vocabulary: np.ndarray | None
    length: int = 0  # Filled slots of the cache. Lowering it is all that rewinding takes.
    cache: np.ndarray | None = None  # (keys and values of each layer, 1, heads, slots, head size)
    binding: Any = None  # Makes the session update `cache` in place.


class OnnxLanguageModel(LanguageModel):
    def __init__(self, name: str, prepare_export: Callable[[], Path]) -> None:
        self._session = open_session(prepare_export())
        super().__init__(name)
        self._prepare_export = prepare_export
        self._cache_inputs = [each for each in self._session.get_inputs() if each.name.startswith("cache")]
        self._output_names = [each.name for each in self._session.get_outputs()]
        self._spare_caches: dict[tuple[int, ...], deque[np.ndarray]] = defaultdict(
            partial(deque, maxlen=SPARE_CACHES)
        )

    @cached_property
    def _full_output_layer(self) -> OnnxFunction:
        return OnnxFunction(open_session(self._prepare_export(), FULL_OUTPUT_GRAPH))

    def start(
        self, prompts: Sequence[Tokens], vocabularies: Sequence[np.ndarray | None]
    ) -> tuple[Any, Tokens]:
        rows = [
            _Row(prompt[:-1], vocabulary) for prompt, vocabulary in zip(prompts, vocabularies, strict=True)
        ]
        return rows, [prompt[-1] for prompt in prompts]

    def step(self, state: list[_Row], tokens: Sequence[Tokens]) -> tuple[list[np.ndarray], list[_Row]]:
        return [self._step_row(row, new) for row, new in zip(state, tokens, strict=True)], state

    def select(self, state: list[_Row], rows: Sequence[int]) -> list[_Row]:
        selected = [state[row] for row in rows]
        for place, row in enumerate(rows):
            if row in rows[:place]:  # Two beams from one parent each need a cache of their own.
                selected[place] = replace(state[row])
                self._move_cache(selected[place], state[row].length)
        return selected

    def rewind(self, state: list[_Row], counts: Sequence[int]) -> list[_Row]:
        for row, count in zip(state, counts, strict=True):
            row.length -= count
        return state

    def _step_row(self, row: _Row, tokens: Tokens) -> np.ndarray:
        token_ids = [*row.unread, *tokens]
        end = row.length + len(token_ids)
        if row.cache is None or row.cache.shape[3] < end:
            self._move_cache(row, end)
        inputs = {
            "token_ids": np.array([token_ids], dtype=np.int64),
            "positions": np.arange(row.length, end, dtype=np.int64)[None],
            "scored": np.arange(len(row.unread), len(token_ids), dtype=np.int64),
            "vocabulary": np.zeros(1, dtype=np.int64) if row.vocabulary is None else row.vocabulary,
        }
        for name, array in inputs.items():
            row.binding.bind_cpu_input(name, array)
        for name in self._output_names[:2]:  # Bound anew, as their sizes change from step to step.
            row.binding.bind_output(name)
        self._session.run_with_iobinding(row.binding)
        row.unread, row.length = (), end
        outputs = row.binding.get_outputs()
        logits, hidden = outputs[-2].numpy(), outputs[-1].numpy()
        return self._full_output_layer(hidden) if row.vocabulary is None else logits.copy()

    def _move_cache(self, row: _Row, slots: int) -> None:
        _, heads, _, head_size = self._cache_inputs[0].shape
        shape = (len(self._cache_inputs), 1, heads, (slots // SLOTS_STEP + 1) * SLOTS_STEP, head_size)
        # Fresh memory costs as much to touch as several steps, so a finished row hands its cache on.
        try:
            cache = self._spare_caches[shape].pop()
        except IndexError:
            cache = np.zeros(shape, dtype=np.float32)
        weakref.finalize(row, self._spare_caches[shape].append, cache)
        if row.cache is not None:
            cache[:, :, :, : row.length] = row.cache[:, :, :, : row.length]
        row.cache, row.binding = cache, self._session.io_binding()
        for past, present, array in zip(self._cache_inputs, self._output_names[2:], cache, strict=True):
            buffer = ("cpu", 0, np.float32, array.shape, array.ctypes.data)
            row.binding.bind_input(past.name, *buffer)
            row.binding.bind_output(present, *buffer)
