"""Lines to running text."""

import re
from collections.abc import Iterable

from knowledge.readers.layout.unruled import LEADER

_BROKEN_WORD = re.compile(r"\b(\w+)([-‐\u00ad])\n(\w+)")
_BROKEN_ADDRESS = re.compile(r"(\b(?:https?://|www\.)\S{0,200}(?<=[.-]))\n(?=[a-z])")
_WORD = re.compile(r"\w+")
_COMPOUND = re.compile(r"\b(?=(\w+-\w+))")
_NEEDS_NO_SPACE = re.compile(
    r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])|(?<=\w[/_–—])\n|(?<=://)\n"
)


class Unwrapper:
    """Tells a word that was broken from a compound by how the document spells it elsewhere."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._words: set[str] = set()
        for text in texts:
            text = text.lower()
            if "-" in text:
                text = _BROKEN_WORD.sub("", text)
                self._words.update(_COMPOUND.findall(text))
            self._words.update(_WORD.findall(text))

    def __call__(self, text: str) -> str:
        if "\n" in text:
            text = _BROKEN_ADDRESS.sub(r"\1", text)
            text = _NEEDS_NO_SPACE.sub("", _BROKEN_WORD.sub(self._join, text)).replace("\n", " ")
        return LEADER.sub(" … ", text).replace("\u00ad", "")

    def _join(self, match: re.Match[str]) -> str:
        left, hyphen, right = match.groups()
        first, second = left.lower(), right.lower()
        if hyphen == "\u00ad":
            return left + right
        if f"{first}-{second}" in self._words or not (left[-1].isalpha() and right[0].isalpha()):
            return f"{left}-{right}"
        if first + second in self._words:
            return left + right
        if right in ("and", "or"):  # "pre- and post-war"
            return f"{left}- {right}"
        are_words = len(first) > 3 and len(second) > 2 and first in self._words and second in self._words
        return (
            f"{left}-{right}"
            if are_words or len(left) == 1 or left[-1].islower() != right[0].islower()
            else left + right
        )
