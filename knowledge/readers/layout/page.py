"""What is seen on a page. Lengths are in points, with x to the right and y downwards as the text is read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass(slots=True)
class Grid:
    """A table, as far as it is on one page."""

    rows: list[list[str]]
    column_starts: list[float]
    header_rows: int | None = None  # if its type shows them


@dataclass(slots=True)
class Span:
    """A word, or words that stand close together on one baseline. It may also hold the place of a table."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    monospace: bool = False
    order: int = 0  # in which it was drawn
    after_space: bool = False
    grid: Grid | None = None

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def center(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.baseline - 0.3 * self.size


Row = list[Span]  # side by side, from the left


@dataclass(slots=True)
class Page:
    number: int
    height: float
    spans: list[Span]
    rules: list[Box] = field(default_factory=list)  # the horizontal ones
    notes: list[list[Span]] = field(default_factory=list)  # text beside the body, read after it


def rows_of(spans: Iterable[Span]) -> list[Row]:
    rows: list[Row] = []
    for span in sorted(spans, key=lambda span: span.baseline):
        if rows and span.baseline - rows[-1][0].baseline < 0.45 * min(span.size, rows[-1][0].size):
            rows[-1].append(span)
        else:
            rows.append([span])
    return [sorted(row, key=lambda span: span.left) for row in rows]


def usual_size(spans: Iterable[Span]) -> float:
    """The size of most of the characters."""
    counts: Counter[float] = Counter()
    for span in spans:
        counts[span.size] += len(span.text)
    return max(counts, key=counts.__getitem__, default=10.0)


def is_ideograph(character: str) -> bool:
    """Of the scripts that have neither spaces nor capitals."""
    return "\u3000" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"


def opens_mid_sentence(text: str) -> bool:
    return text[:1].islower() or is_ideograph(text[:1])


def wrapped_lines(lines: Sequence[Span]) -> list[bool]:
    """For each of the lines of a column, whether it plainly goes on with the sentence of the one above."""
    widest = max((line.width for line in lines), default=0)
    return [False] * bool(lines) + [
        opens_mid_sentence(line.text)
        and above.width > max(0.7 * widest, 6 * above.size)
        and 0 < line.baseline - above.baseline < 2.6 * line.size
        and (above.text.count(" ") > 1 or is_ideograph(above.text[-1:]))
        for above, line in zip(lines, lines[1:], strict=False)
    ]
