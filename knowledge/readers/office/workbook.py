"""The rows of XLSX sheets, as Excel shows them."""

import datetime
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from knowledge.documents import ReadContext
from knowledge.readers.archives import open_archive, stream_xml
from knowledge.readers.grid import spread
from knowledge.readers.office.drawings import Drawings
from knowledge.readers.office.flow import Run, Shift, flattened, joined_runs
from knowledge.readers.office.formulas import Calculator
from knowledge.readers.office.number_formats import BUILT_IN, general, shown_number
from knowledge.readers.office.package import (
    Element,
    Omissions,
    Package,
    attribute,
    is_on,
    is_true,
    number,
    without_namespaces,
)
from knowledge.readers.office.sheet_xml import Area, Stored, arrangement, stored_rows
from knowledge.readers.office.symbols import is_symbol_font, shown_symbols
from knowledge.readers.tables import Row, Sheet

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}


class _Font(NamedTuple):
    struck: bool = False
    shift: Shift = ""
    symbols: str = ""  # its name, if it is a symbol font


class _Style(NamedTuple):
    number_format: str = ""
    font: _Font = _Font()


_Text = str | list[tuple[str, _Font | None]]  # plain, or runs that may have their own font


def read_sheets(path: Path, reading: ReadContext, *, keep_hidden: bool = False) -> Iterator[Sheet]:
    """Each visible sheet. `keep_hidden` is for callers that must not miss a hidden or struck row."""
    with open_archive(path, streamed=True) as archive:
        workbook = _Workbook(path, Package(archive), keep_hidden)
        yield from workbook.sheets()
    reading.warnings += workbook.omissions.messages()
    if cells := workbook.uncalculated:
        reading.warnings.append(
            f"has formulas without values ({cells:,}, from {workbook.first_uncalculated}), which were left "
            "empty; open it in a spreadsheet program and save it"
        )


