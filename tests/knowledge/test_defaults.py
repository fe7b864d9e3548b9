"""What a knowledge base does unasked: privacy, vanished folders, damage and readers that may not write."""

import contextlib
import os
import shutil
import sqlite3
import sys

import pytest

import knowledge
from knowledge import UserError, readers
from knowledge.storage import database

PAGE = 16384


@pytest.fixture
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def is_private(path):
    return not path.stat().st_mode & 0o077


def test_a_new_knowledge_base_and_the_data_folder_are_private(library, tmp_path, monkeypatch, open_umask):
    monkeypatch.setenv("GROUNDCHAT_HOME", str(tmp_path / "home"))
    library.directory = knowledge.default_directory()
    library.ingest({"a.txt": "Otters swim."})
    assert all(map(is_private, [tmp_path / "home", library.directory, *library.directory.glob("[bk]*")]))
    library.directory.chmod(0o750)  # shared on purpose
    library.ingest({"a.txt": "Otters dive."})
    assert not is_private(library.directory)


@pytest.mark.parametrize("use", ["open", "ingest"])
def test_an_older_one_is_made_private(library, tmp_path, monkeypatch, open_umask, use):
    monkeypatch.setenv("GROUNDCHAT_HOME", str(tmp_path / "home"))
    library.directory = knowledge.default_directory()
    library.directory.parent.mkdir()
    library.load_format_1()
    getattr(library, use)()
    assert all(map(is_private, [tmp_path / "home", library.directory, *library.directory.glob("[bk]*")]))


def test_a_folder_with_the_users_own_files_keeps_its_permissions(library, open_umask):
    library.directory = library.folder
    library.folder.chmod(0o755)
    assert not library.ingest({"a.txt": "Otters swim."}).failures
    assert not is_private(library.folder) and all(map(is_private, library.folder.glob("[bk]*")))
    assert library.ingest().passages == 1


@pytest.mark.parametrize("root", ["", "a.txt"])
def test_a_suddenly_empty_folder_keeps_its_passages(library, root):
    path = library.write("a.txt", "Otters swim.")
    knowledge.ingest(library.folder / root, library.directory)
    path.rename(library.folder / ".DS_Store")
    (failure,) = knowledge.refresh(library.directory).failures
    assert "kb remove" in failure.message and library.texts() == ["Otters swim."]
    assert knowledge.remove(failure.source, library.directory).passages == 0


def test_an_empty_inner_folder_keeps_only_what_lay_on_another_disk(library):
    library.ingest({"a.txt": "Otters swim.", "nas/b.txt": "Herons wade.", "old/c.txt": "Cows graze."})
    with contextlib.closing(sqlite3.connect(library.directory / database.DATABASE_NAME)) as stored, stored:
        stored.execute("UPDATE sources SET stamp = stamp || '7' WHERE name = 'docs/nas/b.txt'")
    for name in ("nas/b.txt", "old/c.txt"):
        (library.folder / name).unlink()
    assert "unmounted" in library.ingest().failures[0].message
    assert library.texts() == ["Otters swim.", "Herons wade."]


@pytest.mark.parametrize("new_place", ["manuals", "shelf/manuals"])
def test_a_renamed_folder_is_cited_by_its_new_path(library, tmp_path, make_feed, new_place):
    library.ingest({"news.rss": make_feed(("1", "Old", "Otters left.", "/a"))})
    files = {"a.txt": "Otters swim.", "x/b.txt": "Otters dive.", "c.txt": "Otters nap."}
    library.ingest(files | {"news.rss": make_feed()})
    os.renames(library.folder, tmp_path / new_place)
    (tmp_path / new_place / "c.txt").unlink()
    (tmp_path / new_place / "a.txt").write_text("Otters float.")
    knowledge.ingest(tmp_path / new_place.partition("/")[0], library.directory)
    cited = sorted(
        (passage.source.removeprefix("shelf/"), passage.text) for passage in library.search("otters")
    )
    assert cited == [
        ("manuals/a.txt", "Otters float."),
        ("manuals/news.rss", "Otters left."),
        ("manuals/x/b.txt", "Otters dive."),
    ]
    assert knowledge.refresh(library.directory).exit_status == 0


def test_a_renamed_file_is_cited_by_its_new_name(library):
    path = library.write("draft.txt", "Otters swim.")
    knowledge.ingest(path, library.directory)
    knowledge.ingest(path.rename(path.with_name("final.txt")), library.directory)
    assert [(passage.source, passage.title) for passage in library.passages()] == [("final.txt", "final")]


def test_an_unplugged_folder_is_not_taken_for_another_that_shares_a_file(library, tmp_path):
    library.ingest({"licence.txt": "Free to use.", "a.txt": "Otters swim.", "b.txt": "Otters dive."})
    os.renames(library.folder / "licence.txt", tmp_path / "other/licence.txt")
    shutil.rmtree(library.folder)
    assert knowledge.ingest(tmp_path / "other", library.directory).passages == 4


def test_a_refresh_does_work_in_proportion_to_its_folders(library):
    def steps(count):
        folders = [library.write(f"{n}/a.txt", f"Gate {n}.").parent for n in range(count)]
        knowledge.ingest(folders, library.directory)
        events = []
        sys.setprofile(lambda frame, event, argument: events.append(event))
        try:
            assert knowledge.refresh(library.directory).unchanged == count
        finally:
            sys.setprofile(None)
        return len(events)

    assert 5 * steps(30) > steps(150)


