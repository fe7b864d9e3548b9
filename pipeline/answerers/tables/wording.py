"""A result in words: the value first, then what was computed over how many rows."""

from knowledge.cells import is_blank
from pipeline.answerers.tables.formats import date, describe, figure, listed, rows, short, units
from pipeline.answerers.tables.programs import ORDER, Program
from pipeline.answerers.tables.sample import Sample
from pipeline.answerers.tables.sql import Entry, Result
from pipeline.stages.words import one_line

_NAMES_IN_A_LINE = 8
_RANKS = ("", "second ", "third ", "fourth ", "fifth ", "sixth ", "seventh ", "eighth ", "ninth ", "tenth ")
_AGGREGATES = {"sum": "total", "average": "average", "max": "highest", "min": "lowest"}


class Wording:
    """`table_name` is for when another table might have been meant."""

    def __init__(self, program: Program, result: Result, sample: Sample, table_name: str = "") -> None:
        self.program, self.operation, self.result, self.sample = program, program.operation, result, sample
        conditions = " and ".join(describe(condition, sample) for condition in program.conditions)
        self.where = f" in {short(table_name)}" * bool(table_name) + f" where {conditions}" * bool(conditions)
        self.target, self.measure = self._name(self.operation.target), self._name(self.operation.measure)
        self.over = rows(result.row_count - result.unusable * (self.operation.kind != "distinct"))

    def text(self) -> str:
        kind, result = self.operation.kind, self.result
        if kind == "exists":
            return self._verdict(result.entries[0])
        lines: list[str]
        if kind == "count":
            head, lines = f"{self.over}{self.where or f' in {short(self.sample.table.title)}'}.", []
        elif not result.row_count and kind != "share":
            head, lines = f"None: there is no row{self.where}.", []
        elif result.figure is None and not result.entries:
            return (
                f"None of the {rows(result.row_count)}{self.where} "
                f"has a value for {self.measure or self.target}."
            )
        else:
            write = {
                "list": self._list,
                "extreme": self._extreme,
                "group": self._group,
                "top group": self._top_group,
            }
            head, lines = write[kind]() if kind in write else (self._figure(), [])
        if lines and result.is_cut:
            lines.append("… and more")
        notes = " ".join(self._notes())
        if lines:
            return "\n".join([head, *(f"- {line}" for line in lines), *["", notes] * bool(notes)])
        return f"{head} {notes}".rstrip()

    def figures(self) -> tuple[tuple[str, float], ...]:
        """For a chart."""
        entries = self.result.entries
        if len(entries) < 2 or self.operation.kind == "list" or self.operation.measure == ORDER:
            return ()
        is_bare = self.operation.target == self.operation.measure and self.operation.kind == "extreme"
        return tuple(
            (short(entry.label) if is_bare else self._entry_name(entry), float(entry.value))
            for entry in entries
            if isinstance(entry.value, int | float)
        )

    def _name(self, place: int | None) -> str:
        return "" if place is None or place == ORDER else short(self.sample.columns[place].name)

    def _entry_name(self, entry: Entry) -> str:
        if self.operation.period:
            return date(entry.name, self.operation.period)
        return "(blank)" if is_blank(entry.name) else short(entry.name)

    def _row_name(self, entry: Entry) -> str:
        """The row's own name, if it has one and that is not what was asked for."""
        is_name = self.sample.columns[self.sample.label].variety > 0.9 and not is_blank(entry.label)
        return short(entry.label) if is_name and self.sample.label != self.operation.target else ""

    def _amount(self, value: float | str | None) -> str:
        return figure(float(value or 0), self.sample, self.operation.measure)

    def _summary(self) -> str:
        aggregate = self.operation.aggregate
        return "number of rows" if aggregate == "count" else f"{_AGGREGATES[aggregate]} {self.measure}"

    def _verdict(self, entry: Entry) -> str:
        if entry.passage:
            asked = next(each for each in self.program.conditions if each.column != self.sample.label)
            beside = (
                f", which is "
                f"{'not ' * (entry.name == 'no')}{describe(asked, self.sample).partition(' is ')[2]}"
                * bool(asked.anchor)
            )
            cell = (
                f"the {self._name(asked.column)} of {short(entry.label)} is {short(entry.shown) or 'blank'}"
            )
            return f"{entry.name.capitalize()}: {cell}{beside}."
        return (
            f"Yes: {self.over}{self.where}." if entry.name == "yes" else f"No: there is no row{self.where}."
        )

    def _figure(self) -> str:
        operation, result = self.operation, self.result
        if operation.kind == "distinct":
            return (
                f"{self._amount(result.figure)}: the number of different "
                f"values of {self.target}{self.where} ({self.over})."
            )
        if operation.kind == "share":
            share = (
                f"{result.figure:.1f}".removesuffix(".0")
                if (result.figure or 1) >= 1
                else f"{result.figure:.2g}"
            )
            if operation.measure is None:
                return f"{share}%: {result.row_count:,} of {rows(int(result.whole or 0))}{self.where}."
            return f"{share}%: the share of total {self.measure}{self.where} ({self.over})."
        if operation.kind == "difference":
            period = next(condition.period for condition in self.program.conditions if condition.is_choice)
            sides = [
                f"{date(entry.name, period) if period else short(entry.name)} ({self._amount(entry.value)})"
                for entry in result.entries
            ]
            what = self.measure if result.row_count == 2 and self.measure else self._summary()
            others = " and ".join(
                describe(each, self.sample) for each in self.program.conditions if not each.is_choice
            )
            return (
                f"{self._amount(result.figure)}: the {what} of "
                f"{' less that of '.join(sides)}{f', where {others}' * bool(others)}."
            )
        if operation.kind == "gap":
            what = f"{self.measure} less {self._name(operation.second)}"
        elif operation.aggregate == "range":
            what = f"the highest {self.measure} less the lowest"
        else:
            what = f"the {operation.aggregate} of {self.measure}"
        return f"{self._amount(result.figure)}: {what}{self.where} ({self.over})."

    def _list(self) -> tuple[str, list[str]]:
        entries, second = self.result.entries, self._name(self.operation.second)
        if self.result.row_count == 1:
            return self._lookup(entries[0], second), []
        is_figure = self.sample.columns[self.operation.target or 0].kind != "text"
        if second or (is_figure and self._row_name(entries[0])):
            lines = [
                f"{self._row_name(each)}: ".lstrip(": ")
                + self._entry_name(each)
                + f", {short(each.shown)}" * bool(second)
                for each in entries
            ]
            return f"{self.target}{f' and {second}' * bool(second)}{self.where} ({self.over}):", lines
        names = list(dict.fromkeys(map(self._entry_name, entries)))
        if len(names) > _NAMES_IN_A_LINE or any("," in name for name in names[1:]):
            return f"{self.target}{self.where} ({self.over}):", names
        return f"{listed(names)}: the {self.target}{self.where} ({self.over}).", []

    def _lookup(self, entry: Entry, second: str) -> str:
        cell, conditions = one_line(entry.name).rstrip("."), self.program.conditions
        if is_blank(cell) and not second:
            return f"The table gives no {self.target}{self.where}."
        is_named = len(conditions) == 1 and conditions[0].test == "=" and not conditions[0].without
        if (
            is_named
            and conditions[0].column in (self.sample.label, ORDER)
            and (name := self._row_name(entry))
        ):
            if self.sample.columns[self.sample.label].kind == "number":
                name = f"{self._name(self.sample.label)} {name}"
            also = f", and its {second} is {one_line(entry.shown) or 'blank'}" * bool(second)
            table = self.where.partition(" where ")[0]
            return f"The {self.target} of {name}{table} is {cell or 'blank'}{also}."
        if second:
            return f"{cell} and {one_line(entry.shown)}: the {self.target} and {second}{self.where}."
        return f"{cell}: the {self.target}{self.where}."

    def _end(self, ends: tuple[str, str] = ("lowest", "highest")) -> str:
        skip = self.operation.skip
        return (_RANKS[skip] if skip < len(_RANKS) else f"no. {skip + 1} ") + ends[self.operation.descending]

    def _extreme(self) -> tuple[str, list[str]]:
        operation, entries = self.operation, self.result.entries
        names, among = list(dict.fromkeys(map(self._entry_name, entries))), f"of {self.over}{self.where}"
        if operation.measure == ORDER:
            return f"{listed(names)}: the {self._end(('first', 'last'))} {self.target} {among}.", []
        column = self.sample.columns[operation.measure or 0]
        end = (
            self._end(("earliest", "latest")) if column.kind == "date" or column.holds_years else self._end()
        )
        is_bare = operation.target == operation.measure
        if operation.limit > 1 or len(names) > _NAMES_IN_A_LINE:
            lines = [
                f"{self._row_name(each) if is_bare else self._entry_name(each)}: ".lstrip(": ")
                + short(each.shown)
                for each in entries
            ]
            return f"The {end} by {self.measure}, {among}:", lines
        row = f" ({name})" if len(entries) == 1 and (name := self._row_name(entries[0])) else ""
        if is_bare:
            return f"{names[0]}{row}: the {end} {self.measure} {among}.", []
        return (
            f"{listed(names)}{row}: the {self.target} with the {end} "
            f"{self.measure} ({short(entries[0].shown)}) {among}.",
            [],
        )

    def _lines(self) -> list[str]:
        return [f"{self._entry_name(entry)}: {self._amount(entry.value)}" for entry in self.result.entries]

    def _group(self) -> tuple[str, list[str]]:
        return (
            f"The {self._summary()} by {self.operation.period or self.target}{self.where} ({self.over}):",
            self._lines(),
        )

    def _top_group(self) -> tuple[str, list[str]]:
        entries, group = self.result.entries, self.operation.period or self.target
        if self.operation.limit > 1 or len(entries) > _NAMES_IN_A_LINE:
            return f"The {self._end()} {self._summary()} by {group}{self.where} ({self.over}):", self._lines()
        most = (
            f"{self._end(('fewest', 'most'))} rows"
            if self.operation.measure is None
            else f"{self._end()} {self._summary()}"
        )
        names = listed([self._entry_name(entry) for entry in entries])
        return (
            f"{names}: the {group} with the {most} "
            f"({self._amount(entries[0].value)}) of {self.over}{self.where}.",
            [],
        )

    def _notes(self) -> list[str]:
        notes, count, place = [], self.result.unusable, self.operation.measure
        if count:
            kind = self.sample.columns[place].kind if place is not None else ""
            unfit = {"number": " or non-numeric", "date": " or undated"}.get(kind, "")
            notes.append(f"Left out: {count:,} blank{unfit} cell{'s' * (count > 1)}.")
        if place not in (None, ORDER) and len(found := units(self.sample, place or 0)) > 1:
            notes.append(
                f"Its units differ ({', '.join(''.join(each).strip() for each in found[:4])}) "
                f"and were not converted."
            )
        shown_only = {self.operation.target} - {place} if not self.operation.period else set()
        for column in sorted(
            self.program.columns - shown_only | {c.column for c in self.program.conditions if c.period}
        ):
            typed = self.sample.table.types[column]
            if typed.ambiguous and typed.kind == "date":
                notes.append(
                    f"I read {self._name(column)} with the {'day' if typed.day_first else 'month'} first."
                )
            elif typed.ambiguous:
                notes.append(
                    f"I read {self._name(column)} with a decimal "
                    f"{'comma' if typed.decimal_comma else 'point'}."
                )
        return notes
