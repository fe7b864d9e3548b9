"""Write the same paragraphs in each format that groundchat reads."""

import csv
import ctypes
import json
import textwrap
import zipfile
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import docx
import openpyxl
import pptx
import pypdfium2
from pypdfium2 import raw as pdfium

PARAGRAPHS_PER_SECTION = 8


def sections(paragraphs: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    for first in range(0, len(paragraphs), PARAGRAPHS_PER_SECTION):
        yield f"Part {first}", paragraphs[first : first + PARAGRAPHS_PER_SECTION]


def marked_up(paragraphs: Sequence[str], heading: str) -> str:
    return "".join(
        heading.format(title) + "\n\n".join(texts) + "\n\n" for title, texts in sections(paragraphs)
    )


def page(paragraphs: Sequence[str]) -> str:
    body = marked_up([f"<p>{escape(text)}</p>" for text in paragraphs], "<h2>{}</h2>")
    return f"<html><head><title>Sample</title></head><body><article>{body}</article></body></html>"


def feed(paragraphs: Sequence[str]) -> str:
    items = "".join(
        f"<item><title>{title}</title><description>{escape(escape(' '.join(texts)))}</description></item>"
        for title, texts in sections(paragraphs)
    )
    return f"<rss version='2.0'><channel><title>Sample</title>{items}</channel></rss>"


def table(paragraphs: Sequence[str]) -> list[list[str]]:
    return [["Item", "Group", "Note"], *([str(n), str(n % 7), text] for n, text in enumerate(paragraphs))]


def write_csv(path: Path, paragraphs: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(table(paragraphs))


def write_xlsx(path: Path, paragraphs: Sequence[str]) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in table(paragraphs):
        sheet.append(row)
    book.save(path)


def write_docx(path: Path, paragraphs: Sequence[str]) -> None:
    document = docx.Document()
    end, heading = document.add_paragraph(), document.styles["Heading 1"]
    for title, texts in sections(paragraphs):
        end.insert_paragraph_before(title, heading)
        for text in texts:
            end.insert_paragraph_before(text)
    document.save(str(path))


def write_pptx(path: Path, paragraphs: Sequence[str]) -> None:
    deck = pptx.Presentation()
    for title, texts in sections(paragraphs):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, "\n".join(texts)
    deck.save(str(path))


def write_pdf(path: Path, paragraphs: Sequence[str]) -> None:
    document = pypdfium2.PdfDocument.new()
    for _, texts in sections(paragraphs):
        sheet = document.new_page(612, 792)
        for number, line in enumerate(line for text in texts for line in textwrap.wrap(text, 110)):
            drawn = pdfium.FPDFPageObj_NewTextObj(document, b"Helvetica", 9)
            pdfium.FPDFText_SetText(drawn, (ctypes.c_ushort * (len(line) + 1))(*map(ord, line)))
            pdfium.FPDFPageObj_Transform(drawn, 1, 0, 0, 1, 50, 740 - 11 * number)
            pdfium.FPDFPage_InsertObject(sheet, drawn)
        sheet.gen_content()
    document.save(path)


def write_epub(path: Path, paragraphs: Sequence[str]) -> None:
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="book.opf"/></container>')
        manifest = '<manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
        book.writestr("book.opf", f'<package>{manifest}<spine><itemref idref="a"/></spine></package>')
        book.writestr("a.xhtml", page(paragraphs))


TEXTS = {
    "txt": "\n\n".join,
    "md": lambda paragraphs: marked_up(paragraphs, "## {}\n\n"),
    "rst": lambda paragraphs: marked_up(paragraphs, "{}\n============\n\n"),
    "html": page,
    "rss": feed,
    "jsonl": lambda paragraphs: "".join(json.dumps({"text": text}) + "\n" for text in paragraphs),
}
WRITERS = {
    "csv": write_csv,
    "xlsx": write_xlsx,
    "docx": write_docx,
    "pptx": write_pptx,
    "pdf": write_pdf,
    "epub": write_epub,
}
FORMATS = [*TEXTS, *WRITERS]


def write_sample(path: Path, paragraphs: Sequence[str]) -> Path:
    """The format is that of the path's extension."""
    kind = path.suffix[1:]
    if kind in TEXTS:
        path.write_text(TEXTS[kind](paragraphs), encoding="utf-8")
    else:
        WRITERS[kind](path, paragraphs)
    return path
