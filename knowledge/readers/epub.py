"""EPUB books, in reading order."""

import contextlib
import posixpath
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import lxml.etree

from knowledge.dates import parse_date
from knowledge.documents import Block, Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.archives import check_archive, parse_xml
from knowledge.readers.decoding import decode_markup
from knowledge.readers.markup import add_tree, parse_html
from knowledge.readers.outline import Outline


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    check_archive(path)
    with zipfile.ZipFile(path) as book:
        package_path = parse_xml(book.read("META-INF/container.xml")).find(".//{*}rootfile").get("full-path")
        package = parse_xml(book.read(package_path))
        members = {item.get("id"): item.get("href") for item in package.iterfind(".//{*}item")}
        encrypted = _encrypted_members(book)
        blocks: list[Block] = []
        for number, reference in enumerate(package.iterfind(".//{*}itemref"), 1):
            href = unquote(members.get(reference.get("idref"), ""))
            member = posixpath.normpath(posixpath.join(posixpath.dirname(package_path), href))
            if member in encrypted:
                raise UserError("is encrypted (DRM); use a copy without it")
            if member not in book.NameToInfo:
                reading.fail(f"section {number} is missing from the book")
                continue
            outline = Outline(f"section {number}")
            add_tree(outline, _chapter(book.read(member)))
            blocks += outline.blocks()
    document = Document(blocks, package.findtext(".//{*}title", "").strip() or path.stem, url=reading.url)
    authors = ", ".join(creator.text.strip() for creator in package.iterfind(".//{*}creator") if creator.text)
    document.metadata = {"author": authors} if authors else None
    with contextlib.suppress(UserError):
        document.date = parse_date(package.findtext(".//{*}date", ""))
    yield document


def _chapter(content: bytes) -> Any:
    try:
        # XHTML allows <title/>, which an HTML parser would leave open, so write such tags out first.
        html = lxml.etree.tostring(parse_xml(content), method="c14n").decode()
    except lxml.etree.LxmlError:
        html = decode_markup(content)
    return parse_html(html.replace("<br></br>", "<br>"))


def _encrypted_members(book: zipfile.ZipFile) -> set[str]:
    if "META-INF/encryption.xml" not in book.NameToInfo:
        return set()
    references = parse_xml(book.read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}
