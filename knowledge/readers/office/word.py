"""DOCX, as Word shows it with tracked changes accepted."""

import email
import email.policy
import io
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers import extension, is_supported, read_documents
from knowledge.readers.archives import open_archive
from knowledge.readers.grid import spread
from knowledge.readers.office.counters import numeral
from knowledge.readers.office.drawings import Drawings
from knowledge.readers.office.flow import Flow, Grid, Paragraph, Piece, Run, flattened, plain, table_pieces
from knowledge.readers.office.package import (
    Element,
    Omissions,
    Package,
    attribute,
    is_on,
    is_true,
    number,
    outermost,
)
from knowledge.readers.office.word_runs import Runs, is_prompt
from knowledge.readers.office.word_styles import Numbering, Styles, is_set, own_properties
from knowledge.readers.outline import Outline
from knowledge.readers.scripts import note_mark

_CONTENTS_STYLE = re.compile(r"toc \d|toc heading|table of figures", re.IGNORECASE)
_NOTE_NUMERALS = {"footnote": "decimal", "endnote": "lowerRoman"}
_MAX_NESTING = 3  # of documents embedded in each other
_MAX_COLUMNS = 64


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    outline, omissions = Outline(), Omissions()
    with open_archive(path) as archive:
        package = Package(archive)
        Flow(outline).extend(_Reader(package, omissions).document())
        metadata = package.metadata()
    reading.warnings += omissions.messages()
    title = outline.title or metadata.get("title") or path.stem
    yield Document(outline.blocks(), title, url=reading.url, metadata=metadata)