def test_code_is_read_but_not_what_is_borrowed_built_or_secret(library):
    skipped = ["vendor/x.py", "build/lib/x.py", "app.min.js", ".tox/x.py", "env/x.py", "secrets.py"]
    files = dict.fromkeys([*skipped, "env/pyvenv.cfg"], "pin = 4417") | {
        "credentials.json": '[{"text": "4417"}]'
    }
    report = library.ingest(files | {"app.py": "print('otters')", "vendor/terms.txt": "Pay in May."})
    assert {passage.source for passage in library.passages()} == {"docs/app.py", "docs/vendor/terms.txt"}
    assert sorted(note.source for note in report.warnings) == ["docs/credentials.json", "docs/secrets.py"]
    knowledge.ingest(library.folder / "secrets.py", library.directory)
    library.ingest()
    assert len(library.search("4417")) == 1


def test_a_slow_reader_shows_its_steps(library, monkeypatch):
    real_read, seen = readers.read_documents, []
    monkeypatch.setattr(
        readers, "read_documents", lambda path, how: how.report_progress("page 1") or real_read(path, how)
    )
    library.ingest({"a.txt": "Otters swim."}, progress=seen.append)
    assert (seen[-1].source, seen[-1].step) == ("docs/a.txt", "page 1")


def test_a_reader_that_may_not_write_sees_later_ingests(library, forbid_writing):
    library.ingest({"a.txt": "Otters swim."})
    library.write("a.txt", "Herons wade.")
    forbid_writing()
    with library.open() as base:
        assert base.search("otters") and not list(library.directory.glob("*-wal"))
        assert library.run("ingest", "docs").returncode == 0
        assert base.search("herons") and not base.search("otters")


def test_a_snapshot_stands_alone(library, tmp_path):
    library.ingest({"a.txt": "Otters swim."})
    with library.open() as base:
        fingerprint, copy = base.fingerprint, base.snapshot(tmp_path / "copy")
        with pytest.raises(UserError, match="already holds"):
            base.snapshot(copy)
    library.ingest({"a.txt": "Herons wade."})
    with knowledge.KnowledgeBase(copy) as base:
        assert base.search("otters") and base.fingerprint == fingerprint
        assert sorted(path.name for path in copy.iterdir()) == ["bm25-index", database.DATABASE_NAME]


def zeroed(content, start, length=PAGE):
    return content[:start] + bytes(length) + content[start + length :]


def page_with(content, text):
    return content.index(text) // PAGE * PAGE


DAMAGE = {
    "a few bytes cut off": lambda content: content[:-100],
    "a page cut off": lambda content: content[:-PAGE],
    "a page zeroed": lambda content: zeroed(content, page_with(content, b"Gate 20.")),
    "a disk block zeroed": lambda content: zeroed(content, content.index(b"Gate 20.") // 4096 * 4096, 4096),
}
WRECKS = {
    "emptied": lambda content: b"",
    "the first page zeroed": lambda content: zeroed(content, 0),
    "the list of sources zeroed": lambda content: zeroed(content, 4 * PAGE),
}


@pytest.mark.parametrize("damage", DAMAGE | WRECKS)
def test_damage_is_named_and_mended(library, tmp_path, damage):
    (tmp_path / "stick").mkdir()
    (tmp_path / "stick/deeds.csv").write_text("Plot,Acres\nPond,3\n")
    knowledge.ingest(tmp_path / "stick", library.directory)
    shutil.rmtree(tmp_path / "stick")
    library.ingest({f"{n:02}.txt": f"Gate {n}. " * 90 for n in range(60)})
    before, path = library.texts(), library.directory / database.DATABASE_NAME
    damaged = (DAMAGE | WRECKS)[damage](path.read_bytes())
    path.write_bytes(damaged)
    with pytest.raises(UserError, match="is damaged; `groundchat kb refresh` mends"):
        library.open()
    (warning,) = knowledge.refresh(library.directory).warnings
    assert "was damaged" in warning.message
    assert [copy.read_bytes() for copy in library.directory.glob("*.damaged-??????")] == [damaged]
    assert library.texts() == (before if damage in DAMAGE else before[:-1])
    assert ("may be missing" in warning.message) == (damage in WRECKS)
    with library.open() as base:
        assert len(base.search("gate", 100)) == 60
        sums = [base.query_table(table, "SELECT sum(v1) FROM rows") for table in base.tables()]
        assert sums == [[(3,)]] * (damage in DAMAGE)
    assert not knowledge.refresh(library.directory).warnings


def test_what_damage_took_for_good_is_named(library, tmp_path):
    library.ingest({"a.txt": "Otters swim."})
    shutil.rmtree(library.folder)
    path = library.directory / database.DATABASE_NAME
    path.write_bytes(zeroed(path.read_bytes(), page_with(path.read_bytes(), b"Otters")))
    failures = knowledge.refresh(library.directory).failures
    assert [note.source for note in failures if "lost to damage" in note.message] == ["docs/a.txt"]
