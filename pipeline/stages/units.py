"""The smallest pieces of a passage that a reply may quote: sentences, items, code blocks and rows."""

from collections.abc import Iterator
from itertools import pairwise

from knowledge import Passage
from knowledge.blocks import LIST_ITEM, BlockSpan
from knowledge.sentences import sentence_spans, trim

Offsets = tuple[int, int]


def units_of(passage: Passage) -> list[Offsets]:
    return [unit for block in passage.blocks for unit in _units(passage.text, block)]


def items_of(text: str, block: BlockSpan) -> list[Offsets]:
    """A list's items, each with the lines that it wraps onto. Where none has a mark, each line is one."""
    lines = [block.start, *(at + 1 for at in range(block.start, block.end) if text[at] == "\n")]
    marked = [start for start in lines if LIST_ITEM.match(text, start)]
    starts = sorted({block.start, *(marked or lines)})
    return [span for each in pairwise([*starts, block.end]) if (span := trim(text, *each))[0] < span[1]]


def _units(text: str, block: BlockSpan) -> Iterator[Offsets]:
    if block.kind in ("code", "row"):
        yield block.start, block.end
        return
    pieces = items_of(text, block) if block.kind == "list" else [(block.start, block.end)]
    if block.kind == "definition" and (term_end := text.find("\n", block.start, block.end)) > 0:
        pieces = [(block.start, term_end), (term_end, block.end)]
    for start, end in pieces:
        yield from ((start + first, start + last) for first, last in sentence_spans(text[start:end]))
