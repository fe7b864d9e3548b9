"""Records from JSON Lines, JSON, CSV, TSV and spreadsheets, for corpora and batch input alike."""

import csv
import functools
import io
import itertools
import json
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

import orjson

from knowledge.documents import ReadContext, ReadOptions
from knowledge.errors import UserError
from knowledge.readers import check_size, extension
from knowledge.readers.decoding import explained_decoding, open_text, read_text
from knowledge.readers.headers import is_telling_name
from knowledge.readers.tables import Row, Sheet, Table, parse_table

MAX_RECORD_CHARACTERS = 50_000_000
_SEPARATORS = ",;\t|"
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?\s*')  # a first line that Excel understands
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 500, 200_000
_INCH_MARK = re.compile(r'(?<![\w-])\d{1,3}(?:[./]\d+)?"')
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_WHITESPACE = re.compile(r"[\s,]*")


@dataclass(slots=True)
class Record:
    """One row or object. Keys are trimmed and case-folded; a record with an `error` has no fields."""

    line: int
    fields: dict[str, Any]
    error: str | None = None
    written: dict[str, Any] | None = field(default=None, compare=False)  # a JSON object, with its own keys


def read_records(path: str | Path, encoding: str | None = None) -> Iterator[Record]:
    """Stream a file's records; a bad one costs only itself. An unknown extension is read as JSON Lines."""
    path = Path(path)
    if is_table(path):
        for _, table in read_tables(path, encoding):
            yield from table_records(table)
    elif extension(path) == ".json" or _opens_an_array(path, encoding):
        check_size(path, path.stat().st_size)
        yield from _json_records(read_text(path, encoding))
    else:
        with open_text(path, encoding, errors="surrogateescape") as file:
            yield from _json_lines(_lines(file))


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


@functools.lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    return name.strip().casefold()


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


def _json_lines(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        try:
            yield _record(number, orjson.loads(line))
        except orjson.JSONDecodeError:
            if line := line.strip().lstrip("\ufeff"):
                yield _lenient_record(number, line)


def _lenient_record(number: int, line: str) -> Record:
    """Python's own parser also takes what Python writes: NaN, and halves of emoji."""
    if _UNDECODED_BYTE.search(line):
        return Record(number, {}, "has bytes that are not text; if many lines do, pass --encoding")
    try:
        return _record(number, json.loads(line.removesuffix(","), strict=False))
    except (ValueError, RecursionError) as error:
        return Record(number, {}, f"is not valid JSON ({getattr(error, 'msg', 'nested too deeply')})")


def _record(line: int, value: Any) -> Record:
    if isinstance(value, dict):
        return Record(line, {field_key(key): item for key, item in value.items()}, None, value)
    if isinstance(value, str):
        return Record(line, {"text": value})
    return Record(line, {}, "is not a JSON object")


def _json_records(text: str) -> Iterator[Record]:
    decoder = json.JSONDecoder(strict=False)
    try:
        value = decoder.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" or not text.strip():
            yield from _json_lines(io.StringIO(text))
            return
        raise UserError(f"line {error.lineno} is not valid JSON ({error.msg})") from None
    if isinstance(value, list):
        position = text.index("[") + 1
    elif key := _wrapped_list(value):
        found = re.search(rf'"{re.escape(key)}"\s*:\s*\[', text)
        position, value = found.end() if found else 0, value[key]
    else:
        yield _record(1, value)
        return
    line, counted_to = 1, 0
    for item in value:
        # Decoding each item again is the only way to learn its line.
        position = _WHITESPACE.match(text, position).end()  # type: ignore[union-attr]
        line, counted_to = line + text.count("\n", counted_to, position), position
        yield _record(line, item)
        try:
            position = decoder.raw_decode(text, position)[1]
        except json.JSONDecodeError:
            continue


def _wrapped_list(value: Any) -> str | None:
    """The key of the records in an envelope such as {"status": "ok", "articles": [{...}]}."""
    if not isinstance(value, dict) or {"text", "content", "body", "messages"} & set(map(field_key, value)):
        return None
    lists = [
        key for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)
    ]
    return lists[0] if len(lists) == 1 else None
