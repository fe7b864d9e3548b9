"""Reading a knowledge base."""

import contextlib
import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any, Self

import orjson

from knowledge.dates import date_range
from knowledge.errors import UserError
from knowledge.paths import matching_paths, without_credentials
from knowledge.results import (
    NO_FILTERS,
    DocumentSummary,
    Filters,
    Hit,
    Passage,
    Section,
    SourceSummary,
    StoredTable,
)
from knowledge.search import analysis
from knowledge.search.index import Index
from knowledge.search.syndication import collapse_copies
from knowledge.storage import database
from knowledge.storage.queries import (
    IN_LIST,
    SELECT_BETWEEN,
    SELECT_DOCUMENTS,
    SELECT_HEADINGS,
    SELECT_HOLDING,
    SELECT_PASSAGES,
    SELECT_TABLES,
    SELECT_TEXTS,
    as_document,
    as_passage,
    as_table,
    id_list,
)
from knowledge.storage.snapshots import write_snapshot
from knowledge.storage.tables import rows_clause
from knowledge.storage.view import View

_MAX_BYTES_TO_CHECK = 50_000_000  # on opening; a larger base is checked by each ingest
_MAX_QUERY_TERMS = 256
_MAX_COPIES = 5000  # how far down the ranking to look for passages that are not copies


