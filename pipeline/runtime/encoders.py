"""BERT-like models that classify a text or mark a span in it, on whichever runtime suits the machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from tokenizers import Encoding, Tokenizer

from pipeline.runtime.exported import ExportUnavailable, OnnxFunction, open_session, prepare_model
from pipeline.runtime.hub import load_tokenizer, position_limit, read_config

EncoderTask = Literal["classification", "span"]


@dataclass(frozen=True)
class Encoder:
    tokenizer: Tokenizer
    max_tokens: int
    labels: list[str]
    _run: Callable[[Sequence[Encoding]], list[np.ndarray]]

    def __call__(self, encodings: Sequence[Encoding]) -> list[np.ndarray]:
        """Logits for each unpadded input: (labels,) for classification, (tokens, 2) for a span's two ends."""
        for encoding in encodings:
            if not 0 < len(encoding) <= self.max_tokens:
                raise ValueError(f"An input needs 1 to {self.max_tokens} tokens, not {len(encoding)}")
        return self._run(encodings)


def load_encoder(name: str, task: EncoderTask) -> Encoder:
    config = read_config(name)
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    labels = ["start", "end"] if task == "span" else [names[key] for key in sorted(names, key=int)]
    run: Callable[[Sequence[Encoding]], list[np.ndarray]]
    try:
        run = partial(_run_one_by_one, OnnxFunction(open_session(prepare_model(name, task))))
    except ExportUnavailable:
        from pipeline.runtime.torch_backend import TorchEncoder

        run = TorchEncoder(name, task)
    return Encoder(load_tokenizer(name), position_limit(config), labels, run)


def _run_one_by_one(graph: OnnxFunction, encodings: Sequence[Encoding]) -> list[np.ndarray]:
    # One sentence fills the CPU's kernels. Alone it needs no padding, and no other input moves its scales.
    return [graph(np.array([each.ids], np.int64), np.array([each.type_ids], np.int64)) for each in encodings]
