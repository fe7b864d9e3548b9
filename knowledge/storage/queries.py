"""The SQL that reads passages, documents and tables, and its rows as results."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from knowledge.blocks import BlockSpan
from knowledge.cells import ColumnType
from knowledge.paths import without_credentials
from knowledge.results import DocumentSummary, Passage, StoredTable

_DOCUMENTS = "documents d JOIN parts ON parts.id = d.part JOIN sources s ON s.id = parts.source"
_DOC_ID = "coalesce(nullif(d.doc_id, ''), s.path)"
_LOCATION = "iif(p.first_line, 'line ' || p.first_line, p.location)"

SELECT_DOCUMENTS = f"""
    SELECT d.id, {_DOC_ID}, d.title, s.name, nullif(d.date, ''), d.passage_count, s.path,
           (SELECT fields FROM metadata WHERE id = d.id)
    FROM {_DOCUMENTS}"""
SELECT_PASSAGES = f"""
    SELECT p.id, {_DOC_ID}, d.title, s.name, {_LOCATION}, nullif(d.date, ''), nullif(d.url, ''),
           p.heading, p.text, nullif(p.first_line, 0), l.spans, l.table_id
    FROM passages p JOIN {_DOCUMENTS} LEFT JOIN layouts l ON l.id = p.id WHERE d.id = p.document"""
SELECT_BETWEEN = f"{SELECT_PASSAGES} AND p.id BETWEEN ? AND ? ORDER BY p.id"
SELECT_HEADINGS = f"SELECT heading, {_LOCATION}, id FROM passages p WHERE id BETWEEN ? AND ? ORDER BY id"
# CROSS JOIN makes SQLite begin with the tables, which are far fewer than the passages.
SELECT_TABLES = f"""
    SELECT t.id, t.name, d.title, {_DOC_ID}, s.name, p.heading, {_LOCATION}, t.columns, t.types, t.row_count
    FROM tables t CROSS JOIN passages p CROSS JOIN {_DOCUMENTS} WHERE p.id = t.id AND d.id = p.document"""
IN_LIST = "IN (SELECT value FROM json_each(?))"
SELECT_HOLDING = f"""
    SELECT p.id FROM parts CROSS JOIN passages p ON p.id BETWEEN parts.id AND parts.last_id
    WHERE parts.source {IN_LIST} AND instr(p.text, ?) LIMIT ?"""
SELECT_TEXTS = f"""
    SELECT d.title || char(10) || p.heading || char(10) || p.text
    FROM passages p JOIN documents d ON d.id = p.document WHERE p.id {IN_LIST}"""


def id_list(ids: Iterable[int]) -> str:
    """The value for `IN_LIST`."""
    return orjson.dumps(list(ids)).decode()


def as_passage(row: Sequence[Any]) -> Passage:
    values = _shown(row, 1, 2, 3, 6)
    values[-2] = tuple(BlockSpan(*span) for span in orjson.loads(values[-2])) if values[-2] else ()
    return Passage(*values)


def as_document(row: Sequence[Any]) -> DocumentSummary:
    values = _shown(row, 1, 2, 3, 6)
    values[-1] = orjson.loads(values[-1] or "{}")
    return DocumentSummary(*values)


def as_table(row: Sequence[Any]) -> StoredTable:
    values = _shown(row, 2, 3, 4)
    values[7] = tuple(orjson.loads(values[7]))
    values[8] = tuple(ColumnType(*column) for column in orjson.loads(values[8]))
    return StoredTable(*values)


def _shown(row: Sequence[Any], *address_columns: int) -> list[Any]:
    """Citations reach other people, so the addresses in them lose their secrets."""
    values = list(row)
    for column in address_columns:
        values[column] = values[column] and without_credentials(values[column])
    return values
