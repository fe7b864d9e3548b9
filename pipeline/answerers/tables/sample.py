"""A bounded number of a table's rows, kept in memory to read questions against. SQL computes the answers.

A set of rows is an integer with a bit for each.
"""

import math
import operator
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from knowledge.cells import is_blank
from knowledge.results import StoredTable
from pipeline.answerers.tables.programs import ORDER, PERIODS, Condition
from pipeline.answerers.tables.tokens import WordVectors, cell_stems, content_stems, header_tokens, tokenize

YES, NO = frozenset(["yes", "y", "true", "✓", "✔"]), frozenset(["no", "n", "false", "✗", "✘"])
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def members(rows: int) -> Iterator[int]:
    while rows:
        lowest = rows & -rows
        yield lowest.bit_length() - 1
        rows ^= lowest


class Column:
    def __init__(
        self, name: str, kind: str, texts: Sequence[str], values: Sequence[Any], vectors: WordVectors
    ) -> None:
        self.name, self.kind, self.texts, self.values = name, kind, texts, values
        written = header_tokens(name)
        self.tokens = [part for token in written for part in vectors.split(token)]
        # As the header has them, where that is not as separate words.
        self.run_together = {token.word for token in written if token not in self.tokens}
        self.run_together |= {"".join(token.word for token in written)} if len(written) > 1 else set()
        self.stems = content_stems(self.tokens) or {token.stem for token in self.tokens}
        self.rows_with_text: dict[str, int] = defaultdict(int)
        self.rows_with_value: dict[Any, int] = defaultdict(int)
        self.blank_rows = 0
        for row, (text, value) in enumerate(zip(texts, values, strict=True)):
            if is_blank(text):
                self.blank_rows |= 1 << row
            else:
                self.rows_with_text[text] |= 1 << row
            if value is not None:
                self.rows_with_value[value] |= 1 << row
        filled = len(texts) - self.blank_rows.bit_count()
        self.variety = len(self.rows_with_text) / max(filled, 1)  # 1 if no cell is repeated
        self.low: Any = min(self.rows_with_value, default=0)
        self.high: Any = max(self.rows_with_value, default=0)
        self.is_whole = kind == "number" and all(value % 1 == 0 for value in self.rows_with_value)
        self.holds_years = self.is_whole and self.low >= 1500 and self.high <= 2100
        self.is_flag = 0 < len(self.rows_with_text) < 5 and {*map(str.lower, self.rows_with_text)} <= YES | NO
        self.examples = list(self.rows_with_text)[:12]
        self.word_vectors = vectors.of(token for token in self.tokens if token.stem in self.stems)
        self.name_vector = vectors.mean(self.tokens)
        self.content_vector = vectors.mean(token for text in self.examples for token in tokenize(text[:60]))

    @cached_property
    def profile(self) -> list[float]:
        """What the ranker knows of the cells."""
        typed = [value for value in self.values if value is not None]
        rising = sum(map(operator.lt, typed, typed[1:])) / max(len(typed) - 1, 1)
        falling = sum(map(operator.gt, typed, typed[1:])) / max(len(typed) - 1, 1)
        is_number, shown = self.kind == "number", " ".join(self.examples)
        return [
            *(self.kind == "text", is_number, self.kind == "date", self.is_flag, self.is_whole),
            *(self.holds_years, self.variety, self.variety == 1, len(self.rows_with_text) == 1),
            *(rising, falling, rising > 0.95, falling > 0.95, is_number and self.low == 1),
            is_number and math.log10(1 + abs(self.high)) / 5,
            self.blank_rows.bit_count() / len(self.texts),
            min(shown.count(" ") / max(len(self.examples), 1), 8) / 4,
            sum(map(str.isdigit, shown)) / max(len(shown), 1),
            any(sign in shown for sign in "$£€¥"),
            "%" in shown,
        ]


class Sample:
    """`rows` are as the store gives them: passage id, whether it is a total, the texts, the values."""

    def __init__(self, table: StoredTable, rows: Sequence[Sequence[Any]], vectors: WordVectors) -> None:
        self.table = table
        self.is_whole = len(rows) >= table.row_count
        self.ids, totals, *cells = zip(*rows, strict=True)
        self.body = sum(1 << row for row, is_total in enumerate(totals) if not is_total)
        width = len(table.columns)
        self.columns = [
            Column(name or f"column {place + 1}", kind.kind, cells[place], cells[width + place], vectors)
            for place, (name, kind) in enumerate(zip(table.columns, table.types, strict=True))
        ]
        title = [
            token for token in tokenize(f"{table.title} {table.name} {table.heading}") if not token.is_stop
        ]
        self.title_stems, self.title_vectors = content_stems(title), vectors.of(title)
        # The column that names a row: the first of words that seldom repeat.
        self.label = max(range(width), key=lambda place: self._naming_power(place) - 0.04 * place)
        self.cells_with: dict[str, list[tuple[int, str, tuple[str, ...]]]] = defaultdict(list)  # by stem
        for place, column in enumerate(self.columns):
            for text, holding in column.rows_with_text.items():
                if column.values[holding.bit_length() - 1] is None:
                    stems = cell_stems(text)
                    for stem in dict.fromkeys(stems):
                        self.cells_with[stem].append((place, text, stems))

    def _naming_power(self, place: int) -> float:
        column = self.columns[place]
        is_key = place == 0 and (column.kind == "date" or column.is_whole)
        filled = 1 - column.blank_rows.bit_count() / len(self.ids)
        return column.variety * filled * (1 if column.kind == "text" else 0.7 if is_key else 0.1)

    @cached_property
    def stems_by_opening(self) -> dict[str, list[str]]:
        """For finding the word that a misspelt or derived one stands for."""
        stems = defaultdict(list)
        for stem in filter(str.isalpha, self.cells_with):
            stems[stem[:2]].append(stem)
        return stems

    def rows_where(self, condition: Condition) -> int:
        rows = self._rows_where(condition)
        if condition.without in self.ids:
            rows &= ~(1 << self.ids.index(condition.without))
        return rows if condition.names_total else rows & self.body

    def _rows_where(self, condition: Condition) -> int:
        test, wanted = condition.test, condition.values
        if condition.column == ORDER:
            return sum(1 << row for row, place in enumerate(self.ids) if _passes(place, test, wanted))
        column = self.columns[condition.column]
        if test in ("blank", "filled"):
            return column.blank_rows if test == "blank" else ~column.blank_rows
        if condition.is_textual:
            rows = sum(column.rows_with_text.get(str(text), 0) for text in set(wanted))
            return rows if test == "=" else ~rows
        if condition.other == condition.column:
            numbers = [column.values[row] for row in members(self.body) if column.values[row] is not None]
            wanted = (statistics.fmean(numbers or [0]),)
        elif condition.other is not None:
            pairs = enumerate(zip(column.values, self.columns[condition.other].values, strict=True))
            return sum(1 << row for row, pair in pairs if None not in pair and _COMPARISONS[test](*pair))
        part = PERIODS.get(condition.period)
        return sum(
            rows
            for value, rows in column.rows_with_value.items()
            if _passes(value[part] if part else value, test, wanted)
        )


def _passes(value: Any, test: str, wanted: Sequence[Any]) -> bool:
    if test in _COMPARISONS:
        return _COMPARISONS[test](value, wanted[0])
    return wanted[0] <= value <= wanted[1] if test == "between" else (value in wanted) == (test == "=")
