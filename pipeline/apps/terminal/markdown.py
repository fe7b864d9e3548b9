"""A reply's Markdown on a terminal. Only its lists, code and tables count: `*`, `_` and `[` are just text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from knowledge.blocks import LIST_ITEM
from pipeline.apps.output import printable, printable_line

_OPENING_FENCE = re.compile(r"\s*(`{3,})[^`]*|\s*(~{3,})\w*")


class Line(NamedTuple):
    text: str
    is_code: bool


@dataclass(frozen=True)
class Hanging:
    """Text that wraps under its own first word, not under the marker before it."""

    marker: str
    text: Text

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = max(options.max_width - len(self.marker), 10)
        for number, line in enumerate(self.text.wrap(console, width, overflow="fold")):
            line.rstrip()
            marker = " " * len(self.marker) if number else self.marker
            yield Text.assemble((marker, self.text.style), line, no_wrap=True, overflow="ignore")


def styled(markdown: str) -> RenderableType:
    return Group(*map(_styled_line, reply_lines(markdown)))


def on_one_line(markdown: str) -> str:
    """Each line of code goes between backticks, so that two commands never read as one."""
    lines = (line for line in reply_lines(markdown) if line.text.strip())
    return " ".join(f"`{line.text.strip()}`" if line.is_code else printable_line(line.text) for line in lines)


def reply_lines(markdown: str) -> Iterator[Line]:
    fence = ""
    for line in printable(markdown).expandtabs(4).strip("\n").split("\n"):
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            fence = ""
        elif not fence and (opening := _OPENING_FENCE.fullmatch(line)):
            fence = opening[1] or opening[2]
        else:
            yield Line(line.rstrip(), bool(fence))


def _styled_line(line: Line) -> RenderableType:
    # Left to the terminal to fold, so that a copied command is still one line.
    if line.is_code:
        return Text(f"    {line.text}".rstrip(), "green", no_wrap=True, overflow="ignore")
    if line.text.startswith("|"):
        return Text(line.text, no_wrap=True, overflow="ignore")
    item = LIST_ITEM.match(line.text)
    start = item.end() if item else len(line.text) - len(line.text.lstrip())
    return Hanging(f"  {line.text[:start]}" if start else "", Text(line.text[start:]))
