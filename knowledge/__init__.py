"""Documents in, passages out. Nothing here imports torch or `pipeline`."""

from knowledge.base import KnowledgeBase
from knowledge.documents import ReadOptions
from knowledge.errors import UserError
from knowledge.home import data_home, default_directory
from knowledge.report import IngestReport, Progress
from knowledge.results import DocumentSummary, Filters, Hit, Passage, SourceSummary
from knowledge.sync import ingest, refresh, remove

__all__ = [
    "DocumentSummary",
    "Filters",
    "Hit",
    "IngestReport",
    "KnowledgeBase",
    "Passage",
    "Progress",
    "ReadOptions",
    "SourceSummary",
    "UserError",
    "data_home",
    "default_directory",
    "ingest",
    "refresh",
    "remove",
]
