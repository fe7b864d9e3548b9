"""A reader for each format. Each is imported on first use, since some of their libraries load slowly."""

import importlib
import os
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError

# Raise this with any change that alters passages: the next ingest then reads every file again.
READERS_VERSION = 2

MAX_FILE_BYTES = 200_000_000
MAX_MARKUP_BYTES = 50_000_000  # a parsed tree takes many times the size of its text
MAX_STREAMED_BYTES = 20_000_000_000
_STREAMED = (".csv", ".tsv", ".jsonl", ".ndjson")

_EXTENSIONS = {
    "corpus": (*_STREAMED, ".json", ".xlsx", ".xlsm"),
    "epub": (".epub",),
    "feed": (".rss", ".atom", ".rdf", ".xml"),
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown", ".mdown", ".mdx"),
    "pdf": (".pdf",),
    "restructured": (".rst",),
    "slides": (".pptx",),
    "text": (".txt", ".text"),
    "word": (".docx",),
}
_READERS = {extension: module for module, extensions in _EXTENSIONS.items() for extension in extensions}


class UnsupportedFile(UserError):
    """The content turned out to be of no kind that is read. In a folder, that is no failure."""


def extension(path: str | Path) -> str:
    return os.path.splitext(path)[1].lower()  # noqa: PTH122 (called for every file in a folder)


def is_supported(path: str | Path, *, named: bool = False) -> bool:
    """A file without an extension is read as text, but only if the user named it."""
    return extension(path) in _READERS or (named and not extension(path))


def unsupported_message(path: str | Path) -> str:
    return f"{extension(path)} files are not supported; save it as PDF, DOCX, XLSX, HTML, CSV or plain text"


def check_size(path: Path, size: int) -> None:
    if extension(path) in _STREAMED:
        limit = MAX_STREAMED_BYTES
    else:
        limit = (
            MAX_MARKUP_BYTES
            if _READERS.get(extension(path)) in ("feed", "html", "markdown")
            else MAX_FILE_BYTES
        )
    if size > limit:
        raise UserError(f"is {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB; split it")


def read_documents(path: Path, reading: ReadContext) -> Iterator[Document]:
    """The documents in a file. Whatever goes wrong in reading it is raised as a UserError."""
    reader = importlib.import_module(f"{__name__}.{_READERS.get(extension(path), 'text')}")
    try:
        yield from reader.read(path, reading)
    except UserError:
        raise
    except Exception as error:
        # Parsers raise all kinds of things on damaged files, and one file must not stop a folder.
        kind = extension(path).lstrip(".").upper() or "text"
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise UserError(f"is damaged, or is not {kind} ({detail})") from error
