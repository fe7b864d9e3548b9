"""Sections to passages: whole paragraphs where they fit, else whole sentences."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from knowledge.documents import Block
from knowledge.sentences import Span, sentence_spans, trim

# In UTF-8 bytes, which suit every script: about 150 English words, or 320 Chinese characters.
PASSAGE_BYTES = 960

_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def without_controls(text: str) -> str:
    """Drop terminal colour codes, and put spaces for control characters other than tab and newline."""
    if text.isprintable():
        return text
    return _CONTROL.sub(" ", _COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def split_blocks(sections: Iterable[Block]) -> list[Block]:
    """Cut sections down to passage size. Nothing but whitespace and control characters is lost."""
    passages: list[Block] = []
    for section in sections:
        text = without_controls(section.text)
        fits = len(text.encode()) <= PASSAGE_BYTES
        if fits and text is section.text and text.strip() is text and text:
            passages.append(section)  # the usual record, spared a copy
            continue
        line, counted_to = section.first_line, 0
        for start, end in _pack(text, _units(text), PASSAGE_BYTES):
            if line is not None:
                line += text.count("\n", counted_to, start)
                counted_to = start
            passages.append(Block(text[start:end], section.location, section.heading, line))
    return passages


def _units(text: str) -> Iterator[Span]:
    """Paragraphs, with each long one cut into runs of sentences."""
    breaks = [0, *(match.end() for match in _PARAGRAPH_BREAK.finditer(text)), len(text)]
    for start, end in (trim(text, *span) for span in pairwise(breaks)):
        paragraph = text[start:end]
        size = len(paragraph.encode())
        if size > PASSAGE_BYTES:
            # Aiming at even shares avoids a last passage of a few words with no context.
            share = size // math.ceil(size / PASSAGE_BYTES)
            for first, last in _pack(paragraph, sentence_spans(paragraph), share):
                yield start + first, start + last
        elif size:
            yield start, end


def _pack(text: str, spans: Iterable[Span], enough: int) -> Iterator[Span]:
    """Join neighbouring spans until they hold `enough` bytes, or the next would overfill a passage."""
    first = last = size = 0
    for start, end in spans:
        grown = size + len(text[last:end].encode())
        if size and (size >= enough or grown > PASSAGE_BYTES):
            yield first, last
            size = 0
        if not size:
            first, grown = start, len(text[start:end].encode())
        last, size = end, grown
    if size:
        yield first, last
