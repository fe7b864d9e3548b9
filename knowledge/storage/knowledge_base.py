"""Reading a knowledge base."""

import contextlib
import hashlib
import os
import sqlite3
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any, Self, TypeVar

import orjson

from knowledge.dates import date_range
from knowledge.errors import UserError
from knowledge.paths import matching_paths, without_credentials
from knowledge.results import NO_FILTERS, DocumentSummary, Filters, Hit, Passage, SourceSummary
from knowledge.search import analysis
from knowledge.search.index import INDEX_FOLDER, Index, IndexFailure, open_index, rebuild_index
from knowledge.search.syndication import collapse_copies
from knowledge.storage import database
from knowledge.storage.writer import KnowledgeBaseBusy, writer_lock

Result = TypeVar("Result")

_MAX_QUERY_TERMS = 256
_MAX_COPIES = 5000  # how far down the ranking to look for passages that are not copies

_DOCUMENTS = "documents d JOIN parts ON parts.id = d.part JOIN sources s ON s.id = parts.source"
_DOC_ID = "coalesce(nullif(d.doc_id, ''), s.path)"
_SELECT_DOCUMENTS = f"""
    SELECT d.id, {_DOC_ID}, d.title, s.name, nullif(d.date, ''), d.passage_count FROM {_DOCUMENTS}"""
_SELECT_PASSAGES = f"""
    SELECT p.id, {_DOC_ID}, d.title, s.name, iif(p.first_line, 'line ' || p.first_line, p.location),
           nullif(d.date, ''), nullif(d.url, ''), p.heading, p.text, nullif(p.first_line, 0)
    FROM passages p JOIN {_DOCUMENTS} WHERE d.id = p.document"""
