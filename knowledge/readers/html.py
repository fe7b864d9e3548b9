"""Web pages: the article, without menus and footers."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knowledge.documents import Document, ReadContext
from knowledge.readers.article import as_page, find_article, trafilatura
from knowledge.readers.decoding import decode_markup
from knowledge.readers.markup import parse_html, tree_parts
from knowledge.readers.outline import Outline
from knowledge.readers.parts import add_parts
from knowledge.readers.trees import drop

_LEGAL_NOTICE = re.compile(r"\s*(copyright\s*(©|\(c\)|\d{4})|©)", re.IGNORECASE)
_OPENING_CHARACTERS = 300_000  # a page's metadata is looked for in so much of it
# A wider search takes any date on the page, such as the year of its copyright line.
_DATE_SEARCH = {"extensive_search": False, "original_date": True}


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    html = decode_markup(path.read_bytes(), reading.options.encoding)
    metadata = _metadata(parse_html(html[:_OPENING_CHARACTERS]), reading.url)
    parts = tree_parts(find_article(parse_html(html)))
    if len(parts) > 1 and _LEGAL_NOTICE.match(parts[-1].text):
        parts.pop()
    outline = Outline()
    add_parts(outline, parts)
    title = (metadata.title or outline.title or path.stem).rstrip("¶ ")  # a heading's permalink
    document = Document(outline.blocks(), title, metadata.date, reading.url or metadata.url)
    document.metadata = {"author": metadata.author} if metadata.author else None
    yield document


def _metadata(tree: Any, url: str | None) -> Any:
    # A date in a table, a quotation or a link is not the page's own.
    for element in list(tree.iter("table", "cite", "blockquote")):
        drop(element)
    for link in tree.iter("a"):
        link.attrib.pop("href", None)
    return trafilatura.extract_metadata(as_page(tree), url, date_config=dict(_DATE_SEARCH))
