"""Choosing the table that a message is about, reading the message against it, and running the program."""

import datetime
import functools
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from knowledge import Filters, KnowledgeBase, Passage
from knowledge.results import StoredTable
from pipeline.answerers.tables.programs import ORDER, Condition, Context, Program
from pipeline.answerers.tables.ranking import Parse, load_ranker
from pipeline.answerers.tables.sample import Sample
from pipeline.answerers.tables.sql import Query, Result, execute, with_every_match
from pipeline.answerers.tables.tokens import Token, content_stems, header_tokens, tokenize

_HITS = 20
_TABLES_READ = 3
_LEAST_FIT = 0.15  # no word shared, and none that is even like a header's
_WHOLE_CELLS = 20_000  # a table of no more is its own sample
_SAMPLE_CELLS = 8_000
_WORDS_LOOKED_UP, _ROWS_PER_WORD = 6, 5


class Focus(NamedTuple):
    """The table of the turn before, and what was asked of it."""

    table: StoredTable
    context: Context
    passages: Sequence[int] = ()  # a few of its rows, so that the next sample holds them


class TableParse(NamedTuple):
    parse: Parse
    sample: Sample
    query: Query
    worth: float

    def run(self) -> tuple[Program, Result, Focus]:
        program = self.parse.program
        program = program if self.sample.is_whole else with_every_match(program, self.query)
        result = execute(program, self.sample, self.query)
        context = Context(self.parse.program, _subject(program, result, self.sample))
        return program, result, Focus(self.sample.table, context, result.passages[:_ROWS_PER_WORD])


class TableReader:
    def __init__(
        self,
        knowledge_base: KnowledgeBase,
        tables: Sequence[StoredTable],
        filters: Filters,
        today: datetime.date,
    ) -> None:
        self._store, self._tables, self._filters, self._today = knowledge_base, tables, filters, today

    def read(self, message: str, focus: Focus | None) -> tuple[list[TableParse], list[Passage]]:
        """The message read against the likeliest tables, best first; and the prose that a search finds."""
        if not (tokens := tokenize(message)):
            return [], []
        found: dict[int | None, list[Passage]] = defaultdict(list)
        for hit in self._store.search(message, _HITS, self._filters):
            found[hit.passage.table_id].append(hit.passage)
        prose = found.pop(None, [])
        earlier = [focus.table] if focus and self._is_allowed(focus.table) else []
        parses = [
            self._read(message, table, found[table.id], focus if table in earlier else None)
            for table in dict.fromkeys([*earlier, *self._likeliest(tokens, found)])
        ]
        return sorted(parses, key=lambda each: -each.worth), prose

    def _is_allowed(self, table: StoredTable) -> bool:
        own_file = replace(self._filters, sources=self._filters.sources or [table.source])
        return table in self._tables or table in self._store.tables(own_file)

    def _likeliest(self, tokens: list[Token], found: dict[int | None, list[Passage]]) -> list[StoredTable]:
        """By the words that they share with the message, then by the likeness of their headers to it."""
        listed = {table.id: table for table in self._tables}
        searched = [listed.get(key) or self._store.table(key) for key in found if key is not None]
        stems = content_stems(tokens)
        words = load_ranker().vectors.of(token for token in tokens if not token.is_stop)
        fit = {}
        for table in dict.fromkeys(filter(None, [*searched, *self._tables])):
            own, vectors = _headings(table)
            shared = stems & own.union(*map(passage_stems, found.get(table.id, ())))
            fit[table] = len(shared) + float((words @ vectors.T).max(initial=0)) / 2
        ranked = sorted((table for table in fit if table.row_count), key=lambda table: -fit[table])
        return [table for table in ranked[:_TABLES_READ] if fit[table] > _LEAST_FIT or len(fit) == 1]

    def _read(self, message: str, table: StoredTable, rows: list[Passage], focus: Focus | None) -> TableParse:
        query = functools.partial(self._store.query_table, table)
        sample = _sample(table, query, ())
        if not sample.is_whole:
            named = [row.id for row in rows] + self._rows_holding(message, sample)
            sample = _sample(table, query, [*named, *(focus.passages if focus else ())])
        parse = load_ranker().parse(message, sample, query, focus.context if focus else None, self._today)
        # Each table's probabilities are blind to the others, so the words that it explains weigh most.
        worth = 0.8 * parse.explained + parse.probability * (1 + parse.follows_on) - parse.elsewhere / 2
        return TableParse(parse, sample, query, worth + 0.1 * bool(focus))

    def _rows_holding(self, message: str, sample: Sample) -> list[int]:
        """Rows for the words that the sample lacks, which the search index finds without a scan."""
        known, _ = _headings(sample.table)
        words = [
            token.word
            for token in tokenize(message)
            if not token.is_stop and token.stem not in known and token.stem not in sample.cells_with
        ]
        filters = Filters([sample.table.source])
        hits = [self._store.search(word, _ROWS_PER_WORD, filters) for word in words[-_WORDS_LOOKED_UP:]]
        return [hit.passage.id for each in hits for hit in each if hit.passage.table_id == sample.table.id]


def passage_stems(passage: Passage) -> set[str]:
    return content_stems(tokenize(f"{passage.heading} {passage.text}"))


@functools.lru_cache(maxsize=1024)
def _headings(table: StoredTable) -> tuple[set[str], np.ndarray]:
    """The stems and vectors of the words in a table's names."""
    vectors = load_ranker().vectors
    written = header_tokens(" ".join([table.title, table.name, table.heading, *table.columns]))
    tokens = [part for token in written for part in vectors.split(token) if not part.is_stop]
    return content_stems([*written, *tokens]), vectors.of(tokens)


def _sample(table: StoredTable, query: Query, wanted: Iterable[int]) -> Sample:
    """The whole table, or rows from all along it and those that are wanted."""
    width = len(table.columns)
    if table.row_count * width <= _WHOLE_CELLS:
        return _cached_sample(table, tuple(query("SELECT * FROM rows", ())))
    last = query("SELECT passage FROM rows ORDER BY passage DESC LIMIT 1", ())[0][0]
    count, span = max(_SAMPLE_CELLS // width, 50), last - table.id + 1
    # Steps of the golden ratio spread evenly, and never keep time with rows that come in cycles.
    spread = [table.id + int(step * 0.6180339887 % 1 * span) for step in range(count)]
    ids = json.dumps([*spread, *wanted])
    return _cached_sample(
        table, tuple(query("SELECT * FROM rows WHERE passage IN (SELECT value FROM json_each(?))", [ids]))
    )


@functools.lru_cache(maxsize=8)
def _cached_sample(table: StoredTable, rows: tuple[tuple[Any, ...], ...]) -> Sample:
    return Sample(table, rows, load_ranker().vectors)


def _subject(program: Program, result: Result, sample: Sample) -> Condition | None:
    """What "it" and "they" mean after this reply."""
    operation, entries = program.operation, result.entries
    if operation.kind == "top group" and entries:
        names = tuple(entry.name for entry in entries)
        return Condition(operation.target or 0, "=", names, operation.period)
    if operation.kind != "extreme" or not entries:
        return None
    if (
        sample.is_whole
        and sample.columns[sample.label].variety == 1
        and all(entry.label for entry in entries)
    ):
        return Condition(sample.label, "=", tuple(entry.label for entry in entries))
    return (
        Condition(ORDER, "=", (entries[0].passage,), anchor=entries[0].label) if len(entries) == 1 else None
    )
