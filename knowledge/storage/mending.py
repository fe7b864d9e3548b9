"""Replacing a damaged database with one that holds all that can still be read from it."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from knowledge.storage import database, schema
from knowledge.storage.database import ROOTS_NAME
from knowledge.storage.part_rows import CONTENT_TABLES
from knowledge.storage.tables import create_rows_table

LOST_MESSAGE = "some of its passages were lost to damage in the knowledge base"


class Mending(NamedTuple):
    damaged_copy: Path
    lost: list[str]  # the paths of the sources that lost passages
    complete: bool  # otherwise, the damage may hide sources that nothing names any more


def record_roots(directory: Path, roots: dict[str, str]) -> None:
    """Keep a second list of what was ingested, for the day when the database cannot say."""
    path, content = directory / ROOTS_NAME, orjson.dumps(roots)
    if not path.exists() or path.read_bytes() != content:
        unfinished = directory / f"{ROOTS_NAME}.new"
        unfinished.touch(0o600)
        unfinished.write_bytes(content)
        unfinished.replace(path)


def mend_if_damaged(directory: Path) -> Mending | None:
    """The caller holds the writer's lock, and reads every source again afterwards."""
    path = directory / database.DATABASE_NAME
    if not path.exists():
        (directory / ROOTS_NAME).unlink(missing_ok=True)
        return None
    if not _is_damaged(directory):
        return None
    unfinished = directory / f"{path.name}.new"
    for leftover in directory.glob(f"{unfinished.name}*"):
        leftover.unlink()
    unfinished.touch(0o600)
    with contextlib.closing(_Salvage(path, unfinished)) as salvage:
        if not salvage.run(_recorded_roots(directory)):
            raise database.Damaged(directory, "nothing in it names its sources; restore it, or delete it")
    damaged_copy = directory / f"{path.name}.damaged-{os.urandom(3).hex()}"
    shutil.copy(path, damaged_copy)
    with contextlib.suppress(FileNotFoundError):
        Path(f"{path}-wal").replace(f"{damaged_copy}-wal")
    Path(f"{path}-shm").unlink(missing_ok=True)
    shutil.copymode(path, unfinished)
    unfinished.replace(path)
    return Mending(damaged_copy, salvage.lost, salvage.complete)


def _recorded_roots(directory: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, ValueError):
        return orjson.loads((directory / ROOTS_NAME).read_bytes())
    return {}


def _is_damaged(directory: Path) -> bool:
    try:
        with database.explained_errors(directory):
            connection = database.open_for_reading(directory) or database.empty_database()
            with contextlib.closing(connection):
                database.check_pages(connection, directory)
    except database.Damaged:
        return True
    return False


class _Salvage:
    """Copies each part that reads back whole. A part is replaced as a whole, so half of one is no use."""

    def __init__(self, damaged: Path, new: Path) -> None:
        self.lost: list[str] = []
        self.complete = True
        self._tables: list[str] = []
        self._old = sqlite3.connect(f"{damaged.absolute().as_uri()}?mode=ro", uri=True)
        self._old.execute("PRAGMA writable_schema = ON")  # lets SQLite read a file that is cut short
        self._new = sqlite3.connect(new, isolation_level=None)
        schema.upgrade(self._new)

    def close(self) -> None:
        self._old.close()
        self._new.close()

    def run(self, recorded_roots: dict[str, str]) -> bool:
        """Says whether there is anything to go on from."""
        self._new.execute("BEGIN")
        self._tables = [
            name for (name,) in self._readable("SELECT name FROM sqlite_master WHERE type = 'table'")
        ]
        roots = recorded_roots or dict(self._readable("SELECT * FROM roots"))
        self._new.executemany("INSERT INTO roots VALUES (?, ?)", roots.items())
        sources = {
            row[0]: row for row in self._readable("SELECT id, path, name, options, notes FROM sources")
        }
        # With no stamp and no digests, whatever still exists is read and stored afresh.
        self._new.executemany(
            "INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?, '', '', ?)", sources.values()
        )
        next_id = max((row[0] for row in self._readable("SELECT next_id FROM state")), default=1)
        for part in self._readable("SELECT * FROM parts"):
            next_id = max(next_id, part[1] + 1)
            if part[2] in sources and not self._copy_part(part):
                notes = orjson.dumps({"failures": [LOST_MESSAGE]}).decode()
                self._new.execute("UPDATE sources SET notes = ? WHERE id = ?", (notes, part[2]))
                self.lost.append(sources[part[2]][1])
        self.complete &= bool(sources)
        self._new.execute("UPDATE state SET next_id = ?, revision = ?", (next_id, os.urandom(12).hex()))
        self._new.execute("COMMIT")
        return bool(roots or sources)

    def _readable(self, query: str) -> Iterator[Any]:
        """The rows before the damage, and those after it."""
        found, failures = {}, 0
        for order in ("ASC", "DESC"):
            try:
                for row in self._old.execute(f"{query} ORDER BY rowid {order}"):
                    found[row[0]] = row
                break
            except sqlite3.DatabaseError:
                failures += 1
        whole = [row for row in found.values() if None not in row]
        self.complete &= not failures and len(whole) == len(found)
        return iter(whole)

    def _copy_part(self, part: tuple[Any, ...]) -> bool:
        first_id, last_id, *_, document_count, _ = part
        self._new.execute("SAVEPOINT part")
        try:
            counts = {table: self._copy_rows(table, first_id, last_id) for table in CONTENT_TABLES}
            self._copy_rows("tables", first_id, last_id)
            query = "SELECT DISTINCT json_array_length(types) FROM tables WHERE id BETWEEN ? AND ?"
            for (width,) in self._new.execute(query, (first_id, last_id)).fetchall():
                self._copy_rows(create_rows_table(self._new, width), first_id, last_id)
            query = "SELECT 1 FROM passages WHERE id BETWEEN ? AND ? AND instr(CAST(text AS BLOB), x'00')"
            is_whole = (counts["passages"], counts["documents"]) == (last_id - first_id, document_count)
            is_whole &= not self._new.execute(query, (first_id, last_id)).fetchone()
            self._new.execute("INSERT INTO parts VALUES (?, ?, ?, ?, ?, '', ?, ?)", (*part[:5], *part[6:]))
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise
            is_whole = False
        if not is_whole:
            self._new.execute("ROLLBACK TO part")
        self._new.execute("RELEASE part")
        return is_whole

    def _copy_rows(self, table: str, first_id: int, last_id: int) -> int:
        if table not in self._tables:  # an older format
            return 0
        rows = self._old.execute(f"SELECT * FROM {table} WHERE rowid BETWEEN ? AND ?", (first_id, last_id))
        marks = ",".join("?" * len(rows.description))
        return self._new.executemany(f"INSERT INTO {table} VALUES ({marks})", rows).rowcount
