"""Files of records. A record whose point is its text is a document; any other is a row of a table."""

import functools
import itertools
import statistics
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from knowledge.dates import parse_date
from knowledge.documents import Block, Document, ReadContext, Table
from knowledge.errors import UserError
from knowledge.readers.grid import cell_text, row_fact
from knowledge.readers.headers import is_figure
from knowledge.readers.records import Record, field_key, is_table, read_json, read_sheets, table_records
from knowledge.readers.tables import ROWS_TO_INSPECT, Entry, Row, parse_table, table_entries

# For each role, the field names that may fill it, best first. Spaces, hyphens and underscores are ignored.
_FIELD_NAMES = {
    "text": "text content contents body article articlebody fulltext passage contenttext",
    "doc_id": "id docid documentid",
    "title": "title headline",
    "date": "date published publishedat publisheddate publishdate datepublished pubdate publicationdate",
    "url": "url link",
}
_ROWS_PER_DOCUMENT = 10_000  # keeps the memory for a long table bounded
_ARTICLE_CHARACTERS = 200  # a cell as long as this is more than a remark
_MAX_JSON_COLUMNS = 200  # more keys than this are data themselves
_RECORDS_TO_INSPECT = 1000  # for their keys, which become a table's columns


class Layout(NamedTuple):
    """Which field holds what."""

    text: str | None
    doc_id: str | None
    title: str | None
    date: str | None
    url: str | None


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    keys_seen: dict[str, None] = {}
    if is_table(path):
        for sheet in read_sheets(path, reading):
            metadata = sheet.metadata
            for document in _grid_documents(sheet.rows, path.stem, sheet.name, reading, keys_seen):
                document.metadata, metadata = metadata, None  # once, since each row may be a document
                yield document
            if boxes := [
                Block(text, f"{sheet.name} row {line}", sheet.name) for line, text in sheet.text_boxes
            ]:
                yield Document(boxes, path.stem, url=reading.url)
    else:
        has_rows = False
        for name, records in read_json(path, reading.options.encoding):
            # Around articles there is only paging and the like, but beside a table there may be facts.
            if name is not None or has_rows:
                has_rows |= yield from _json_documents(records, path.stem, name or "", reading, keys_seen)
    text_field = reading.options.text_field
    if text_field and keys_seen and field_key(text_field) not in keys_seen:
        message = f"has no field {text_field!r} for --text-field; it has {', '.join(list(keys_seen)[:12])}"
        if reading.named:
            raise UserError(message)
        reading.warnings.append(message)


def _grid_documents(
    rows: Iterator[Row], title: str, sheet: str, reading: ReadContext, keys_seen: dict[str, None]
) -> Iterator[Document]:
    unit = f"{sheet} row" if sheet else "line"
    inspected, rows = itertools.tee(rows)
    table = parse_table(inspected)
    keys = tuple(map(field_key, table.columns))
    sample = [cells for _, cells in itertools.islice(table.rows, ROWS_TO_INSPECT)]
    del table, inspected  # or the tee would keep every row for them
    keys_seen |= dict.fromkeys(keys)
    if _is_prose(keys, sample, reading.options.text_field):
        yield from _text_documents(table_records(parse_table(rows)), unit, reading, keys_seen)
    else:
        yield from _row_documents(table_entries(rows, sheet, lists=True), title, sheet, unit, reading)


def _json_documents(
    records: Iterator[Record], title: str, name: str, reading: ReadContext, keys_seen: dict[str, None]
) -> Generator[Document, None, bool]:
    """Returns whether the records were rows of a table."""
    text_field = reading.options.text_field
    top: list[Record] = []
    for record in records:
        top.append(record)
        if _layout(tuple(record.fields), text_field).text or len(top) == _RECORDS_TO_INSPECT:
            break
    records = itertools.chain(top, records)
    if top and _layout(tuple(top[-1].fields), text_field).text:
        yield from _text_documents(records, "line", reading, keys_seen)
        return False
    keys_seen |= dict.fromkeys(key for record in top for key in record.fields)
    columns = tuple(dict.fromkeys(column for record in top for column, _ in _flat(record.written or {})))
    table = Table(name, columns if len(columns) <= _MAX_JSON_COLUMNS else ())
    yield from _row_documents(_json_entries(records, table, reading), title, "", "line", reading)
    is_long = (
        len(cell_text(value)) > _ARTICLE_CHARACTERS for record in top[:20] for value in record.fields.values()
    )
    if not text_field and any(is_long):
        reading.warnings.append("has no 'text' field, so it was read as a table; --text-field names another")
    return True


def _json_entries(records: Iterable[Record], table: Table, reading: ReadContext) -> Iterator[Entry]:
    for record in records:
        if record.error:
            reading.fail(f"line {record.line} {record.error}")
            continue
        cells = dict(_flat(record.written or record.fields))
        text = row_fact(list(cells), list(cells.values()))
        if text and cells.keys().isdisjoint(table.columns):
            yield Entry(record.line, text)
        elif text:
            yield Entry(record.line, text, table, [cells.get(name, "") for name in table.columns])


