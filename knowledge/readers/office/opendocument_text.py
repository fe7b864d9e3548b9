"""The paragraphs, lists, tables and frames that OpenDocument's texts, slides and sheets are all made of."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from knowledge.errors import UserError
from knowledge.readers.grid import Cell, on_grid
from knowledge.readers.office.equations import mathml_equation
from knowledge.readers.office.flow import (
    Grid,
    Paragraph,
    Piece,
    Run,
    flattened,
    is_monospaced,
    plain,
    table_pieces,
)
from knowledge.readers.office.opendocument_styles import Properties, Styles, shift
from knowledge.readers.office.package import (
    Element,
    Omissions,
    Package,
    attribute,
    is_true,
    number,
    outermost,
)
from knowledge.readers.office.symbols import has_private_symbols, is_symbol_font, shown_symbols
from knowledge.readers.scripts import note_mark

# Deleted text, declarations, descriptions of pictures, and a table of contents, which only repeats headings.
_NOT_SHOWN = frozenset(
    [
        "tracked-changes",
        "forms",
        "table-of-content",
        "title",
        "desc",
        "number",
        "ruby-text",
        "binary-data",
        "script",
    ]
)
_SHAPES = frozenset(["frame", "custom-shape", "g", "rect", "ellipse", "caption"])
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
_WHITESPACE = re.compile(r"[ \t\r\n]+")
_MAX_REPEATS = 100


class TextReader:
    def __init__(self, package: Package, styles: Styles, omissions: Omissions) -> None:
        self._package, self._styles, self._omissions = package, styles, omissions
        self._heading_counts: list[int] = []
        self._list_counts: dict[str, list[int]] = {}  # by a list's id, and by its style for the latest

    def pieces(self, nodes: Iterable[Element], inherited: Properties | None = None) -> Iterator[Piece]:
        for node in nodes:
            if node.tag in ("p", "h"):
                yield self._paragraph(node, inherited or {})
            elif node.tag == "list":
                yield from self._outer_list(node)
            elif node.tag == "table":
                yield from self._table(node)
            elif node.tag in ("object", "object-ole"):
                yield from self._object(node)
            elif node.tag == "annotation":
                self._omissions["comment"] += 1
            elif node.tag == "section" and attribute(node, "display") == "none":
                self._omissions["hidden section"] += 1
            elif node.tag not in _NOT_SHOWN:
                yield from self.pieces(node, inherited)

    def _paragraph(self, node: Element, inherited: Properties) -> Paragraph:
        style = inherited | self._styles.of(node, "paragraph")
        asides: list[Piece] = []
        runs = list(self._runs(node, style, asides))
        name = style.get("name", "")
        if node.tag == "p":
            return Paragraph(runs, heading_level=0 if name == "Title" else None, style=name, asides=asides)
        level, marker = min(max(number(attribute(node, "outline-level"), 1), 1), 10), ""
        if node.getparent().tag != "list-item" and not is_true(attribute(node, "is-list-header")):
            self._heading_counts = [*self._heading_counts, *[0] * level][:level]
            restarts = is_true(attribute(node, "restart-numbering"))
            marker = self._styles.marker(
                "", self._heading_counts, number(attribute(node, "start-value"), 1) if restarts else None
            )
        return Paragraph(runs, marker, 0, level, name, asides)

    def _runs(self, parent: Element, style: Properties, asides: list[Piece]) -> Iterator[Run]:
        yield self._run(_WHITESPACE.sub(" ", parent.text or ""), style)
        for node in parent:
            if node.tag == "s":
                yield self._run(" " * min(number(attribute(node, "c"), 1), _MAX_REPEATS), style)
            elif node.tag in _CHARACTERS:
                yield self._run(_CHARACTERS[node.tag], style)
            elif node.tag == "note" and not _absence(style):
                mark = note_mark(node.findtext("note-citation") or "*")
                asides.append(plain(f"{mark} {flattened(self.pieces(node.iterfind('note-body')))}"))
                yield Run(mark, bold=style.get("font-weight") == "bold")
            elif node.tag == "frame" and (formula := self._formula(node)):
                yield self._run(formula, style)
            elif node.tag in _SHAPES or node.tag == "annotation":
                asides += self.pieces([node])
            elif node.tag == "hidden-text" and is_true(attribute(node, "is-hidden")):
                self._omissions["hidden phrase"] += 1
            elif node.tag != "note" and (node.tag not in _NOT_SHOWN or node.tag == "title"):
                yield from self._runs(node, style | self._styles.of(node, "text"), asides)
            yield self._run(_WHITESPACE.sub(" ", node.tail or ""), style)

    def _run(self, text: str, style: Properties) -> Run:
        if not text or not style:
            return Run(text)
        if kind := _absence(style):
            self._omissions[kind] += bool(text.strip())
            return Run("")
        font = re.sub(r"(?<=[a-z])\d$", "", style.get("font-name", ""))  # "Symbol1" is Symbol declared again
        if is_symbol_font(font) or has_private_symbols(text):
            text = shown_symbols(text, font, self._omissions)
        return Run(text, shift(style), style.get("font-weight") in ("bold", "700"), is_monospaced(font))

    def _outer_list(self, node: Element) -> Iterator[Piece]:
        first = next(node.iter("p", "h"), None)
        name = attribute(node, "style-name") or self._styles.of(first, "paragraph").get(
            "list-style-name", "-"
        )
        continued = attribute(node, "continue-list") or (
            name if is_true(attribute(node, "continue-numbering")) else None
        )
        counts = self._list_counts.get(continued, []) if continued else []
        self._list_counts[name] = self._list_counts[attribute(node, "id")] = counts
        return self._list(node, name, counts, 1)

    def _list(self, node: Element, name: str, counts: list[int], depth: int) -> Iterator[Piece]:
        for item in node:
            has_marker = item.tag == "list-item"
            for child in item:
                if child.tag == "list":
                    has_marker = False  # an item that opens with a list only holds it
                    yield from self._list(child, name, counts, depth + 1)
                elif has_marker and child.tag in ("p", "h"):
                    has_marker, start = False, attribute(item, "start-value")
                    counts[:] = [*counts, *[0] * depth][:depth]
                    marker = self._styles.marker(name, counts, number(start, 1) if start else None)
                    yield self._paragraph(child, {})._replace(marker=marker, depth=depth - 1)
                else:
                    yield from self.pieces([child])

    def _table(self, table: Element) -> list[Piece]:
        rows, contents = [], []
        for row in outermost(table, "table-row"):
            cells: list[Cell] = []
            contents.append([list(self.pieces(cell)) for cell in row.iterfind("table-cell")])
            for cell, pieces in zip(row.iterfind("table-cell"), contents[-1], strict=True):
                across, down, times = (
                    min(number(attribute(cell, f"number-{name}"), 1), _MAX_REPEATS)
                    for name in ("columns-spanned", "rows-spanned", "columns-repeated")
                )
                text = flattened(pieces)
                self._package.allowance.spend((len(text) // 10 + 1) * (abs(across * down * times) - 1))
                cells += [Cell(text, across, down)] * times
            rows.append(cells)
        header_rows = len(table.findall("table-header-rows/table-row"))
        return table_pieces(Grid(list(on_grid(rows)), header_rows or None), contents)

    def _embedded(self, node: Element | None) -> Element | None:
        """The content of a <draw:object>, which has a folder of its own in the file."""
        if node is None or not attribute(node, "href"):
            return node
        try:
            return self._package.xml(posixpath.normpath(f"{attribute(node, 'href')}/content.xml"))
        except UserError:
            self._package.allowance.spend(0)  # raises if the limit was the cause
            return None

    def _formula(self, frame: Element) -> str:
        content = self._embedded(frame.find("object"))
        return "" if content is None else "".join(map(mathml_equation, content.iter("math")))

    def _object(self, node: Element) -> Iterator[Piece]:
        content = self._embedded(node) if node.tag == "object" else None
        chart = None if content is None else content.find(".//body/chart/chart")
        if chart is not None:
            title = flattened(self.pieces(chart.iterfind("title/p")))
            yield plain(title)
            for grid in self.pieces(chart.iterfind("table")):
                yield grid._replace(name=title) if isinstance(grid, Grid) else grid
        elif formula := self._formula(node.getparent()):
            yield plain(formula)
        else:
            self._omissions["embedded object"] += 1


def _absence(style: Properties) -> str:
    """Why text in this style is left out, if it is."""
    if style.get("text-line-through-style", "none") != "none":
        return "struck-out phrase"
    return "hidden phrase" if style.get("display") == "none" else ""
