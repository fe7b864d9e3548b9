"""The questions of a batch, from JSON, a table or plain lines."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from knowledge import UserError
from knowledge.readers import extension
from knowledge.readers.decoding import open_text
from knowledge.readers.records import (
    Record,
    delimited_rows,
    field_key,
    is_table,
    read_records,
    read_tables,
    table_records,
)
from knowledge.readers.tables import Table, parse_table
from pipeline.apps.output import printable_line
from pipeline.conversation import Conversation, split_transcript
from pipeline.filters import parse_filters

# Where a row has several of these, the first counts.
_QUESTION_FIELDS = ("messages", "question", "questions", "query", "message", "prompt", "text", "content")


@dataclass
class Row:
    """A message to answer, or the reason why there is none."""

    id: Any
    line: int
    message: str = ""
    conversation: Conversation = field(default_factory=Conversation)
    knowledge: list[str] | None = None
    filters: Any = None  # as the row spells them
    error: str | None = None


class BatchInput:
    """Streams its rows afresh each time that it is iterated."""

    def __init__(self, path: Path, question_field: str | None = None, encoding: str | None = None) -> None:
        if not path.is_file():
            problem = "is not a file that can be read twice" if path.exists() else "does not exist"
            raise UserError(f"{path} {problem}; name a file of questions.")
        self.path = path
        self._fields = (field_key(question_field),) if question_field else _QUESTION_FIELDS
        self._encoding = encoding

    def fingerprint(self) -> str:
        with self.path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        chosen_field = "" if self._fields == _QUESTION_FIELDS else self._fields[0]
        return f"{digest.hexdigest()} {chosen_field} {self._encoding or ''}"

    def __iter__(self) -> Iterator[Row]:
        try:
            for number, record in enumerate(self._records(), start=1):
                yield self._row(number, record)
        except UserError as error:
            raise UserError(f"{self.path}: {error}") from error

    def _records(self) -> Iterator[Record]:
        if is_table(self.path):
            yield from self._table_records(table for _, table in read_tables(self.path, self._encoding))
        elif extension(self.path) in (".json", ".jsonl", ".ndjson"):
            yield from read_records(self.path, self._encoding)
        else:
            yield from self._text_records()

    def _text_records(self) -> Iterator[Record]:
        """A question per line, unless the first shows JSON or a table: both get saved as .txt."""
        with open_text(self.path, self._encoding) as file:
            first = next(filter(str.strip, file), "")
        if first.lstrip().startswith("{"):
            yield from read_records(self.path, self._encoding)
            return
        with open_text(self.path, self._encoding) as file:
            if "?" not in first and self._has_question(re.split("[\t,;]", first)):
                yield from self._table_records([parse_table(delimited_rows(file, "\t"))])
            else:
                lines = enumerate(file, start=1)
                yield from (
                    Record(number, {self._fields[-1]: line}) for number, line in lines if line.strip()
                )

    def _has_question(self, columns: Iterable[str]) -> bool:
        return any(field_key(name) in self._fields for name in columns)

    def _table_records(self, tables: Iterable[Table]) -> Iterator[Record]:
        """The rows of every sheet that has a question column."""
        other_columns: list[str] = []
        found = False
        for table in tables:
            if self._has_question(table.columns):
                found = True
                yield from table_records(table)
            else:
                other_columns += table.columns
        if other_columns and not found:
            raise UserError(
                f'has no question column among "{", ".join(other_columns)[:200]}"; '
                'head one "question", or name it with --question-field'
            )

    def _row(self, number: int, record: Record) -> Row:
        row_id = record.fields.get("id")
        row = Row(number if _is_blank(row_id) else row_id, record.line)
        try:
            if record.error:
                raise UserError(f"the row {record.error}")
            earlier, message = self._transcript(record.fields)
            # Cleaned as chat cleans what is typed, so that a transcript gets the same reply in both.
            row.conversation.turns += [
                replace(turn, message=printable_line(turn.message)) for turn in earlier.turns
            ]
            row.message = printable_line(message)
            if not row.message:
                raise UserError("the last message holds no text")
            row.knowledge = _read_knowledge(record.fields.get("knowledge"))
            row.filters = _read_filters(record.fields.get("filters"))
        except UserError as error:
            row.error = str(error)
        return row

    def _transcript(self, fields: Mapping[str, Any]) -> tuple[Conversation, str]:
        name = next((name for name in self._fields if not _is_blank(fields.get(name))), None)
        if name is None:
            wanted = " or ".join(f'"{name}"' for name in self._fields[:2])
            raise UserError(f"the row has no question; give it {wanted}")
        value = _unpacked(fields[name]) if name == "messages" else fields[name]
        if isinstance(value, list):
            return split_transcript(value)
        if not isinstance(value, str) or (name == "messages" and value.startswith("[")):
            raise UserError(f'"{name}" must be text, or a JSON list of messages')
        return Conversation(), value


def _read_knowledge(value: Any) -> list[str] | None:
    if _is_blank(value):
        return None
    value = _unpacked(value)
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise UserError('"knowledge" must be a list of texts')
    return texts


def _read_filters(value: Any) -> Any:
    if _is_blank(value):
        return None
    value = _unpacked(value, "{")
    parse_filters(value)
    return value


def _unpacked(value: Any, opening: str = "[") -> Any:
    """A table can hold a list or an object only as JSON in a cell."""
    try:
        return json.loads(value) if isinstance(value, str) and value.startswith(opening) else value
    except (ValueError, RecursionError):
        return value


def _is_blank(value: Any) -> bool:
    if isinstance(value, float):
        return math.isnan(value)  # how pandas writes an empty cell
    return value is None or (isinstance(value, str) and not value.strip())
