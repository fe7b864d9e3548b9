"""A table that was never ingested, and the answers of programs over it in plain Python.

These are quicker than SQL on small tables, which labelling needs, and they are the reference that the SQL is
tested against.
"""

import sqlite3
import statistics
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from knowledge.cells import cell_value, column_types, is_blank, is_total_row
from knowledge.results import StoredTable
from pipeline.answerers.tables.programs import ORDER, PERIODS, Condition, Operation, Value
from pipeline.answerers.tables.sample import Sample
from pipeline.answerers.tables.tokens import WordVectors

_AGGREGATES: dict[str, Callable[[list[Any]], float]] = {
    "count": len,
    "sum": sum,
    "average": statistics.fmean,
    "median": statistics.median,
    "max": max,
    "min": min,
    "range": lambda values: max(values) - min(values),
}


class MemoryTable:
    def __init__(
        self, title: str, header: Sequence[str], rows: Sequence[Sequence[str]], vectors: WordVectors
    ) -> None:
        types = tuple(column_types(rows, len(header)))
        self._rows = [
            (place, is_total_row(cells), *cells, *map(cell_value, cells, types))
            for place, cells in enumerate(rows, 1)
        ]
        table = StoredTable(1, "", title, "", "", "", "", tuple(header), types, len(rows))
        self.sample = Sample(table, self._rows, vectors)

    @cached_property
    def _database(self) -> sqlite3.Connection:
        cells = [f"{prefix}{place}" for prefix in "tv" for place in range(len(self.sample.columns))]
        database = sqlite3.connect(":memory:")
        database.execute(f"CREATE TABLE rows (passage INTEGER PRIMARY KEY, is_total, {', '.join(cells)})")
        database.executemany(f"INSERT INTO rows VALUES (?, ?{', ?' * len(cells)})", self._rows)
        return database

    def query(self, sql: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        return self._database.execute(sql, values).fetchall()


def evaluate(sample: Sample, rows: list[int], operation: Operation, choice: Condition | None) -> list[Value]:
    """The cells, names of groups or figure that the operation gives. Empty if it gives nothing."""
    kind, target = operation.kind, operation.target or 0
    texts = sample.columns[target].texts
    if kind == "list":
        return [texts[row] for row in rows]
    if kind == "count":
        return [len(rows)]
    if kind == "exists":
        return ["yes" if rows else "no"]
    if kind == "distinct":
        return [len({texts[row].lower() for row in rows if not is_blank(texts[row])})]
    by_order = operation.measure is None or operation.measure == ORDER
    values = sample.ids if by_order else sample.columns[operation.measure or 0].values
    rows = [row for row in rows if values[row] is not None]
    if kind == "share":
        weights = [1] * len(values) if by_order else [value or 0 for value in values]
        whole = sum(weight for row, weight in enumerate(weights) if sample.body >> row & 1)
        return [100 * sum(weights[row] for row in rows) / whole] if whole else []
    if kind == "gap":
        others = sample.columns[operation.second or 0].values
        gaps = [values[row] - others[row] for row in rows if others[row] is not None]
        return [sum(gaps)] if gaps else []
    if not rows:
        return []
    if kind == "aggregate":
        return [_AGGREGATES[operation.aggregate]([values[row] for row in rows])]
    if kind == "extreme":
        return _ranked([(texts[row], values[row]) for row in rows], operation)
    column, period = (
        (choice.column, choice.period) if choice and kind == "difference" else (target, operation.period)
    )
    groups = defaultdict(list)
    for row in rows:
        text, date = sample.columns[column].texts[row], sample.columns[column].values[row]
        if date if period else not is_blank(text):
            groups[date[PERIODS[period]] if period else text.lower()].append(values[row])
    figures = [(name, _AGGREGATES[operation.aggregate](group)) for name, group in groups.items()]
    if kind == "difference":
        return [abs(figures[0][1] - figures[1][1])] if len(figures) == 2 else []
    return _ranked(figures, operation) if kind == "top group" else [figure for _, figure in figures]


def _ranked(named: list[tuple[str, Any]], operation: Operation) -> list[Value]:
    if operation.kind == "top group":
        named = [(name, round(value, 6)) for name, value in named]
    places = sorted((value for _, value in named), reverse=operation.descending)
    wanted = places[operation.skip : operation.skip + operation.limit]
    return [name for name, value in named if value in wanted]
