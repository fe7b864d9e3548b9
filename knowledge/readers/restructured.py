"""reStructuredText, as Sphinx would show it.

docutils would stop at every Sphinx directive, and would run `include`.
"""

import csv
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from knowledge.documents import Document, ReadContext
from knowledge.readers.decoding import read_text
from knowledge.readers.grid import Continued
from knowledge.readers.lines import Lines
from knowledge.readers.parts import Part, definition_parts, document_from, list_part, one_line
from knowledge.readers.scripts import note_mark, subscript, superscript

_RULE = re.compile(r"""([=\-~^"'`#*+_:.])\1+""")
_SIMPLE_BORDER = re.compile(r"=+( +=+)+")
_GRID_BORDER = re.compile(r"\+([-=]+\+)+")
_ITEM = re.compile(r"(?:([-*+•])|\(?(\d{1,9}|#|[a-z])[.)]) +(?=\S)")
_FIELD = re.compile(r":([^:`]+):(?: +|$)")
_OPTION = re.compile(r"(--?\w\S*(?: \S+){0,6})  +(?=\S)")
_DIRECTIVE = re.compile(r"\.\. +(?:([\w:-]+) ?::|\[([#*]?[\w.-]*)\])(?: +|$)")
_SUBSTITUTION = re.compile(r"^\.\. \|([^|\n]+)\| replace:: (.{1,500})$", re.MULTILINE)
_INLINE = re.compile(
    r"``(?P<literal>.{1,500}?)``|\\(?P<escaped>.)|\|(?P<name>[^|\s][^|]{0,80})\|_{0,2}"
    r"|(?::(?P<role>[\w:-]{1,30}):)?`[~!]?(?P<label>[^`]+?)(?:\s<[^`<>]*>)?`_{0,2}"
    r"|(?<![\w*])(?P<stars>\*\*?)(?P<stressed>[^\s*](?:[^*]*[^\s*])?)(?P=stars)(?![\w*])"
    r"| ?\[(?P<note>[#*]?[\w.-]*)\]_",
    re.DOTALL,
)
_CODE = {
    "code",
    "code-block",
    "sourcecode",
    "doctest",
    "testcode",
    "math",
    "parsed-literal",
    "productionlist",
}
_UNSHOWN = {
    *("toctree", "index", "image", "raw", "highlight", "meta", "contents", "role", "default-role", "todo"),
    *(
        "module",
        "currentmodule",
        "sectionauthor",
        "moduleauthor",
        "testsetup",
        "testcleanup",
        "tabularcolumns",
    ),
}
_WRAPPERS = {"only", "container", "figure", "rst-class"}  # whose argument is not shown
_LABELS = {
    **{
        name: f"{name.title()}:"
        for name in ("note", "tip", "hint", "warning", "caution", "important", "danger")
    },
    "seealso": "See also:",
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
}


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    yield read_document(read_text(path, reading.options.encoding), path, reading)


def read_document(text: str, path: Path, reading: ReadContext) -> Document:
    parser = _Parser(dict(_SUBSTITUTION.findall(text)))
    document = document_from(parser.parts(Lines.of(text)), path, reading, parser.fields)
    if parser.has_includes:
        reading.warnings.append("includes other files, which were not read as part of it")
    return document


