"""OpenDocument texts and presentations (ODT, ODP), and what spreadsheets share with them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.archives import open_archive
from knowledge.readers.office.flow import Flow, flattened
from knowledge.readers.office.opendocument_styles import Styles
from knowledge.readers.office.opendocument_text import TextReader
from knowledge.readers.office.package import (
    Element,
    Omissions,
    Package,
    attribute,
    named_properties,
    outermost,
)
from knowledge.readers.office.slides import Deck
from knowledge.readers.outline import Outline

_FURNITURE = ("header", "footer", "date-time", "page-number")
_PROPERTIES = {"initial-creator": "author", "creator": "last edited by", "creation-date": "created"}
_PROPERTIES |= {"date": "modified", "keyword": "keywords"} | {
    name: name for name in ("title", "subject", "description")
}


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    with opened(path) as (package, styles, metadata):
        content = package.xml("content.xml")
        styles.learn(outermost(content, "automatic-styles"))
        if (presentation := content.find("body/presentation")) is not None:
            deck = Deck()
            reader = TextReader(package, styles, deck.omissions)
            for page in presentation.iterfind("page"):
                _add_slide(deck, page, reader, styles)
            yield deck.document(path, reading, metadata)
            return
        if (text := content.find("body/text")) is None:
            raise UserError("is not an OpenDocument text or presentation; give it the right extension")
        outline, omissions = Outline(), Omissions()
        Flow(outline).extend(TextReader(package, styles, omissions).pieces(text))
    reading.warnings += omissions.messages()
    title = outline.title or metadata.get("title") or path.stem
    yield Document(outline.blocks(), title, url=reading.url, metadata=metadata)


@contextlib.contextmanager
def opened(path: Path, *, streamed: bool = False) -> Iterator[tuple[Package, Styles, dict[str, str]]]:
    """A file's parts, its shared styles and its metadata."""
    with open_archive(path, streamed=streamed) as archive:
        package, styles, names = Package(archive), Styles(), archive.namelist()
        if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
            raise UserError("is encrypted; save a copy without a password")
        if "styles.xml" in names:
            styles.learn(package.xml("styles.xml").iterfind("styles"))
        yield package, styles, _metadata(package.xml("meta.xml")) if "meta.xml" in names else {}


def _metadata(meta: Element) -> dict[str, str]:
    found = named_properties(
        (_PROPERTIES.get(field.tag, ""), field.text) for field in meta.iterfind("meta/*")
    )
    pages = attribute(meta.find("meta/document-statistic"), "page-count")
    return named_properties([("author", found.get("last edited by")), ("pages", pages)]) | found


def _add_slide(deck: Deck, page: Element, reader: TextReader, styles: Styles) -> None:
    shapes = [shape for shape in [*page, *page.iterfind("notes/*")] if shape.tag != "notes"]
    shapes = [shape for shape in shapes if attribute(shape, "class") not in _FURNITURE]
    title = next((shape for shape in shapes if attribute(shape, "class") == "title"), None)
    deck.add(
        "" if title is None else flattened(reader.pieces([title])).removeprefix("- "),
        (reader.pieces([shape]) for shape in shapes if shape is not title),
        hidden=styles.of(page, "drawing-page").get("visibility") == "hidden",
    )
