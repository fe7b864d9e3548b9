"""Words, split and stemmed alike in questions, headers and cells, and their vectors."""

import functools
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from knowledge.cells import MONTHS
from knowledge.search.analysis import terms

UNKNOWN, NUMBER = 0, 1  # rows of the word vectors
_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|[{_HAN}]|(?:[^\W\d_{_HAN}]|[\u0300-\u036f])+|[<>=%#]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CELL_WORDS = 40


class Token(NamedTuple):
    word: str  # in lower case, without accents
    stem: str
    is_stop: bool
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    return [Token(*_analyse(match[0]), *match.span()) for match in _TOKEN.finditer(text)]


def header_tokens(name: str) -> list[Token]:
    return tokenize(_CAMEL_HUMP.sub(" ", name))


def cell_stems(text: str) -> tuple[str, ...]:
    return tuple(_analyse(word)[1] for word in _TOKEN.findall(text)[:_CELL_WORDS])


def content_stems(tokens: Iterable[Token]) -> set[str]:
    return {token.stem for token in tokens if not token.is_stop}


def is_slip(one: str, other: str) -> bool:
    """Whether two words differ by a letter, or by the order of two."""
    same = len(os.path.commonprefix([one, other]))
    one, other = one[same:], other[same:]
    is_swap = one[:2] == other[:2][::-1] and one[2:] == other[2:]
    return is_swap or one[1:] in (other, other[1:]) or one == other[1:]


@functools.lru_cache(maxsize=32_768)
def _analyse(text: str) -> tuple[str, str, bool]:
    word = text.lower()
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    if word[:1].isdigit():
        return word, word.replace(",", ""), False
    if word in MONTHS:
        return word, word[:3], False
    found = terms(word)
    return word, found[0] if found else word, not found


class WordVectors:
    """Vectors of unit length, which tie "tall" to Height and "cost" to Price."""

    def __init__(self, words: Sequence[str], matrix: np.ndarray) -> None:
        self.words = words
        self._rows = {word: row for row, word in enumerate(words)}
        matrix = matrix.astype(np.float32)
        self.matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-6)

    def row(self, word: str) -> int:
        """A word that has no vector borrows that of its form without an ending."""
        if word[:1].isdigit():
            return NUMBER
        shorter = (word[:-cut] for cut in range(1, 4) if len(word) - cut > 3)
        return self._rows.get(word) or next(filter(None, map(self._rows.get, shorter)), UNKNOWN)

    def split(self, token: Token) -> list[Token]:
        """The two words of a header such as "lotsize", which is in no dictionary."""
        word = token.word
        cuts = [
            cut for cut in range(3, len(word) - 1) if word[:cut] in self._rows and word[cut:] in self._rows
        ]
        if not cuts or word in self._rows or word.removesuffix("s") in self._rows:
            return [token]
        cut = max(cuts, key=lambda cut: min(cut, len(word) - cut))
        return tokenize(f"{word[:cut]} {word[cut:]}")

    def of(self, tokens: Iterable[Token]) -> np.ndarray:
        return self.matrix[[self.row(token.word) for token in tokens]]  # (tokens, dimensions)

    def mean(self, tokens: Iterable[Token]) -> np.ndarray:
        total = self.of(tokens).sum(axis=0)
        return total / max(float(np.linalg.norm(total)), 1e-6)
