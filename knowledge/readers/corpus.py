"""Files of records. A record with a text field is a document; other rows read as facts."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from knowledge.dates import parse_date
from knowledge.documents import Block, Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.records import Record, field_key, is_table, read_records, read_tables, table_records
from knowledge.readers.tables import Table, cell_text, row_fact, with_columns

# For each role, the field names that may fill it, best first. Spaces, hyphens and underscores are ignored.
_FIELD_NAMES = {
    "text": "text content contents body article articlebody fulltext passage contenttext",
    "doc_id": "id docid documentid",
    "title": "title headline",
    "date": "date published publishedat publisheddate publishdate datepublished pubdate publicationdate",
    "url": "url link",
}
_ROWS_PER_DOCUMENT = 10_000  # keeps the memory for a long table bounded


class Layout(NamedTuple):
    """Which field holds what."""

    text: str | None
    doc_id: str | None
    title: str | None
    date: str | None
    url: str | None


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    keys_seen: dict[str, None] = {}
    if not is_table(path):
        yield from _record_documents(read_records(path, reading.options.encoding), "line", reading, keys_seen)
    for sheet, table in read_tables(path, reading.options.encoding) if is_table(path) else ():
        unit = f"{sheet} row" if sheet else "line"
        keys = tuple(map(field_key, table.columns))
        keys_seen |= dict.fromkeys(keys)
        layout = _layout(keys, reading.options.text_field)
        top = list(itertools.islice(table.rows, 20))
        table = table._replace(rows=itertools.chain(top, table.rows))
        if _is_prose(keys, layout, [cells for _, cells in top], reading.options.text_field):
            yield from _record_documents(table_records(table), unit, reading, keys_seen)
        else:
            yield from _fact_documents(
                table, layout._replace(text=None), path.stem, sheet or "", unit, reading
            )
    text_field = reading.options.text_field
    if text_field and keys_seen and field_key(text_field) not in keys_seen:
        message = f"has no field {text_field!r} for --text-field; it has {', '.join(list(keys_seen)[:12])}"
        if reading.named:
            raise UserError(message)
        reading.warnings.append(message)


def _is_prose(keys: tuple[str, ...], layout: Layout, rows: list[list[str]], text_field: str | None) -> bool:
    """Whether the text column is the point of the table. In a list of cars, "Body" is one fact among many."""
    if layout.text is None:
        return False
    if layout.text in ("text", field_key(text_field or "")) or all(key in layout for key in keys if key):
        return True
    column = keys.index(layout.text)
    return any(
        len(cell.split()) >= 8 or len(cell) >= 50 for cells in rows for cell in cells[column : column + 1]
    )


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


def _record_documents(
    records: Iterable[Record], unit: str, reading: ReadContext, keys_seen: dict[str, None]
) -> Iterator[Document]:
    text_field = reading.options.text_field
    has_text = has_facts = False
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
            has_facts |= bool(text)
        if text and not text.isspace():
            yield _document([Block(text, location)], fields, layout, reading)
        elif fields:
            reading.fail(f"{location} has no text")
    if has_facts and not text_field:
        reading.warnings.append("has no 'text' field, so it was read as facts; --text-field names another")


def _fact_documents(
    table: Table, layout: Layout, title: str, sheet: str, unit: str, reading: ReadContext
) -> Iterator[Document]:
    """A table without a text column: one document, or one for each row if rows have an identity or a date."""
    caption = " ".join(text for _, text in table.titles)[:200]
    heading = " > ".join(filter(None, dict.fromkeys((sheet, caption))))
    sections = [Block(text, f"{unit} {line}", sheet) for line, text in table.titles]
    keys = [field_key(name) for name in table.columns]
    rows = with_columns(table) if sheet else ((line, table.columns, cells) for line, cells in table.rows)
    has_rows = False
    for line, columns, cells in rows:
        has_rows, in_first_table = True, columns is table.columns
        section = Block(row_fact(columns, cells), f"{unit} {line}", heading if in_first_table else sheet)
        if any(layout) and in_first_table:
            yield _document([section], dict(zip(keys, cells, strict=False)), layout, reading, title)
        else:
            sections.append(section)
        if len(sections) == _ROWS_PER_DOCUMENT:
            yield Document(sections, title, url=reading.url)
            sections = []
    if not has_rows:
        sections.append(Block(row_fact([], table.columns), f"{unit} {table.header_line}", heading))
    yield Document(sections, title, url=reading.url)


def _document(
    sections: list[Block], fields: dict[Any, Any], layout: Layout, reading: ReadContext, title: str = ""
) -> Document:
    document = Document(sections, title)
    if layout.doc_id:
        document.doc_id = cell_text(fields.get(layout.doc_id))
    if layout.title:
        document.title = cell_text(fields.get(layout.title)) or title
    if layout.url:
        document.url = cell_text(fields.get(layout.url))
    if layout.date and (date := cell_text(fields.get(layout.date))):
        try:
            document.date = parse_date(date, reading.options.date_order)
        except UserError as error:
            reading.fail(f"{sections[0].location} was read without its date: {error}")
    return document
