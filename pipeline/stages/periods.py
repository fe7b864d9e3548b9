"""From words such as "last week" or "since March" to dates."""

import datetime
import re

from dateutil import parser
from dateutil.relativedelta import relativedelta

from knowledge import Filters
from knowledge.dates import date_range

Day = datetime.date

EARLIEST_YEAR, LATEST_YEAR = 1000, 2999

_COUNTS = {
    "a": 1,
    "an": 1,
    "one": 1,
    "two": 2,
    "three": 3,
    "few": 3,
    "four": 4,
    "five": 5,
    "six": 6,
    "ten": 10,
}
_UNIT = r"(?P<unit>day|week|month|year)s?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_CALENDAR = re.compile(rf"(?P<which>this|last) {_UNIT}")
_RECENT = re.compile(rf"(last|past) ({_COUNT} )?{_UNIT}")
_AGO = re.compile(rf"{_COUNT} {_UNIT} ago")
_RANGE = re.compile(r"(?:between|from) (.+?) (?:and|to|until) (.+)")
_PREPOSITION = re.compile(
    r"(?:(in|on|during|over|of|for|as of|from|since|after|before|until|by) )?(?:the )?(.*)"
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def resolve_period(words: str, today: Day) -> tuple[Day, Day] | None:
    """The first and the last day. None if the words name no time."""
    words = " ".join(words.casefold().strip("?.!,").split())
    if (
        (ends := _RANGE.fullmatch(words))
        and (last := _days(ends[2], today))
        and (first := _days(ends[1], last[1]))
    ):
        return first[0], last[1]
    preposition, rest = _PREPOSITION.match(words).groups()  # type: ignore[union-attr]
    if not rest or (days := _days(rest, today)) is None:
        return None
    one = datetime.timedelta(1)
    open_ended = {
        "since": (days[0], Day.max),
        "after": (days[1] + one, Day.max),
        "before": (Day.min, days[0] - one),
        **dict.fromkeys(("until", "by", "as of"), (Day.min, days[1])),
    }
    return open_ended.get(preposition, days)


def within(filters: Filters, period: tuple[Day, Day]) -> Filters | None:
    """A period can narrow the filters but never widen them. None if the two don't meet."""
    since, until = date_range(filters) or (str(Day.min), str(Day.max))
    since, last = max(since, str(period[0])), str(period[1])
    if since > min(until, last):
        return None
    return Filters(filters.sources, since, last if last < until else filters.until)


def weekday_before(name: str, day: Day) -> Day:
    return day - datetime.timedelta((day.weekday() - WEEKDAYS.index(name)) % 7)


def _days(words: str, today: Day) -> tuple[Day, Day] | None:
    words = {"today": "this day", "yesterday": "last day", "last night": "last day"}.get(words, words)
    if found := _CALENDAR.fullmatch(words):
        return _around(_back(today, found["unit"], found["which"] == "last"), found["unit"])
    if found := _RECENT.fullmatch(words) or _AGO.fullmatch(words):
        count = int(found["count"]) if (found["count"] or "").isdigit() else _COUNTS.get(found["count"], 1)
        then = _back(today, found["unit"], count)
        return _around(then, found["unit"]) if words.endswith("ago") else (then, today)
    name = words.removeprefix("last ")
    if name.isdigit() and not EARLIEST_YEAR <= int(name) <= LATEST_YEAR:
        return None
    if name in WEEKDAYS:
        return _around(weekday_before(name, today - datetime.timedelta(name != words)), "day")
    return _on_calendar(name, today)


def _on_calendar(words: str, today: Day) -> tuple[Day, Day] | None:
    """Parsing against two defaults shows which parts the words give. Without a year, the latest is meant."""
    try:
        one, other = (
            parser.parse(words, default=datetime.datetime(*parts)).date()
            for parts in ((2000, 1, 1), (2004, 3, 3))
        )
    except (ValueError, ArithmeticError):
        return None
    if not EARLIEST_YEAR <= one.year <= LATEST_YEAR:
        return None
    if one.year != other.year:
        if one.month != other.month:
            return None
        one += relativedelta(year=today.year - ((one.month, one.day) > (today.month, today.day)))
    return _around(one, "day" if one.day == other.day else "month" if one.month == other.month else "year")


def _back(day: Day, unit: str, count: int) -> Day:
    return day - relativedelta(**{f"{unit}s": int(count)})


def _around(day: Day, unit: str) -> tuple[Day, Day]:
    starts = {
        "day": day,
        "week": day - datetime.timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }
    return starts[unit], _back(starts[unit], unit, -1) - datetime.timedelta(1)