class _Parser:
    def __init__(self, substitutions: dict[str, str]) -> None:
        self.fields: dict[str, str] = {}
        self.has_includes = False
        self._substitutions = substitutions
        self._levels: dict[tuple[str, bool], int] = {}  # in the order in which their rules first appear

    def parts(self, lines: Lines) -> list[Part]:
        found: list[Part] = []
        while lines.skip_blanks():
            found += self._next_parts(lines)
        return found

    def _next_parts(self, lines: Lines) -> list[Part]:
        line, number = lines.peek(), lines.number
        if heading := self._heading(lines):
            return [heading]
        if line.startswith(" "):
            return self.parts(lines.take_indented())
        if _SIMPLE_BORDER.fullmatch(line) or _GRID_BORDER.fullmatch(line):
            return [self._table(lines)]
        if _RULE.fullmatch(line) and len(line) > 3:
            lines.take()
            return []
        if line == ".." or line.startswith(".. "):
            return self._directive(lines)
        if _ITEM.match(line):
            return list_part(self._items(lines))
        if field := _FIELD.match(line):
            value = one_line(self.parts(lines.take_indented(field.end())))
            if len(self._levels) < 2 and field[1].lower() in ("author", "authors", "date", "version"):
                self.fields.setdefault(field[1].lower(), value)
            return [Part("paragraph", f"{self._plain(field[1])}: {value}", number)] if value else []
        if option := _OPTION.match(line):
            return definition_parts(option[1], number, self.parts(lines.take_indented(option.end())))
        if line.startswith(">>> "):
            return [Part("code", "\n".join(lines.take_while(bool)), number)]
        if lines.peek(1).startswith(" ") and not line.endswith("::"):
            term = self._plain(lines.take())
            return definition_parts(term, number, self.parts(lines.take_indented()))
        return self._paragraph(lines)

    def _heading(self, lines: Lines) -> Part | None:
        is_overlined = bool(_RULE.fullmatch(lines.peek())) and lines.peek() == lines.peek(2)
        title, rule = lines.peek(is_overlined), lines.peek(is_overlined + 1)
        if not title or not _RULE.fullmatch(rule) or len(rule) < min(len(title), 3):
            return None
        number = lines.number + is_overlined
        lines.take(2 + is_overlined)
        level = self._levels.setdefault((rule[0], is_overlined), len(self._levels))
        return Part("heading", self._plain(title), number, level)

    def _paragraph(self, lines: Lines) -> list[Part]:
        number = lines.number
        own = [lines.take(), *lines.take_while(lambda line: line[:1].strip())]
        text = "\n".join(line.removeprefix("| ") for line in own)
        if not text.endswith("::"):
            return [Part("paragraph", self._plain(text), number)]
        lead_in = text[:-2].rstrip() + ":" * bool(text[-3:-2].strip())
        return [Part("paragraph", self._plain(lead_in), number), lines.take_indented().as_code()]

    def _items(self, lines: Lines) -> Iterator[tuple[str, list[Part]]]:
        count, bullets = 0, set()
        while lines.skip_blanks() and (item := _ITEM.match(lines.peek())):
            bullets.add(item[1])
            if len(bullets) > 1:
                return
            count = int(item[2]) if (item[2] or "").isdecimal() else count + 1
            marker = "-" if item[1] else f"{count if item[2] == '#' else item[2]}."
            yield marker, self.parts(lines.take_indented(item.end()))

    def _directive(self, lines: Lines) -> list[Part]:
        number, match = lines.number, _DIRECTIVE.match(lines.peek())
        body = lines.take_indented(match.end() if match else 2)
        name = (match[1] or "").lower() if match else ""
        self.has_includes |= name in ("include", "literalinclude")
        if not match or name in (*_UNSHOWN, "include", "literalinclude"):  # a comment or a link's target
            return []
        if not name or name in _LABELS:
            label = _LABELS.get(name) or note_mark(match[2].lstrip("#") or "*")
            if "version" in label:
                version, _, remark = body.take().partition(" ")
                body.put_back(remark)
                label = f"{label} {version}:"
            first, *rest = self.parts(body) or [Part("paragraph", "", number)]
            if first.kind != "paragraph":
                return [Part("paragraph", label, number), first, *rest]
            return [first._replace(text=f"{label} {first.text}".strip()), *rest]
        argument = " ".join(
            body.take_while(lambda line: line and not _FIELD.match(line)) if body.peek() else []
        )
        body.take(not argument and not body.peek())
        options = dict(map(_option, body.take_while(_FIELD.match)))
        if name in _CODE:
            return [Part("code", argument, number), body.as_code()] if name == "math" else [body.as_code()]
        if name in ("list-table", "csv-table"):
            rows = list(self._listed_rows(body) if name == "list-table" else _csv_rows(body, options, number))
            return [Part("table", self._plain(argument), number, rows=rows)]
        return definition_parts(
            "" if name in _WRAPPERS else self._plain(argument, name), number, self.parts(body)
        )

    def _listed_rows(self, body: Lines) -> Iterator[tuple[int, list[str]]]:
        while body.skip_blanks():
            number, item = body.number, _ITEM.match(body.peek())
            row = body.take_indented(item.end() if item else 0)
            cells = [one_line(parts) for _, parts in self._items(row)]
            yield number, [*cells, *filter(None, [one_line(self.parts(row))])]

    def _table(self, lines: Lines) -> Part:
        top_number, border = lines.number, lines.take()
        is_grid = "+" in border
        starts = [match.start() for match in re.finditer("[-=]+", border)]
        rows: list[tuple[int, list[list[str]]]] = []
        after_border = True
        while lines and (lines.peek() or not (after_border or is_grid)):
            number, line = lines.number, lines.take()
            if not line.strip(" +-="):
                after_border = after_border or bool(line)
                continue
            cells = [line[start:end].strip(" |+") for start, end in pairwise([0, *starts[1:], len(line)])]
            if is_grid and "-+" in line and "|" in line and rows:  # a border that a cell reaches down through
                pairs = zip(rows[-1][1], cells, strict=True)
                rows.append((number + 1, [[] if set(new) == {"-"} else old for old, new in pairs]))
                continue
            if after_border or (cells[0] and not is_grid):
                rows.append((number, [[] for _ in cells]))
            cells = _joined_spans(line, starts, cells) if is_grid else cells
            for pieces, cell in zip(rows[-1][1], cells, strict=True):
                pieces.append(cell)
            after_border = False
        return Part("table", "", top_number, rows=[(number, self._cell_texts(row)) for number, row in rows])

    def _cell_texts(self, row: list[list[str]]) -> list[str]:
        texts: list[str] = []
        for pieces in row:
            is_spanned = texts and any(isinstance(piece, Continued) for piece in pieces)
            texts.append(Continued(texts[-1]) if is_spanned else self._plain(" ".join(filter(None, pieces))))
        return texts

    def _plain(self, text: str, directive: str = "") -> str:
        """Text without its inline markup. The argument of most directives is a signature, which has none."""
        if directive not in ("", "admonition", "topic", "sidebar", "rubric", "table"):
            return text
        return _INLINE.sub(self._shown, text)

    def _shown(self, match: re.Match[str]) -> str:
        if match["name"]:
            return self._substitutions.get(match["name"], match[0])
        if match["note"] is not None:
            return note_mark(match["note"].lstrip("#") or "*")
        role, label = match["role"] or "", match["label"]
        if role in ("sup", "superscript"):
            return superscript(label, match.string[max(0, match.start() - 3) : match.start()].rstrip("\\ "))
        if role in ("sub", "subscript"):
            return subscript(label)
        if role in ("pep", "rfc"):
            return f"{role.upper()} {label}"
        if role in ("strike", "del"):
            return ""
        return match["literal"] or label or match["stressed"] or (match["escaped"] or "").strip()


def _joined_spans(line: str, starts: list[int], cells: list[str]) -> list[str]:
    """Where a line has no bar between two columns, one cell spans both."""
    bars = [start for start in starts if line[start - 1 : start] == "|"]
    if len(bars) == len(starts):
        return cells
    spans = {first: line[first:last].strip(" |") for first, last in pairwise([*bars, len(line)])}
    return [spans.get(start, Continued()) for start in starts]


def _option(line: str) -> tuple[str, str]:
    name, _, value = line[1:].partition(":")
    return name, value.strip()


def _csv_rows(body: Lines, options: dict[str, str], number: int) -> Iterator[tuple[int, list[str]]]:
    if options.get("header"):
        yield number, next(csv.reader([options["header"]], skipinitialspace=True))
    code = body.as_code()
    rows = csv.reader(code.text.splitlines(keepends=True), skipinitialspace=True)
    yield from (((code.line or number) + rows.line_num - 1, cells) for cells in rows)
