"""Records from JSON Lines, JSON, CSV, TSV and spreadsheets, for corpora and batch input alike."""

import csv
import functools
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from knowledge.documents import ReadContext, ReadOptions
from knowledge.errors import UserError
from knowledge.readers import check_size, extension
from knowledge.readers.decoding import explained_decoding, open_text, read_text
from knowledge.readers.headers import is_telling_name
from knowledge.readers.json_records import Group, Record, field_key, json_groups, json_lines
from knowledge.readers.tables import Row, Sheet, Table, parse_table

MAX_RECORD_CHARACTERS = 50_000_000
_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*')  # a first line that Excel understands
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 500, 200_000
_INCH_MARK = re.compile(r'(?<![\w-])\d{1,3}(?:[./]\d+)?"')
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")


def read_records(path: str | Path, encoding: str | None = None) -> Iterator[Record]:
    """Stream a file's records; a bad one costs only itself. An unknown extension is read as JSON Lines."""
    path = Path(path)
    if is_table(path):
        for _, table in read_tables(path, encoding):
            yield from table_records(table)
    else:
        groups = [records for name, records in read_json(path, encoding) if name is not None]
        yield from itertools.chain(*groups)


def read_json(path: Path, encoding: str | None) -> list[Group]:
    """The records of a JSON or JSON Lines file, in the groups that it has them in."""
    if extension(path) == ".json" or _opens_an_array(path, encoding):
        check_size(path, path.stat().st_size)
        return json_groups(read_text(path, encoding))
    return [("", _streamed_json(path, encoding))]


def _streamed_json(path: Path, encoding: str | None) -> Iterator[Record]:
    with open_text(path, encoding, errors="surrogateescape") as file:
        yield from json_lines(_lines(file))


def _opens_an_array(path: Path, encoding: str | None) -> bool:
    """An array of objects often gets saved as .jsonl."""
    with open_text(path, encoding, errors="replace") as file:
        return _ARRAY_OF_OBJECTS.match(file.read(200)) is not None


def is_table(path: Path) -> bool:
    return extension(path) in (".csv", ".tsv", ".xlsx", ".xlsm", ".ods")


def read_tables(path: Path, encoding: str | None) -> Iterator[tuple[str | None, Table]]:
    """Each table in a file, with the name of its sheet if it has one."""
    for sheet in read_sheets(path, ReadContext(ReadOptions(encoding=encoding)), keep_hidden=True):
        yield sheet.name or None, parse_table(sheet.rows)


def read_sheets(path: Path, reading: ReadContext, *, keep_hidden: bool = False) -> Iterator[Sheet]:
    if extension(path) in (".csv", ".tsv"):
        with open_text(path, reading.options.encoding) as file:
            yield Sheet("", delimited_rows(file, "\t" if extension(path) == ".tsv" else ","))
    elif extension(path) == ".ods":
        from knowledge.readers.office import opendocument_sheets

        yield from opendocument_sheets.read_sheets(path, reading, keep_hidden=keep_hidden)
    else:
        from knowledge.readers.office import workbook

        yield from workbook.read_sheets(path, reading, keep_hidden=keep_hidden)


def table_records(table: Table) -> Iterator[Record]:
    keys = [field_key(name) for name in table.columns]
    for line, cells in table.rows:
        if any(cells[len(keys) :]):
            error = (
                f"has {len(cells)} cells under {len(keys)} columns; put quotes around cells with separators"
            )
            yield Record(line, {}, error)
            continue
        fields: dict[str, Any] = {}
        for key, cell in itertools.zip_longest(keys, cells[: len(keys)], fillvalue=""):
            if key:
                fields[key] = "\n\n".join(filter(None, (fields[key], cell))) if key in fields else cell
        yield Record(line, fields)


def _lines(file: TextIO) -> Iterator[str]:
    with explained_decoding(file.encoding):
        for number, line in enumerate(iter(functools.partial(file.readline, MAX_RECORD_CHARACTERS), ""), 1):
            if len(line) == MAX_RECORD_CHARACTERS:
                raise UserError(
                    f"line {number} is over the limit of {MAX_RECORD_CHARACTERS:,} characters; split it"
                )
            yield line


def delimited_rows(file: TextIO, usual_separator: str) -> Iterator[Row]:
    """The rows of CSV or its kin, whichever separator it uses."""
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    lines = _lines(file)
    waiting = deque(itertools.islice(lines, _SAMPLE_LINES))
    if waiting and (hint := _SEPARATOR_HINT.fullmatch(waiting[0])):
        separator, waiting[0] = hint[1], "\n"
    else:
        separator = _separator([line[:_SAMPLE_CHARACTERS] for line in waiting], usual_separator)
    counts = Counter(line.count(separator) for line in waiting if separator in line)
    usual_separators = max(counts, key=counts.__getitem__, default=0)
    taken: list[str] = []

    def supply() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(lines, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(supply(), delimiter=separator, skipinitialspace=True, strict=True):
                if len(taken) > 1 and _are_rows(taken, cells, separator, usual_separators):
                    raise csv.Error("an opening quote was paired with an inch mark in a later row")
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # A stray quote must not swallow the rows after it: take this line's quotes as text, and go on.
            yield number, _loose_cells(taken[0], separator)
            number += 1
            waiting.extendleft(reversed(taken[1:]))
            taken.clear()


def _are_rows(lines: list[str], cells: list[str], separator: str, usual_separators: int) -> bool:
    """Whether each line of a record is a whole row, which the lines of a quoted cell hardly ever are."""
    if not usual_separators or not any("\n" in cell and separator in cell for cell in cells):
        return False
    is_whole = (len(_loose_cells(line, separator)) == usual_separators + 1 for line in lines if line.strip())
    # Two lines of an address in the last column look the same, but their closing quote is no inch mark.
    return all(is_whole) and (separator == "\t" or _INCH_MARK.search(lines[-1]) is not None)


def _loose_cells(line: str, separator: str) -> list[str]:
    """One line's cells. Quotes count only where they enclose a whole cell."""
    mark = re.escape(separator)
    cell = rf'{mark}(?: *"((?:[^"]|"")*+)"(?={mark}|$)|([^{mark}]*))'
    cells = re.findall(cell, separator + line.rstrip("\r\n"))
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _separator(lines: list[str], usual: str) -> str:
    fits = {candidate: _fit(lines, candidate) for candidate in usual + _SEPARATORS}
    top = itertools.takewhile(lambda line: not any(mark in line for mark in _SEPARATORS), lines)
    if not any(fits.values()) or any(is_telling_name(line.strip('"\n ')) for line in top):
        return "\x1f"  # one column, whose commas are part of the text
    return max(fits, key=fits.__getitem__)


def _fit(lines: list[str], separator: str) -> float:
    """The share of rows that this separator cuts into equally many cells; 0 if it seems unused."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    widths = [len(cells) for cells in rows if any(cells)]
    if not widths:
        return 0
    width, count = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))
    return count / len(widths) + width / 1000 if width > 1 else 0
