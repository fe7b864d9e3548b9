"""A model's Markdown, cut as it arrives into the pieces that are checked one by one."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from knowledge.blocks import LIST_ITEM
from knowledge.sentences import sentence_spans

LOOKAHEAD = 12  # characters of the next sentence, before the break is believed

_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^`]*")
_HEADING = re.compile(r"\s*(#{1,6} .*|\*\*[^*]*[^*.!?]\*\*:?\s*)")
# Citation marks and bold type, except within code. Ties to passages are the verifier's to make.
_MARKS = re.compile(
    r"(`[^`]*`)|\s*(?:\[\^?(?:sources? )?\d+(?:, ?\d+)*\]|\(sources? \d+(?:, ?\d+)*\)|【\d+】)|\*\*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Piece:
    kind: Literal["sentence", "lead-in", "code", "unfinished"]
    text: str
    line: int = 0  # pieces of one line share it
    marker: str = ""  # of the list item that it is in, with the indent


@dataclass
class Splitter:
    hear: Callable[[Piece], None]
    _buffer: str = ""  # of the current line, what no piece has taken yet
    _line: int = 0
    _marker: str | None = None  # None until a piece has been taken from the line
    _fence: str = ""
    _code: list[str] = field(default_factory=list)

    def feed(self, text: str) -> None:
        *lines, rest = (self._buffer + text).split("\n")
        for line in lines:
            self._end_line(line)
        is_prose = not (self._fence or rest.lstrip().startswith(("```", "~~~", "#")))
        self._buffer = self._take_sentences(rest) if is_prose else rest

    def end(self, *, is_whole: bool) -> None:
        if is_whole:
            self._end_line(self._buffer)
            if self._fence:
                self._end_line(self._fence)
        else:  # even a line that looks whole may have been going on
            self.hear(Piece("unfinished", ""))

    def _end_line(self, line: str) -> None:
        if self._fence and line.strip().startswith(self._fence):
            self.hear(Piece("code", textwrap.dedent("\n".join(self._code)).strip("\n"), self._line))
            self._fence, self._code = "", []
        elif self._fence:
            self._code.append(line.rstrip())
        elif opening := _FENCE.fullmatch(line):
            self._fence = opening[1]
        elif self._marker is None and _HEADING.fullmatch(line):
            self.hear(Piece("lead-in", f"{line.strip('#*: ')}:", self._line))
        else:
            self._take_sentences(line, is_ended=True)
        self._line, self._marker = self._line + 1, None

    def _take_sentences(self, line: str, is_ended: bool = False) -> str:
        """Returns what is left of the line."""
        item = LIST_ITEM.match(line) if self._marker is None else None
        text = _MARKS.sub(lambda match: match[1] or "", line[item.end() if item else 0 :])
        spans = sentence_spans(text)
        if not is_ended:
            is_open = text.count("`") % 2 or text.count("[") > text.count("]") or text.endswith("*")
            if len(spans) < 2 or len(text) - spans[-1][0] < LOOKAHEAD or is_open:
                return line
        if self._marker is None:
            self._marker = item[0] if item else ""
        for start, end in spans if is_ended else spans[:-1]:
            leads_in = is_ended and end == spans[-1][1] and text[end - 1] in ":："
            if any(character.isalnum() for character in text[start:end]):
                self.hear(
                    Piece("lead-in" if leads_in else "sentence", text[start:end], self._line, self._marker)
                )
        return "" if is_ended else text[spans[-1][0] :]
