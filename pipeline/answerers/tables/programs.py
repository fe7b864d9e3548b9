"""A question about a table, as a program: conditions that choose rows, and one operation on them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

Value = float | str

ORDER = -1  # stands for a column that holds each row's place in the table
TESTS = ("=", "!=", "<", "<=", ">", ">=", "between", "blank", "filled")
# The part of an ISO date that a condition or a grouping looks at.
PERIODS = {
    "year": slice(0, 4),
    "month": slice(0, 7),
    "day": slice(0, 10),
    "month of year": slice(5, 7),
    "day of year": slice(5, 10),
}


class Condition(NamedTuple):
    column: int
    test: str
    values: tuple[Value, ...] = ()  # any of which will do for "="; texts, numbers, or dates cut to `period`
    period: str = ""
    other: int | None = None  # a column to compare with; the column itself stands for its average
    phrase: str = ""  # what the cells in `values` have in common, if the question named only a part of them
    anchor: str = ""  # the row that the value was taken from, as in "taller than the quince"
    without: int | None = None  # a row to leave out, as in "the same price as the quince"
    names_total: bool = False  # rows of totals count only when asked for by name

    @property
    def is_textual(self) -> bool:
        return bool(self.values) and isinstance(self.values[0], str) and not self.period

    @property
    def is_choice(self) -> bool:
        """Whether it names alternatives that could be compared."""
        return self.test == "=" and len(self.values) > 1 and not self.phrase


class Operation(NamedTuple):
    """What is done with the chosen rows.

    list        the `target` cells, and those of `second`
    count       the rows
    distinct    count the different `target` cells
    aggregate   the sum, average, median or range of `measure`
    extreme     the `target` of the rows with the highest or lowest `measure`
    group       the `aggregate` of `measure`, or the count, for each `target`
    top group   the `target` for which that is highest or lowest
    difference  of that, between the two alternatives that a condition names
    gap         the sum of `measure` less that of `second`
    share       of all rows, or of the sum of `measure`
    exists      whether there is any such row
    """

    kind: str
    target: int | None = None
    measure: int | None = None
    aggregate: str = ""
    descending: bool = False
    limit: int = 1
    skip: int = 0  # 1 for "the second highest"
    period: str = ""  # of a `target` that holds dates
    second: int | None = None


class Program(NamedTuple):
    conditions: tuple[Condition, ...]
    operation: Operation

    @property
    def columns(self) -> set[int]:
        used = [self.operation.target, self.operation.measure, self.operation.second]
        used += [column for each in self.conditions for column in (each.column, each.other)]
        return {column for column in used if column is not None and column != ORDER}


class Context(NamedTuple):
    """What a follow-up may lean on."""

    program: Program
    subject: Condition | None = None  # the rows that the reply named, if the conditions don't name them

    def to_json(self) -> dict[str, Any]:
        def plain(condition: Condition) -> dict[str, Any]:
            return condition._asdict() | {"values": list(condition.values)}

        return {
            "conditions": [plain(condition) for condition in self.program.conditions],
            "operation": self.program.operation._asdict(),
            "subject": self.subject and plain(self.subject),
        }

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Context":
        def condition(fields: Mapping[str, Any]) -> Condition:
            return Condition(**fields)._replace(values=tuple(fields["values"]))

        program = Program(tuple(map(condition, record["conditions"])), Operation(**record["operation"]))
        return cls(program, record["subject"] and condition(record["subject"]))
