"""The title and the date that a document shows on its first page."""

import contextlib
import re
from collections.abc import Sequence

from knowledge.dates import parse_date
from knowledge.errors import UserError
from knowledge.readers.layout.paragraphs import Paragraph

_OPENING_PARAGRAPHS = 8
_MAX_DATELINE_WORDS = 6  # besides the date; a longer line tells of something that has a date of its own
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
_DATE = re.compile(
    rf"\b(?:(?:{_DAY} {_MONTH}|{_MONTH}(?: {_DAY})?),? {_YEAR}"
    rf"|{_YEAR} {_MONTH} {_DAY}|{_YEAR}-\d\d-\d\d|\d\d?([./])\d\d?\1{_YEAR})\b",
    re.IGNORECASE,
)
_YEAR_OF_TITLE = re.compile(rf"(?<![\w:./-]){_YEAR}(?![\w/–-])")
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d+)*\.? |chapter ", re.IGNORECASE)
_OTHER_DATE = re.compile(r"\b(?:birth|born|due|expir|until|deadline|before|next|since)", re.IGNORECASE)


def take_title(paragraphs: Sequence[Paragraph]) -> str:
    """The largest of the first headings, if no other is as large. Later headings are not put under it."""
    headings = [paragraph for paragraph in paragraphs if paragraph.kind == "heading"]
    opening = [
        p for p in paragraphs[:_OPENING_PARAGRAPHS] if p.kind == "heading" and p.page == paragraphs[0].page
    ]
    title = max(opening, key=lambda heading: heading.lines[-1].size, default=None)
    if not title or sum(other.lines[-1].size == title.lines[-1].size for other in headings) > 1:
        return ""
    if _NUMBERED.match(title.text):
        return ""
    title.level = max(other.level for other in headings)
    return title.text.replace("\n", " ")


def shown_date(title: str, paragraphs: Sequence[Paragraph], date_order: str | None) -> str | None:
    opening = [p for p in paragraphs[:_OPENING_PARAGRAPHS] if p.page == paragraphs[0].page]
    datelines = [
        line.text
        for paragraph in opening
        for line in paragraph.lines
        if paragraph.kind != "table" and len(paragraph.lines) < 3 and _is_dateline(line.text, paragraph)
    ]
    for text in (title, *datelines):
        if (date := _DATE.search(text)) and not _OTHER_DATE.search(text):
            with contextlib.suppress(UserError):  # 01/02/2024 is not guessed at
                return parse_date(date[0], date_order)
    year = _YEAR_OF_TITLE.search(title)
    return year[0] if year else None


def _is_dateline(text: str, paragraph: Paragraph) -> bool:
    words = len(_DATE.sub("", text).split())
    return words <= (2 if paragraph.text.endswith(".") else _MAX_DATELINE_WORDS)
