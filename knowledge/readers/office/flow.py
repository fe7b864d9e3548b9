"""Word processors know only runs and paragraphs. Here runs become text, and paragraphs become blocks."""

import itertools
import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from knowledge.blocks import LIST_ITEM
from knowledge.documents import Block
from knowledge.readers.outline import Outline
from knowledge.readers.scripts import subscript, superscript
from knowledge.readers.tables import add_table, table_entries

Shift = Literal["", "raised", "lowered"]

_MONOSPACED = re.compile(
    r"courier|consol|\bmono\b|menlo|monaco|cascadia|source code|fira code", re.IGNORECASE
)
_CODE_STYLE = re.compile(r"\b(?:source ?)?code(?: ?block)?\b(?! of)|preformatted|verbatim", re.IGNORECASE)
_BOLD_HEADING_LEVEL = 20  # below every heading that has a style
_BOLD_HEADING_CHARACTERS = 80
_QUESTION_CHARACTERS = 200


class Run(NamedTuple):
    text: str
    shift: Shift = ""
    bold: bool = False
    monospaced: bool = False


class Paragraph(NamedTuple):
    runs: Sequence[Run]
    marker: str = ""  # its automatic number, or "-" for a bullet
    depth: int = 0  # in its list
    heading_level: int | None = None
    style: str = ""  # the name
    asides: Sequence["Piece"] = ()  # the notes and text boxes that it anchors

    def text(self) -> str:
        text = joined_runs(self.runs).strip()
        return f"{self.marker} {text}" if self.marker and text else text

    def is_bold(self) -> bool:
        return all(run.bold for run in self.runs if run.text.strip())


class Grid(NamedTuple):
    rows: list[list[str]]
    header_rows: int | None = None
    name: str = ""


Piece = Paragraph | Grid | Block  # a block is from embedded content that another reader has read


def plain(text: str, marker: str = "", depth: int = 0) -> Paragraph:
    return Paragraph([Run(text)], marker, depth)


def is_monospaced(font: str) -> bool:
    return bool(font and _MONOSPACED.search(font))


def joined_runs(runs: Iterable[Run]) -> str:
    parts = [""]
    for shift, group in itertools.groupby((run for run in runs if run.text), key=lambda run: run.shift):
        text = "".join(run.text for run in group)
        parts.append(
            superscript(text, parts[-1]) if shift == "raised" else subscript(text) if shift else text
        )
    return "".join(parts)


def flattened(pieces: Iterable[Piece]) -> str:
    """The text of a cell or a note, which may hold lists and tables of its own."""
    lines = []
    for piece in pieces:
        if isinstance(piece, Grid):
            lines += [entry.text for entry in table_entries(enumerate(piece.rows), "", piece.header_rows)]
        elif isinstance(piece, Block):
            lines.append(piece.text)
        else:
            lines += [piece.text(), flattened(piece.asides)]
    return "\n".join(filter(None, lines))


def table_pieces(grid: Grid, contents: Sequence[Sequence[Sequence[Piece]]]) -> list[Piece]:
    """A table, or its content if it only arranges the page. `contents` has the pieces in each row's cells."""
    is_one_column = all(len(row) < 2 for row in contents)
    if is_one_column or (len(contents) == 1 and any(len(cell) > 1 for cell in contents[0])):
        return [piece for row in contents for cell in row for piece in cell]
    if grid.header_rows is None:
        bold = [[_is_bold(cell) for cell in row if _has_text(cell)] for row in contents]
        grid = grid._replace(header_rows=_header_rows([cells for cells in bold if len(cells) > 1]))
    return [grid]


def _has_text(pieces: Sequence[Piece]) -> bool:
    return any(
        not isinstance(piece, Paragraph) or any(run.text.strip() for run in piece.runs) for piece in pieces
    )


def _is_bold(pieces: Sequence[Piece]) -> bool:
    return all(isinstance(piece, Paragraph) and piece.is_bold() for piece in pieces)