_SELECT_BETWEEN = f"{_SELECT_PASSAGES} AND p.id BETWEEN ? AND ? ORDER BY p.id"
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class KnowledgeBase:
    """A read-only view that follows other processes' commits. Threads may share one.

    A folder that holds no knowledge base reads as an empty one.
    """

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory).expanduser().absolute()
        self._lock = threading.RLock()
        self._connection = database.empty_database()
        self._file_identity: tuple[int, int] | None = None
        self._index: Index | None = None
        self._index_revision: str | None = None
        self._private_index: tempfile.TemporaryDirectory[str] | None = None
        if self.directory.is_file():
            raise UserError(f"{directory} is a file; --kb takes the folder of a knowledge base.")
        with self._snapshot():
            pass  # refuse a damaged or newer database now, not at the first question

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            self._index = None
            if self._private_index:
                self._private_index.cleanup()

    def __len__(self) -> int:
        """The number of passages."""
        with self._snapshot() as connection:
            return database.totals(connection)[1]

    @property
    def document_count(self) -> int:
        with self._snapshot() as connection:
            return database.totals(connection)[0]

    @property
    def fingerprint(self) -> str:
        """Changes when the passages do, and only then."""
        rows = self._rows(
            "SELECT s.path, s.name, parts.digest FROM parts JOIN sources s ON s.id = parts.source "
            "WHERE document_count ORDER BY s.path, parts.key"
        )
        return hashlib.sha256(orjson.dumps(rows)).hexdigest()

    def search(
        self, query: str | Sequence[tuple[str, float]], k: int = 10, filters: Filters = NO_FILTERS
    ) -> list[Hit]:
        """The k best passages for a text, or for weighted pieces of text. Ties go to the newer."""
        if k < 1:
            raise UserError(f"Cannot return {k} passages; ask for at least 1.")
        weights: dict[str, float] = defaultdict(float)
        for text, weight in [(query, 1.0)] if isinstance(query, str) else query:
            for term in analysis.terms(text) if weight > 0 else ():
                weights[term] += weight
        kept_weights = dict(sorted(weights.items(), key=lambda item: -item[1])[:_MAX_QUERY_TERMS])
        return self._with_index(lambda index: self._search(index, kept_weights, k, filters), otherwise=[])

    def idf(self, terms: Iterable[str]) -> dict[str, float]:
        """BM25's weight for each term from `analysis.terms`; highest for terms that occur nowhere."""
        wanted = dict.fromkeys(terms, 1.0)
        return self._with_index(lambda index: {term: index.idf(term) for term in wanted}, otherwise=wanted)

    def document_passages(self, passage: Passage, around: int | None = None) -> list[Passage]:
        """The passages of this one's document in order, at most `around` on either side of it.

        Empty if the document has since been changed or removed.
        """
        with self._snapshot():
            for first, count in self._rows(
                "SELECT d.id, d.passage_count FROM passages p JOIN documents d ON d.id = p.document "
                "WHERE p.id = ? AND p.text = ?",
                passage.id,
                passage.text,
            ):
                reach = count if around is None else around
                return self._between(
                    max(first, passage.id - reach), min(first + count - 1, passage.id + reach)
                )
        return []

    def opening(self, passage: Passage) -> Passage | None:
        """The first passage of this one's document, unless that has since been changed or removed."""
        with self._snapshot():
            query = "SELECT document FROM passages WHERE id = ? AND text = ?"
            for (first,) in self._rows(query, passage.id, passage.text):
                return self._between(first, first)[0]
        return None

    def first_passages(self, document: DocumentSummary, n: int) -> list[Passage]:
        return self._between(document.id, document.id + min(n, document.passage_count) - 1)

    def documents(self, filters: Filters = NO_FILTERS, limit: int | None = None) -> list[DocumentSummary]:
        """Documents, newest first and undated last."""
        return self._documents(filters, limit, "1")

    def find_documents(
        self, name: str, filters: Filters = NO_FILTERS, limit: int | None = 100
    ) -> list[DocumentSummary]:
        """The documents of the file with this name or stem, else those whose title is or contains it."""
        wanted = name.strip().casefold()
        if not wanted:
            return []
        files = [
            source
            for source, path in self._rows("SELECT id, path FROM sources")
            if f"/{path.casefold()}".endswith(f"/{wanted}") or PurePath(path).stem.casefold() == wanted
        ]
        return (
            (self._documents(filters, limit, f"s.id {_IN_LIST}", _json(files)) if files else [])
            or self._documents(filters, limit, "casefold(d.title) = ?", wanted)
            or self._documents(filters, limit, "instr(' ' || casefold(d.title) || ' ', ?)", f" {wanted} ")
        )

    def count_undated(self, filters: Filters = NO_FILTERS) -> int:
        """How many documents in the filters' sources have no date, so that a date filter leaves them out."""
        with self._snapshot():
            parts = self._parts(filters)
            query = "SELECT coalesce(sum(undated_count), 0) FROM parts"
            rows = (
                self._rows(query)
                if parts is None
                else self._rows(f"{query} WHERE id {_IN_LIST}", _json(parts))
            )
        return rows[0][0]

    def sources(self) -> list[SourceSummary]:
        """Every ingested file and URL, including those that could not be read."""
        rows = self._rows(
            "SELECT name, path, total(document_count), total(last_id - parts.id), notes "
            "FROM sources s LEFT JOIN parts ON parts.source = s.id GROUP BY path ORDER BY path"
        )
        return [
            SourceSummary(
                name, path, int(documents), int(passages), tuple(orjson.loads(notes).get("failures", ()))
            )
            for name, path, documents, passages, notes in rows
        ]

    def export(self) -> Iterator[Passage]:
        """Every passage of one moment, by source and then in reading order, in bounded memory."""
        parts = (
            "SELECT parts.id, last_id FROM parts JOIN sources s ON s.id = source ORDER BY s.path, parts.id"
        )
        # A connection of its own, so that a slow consumer does not hold up other threads.
        with KnowledgeBase(self.directory) as private, private._snapshot() as connection:
            for span in private._rows(parts):
                yield from (_passage(row) for row in connection.execute(_SELECT_BETWEEN, span))

    def _search(self, index: Index, weights: dict[str, float], k: int, filters: Filters) -> list[Hit]:
        parts, dates = self._parts(filters), date_range(filters)
        if not weights or not len(index):
            return []
        limit = min(k + 10, len(index))
        while True:
            scores = index.search(weights, limit, parts, dates)
            # SQLite has the last word: what the index still holds of a deleted document drops out here.
            rows = self._rows(
                f"{_SELECT_PASSAGES} AND p.id {_IN_LIST} ORDER BY d.date DESC, p.id", _json(scores)
            )
            hits = sorted((Hit(_passage(row), scores[row[0]]) for row in rows), key=lambda hit: -hit.score)
            distinct, seen_more = collapse_copies(hits, weights, k)
            if seen_more or len(scores) < limit or limit >= min(k + _MAX_COPIES, len(index)):
                return distinct
            limit = min(limit * 4, len(index))

    def _documents(
        self, filters: Filters, limit: int | None, condition: str, *values: Any
    ) -> list[DocumentSummary]:
        with self._snapshot() as connection:
            connection.create_function("casefold", 1, str.casefold)  # SQLite's lower() knows only ASCII
            if (parts := self._parts(filters)) is not None:
                condition += f" AND d.part {_IN_LIST}"
                values += (_json(parts),)
            if dates := date_range(filters):
                condition += " AND d.date != '' AND substr(d.date || '-01-01', 1, 10) BETWEEN ? AND ?"
                values += dates
            query = f"{_SELECT_DOCUMENTS} WHERE {condition} ORDER BY d.date DESC, d.id LIMIT ?"
            return [_document(row) for row in self._rows(query, *values, -1 if limit is None else limit)]

    def _parts(self, filters: Filters) -> list[int] | None:
        """The parts that the filters' sources let through; None for all."""
        if not filters.sources:
            return None
        sources = dict(self._rows("SELECT path, id FROM sources"))
        chosen = [sources[path] for given in filters.sources for path in matching_paths(given, sources)]
        return [
            part for (part,) in self._rows(f"SELECT id FROM parts WHERE source {_IN_LIST}", _json(chosen))
        ]

    def _between(self, first: int, last: int) -> list[Passage]:
        return [_passage(row) for row in self._rows(_SELECT_BETWEEN, first, last)]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._snapshot() as connection:
            return connection.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _snapshot(self) -> Iterator[sqlite3.Connection]:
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
        """Reconnect if the file has been created, deleted or replaced since the last call."""
        try:
            status = (self.directory / database.DATABASE_NAME).stat()
            identity = (status.st_ino, os.getpid())  # a connection must not cross a fork
        except FileNotFoundError:
            identity = None
        if identity != self._file_identity:
            connection = database.open_for_reading(self.directory)
            self._connection = connection or database.empty_database()
            self._file_identity = identity if connection else None
            self._index = self._index_revision = None

    def _with_index(self, use: Callable[[Index], Result], otherwise: Result) -> Result:
        with self._snapshot() as connection:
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
                KnowledgeBase(self.directory) as now,
                now._snapshot() as latest,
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


def _passage(row: Sequence[Any]) -> Passage:
    return Passage(*_shown(row, 1, 3, 6))  # doc_id, source, url


def _document(row: Sequence[Any]) -> DocumentSummary:
    return DocumentSummary(*_shown(row, 1, 3))  # doc_id, source


def _shown(row: Sequence[Any], *address_columns: int) -> list[Any]:
    """Citations reach other people, so the addresses in them lose any password."""
    values = list(row)
    for column in address_columns:
        values[column] = values[column] and without_credentials(values[column])
    return values


def _json(ids: Iterable[int]) -> str:
    return orjson.dumps(list(ids)).decode()
