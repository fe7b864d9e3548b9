"""DOCX. Walks the XML, since python-docx's own text skips text boxes, content controls and insertions."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
import lxml.etree
from docx.oxml.ns import qn

from knowledge.documents import Document, ReadContext
from knowledge.readers.archives import check_archive, parse_xml
from knowledge.readers.outline import Outline
from knowledge.readers.tables import table_facts

_PARAGRAPH, _TABLE, _ROW, _CELL, _TEXT, _VALUE = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t", "w:val"))
_SYMBOLS = {
    qn("w:tab"): " ",
    qn("w:br"): "\n",
    qn("w:cr"): "\n",
    qn("w:noBreakHyphen"): "-",
    _PARAGRAPH: "\n",
}
# Text that was deleted or moved away, and the second copy of a text box that is kept for old readers.
_NOT_SHOWN = qn("w:del"), qn("w:moveFrom"), "{*}Fallback"
_HEADING_STYLE = re.compile(r"heading (\d)|title", re.IGNORECASE)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    check_archive(path)
    file = docx.Document(str(path))
    levels = {
        style.style_id: int(match[1] or 0)
        for style in file.styles
        if (match := _HEADING_STYLE.fullmatch(style.name or ""))
    }
    outline = Outline()
    _add_blocks(outline, file.element.body, levels)
    sections = outline.blocks()
    for relation in file.part.rels.values():
        kind = relation.reltype.rpartition("/")[2]
        if kind in ("footnotes", "endnotes"):
            notes = Outline(kind)
            _add_blocks(notes, parse_xml(relation.target_part.blob), {})
            sections += notes.blocks()
    yield Document(sections, outline.title or file.core_properties.title or path.stem, url=reading.url)


def _add_blocks(outline: Outline, root: Any, levels: dict[str, int]) -> None:
    lxml.etree.strip_elements(root, *_NOT_SHOWN)
    for block in _outermost(root, _PARAGRAPH, _TABLE):
        if block.tag == _TABLE:
            for fact in table_facts(_table_rows(block)):
                outline.paragraph(fact)
        elif (style := _property(block, "w:pPr", "w:pStyle")) in levels:
            outline.heading(levels[style], _text(block))
        else:
            outline.paragraph(_text(block))


def _table_rows(table: Any) -> Iterator[list[str]]:
    """Rows on the table's grid. A cell merged downwards is repeated, so that each row stands alone."""
    above: list[str] = []
    for row in _outermost(table, _ROW):
        cells: list[str] = []
        for cell in _outermost(row, _CELL):
            continues = _property(cell, "w:tcPr", "w:vMerge") in ("", "continue") and len(cells) < len(above)
            cells.append(above[len(cells)] if continues else _text(cell))
            cells += [""] * (min(int(_property(cell, "w:tcPr", "w:gridSpan") or 1), 64) - 1)
        yield cells
        above = cells


def _outermost(parent: Any, *tags: str) -> Iterator[Any]:
    for child in parent:
        if child.tag in tags:
            yield child
        else:
            yield from _outermost(child, *tags)


def _property(element: Any, group: str, name: str) -> Any:
    found = element.find(f"{qn(group)}/{qn(name)}")
    return None if found is None else found.get(_VALUE, "")


def _text(element: Any) -> str:
    nodes = element.iter(_TEXT, *_SYMBOLS)
    return "".join(node.text or "" if node.tag == _TEXT else _SYMBOLS[node.tag] for node in nodes).strip()
