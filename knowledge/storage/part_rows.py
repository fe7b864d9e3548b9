"""The database rows that hold one part's content."""

import hashlib
import sqlite3
from typing import Any

import orjson

from knowledge.documents import Document
from knowledge.storage.splitting import PassageDraft, without_controls
from knowledge.storage.tables import TableWriter, delete_cells

_PASSAGES_PER_INSERT = 2000
CONTENT_TABLES = ("documents", "passages", "layouts", "metadata")


class PartRows:
    """Inserts a batch at a time, so that memory does not grow with the part, and digests what it inserts."""

    def __init__(self, connection: sqlite3.Connection, date_order: str | None) -> None:
        self._connection = connection
        self._digest = hashlib.sha256()
        self._tables = TableWriter(connection, date_order)
        self._documents: list[tuple[Any, ...]] = []
        self._passages: list[tuple[Any, ...]] = []
        self._layouts: list[tuple[Any, ...]] = []
        self._metadata: list[tuple[Any, ...]] = []

    def add_passage(self, passage_id: int, document_id: int, passage: PassageDraft, heading: str) -> None:
        text, first_line, layout, block = passage
        self._passages.append((passage_id, document_id, text, block.location, heading, first_line or 0))
        if layout:
            table_id = None
            if block.table and block.kind == "row":
                cells = None if layout[0].continues else block.cells
                table_id = self._tables.add(block.table, passage_id, cells)
            self._layouts.append((passage_id, orjson.dumps(layout, default=tuple).decode(), table_id))

    def add_document(
        self, document_id: int, part: int, passage_count: int, document: Document, title: str
    ) -> None:
        doc_id, url = without_controls(document.doc_id or ""), without_controls(document.url or "")
        self._documents.append((document_id, part, passage_count, doc_id, title, document.date or "", url))
        if document.metadata:
            fields = {
                without_controls(name): without_controls(str(value))
                for name, value in document.metadata.items()
            }
            self._metadata.append((document_id, orjson.dumps(fields).decode()))

    def is_full(self) -> bool:
        return len(self._passages) >= _PASSAGES_PER_INSERT

    def flush(self) -> None:
        # Ids are left out of the digest, since they depend on the order of past ingests.
        self._digest.update(orjson.dumps([row[2:] for row in self._documents + self._passages]))
        self._digest.update("".join(row[1] for row in (*self._layouts, *self._metadata)).encode())
        batches = (self._documents, self._passages, self._layouts, self._metadata)
        for table, rows in zip(CONTENT_TABLES, batches, strict=True):
            if rows:
                self._connection.executemany(
                    f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows
                )
                rows.clear()
        self._tables.flush()

    def finish(self) -> str:
        """Insert the rest, and return the digest of it all."""
        self.flush()
        self._digest.update(self._tables.finish())
        return self._digest.hexdigest()


def delete_rows(connection: sqlite3.Connection, first_id: int, last_id: int) -> None:
    delete_cells(connection, first_id, last_id)
    for table in (*CONTENT_TABLES, "tables"):
        connection.execute(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", (first_id, last_id))
