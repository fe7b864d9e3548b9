"""BERT-like models that classify a text or mark a span in it, on whichever runtime suits the machine."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
from tokenizers import Encoding, Tokenizer

from pipeline.runtime.batching import Gathered
from pipeline.runtime.hub import load_tokenizer, position_limit, read_config
from pipeline.runtime.machine import TORCH_LOADING, thread_count
from pipeline.runtime.onnx.exported import ExportUnavailable, OnnxFunction, open_session, prepare_model

EncoderTask = Literal["classification", "reading"]


@dataclass(frozen=True)
class Encoder:
    tokenizer: Tokenizer
    max_tokens: int
    labels: list[str]
    _run: Callable[[Sequence[Encoding]], list[np.ndarray]]

    def __call__(self, encodings: Sequence[Encoding]) -> list[np.ndarray]:
        """Logits for each unpadded input: (labels,) for classification, (tokens, labels) for reading."""
        for encoding in encodings:
            if not 0 < len(encoding) <= self.max_tokens:
                raise ValueError(f"An input needs 1 to {self.max_tokens} tokens, not {len(encoding)}")
        return self._run(encodings)


def load_encoder(name: str, task: EncoderTask) -> Encoder:
    config = read_config(name)
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    labels = (
        ["start", "end", "member"] if task == "reading" else [names[key] for key in sorted(names, key=int)]
    )
    run: Callable[[Sequence[Encoding]], list[np.ndarray]]
    try:
        run = _OnnxEncoder(partial(prepare_model, name, task))
    except ExportUnavailable:
        with TORCH_LOADING:
            from pipeline.runtime.torch.backend import TorchEncoder

            run = Gathered(TorchEncoder(name, task))
    return Encoder(load_tokenizer(name), position_limit(config), labels, run)


class _OnnxEncoder:
    """Runs each input alone: one sentence fills the CPU's kernels, and no other input moves its scales."""

    def __init__(self, prepare_export: Callable[[], Path]) -> None:
        self._threads = thread_count()
        self._prepare_export = prepare_export
        self._graph = OnnxFunction(open_session(prepare_export()))

    @cached_property
    def _single_threaded_graph(self) -> OnnxFunction:
        return OnnxFunction(open_session(self._prepare_export(), threads=1))

    def __call__(self, encodings: Sequence[Encoding]) -> list[np.ndarray]:
        token_ids = [np.array([each.ids], dtype=np.int64) for each in encodings]
        type_ids = [np.array([each.type_ids], dtype=np.int64) for each in encodings]
        if self._threads == 1 or len(encodings) < self._threads:
            return list(map(self._graph, token_ids, type_ids))
        # With inputs enough for every core, each takes whole ones and never waits for another's operator.
        with ThreadPoolExecutor(self._threads) as pool:
            # Longest first, so that the cores finish together.
            order = sorted(range(len(encodings)), key=lambda index: -len(encodings[index]))
            graph = self._single_threaded_graph
            runs = {index: pool.submit(graph, token_ids[index], type_ids[index]) for index in order}
        return [runs[index].result() for index in range(len(encodings))]
