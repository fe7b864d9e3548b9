"""A knowledge base that the first release wrote."""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import pytest

import knowledge
from knowledge import readers
from knowledge.storage import database, schema

FIXTURE = Path(__file__).with_name("format_1")


def format_of(directory):
    with contextlib.closing(sqlite3.connect(directory / database.DATABASE_NAME)) as connection:
        return schema.format_of(connection)


def contents(base):
    return {"fingerprint": base.fingerprint, "passages": [passage.to_json() for passage in base.export()]}


def test_it_reads_the_same_before_and_after_migration(library):
    library.load_format_1()
    expected = json.loads((FIXTURE / "export.json").read_text())
    with library.open() as base:
        assert (contents(base), base.tables(), format_of(library.directory)) == (expected, [], 1)
        knowledge.ingest([], library.directory)
        assert (contents(base), format_of(library.directory)) == (expected, 2)
        assert base.search("pond")[0].passage.text == "The pond was bought in 1791."


def test_a_reader_that_may_not_write_opens_it_as_it_is(library, forbid_writing):
    library.load_format_1()
    path = library.directory / database.DATABASE_NAME
    before = path.read_bytes()
    forbid_writing()
    with library.open() as base:
        passage = base.search("sluice")[0].passage
        assert [block.kind for block in passage.blocks] == ["paragraph", "list"]
        assert base.outline(base.document_of(passage))[-1].heading == "Tide mill > Opening the sluice"
    assert list(library.directory.iterdir()) == [path] and path.read_bytes() == before


def test_a_refresh_adds_tables_and_keeps_what_has_no_source_any_more(library):
    shutil.copytree(FIXTURE / "docs", library.folder, dirs_exist_ok=True)
    library.load_format_1(str(library.folder.parent))
    with library.open() as base:  # open throughout, as a chat is
        report = knowledge.refresh(library.directory)
        assert [Path(note.source).name for note in report.failures] == ["stick"]
        assert base.query_table(*base.tables(), "SELECT sum(v1) FROM rows") == [(42,)]
        assert base.search("sluice")[0].passage.layout
        assert [len(base.search(word)) for word in ("pond", "cellar", "millstones", "Oda")] == [1] * 4
        assert library.texts().count("New millstones arrived.") == 1


def test_a_migration_that_breaks_off_changes_nothing(library, monkeypatch):
    library.load_format_1()
    with monkeypatch.context() as patch:
        first, second = schema._ADDED_BY_FORMAT
        patch.setattr(schema, "add_stand_ins", lambda connection: None)
        patch.setattr(schema, "_ADDED_BY_FORMAT", (first, f"{second} SELECT * FROM nowhere;"))
        with pytest.raises(knowledge.UserError, match="nowhere"):
            library.ingest()
    assert format_of(library.directory) == 1
    assert library.ingest().passages == len(json.loads((FIXTURE / "export.json").read_text())["passages"])


def test_only_the_files_of_an_improved_reader_are_read_again(library, monkeypatch):
    library.ingest({"a.txt": "Otters swim.", "b.md": "Herons wade."})
    read, version, real_read = [], readers.reader_version, readers.read_documents
    monkeypatch.setattr(
        readers, "reader_version", lambda path: version(path) + "+" * str(path).endswith(".md")
    )
    monkeypatch.setattr(
        readers, "read_documents", lambda path, how: read.append(path.name) or real_read(path, how)
    )
    library.ingest()
    assert read == ["b.md"]
