"""The rows of ODS sheets. The file holds each cell's text as it is shown."""

import copy
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import ReadContext
from knowledge.errors import UserError
from knowledge.readers.archives import stream_xml
from knowledge.readers.grid import spread
from knowledge.readers.office.flow import flattened
from knowledge.readers.office.opendocument import opened
from knowledge.readers.office.opendocument_styles import Styles
from knowledge.readers.office.opendocument_text import TextReader
from knowledge.readers.office.package import Element, Omissions, Package, number, without_namespaces
from knowledge.readers.office.sheet_xml import MAX_COLUMNS
from knowledge.readers.tables import Row, Sheet
from knowledge.rounding import rounded

_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_SHEET, _ROW, _COLUMN = (f"{_TABLE}table{part}" for part in ("", "-row", "-column"))
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")
_STYLES = f"{_OFFICE}automatic-styles"


def read_sheets(path: Path, reading: ReadContext, *, keep_hidden: bool = False) -> Iterator[Sheet]:
    """Each visible sheet. `keep_hidden` is for callers that must not miss a hidden row."""
    omissions = Omissions()
    with (
        opened(path, streamed=True) as (package, styles, metadata),
        package.archive.open(package.member("content.xml")) as file,
    ):
        for sheet, nodes in itertools.groupby(stream_xml(file, _STYLES, _ROW, _COLUMN), _sheet_of):
            if sheet is None:
                styles.learn(without_namespaces(copy.deepcopy(node)) for node in nodes if node.tag == _STYLES)
            elif sheet.getparent().tag == f"{_TABLE}dde-link":
                continue  # a copy of data from another program
            elif sheet.getparent().tag != f"{_OFFICE}spreadsheet":
                raise UserError("is not an OpenDocument spreadsheet; give it the right extension")
            elif styles.of(sheet, "table").get("display") == "false":
                omissions["hidden sheet"] += 1
            else:
                rows = _Rows(package, styles, omissions, keep_hidden).of(nodes)
                yield Sheet(sheet.get(f"{_TABLE}name", ""), rows, metadata)
    reading.warnings += omissions.messages()


def _sheet_of(node: Element) -> Element | None:
    return next(node.iterancestors(_SHEET), None)


class _Rows:
    def __init__(self, package: Package, styles: Styles, omissions: Omissions, keep_hidden: bool) -> None:
        self._package, self._styles, self._omissions, self._keep_hidden = (
            package,
            styles,
            omissions,
            keep_hidden,
        )
        self._text = TextReader(package, styles, omissions)
        self._columns: list[str] = []  # the default style of each one's cells
        self._hanging: dict[int, tuple[str, int]] = {}  # column: a merged cell's text, and its last row

    def of(self, nodes: Iterator[Element]) -> Iterator[Row]:
        line = 1
        hidden_columns: set[int] = set()
        left_out: set[int] = set()
        for node in nodes:
            # Rows that a filter hides, or that are folded into a group, still belong to the table.
            is_hidden = node.get(f"{_TABLE}visibility") == "collapse" and not self._keep_hidden
            is_hidden = is_hidden and not node.getparent().tag.endswith("-group")
            if node.tag == _COLUMN:
                first = len(self._columns)
                times = min(_count(node, "columns-repeated"), MAX_COLUMNS - first)
                self._columns += [node.get(f"{_TABLE}default-cell-style-name", "")] * times
                hidden_columns.update(range(first, first + times) if is_hidden else ())
                continue
            cells, times = self._cells(node, line), _count(node, "rows-repeated")
            if not cells:
                yield line, ()
            elif is_hidden:
                self._omissions["hidden row"] += times
            else:
                self._package.allowance.spend((times - 1) * (len(cells) + sum(map(len, cells))))
                if hidden_columns:
                    left_out.update(at for at, cell in enumerate(cells) if cell and at in hidden_columns)
                    cells = [cell for at, cell in enumerate(cells) if at not in hidden_columns]
                yield from ((line + repeat, cells) for repeat in range(times))
            line += times
        self._omissions["hidden column"] += len(left_out)

    def _cells(self, row: Element, line: int) -> list[str]:
        filled: dict[int, str] = {}
        column = 0
        for cell in row:
            times = min(_count(cell, "columns-repeated"), MAX_COLUMNS - column)
            if cell.tag == f"{_TABLE}table-cell" and (text := self._shown(cell, column)):
                across, down = _count(cell, "columns-spanned"), _count(cell, "rows-spanned")
                texts = spread(text, across) if across > 1 else [text] * times
                if len(texts) > 1:
                    self._package.allowance.spend(len(texts))
                filled.update(enumerate(texts, column))
                if down > 1:
                    self._hanging |= {at: (one, line + down - 1) for at, one in enumerate(texts, column)}
            column += times
        if filled and self._hanging:
            self._hanging = {at: held for at, held in self._hanging.items() if held[1] >= line}
            filled |= {at: text for at, (text, _) in self._hanging.items()}
        return [filled.get(at, "") for at in range(max(filled, default=-1) + 1)]

    def _shown(self, cell: Element, column: int) -> str:
        kind, value = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_OFFICE}value")
        if not len(cell) and not kind:
            self._omissions["uncalculated formula"] += f"{_TABLE}formula" in cell.attrib
            return ""
        default = self._columns[column] if column < len(self._columns) else ""
        style = (
            {}
            if self._keep_hidden
            else self._styles.named(cell.get(f"{_TABLE}style-name", default), "table-cell")
        )
        is_plain = len(cell) == 1 and cell[0].tag == f"{_TEXT}p" and not len(cell[0])
        if is_plain and "text-line-through-style" not in style and "text-position" not in style:
            text = cell[0].text or ""
        elif len(cell):
            text = flattened(self._text.pieces(without_namespaces(cell), style))
        else:  # a script may write the value alone
            text = value or cell.get(f"{_OFFICE}string-value") or cell.get(f"{_OFFICE}date-value") or ""
        if text and kind == "date" and (date := cell.get(f"{_OFFICE}date-value")):
            return (
                date[:10]
                if ":" not in text or "T00:00:00" in date
                else date[:19].replace("T", " ").removesuffix(":00")
            )
        if text and value and text != value and _NUMBER.fullmatch(value):
            return (
                value
                if text.startswith("###")
                else rounded(text, float(value) * (100 if kind == "percentage" else 1))
            )
        return text


def _count(node: Element, name: str) -> int:
    text = node.get(f"{_TABLE}number-{name}")
    return max(1, number(text)) if text else 1