class _Reader:
    def __init__(self, package: Package, omissions: Omissions, nesting: int = 0) -> None:
        self._package, self._omissions, self._nesting = package, omissions, nesting
        self._part, self._root = package.main("document", "DOCX")
        self._styles = Styles(package.related_xml(self._part, "styles"))
        self._numbering = Numbering(package.related_xml(self._part, "numbering"))
        self._settings = package.related_xml(self._part, "settings")
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTE_NUMERALS
            for note in package.related_xml(self._part, f"{kind}s")
        }
        self._note_counts = Counter[str]()
        self._note_formats = {kind: self._note_format(kind) for kind in _NOTE_NUMERALS}
        self._drawings = Drawings(package, self._part, omissions)
        omissions["comment"] += len(package.related_xml(self._part, "comments"))

    def document(self) -> Iterator[Piece]:
        return self._pieces(self._root)

    def _pieces(self, parent: Element) -> Iterator[Piece]:
        asides: list[Piece] = []
        reader = Runs(self._styles, self._omissions, lambda node: self._anchor(node, asides))
        runs: list[Run] = []
        for block in _blocks(parent):
            if block.tag != "p":
                yield from [Paragraph(runs)] if runs else ()
                runs = []
                yield from self._table(block) if block.tag == "tbl" else self._chunk(block)
                continue
            own = own_properties(block.find("pPr"))
            style = self._styles[own.get("pStyle", "Normal")] | own
            if _CONTENTS_STYLE.fullmatch(style["name"]):  # it only repeats the headings, with page numbers
                continue
            runs += reader.of(block, style)
            reader.end_paragraph()
            mark = block.find("pPr/rPr")
            if mark is not None and any(change.tag in ("del", "moveFrom") for change in mark):
                continue  # its end was deleted, so it runs on into the next
            if runs or asides or not is_set(style | own_properties(mark), "vanish"):
                marker, depth = self._numbering.next_marker(style) if "numId" in style else ("", 0)
                level = 0 if style["name"].casefold() == "title" else number(style.get("outlineLvl"), 9) + 1
                yield Paragraph(
                    runs, marker, depth, level if level < 10 else None, style["name"], asides.copy()
                )
            runs = []
            asides.clear()
        yield from [Paragraph(runs, asides=asides)] if runs or asides else ()

    def _anchor(self, node: Element, asides: list[Piece]) -> str:
        """Read a note or drawing into `asides`, to follow its paragraph, and give the mark that it leaves."""
        kind = node.tag.removesuffix("Reference")
        if kind in _NOTE_NUMERALS:
            mark = ""
            if not is_true(attribute(node, "customMarkFollows")):
                style, start = self._note_formats[kind]
                mark = note_mark(numeral(start + self._note_counts[kind], style))
                self._note_counts[kind] += 1
            if (note := self._notes.pop((kind, attribute(node, "id")), None)) is not None:
                asides.append(plain(f"{mark} {flattened(self._pieces(note))}"))
            return mark
        if not is_true(attribute(node.find("*/docPr"), "hidden")):
            asides += self._drawing(node)
        return ""

    def _note_format(self, kind: str) -> tuple[str, int]:
        given = {
            setting.tag: attribute(setting)
            for setting in (
                *self._settings.iterfind(f"{kind}Pr/*"),
                *self._root.iterfind(f"body/sectPr/{kind}Pr/*"),
            )
        }
        return given.get("numFmt", _NOTE_NUMERALS[kind]), number(given.get("numStart"), 1)

    def _drawing(self, parent: Element) -> Iterator[Piece]:
        for node in outermost(parent, "txbxContent", "graphicData", "OLEObject"):
            if node.tag == "txbxContent":
                yield from self._pieces(node)
            elif node.tag == "OLEObject":
                self._omissions["embedded object"] += 1
            else:
                yield from self._drawings.graphic(node)
                yield from self._drawing(node)

    def _table(self, table: Element) -> Iterable[Piece]:
        rows: list[list[str]] = []
        contents: list[list[list[Piece]]] = []
        header_rows = 0
        for row in outermost(table, "tr"):
            if row.find("trPr/del") is not None:
                continue
            header_rows += header_rows == len(rows) and is_on(row.find("trPr/tblHeader"))
            above = rows[-1] if rows else []
            cells = [""] * min(number(attribute(row.find("trPr/gridBefore"))), _MAX_COLUMNS)
            contents.append([])
            for cell in outermost(row, "tc"):
                across = max(1, min(number(attribute(cell.find("tcPr/gridSpan"))), _MAX_COLUMNS))
                if _continues(cell, "vMerge") and len(cells) < len(above):
                    cells += [*above[len(cells) : len(cells) + across], *[""] * across][:across]
                    contents[-1].append([])
                elif _continues(cell, "hMerge") and cells:
                    cells += spread(cells[-1], across + 1)[1:]
                else:
                    contents[-1].append(list(self._pieces(cell)))
                    cells += spread(flattened(contents[-1][-1]), across)
            rows.append(cells)
            self._package.allowance.spend(sum(map(len, cells)) // 10)  # merged cells repeat their text
        return table_pieces(
            Grid(rows, header_rows or None, attribute(table.find("tblPr/tblCaption"))), contents
        )

    def _chunk(self, chunk: Element) -> list[Piece]:
        """Content in another format, which Word takes in when it opens the file."""
        part = self._package.target(self._part, chunk)
        content = self._package.read(part) if part else b""
        try:
            if not content.startswith(b"PK\3\4"):
                return list(_foreign_pieces(content, extension(part or "")))
            if self._nesting < _MAX_NESTING:
                package = Package(zipfile.ZipFile(io.BytesIO(content)), self._package.allowance)
                return list(_Reader(package, self._omissions, self._nesting + 1).document())
        except (UserError, zipfile.BadZipFile, SyntaxError):  # lxml raises a SyntaxError
            self._package.allowance.spend(0)  # raises if the limit was the cause
        self._omissions["embedded document"] += 1
        return []


def _foreign_pieces(content: bytes, suffix: str) -> Iterator[Piece]:
    if suffix in (".mht", ".mhtml"):
        page = email.message_from_bytes(content, policy=email.policy.default).get_body(("html", "plain"))
        content, suffix = page.get_content().encode("utf-8-sig") if page else b"", ".html"
    elif content.startswith(b"{\\rtf"):
        suffix = ".rtf"
    elif content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and suffix != ".xml":
        suffix = ".html"
    if not content or not is_supported(f"chunk{suffix}"):
        raise UserError("is of no kind that is read")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"chunk{suffix}")
        path.write_bytes(content)
        for document in read_documents(path, ReadContext()):
            yield from document.blocks


def _blocks(parent: Element) -> Iterator[Element]:
    for node in outermost(parent, "p", "tbl", "altChunk", "sdt", "del", "moveFrom"):
        if node.tag == "sdt":
            yield from () if is_prompt(node) else _blocks(node)
        elif node.tag not in ("del", "moveFrom"):
            yield node


def _continues(cell: Element, merge: str) -> bool:
    mark = cell.find(f"tcPr/{merge}")
    return mark is not None and attribute(mark) != "restart"
