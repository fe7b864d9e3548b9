"""A stretch of a passage as Markdown, in which lists and code keep their shape."""

import re
import textwrap

from knowledge import Passage
from knowledge.blocks import LIST_ITEM, BlockSpan
from pipeline.stages.units import Offsets, items_of
from pipeline.stages.words import one_line

_BULLET = re.compile(r"^[*+•◦▪–·] ")


def blocks_within(passage: Passage, offsets: Offsets) -> list[BlockSpan]:
    start, end = offsets
    return [block for block in passage.blocks if block.start < end and start < block.end]


def to_markdown(passage: Passage, offsets: Offsets) -> str:
    return "\n\n".join(_block(passage.text, block, offsets) for block in blocks_within(passage, offsets))


def _block(text: str, block: BlockSpan, offsets: Offsets) -> str:
    start, end = max(offsets[0], block.start), min(offsets[1], block.end)
    if block.kind == "code":
        code = textwrap.dedent(text[_line_start(text, start) : end])
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
        return f"{fence}\n{code}\n{fence}"
    if block.kind == "list":
        items = [(max(start, first), min(end, last)) for first, last in items_of(text, block)]
        return textwrap.dedent("\n".join(_item(text, first, last) for first, last in items if first < last))
    if block.kind == "definition":  # its description may hold commands, a line each
        return "\n".join(line.rstrip() for line in text[start:end].split("\n") if line.strip())
    return one_line(text[start:end])


def _item(text: str, start: int, end: int) -> str:
    indent, (first, *more) = text[_line_start(text, start) : start], text[start:end].split("\n")
    first = _BULLET.sub("- ", one_line(first)) if LIST_ITEM.match(first) else f"- {one_line(first)}"
    # An indented line is the item's own code or paragraph; any other was only wrapped.
    return (
        indent
        + first
        + "".join(f"\n{line}" if line[:1].isspace() else f" {line}" for line in more if line.strip())
    )


def _line_start(text: str, offset: int) -> int:
    """The start of the line, if only its indent stands before the offset."""
    start = text.rfind("\n", 0, offset) + 1
    return offset if text[start:offset].strip() else start
