"""Rich Text Format, by version 1.9.1 of its specification."""

import dataclasses
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.decoding import known_encoding
from knowledge.readers.parts import Part, document_from, list_part
from knowledge.readers.scripts import note_mark, subscript, superscript
from knowledge.readers.tables import Cell, on_grid

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<brace>[{}])|[\r\n]+"
    rb"|(?P<text>(?:[^\\{}\r\n]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)|\\(?P<symbol>.?)",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)")
_CHARACTERS = {
    **{"line": "\n", "tab": " ", "emdash": "—", "endash": "–", "bullet": "•", "emspace": " ", "enspace": " "},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "~": " ", "_": "-"},
}
_UNSHOWN = {
    *("colortbl", "pict", "objdata", "fldinst", "annotation", "xe", "tc", "nonshppict", "shprslt", "sp"),
    *("header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf", "nonesttables"),
}
_PLACES = {"fonttbl", "stylesheet", "info", "title", "author", "listtext", "pntext", "footnote"}
_SHOWN_IF_KNOWN = {"shpinst", "footnote"}  # after \*, any other word marks a group to skip
_CODE_PAGES = {
    **{77: "mac_roman", 128: "cp932", 129: "cp949", 134: "gbk", 136: "cp950", 161: "cp1253", 162: "cp1254"},
    **{
        163: "cp1258",
        177: "cp1255",
        178: "cp1256",
        186: "cp1257",
        204: "cp1251",
        222: "cp874",
        238: "cp1250",
    },
    2: "symbol",
}
_SYMBOL_FONT = str.maketrans("abgdelmprstwDSW£³±´¸¹»®·", "αβγδελμπρστωΔΣΩ≤≥±×÷≠≈→•")
_MAX_GROUPS = 1000


