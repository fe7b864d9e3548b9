"""Where sentences begin and end."""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

Span = tuple[int, int]

MAX_SENTENCE_CHARACTERS = 600

# Breaks that hold whatever surrounds them: a blank line, a bullet, a CJK full stop.
_CERTAIN_BREAK = re.compile(r"\n[^\S\n]*\n|\n(?=[ \t]*[-*+•◦▪][ \t])|[。！？]+[”’」』）》]*|\u2029")
_NUMBERED_LINE = re.compile(r"^[ \t]*(\d{1,3})[.)][ \t]", re.MULTILINE)
_LINE_BREAKS_TO_SPACES = str.maketrans("\r\n", "  ")
_LIST_NUMBER = re.compile(r"\s*\d{1,3}[.)]\s*")
# Where to cut a sentence that is over the cap, best first.
_CUT_AFTER = (("\n",), ("; ", "；"), (", ", "，", "、"), (" ", "\t"))


def sentence_spans(text: str) -> list[Span]:
    """The (start, end) of each sentence, trimmed and capped in length. Only whitespace lies between them."""
    breaks = sorted(
        {0, *(match.end() for match in _CERTAIN_BREAK.finditer(text)), *_list_items(text), len(text)}
    )
    return [
        span
        for block_start, block_end in pairwise(breaks)
        for start, end in pairwise(_boundaries(text, block_start, block_end))
        for span in _capped(text, start, end)
    ]


def trim(text: str, start: int, end: int) -> Span:
    """Narrow a span to leave out the whitespace at its ends."""
    stripped = text[start:end].lstrip()
    start = end - len(stripped)
    return start, start + len(stripped.rstrip())


def _list_items(text: str) -> list[int]:
    """Where numbered items begin. A lone "12." at the start of a line is the wrapped end of a sentence."""
    found = [(match.start(), int(match[1])) for match in _NUMBERED_LINE.finditer(text)]
    numbers = {number for _, number in found}
    return [start for start, number in found if number == 1 or numbers & {number - 1, number + 1}]


def _boundaries(text: str, start: int, end: int) -> Iterator[int]:
    block = text[start:end].translate(_LINE_BREAKS_TO_SPACES).encode(errors="replace").decode()
    yield start
    for sentence in sentencex.get_sentence_boundaries("en", block)[1:]:
        offset = sentence["start_index"]
        if not _LIST_NUMBER.fullmatch(block, 0, offset):
            yield start + offset
    yield end


def _capped(text: str, start: int, end: int) -> Iterator[Span]:
    start, end = trim(text, start, end)
    while end - start > MAX_SENTENCE_CHARACTERS:
        cut = _best_cut(text, start + MAX_SENTENCE_CHARACTERS // 3, start + MAX_SENTENCE_CHARACTERS)
        yield trim(text, start, cut)
        start = cut
        while text[start].isspace():
            start += 1
    if start < end:
        yield start, end


def _best_cut(text: str, earliest: int, latest: int) -> int:
    for marks in _CUT_AFTER:
        found = max(text.rfind(mark, earliest, latest) for mark in marks)
        if found >= 0:
            return found + 1
    return latest
