"""What a knowledge base is asked with, and what it answers with."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from knowledge.blocks import BlockSpan, plain_blocks
from knowledge.cells import ColumnType
from knowledge.paths import as_sources


@dataclass(frozen=True)
class Passage:
    """A few sentences of one document. `date` is ISO: a day, or a month or year if no more is known."""

    id: int
    doc_id: str
    title: str
    source: str
    location: str
    date: str | None
    url: str | None
    heading: str
    text: str
    first_line: int | None = None  # set where the text's line breaks are those of the file
    layout: tuple[BlockSpan, ...] = ()  # empty for plain text
    table_id: int | None = None  # set on a table's row

    @cached_property
    def blocks(self) -> tuple[BlockSpan, ...]:
        """Where each paragraph, list, piece of code, definition and row lies in the text."""
        return self.layout or plain_blocks(self.text)

    def location_at(self, offset: int) -> str:
        """The location of a character of the text, so that a quote cites its own line."""
        if self.first_line is None:
            return self.location
        line = self.first_line + self.text.count("\n", 0, offset)
        return f"line {line}"

    def to_json(self) -> dict[str, Any]:
        """The public fields. `id` is left out, since it depends on the order of past ingests."""
        names = ("doc_id", "title", "source", "location", "date", "url", "heading", "text")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Hit:
    passage: Passage
    score: float


@dataclass(frozen=True)
class Filters:
    """Narrows a search to some files, folders or URLs, and to publication dates, both ends included."""

    sources: Sequence[str | Path] = ()
    since: str | datetime.date | None = None
    until: str | datetime.date | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "sources", as_sources(self.sources))


NO_FILTERS = Filters()


@dataclass(frozen=True)
class DocumentSummary:
    id: int
    doc_id: str
    title: str
    source: str
    date: str | None
    passage_count: int
    path: str = ""  # of its source: absolute, or a URL
    metadata: Mapping[str, str] = field(default_factory=dict, hash=False)  # "author", "pages", front matter


@dataclass(frozen=True)
class Section:
    """A run of passages under one path of headings. Their ids count up from `first_id`."""

    heading: str  # joined by " > "; empty before the first heading
    location: str
    first_id: int
    passage_count: int


@dataclass(frozen=True)
class StoredTable:
    """A table, placed where its first row is. `KnowledgeBase.query_table` reads its cells."""

    id: int  # also that of its first row's passage
    name: str  # its caption or sheet, if it has one
    title: str  # of its document
    doc_id: str
    source: str
    heading: str
    location: str
    columns: tuple[str, ...]
    types: tuple[ColumnType, ...]
    row_count: int


@dataclass(frozen=True)
class SourceSummary:
    """One ingested file or URL. `problems` says what could not be read from it."""

    source: str
    path: str
    document_count: int
    passage_count: int
    problems: tuple[str, ...]
