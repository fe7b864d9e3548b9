"""A reasoning model's thoughts, which some servers leave at the start of the reply."""

from collections.abc import Callable
from dataclasses import dataclass

_OPENING, _CLOSING = "<think>", "</think>"


@dataclass
class WithoutThinking:
    """Passes on what follows the think block, however the text is cut into pieces."""

    hear: Callable[[str], None]
    has_spoken: bool = False
    _held: str = ""

    def __call__(self, text: str) -> None:
        if not self.has_spoken:
            self._held = (self._held + text).lstrip()
            if _OPENING.startswith(self._held):
                return
            is_thinking = self._held.startswith(_OPENING)
            text = self._held.partition(_CLOSING)[2].lstrip() if is_thinking else self._held
            self.has_spoken = bool(text)
        if text:
            self.hear(text)
