"""The BM25 index: derived from SQLite, and rebuilt from it whenever it is in doubt.

A marker file names the revision of the database that the index holds. It is written last, so a crash at any
earlier moment leaves an index that is seen to be out of date.
"""

import contextlib
import math
import mmap
import os
import re
import shutil
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from knowledge.dates import day_number
from knowledge.search.analysis import ANALYSIS_VERSION, build_analyzer, prepare

INDEX_FOLDER = "bm25-index"
_MARKER = "revision"
_FOOTER = re.compile(rb'\{"version":\{[^}]*\},"crc":(\d+)\}.{8}\Z', re.DOTALL)
_HEAP_BYTES_PER_THREAD = 128_000_000


class IndexFailure(OSError):
    """tantivy could not read or write its files."""


@contextlib.contextmanager
def _index_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # On damaged files tantivy may panic, and a Rust panic is no Exception.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise IndexFailure(str(error)) from error
        raise


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("text", tokenizer_name="groundchat", index_option="freq")
    builder.add_integer_field("id", fast=True)
    builder.add_integer_field("part", indexed=True)
    builder.add_integer_field("day", fast=True)
    return builder.build()


_SCHEMA = _build_schema()


class Index:
    """One committed state of the index, for searching. Later commits do not change it."""

    def __init__(self, folder: Path) -> None:
        with _index_errors():
            self._index = tantivy.Index.open(str(folder))
            self._index.config_reader("manual")
            self._searcher = self._index.searcher()

    def __len__(self) -> int:
        return self._searcher.num_docs

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many passages have each term. Deleted ones count until their segment is merged."""
        with _index_errors():
            return {term: self._searcher.doc_freq("text", term) for term in terms}

    def idf(self, term: str) -> float:
        frequency = min(self.frequencies([term])[term], len(self))
        return math.log(1 + (len(self) - frequency + 0.5) / (frequency + 0.5))

    def search(
        self,
        weights: Mapping[str, float],
        limit: int,
        parts: Sequence[int] | None = None,
        dates: tuple[str, str] | None = None,
    ) -> dict[int, float]:
        """The scores of the best passages by id, best first, among the given parts and dates."""
        query = _any_of(weights)
        conditions = []
        if parts is not None:
            conditions.append(Query.term_set_query(_SCHEMA, "part", parts))
        if dates:
            since, until = map(day_number, dates)
            conditions.append(Query.range_query(_SCHEMA, "day", tantivy.FieldType.Integer, since, until))
        if conditions:
            clauses = [query, *(Query.const_score_query(condition, 0.0) for condition in conditions)]
            query = Query.boolean_query([(Occur.Must, clause) for clause in clauses])
        with _index_errors():
            hits = self._searcher.search(query, limit, count=False).hits
            ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return {int(passage_id or 0): score for passage_id, (score, _) in zip(ids, hits, strict=True)}


def _any_of(weights: Mapping[str, float]) -> Query:
    return Query.boolean_query(
        [
            (Occur.Should, Query.boost_query(Query.term_query(_SCHEMA, "text", term, "freq"), weight))
            for term, weight in weights.items()
        ]
    )


class IndexWriter:
    """Changes the index. Nothing shows until `commit`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        threads = min(4, max(1, (os.cpu_count() or 2) - 1))  # one core is busy feeding them
        with _index_errors():
            index = tantivy.Index(_SCHEMA, str(folder))
            index.register_tokenizer("groundchat", build_analyzer())
            self._writer = index.writer(_HEAP_BYTES_PER_THREAD * threads, threads)

    def add(self, passage_id: int, part: int, date: str, title: str, heading: str, text: str) -> None:
        entry = tantivy.Document()
        context = heading if title and heading.startswith(title) else f"{title}\n{heading}"
        entry.add_text("text", prepare(f"{context}\n{text}"))
        entry.add_integer("id", passage_id)
        entry.add_integer("part", part)
        entry.add_integer("day", day_number(date) if date else 0)
        try:
            self._writer.add_document(entry)
        except ValueError as error:
            raise IndexFailure(str(error)) from error

    def delete_part(self, part: int) -> None:
        with _index_errors():
            self._writer.delete_documents_by_query(Query.term_query(_SCHEMA, "part", part))

    def commit(self, revision: str) -> None:
        with _index_errors():
            self._writer.commit()
        unfinished = self._folder / f"{_MARKER}.new"
        unfinished.write_text(_marker(revision))
        unfinished.replace(self._folder / _MARKER)

    def close(self) -> None:
        """Drop what is uncommitted, and let merges finish. A failed merge loses nothing."""
        with contextlib.suppress(IndexFailure), _index_errors():
            self._writer.wait_merging_threads()


def open_index(folder: Path, revision: str | None) -> Index | None:
    """The index, if it is sound and holds this revision of the database (None: any revision)."""
    try:
        marker = (folder / _MARKER).read_text(errors="replace")
        wanted = marker.startswith(_marker("")) if revision is None else marker == _marker(revision)
        return Index(folder) if wanted and _checksums_match(folder) else None
    except OSError:
        return None


def rebuild_index(folder: Path, connection: sqlite3.Connection, revision: str) -> Index:
    """Index every passage afresh. The caller holds the writer's lock, or owns the folder."""
    (folder / _MARKER).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    with contextlib.closing(IndexWriter(folder)) as writer:
        for row in connection.execute(
            "SELECT p.id, d.part, d.date, d.title, p.heading, p.text "
            "FROM passages p JOIN documents d ON d.id = p.document"
        ):
            writer.add(*row)
        writer.commit(revision)
    return Index(folder)


def _checksums_match(folder: Path) -> bool:
    """tantivy ends each file with a checksum that it never reads, and gives wrong results from a bad byte."""
    for path in folder.iterdir():
        # A writer may be deleting or writing the file. If a needed one is cut short, opening the index fails.
        with (
            contextlib.suppress(FileNotFoundError, ValueError),
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if footer := _FOOTER.search(content[-200:]):
                with memoryview(content)[: -len(footer[0])] as body:
                    if zlib.crc32(body) != int(footer[1]):
                        return False
    return True


def _marker(revision: str) -> str:
    return f"analysis {ANALYSIS_VERSION} revision {revision}"
