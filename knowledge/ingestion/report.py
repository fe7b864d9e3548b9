"""What an ingest tells its caller, while it runs and afterwards."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from knowledge.paths import without_credentials

HOW_TO_FORGET = "forget it with `groundchat kb remove`"


class Progress(NamedTuple):
    source: str
    sources_done: int
    sources_total: int
    passages: int
    step: str = ""  # what a slow reader is at: "page 3 of 40 (OCR)"


class Note(NamedTuple):
    source: str
    message: str


@dataclass
class IngestReport:
    """The first five counts are of files and URLs; `documents` and `passages` are the totals now held."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    unread: int = 0
    documents: int = 0
    passages: int = 0
    unsupported: Counter[str] = field(default_factory=Counter)  # by file extension
    failures: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)

    def warn(self, source: str, message: str) -> None:
        self.warnings.append(Note(without_credentials(source), without_credentials(message)))

    def fail(self, source: str, message: str, *, unread: bool = True) -> None:
        self.unread += unread
        self.failures.append(Note(without_credentials(source), without_credentials(message)))

    @property
    def exit_status(self) -> int:
        """0 if all was read, 1 if nothing was, 3 if some files or rows failed."""
        if not self.failures:
            return 0
        return 3 if self.added or self.updated or self.unchanged or self.removed else 1
