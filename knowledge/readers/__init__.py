"""A reader for each format. Each is imported on first use, since some of their libraries load slowly."""

import contextlib
import functools
import importlib.util
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from knowledge.documents import Block, Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.dating import stated_date

READERS_VERSION = 2  # of what all readers share; raise it to have the next ingest read every file again

HOW_TO_GET_OCR = "install OCR: pip install 'groundchat[ocr]'"

MAX_FILE_BYTES = 200_000_000
MAX_MARKUP_BYTES = 50_000_000  # a parsed tree takes many times the size of its text
MAX_MESSAGE_BYTES = 100_000_000  # of text that carries its pictures or attachments within it
MAX_STREAMED_BYTES = 20_000_000_000

_SOURCE_CODE = (
    ".py .js .jsx .mjs .ts .tsx .java .kt .scala .c .h .cc .cpp .hpp .cs .go .rs .swift .rb .php .pl .lua .r"
    " .jl .dart .ex .hs .sh .bash .ps1 .sql"
)


class Reader(NamedTuple):
    module: str  # in this package, with a function `read(path, reading)` that yields documents
    version: int  # raise it with any change to what the reader yields: its files are then read again
    extensions: str
    max_bytes: int = MAX_FILE_BYTES


READERS = (
    Reader("text", 2, ".txt .text"),
    Reader("markdown", 3, ".md .markdown .mdown .mdx", MAX_MARKUP_BYTES),
    Reader("restructured", 2, ".rst", MAX_MARKUP_BYTES),
    Reader("asciidoc", 1, ".adoc .asciidoc", MAX_MARKUP_BYTES),
    Reader("html", 2, ".html .htm .xhtml", MAX_MARKUP_BYTES),
    Reader("feed", 2, ".rss .atom .rdf .xml", MAX_MARKUP_BYTES),
    Reader("epub", 2, ".epub"),
    Reader("rtf", 1, ".rtf", MAX_MESSAGE_BYTES),
    Reader("mail", 1, ".eml", MAX_MESSAGE_BYTES),
    Reader("mail", 1, ".mbox", MAX_STREAMED_BYTES),
    Reader("notebook", 1, ".ipynb", MAX_MESSAGE_BYTES),
    Reader("subtitles", 1, ".srt .vtt", MAX_MARKUP_BYTES),
    Reader("code", 1, _SOURCE_CODE, MAX_MARKUP_BYTES),
    # Pages and pictures
    Reader("pdf", 2, ".pdf"),
    Reader("picture", 1, ".png .jpg .jpeg .tif .tiff .bmp .webp"),
    # Office documents and records
    Reader("office.word", 2, ".docx .docm .dotx"),
    Reader("office.slides", 2, ".pptx .pptm .ppsx"),
    Reader("office.opendocument", 1, ".odt .odp"),
    Reader("corpus", 2, ".json .xlsx .xlsm .ods"),
    Reader("corpus", 2, ".csv .tsv .jsonl .ndjson", MAX_STREAMED_BYTES),
)
_DATED_BY_THEIR_WORDS = ("text", "markdown", "restructured", "asciidoc", "rtf", "pdf", "office.")
_BY_EXTENSION = {extension: reader for reader in READERS for extension in reader.extensions.split()}


class UnsupportedFile(UserError):
    """The content turned out to be of no kind that is read. In a folder, that is no failure."""


def extension(path: str | Path) -> str:
    return os.path.splitext(path)[1].lower()  # noqa: PTH122 (called for every file in a folder)


def is_supported(path: str | Path, *, named: bool = False) -> bool:
    """A file without an extension is read as text, but only if the user named it."""
    return extension(path) in _BY_EXTENSION or (named and not extension(path))


def unsupported_message(path: str | Path) -> str:
    return f"{extension(path)} files are not supported; save it as PDF, DOCX, XLSX, HTML, CSV or plain text"


def reader_for(path: str | Path) -> Reader:
    return _BY_EXTENSION.get(extension(path), _BY_EXTENSION[".txt"])


def is_source_code(path: str | Path) -> bool:
    return reader_for(path).module == "code"


def reader_version(path: str | Path) -> str:
    """A word that changes whenever the same file would be read differently."""
    reader = reader_for(path)
    without_ocr = "-ocr" if reader.module in ("pdf", "picture") and not has_ocr() else ""
    return f"{READERS_VERSION}.{reader.version}{without_ocr}"


@functools.cache
def has_ocr() -> bool:
    return importlib.util.find_spec("rapidocr") is not None


def note_on_skipped(extensions: Iterable[str]) -> str:
    """What to add to a list of the kinds of file that were skipped."""
    if not any(reader_for(f"a{kind}").module == "picture" for kind in extensions):
        return ""
    if has_ocr():
        return " A picture is read if it shows lines of text, or if you name it."
    return f" To read the text in pictures, {HOW_TO_GET_OCR}."


def check_size(path: Path, size: int) -> None:
    limit = reader_for(path).max_bytes
    if size > limit:
        raise UserError(f"is {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB; split it")


def read_documents(path: Path, reading: ReadContext) -> Iterator[Document]:
    """The documents in a file. Whatever goes wrong in reading it is raised as a UserError."""
    module = reader_for(path).module
    reader = importlib.import_module(f"{__name__}.{module}")
    with _explained(path):
        for document in reader.read(path, reading):
            if not isinstance(document.blocks, list):
                document.blocks = _explained_blocks(document.blocks, path)
            elif module.startswith(_DATED_BY_THEIR_WORDS) and (not document.date or module == "pdf"):
                stated = stated_date(path.stem, document.title, document.blocks, reading.options.date_order)
                document.date = stated or document.date  # a PDF's own date is only when it was exported
            yield document


def _explained_blocks(blocks: Iterable[Block], path: Path) -> Iterator[Block]:
    with _explained(path):
        yield from blocks


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        # Parsers raise all kinds of things on damaged files, and one file must not stop a folder.
        kind = extension(path).lstrip(".").upper() or "text"
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise UserError(f"is damaged, or is not {kind} ({detail})") from error
