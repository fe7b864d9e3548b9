"""The SQLite file that holds the truth. Every later release must open what this one writes."""

import contextlib
import errno
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from knowledge.errors import UserError

DATABASE_NAME = "knowledge.sqlite"
FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"GRND")

# Parts and passages draw ids from one counter, and no id is used twice. A part therefore owns the range
# (id, last_id], and a document, whose id is that of its first passage, owns [id, id + passage_count).
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE state (          -- one row
    next_id INTEGER NOT NULL,
    revision TEXT NOT NULL    -- random, renewed whenever passages change; the index names the one it holds
);
INSERT INTO state VALUES (1, '');
CREATE TABLE roots (          -- what the user asked to ingest
    path TEXT PRIMARY KEY,    -- absolute path or URL
    options TEXT NOT NULL     -- JSON object
);
CREATE TABLE sources (        -- a file or URL
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,       -- as shown in citations
    options TEXT NOT NULL,    -- JSON object
    stamp TEXT NOT NULL,      -- opaque; while it matches, the source is not opened
    digest TEXT NOT NULL,     -- opaque; while it matches, the source is not parsed
    notes TEXT NOT NULL       -- JSON object: what went wrong in reading it
);
CREATE TABLE parts (          -- what is replaced as a whole: a file's content, or one feed item
    id INTEGER PRIMARY KEY,
    last_id INTEGER NOT NULL,
    source INTEGER NOT NULL,
    key TEXT NOT NULL,        -- the feed item's identity, else ''
    stamp TEXT NOT NULL,      -- opaque; while it matches, a feed item's link is not fetched again
    digest TEXT NOT NULL,     -- of the documents and passages
    document_count INTEGER NOT NULL,
    undated_count INTEGER NOT NULL,
    UNIQUE (source, key)
);
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    part INTEGER NOT NULL,
    passage_count INTEGER NOT NULL,
    doc_id TEXT NOT NULL,     -- '' stands for the source's path
    title TEXT NOT NULL,
    date TEXT NOT NULL,       -- YYYY-MM-DD, YYYY-MM, YYYY or ''
    url TEXT NOT NULL
);
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    document INTEGER NOT NULL,
    text TEXT NOT NULL,
    location TEXT NOT NULL,
    heading TEXT NOT NULL,
    first_line INTEGER NOT NULL  -- 0 unless the text keeps the file's lines
);
COMMIT;
"""


def open_for_writing(directory: Path) -> sqlite3.Connection:
    """Open the database, creating it if need be. The caller holds the writer's lock."""
    connection = sqlite3.connect(directory / DATABASE_NAME, isolation_level=None, timeout=30)
    if not _has_schema(connection, directory):
        connection.executescript(_SCHEMA)
    return connection


def open_for_reading(directory: Path) -> sqlite3.Connection | None:
    """Open the database, or return None if nothing was ever ingested here."""
    path = directory / DATABASE_NAME
    if not path.exists():
        return None
    # Reading a WAL database needs a side file, which a read-only folder cannot take.
    frozen = not os.access(directory, os.W_OK) and not Path(f"{path}-wal").exists()
    uri = f"{path.absolute().as_uri()}?{'immutable=1' if frozen else 'mode=rw'}"
    connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=30, check_same_thread=False)
    connection.execute("PRAGMA query_only = ON")
    if _has_schema(connection, directory):
        return connection
    connection.close()
    return None


def empty_database() -> sqlite3.Connection:
    """Stands in for a knowledge base that does not exist yet."""
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    connection.executescript(_SCHEMA)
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
            fix = f"{DATABASE_NAME} is damaged; restore it, or delete it and ingest again"
        elif name == "SQLITE_FULL" or getattr(error, "errno", None) == errno.ENOSPC:
            fix = "the disk is full; free some space and run this again"
        else:
            fix = f"{getattr(error, 'strerror', None) or error}; check free space and permissions"
        raise UserError(f"Cannot use the knowledge base in {directory}: {fix}.") from error


def _has_schema(connection: sqlite3.Connection, directory: Path) -> bool:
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
    return bool(tables)
