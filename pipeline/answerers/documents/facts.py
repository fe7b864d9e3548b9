"""Who wrote a document, when, how long it is, and what it holds."""

import re
from dataclasses import replace

from pipeline.answerers.documents.choosing import Chosen, about_one_document
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span
from pipeline.stages.units import units_of
from pipeline.stages.words import count_words, one_line

OPENING_UNITS = 8
MOST_HEADINGS = 40
_BYLINE = re.compile(
    r"(?:(?:written |prepared |edited )?by|authors?|from)\b:? +(?-i:(?P<names>[^\Wa-z\d].{2,120}))",
    re.IGNORECASE,
)


@about_one_document
def author(chosen: Chosen) -> Reply:
    """A byline comes before the file's properties, which often name whoever owned the computer."""
    opening = [Span(each, unit) for each in chosen.passages[:3] for unit in units_of(each)][:OPENING_UNITS]
    for span in opening:
        if (byline := _BYLINE.match(span.text)) and count_words(span.text) < 16:
            return _reply(f"{chosen.name} is by {byline['names'].rstrip('.')}.", chosen, span)
    if name := chosen.document.metadata.get("author"):
        return _reply(f"The file gives the author of {chosen.name} as {name}.", chosen)
    return _not_stated("names no author", chosen)


@about_one_document
def date(chosen: Chosen) -> Reply:
    day = chosen.document.date
    return _reply(f"{chosen.name} is dated {day}.", chosen) if day else _not_stated("gives no date", chosen)


@about_one_document
def length(chosen: Chosen) -> Reply:
    words = round(sum(count_words(passage.text) for passage in chosen.passages))
    is_whole = len(chosen.passages) == chosen.document.passage_count
    pages = chosen.document.metadata.get("pages") if is_whole else None
    name = chosen.name if is_whole else f"That part of {chosen.name}"
    counted = f"{pages} page{'s' * (pages != '1')} and " if pages else ""
    return _reply(f"{name} has {counted}about {words:,} words.", chosen)


@about_one_document
def contents(chosen: Chosen) -> Reply:
    """As many levels of headings as fit."""
    paths = [
        [name for name in each.heading.split(" > ") if name and name != each.title]
        for each in chosen.passages
    ]
    levels = [
        list(
            dict.fromkeys(
                tuple(path[:depth]) for path in paths for depth in range(1, min(most, len(path)) + 1)
            )
        )
        for most in (3, 2, 1)
    ]
    entries = next((each for each in levels if len(each) <= MOST_HEADINGS), levels[-1])
    if not entries:
        return _not_stated("has no headings", chosen)
    lines = [f"{'  ' * (len(entry) - 1)}- {one_line(entry[-1])}" for entry in entries[:MOST_HEADINGS]]
    rest = [f"- and {len(entries) - MOST_HEADINGS} more"] if len(entries) > MOST_HEADINGS else []
    return _reply("\n".join([f"{chosen.name}:", "", *lines, *rest]), chosen)


def _reply(text: str, chosen: Chosen, span: Span | None = None) -> Reply:
    first = chosen.passages[0]
    citation = (span or Span(first, units_of(first)[0])).cite()
    return Reply(
        text, "computed", (citation,), trace=Trace(chosen.name, verdict="from the document as a whole")
    )


def _not_stated(what: str, chosen: Chosen) -> Reply:
    """The document's opening is the nearest place: an author or date may stand there without a label."""
    reply = _reply(f"{chosen.name} {what} that I can find.", chosen)
    return replace(reply, mode="abstained", citations=(), nearest=reply.citations)