def _flat(fields: dict[str, Any], above: str = "") -> Iterator[tuple[str, str]]:
    """An object's cells, with a nested field named after all that holds it: "address city"."""
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{above}{name.strip()} ")
        else:
            yield above + name.strip(), cell_text(value)


def _is_prose(keys: tuple[str, ...], rows: list[list[str]], text_field: str | None) -> bool:
    """Whether the text column is the point of the table. In a ledger, "Text" is one fact among many."""
    layout = _layout(keys, text_field)
    if layout.text is None:
        return False
    columns = {
        key: [cell for cells in rows for cell in cells[at : at + 1] if cell] for at, key in enumerate(keys)
    }
    others = [cells for key, cells in columns.items() if key and key not in layout]
    if layout.text == field_key(text_field or "") or not others:
        return True
    texts = columns[layout.text]
    if texts and statistics.median(map(len, texts)) >= _ARTICLE_CHARACTERS:
        return True
    has_figures = any(cells and all(map(is_figure, cells)) for cells in others)
    has_sentences = any(len(text.split()) >= 8 or len(text) >= 50 for text in texts)
    return has_sentences and not has_figures and (layout.title is not None or len(others) == 1)


@functools.lru_cache(maxsize=1024)
def _layout(keys: tuple[str, ...], text_field: str | None) -> Layout:
    by_name = {"".join(filter(str.isalnum, key)): key for key in reversed(keys)}
    roles = {
        role: next((by_name[name] for name in names.split() if name in by_name), None)
        for role, names in _FIELD_NAMES.items()
    }
    if text_field and field_key(text_field) in keys:
        roles["text"] = field_key(text_field)
    return Layout(**roles)


def _text_documents(
    records: Iterable[Record], unit: str, reading: ReadContext, keys_seen: dict[str, None]
) -> Iterator[Document]:
    text_field = reading.options.text_field
    has_text = False
    for record in records:
        location, fields = f"{unit} {record.line}", record.fields
        if record.error:
            reading.fail(f"{location} {record.error}")
            continue
        layout = _layout(tuple(fields), text_field)
        if text_field and (len(keys_seen) < 100 or layout.text == field_key(text_field)):
            keys_seen |= dict.fromkeys(fields)
        if layout.text:
            has_text, text = True, fields[layout.text]
            if not isinstance(text, str):
                text = "\n\n".join(map(cell_text, text)) if isinstance(text, list) else cell_text(text)
        else:
            text = "" if has_text else cell_text(fields)
        if text and not text.isspace():
            document = _document(Block(text, location), fields, layout)
            if layout.date and (problem := _set_date(document, fields[layout.date], reading)):
                reading.fail(f"{location} was read without its date: {problem}")
            yield document
        elif fields:
            reading.fail(f"{location} has no text")


def _row_documents(
    entries: Iterable[Entry], title: str, sheet: str, unit: str, reading: ReadContext
) -> Iterator[Document]:
    """One document, or one for each row if rows have an identity or a date."""
    blocks: list[Block] = []
    keys: tuple[str, ...] = ()
    table, layout = None, _layout(keys, None)
    undated, first_problem = 0, ""
    for entry in entries:
        location = f"{unit} {entry.line}"
        if entry.table is None:
            blocks.append(Block(entry.text, location, sheet, kind="paragraph"))
        else:
            if entry.table is not table:
                table, keys = entry.table, tuple(map(field_key, entry.table.columns))
                layout = _layout(keys, None)._replace(text=None)
            blocks.append(Block(entry.text, location, table.name, None, "row", table, entry.cells))
        if entry.table and any(layout):
            fields = dict(zip(keys, entry.cells, strict=True))
            document = _document(blocks.pop(), fields, layout, title)
            if layout.date and (problem := _set_date(document, fields[layout.date], reading)):
                undated, first_problem = undated + 1, first_problem or f"{location}: {problem}"
            if blocks:
                yield Document(blocks, title, url=reading.url)
                blocks = []
            yield document
        elif len(blocks) >= _ROWS_PER_DOCUMENT:
            yield Document(blocks, title, url=reading.url)
            blocks = []
    if blocks:
        yield Document(blocks, title, url=reading.url)
    if undated:  # the cell itself is kept, so nothing failed
        reading.warnings.append(
            f"--since and --until will miss {undated:,} of its rows, such as {first_problem}"
        )


def _document(block: Block, fields: dict[str, Any], layout: Layout, title: str = "") -> Document:
    document = Document([block], title)
    if layout.doc_id:
        document.doc_id = cell_text(fields[layout.doc_id])
    if layout.title:
        document.title = cell_text(fields[layout.title]) or title
    if layout.url:
        document.url = cell_text(fields[layout.url])
    return document


def _set_date(document: Document, value: Any, reading: ReadContext) -> str:
    """Date a document, or say what is wrong with the date."""
    try:
        if date := cell_text(value):
            document.date = parse_date(date, reading.options.date_order)
    except UserError as error:
        return str(error)
    return ""
