"""The lines of a column to paragraphs, list items and code."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from knowledge.readers.layout.page import Span, is_ideograph, opens_mid_sentence, usual_size
from knowledge.readers.layout.unruled import LEADER
from knowledge.readers.layout.words import BULLETS, MARKER

ENDS_SENTENCE = re.compile(r"[.!?:。！？][)”’\"']*(?:\[\w+\])?$")
_ITEM = re.compile(rf"(?:{MARKER.pattern}) |[{BULLETS}]")
_CLAUSE = re.compile(r"\d{1,3}(?:\.\d{1,3})+\.? [A-Z]")
_LABELLED = re.compile(r"[A-Z][\w ]{0,30}: ")


class Body(NamedTuple):
    """The type of a document's running text."""

    size: float
    leading: float  # from one baseline to the next, in ems
    bold: bool


@dataclass(slots=True)
class Paragraph:
    kind: Literal["paragraph", "item", "code", "table", "heading", "note"]
    lines: list[Span]
    page: int
    is_full: bool = False  # its last line reaches the edge of the column
    opens_column: bool = False
    level: int = 0  # of a heading

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


def body_type(spans: Sequence[Span]) -> Body:
    """`spans` are in the order of their rows."""
    spans = [span for span in spans if not span.grid]
    size = usual_size([span for span in spans if len(span.text) > 30] or spans)
    lines = [span for span in spans if span.size == size]
    characters = sum(len(line.text) for line in lines)
    steps = Counter(
        round(step, 1)
        for above, line in itertools.pairwise(lines)
        if opens_mid_sentence(line.text) and 0.9 < (step := (line.baseline - above.baseline) / size) < 2.7
    )
    return Body(
        size,
        max(steps, key=steps.__getitem__, default=1.3),
        sum(len(line.text) for line in lines if line.bold) > 0.7 * characters,
    )


def paragraphs_of(lines: Iterable[Span], edge: float, page: int, body: Body) -> Iterator[Paragraph]:
    current = None
    reach = 0.0  # of the lines of the current paragraph
    for line in lines:
        if current and _goes_on(current, line, edge, reach, body):
            current.lines.append(line)
            if current.kind == "code" and not line.monospace:
                current.kind = "paragraph"
        else:
            if current:
                yield current
            current = Paragraph(_kind(line), [line], page, opens_column=current is None)
            reach = 0.0
        reach = max(reach, line.right)
        current.is_full = line.width > 8 * line.size and edge - line.right < max(
            (edge - line.left) / 4, 5 * line.size
        )
    if current:
        yield current


def _kind(line: Span) -> Literal["paragraph", "item", "code", "table"]:
    if line.grid:
        return "table"
    if line.monospace:
        return "code"
    return "item" if _ITEM.match(line.text) or LEADER.search(line.text) else "paragraph"


def _goes_on(paragraph: Paragraph, line: Span, edge: float, reach: float, body: Body) -> bool:
    first, last = paragraph.lines[0], paragraph.lines[-1]
    kind, size = _kind(line), last.size
    step = (line.baseline - last.baseline) / size
    if "table" in (kind, paragraph.kind) or LEADER.search(last.text):
        return False
    if kind == paragraph.kind == "code":
        return step < 3.2
    is_large = size > 1.1 * body.size
    has_ended = bool(ENDS_SENTENCE.search(last.text))
    is_rest = opens_mid_sentence(line.text) and not has_ended
    # A formula, or a passage with more leading than the rest, spreads the lines of a sentence.
    slack = 1.5 if is_rest and paragraph.is_full and kind == "paragraph" else 1.12
    if (
        step > (1.6 if is_large else body.leading * slack + 0.1)
        or abs(line.size - size) > (0.12 if is_rest else 0.08) * size
    ):
        return False
    indent = (line.left - last.left) / size
    # A quotation or an abstract is narrower than its column.
    is_narrower = len(paragraph.lines) > 1 or (abs(line.right - last.right) < size and last.width > 15 * size)
    right = max(reach, line.right) if is_narrower else edge
    room = right - last.right - line.width * (len(line.text.partition(" ")[0][:14]) + 1) / len(line.text)
    if is_ideograph(line.text[0]):
        room = right - last.right - 2 * size
    stops_short = room > (0.08 if has_ended else 0.2) * (right - last.left) or last.width < 8 * size
    if "code" in (kind, paragraph.kind):  # a line of a sentence may happen to hold only code
        return not stops_short and not has_ended and abs(indent) < 1.6 and (is_rest or kind == "code")
    if kind == "item" and (
        stops_short
        or has_ended
        or last.text[-1] == ";"
        or line.text[0] in BULLETS
        or (paragraph.kind == "item" and line.left < first.left + 0.5 * size)
    ):
        return False
    if line.bold != last.bold and (stops_short or not is_rest) and (last.bold or has_ended or stops_short):
        return False
    if is_large or (line.bold and last.bold and not body.bold):
        return (
            not _CLAUSE.match(line.text)
            and not (stops_short and has_ended and last.text[-1] != ":")
            and (is_large or not stops_short or is_rest)
        )
    if is_rest and not is_ideograph(line.text[0]):
        return not (stops_short and indent > 1.5 and paragraph.kind != "item")
    if stops_short or (_LABELLED.match(line.text) and _LABELLED.match(last.text)):
        return False
    is_hanging = paragraph.kind == "item" or _CLAUSE.match(first.text)
    if len(paragraph.lines) == 1:
        return not has_ended or (indent > 0.5 if is_hanging else indent < 0.7)
    return not has_ended or (abs(indent) < 0.7 and not _CLAUSE.match(line.text))
