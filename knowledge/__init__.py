"""Documents in, passages out. Nothing here imports torch or `pipeline`."""

from knowledge.documents import ReadOptions
from knowledge.errors import UserError
from knowledge.home import data_home, default_directory, private_data_home
from knowledge.ingestion.report import IngestReport, Progress
from knowledge.ingestion.sync import ingest, refresh, remove
from knowledge.results import DocumentSummary, Filters, Hit, Passage, Section, SourceSummary, StoredTable
from knowledge.storage.knowledge_base import KnowledgeBase

__all__ = [
    "DocumentSummary",
    "Filters",
    "Hit",
    "IngestReport",
    "KnowledgeBase",
    "Passage",
    "Progress",
    "ReadOptions",
    "Section",
    "SourceSummary",
    "StoredTable",
    "UserError",
    "data_home",
    "default_directory",
    "ingest",
    "private_data_home",
    "refresh",
    "remove",
]