def _header_rows(bold: list[list[bool]]) -> int | None:
    """What bold type says: that a header runs across the top, or that names run down the side."""
    if len(bold) > 1 and all(bold[0]) and not all(map(all, bold)):
        return 1
    return 0 if len(bold) > 1 and all(cells == [True, False] for cells in bold) else None


class Flow:
    """Adds pieces to an outline, gathering items into lists, lines into code, and answers under questions."""

    def __init__(self, outline: Outline, *, bold_headings: bool = True) -> None:
        self._outline = outline
        self._bold_headings = bold_headings
        self._kind: Literal["list", "code", "paragraph"] = "paragraph"
        self._lines: list[str] = []
        self._asides: list[Piece] = []
        self._caption = self._embedded_heading = ""

    def extend(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, Grid):
                self.flush()
                rows = ((None, cells) for cells in piece.rows)
                add_table(self._outline, rows, piece.name or self._caption, piece.header_rows)
                self._caption = ""
            elif isinstance(piece, Block):
                self._add_block(piece)
            else:
                self._add(piece)
        self.flush()

    def flush(self) -> None:
        lines, asides = self._lines, self._asides
        self._lines, self._asides = [], []
        text = "\n".join(lines).strip("\n")
        self._outline.add(self._kind, textwrap.dedent(text) if self._kind == "list" else text)
        if asides:
            Flow(self._outline, bold_headings=False).extend(asides)

    def _add_block(self, block: Block) -> None:
        self.flush()
        if block.heading != self._embedded_heading:
            self._embedded_heading = block.heading
            self._outline.heading(_BOLD_HEADING_LEVEL, block.heading)
        self._outline.add(block.kind, block.text, None, block.table, block.cells)

    def _add(self, paragraph: Paragraph) -> None:
        text = paragraph.text()
        is_code = bool(_CODE_STYLE.search(paragraph.style)) or all(
            run.monospaced for run in paragraph.runs if run.text.strip()
        )
        if not text:
            if self._kind == "code" and self._lines:
                self._lines.append("")
        elif (level := self._heading_level(paragraph, text, is_code)) is not None:
            self.flush()
            self._outline.heading(level, text.removeprefix("- "))
        elif is_code and not paragraph.marker:
            self._gather("code", joined_runs(paragraph.runs).rstrip())
        elif paragraph.marker or (LIST_ITEM.match(text) and "\n" not in text):
            self._gather("list", "  " * paragraph.depth + " ".join(text.split()))
        else:
            self._add_prose(re.sub(r"[ \t]+", " ", text))
        self._asides += paragraph.asides
        if text:
            self._caption = text[:200] if paragraph.style.casefold() in ("caption", "table") else ""

    def _add_prose(self, text: str) -> None:
        question = self._lines[0] if self._kind == "paragraph" and self._lines else ""
        if _is_question(question) and not _is_question(text):
            self._lines = []
            self._outline.add("definition", f"{question}\n{text}")
        else:
            self.flush()
            self._kind, self._lines = "paragraph", [text]

    def _gather(self, kind: Literal["list", "code"], line: str) -> None:
        if kind != self._kind:
            self.flush()
        self._kind = kind
        self._lines.append(line)

    def _heading_level(self, paragraph: Paragraph, text: str, is_code: bool) -> int | None:
        """Many writers use no styles, and set a heading in bold on a line of its own."""
        if paragraph.heading_level is not None:
            return paragraph.heading_level
        is_plain = not (is_code or paragraph.marker or paragraph.style.casefold() in ("caption", "table"))
        is_label = len(text) <= _BOLD_HEADING_CHARACTERS and not re.search(r"[.!:;,。]$|[:\n\t]|[$£€%]", text)
        return (
            _BOLD_HEADING_LEVEL
            if self._bold_headings and is_plain and is_label and paragraph.is_bold()
            else None
        )


def _is_question(text: str) -> bool:
    return text.endswith(("?", "？")) and len(text) <= _QUESTION_CHARACTERS and "\n" not in text