class KnowledgeBase:
    """A read-only view that follows other processes' commits. Threads may share one.

    A folder that holds no knowledge base reads as an empty one.
    """

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory).expanduser().absolute()
        self._view = View(self.directory)
        if self.directory.is_file():
            raise UserError(f"{directory} is a file; --kb takes the folder of a knowledge base.")
        # Refuse a damaged or newer database now, not at the first question.
        with self._view.transaction() as connection:
            if database.size(self.directory) <= _MAX_BYTES_TO_CHECK:
                database.check_pages(connection, self.directory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._view.close()

    def __len__(self) -> int:
        """The number of passages."""
        with self._view.transaction() as connection:
            return database.totals(connection)[1]

    @property
    def document_count(self) -> int:
        with self._view.transaction() as connection:
            return database.totals(connection)[0]

    @property
    def fingerprint(self) -> str:
        """Changes when the passages do, and only then."""
        rows = self._view.rows(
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
        return self._view.with_index(
            lambda index: self._search(index, kept_weights, k, filters), otherwise=[]
        )

    def idf(self, terms: Iterable[str]) -> dict[str, float]:
        """BM25's weight for each term from `analysis.terms`; highest for terms that occur nowhere."""
        wanted = dict.fromkeys(terms, 1.0)
        return self._view.with_index(
            lambda index: {term: index.idf(term) for term in wanted}, otherwise=wanted
        )

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """About how many passages have each term from `analysis.terms`."""
        wanted = dict.fromkeys(terms, 0)
        return self._view.with_index(lambda index: index.frequencies(wanted), otherwise=wanted)

    def matching_texts(self, query: str, k: int, filters: Filters = NO_FILTERS) -> list[str]:
        """The title, heading and text of the k best passages, in no order. Far cheaper than `search`."""
        weights = dict.fromkeys(analysis.terms(query)[:_MAX_QUERY_TERMS], 1.0)

        def find(index: Index) -> list[str]:
            ids = index.search(weights, k, self._parts(filters), date_range(filters))
            return [text for (text,) in self._view.rows(SELECT_TEXTS, id_list(ids))]

        return self._view.with_index(find, otherwise=[])

    @property
    def revision(self) -> str:
        """Changes with each commit of passages. Unlike `fingerprint`, it costs nothing to ask."""
        with self._view.transaction() as connection:
            return database.revision(connection)

    def part_ranges(self, filters: Filters = NO_FILTERS) -> list[range]:
        """The passage ids of each file or feed item in the filters' sources, the latest read first."""
        with self._view.transaction():
            parts = self._parts(filters)
            chosen, values = ("1", []) if parts is None else (f"id {IN_LIST}", [id_list(parts)])
            query = f"SELECT id, last_id FROM parts WHERE last_id > id AND {chosen} ORDER BY id DESC"
            return [range(part + 1, last + 1) for part, last in self._view.rows(query, *values)]

    def document_passages(self, passage: Passage, around: int | None = None) -> list[Passage]:
        """The passages of this one's document in order, at most `around` on either side of it.

        Empty if the document has since been changed or removed.
        """
        with self._view.transaction():
            for first, count in self._view.rows(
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
        with self._view.transaction():
            query = "SELECT document FROM passages WHERE id = ? AND text = ?"
            for (first,) in self._view.rows(query, passage.id, passage.text):
                return self._between(first, first)[0]
        return None

    def passages(self, ids: Iterable[int], filters: Filters = NO_FILTERS) -> list[Passage]:
        """Those of these passages that still exist and pass the filters, in the order given."""
        wanted = list(ids)
        with self._view.transaction():
            allowed, values = self._condition(filters)
            query = f"{SELECT_PASSAGES} AND p.id {IN_LIST} AND {allowed}"
            rows = self._view.rows(query, id_list(wanted), *values)
        found = {row[0]: as_passage(row) for row in rows}
        return [found[passage_id] for passage_id in wanted if passage_id in found]

    def document_of(self, passage: Passage) -> DocumentSummary | None:
        """This passage's document, unless that has since been changed or removed."""
        query = f"{SELECT_DOCUMENTS} WHERE d.id = (SELECT document FROM passages WHERE id = ? AND text = ?)"
        return next(map(as_document, self._view.rows(query, passage.id, passage.text)), None)

    def passages_of(self, document: DocumentSummary, limit: int | None = None) -> list[Passage]:
        """The document's passages in order, or its first few."""
        count = document.passage_count if limit is None else min(limit, document.passage_count)
        return self._between(document.id, document.id + count - 1)

    def outline(self, document: DocumentSummary) -> list[Section]:
        """The document's paths of headings in order, each with its place."""
        end = document.id + document.passage_count
        with self._view.transaction() as connection:
            rows = connection.execute(SELECT_HEADINGS, (document.id, end - 1))
            starts = [next(run) for _, run in itertools.groupby(rows, key=lambda row: row[0])]
        ends = [*(first_id for *_, first_id in starts), end][1:]
        return [
            Section(heading, location, first_id, next_id - first_id)
            for (heading, location, first_id), next_id in zip(starts, ends, strict=True)
        ]

    def tables(self, filters: Filters = NO_FILTERS, limit: int | None = None) -> list[StoredTable]:
        """Tables, in the order in which they were read. A table has the date of its first row's document."""
        with self._view.transaction():
            condition, values = self._condition(filters)
            query = f"{SELECT_TABLES} AND {condition} ORDER BY t.id LIMIT ?"
            return [as_table(row) for row in self._view.rows(query, *values, -1 if limit is None else limit)]

    def table(self, table_id: int) -> StoredTable | None:
        """The table with this id, unless it has since been changed or removed."""
        return next(map(as_table, self._view.rows(f"{SELECT_TABLES} AND t.id = ?", table_id)), None)

    def query_table(
        self, table: StoredTable, query: str, values: Sequence[Any] = ()
    ) -> list[tuple[Any, ...]]:
        """Run a SELECT on `rows(passage, is_total, t0, t1, ..., v0, v1, ...)`, which holds the table's rows.

        `tN` is the text of column N, and `vN` its number or ISO date, else NULL. `casefold(text)` is defined.
        """
        with self._view.transaction():
            last = self._view.rows("SELECT last_id FROM tables WHERE id = ?", table.id)
            clause = rows_clause(table.id, last[0][0] if last else None, len(table.columns))
            return self._view.rows(f"{clause} {query}", *values)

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
            for source, path in self._view.rows("SELECT id, path FROM sources")
            if f"/{path.casefold()}".endswith(f"/{wanted}") or PurePath(path).stem.casefold() == wanted
        ]
        return (
            (self._documents(filters, limit, f"s.id {IN_LIST}", id_list(files)) if files else [])
            or self._documents(filters, limit, "casefold(d.title) = ?", wanted)
            or self._documents(filters, limit, "instr(' ' || casefold(d.title) || ' ', ?)", f" {wanted} ")
        )

    def count_undated(self, filters: Filters = NO_FILTERS) -> int:
        """How many documents in the filters' sources have no date, so that a date filter leaves them out."""
        with self._view.transaction():
            parts = self._parts(filters)
            query = "SELECT coalesce(sum(undated_count), 0) FROM parts"
            rows = (
                self._view.rows(query)
                if parts is None
                else self._view.rows(f"{query} WHERE id {IN_LIST}", id_list(parts))
            )
        return rows[0][0]

    def sources(self) -> list[SourceSummary]:
        """Every ingested file and URL, including those that could not be read."""
        rows = self._view.rows(
            "SELECT name, path, total(document_count), total(last_id - parts.id), notes "
            "FROM sources s LEFT JOIN parts ON parts.source = s.id GROUP BY path ORDER BY path"
        )
        return [
            SourceSummary(
                without_credentials(name),
                without_credentials(path),
                int(documents),
                int(passages),
                tuple(map(without_credentials, orjson.loads(notes).get("failures", ()))),
            )
            for name, path, documents, passages, notes in rows
        ]

    def source_paths(self) -> list[str]:
        """The `path` of each of `sources`, in a tenth of the time."""
        return [without_credentials(path) for (path,) in self._view.rows("SELECT path FROM sources")]

    def roots(self) -> list[str]:
        """The files, folders and URLs that were named to `ingest`. The URLs have their credentials."""
        return [path for (path,) in self._view.rows("SELECT path FROM roots ORDER BY path")]

    def content_hash(self, path: str) -> str:
        """The SHA-256 of the file as its passages were read from it; empty if that is not known."""
        for digest, notes in self._view.rows("SELECT digest, notes FROM sources WHERE path = ?", path):
            return "" if orjson.loads(notes).get("unread") else digest.rpartition(" ")[2]
        return ""

    def find_passages(self, source: str, text: str, limit: int = 100) -> list[Passage]:
        """The passages that hold this text, in the sources that citations call `source`."""
        with self._view.transaction():
            names = self._view.rows(
                "SELECT id, name FROM sources WHERE name = ? OR name LIKE 'http%'", source
            )
            named = id_list(number for number, name in names if without_credentials(name) == source)
            return self.passages(found for (found,) in self._view.rows(SELECT_HOLDING, named, text, limit))

    def export(self) -> Iterator[Passage]:
        """Every passage of one moment, by source and then in reading order, in bounded memory."""
        parts = (
            "SELECT parts.id, last_id FROM parts JOIN sources s ON s.id = source ORDER BY s.path, parts.id"
        )
        # A connection of its own, so that a slow consumer does not hold up other threads.
        with contextlib.closing(View(self.directory)) as private, private.transaction() as connection:
            for span in private.rows(parts):
                yield from (as_passage(row) for row in connection.execute(SELECT_BETWEEN, span))

    def snapshot(self, destination: str | Path) -> Path:
        """Copy one moment of the knowledge base into a new folder, which is safe to read over a network."""
        return write_snapshot(self.directory, Path(destination).expanduser())

    def _search(self, index: Index, weights: dict[str, float], k: int, filters: Filters) -> list[Hit]:
        parts, dates = self._parts(filters), date_range(filters)
        if not weights or not len(index):
            return []
        limit = min(k + 10, len(index))
        while True:
            scores = index.search(weights, limit, parts, dates)
            # SQLite has the last word: what the index still holds of a deleted document drops out here.
            rows = self._view.rows(
                f"{SELECT_PASSAGES} AND p.id {IN_LIST} ORDER BY d.date DESC, p.id", id_list(scores)
            )
            hits = sorted((Hit(as_passage(row), scores[row[0]]) for row in rows), key=lambda hit: -hit.score)
            distinct, seen_more = collapse_copies(hits, weights, k)
            if seen_more or len(scores) < limit or limit >= min(k + _MAX_COPIES, len(index)):
                return distinct
            limit = min(limit * 4, len(index))

    def _documents(
        self, filters: Filters, limit: int | None, condition: str, *values: Any
    ) -> list[DocumentSummary]:
        with self._view.transaction():
            allowed, more = self._condition(filters)
            query = f"{SELECT_DOCUMENTS} WHERE {condition} AND {allowed} ORDER BY d.date DESC, d.id LIMIT ?"
            rows = self._view.rows(query, *values, *more, -1 if limit is None else limit)
        return [as_document(row) for row in rows]

    def _condition(self, filters: Filters) -> tuple[str, list[str]]:
        """The filters as SQL on the document `d`, with its values."""
        condition, values = "1", []
        if (parts := self._parts(filters)) is not None:
            condition += f" AND d.part {IN_LIST}"
            values.append(id_list(parts))
        if dates := date_range(filters):
            condition += " AND d.date != '' AND substr(d.date || '-01-01', 1, 10) BETWEEN ? AND ?"
            values += dates
        return condition, values

    def _parts(self, filters: Filters) -> list[int] | None:
        """The parts that the filters' sources let through; None for all."""
        if not filters.sources:
            return None
        sources = dict(self._view.rows("SELECT path, id FROM sources"))
        chosen = [
            sources[path]
            for given in filters.sources
            for path in ([given] if given in sources else matching_paths(given, sources))
        ]
        return [
            part
            for (part,) in self._view.rows(f"SELECT id FROM parts WHERE source {IN_LIST}", id_list(chosen))
        ]

    def _between(self, first: int, last: int) -> list[Passage]:
        return [as_passage(row) for row in self._view.rows(SELECT_BETWEEN, first, last)]
