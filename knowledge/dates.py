"""Publication dates, as people spell them, to ISO."""

import datetime
import functools
import re

from knowledge.errors import UserError
from knowledge.results import Filters

DATE_ORDERS = ("dmy", "mdy")
_YEAR_FIRST = re.compile(r"\d{4}")
_DAY_FIRST = re.compile(r"\d{1,2}\.\s?\d{1,2}\.")  # no country writes month.day.year
_SPREADSHEET_DAY = re.compile(r"\d{5}(\.\d+)?")
_UNIX_TIME = re.compile(r"\d{9,10}(\.\d+)?|\d{12,13}")
_CJK_UNITS = re.compile(r"\s*[年月日년월일]\s*")
# Parsing against two defaults shows which parts the text itself gave.
_DEFAULTS = datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 3)


@functools.lru_cache(maxsize=16_384)
def parse_date(text: str, order: str | None = None) -> str:
    """YYYY-MM-DD, or YYYY-MM or YYYY if the text says no more. Never guesses at 01/02/2024."""
    text = text.strip()
    try:
        return datetime.datetime.fromisoformat(text).date().isoformat()
    except ValueError:
        pass
    if _SPREADSHEET_DAY.fullmatch(text):
        return (datetime.date(1899, 12, 30) + datetime.timedelta(int(float(text)))).isoformat()
    if _UNIX_TIME.fullmatch(text):
        seconds = float(text) / (1000 if float(text) > 1e11 else 1)
        return datetime.datetime.fromtimestamp(seconds, datetime.UTC).date().isoformat()
    if _YEAR_FIRST.match(text):
        return _parse(_CJK_UNITS.sub("-", text).rstrip("-"), day_first=False)
    if order or _DAY_FIRST.match(text):
        return _parse(text, day_first=order != "mdy")
    day_first, month_first = _parse(text, day_first=True), _parse(text, day_first=False)
    if day_first != month_first:
        raise UserError(
            f"the date {text!r} may be {day_first} or {month_first}; pass --date-order dmy or mdy"
        )
    return day_first


def day_number(date: str) -> int:
    """An ISO date as the sortable integer YYYYMMDD."""
    return int(first_day(date).replace("-", ""))


def first_day(date: str) -> str:
    """The day on which a year or month begins, for comparing it with full dates."""
    return (date + "-01-01")[:10]


def date_range(filters: Filters) -> tuple[str, str] | None:
    """The first and last ISO day that the filters let through; `--until 2024` includes all of 2024."""
    if not filters.since and not filters.until:
        return None
    since = first_day(_parse_bound(filters.since, "--since")) if filters.since else "0001-01-01"
    until = (_parse_bound(filters.until, "--until") + "-99-99")[:10] if filters.until else "9999-99-99"
    if since > until:
        raise UserError(f"--since {filters.since} is after --until {filters.until}; swap them.")
    return since, until


def _parse_bound(bound: object, option: str) -> str:
    try:
        return parse_date(str(bound))
    except UserError:
        raise UserError(f"{option} {str(bound)!r} is not a clear date; write it as 2025-01-31.") from None


def _parse(text: str, *, day_first: bool) -> str:
    from dateutil import parser

    try:
        one, other = (parser.parse(text, default=day, dayfirst=day_first, ignoretz=True) for day in _DEFAULTS)
    except (ValueError, ArithmeticError):
        one, other = _DEFAULTS
    if one.year != other.year:
        raise UserError(f"{text[:40]!r} is not a date; write it as 2025-01-31")
    known = 4 if one.month != other.month else 7 if one.day != other.day else 10
    return one.date().isoformat()[:known]
