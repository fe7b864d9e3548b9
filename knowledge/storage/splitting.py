"""Blocks to passages: whole blocks where they fit, else whole items, lines or sentences."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from knowledge.blocks import LIST_ITEM, BlockKind, BlockSpan
from knowledge.documents import Block
from knowledge.sentences import Span, sentence_spans, trim

# In UTF-8 bytes, which suit every script: about 150 English words, or 320 Chinese characters.
PASSAGE_BYTES = 960

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_BLANK_LINES = re.compile(r"\n(?:[^\S\n]*\n)+")
_UNINDENTED_LINE = re.compile(r"^\S.*", re.MULTILINE)
_FILLED_LINE = re.compile(r"^.*\S", re.MULTILINE)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class PassageDraft(NamedTuple):
    """A passage that is not stored yet."""

    text: str
    first_line: int | None
    layout: tuple[BlockSpan, ...]  # empty for plain text
    block: Block  # its first, which gives its heading, location and table


class _Piece(NamedTuple):
    """A block, or as much of a long one as goes into one passage."""

    text: str
    size: int  # in bytes
    line: int | None
    last_line: int
    continues: bool
    block: Block


def without_controls(text: str) -> str:
    """Drop terminal colour codes, and put spaces for control characters other than tab and newline."""
    if text.isprintable() or text.replace("\n", "").isprintable():  # far quicker than the patterns
        return text
    return _CONTROL.sub(" ", _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def split_blocks(blocks: Iterable[Block]) -> Iterator[PassageDraft]:
    """Pack blocks into passages, and cut long ones. Only whitespace and control characters are lost."""
    pending: list[_Piece] = []  # of the passage being filled
    for block in blocks:
        text = without_controls(block.text)
        stands_alone = block.kind in ("text", "row")
        if pending and (stands_alone or not _may_follow(pending[-1], block)):
            yield _joined(pending)
            pending = []
        if not stands_alone:
            yield from _fill(pending, block, text)
        elif text and text.strip() is text and len(text.encode()) <= PASSAGE_BYTES:  # the usual record
            layout = () if block.kind == "text" else (BlockSpan("row", 0, len(text)),)
            yield PassageDraft(text, block.first_line, layout, block)
        elif block.kind == "row":
            yield from (_joined([piece]) for piece in _pieces(block, text, _prose_spans(text)))
        else:
            for part, line in _with_lines(text, _prose_spans(text), block.first_line):
                yield PassageDraft(part, line, (), block)
    if pending:
        yield _joined(pending)


def _fill(pending: list[_Piece], block: Block, text: str) -> Iterator[PassageDraft]:
    """Add a block to the pending pieces, and yield the passages that this completes."""
    keeps_lines = block.kind in ("list", "code")
    has_lead_in = keeps_lines and bool(pending) and pending[-1].block.kind == "paragraph"
    start, end = _trim_lines(text, 0, len(text)) if keeps_lines else trim(text, 0, len(text))
    spans: Iterable[Span]
    if len(text[start:end].encode()) <= PASSAGE_BYTES:
        spans = [(start, end)] if start < end else []
    elif keeps_lines:
        taken = pending[-1].size + len(_gap(pending[-1], block.first_line)) if has_lead_in else 0
        spans = _pack(text, _items(text, block.kind), PASSAGE_BYTES, PASSAGE_BYTES - taken)
    else:
        spans = _prose_spans(text)
    for piece in _pieces(block, text, spans):
        if pending and (piece.continues or not _fit([*pending, piece])):
            moves_lead_in = has_lead_in and not piece.continues and _fit([pending[-1], piece])
            lead_in = [pending.pop()] if moves_lead_in else []
            yield _joined(pending)
            pending[:] = lead_in
        pending.append(piece)


def _pieces(block: Block, text: str, spans: Iterable[Span]) -> Iterator[_Piece]:
    for place, (part, line) in enumerate(_with_lines(text, spans, block.first_line)):
        yield _Piece(part, len(part.encode()), line, (line or 0) + part.count("\n"), place > 0, block)


def _with_lines(text: str, spans: Iterable[Span], line: int | None) -> Iterator[tuple[str, int | None]]:
    counted_to = 0
    for start, end in spans:
        if line is not None:
            line += text.count("\n", counted_to, start)
            counted_to = start
        yield text[start:end], line


def _may_follow(piece: _Piece, block: Block) -> bool:
    if (piece.block.heading, piece.block.location) != (block.heading, block.location):
        return False
    if piece.line is None or block.first_line is None:
        return piece.line is block.first_line
    return 0 <= block.first_line - piece.last_line < PASSAGE_BYTES


def _gap(piece: _Piece, next_line: int | None) -> str:
    """Padding with the file's own line breaks lets a count of them give any word's line."""
    return "\n\n" if next_line is None else "\n" * (next_line - piece.last_line) or " "


def _fit(pieces: list[_Piece]) -> bool:
    gaps = sum(len(_gap(piece, following.line)) for piece, following in pairwise(pieces))
    return gaps + sum(piece.size for piece in pieces) <= PASSAGE_BYTES


def _joined(pieces: list[_Piece]) -> PassageDraft:
    text, layout = "", []
    for place, piece in enumerate(pieces):
        if place:
            text += _gap(pieces[place - 1], piece.line)
        layout.append(BlockSpan(piece.block.kind, len(text), len(text) + len(piece.text), piece.continues))
        text += piece.text
    return PassageDraft(text, pieces[0].line, tuple(layout), pieces[0].block)


def _items(text: str, kind: BlockKind) -> Iterator[Span]:
    """A list's outer items or code's stanzas, with each long one cut into lines, and a long line likewise."""
    if kind == "list":
        starts = [line.start() for line in _UNINDENTED_LINE.finditer(text) if LIST_ITEM.match(line[0])]
    else:
        starts = [match.end() for match in _BLANK_LINES.finditer(text)]
    for start, end in (_trim_lines(text, *span) for span in pairwise([0, *starts, len(text)])):
        if start < end and len(text[start:end].encode()) <= PASSAGE_BYTES:
            yield start, end
            continue
        for line in _FILLED_LINE.finditer(text, start, end):
            fits = len(line[0].encode()) <= PASSAGE_BYTES
            for first, last in [(0, len(line[0]))] if fits else sentence_spans(line[0]):
                yield line.start() + first, line.start() + last


def _trim_lines(text: str, start: int, end: int) -> Span:
    """Like `trim`, but the first line keeps its indentation."""
    first, last = trim(text, start, end)
    return (max(start, text.rfind("\n", start, first) + 1), last) if first < last else (first, last)


def _prose_spans(text: str) -> Iterator[Span]:
    return _pack(text, _units(text), PASSAGE_BYTES)


def _units(text: str) -> Iterator[Span]:
    """Paragraphs, with each long one cut into runs of sentences."""
    breaks = [0, *(match.end() for match in _PARAGRAPH_BREAK.finditer(text)), len(text)]
    for after, before in pairwise(breaks):
        start, end = trim(text, after, before)
        paragraph = text[start:end]
        size = len(paragraph.encode())
        if size > PASSAGE_BYTES:
            # Aiming at even shares avoids a last passage of a few words with no context.
            share = size // math.ceil(size / PASSAGE_BYTES)
            for first, last in _pack(paragraph, sentence_spans(paragraph), share):
                yield start + first, start + last
        elif size:
            yield start, end


def _pack(text: str, spans: Iterable[Span], enough: int, room: int = PASSAGE_BYTES) -> Iterator[Span]:
    """Join neighbouring spans until they hold `enough` bytes, or the next would overfill a passage.

    The first passage has only `room` bytes free.
    """
    first = last = size = 0
    for start, end in spans:
        grown = size + len(text[last:end].encode())
        if size and (size >= enough or grown > room):
            yield first, last
            size, room = 0, PASSAGE_BYTES
        if not size:
            first, grown = start, len(text[start:end].encode())
        last, size = end, grown
    if size:
        yield first, last
