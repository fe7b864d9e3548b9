"""Filters as JSON spells them, in a batch row or a request."""

import datetime
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from knowledge import Filters, UserError
from knowledge.dates import date_range, parse_date
from knowledge.results import NO_FILTERS

_KEYS = ("source", "since", "until")


def parse_filters(given: Any, defaults: Filters = NO_FILTERS) -> Filters:
    """Read `{"source": PATH or a list, "since": DATE, "until": DATE}`. A missing key keeps its default."""
    if not isinstance(given, Mapping):
        raise UserError('"filters" must be an object, such as {"source": "notes.md", "since": "2025-01-31"}')
    for key in given:
        if key not in _KEYS:
            raise UserError(f'"filters" has the unknown key "{key}"; use "source", "since" or "until"')
    filters = defaults
    if given.get("source") is not None:
        filters = replace(filters, sources=_sources(given["source"]))
    for key in ("since", "until"):
        if given.get(key) not in (None, ""):
            filters = replace(filters, **{key: _date(key, given[key])})
    try:
        date_range(filters)
    except UserError:
        raise UserError(f'"since" ({filters.since}) is after "until" ({filters.until}); swap them') from None
    return filters


def _sources(value: Any) -> list[str | Path]:
    sources = list(value) if isinstance(value, list | tuple) else [value]
    # An empty list would let everything through, which is the opposite of what it says.
    if not sources or not all(isinstance(each, str | Path) and str(each).strip() for each in sources):
        raise UserError('"source" must be a path or URL, or a list of at least one')
    return sources


def _date(key: str, value: Any) -> Any:
    problem = f'"{key}" is {str(value)[:40]!r}, which is not a clear date; write it as 2025-01-31'
    if not isinstance(value, str | int | datetime.date):
        raise UserError(problem)
    try:
        return parse_date(str(value))
    except UserError:
        raise UserError(problem) from None
