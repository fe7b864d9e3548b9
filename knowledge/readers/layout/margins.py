"""What stands around the body of a page: running headers and footers, line numbers and margin notes."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from knowledge.readers.headers import is_figure
from knowledge.readers.layout.page import Page, Row, Span, rows_of, usual_size, wrapped_lines
from knowledge.readers.layout.words import MARKER

# Shares of the page's height, at the top and at the bottom.
_EDGE = 0.08  # body text does not reach here
_MARGIN = 0.15
_NUMBER_MARGIN = 0.2
_MAX_RUNNING_ROWS = 6
_NUMBER = re.compile(r"(?<![\d.,])\d{1,6}(?![.,]?\d)")
_PAGE_LABEL = re.compile(r"\W*(?:(?i:page|p\.) ?)?(\d{1,5}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?\W*")

Form = tuple[str, int]  # a text, and roughly how far it is from the top (or, if negative, the bottom)


def drop_running_text(pages: Sequence[Page], body_size: float) -> None:
    """Drop what recurs at one height, apart from a page number. Left and right pages may differ."""
    counts = Counter(
        form
        for page in pages
        for form in {
            form
            for rows in _from_edges(page)
            for row in rows[:-1]
            for span in row
            for form in _forms(span, page)
        }
    )
    notes = Counter(text for page in pages for text in {_note_text(note) for note in page.notes})
    often = max(2 if len(pages) < 5 else 3, 0.4 * len(pages))
    for page in pages:
        running = {
            id(span)
            for rows in _from_edges(page)
            for row in _running_rows(rows, page, counts, often, body_size)
            for span in row
        }
        page.spans = [span for span in page.spans if id(span) not in running] or page.spans
        page.notes = [note for note in page.notes if notes[_note_text(note)] < often]


def set_margins_aside(page: Page) -> None:
    """Drop line numbers, and keep notes out of the sentences beside them."""
    size = usual_size(page.spans)
    body = [span for span in page.spans if span.width > 14 * size and abs(span.size - size) < 0.1 * size]
    if len(body) < 2:
        return
    left, right = min(span.left for span in body), max(span.right for span in body)
    lines = [
        row[0] for row in rows_of(span for span in page.spans if span.right > left and span.left < right)
    ]
    wrapped = [line for line, is_wrapped in zip(lines, wrapped_lines(lines), strict=True) if is_wrapped]
    gone: set[int] = set()
    for side in (
        [span for span in page.spans if span.right < left and not span.grid],
        [span for span in page.spans if span.left > right and not span.grid],
    ):
        side.sort(key=lambda span: span.baseline)
        numbers = [span for span in side if span.text.isdecimal() and len(span.text) < 6]
        if _are_line_numbers(numbers, wrapped):
            gone.update(map(id, numbers))
        words = [span for span in side if not is_figure(span.text) and not MARKER.fullmatch(span.text)]
        if words and wrapped and _are_notes(words, wrapped, size, right - left):
            gone.update(map(id, words))
            page.notes.append(words)
    page.spans = [span for span in page.spans if id(span) not in gone]


def _are_line_numbers(numbers: list[Span], wrapped: list[Span]) -> bool:
    """They count up evenly, and unlike the numbers of clauses or rows they stand beside wrapped lines."""
    steps = Counter(int(below.text) - int(above.text) for above, below in itertools.pairwise(numbers))
    is_even = any(0 < step <= 10 and count >= 0.7 * steps.total() for step, count in steps.items())
    return is_even and sum(_is_beside(number, wrapped) for number in numbers) >= 0.25 * len(numbers)


def _are_notes(words: list[Span], wrapped: list[Span], size: float, body_width: float) -> bool:
    """A term or a side heading, in contrast, is as large as its text and stands at the start of it."""
    if max(span.right for span in words) - min(span.left for span in words) > 0.45 * body_width:
        return False
    firsts = words[:1] + [
        below
        for above, below in itertools.pairwise(words)
        if below.baseline - above.baseline > 1.8 * below.size
    ]
    interrupts = sum(_is_beside(first, wrapped) for first in firsts) > len(firsts) / 2
    return interrupts or usual_size(words) < 0.9 * size


def _is_beside(span: Span, lines: list[Span]) -> bool:
    return any(abs(span.baseline - line.baseline) < 0.6 * line.size for line in lines)


def _note_text(note: list[Span]) -> str:
    return _NUMBER.sub("", " ".join(span.text for span in note))


def _from_edges(page: Page) -> Iterator[list[Row]]:
    """The rows in the top margin, then in the bottom one: from the edge inwards, and one more."""
    rows = rows_of(page.spans)
    for inwards in (rows, rows[::-1]):
        count = sum(
            (row[0].baseline if inwards is rows else page.height - row[0].baseline)
            < _NUMBER_MARGIN * page.height
            for row in inwards[:_MAX_RUNNING_ROWS]
        )
        yield [*inwards, []][: count + 1]


def _running_rows(
    rows: list[Row], page: Page, counts: Counter[Form], often: float, body_size: float
) -> list[Row]:
    running = 0
    for index, (row, inner) in enumerate(itertools.pairwise(rows)):
        depth = min(row[0].baseline, page.height - row[0].baseline) / page.height
        step = abs(inner[0].baseline - row[0].baseline) / row[0].size if inner else page.height
        is_small = max(span.size for span in row) < 1.15 * body_size
        # A chapter's name recurs on few pages, so it counts only at the very edge.
        needed = min(3, often) if depth < _EDGE and is_small else often
        if depth < 1.4 * _EDGE and not index and row[0].size < 0.95 * body_size:
            needed = 2  # small print, on the few left or right pages of a paper
        recurring = [{form for form in _forms(span, page) if counts[form] >= needed} for span in row]
        has_number = any("\0" in text for forms in recurring for text, _ in forms) and len(row) < 4
        is_label = len(row) == 1 and is_small and step > 1.7 and _is_page_label(row[0], page)
        recurs = all(recurring) and depth < _MARGIN
        if not (is_label or recurs or (has_number and is_small)):
            break
        if (step > 1.7 or depth < _EDGE) and (has_number or step > 3 or not _heads_columns(row, inner)):
            running = index + 1
    return rows[:running]


def _heads_columns(row: Row, inner: Row) -> bool:
    """A table's header is repeated on each page, but it must be read on the first."""
    over = sum(any(name.left < cell.right and cell.left < name.right for cell in inner) for name in row)
    return len(inner) > 1 and over >= max(2, len(row) - 1) and row[0].size > 0.85 * inner[0].size


def _is_page_label(span: Span, page: Page) -> bool:
    label = _PAGE_LABEL.fullmatch(span.text)
    is_at_foot = span.baseline > (1 - _EDGE) * page.height and len(span.text) < 4
    return bool(
        label
        and (is_at_foot or "page" in span.text.lower() or label[1] == str(page.number) or label[1].islower())
    )


def _forms(span: Span, page: Page) -> set[Form]:
    """The text itself, and the text with a would-be page number put as its distance from the page's own."""
    texts = {span.text}
    for match in itertools.islice(_NUMBER.finditer(span.text), 12):
        offset = int(match[0]) - page.number
        # "Invoice 1001" and "Invoice 1002" also count up with the pages, but from far off.
        if abs(offset) < 50 or _PAGE_LABEL.fullmatch(span.text) or len(span.text) > 50:
            texts.add(f"{span.text[: match.start()]}\0{offset}{span.text[match.end() :]}")
    height = span.baseline if span.baseline < page.height / 2 else span.baseline - page.height
    # Two overlapping bands, since scanned pages shift.
    return {(text, round(height / 8) + nudge) for text in texts for nudge in (0, 1)}
