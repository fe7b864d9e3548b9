"""The SQLite file that holds the truth. Every later release must open what this one writes."""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from knowledge.errors import UserError
from knowledge.storage import permissions, schema
from knowledge.storage.schema import APPLICATION_ID, FORMAT_VERSION

DATABASE_NAME = "knowledge.sqlite"
ROOTS_NAME = "knowledge.roots"


class Damaged(UserError):
    def __init__(
        self, directory: Path, advice: str = "`groundchat kb refresh` mends it from its sources"
    ) -> None:
        super().__init__(
            f"Cannot use the knowledge base in {directory}: {DATABASE_NAME} is damaged; {advice}."
        )


@contextlib.contextmanager
def open_for_writing(directory: Path) -> Iterator[sqlite3.Connection]:
    """Open the database, creating or migrating it if need be. The caller holds the writer's lock."""
    if not (directory / DATABASE_NAME).exists():
        (directory / DATABASE_NAME).touch(0o600)  # SQLite's side files take its permissions
    connection = sqlite3.connect(directory / DATABASE_NAME, isolation_level=None, timeout=30)
    with contextlib.closing(connection):
        if _checked_format(connection, directory) < FORMAT_VERSION:
            permissions.protect(directory)
            schema.upgrade(connection)
        yield connection


def open_for_reading(directory: Path) -> sqlite3.Connection | None:
    """Open the database, or return None if nothing was ever ingested here."""
    path = directory / DATABASE_NAME
    if not path.exists():
        return None
    uri = f"{path.absolute().as_uri()}?{'immutable=1' if _is_frozen(path) else 'mode=rw'}"
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30, check_same_thread=False)
    version = _checked_format(connection, directory)
    if not version:
        connection.close()
        return None
    if version < FORMAT_VERSION:
        permissions.protect(directory)
        schema.add_stand_ins(connection)
    connection.execute("PRAGMA query_only = ON")
    return connection


def check_pages(connection: sqlite3.Connection, directory: Path) -> None:
    """Read the whole file, since SQLite notices damage only in the pages that a query touches."""
    (page_size,) = connection.execute("PRAGMA page_size").fetchone()
    # The list of roots is written after the first commit, so an empty file beside it was emptied.
    is_emptied = (directory / ROOTS_NAME).exists() and size(directory) == 0
    # A full disk may leave half a page at the end, but then the log still has all of it.
    is_cut = max(size(directory), 0) % page_size and size(directory, "-wal") <= 0
    if is_emptied or is_cut or connection.execute("PRAGMA main.quick_check(1)").fetchone() != ("ok",):
        raise Damaged(directory)


def size(directory: Path, suffix: str = "") -> int:
    """Of the database or a side file, in bytes; -1 if there is none."""
    try:
        return (directory / f"{DATABASE_NAME}{suffix}").stat().st_size
    except FileNotFoundError:
        return -1


def identity(directory: Path) -> tuple[int, ...] | None:
    """While this stays the same, a connection for reading follows the database by itself."""
    path = directory / DATABASE_NAME
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    content = (status.st_size, status.st_mtime_ns) if _is_frozen(path) else ()
    return (status.st_ino, os.getpid(), *content)  # a connection must not cross a fork


def _is_frozen(path: Path) -> bool:
    """Following a WAL database needs side files, which one who may not write cannot or must not make."""
    may_write = os.access(path.parent, os.W_OK) and os.access(path, os.W_OK)
    return not may_write and not Path(f"{path}-wal").exists()


def empty_database() -> sqlite3.Connection:
    """Stands in for a knowledge base that does not exist yet."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    schema.upgrade(connection)
    return connection


def revision(connection: sqlite3.Connection) -> str:
    return connection.execute("SELECT revision FROM state").fetchone()[0]


def totals(connection: sqlite3.Connection) -> tuple[int, int]:
    """The number of documents and of passages."""
    query = "SELECT coalesce(sum(document_count), 0), coalesce(sum(last_id - id), 0) FROM parts"
    return connection.execute(query).fetchone()


@contextlib.contextmanager
def explained_errors(directory: Path) -> Iterator[None]:
    """Turn failures of the disk or the database into errors that the user can act on."""
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError, BrokenPipeError):
        raise
    except (sqlite3.DatabaseError, OSError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise Damaged(directory) from error
        if name == "SQLITE_FULL" or getattr(error, "errno", None) == errno.ENOSPC:
            fix = "the disk is full; free some space and run this again"
        else:
            fix = f"{getattr(error, 'strerror', None) or error}; check free space and permissions"
        raise UserError(f"Cannot use the knowledge base in {directory}: {fix}.") from error


def _checked_format(connection: sqlite3.Connection, directory: Path) -> int:
    application, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise UserError(f"{directory / DATABASE_NAME} is not groundchat's; choose another folder with --kb.")
    if version > FORMAT_VERSION:
        raise UserError(
            f"The knowledge base in {directory} has format {version}, newer than this release reads "
            f"({FORMAT_VERSION}); upgrade groundchat."
        )
    return version
