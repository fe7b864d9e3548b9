"""The tables of the database, and moving an older one up to them.

A format only adds tables to the one before. A migration is therefore one short transaction that rewrites
nothing, and a reader opens an older file as it is, with empty stand-ins for what that lacks.
"""

import sqlite3

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"GRND")

# Parts and passages draw ids from one counter, and no id is used twice. A part therefore owns the range
# (id, last_id], and a document, whose id is that of its first passage, owns [id, id + passage_count).
_FORMAT_1 = """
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
"""
# Plain text has no rows in these. The cells of tables lie in `rows_N`; see `tables.py`.
_FORMAT_2 = """
CREATE TABLE layouts (
    id INTEGER PRIMARY KEY,       -- the passage's
    spans TEXT NOT NULL,          -- JSON: [kind, start, end, continues] for each block
    table_id INTEGER              -- of a row
);
CREATE TABLE metadata (
    id INTEGER PRIMARY KEY,       -- the document's
    fields TEXT NOT NULL          -- JSON object
);
CREATE TABLE tables (
    id INTEGER PRIMARY KEY,       -- that of its first row's passage
    last_id INTEGER NOT NULL,     -- that of its last row's
    row_count INTEGER NOT NULL,
    name TEXT NOT NULL,
    columns TEXT NOT NULL,        -- JSON: their names
    types TEXT NOT NULL           -- JSON: [kind, decimal_comma, day_first, ambiguous] for each
);
"""
_ADDED_BY_FORMAT = (_FORMAT_1, _FORMAT_2)


def format_of(connection: sqlite3.Connection) -> int:
    """0 for a database that is still empty."""
    return connection.execute("PRAGMA user_version").fetchone()[0]


def upgrade(connection: sqlite3.Connection) -> None:
    """Create whatever the database lacks: all of it or, if the process dies, none."""
    connection.executescript(f"""
        PRAGMA page_size = 16384;
        PRAGMA journal_mode = WAL;
        BEGIN;
        PRAGMA application_id = {APPLICATION_ID};
        {_missing(connection)}
        PRAGMA user_version = {FORMAT_VERSION};
        COMMIT;""")


def add_stand_ins(connection: sqlite3.Connection) -> None:
    """Let today's queries run on an older database, without writing to it."""
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.executescript(_missing(connection).replace("CREATE TABLE", "CREATE TEMP TABLE"))


def _missing(connection: sqlite3.Connection) -> str:
    return "".join(_ADDED_BY_FORMAT[format_of(connection) :])
