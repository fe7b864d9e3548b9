"""The cells of tables, stored as real columns so that SQLite scans a million rows quickly.

All tables of N columns share one SQLite table, `rows_N`, in which each owns a range of passage ids. With an
SQLite table for each, opening the database would slow with every table read.
"""

import hashlib
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson

from knowledge.cells import SAMPLE_ROWS, ColumnType, cell_value, column_types, is_total_row
from knowledge.documents import Table
from knowledge.storage.splitting import without_controls

MAX_COLUMNS = 990  # SQLite allows 2,000 and each takes two. Cells past it are still in the row's passage.


@dataclass(slots=True)
class _OpenTable:
    id: int
    width: int
    last_id: int = 0
    row_count: int = 0
    types: list[ColumnType] | None = None
    waiting: list[tuple[int, list[str]]] = field(default_factory=list)  # passage id, cells


class TableWriter:
    """Stores the tables of one part. `date_order` is the user's, for dates that could be read either way."""

    def __init__(self, connection: sqlite3.Connection, date_order: str | None) -> None:
        self._connection = connection
        self._date_order = date_order
        self._tables: dict[Table, _OpenTable] = {}
        self._unwritten: dict[int, _OpenTable] = {}
        self._latest: _OpenTable | None = None
        self._widths: set[int] = set()

    def add(self, table: Table, passage_id: int, cells: Sequence[str] | None) -> int:
        """Add a row, and return its table's id. A passage that continues a long row has no cells."""
        opened = self._tables.get(table)
        if opened is None:
            opened = self._tables[table] = _OpenTable(passage_id, min(len(table.columns), MAX_COLUMNS))
        if cells is not None:
            texts = [*map(without_controls, cells[: opened.width]), *[""] * (opened.width - len(cells))]
            opened.waiting.append((passage_id, texts))
            opened.last_id = passage_id
            opened.row_count += 1
            self._latest = self._unwritten[opened.id] = opened
        return opened.id

    def flush(self) -> None:
        """Insert the waiting rows, except those of a table that is still too short to show its types."""
        for table in list(self._unwritten.values()):
            if table is not self._latest or table.row_count >= SAMPLE_ROWS:
                self._insert(self._unwritten.pop(table.id))

    def finish(self) -> bytes:
        """Insert the rest, and return a digest of what the rows' passages do not say."""
        self._latest = None
        self.flush()
        rows = [
            (
                opened.id,
                opened.last_id,
                opened.row_count,
                without_controls(table.name),
                orjson.dumps([without_controls(name) for name in table.columns[:MAX_COLUMNS]]).decode(),
                orjson.dumps(opened.types, default=tuple).decode(),
            )
            for table, opened in self._tables.items()
        ]
        if not rows:
            return b""
        self._connection.executemany("INSERT INTO tables VALUES (?, ?, ?, ?, ?, ?)", rows)
        return hashlib.sha256(orjson.dumps([row[2:] for row in rows])).digest()

    def _insert(self, table: _OpenTable) -> None:
        if table.types is None:
            sample = [cells for _, cells in table.waiting[:SAMPLE_ROWS]]
            table.types = [self._settled(column) for column in column_types(sample, table.width)]
        if table.width not in self._widths:
            self._widths.add(table.width)
            create_rows_table(self._connection, table.width)
        rows = [
            (passage_id, table.id, int(is_total_row(cells)), *cells, *map(cell_value, cells, table.types))
            for passage_id, cells in table.waiting
        ]
        statement = f"INSERT INTO rows_{table.width} VALUES ({','.join('?' * len(rows[0]))})"
        self._connection.executemany(statement, rows)
        table.waiting.clear()

    def _settled(self, column: ColumnType) -> ColumnType:
        if column.kind == "date" and column.ambiguous and self._date_order:
            return column._replace(day_first=self._date_order == "dmy", ambiguous=False)
        return column


def create_rows_table(connection: sqlite3.Connection, width: int) -> str:
    columns = ", ".join(["passage INTEGER PRIMARY KEY", "table_id", *_columns(width)])
    connection.execute(f"CREATE TABLE IF NOT EXISTS rows_{width:d} ({columns})")
    return f"rows_{width:d}"


def rows_clause(table_id: int, last_id: int | None, width: int) -> str:
    """SQL that gives one table the name `rows`. A table that is gone, with no `last_id`, has none."""
    names = ["passage", *_columns(width)]
    if last_id is None:
        return f"WITH rows({', '.join(names)}) AS (SELECT {', '.join(['NULL'] * len(names))} WHERE 0)"
    return (
        f"WITH rows AS NOT MATERIALIZED (SELECT {', '.join(names)} FROM rows_{width:d} "
        f"WHERE passage BETWEEN {table_id:d} AND {last_id:d} AND table_id = {table_id:d})"
    )


def delete_cells(connection: sqlite3.Connection, first_id: int, last_id: int) -> None:
    """Delete the rows of these passages, also those of a table whose reading broke off."""
    query = "SELECT 1 FROM layouts WHERE id BETWEEN ? AND ? AND table_id"
    if connection.execute(query, (first_id, last_id)).fetchone():
        for (name,) in connection.execute(
            "SELECT name FROM sqlite_master WHERE name GLOB 'rows_*'"
        ).fetchall():
            connection.execute(f"DELETE FROM {name} WHERE passage BETWEEN ? AND ?", (first_id, last_id))


def _columns(width: int) -> list[str]:
    return ["is_total", *(f"{prefix}{place}" for prefix in "tv" for place in range(width))]
