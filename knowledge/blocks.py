"""The kinds of block that a document is made of, and finding them in plain text."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

BlockKind = Literal[
    "text",  # any amount of plain text, in which `plain_blocks` finds the other kinds when they are needed
    "paragraph",
    "list",  # an item to a line, opening with "- " or its number; its lead-in is the block before it
    "code",  # as written, without fences
    "definition",  # a term, option or question on the first line, and its description below
    "row",  # of a table, said so that it stands alone: "Team: Blues; Cups: 1."
]

LIST_ITEM = re.compile(r"[ \t]*(?:[-*+•◦▪–·]|\(?\d{1,3}[.)]|\(?[a-z]\))[ \t]+(?=\S)")
_CHUNK = re.compile(r"[^\S\n]*\S.*(?:\n[^\S\n]*\S.*)*")  # lines with no blank one between them
_LINE = re.compile(r".+")
_INDENTED = re.compile(r"(?: {4}|\t|[ \t]*\$ )")
_QUESTION = re.compile(r"[^\n]{3,200}[?？][ \t]*$")
_ITEM_CHARACTERS = 60  # lines as short as this were not wrapped


class BlockSpan(NamedTuple):
    """A block's place in a passage."""

    kind: BlockKind
    start: int
    end: int
    continues: bool = False  # it is the rest of the last block of the passage before


def plain_blocks(text: str) -> tuple[BlockSpan, ...]:
    """The blocks that a reader would see in text without markup."""
    blocks: list[BlockSpan] = []
    for block in (part for chunk in _CHUNK.finditer(text) for part in _split_chunk(text, *chunk.span())):
        last = blocks[-1] if blocks else None
        if last and last.kind == block.kind and block.kind in ("list", "code"):
            blocks[-1] = last._replace(end=block.end)
        elif last and _is_bare_question(text, last) and block.kind == "paragraph":
            blocks[-1] = BlockSpan("definition", last.start, block.end)
        else:
            blocks.append(block)
    return tuple(blocks)


def _is_bare_question(text: str, block: BlockSpan) -> bool:
    return block.kind == "paragraph" and bool(_QUESTION.fullmatch(text, block.start, block.end))


def _split_chunk(text: str, start: int, end: int) -> Iterator[BlockSpan]:
    lines = [match.span() for match in _LINE.finditer(text, start, end)]
    end = start + len(text[start:end].rstrip())
    items = [first for first, last in lines if LIST_ITEM.match(text, first, last)]
    # One line that opens with a number or a dash may be the wrapped end of a sentence.
    if items and (items[0] == start or len(items) > 1):
        if items[0] > start:
            yield BlockSpan("paragraph", start, start + len(text[start : items[0]].rstrip()))
        yield BlockSpan("list", items[0], end)
    elif start and all(_INDENTED.match(text, first, last) for first, last in lines):
        yield BlockSpan("code", start, end)
    elif len(lines) > 1 and _QUESTION.fullmatch(text, *lines[0]):
        questions = [first for first, last in lines[:-1] if _QUESTION.fullmatch(text, first, last)]
        for first, last in zip(questions, [*questions[1:], end], strict=True):
            yield BlockSpan("definition", first, first + len(text[first:last].rstrip()))
    elif len(lines) > 2 and text[:start].rstrip().endswith(":") and _are_unwrapped(lines):
        yield BlockSpan("list", start, end)
    else:
        yield BlockSpan("paragraph", end - len(text[start:end].lstrip()), end)


def _are_unwrapped(lines: list[tuple[int, int]]) -> bool:
    return min(last - first for first, last in lines[:-1]) < _ITEM_CHARACTERS
