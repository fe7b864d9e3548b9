"""What a language model offers to decoding, on every runtime."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from knowledge.errors import UserError
from pipeline.runtime.decoding import Tokens
from pipeline.runtime.hub import load_tokenizer, position_limit, read_config


class LanguageModel(ABC):
    """A `StepModel` that is also `Rewindable`; decoding.py documents the methods."""

    gains_from_batches = False

    def __init__(self, name: str) -> None:
        config = read_config(name)
        self.tokenizer = load_tokenizer(name)
        self.max_tokens = position_limit(config)
        end_tokens = config.get("eos_token_id")
        if end_tokens is None:
            raise UserError(
                f"{name} has no end token, so it can't write replies. Name a model such as GPT-2."
            )
        self.end_token: int = end_tokens[0] if isinstance(end_tokens, list) else end_tokens

    @abstractmethod
    def start(
        self, prompts: Sequence[Tokens], vocabularies: Sequence[np.ndarray | None]
    ) -> tuple[Any, Tokens]: ...

    @abstractmethod
    def step(self, state: Any, tokens: Sequence[Tokens]) -> tuple[Sequence[np.ndarray], Any]: ...

    @abstractmethod
    def select(self, state: Any, rows: Sequence[int]) -> Any: ...

    @abstractmethod
    def rewind(self, state: Any, counts: Sequence[int]) -> Any: ...
