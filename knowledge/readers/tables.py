"""Rows of cells to blocks, for every format: titles, notes, and rows that stand alone under their columns."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from knowledge import documents
from knowledge.blocks import BlockKind
from knowledge.readers.grid import Cell, Continued, cell_text, on_grid, own_texts, row_fact
from knowledge.readers.headers import (
    Header,
    column_names,
    find_header,
    is_figure,
    is_header_over,
    is_name,
    names_fields,
)
from knowledge.readers.outline import Outline

__all__ = [
    "Cell",
    "Row",
    "Sheet",
    "Table",
    "add_table",
    "on_grid",
    "parse_table",
    "row_fact",
    "table_entries",
]

Row = tuple[int, Sequence[Any]]  # its line or row number, and its cells

ROWS_TO_INSPECT = 30
_PAGE_TITLE = re.compile(r"\bpage \d|\bcontinued\b", re.IGNORECASE)
_PAIR_COLUMNS = ("Name", "Value")


class Table(NamedTuple):
    """A table of records, which must have a header."""

    titles: list[tuple[int, str]]  # the rows above the header
    header_line: int
    columns: list[str]
    rows: Iterator[tuple[int, list[str]]]


class Sheet(NamedTuple):
    name: str  # empty for CSV
    rows: Iterator[Row]
    metadata: dict[str, str] | None = None
    text_boxes: Sequence[tuple[int, str]] = ()  # each with the row that it lies over


class Entry(NamedTuple):
    """A row of a table, or, without `table`, a title or note beside the rows."""

    line: int
    text: str
    table: documents.Table | None = None
    cells: Sequence[str] = ()


class _Filled(NamedTuple):
    line: int
    cells: list[str]
    after_gap: bool


def parse_table(rows: Iterable[Row]) -> Table:
    """Split off the title rows and the header, and drop empty rows. Streams all but the first few rows."""
    texts = ((line, [cell_text(cell) for cell in cells]) for line, cells in rows)
    filled = ((line, cells) for line, cells in texts if any(cells))
    top = list(itertools.islice(filled, ROWS_TO_INSPECT))
    if not top:
        return Table([], 0, [], iter(()))
    start, end = find_header([cells for _, cells in top], certain=True)
    titles = [(line, " ".join(own_texts(cells))) for line, cells in top[:start]]
    header = [cells for _, cells in top[start:end]]
    body = (row for row in itertools.chain(top[end:], filled) if row[1] not in header)
    return Table(titles, top[end - 1][0], column_names(header), body)


def add_table(
    outline: Outline,
    rows: Iterable[tuple[int | None, Sequence[Any]]],
    name: str = "",
    header_rows: int | None = None,
) -> None:
    """Add a table that stands inside a document. Each row comes with its line, if the file has lines.

    Where cells are merged, pass the rows through `on_grid`. `header_rows` is for files that mark their
    header: 0 says that there is none, and None leaves it to be found.
    """
    numbered = list(rows)
    for entry in table_entries(enumerate(cells for _, cells in numbered), name, header_rows):
        kind: BlockKind = "row" if entry.table else "paragraph"
        outline.add(kind, entry.text, numbered[entry.line][0], entry.table, entry.cells)


def table_entries(
    rows: Iterable[Row], name: str = "", header_rows: int | None = None, *, lists: bool = False
) -> Iterator[Entry]:
    """All that a grid holds, in order. It may hold several tables, with empty rows between them.

    A single column is taken for layout, unless `lists` says that it is data under a name.
    """
    if header_rows:
        rows = iter(rows)
        marked = list(itertools.islice(rows, header_rows))
        header_rows = sum(any(map(cell_text, cells)) for _, cells in marked)
        rows = itertools.chain(marked, rows)
    source = _filled(rows)
    ahead: deque[_Filled] = deque()

    def remaining() -> Iterator[_Filled]:
        while row := ahead.popleft() if ahead else next(source, None):
            yield row

    def peek() -> list[list[str]]:
        ahead.extend(itertools.islice(source, max(0, ROWS_TO_INSPECT - len(ahead))))
        return _first_table(ahead)

    while top := peek():
        start, end = _header(top, header_rows)
        width = max(len(own_texts(cells)) for cells in top[start:])
        is_prose = width == 1 and not (lists and is_name(own_texts(top[start])[0]))
        if is_prose or end == len(top) == len(ahead):  # nothing stands under a header
            yield from (_note(ahead.popleft()) for _ in top)
            continue
        titles = [_note(ahead.popleft()) for _ in range(start)]
        header = [ahead.popleft() for _ in range(start, end)]
        yield from titles
        caption = " ".join(title.text for title in titles)[:200]
        table = _Body(" > ".join(filter(None, dict.fromkeys((name, caption)))), header, top[end:])
        waiting: list[_Filled] = []  # notes after a gap, which may be the titles of the next table
        for row in remaining():
            if (row.after_gap or waiting) and len(waiting) < ROWS_TO_INSPECT // 2:
                if table.is_note(row.cells):
                    waiting.append(row)
                    continue
                if table.ends_before(row.cells, [_note(note).text for note in waiting]):
                    ahead.extendleft(reversed([*waiting, row]))
                    waiting = []
                    break
            if waiting:
                yield from map(_note, waiting)
                waiting = []
            if row.cells not in table.header:
                yield table.entry(row)
        if not table.last_row:
            yield from map(_note, header)
        yield from map(_note, waiting)
        header_rows = None


class _Body:
    """Says the rows under one header."""

    def __init__(self, name: str, header: list[_Filled], sample: list[list[str]]) -> None:
        self.header = [row.cells for row in header]
        self.last_row: list[str] = []
        self._names = column_names(self.header)
        rows = [*self.header, *sample]
        used = {column for cells in rows for column, cell in enumerate(cells) if cell}
        self._first, self._last = min(used), max(used) + 1
        names = [*self._names, *[""] * self._last][self._first : self._last]
        self._width = max(len(own_texts(cells)) for cells in rows)
        self._are_pairs = (
            not header and self._width == 2 and not any(is_figure(own_texts(cells)[0]) for cells in sample)
        )
        columns = [name or f"Column {number}" for number, name in enumerate(names, 1)]
        self._table = documents.Table(name, _PAIR_COLUMNS if self._are_pairs else tuple(columns))

    def is_note(self, cells: list[str]) -> bool:
        texts = own_texts(cells)
        return self._width > 1 and len(texts) < max(2, self._width / 2) and not any(map(is_figure, texts))

    def ends_before(self, cells: list[str], titles: list[str]) -> bool:
        """Whether a row that follows a gap, and perhaps titles, is the header of another table."""
        if not self.last_row:
            return False
        if cells in self.header:  # under a new title it opens another table; else only another printed page
            return not all(title in self._table.name or _PAGE_TITLE.search(title) for title in titles)
        if len(own_texts(cells)) > self._width and (self._are_pairs or not any(map(is_figure, cells))):
            return True
        return not self._are_pairs and (names_fields(cells) or is_header_over(cells, [self.last_row]))

    def entry(self, row: _Filled) -> Entry:
        cells = row.cells
        if (type(cells[-1]) is Continued or not self.header) and len(own_texts(cells)) == 1 < self._width:
            return _note(row)  # it runs across the table, and names the rows below
        self.last_row = cells
        if self._are_pairs:
            name, *values = own_texts(cells)
            pair = [name.rstrip(":： "), values[0] if len(values) == 1 else "; ".join(values)]
            return Entry(row.line, row_fact(pair[:1], pair[1:]), self._table, pair)
        text = row_fact(self._names, cells)
        if self._first or len(cells) != self._last:
            cells = [*cells, *[""] * (self._last - len(cells))][self._first : self._last]
        if Continued in map(type, cells):
            cells = [str(cell) if type(cell) is Continued else cell for cell in cells]
        return Entry(row.line, text, self._table, cells)


def _filled(rows: Iterable[Row]) -> Iterator[_Filled]:
    after_gap = False
    for line, cells in rows:
        texts = list(map(cell_text, cells))
        while texts and not texts[-1]:
            texts.pop()
        if texts and own_texts(texts):
            yield _Filled(line, texts, after_gap)
        after_gap = not texts


def _first_table(rows: Iterable[_Filled]) -> list[list[str]]:
    """The rows up to the first gap that follows something like a table."""
    top: list[list[str]] = []
    run = 0
    for row in itertools.islice(rows, ROWS_TO_INSPECT):
        if row.after_gap and run >= 3:
            break
        top.append(row.cells)
        run = (0 if row.after_gap else run) + (len(own_texts(row.cells)) > 1)
    return top


def _header(top: list[list[str]], marked: int | None) -> Header:
    if marked == 0:
        return Header(0, 0)
    found = find_header(top, certain=marked is not None)
    if marked is None or marked >= len(top):
        return found
    # A title across the table is often marked with the header, and a second row of names often is not.
    start = next(
        (place for place in range(marked) if len(own_texts(top[place])) > 1 or not top[place][0]), None
    )
    if start is None:
        return found
    return Header(start, max(marked, found.end) if found.start == start else marked)


def _note(row: _Filled) -> Entry:
    texts = own_texts(row.cells)
    joined = "".join(text + (" " if text.endswith(":") else "; ") for text in texts[:-1])
    return Entry(row.line, joined + texts[-1])