@dataclasses.dataclass(slots=True)
class _Format:
    """What a group inherits, and gives back when it closes."""

    place: str = "body"
    font: int = 0
    shift: str = ""  # "super" or "sub"
    unseen: frozenset[str] = frozenset()  # the words that strike or hide the text
    fallback_length: int = 1  # of what follows a Unicode character for the sake of old programs
    style: int = 0
    heading_level: int = 0
    list_level: int = 0
    in_table: bool = False


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    content = path.read_bytes()
    if not content.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{\\rtf"):
        raise UserError("is damaged, or is not RTF; save it again")
    parser = _Parser()
    if not parser.parse(content):
        reading.warnings.append("is cut short; what is there was read")
    yield document_from(parser.body.finish(), path, reading, parser.properties)


class _Body:
    """Gathers paragraphs into lists and tables."""

    def __init__(self) -> None:
        self.notes: list[Part] = []
        self.merges: list[set[str]] = [set()]  # for each cell of the row, and for the one being defined
        self._parts: list[Part] = []
        self._items: list[tuple[int, str, str]] = []  # level, marker, text
        self._rows: list[list[str]] = []
        self._cells: list[list[str]] = [[]]

    def add_paragraph(self, text: str, marker: str, level: int, format: _Format) -> None:
        if format.in_table:
            self._cells[-1].append(text)
        elif text and marker and not level:
            self._end_table()
            is_number = any(map(str.isdigit, marker)) or marker.endswith((".", ")"))
            self._items.append((format.list_level, marker if is_number else "-", text))
        elif text or self._rows:
            self._end_list()
            self._end_table()
            self._parts.append(
                Part("heading", f"{marker} {text}", level=level) if level else Part("paragraph", text)
            )

    def end_cell(self, text: str) -> None:
        self._end_list()
        self._cells[-1].append(text)
        self._cells.append([])

    def end_row(self) -> None:
        cells: list[Cell] = []
        for column, pieces in enumerate(self._cells[:-1]):
            merges = self.merges[column] if column < len(self.merges) else ()
            if "clmrg" in merges and cells:
                cells[-1] = cells[-1]._replace(across=cells[-1].across + 1)
            elif "clvmrg" in merges and self._rows and column < len(self._rows[-1]):
                cells.append(Cell(self._rows[-1][column]))
            else:
                cells.append(Cell(" ".join(filter(None, pieces))))
        self._rows += on_grid([cells])
        self._cells = [self._cells[-1]]

    def finish(self) -> list[Part]:
        if any(map(any, self._cells)):  # the last row was never ended
            self._cells.append([])
            self.end_row()
        self._end_list()
        self._end_table()
        return self._parts + self.notes

    def _end_list(self) -> None:
        if self._items:
            items = (
                (f"{'  ' * level}{marker}", [Part("paragraph", text)]) for level, marker, text in self._items
            )
            self._parts += list_part(items)
            self._items = []

    def _end_table(self) -> None:
        if self._rows:
            self._parts.append(Part("table", "", rows=[(None, cells) for cells in self._rows]))
            self._rows = []


class _Parser:
    def __init__(self) -> None:
        self.body = _Body()
        self.properties: dict[str, str] = {}
        self._format = _Format()
        self._runs: dict[str, list[tuple[str, str]]] = {}  # by place: each run's shift and text
        self._code_page = "cp1252"
        self._font_pages: dict[int, str] = {}
        self._heading_styles: dict[int, int] = {}
        self._to_skip = 0

    def parse(self, content: bytes) -> bool:
        """Whether the file was whole."""
        outer: list[_Format] = []
        place, is_optional = 0, False
        while token := _TOKEN.match(content, place):
            place = token.end()
            if token["brace"] == b"{":
                if len(outer) > _MAX_GROUPS:
                    raise UserError(f"is damaged: its groups are nested more than {_MAX_GROUPS} deep")
                outer.append(self._format)
                self._format, self._to_skip = dataclasses.replace(self._format), 0
            elif token["brace"] and outer:
                self._leave(outer[-1])
                self._format, self._to_skip = outer.pop(), 0
            elif token["word"] == b"bin":
                place += max(0, int(token["number"] or 0))
            elif self._format.place == "unshown":
                continue
            elif token["text"]:
                self._add_bytes(token["text"])
            elif word := (token["word"] or token["symbol"] or b"").decode("latin-1"):
                if word in _UNSHOWN or (is_optional and word not in _SHOWN_IF_KNOWN):
                    self._format.place = "unshown"
                else:
                    self._obey(word, int(token["number"]) if token["number"] else None)
                is_optional = word == "*"
        self._end_paragraph()
        return not outer

    def _obey(self, word: str, number: int | None) -> None:
        format, value = self._format, number or 0
        if word in _CHARACTERS:
            self._add(_CHARACTERS[word])
        elif word == "u":
            self._add(chr(value % 65536))
            self._to_skip = format.fallback_length
        elif word in _PLACES:
            if word == "footnote":
                format.shift = ""
                self._add(note_mark(str(len(self.body.notes) + 1)))
            format.place = word
        elif word in ("par", "\n", "\r", "sect", "page", "nestcell"):
            self._end_paragraph() if format.place == "body" else self._add(" ")
        elif word in ("strike", "striked", "v", "deleted"):
            format.unseen = format.unseen - {word} if number == 0 else format.unseen | {word}
        elif word in ("super", "sub", "nosupersub", "up", "dn"):
            shift = {"up": "super", "dn": "sub", "nosupersub": ""}.get(word, word)
            format.shift = "" if number == 0 else shift
        elif word == "plain":
            format.shift, format.unseen, format.font = "", frozenset(), 0
        elif word == "pard":
            format.style, format.heading_level, format.list_level, format.in_table = 0, 0, 0, False
        elif word in ("f", "s", "uc"):
            setattr(format, {"f": "font", "s": "style", "uc": "fallback_length"}[word], max(0, value))
        elif word == "outlinelevel":
            format.heading_level = value + 1 if 0 <= value < 9 else 0
        elif word == "ilvl":
            format.list_level = min(max(value, 0), 8)
        elif word == "fcharset" and value in _CODE_PAGES:
            self._font_pages[format.font] = _CODE_PAGES[value]
        elif word == "ansicpg":
            self._code_page = known_encoding(f"cp{value}") or "cp1252"
        elif format.place == "body":
            self._obey_table(word)

    def _obey_table(self, word: str) -> None:
        if word == "intbl":
            self._format.in_table = True
        elif word == "trowd":
            self.body.merges = [set()]
        elif word in ("clmrg", "clvmrg"):
            self.body.merges[-1].add(word)
        elif word == "cellx":
            self.body.merges.append(set())
        elif word == "cell":
            self.body.end_cell(f"{self._take('listtext')} {self._take('body')}".strip())
        elif word == "row":
            self.body.end_row()
            self._format.in_table = False

    def _leave(self, outer: _Format) -> None:
        place = self._format.place
        if place == "stylesheet":
            if heading := re.match(r"heading (\d)", self._take(place), re.IGNORECASE):
                self._heading_styles[self._format.style] = int(heading[1])
        elif place != outer.place and place in ("title", "author"):
            self.properties[place] = self._take(place)
        elif place != outer.place and place == "footnote":
            mark = note_mark(str(len(self.body.notes) + 1))
            self.body.notes.append(Part("paragraph", f"{mark} {self._take(place)}"))

    def _add_bytes(self, escaped: bytes) -> None:
        content = _ESCAPE.sub(lambda escape: escape[2] or bytes([int(escape[1], 16)]), escaped)
        content, self._to_skip = content[self._to_skip :], max(0, self._to_skip - len(content))
        page = self._font_pages.get(self._format.font, self._code_page)
        if page == "symbol" and self._format.place == "body":
            self._add(content.decode("latin-1").translate(_SYMBOL_FONT))
        else:
            self._add(content.decode("cp1252" if page == "symbol" else page, "replace"))

    def _add(self, text: str) -> None:
        if not self._format.unseen:
            self._runs.setdefault(self._format.place, []).append((self._format.shift, text))

    def _take(self, place: str) -> str:
        pieces = [""]
        for shift, runs in itertools.groupby(self._runs.pop(place, ()), key=lambda run: run[0]):
            text = "".join(text for _, text in runs)
            pieces.append(
                superscript(text, pieces[-1]) if shift == "super" else subscript(text) if shift else text
            )
        # A character beyond 16 bits comes in two halves.
        text = "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return "\n".join(" ".join(line.split()) for line in text.strip().split("\n"))

    def _end_paragraph(self) -> None:
        level = self._format.heading_level or self._heading_styles.get(self._format.style, 0)
        marker = self._take("listtext") + self._take("pntext")
        self.body.add_paragraph(self._take("body"), marker, level, self._format)
