"""What readers are given, and what they yield."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from knowledge.blocks import BlockKind

MAX_NOTES_PER_SOURCE = 20


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source. None means: as it was read last time, else the default."""

    text_field: str | None = None
    encoding: str | None = None
    date_order: str | None = None  # "dmy" or "mdy"
    follow_links: bool | None = None

    def given(self) -> dict[str, str | bool]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True, eq=False)
class Table:
    """What the rows of one table share. Two tables are the same only if they are one object."""

    name: str  # its caption or sheet, if it has one
    columns: tuple[str, ...]


class Block(NamedTuple):
    """One piece of a document. `BlockKind` says how each kind's text is laid out."""

    text: str
    location: str = ""
    heading: str = ""  # the path of headings above it, joined by " > "
    first_line: int | None = None  # given instead of a location where the text keeps the file's lines
    kind: BlockKind = "text"
    table: Table | None = None  # of a row
    cells: Sequence[str] = ()  # of a row: one for each column, as the file's reader would see it


@dataclass(slots=True)
class Document:
    blocks: Iterable[Block]  # read once, so a long table may stream
    title: str = ""
    date: str | None = None
    url: str | None = None
    doc_id: str | None = None
    feed_key: str | None = None  # set on feed items, which outlive their place in the feed
    metadata: Mapping[str, str] | None = None  # "author", "pages", and any front matter, by lower-case name


@dataclass
class ReadContext:
    """The options for reading one source, and what the reader has to tell the user about it."""

    options: ReadOptions = ReadOptions()
    url: str | None = None
    named: bool = False  # by the user, rather than found in a folder
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    unlisted_failures: int = 0
    report_progress: Callable[[str], None] = lambda step: None  # for slow steps: "page 3 of 40 (OCR)"

    def fail(self, message: str) -> None:
        """Record a part of the source, such as a row, that could not be read."""
        if len(self.failures) < MAX_NOTES_PER_SOURCE:
            self.failures.append(message)
        else:
            self.unlisted_failures += 1

    def failure_messages(self) -> list[str]:
        rest = [f"and {self.unlisted_failures:,} more problems"] if self.unlisted_failures else []
        return self.failures + rest
