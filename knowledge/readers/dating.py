"""The date that a document states in its file name, its title or a short opening line."""

import contextlib
import datetime
import re
from collections.abc import Sequence

from knowledge.dates import parse_date
from knowledge.documents import Block
from knowledge.errors import UserError

OPENING_LINES = 5
DATE_LINE_WORDS = 8  # a longer line is prose, and its dates are those of events
EARLIEST_YEAR = 1990  # an earlier year in a name is more often the subject

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"\b(?:{_YEAR}-\d\d(?:-\d\d)?|\d\d?[./]\d\d?[./]{_YEAR}|(?:{_DAY} )?{_MONTH} (?:{_DAY},? )?{_YEAR})\b",
    re.IGNORECASE,
)
_BARE_YEAR = re.compile(rf"(?<![\w.$£€#]){_YEAR}(?![\w,]|\.\d)")


def stated_date(stem: str, title: str, blocks: Sequence[Block], date_order: str | None) -> str | None:
    names = [stem.replace("_", " "), title]
    lines = [
        line for block in blocks[:OPENING_LINES] for line in block.text[:1000].split("\n") if line.strip()
    ]
    labels = [
        line
        for line in lines[:OPENING_LINES]
        if len(line.split()) <= DATE_LINE_WORDS and line.rstrip()[-1] != "."
    ]
    found = [each for text in (*names, *labels) for each in _DATE.findall(text)]
    years = [each for name in names for each in _BARE_YEAR.findall(name)]
    for text in (*found, *years):
        with contextlib.suppress(UserError):
            date = parse_date(text, date_order)
            if EARLIEST_YEAR <= int(date[:4]) <= datetime.date.today().year + 1:
                return date
    return None
