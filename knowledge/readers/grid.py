"""A table's cells: their text, and their places on the grid when some are merged."""

import datetime
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

_MAX_SPAN = 1000  # columns, as in HTML


class Cell(NamedTuple):
    """A cell that may be merged. The places that it covers are not listed again, as in HTML."""

    text: str
    across: int = 1
    down: int = 1


class Continued(str):
    """The text of a merged cell, at a place that it covers to the right of its first column."""

    __slots__ = ()


def on_grid(rows: Iterable[Iterable[Cell]]) -> Iterator[list[str]]:
    """Each row with a text for every column. A merged cell is repeated, so that each row stands alone."""
    hanging: dict[int, tuple[str, int]] = {}  # column: the text that reaches down into it, and its last row
    for number, row in enumerate(rows):
        hanging = {column: held for column, held in hanging.items() if held[1] >= number}
        texts: list[str] = []
        for cell in row:
            while len(texts) in hanging:
                texts.append(hanging[len(texts)][0])
            for text in spread(cell.text, cell.across):
                if cell.down > 1:
                    hanging[len(texts)] = text, number + cell.down - 1
                texts.append(text)
        rest = range(len(texts), max(hanging, default=-1) + 1)
        yield texts + [hanging[column][0] if column in hanging else "" for column in rest]


def spread(text: str, across: int) -> list[str]:
    """A cell's text for each column that it covers."""
    text = cell_text(text)
    return [text] + [Continued(text)] * (min(across, _MAX_SPAN) - 1)


def own_texts(cells: Sequence[str]) -> list[str]:
    """The filled cells of a row, with each merged one once."""
    return [cell for cell in cells if cell and type(cell) is not Continued]


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip().replace("\xa0", " ") if type(cell) is str else cell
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
    parts, last_name = [], ""
    for name, cell in itertools.zip_longest(columns, cells, fillvalue=""):
        if cell and (type(cell) is not Continued or (name and name != last_name)):
            cell = " ".join(cell.split())
            parts.append(f"{name.rstrip(':')}: {cell}" if name and name != cell else cell)
        last_name = name
    fact = "; ".join(parts)
    return fact if not fact or fact.endswith((".", "!", "?", "。")) else f"{fact}."
