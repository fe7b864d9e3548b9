"""Figures, dates and conditions, written as the table would write them."""

import calendar
import math
import re
from collections.abc import Sequence

from knowledge.cells import number_affixes
from pipeline.answerers.tables.programs import ORDER, Condition, Value
from pipeline.answerers.tables.sample import Sample
from pipeline.stages.words import one_line

_NUMBER_TESTS = {"=": "", "!=": "not ", "<": "under ", "<=": "at most ", ">": "over ", ">=": "at least "}
_DATE_TESTS = {"=": "in ", "!=": "not in ", "<": "before ", "<=": "in or before "}
_DATE_TESTS |= {">": "after ", ">=": "in or after "}
_LONGEST_NAME = 80
_CELLS_INSPECTED = 200


def short(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME].rstrip()}…"


def listed(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def date(value: str, period: str) -> str:
    match period, value.split("-"):
        case "month of year", [month]:
            return calendar.month_name[int(month)]
        case "day of year", [month, day]:
            return f"{int(day)} {calendar.month_name[int(month)]}"
        case _, [year, month, *days]:
            return " ".join([*(str(int(day)) for day in days), calendar.month_name[int(month)], year])
    return value


def _numeric_cells(sample: Sample, place: int) -> list[str]:
    column = sample.columns[place]
    cells = [text for text, value in zip(column.texts, column.values, strict=True) if value is not None]
    return cells[:: 1 + len(cells) // _CELLS_INSPECTED]


def units(sample: Sample, place: int) -> list[tuple[str, str]]:
    """The different currencies and units in a column."""
    return sorted({number_affixes(cell) for cell in _numeric_cells(sample, place)} - {("", "")})


def figure(value: float, sample: Sample, place: int | None) -> str:
    """With the column's unit and decimal mark. Money keeps its pence, and other figures drop idle zeros."""
    if place is None:
        return f"{value:,.0f}"
    found, decimal_comma = units(sample, place), sample.table.types[place].decimal_comma
    before, after = found[0] if len(found) == 1 else ("", "")
    fraction = re.compile(r",(\d+)" if decimal_comma else r"\.(\d+)")
    shown = {len(match[1]) for cell in _numeric_cells(sample, place) if (match := fraction.search(cell))}
    is_money = shown == {2} or bool(before) or after.strip() in ("€", "$", "£")
    significant = 2 - math.floor(math.log10(abs(value))) if abs(value) > 1e-12 else 0
    decimals = max(2, min(max(shown, default=0), 4), 0 if is_money and abs(value) >= 0.01 else significant)
    text = f"{abs(value):{'' if sample.columns[place].holds_years else ','}.{decimals}f}"
    if not is_money or decimals > 2 or (text.endswith(".00") and not shown):
        text = text.rstrip("0").rstrip(".")
    if decimal_comma:
        text = text.translate(str.maketrans(",.", ".,"))
    return f"{'-' * (round(value, decimals) < 0)}{before}{text}{after}"


def describe(condition: Condition, sample: Sample) -> str:
    """As in "Date is in March 2026"."""
    test, anchor = condition.test, short(condition.anchor)
    if condition.column == ORDER:
        place = {"<": "comes before", ">": "comes after", "=": "is that of"}[test]
        return f"the row {place} {anchor}"
    name = short(sample.columns[condition.column].name)
    if test in ("blank", "filled"):
        return f"{name} is {'blank' if test == 'blank' else 'filled in'}"
    if condition.phrase and len(condition.values) > 1:
        return f"{name} {'has' if test == '=' else 'lacks'} “{short(condition.phrase)}”"
    values = [_value(value, condition, sample) for value in condition.values]
    if test == "between":
        return f"{name} is from {values[0]} to {values[1]}"
    is_date = sample.columns[condition.column].kind == "date" and not condition.is_textual
    words = (_DATE_TESTS if is_date else _NUMBER_TESTS)[test]
    words = words.replace("in ", "on ") if condition.period.startswith("day") else words
    if condition.other is not None:
        values = [
            "its average" if condition.other == condition.column else sample.columns[condition.other].name
        ]
    values = list({value.lower(): value for value in values}.values())
    values[4:] = [f"{len(values) - 4} others"] if len(values) > 5 else values[4:]
    return f"{name} is {words}{f'that of {anchor}' if anchor else listed(values, 'or')}"


def _value(value: Value, condition: Condition, sample: Sample) -> str:
    if isinstance(value, str):
        return date(value, condition.period) if condition.period else short(value)
    return f"{value:{',' * (abs(value) >= 10_000 and condition.test != '=')}.15g}"
