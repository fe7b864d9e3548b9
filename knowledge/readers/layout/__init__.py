"""From words at their places on pages to a document's blocks, for PDF and for what OCR reads."""

from collections.abc import Iterator, Sequence

from knowledge.documents import Document, ReadContext
from knowledge.readers.layout.columns import columns_of
from knowledge.readers.layout.flow import outline_of
from knowledge.readers.layout.headings import Bookmark, with_headings
from knowledge.readers.layout.margins import drop_running_text, set_margins_aside
from knowledge.readers.layout.opening import shown_date, take_title
from knowledge.readers.layout.page import Page, rows_of
from knowledge.readers.layout.paragraphs import Body, Paragraph, body_type, paragraphs_of
from knowledge.readers.layout.unruled import with_tables
from knowledge.readers.layout.words import joined


def document_from(
    pages: Sequence[Page], reading: ReadContext, title: str = "", bookmarks: Sequence[Bookmark] = ()
) -> Document:
    """Its title and date are those that it shows, if any. The pages are used up."""
    spans = [span for page in pages for span in page.spans]
    typed = sum(len(span.text) for span in spans if span.monospace)
    if typed > 0.95 * sum(len(span.text) for span in spans if not span.grid):
        for span in spans:  # what is typewritten throughout is not code
            span.monospace = False
    body = body_type(spans)
    drop_running_text(pages, body.size)
    paragraphs = with_headings(list(_paragraphs(pages, body)), bookmarks, body)
    shown = take_title(paragraphs)
    date = shown_date(shown or title, paragraphs, reading.options.date_order)
    return Document(outline_of(paragraphs, body.size).blocks(), title or shown, date, reading.url)


def _paragraphs(pages: Sequence[Page], body: Body) -> Iterator[Paragraph]:
    table = None  # if the last column ended with one
    for page in pages:
        set_margins_aside(page)
        for rows, edge in columns_of(page.spans):
            lines = list(with_tables(rows, page.rules, table))
            yield from paragraphs_of(lines, edge, page.number, body)
            table = lines[-1].grid
        for note in page.notes:
            edge = max(span.right for span in note)
            for paragraph in paragraphs_of(map(joined, rows_of(note)), edge, page.number, body):
                yield Paragraph("note", paragraph.lines, page.number)
