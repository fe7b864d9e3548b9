"""Compare short texts by meaning, so that "the weather" finds the heading "Climate"."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from pipeline.stages.words import clip

MAX_TOKENS = 96
TEXTS_REMEMBERED = 4096  # the same headings come up turn after turn


class Meaning:
    def __init__(self, tokenizer: Tokenizer, embed: Callable[..., np.ndarray]) -> None:
        """`embed` turns token ids and their mask, both (B, T), into vectors (B, T, E)."""
        self.tokenizer, self.embed = tokenizer, embed
        self.direction = lru_cache(TEXTS_REMEMBERED)(self._find_direction)

    def likeness(self, text: str, others: Sequence[str]) -> np.ndarray:
        """The cosine between the text and each of the others."""
        return np.array([self.direction(text) @ self.direction(other) for other in others], dtype=float)

    def _find_direction(self, text: str) -> np.ndarray:
        # One text a run, since in 8 bits its vector would depend on the rest of a batch.
        token_ids = np.array([self.tokenizer.encode(clip(self.tokenizer, text, MAX_TOKENS)).ids], np.int64)
        mean = self.embed(token_ids, np.ones(token_ids.shape, dtype=bool))[0].mean(axis=0)  # (E,)
        return mean / np.linalg.norm(mean)
