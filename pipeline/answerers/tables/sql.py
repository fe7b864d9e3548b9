"""Running a program as SQL. Values travel as parameters and columns by number, so no word becomes SQL."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from knowledge.cells import BLANKS, parse_number
from pipeline.answerers.tables.programs import ORDER, PERIODS, Condition, Operation, Program, Value
from pipeline.answerers.tables.sample import Sample
from pipeline.answerers.tables.tokens import cell_stems, tokenize

Query = Callable[[str, Sequence[Any]], list[tuple[Any, ...]]]

MAX_ENTRIES = 50
_MAX_CELLS = 20_000  # different cells that hold a phrase
_AGGREGATES = {"count": "count(*)", "sum": "sum({0})", "average": "avg({0})", "max": "max({0})"}
_AGGREGATES |= {"min": "min({0})", "range": "max({0}) - min({0})"}
_BLANK = "lower(t{:d}) IN (" + ", ".join(f"'{text}'" for text in sorted(BLANKS)) + ")"


class TooBroad(Exception):
    """A phrase matches more different cells than are worth holding in memory."""


class Entry(NamedTuple):
    """A row or a group of rows in an answer."""

    name: str  # the cell asked for, or the group's
    value: Value | None = None  # what it was ranked by, or the group's figure
    shown: str = ""  # that value as the table writes it, or the second cell asked for
    label: str = ""  # the row's name
    passage: int = 0


@dataclass
class Result:
    row_count: int = 0  # of the rows that meet the conditions
    unusable: int = 0  # of those, the ones whose measure is blank or not a number
    figure: float | None = None
    whole: float | None = None  # what a share is of
    entries: list[Entry] = field(default_factory=list)
    is_cut: bool = False  # there are more entries
    passages: list[int] = field(default_factory=list)  # the first rows behind the answer
    queries: list[str] = field(default_factory=list)

    @property
    def answer(self) -> frozenset[Value]:
        """Equal for programs that come to the same thing, such as a cell and the sum of that one cell."""
        if self.figure is not None:
            return frozenset([round(self.figure, 6)])
        return frozenset(_comparable(entry.name) for entry in self.entries)


def _comparable(text: str) -> Value:
    number = parse_number(text)
    return text.lower() if number is None else round(number, 6)


def with_every_match(program: Program, query: Query) -> Program:
    """Look through the whole table for cells that hold a phrase, which only a sample was searched for."""

    def widen(condition: Condition) -> Condition:
        # The phrase may be misspelt, so take its words from a cell.
        stems = cell_stems(condition.phrase)
        words = [token for token in tokenize(str(condition.values[0])) if token.stem in stems]
        if not words:
            return condition
        longest = max(words, key=lambda token: len(token.word))
        text = str(condition.values[0])[longest.start : longest.end][: max(len(longest.stem) - 1, 3)]
        column = f"t{condition.column:d}"
        cells = query(
            f"SELECT DISTINCT {column} FROM rows WHERE {column} LIKE ? LIMIT ?", [f"%{text}%", _MAX_CELLS]
        )
        if len(cells) == _MAX_CELLS:
            raise TooBroad
        phrase = f" {' '.join(stems)} "
        found = [cell for (cell,) in cells if phrase in f" {' '.join(cell_stems(cell))} "]
        return condition._replace(values=tuple(dict.fromkeys([*condition.values, *found])))

    return program._replace(
        conditions=tuple(widen(each) if each.phrase else each for each in program.conditions)
    )


def execute(program: Program, sample: Sample, query: Query) -> Result:
    return _Execution(program, sample, query).run()


def _cell(column: int | None, period: str = "") -> str:
    """The typed value of a column, or a part of its date."""
    if column is None or column == ORDER:
        return "passage"
    if period:
        part = PERIODS[period]
        return f"substr(v{column:d}, {part.start + 1}, {part.stop - part.start})"
    return f"v{column:d}"


def _tested(condition: Condition) -> str:
    if condition.is_textual:
        return f"t{condition.column:d} COLLATE NOCASE"
    return _cell(condition.column, condition.period)


def _clause(condition: Condition) -> tuple[str, list[Value]]:
    cell, values = _tested(condition), list(condition.values)
    if condition.test in ("blank", "filled"):
        return "NOT " * (condition.test == "filled") + _BLANK.format(condition.column), []
    if condition.test == "between":
        return f"{cell} BETWEEN ? AND ?", values
    if condition.test in ("=", "!="):
        is_long = len(values) > 20
        listed = "SELECT value FROM json_each(?)" if is_long else ", ".join("?" * len(values))
        clause = f"{cell} {'NOT ' * (condition.test == '!=')}IN ({listed})"
        values = [json.dumps(values)] if is_long else values
        if condition.without is None:
            return clause, values
        return f"{clause} AND passage != ?", [*values, condition.without]
    sign = {"<": "<", "<=": "<=", ">": ">", ">=": ">="}[condition.test]  # a saved turn could hold anything
    if condition.other == condition.column:
        return f"{cell} {sign} (SELECT avg({cell}) FROM rows WHERE NOT is_total)", []
    return (
        (f"{cell} {sign} ?", values)
        if condition.other is None
        else (f"{cell} {sign} {_cell(condition.other)}", [])
    )


class _Execution:
    def __init__(self, program: Program, sample: Sample, query: Query) -> None:
        self._program, self._sample, self._query = program, sample, query
        self._result = Result()
        self._measure = _cell(program.operation.measure)
        clauses = [_clause(condition) for condition in program.conditions]
        names_total = any(condition.names_total for condition in program.conditions)
        self._where = " AND ".join([clause for clause, _ in clauses] + ["NOT is_total"] * (not names_total))
        self._values = [value for _, values in clauses for value in values]

    def run(self) -> Result:
        operation, result, measure = self._program.operation, self._result, self._measure
        aggregate = _AGGREGATES.get(operation.aggregate or "sum", "NULL").format(measure)
        if operation.kind == "distinct":
            blank = _BLANK.format(operation.target)
            measure = f"CASE WHEN NOT {blank} THEN t{operation.target:d} END"
            aggregate = f"count(DISTINCT {measure} COLLATE NOCASE)"
        elif operation.kind == "gap":
            measure = f"{measure} - {_cell(operation.second)}"
            aggregate = f"sum({measure})"
        elif operation.kind not in ("aggregate", "share") or operation.measure is None:
            aggregate = "count(*)"
        result.row_count, usable, figure = self._select(f"count(*), count({measure}), {aggregate}")[0]
        result.unusable = result.row_count - usable
        if operation.kind in ("list", "extreme"):
            self._read_rows(operation)
        elif operation.kind in ("group", "top group", "difference"):
            self._read_groups(operation)
        elif operation.kind == "exists":
            self._read_verdict()
        elif operation.kind == "share":
            result.whole = self._run(f"SELECT {aggregate} FROM rows WHERE NOT is_total", [])[0][0]
            result.figure = 100 * (figure or 0) / result.whole if result.whole else None
        elif operation.aggregate == "median" and usable:
            order = f"AND {measure} IS NOT NULL ORDER BY 1 LIMIT {2 - usable % 2} OFFSET {(usable - 1) // 2}"
            middle = [value for (value,) in self._select(measure, order)]
            result.figure = sum(middle) / len(middle)
        else:
            result.figure = figure
        if result.row_count and not result.passages:
            sql = f"SELECT passage FROM rows WHERE {self._where} LIMIT {min(result.row_count, MAX_ENTRIES)}"
            result.passages = [passage for (passage,) in self._query(sql, self._values)]
        return result

    def _read_verdict(self) -> None:
        """A question about one row also gets the cell that decides it."""
        result, label = self._result, self._sample.label
        result.entries = [Entry("yes" if result.row_count else "no")]
        match sorted(self._program.conditions, key=lambda condition: condition.column != label):
            case [Condition(column, "=") as named, other] if column == label and other.column not in (
                label,
                ORDER,
            ):
                clause, values = _clause(named)
                cells = f"t{other.column:d}, t{label:d}, passage"
                rows = self._run(f"SELECT {cells} FROM rows WHERE {clause} LIMIT 2", values)
                if len(rows) == 1:
                    result.entries = [Entry(result.entries[0].name, None, *rows[0])]
                    result.passages = [rows[0][-1]]

    def _read_rows(self, operation: Operation) -> None:
        result, target = self._result, f"t{operation.target:d}"
        shown = operation.second if operation.kind == "list" else operation.measure
        shown_cell = "''" if shown is None or shown == ORDER else f"t{shown:d}"
        cells = f"{target}, {self._measure}, {shown_cell}, t{self._sample.label:d}, passage"
        if operation.kind == "extreme":
            order = f"AND {self._measure} IS NOT NULL ORDER BY 2 {'DESC' * operation.descending}, passage"
            self._rank(
                [Entry(*row) for row in self._select(cells, f"{order} {_limit(operation)}")], operation
            )
        else:
            rows = self._select(cells, f"LIMIT {MAX_ENTRIES}")
            result.entries, result.is_cut = [Entry(*row) for row in rows], result.row_count > MAX_ENTRIES
        result.passages = [entry.passage for entry in result.entries]
        if operation.kind == "list" and result.is_cut and shown is None:
            names = self._select(f"DISTINCT {target}", f"LIMIT {MAX_ENTRIES + 1}")
            result.entries = [Entry(name) for (name,) in names[:MAX_ENTRIES]]
            result.is_cut = len(names) > MAX_ENTRIES

    def _read_groups(self, operation: Operation) -> None:
        result = self._result
        if operation.kind == "difference":
            choice = next(condition for condition in self._program.conditions if condition.is_choice)
            column, period = choice.column, choice.period
        else:
            column, period = operation.target or 0, operation.period
        key = _cell(column, period) if period else f"t{column:d} COLLATE NOCASE"
        figure = _AGGREGATES[operation.aggregate].format(self._measure)
        is_rising = operation.kind == "top group" and not operation.descending
        order = "1" if operation.kind == "group" and period else f"2 {'DESC' * (not is_rising)}, 5"
        has_name = f"{key} IS NOT NULL" if period else f"NOT {_BLANK.format(column)}"
        rows = self._select(
            f"{key}, {figure}, '', '', min(passage)",
            f"AND {self._measure} IS NOT NULL GROUP BY 1 HAVING {has_name} "
            f"ORDER BY {order} {_limit(operation)}",
        )
        groups = [Entry(*row) for row in rows]
        if operation.kind == "top group":
            self._rank(groups, operation)
        else:
            result.entries, result.is_cut = groups[:MAX_ENTRIES], len(groups) > MAX_ENTRIES
        if operation.kind == "difference":
            result.figure = rows[0][1] - rows[1][1] if len(rows) == 2 else None
        result.passages = [entry.passage for entry in result.entries]

    def _rank(self, entries: list[Entry], operation: Operation) -> None:
        """Keep the places asked for, and whatever ties with them."""
        values = [_rounded(entry.value) for entry in entries]
        wanted = values[operation.skip : operation.skip + operation.limit]
        kept = [entry for entry, value in zip(entries, values, strict=True) if value in wanted]
        self._result.entries, self._result.is_cut = kept[:MAX_ENTRIES], len(kept) > MAX_ENTRIES

    def _select(self, cells: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self._run(f"SELECT {cells} FROM rows WHERE {self._where} {rest}".rstrip(), self._values)

    def _run(self, sql: str, values: list[Value]) -> list[tuple[Any, ...]]:
        self._result.queries.append(
            f"{sql}  -- {json.dumps(values, ensure_ascii=False):.200}" if values else sql
        )
        return self._query(sql, values)


def _limit(operation: Operation) -> str:
    return f"LIMIT {operation.skip + MAX_ENTRIES + 1:d}"


def _rounded(value: Value | None) -> Value | None:
    """Sums that are equal on paper may differ in their last bits."""
    return float(f"{value:.12g}") if isinstance(value, float) else value
