"""Rows of cells to records: finding the header under any title rows, and saying a row as a fact."""

import datetime
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from knowledge import documents
from knowledge.readers.outline import Outline

Row = tuple[int, Sequence[Any]]  # its line or row number, and its cells

_ROWS_TO_INSPECT = 30
_NUMBER = re.compile(r"[-+(]?\d[\d.,]*[%)]?")
_WORD = re.compile(r"[^\W\d]{4}")
# A row that holds one of these, and little else, is the header even in a table of one column.
_TELLING_NAMES = {
    "text",
    "content",
    "body",
    "question",
    "questions",
    "query",
    "message",
    "messages",
    "prompt",
}


class Table(NamedTuple):
    titles: list[tuple[int, str]]  # the rows above the header
    header_line: int
    columns: list[str]
    rows: Iterator[tuple[int, list[str]]]


def parse_table(rows: Iterable[Row]) -> Table:
    """Split off the title rows and the header, and drop empty rows. Streams all but the first few rows."""
    texts = ((line, [cell_text(cell) for cell in cells]) for line, cells in rows)
    filled = ((line, cells) for line, cells in texts if any(cells))
    top = list(itertools.islice(filled, _ROWS_TO_INSPECT))
    if not top:
        return Table([], 0, [], iter(()))
    header = _header_position([cells for _, cells in top])
    titles = [(line, " ".join(filter(None, cells))) for line, cells in top[:header]]
    line, names = top[header]
    body = (row for row in itertools.chain(top[header + 1 :], filled) if row[1] != names)
    return Table(titles, line, [" ".join(name.split()) for name in names], body)


def is_telling_name(cell: str) -> bool:
    return cell.casefold() in _TELLING_NAMES


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float):
        return f"{cell:.15g}"  # as many digits as a spreadsheet shows
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    if isinstance(cell, Mapping):
        return row_fact(list(cell), [cell_text(value) for value in cell.values()]).removesuffix(".")
    if isinstance(cell, list):
        return ", ".join(filter(None, map(cell_text, cell)))
    return "" if cell is None else str(cell)


def row_fact(columns: Sequence[str], cells: Sequence[str]) -> str:
    """A row that can be understood alone: "Team: Blues; Location: STL; Cups: 1." """
    pairs = itertools.zip_longest(columns, (" ".join(cell.split()) for cell in cells), fillvalue="")
    fact = "; ".join(
        f"{name.rstrip(':')}: {cell}" if name and name != cell else cell for name, cell in pairs if cell
    )
    return fact if not fact or fact.endswith((".", "!", "?", "。")) else f"{fact}."


def table_facts(rows: Iterable[Sequence[Any]]) -> list[str]:
    """A table that stands inside a document, as a paragraph for each row."""
    table = parse_table(enumerate(rows))
    if sum(map(bool, table.columns)) < 2:
        # One column is layout, not data.
        body = [
            " ".join(filter(None, cells)) for cells in (table.columns, *(cells for _, cells in table.rows))
        ]
    else:
        body = [row_fact(table.columns, cells) for _, cells in table.rows] or [row_fact([], table.columns)]
    return [title for _, title in table.titles] + body


def add_table(outline: Outline, rows: Iterable[tuple[int | None, Sequence[Any]]], name: str = "") -> None:
    """Add a table that stands inside a document. Each row comes with its line, if the file has lines."""
    numbered = list(rows)
    table = parse_table(enumerate(cells for _, cells in numbered))
    for place, title in table.titles:
        outline.paragraph(title, numbered[place][0])
    body = list(table.rows)
    if sum(map(bool, table.columns)) < 2 or not body:  # one column is layout, not data
        for place, cells in [(table.header_line, table.columns), *body] if table.columns else ():
            outline.paragraph("; ".join(filter(None, cells)), numbered[place][0])
        return
    shared = documents.Table(name, tuple(table.columns))
    for place, cells in body:
        outline.add("row", row_fact(table.columns, cells), numbered[place][0], shared, cells)


def with_columns(table: Table) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row with the column names above it: a sheet may hold several tables, with empty rows between.

    A further header, which is yielded without names, has words where the row before it had numbers.
    """
    columns, last_line, after_gap = table.columns, table.header_line, False
    above: list[str] = []
    for line, cells in table.rows:
        after_gap, last_line = after_gap or line > last_line + 1, line
        is_sparse = sum(map(bool, cells)) < max(2, sum(map(bool, columns)) / 2)
        if is_sparse and not any(map(_NUMBER.fullmatch, cells)):
            yield line, columns if not after_gap else [], cells  # a note
        elif after_gap and _is_header_under(above, cells):
            columns, above = [" ".join(name.split()) for name in cells], []
            yield line, [], cells
        else:
            above, after_gap = cells, False
            yield line, columns, cells


def _is_header_under(above: list[str], cells: list[str]) -> bool:
    replacing_numbers = [cell for cell, old in zip(cells, above, strict=False) if _NUMBER.fullmatch(old)]
    words = sum(bool(_WORD.search(cell)) for cell in replacing_numbers)
    return words > len(replacing_numbers) / 2 and not any(map(_NUMBER.fullmatch, cells))


def _header_position(rows: list[list[str]]) -> int:
    widths = [sum(map(bool, cells)) for cells in rows]
    usual = max(Counter(widths).items(), key=lambda item: (item[0] * item[1], item[0]))[0]
    first_wide = next(
        place for place, width in enumerate(widths) if width > usual / 2 or (width > 1 and usual < 5)
    )
    for place, cells in enumerate(rows[: first_wide + 5]):
        may_be_header = place == first_wide or usual == 1 or widths[place] > widths[first_wide]
        if may_be_header and any(map(is_telling_name, cells)):
            return place
    # Groups of columns are named in a sparser row above the header proper.
    below = rows[first_wide + 1 : first_wide + 3]
    is_grouping = (
        len(below) == 2
        and widths[first_wide] < widths[first_wide + 1]
        and _is_header_under(below[1], below[0])
    )
    return first_wide + is_grouping
