"""PDF: the text layer, page by page, as paragraphs without running headers and footers."""

import contextlib
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.outline import Outline

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_MARGIN = 0.15  # of the page's height, at the top and at the bottom
_EDGE = 0.08  # the part of the margin where body text does not reach
_LINES_PER_MARGIN = 2
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
_PAGE_NUMBER = re.compile(r"^\W*\d{1,5}\b|\b\d{1,5}(?=(?: ?(?:of|/) ?\d+)?\W*$)")
# pdfium marks a hyphen at a line's end with \x02, and joins the lines; it misses some, and soft hyphens.
_BROKEN_WORD = re.compile(r"\b(\w+)(?:[\x02\ufffe\u00ad]\n?|-\n)(\w+)")
_BULLET = re.compile(r"[-*•◦▪\uf0b7] |\d{1,2}[.)] ")
_CJK_LINE_BREAK = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])")
_PLACEHOLDER_TITLE = re.compile(r"^(untitled|microsoft \w+ - |document\d*$)|\.\w{3,4}$", re.IGNORECASE)


class _Page(NamedTuple):
    lines: list[str]
    margin_lines: set[str]
    edge_lines: set[str]


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    with _PDFIUM, contextlib.closing(_open(path)) as file:
        pages = [_read_page(page) for page in file]
        title = file.get_metadata_value("Title").strip()
        bookmarks = _bookmarks(file)
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.lines]
    if len(blank) == len(pages):
        raise UserError(
            "has no text, so it is probably scanned; run OCR on it first, for example with ocrmypdf"
        )
    if blank:
        listed = ", ".join(blank[:10]) + (f" and {len(blank) - 10} more" if blank[10:] else "")
        subject = f"page {listed} has" if len(blank) == 1 else f"pages {listed} have"
        reading.warnings.append(f"{subject} no text (scanned or blank)")
    texts = ["\n".join(lines) for lines in _without_running_lines(pages)]
    compounds = set(re.findall(r"\b(?=(\w+-\w+))", "\n".join(texts).lower()))
    outline = Outline()
    for index, text in enumerate(texts):
        outline.move_to(f"p.{index + 1}")
        _add_page(outline, _join_broken_words(text, compounds).split("\n"), bookmarks[index])
    title = "" if _PLACEHOLDER_TITLE.search(title) else title
    yield Document(outline.blocks(), title or path.stem, url=reading.url)


def _open(path: Path) -> Any:
    try:
        return pypdfium2.PdfDocument(path)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise UserError("is encrypted; save a copy without the password") from None
        raise UserError("is damaged, or is not a PDF") from None


def _read_page(page: Any) -> _Page:
    with contextlib.closing(page), contextlib.closing(page.get_textpage()) as text:
        _, bottom, _, top = page.get_bbox()

        def outer_lines(share: float) -> set[str]:
            header = _lines(text.get_text_bounded(bottom=top - (top - bottom) * share))
            footer = _lines(text.get_text_bounded(top=bottom + (top - bottom) * share))
            return {*header[:_LINES_PER_MARGIN], *footer[-_LINES_PER_MARGIN:]}

        return _Page(_lines(text.get_text_bounded()), outer_lines(_MARGIN), outer_lines(_EDGE))


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.translate(_LIGATURES).splitlines() if line.strip()]


def _bookmarks(file: Any) -> dict[int, dict[str, int]]:
    """For each page, the level of each bookmark by its title's letters."""
    levels: dict[int, dict[str, int]] = defaultdict(dict)
    for bookmark in file.get_toc():
        if (target := bookmark.get_dest()) and (letters := _letters(bookmark.get_title())):
            levels[target.get_index()][letters] = bookmark.level
    return levels


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()


def _without_running_lines(pages: list[_Page]) -> Iterator[list[str]]:
    """Drop margin lines that recur, apart from a page number. Left and right pages may differ."""
    counts = Counter(
        form for index, page in enumerate(pages) for line in page.margin_lines for form in _forms(line, index)
    )
    often = max(2 if len(pages) < 5 else 3, 0.4 * len(pages))
    for index, page in enumerate(pages):
        lines = list(page.lines)
        for line in page.margin_lines.intersection(lines):
            # A chapter's name recurs on few pages, so it counts only at the very edge.
            needed = min(3, often) if line in page.edge_lines else often
            if any(counts[form] >= needed for form in _forms(line, index)):
                lines.remove(line)
        yield lines or page.lines


def _forms(line: str, page_index: int) -> set[str]:
    """The line itself, and the line with a would-be page number put as its distance from the page's index."""
    forms = {line}
    for match in _PAGE_NUMBER.finditer(line):
        offset = int("".join(filter(str.isdecimal, match[0]))) - page_index
        # "Invoice 1001" and "Invoice 1002" also count up with the pages, but from far off.
        if abs(offset) < 50 or not _letters(line):
            forms.add(f"{line[: match.start()]}\0{offset}{line[match.end() :]}")
    return forms


def _join_broken_words(text: str, compounds: set[str]) -> str:
    def join(match: re.Match[str]) -> str:
        left, right = match.groups()
        keeps_hyphen = f"{left}-{right}".lower() in compounds or not (
            left[-1].islower() and right[0].islower()
        )
        return f"{left}-{right}" if keeps_hyphen else left + right

    return _BROKEN_WORD.sub(join, text).replace("\x02", "-")


def _add_page(outline: Outline, lines: list[str], headings: dict[str, int]) -> None:
    """A PDF has only lines: a paragraph ends where a line stops short and the next begins afresh."""
    full_width = sorted(map(len, lines))[len(lines) * 2 // 3]
    paragraph: list[str] = []

    def end_paragraph() -> None:
        outline.paragraph(_CJK_LINE_BREAK.sub("", "\n".join(paragraph)).replace("\n", " "))
        paragraph.clear()

    for line in lines:
        if headings and _letters(line) in headings:
            end_paragraph()
            outline.heading(headings.pop(_letters(line)), line)
            continue
        stopped_short = paragraph and len(paragraph[-1]) + len(line.partition(" ")[0][:12]) < 0.8 * full_width
        if _BULLET.match(line) or (stopped_short and line[:1].isalnum() and not line[0].islower()):
            end_paragraph()
        paragraph.append(line)
    end_paragraph()
