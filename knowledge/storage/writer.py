"""Changes to a knowledge base: SQLite first, then the index, one writer at a time."""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import orjson

from knowledge.documents import Document
from knowledge.errors import UserError
from knowledge.search.index import INDEX_FOLDER, IndexWriter, open_index, rebuild_index
from knowledge.storage import database, permissions
from knowledge.storage.mending import Mending, mend_if_damaged, record_roots
from knowledge.storage.part_rows import PartRows, delete_rows
from knowledge.storage.splitting import split_blocks, without_controls

_LOCK_WAIT_SECONDS = 1.0


class KnowledgeBaseBusy(UserError):
    """Another process is writing."""


@dataclass
class StoredSource:
    """A row of the `sources` table."""

    id: int | None
    path: str
    name: str
    options: str = "{}"
    stamp: str = ""
    digest: str = ""
    notes: str = "{}"


@contextlib.contextmanager
def writer_lock(directory: Path, wait_seconds: float) -> Iterator[None]:
    """Hold the lock that writers need. The system frees it if the process dies."""
    import filelock

    lock = filelock.FileLock(directory / "writer.lock", timeout=wait_seconds)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise KnowledgeBaseBusy(
            f"Another process is writing to the knowledge base in {directory}; try again when it is done."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextlib.contextmanager
def open_writer(directory: Path, *, mend: bool = False) -> Iterator["Writer"]:
    """Commits on leaving the block; on an exception, all since the last commit is dropped.

    With `mend`, a damaged database is replaced, and `Writer.mending` asks for every source to be read again.
    """
    with database.explained_errors(directory):
        permissions.make_folder(directory)
        with writer_lock(directory, _LOCK_WAIT_SECONDS):
            mending = mend_if_damaged(directory) if mend else None
            with (
                database.open_for_writing(directory) as connection,
                contextlib.closing(Writer(connection, directory, mending)) as writer,
            ):
                yield writer
                writer.commit()


class Writer:
    def __init__(self, connection: sqlite3.Connection, directory: Path, mending: Mending | None) -> None:
        self.connection = connection
        self.mending = mending
        self._directory = directory
        index_folder = directory / INDEX_FOLDER
        self.passages_written = 0
        self.on_progress: Callable[[str], None] = lambda step: None
        self._next_id, self._revision = connection.execute("SELECT next_id, revision FROM state").fetchone()
        self._changed = False
        index = open_index(index_folder, self._revision)
        if index is None or len(index) != database.totals(connection)[1]:
            rebuild_index(index_folder, connection, self._revision)
        self._index = IndexWriter(index_folder)
        connection.execute("PRAGMA wal_autocheckpoint = 0")  # see commit
        connection.execute("BEGIN")

    def roots(self) -> dict[str, str]:
        """The options, as JSON, of each path or URL that the user asked to ingest."""
        return dict(self.connection.execute("SELECT path, options FROM roots ORDER BY path"))

    def save_root(self, path: str, options: str) -> None:
        self.connection.execute("INSERT OR REPLACE INTO roots VALUES (?, ?)", (path, options))

    def delete_root(self, path: str) -> None:
        self.connection.execute("DELETE FROM roots WHERE path = ?", (path,))

    def sources(self) -> dict[str, StoredSource]:
        return {row[1]: StoredSource(*row) for row in self.connection.execute("SELECT * FROM sources")}

    def save_source(self, source: StoredSource) -> None:
        statement = "INSERT OR REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)"
        source.id = self.connection.execute(statement, tuple(vars(source).values())).lastrowid

    def delete_source(self, source: StoredSource) -> None:
        self.delete_parts(source)
        self.connection.execute("DELETE FROM sources WHERE id = ?", (source.id,))

    def delete_parts(self, source: StoredSource) -> None:
        for (part,) in self.connection.execute(
            "SELECT id FROM parts WHERE source = ?", (source.id,)
        ).fetchall():
            self._delete_part(part)

    def part_stamps(self, source: StoredSource) -> dict[str, str]:
        return dict(self.connection.execute("SELECT key, stamp FROM parts WHERE source = ?", (source.id,)))

    def holds_passages(self, source: StoredSource) -> bool:
        query = "SELECT 1 FROM parts WHERE source = ? AND last_id > id"
        return self.connection.execute(query, (source.id,)).fetchone() is not None

    def replace_part(
        self, source: StoredSource, documents: Iterable[Document], key: str = "", stamp: str = ""
    ) -> bool:
        """Put these documents in place of the part's old ones, and say whether they differ.

        If reading the documents raises a UserError, the old ones stay.
        """
        query = "SELECT id, digest FROM parts WHERE source = ? AND key = ?"
        old_part, old_digest = self.connection.execute(query, (source.id, key)).fetchone() or (None, None)
        part = self._next_id
        self._next_id += 1
        try:
            digest, document_count, undated_count = self._insert(part, documents, source)
        except UserError:
            self._delete_rows(part, self._next_id - 1)
            raise
        if digest == old_digest:
            self._delete_rows(part, self._next_id - 1)
            self.connection.execute("UPDATE parts SET stamp = ? WHERE id = ?", (stamp, old_part))
            return False
        if old_part is not None:
            self._delete_part(old_part)
        row = (part, self._next_id - 1, source.id, key, stamp, digest, document_count, undated_count)
        self.connection.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        self._changed = True
        return bool(document_count) or old_part is not None

    def commit(self) -> None:
        if self._changed:
            self._revision = os.urandom(12).hex()
        self.connection.execute("UPDATE state SET next_id = ?, revision = ?", (self._next_id, self._revision))
        self.connection.execute("COMMIT")
        with ThreadPoolExecutor(1) as thread:
            indexing = thread.submit(self._index.commit, self._revision) if self._changed else None
            # Meanwhile, move the log into the main file. If the disk is too full for that, the commit stands.
            with contextlib.suppress(sqlite3.OperationalError):
                self.connection.execute("PRAGMA wal_checkpoint")
            if indexing:
                indexing.result()
        self._changed = False
        record_roots(self._directory, self.roots())
        self.connection.execute("BEGIN")

    def close(self) -> None:
        self._index.close()

    def _insert(self, part: int, documents: Iterable[Document], source: StoredSource) -> tuple[str, int, int]:
        rows = PartRows(self.connection, orjson.loads(source.options).get("date_order"))
        document_count = undated_count = 0
        for document in documents:
            first_id = self._next_id
            title, date = without_controls(document.title), document.date or ""
            for passage in split_blocks(document.blocks):
                heading = without_controls(passage.block.heading)
                rows.add_passage(self._next_id, first_id, passage, heading)
                self._index.add(self._next_id, part, date, title, heading, passage.text)
                self._next_id += 1
                self.passages_written += 1
                if rows.is_full():
                    rows.flush()
                    self.on_progress("")
            if self._next_id > first_id:
                rows.add_document(first_id, part, self._next_id - first_id, document, title)
                document_count += 1
                undated_count += not date
        return rows.finish(), document_count, undated_count

    def _delete_part(self, part: int) -> None:
        (last_id,) = self.connection.execute("SELECT last_id FROM parts WHERE id = ?", (part,)).fetchone()
        self.connection.execute("DELETE FROM parts WHERE id = ?", (part,))
        self._delete_rows(part, last_id)
        self._changed = True

    def _delete_rows(self, part: int, last_id: int) -> None:
        delete_rows(self.connection, part, last_id)
        self._index.delete_part(part)