class _Workbook:
    def __init__(self, path: Path, package: Package, keep_hidden: bool) -> None:
        self.omissions = Omissions()
        self.uncalculated, self.first_uncalculated = 0, ""
        self._package, self._keep_hidden = package, keep_hidden
        self._part, self._root = package.main("workbook", "an XLSX workbook")
        self._styles = _styles(package.related_xml(self._part, "styles"))
        self._strings = list(self._shared_strings())
        self._calculator = Calculator(path, package)
        # A script that writes formulas gives each a 0, and asks for them to be calculated on opening.
        self._zeros_are_placeholders = is_true(attribute(self._root.find("calcPr"), "fullCalcOnLoad"))
        is_1904 = is_true(attribute(self._root.find("workbookPr"), "date1904"))
        self._epoch = datetime.datetime(1904, 1, 1) if is_1904 else datetime.datetime(1899, 12, 30)

    def sheets(self) -> Iterator[Sheet]:
        metadata = self._package.metadata()
        for sheet in self._root.iterfind("sheets/sheet"):
            part, name = self._package.target(self._part, sheet), sheet.get("name", "")
            if sheet.get("state", "visible") != "visible":
                self.omissions["hidden sheet"] += 1
            elif part is None:
                self.omissions["missing sheet"] += 1
            else:
                self.omissions["comment"] += len(
                    self._package.related_xml(part, "comments").findall("*/comment")
                )
                yield Sheet(name, self._rows(part, name), metadata, self._text_boxes(part))

    def _shared_strings(self) -> Iterator[_Text]:
        for part in self._package.related(self._part, "sharedStrings"):
            with self._package.archive.open(self._package.member(part)) as file:
                for item in stream_xml(file, "{*}si"):
                    is_plain = len(item) == 1 and not len(item[0])
                    yield _unescaped(item[0].text) if is_plain else _text(without_namespaces(item))

    def _rows(self, part: str, name: str) -> Iterator[Row]:
        merges, filters, hidden_columns = arrangement(self._package, part)
        merges.sort(reverse=True)
        open_merges: list[tuple[Area, list[str]]] = []
        left_out: set[int] = set()
        last_line = 0
        for line, is_hidden, stored in stored_rows(self._package, part):
            cells = [""] * (max(cell.column for cell in stored) + 1) if stored else []
            for cell in stored:
                try:
                    cells[cell.column] = self._shown(cell, part, name, line)
                except (ValueError, IndexError):  # no number, or no such string
                    self.omissions["damaged cell"] += 1
            while merges and merges[-1].top <= line:
                area = merges.pop()
                if area.top == line and area.left < len(cells) and cells[area.left]:
                    open_merges.append((area, spread(cells[area.left], area.right - area.left + 1)))
            open_merges = [merge for merge in open_merges if merge[0].bottom >= line]
            for area, texts in open_merges if any(cells) else ():
                cells += [""] * (area.left - len(cells))
                cells[area.left : area.left + len(texts)] = texts
            if line > last_line + 1 or not stored:
                yield last_line + 1, ()
            last_line = line
            if self._keep_hidden:
                yield line, cells
            # A filter is a passing view of the table, and Excel's own sums count the rows that it hides.
            elif is_hidden and not any(area.top < line <= area.bottom for area in filters):
                self.omissions["hidden row"] += any(cells)
            elif any(cells):
                if hidden_columns:
                    left_out.update(cell.column for cell in stored if cell.column in hidden_columns)
                    cells = [cell for column, cell in enumerate(cells) if column not in hidden_columns]
                yield line, cells
        self.omissions["hidden column"] += len(left_out)

    def _shown(self, cell: Stored, part: str, sheet: str, line: int) -> str:
        style = self._styles[cell.style] if 0 <= cell.style < len(self._styles) else _Style()
        if cell.is_formula and self._is_uncalculated(cell):
            calculated = self._calculator.value(part, line, cell.column)
            if calculated is None:
                self.uncalculated += 1
                self.first_uncalculated = self.first_uncalculated or f"{sheet} row {line}"
                return ""
            cell = calculated
        value = cell.value or ""
        text: _Text
        if cell.inline is not None:
            text = _text(cell.inline)
        elif cell.kind == "s":
            text = self._strings[int(value)]
        elif cell.kind == "n" and value.strip():
            amount = float(value)
            text = (
                shown_number(amount, style.number_format, self._epoch)
                if style.number_format
                else general(amount)
            )
        elif cell.kind == "b":
            text = "TRUE" if is_true(value) else "FALSE"
        else:  # a formula's text, an error such as #N/A, or an ISO date
            text = (
                value.removesuffix("Z").removesuffix("T00:00:00") if cell.kind == "d" else _unescaped(value)
            )
        if isinstance(text, str) and not any(style.font):
            return text
        return self._styled([(text, None)] if isinstance(text, str) else text, style.font)

    def _is_uncalculated(self, cell: Stored) -> bool:
        if not cell.value:
            return cell.kind != "str" or self._zeros_are_placeholders
        return self._zeros_are_placeholders and cell.value == "0"

    def _styled(self, runs: list[tuple[str, _Font | None]], cell_font: _Font) -> str:
        shown = []
        for text, own_font in runs:
            font = cell_font if own_font is None else own_font
            if font.struck and not self._keep_hidden:
                self.omissions["struck-out phrase"] += bool(text.strip())
            else:
                shown.append(
                    Run(
                        shown_symbols(text, font.symbols, self.omissions) if font.symbols else text,
                        font.shift,
                    )
                )
        return joined_runs(shown)

    def _text_boxes(self, part: str) -> list[tuple[int, str]]:
        """Each with the row that it lies over."""
        boxes = []
        for drawing in self._package.related(part, "drawing"):
            reader = Drawings(self._package, drawing, self.omissions)
            for anchor in self._package.xml(drawing):
                text = flattened(piece for body in anchor.iter("txBody") for piece in reader.paragraphs(body))
                boxes += [(number(anchor.findtext("from/row")) + 1, text)] if text else []
        return boxes


def _styles(root: Element) -> list[_Style]:
    codes = BUILT_IN | {
        number(one.get("numFmtId")): one.get("formatCode", "") for one in root.iterfind("numFmts/numFmt")
    }
    fonts = dict(enumerate(map(_font, root.iterfind("fonts/font"))))
    return [
        _Style(codes.get(number(style.get("numFmtId")), ""), fonts.get(number(style.get("fontId")), _Font()))
        for style in root.iterfind("cellXfs/xf")
    ]


def _font(element: Element) -> _Font:
    name = attribute(element.find("name")) or attribute(element.find("rFont"))
    shift = _SHIFTS.get(attribute(element.find("vertAlign")), "")
    return _Font(is_on(element.find("strike")), shift, name if is_symbol_font(name) else "")


def _text(item: Element) -> _Text:
    """A string, without the phonetic guide that Japanese ones carry."""
    runs = [
        (_unescaped(run.findtext("t")), None if (font := run.find("rPr")) is None else _font(font))
        for run in item.iterfind("r")
    ]
    return runs or _unescaped(item.findtext("t"))


def _unescaped(text: str | None) -> str:
    if not text or "_x" not in text:
        return text or ""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).replace("\r\n", "\n")
