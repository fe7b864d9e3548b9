"""The file that a batch writes. Every record is one line, so a killed run can tear only the last."""

import csv
import io
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock, Timeout

from knowledge import UserError
from pipeline.apps.output import json_line, printable_line
from pipeline.apps.terminal.markdown import on_one_line

Record = Mapping[str, Any]

START_AGAIN = "name another output, or start again with --overwrite"


class Layout(Protocol):
    header: str

    def write(self, record: Record, question: str) -> str:
        """The record as a line, with its line end."""

    def read(self, line: str) -> Record:
        """At least the `id` and `error` of a line that `write` made. Raises ValueError for any other."""


class JsonLines:
    header = ""

    def write(self, record: Record, question: str) -> str:
        return json_line(record) + "\n"

    def read(self, line: str) -> Record:
        record = json.loads(line)
        if not isinstance(record, dict) or "id" not in record:
            raise ValueError("not a reply record")
        return record


class Spreadsheet:
    _CITED = ("quote", "title", "source", "location", "date", "url", "doc_id")
    _COLUMNS = (
        "id",
        "question",
        "reply",
        "mode",
        *_CITED,
        "warnings",
        "line",
        "error",
        "confidence",
        "nearest",
    )
    # Without the byte order mark, Excel reads UTF-8 as a legacy code page.
    header = "\ufeff" + ",".join(_COLUMNS) + "\r\n"

    def write(self, record: Record, question: str) -> str:
        cells = {**record, "question": question, "warnings": " | ".join(record.get("warnings", ()))}
        cells["reply"] = on_one_line(record.get("reply", ""))
        places = (f"{place['source']} {place['location']}".strip() for place in record.get("nearest", ()))
        cells["nearest"] = " | ".join(places)
        for name in self._CITED:
            values = dict.fromkeys(citation[name] for citation in record.get("citations", ()))
            cells[name] = " | ".join(filter(None, values))
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(
            _inert(cells.get(name, "")) for name in self._COLUMNS
        )
        return line.getvalue()

    def read(self, line: str) -> Record:
        return dict(zip(self._COLUMNS, next(csv.reader([line])), strict=True))


def _inert(value: object) -> str:
    """A cell that a spreadsheet shows whole and never runs as a formula."""
    text = printable_line(str(value))[:32_000]
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


_LAYOUTS: dict[str, Layout] = {".jsonl": JsonLines(), ".ndjson": JsonLines(), ".csv": Spreadsheet()}


class BatchOutput:
    """The output file, and beside it a note of what it was made from."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in _LAYOUTS:
            raise UserError(f"Cannot tell what to write to {path}: end its name with .jsonl or .csv.")
        if not path.parent.is_dir():
            raise UserError(f"There is no folder {path.parent} to write {path.name} in.")
        self.path = path
        self._layout = _LAYOUTS[path.suffix.lower()]
        self._note = path.with_name(f".{path.name}.groundchat")

    def locked(self) -> AbstractContextManager[object]:
        """Keep other runs out, which would write every remaining row twice."""
        try:
            return FileLock(self._note.with_suffix(".lock")).acquire(blocking=False)
        except Timeout:
            raise UserError(
                f"Another batch is writing {self.path}: wait for it, or name another output."
            ) from None

    def is_empty(self) -> bool:
        return not self.path.exists() or self.path.stat().st_size == 0

    def read_origin(self) -> dict[str, str] | None:
        try:
            return dict(json.loads(self._note.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def finished(self) -> Iterator[Record]:
        """The whole records so far, as the layout reads them."""
        with self.path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if not line.endswith(b"\n") or (number == 1 and line == self._layout.header.encode()):
                    continue
                try:
                    yield self._layout.read(line.decode())
                except (ValueError, csv.Error) as error:
                    raise UserError(
                        f"line {number} of {self.path} is not as batch wrote it: {START_AGAIN}."
                    ) from error

    def has_id(self, finished: Record, row_id: object) -> bool:
        """Whether a finished record bears this id, allowing for how the layout spells it."""
        return finished["id"] == self._layout.read(self._layout.write({"id": row_id}, ""))["id"]

    def begin(self, origin: Mapping[str, str], *, keep_records: bool) -> None:
        """Get ready to append, after the last whole record or from the start."""
        with self.path.open("a+b") as file:
            file.seek(0)
            kept = sum(len(line) for line in file if line.endswith(b"\n")) if keep_records else 0
            file.truncate(kept)
            # After the old records have gone and before any new one, so the note never vouches wrongly.
            if origin != self.read_origin():
                self._note.write_text(json.dumps(origin), encoding="utf-8")
            if not kept:
                file.write(self._layout.header.encode())

    def replace(self, answers: Mapping[int, tuple[Record, str]]) -> None:
        """Put new records in place of these, counted from 0, in one step, so that a kill loses nothing."""
        path, draft = self.path.resolve(), self.path.resolve().with_name(f".{self.path.name}.draft")
        try:
            with path.open("rb") as old, draft.open("wb") as new:
                shutil.copymode(path, draft)
                for index, line in enumerate(old, start=-1 if self._layout.header else 0):
                    new.write(self._layout.write(*answers[index]).encode() if index in answers else line)
                new.flush()
                os.fsync(new.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def append(self, record: Record, question: str) -> None:
        with self.path.open("ab") as file:
            file.write(self._layout.write(record, question).encode())
