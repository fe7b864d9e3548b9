"""AsciiDoc, as its rendered page shows it. Also the older forms, which git's manual is written in."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Document, ReadContext
from knowledge.readers.asciidoc_text import Attributes
from knowledge.readers.decoding import read_text
from knowledge.readers.lines import MAX_NESTING, Lines
from knowledge.readers.markup import parse_html, tree_parts
from knowledge.readers.parts import Part, definition_parts, document_from, list_part, ordinal
from knowledge.readers.tables import Cell, on_grid

_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*?)(?: =+)?")
_UNDERLINE = re.compile(r"([=\-~^])\1{2,}")
_DELIMITER = re.compile(r"([-.=*_+/])\1{3,}|--|[|,]={3,}|```.*")
_BLOCK_ATTRIBUTES = re.compile(r"\[(?:\[[^\]]*\]|(?:[\w.#%,\"][^\]]*)?)\]")
_BLOCK_TITLE = re.compile(r"\.[^.\s].*")
_UNSHOWN = re.compile(r"//(?!//).*|(?:image|video|audio|toc|include)::\S*\[.*\]|'{3,}|<{3,}|\+")
_ITEM = re.compile(
    r" *(?:(?P<bullet>\*{1,5}|-)|(?P<dots>\.{1,5})|(?P<number>\d{1,9})\.|<(?P<callout>\d+)>) +(?=\S)"
)
_TERM = re.compile(r" *(?P<term>\S.{0,400}?)(?<!:)(?P<colons>:{2,4}|;;)(?: +|$)")
_CELL = re.compile(r"(?:(?<!\S)(?:(\d{0,3})(?:\.(\d{1,3}))?([+*]))?[<^>]?(?:\.[<^>])?[adehlms]?)?(?<!\\)\|")
_ADMONITIONS = ("NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION")
_AUTHOR = re.compile(r"([^\W\d][\w.'-]*(?: [\w.'-]+){0,2})(?: <.*>)?(?:;.*)?")


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    yield read_document(read_text(path, reading.options.encoding), path, reading)


def read_document(text: str, path: Path, reading: ReadContext) -> Document:
    parser = _Parser()
    parts = parser.parts(Lines.of(text))
    if "\ninclude::" in text:
        reading.warnings.append("includes other files, which were not read as part of it")
    values = parser.attributes.values
    names = {"author": "author", "revdate": "date", "revnumber": "version"}
    return document_from(parts, path, reading, {names[key]: values[key] for key in names if key in values})


class _Parser:
    def __init__(self) -> None:
        self.attributes = Attributes()
        self._plain = self.attributes.plain

    def parts(self, lines: Lines) -> list[Part]:
        found: list[Part] = []
        while lines.skip_blanks():
            found += self._block(lines, ())
        return found

    def _block(self, lines: Lines, open_lists: tuple[str, ...]) -> list[Part]:
        """The next block with its title. `open_lists` has the kinds of marker of the lists around it."""
        style, title = "", []
        while line := lines.peek():
            if _BLOCK_ATTRIBUTES.fullmatch(line):
                style = style if line.startswith("[[") else line[1:-1]
            elif _BLOCK_TITLE.fullmatch(line):
                title = [Part("paragraph", self._plain(line[1:]), lines.number)]
            elif not self._skip_unshown(lines):
                break
            else:
                continue
            lines.take()
        parts = self._untitled(lines, style, open_lists) if lines.peek() else []
        if title and parts and parts[0].kind == "table":
            return [parts[0]._replace(text=title[0].text)]
        label = [Part("paragraph", style.title(), parts[0].line)] if parts and style in _ADMONITIONS else []
        return [] if style == "comment" else title + label + parts

    def _skip_unshown(self, lines: Lines) -> bool:
        if _UNSHOWN.fullmatch(lines.peek()):
            return bool(lines.take())
        return self.attributes.take_directive(lines)

    def _untitled(self, lines: Lines, style: str, open_lists: tuple[str, ...]) -> list[Part]:
        line, number = lines.peek(), lines.number
        is_code = style.partition(",")[0] in ("source", "listing", "literal", "verse", "synopsis")
        if _DELIMITER.fullmatch(line):
            return self._delimited(lines, style, is_code)
        if not open_lists and (heading := self._heading(lines)):
            return heading
        if not is_code and _marker_kind(line) and len(open_lists) < MAX_NESTING:
            return self._list(lines, style, open_lists)
        text = self._running_text(lines, lines.take(), in_list=bool(open_lists))
        if is_code or line.startswith(" "):
            text = self._plain(text) if style in ("verse", "synopsis") else text
            return [Lines(text.split("\n"), number).as_code()]
        return [Part("paragraph", self._plain(text), number)]

    def _heading(self, lines: Lines) -> list[Part]:
        line, below, number = lines.peek(), lines.peek(1), lines.number
        if match := _HEADING.fullmatch(line):
            level, title = len(match[1]), match[2]
        elif _UNDERLINE.fullmatch(below) and abs(len(below) - len(line)) <= 2 and not line.endswith(":"):
            level, title = "=-~^".index(below[0]) + 1, line
        else:
            return []
        lines.take(1 if match else 2)
        if level == 1 and match and (author := _AUTHOR.fullmatch(lines.peek())) and author[1].istitle():
            self.attributes.values.setdefault("author", author[1])
        return [Part("heading", self._plain(title), number, level)]

    def _running_text(self, lines: Lines, first: str, *, in_list: bool) -> str:
        own = [first]
        while (line := lines.peek()) and not (
            _DELIMITER.fullmatch(line) or _BLOCK_ATTRIBUTES.fullmatch(line)
        ):
            if line == "+" or (in_list and _marker_kind(line)):
                break
            if not self._skip_unshown(lines):
                own.append(lines.take())
        return "\n".join(own)

    def _delimited(self, lines: Lines, style: str, is_code: bool) -> list[Part]:
        opening = lines.take()
        inner = lines.take_until("```" if opening.startswith("`") else opening)
        if opening[0] in "|,":
            return [self._table(inner, style, is_csv=opening[0] == "," or "csv" in style)]
        if is_code or (opening[0] in "-.`" and opening != "--"):
            code = inner.as_code()
            return [code._replace(text=self.attributes.filled(code.text)) if "attributes" in style else code]
        if opening[0] == "+":
            number, code = inner.number, inner.as_code()
            return [part._replace(line=number) for part in tree_parts(parse_html(code.text))]
        return [] if opening[0] == "/" else self.parts(inner)

    def _list(self, lines: Lines, style: str, open_lists: tuple[str, ...]) -> list[Part]:
        kind = _marker_kind(lines.peek())
        start = re.search(r"start=\"?(\d{1,9})", style)
        count = int(start[1]) - 1 if start else 0
        numbering = "1aiAI"[len(kind) - 1] if kind.startswith(".") else "1"
        numbering = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i"}.get(style, numbering)
        items, terms, definitions = [], [], []
        while lines.skip_blanks() and _marker_kind(lines.peek()) == kind:
            number, line = lines.number, lines.take()
            match = _ITEM.match(line) or _TERM.match(line)
            assert match
            content = self._item(lines, line[match.end() :], number, (*open_lists, kind))
            if match.re is _ITEM:
                count = int(match["number"] or match["callout"] or count + 1)
                items.append(("-" if match["bullet"] else f"{ordinal(count, numbering)}.", content))
                continue
            terms.append(self._plain(match["term"]))
            if content:
                definitions += definition_parts(", ".join(terms), number, content)
                terms = []
        return list_part(items) + definitions + definition_parts(", ".join(terms), lines.number - 1, [])

    def _item(self, lines: Lines, first: str, number: int, open_lists: tuple[str, ...]) -> list[Part]:
        if not first:  # a description may begin further down
            lines.skip_blanks()
            number = lines.number
        text = "\n".join(map(str.strip, self._running_text(lines, first, in_list=True).split("\n"))).strip()
        content = [Part("paragraph", self._plain(text), number)] if text else []
        while lines.skip_blanks():
            kind = _marker_kind(lines.peek())
            if lines.peek() == "+":
                lines.take()
                if _marker_kind(lines.peek()) in open_lists:
                    break
            elif kind in open_lists or not (kind or lines.peek().startswith(" ")):
                if not (lines.peek().startswith("[[") and _marker_kind(lines.peek(1)) in open_lists):
                    break
                lines.take()
                continue
            content += self._block(lines, open_lists)
        return content

    def _table(self, lines: Lines, style: str, *, is_csv: bool) -> Part:
        code = lines.as_code()
        top = code.line or 1
        if is_csv:
            records = csv.reader(code.text.splitlines(keepends=True), skipinitialspace=True)
            return Part("table", "", top, rows=[(top + records.line_num - 1, cells) for cells in records])
        cells = list(self._cells(code.text, top))
        width = _column_count(style) or sum(cell.across for line, cell in cells if line == cells[0][0])
        numbers, rows = _rows(cells, width)
        has_header = ("header" in style and "noheader" not in style) or bool(re.match(r".*\n\n", code.text))
        has_header = has_header and ("header" in style or numbers[1:2] != [top + 1])
        grid = list(zip(numbers, on_grid(rows), strict=True))
        return Part("table", "", top, rows=grid, header_rows=1 if has_header else None)

    def _cells(self, text: str, line: int) -> Iterator[tuple[int, Cell]]:
        _, *pieces = _CELL.split(text)
        for across, down, operator, content in zip(*[iter(pieces)] * 4, strict=True):
            shown = " ".join(self._plain(content.replace("\\|", "|")).split())
            if operator == "*":
                yield from [(line, Cell(shown))] * int(across or 1)
            else:
                yield line, Cell(shown, int(across or 1) or 1, int(down or 1) or 1)
            line += content.count("\n")


def _marker_kind(line: str) -> str:
    """What the items of one list have in common, or "" if the line opens no item."""
    if item := _ITEM.match(line):
        return item["bullet"] or item["dots"] or ("1" if item["number"] else "<")
    term = _TERM.match(line) if ("::" in line or ";;" in line) and not line.startswith("//") else None
    return term["colons"] if term else ""


def _column_count(style: str) -> int:
    columns = re.search(r"""cols=(?:["']([^"']*)|([^,]*))""", style)
    specifiers = re.split("[,;]", columns[1] or columns[2] or "") if columns else []
    if len(specifiers) == 1 and specifiers[0].isdecimal():
        return int(specifiers[0][:3])
    return sum(int(repeat[1]) if (repeat := re.match(r" *(\d{1,3})\*", one)) else 1 for one in specifiers)


def _rows(cells: list[tuple[int, Cell]], width: int) -> tuple[list[int], list[list[Cell]]]:
    """Cells come one after another, and a row ends when it is full."""
    numbers: list[int] = []
    rows: list[list[Cell]] = []
    hanging: dict[int, int] = {}  # by row: how many of its columns the cells above it take
    filled = width
    for line, cell in cells:
        if filled >= width:
            filled = hanging.pop(len(rows), 0)
            numbers.append(line)
            rows.append([])
        rows[-1].append(cell)
        filled += cell.across
        for below in range(len(rows), len(rows) + cell.down - 1):
            hanging[below] = hanging.get(below, 0) + cell.across
    return numbers, rows
