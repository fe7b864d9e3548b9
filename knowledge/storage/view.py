"""A reader's hold on the database and its index, which follows other processes' commits."""

import contextlib
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from knowledge.search.index import INDEX_FOLDER, Index, IndexFailure, open_index, rebuild_index
from knowledge.storage import database, schema
from knowledge.storage.writer import KnowledgeBaseBusy, writer_lock

Result = TypeVar("Result")


class View:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lock = threading.RLock()
        self._connection = database.empty_database()
        self._format = schema.FORMAT_VERSION
        self._identity: tuple[int, ...] | None = ()  # that of no file, so that the first use connects
        self._index: Index | None = None
        self._index_revision: str | None = None
        self._private_index: tempfile.TemporaryDirectory[str] | None = None

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            self._index = None
            if self._private_index:
                self._private_index.cleanup()

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(query, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One consistent state of the database, for one thread at a time. Nested uses share it."""
        with self._lock:
            if self._connection.in_transaction:
                yield self._connection
                return
            with database.explained_errors(self.directory):
                self._follow_database()
                self._connection.execute("BEGIN")
                try:
                    yield self._connection
                finally:
                    self._connection.rollback()

    def _follow_database(self) -> None:
        """Reconnect if the file has been created, deleted, replaced or migrated since the last call."""
        identity = database.identity(self.directory)
        is_older = self._format < schema.FORMAT_VERSION
        if identity != self._identity or (is_older and schema.format_of(self._connection) != self._format):
            connection = database.open_for_reading(self.directory)
            self._connection = connection or database.empty_database()
            self._connection.create_function("casefold", 1, _casefold, deterministic=True)
            self._format = schema.format_of(self._connection)
            self._identity = identity if connection else None
            self._index = self._index_revision = None

    def with_index(self, use: Callable[[Index], Result], otherwise: Result) -> Result:
        with self.transaction() as connection:
            revision = database.revision(connection)
            if not revision:
                return otherwise
            if self._index is None or self._index_revision != revision:
                self._index = self._load_index(revision, trusted=True)
            try:
                return use(self._index)
            except IndexFailure:
                self._index = self._load_index(revision, trusted=False)
                return use(self._index)

    def _load_index(self, revision: str, *, trusted: bool) -> Index:
        """The index for this revision: as it is on disk, else repaired, else a private copy."""
        folder = self.directory / INDEX_FOLDER
        self._index_revision = revision
        if trusted and (index := open_index(folder, revision)) is not None:
            return index
        try:
            with (
                writer_lock(self.directory, 0),
                contextlib.closing(View(self.directory)) as now,
                now.transaction() as latest,
            ):
                # A writer may have finished since this snapshot began, so go by the newest state.
                self._index_revision = database.revision(latest)
                index = open_index(folder, self._index_revision) if trusted else None
                return rebuild_index(folder, latest, self._index_revision) if index is None else index
        except KnowledgeBaseBusy:
            # The writer is between its two commits: make do for now, and look again next time.
            index = (open_index(folder, None) or self._index) if trusted else None
            if index is not None:
                self._index_revision = None
                return index
        except OSError:
            pass  # a read-only or full disk
        self._index_revision = revision
        self._private_index = tempfile.TemporaryDirectory(prefix="groundchat-", ignore_cleanup_errors=True)
        return rebuild_index(Path(self._private_index.name), self._connection, revision)


def _casefold(text: str | None) -> str | None:
    """SQLite's lower() knows only ASCII."""
    return text and text.casefold()
