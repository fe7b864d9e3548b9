"""A worksheet's XML, streamed, since a sheet may be far larger than memory allows as a tree."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from knowledge.readers.archives import stream_xml
from knowledge.readers.office.package import Element, Package, is_true, number, without_namespaces

MAX_COLUMNS = 16_384
_RANGE = r"""\bref=["']\$?([A-Z]{1,3})\$?(\d{1,7}):\$?([A-Z]{1,3})\$?(\d{1,7})["']"""
_MERGE = re.compile(rf"mergeCell [^<>]{{0,50}}?{_RANGE}".encode())
_FILTER = re.compile(rf"autoFilter [^<>]{{0,200}}?{_RANGE}[^<>]{{0,200}}(?<!/)>".encode())
_COLUMN = re.compile(rb"col [^<>]{0,300}")
_HIDDEN = re.compile(rb"""\bhidden=["'](?:1|true)""")
_GROUPED = re.compile(rb"""\boutlineLevel=["'][1-9]""")
_CHUNK_BYTES = 1 << 22


class Stored(NamedTuple):
    """A cell as the file has it."""

    column: int  # from 0
    kind: str  # "n" for a number, "s" for the index of a shared string, and so on
    value: str | None
    style: int
    is_formula: bool
    inline: Element | None


class Area(NamedTuple):
    """Rows count from 1 and columns from 0; both ends are included."""

    top: int
    left: int
    bottom: int
    right: int


class Arrangement(NamedTuple):
    merges: list[Area]
    filters: list[Area]  # that are in use
    hidden_columns: set[int]


def stored_rows(package: Package, part: str) -> Iterator[tuple[int, bool, list[Stored]]]:
    """Each row's number, whether it is hidden rather than folded into a group, and its cells with content."""
    line = 0
    with package.archive.open(package.member(part)) as file:
        for row in stream_xml(file, "{*}row"):
            line, column, cells = number(row.get("r"), line + 1), -1, []
            for cell in row:
                place = cell.get("r")
                column = _column(place.rstrip("0123456789")) if place else column + 1
                value, is_formula, inline = None, False, None
                for child in cell:
                    name = str(child.tag)[-2:]
                    if name in ("}v", "v"):
                        value = child.text
                    elif name == "is":
                        inline = without_namespaces(child)
                    else:
                        is_formula |= name in ("}f", "f")
                if (value or is_formula or inline is not None) and 0 <= column < MAX_COLUMNS:
                    cells.append(
                        Stored(
                            column,
                            cell.get("t", "n"),
                            value,
                            number(style) if (style := cell.get("s")) else 0,
                            is_formula,
                            inline,
                        )
                    )
            yield line, is_true(row.get("hidden")) and not number(row.get("outlineLevel")), cells


def arrangement(package: Package, part: str) -> Arrangement:
    """Merges and filters are listed after the rows that need them, so the bytes are searched first."""
    found = Arrangement([], [], set())
    for name in (part, *package.related(part, "table")):
        with package.archive.open(package.member(name)) as file:
            rest = b""
            while chunk := file.read(_CHUNK_BYTES):
                text, bracket, rest = (rest[-1000:] + chunk).rpartition(b"<")
                rest = bracket + rest
                found.merges.extend(map(_area, _MERGE.findall(text)))
                found.filters.extend(map(_area, _FILTER.findall(text)))
                for column in _COLUMN.findall(text):
                    if _HIDDEN.search(column) and not _GROUPED.search(column):
                        ends = [int(end) for end in re.findall(rb"""\bm(?:in|ax)=["'](\d{1,5})""", column)]
                        found.hidden_columns.update(range(min(ends, default=1) - 1, max(ends, default=0)))
    return found


def _area(corners: tuple[bytes, ...]) -> Area:
    left, top, right, bottom = map(bytes.decode, corners)
    return Area(int(top), _column(left), int(bottom), min(_column(right), MAX_COLUMNS - 1))


@functools.lru_cache(maxsize=MAX_COLUMNS)
def _column(letters: str) -> int:
    return functools.reduce(lambda total, letter: total * 26 + ord(letter) - 64, letters[:4].upper(), 0) - 1
