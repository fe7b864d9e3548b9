"""PDF: what each page shows, from its text layer or else by OCR."""

import contextlib
import datetime
import itertools
import logging
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pypdfium2

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers import HOW_TO_GET_OCR, has_ocr, layout
from knowledge.readers.layout.headings import Bookmark
from knowledge.readers.layout.page import Page
from knowledge.readers.pdf.pages import read_page

MAX_PAGES = 10_000
MAX_LINES = 1_000_000  # which are all held until the last page is read; a cell or a rule counts as one

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_PAGES_PER_REPORT = 100
_PLACEHOLDER = re.compile(
    r"^\W*(untitled|anonymous|unknown|unspecified|microsoft \w+ - |(document|user|admin)\d*$|$)"
    r"|\.[a-z]{2,4}$",
    re.IGNORECASE,
)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    with _PDFIUM, contextlib.closing(_open(path)) as file:
        pages, is_scanned = _read_pages(file, reading)
        title, author = (_property(file, name) for name in ("Title", "Author"))
        # The stamp on a scan, or on a file that nobody described, only tells when it was last converted.
        created = _creation_day(file) if title and author and not is_scanned else None
        bookmarks = list(_bookmarks(file))
        if attached := [file.get_attachment(index).get_name() for index in range(file.count_attachments())]:
            reading.warnings.append(f"has attachments that were not read: {_listed(attached)}")
        if file.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL:
            reading.warnings.append("is an XFA form, whose fields can't be read; print it to a new PDF")
    document = layout.document_from(pages, reading, title, bookmarks)
    document.title, document.date = document.title or path.stem, document.date or created
    document.metadata = {"pages": str(len(pages))} | ({"author": author} if author else {})
    yield document


def _open(path: Path) -> Any:
    try:
        file = pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UserError("is encrypted; save a copy without the password") from None
        raise UserError("is damaged, or is not a PDF") from None
    logging.getLogger("pypdfium2").setLevel(logging.ERROR)  # else it advises rebuilding it for XFA
    file.init_forms()
    return file


def _read_pages(file: Any, reading: ReadContext) -> tuple[list[Page], bool]:
    """The pages, and whether most of them are pictures."""
    count = len(file)
    if count > MAX_PAGES:
        raise UserError(f"has {count:,} pages, over the limit of {MAX_PAGES:,}; split it")
    pages: list[Page] = []
    problems: dict[str, list[str]] = {}
    lines = scans = 0
    for number in range(1, count + 1):
        if number % _PAGES_PER_REPORT == 0:
            reading.report_progress(f"page {number} of {count}")
        try:
            with contextlib.closing(file[number - 1]) as source:
                drawn = read_page(source, number)
                page, problem = (
                    drawn.page,
                    "characters that can't be read" if drawn.has_unreadable_text else "",
                )
                if drawn.needs_ocr or (drawn.may_need_ocr and has_ocr() and _shows_more_text(source, page)):
                    page, problem = _by_ocr(source, page, count, reading)
                    scans += 1
        except pypdfium2.PdfiumError:
            page, problem = Page(number, 1, []), "damage, and can't be read"
        if problem:
            problems.setdefault(problem, []).append(str(number))
        pages.append(page)
        lines += _lines_in(page)
        if lines > MAX_LINES:
            raise UserError(f"is over the limit of {MAX_LINES:,} lines and table cells; split it")
    if not any(page.spans or page.notes for page in pages):
        raise UserError(f"has {next(iter(problems), 'no text')}")
    for problem, numbers in problems.items():
        subject = f"pages {_listed(numbers)} have" if numbers[1:] else f"page {numbers[0]} has"
        reading.warnings.append(f"{subject} {problem}")
    return pages, scans > count / 2


def _lines_in(page: Page) -> int:
    spans = [*page.spans, *itertools.chain(*page.notes)]
    cells = sum(len(row) for span in spans if span.grid for row in span.grid.rows)
    return sum(1 + len(span.text) // 150 for span in spans) + cells + len(page.rules)


def _shows_more_text(source: Any, typed: Page) -> bool:
    from knowledge.readers import ocr

    glance = source.render(ocr.GLANCE_PIXELS / max(source.get_size())).to_pil()
    return ocr.shows_text(glance, besides=sum(len(span.text) for span in typed.spans))


def _by_ocr(source: Any, typed: Page, count: int, reading: ReadContext) -> tuple[Page, str]:
    """The page, and what is wrong with it."""
    from knowledge.readers import ocr  # it loads numpy, which most PDFs don't need

    if not has_ocr():
        return typed, f"no text that can be copied; to read it, {HOW_TO_GET_OCR}"
    reading.report_progress(f"page {typed.number} of {count} (OCR)")
    picture = source.render(ocr.READING_PIXELS / max(source.get_size())).to_pil()
    page = ocr.read_page(picture, typed.number, typed.height)
    return (page, "") if page.spans else (typed, "no text that OCR can read")


def _listed(names: list[str]) -> str:
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if names[10:] else "")


def _property(file: Any, name: str) -> str:
    try:
        value = " ".join(file.get_metadata_value(name).replace("\0", "").split())
    except UnicodeDecodeError:
        return ""
    return "" if _PLACEHOLDER.search(value) else value


def _creation_day(file: Any) -> str | None:
    try:
        day = datetime.date.fromisoformat(_property(file, "CreationDate").removeprefix("D:")[:8])
    except ValueError:
        return None
    # Unset clocks and reproducible builds give a first of January. PDF dates from 1993.
    is_real = day.year >= 1993 and day <= datetime.date.today() and (day.month, day.day) != (1, 1)
    return day.isoformat() if is_real else None


def _bookmarks(file: Any) -> Iterator[Bookmark]:
    for bookmark in file.get_toc():
        with contextlib.suppress(UnicodeDecodeError):
            if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
                yield Bookmark(index + 1, bookmark.level, bookmark.get_title())
