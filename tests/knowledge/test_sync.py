"""The knowledge base mirrors its sources."""

import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import knowledge
from knowledge import readers
from knowledge.ingestion import updating

LONG = "\n\n".join(["Fee is $10. " + "More words follow here. " * 30] * 3)


def test_case_6_any_spelling_of_a_path_is_the_same_source(library):
    library.ingest({"a.txt": LONG})
    before = library.passages()
    for path in ("docs", "./docs/", library.folder, "docs/a.txt"):
        assert "1 unchanged" in library.run("ingest", path).stdout
    assert library.passages() == before


def test_unchanged_files_are_not_opened_and_touched_ones_not_parsed(library, monkeypatch):
    path = library.write("a.txt", LONG)
    library.ingest()
    fingerprint = library.open().fingerprint
    monkeypatch.delattr(readers, "read_documents")
    os.utime(path, (1e9, 1e9))
    assert library.ingest().unchanged == 1
    monkeypatch.delattr(updating, "_digest")
    assert library.ingest().unchanged == 1
    assert library.open().fingerprint == fingerprint


def test_case_7_an_edit_replaces(library):
    assert library.ingest({"a.txt": LONG}).passages == 3
    assert library.ingest({"a.txt": "Fee is $20."}).updated == 1
    assert [passage.text for passage in library.search("fee")] == ["Fee is $20."] == library.texts()


def test_an_edit_that_keeps_size_and_time_is_seen(library):
    for fee in ("10", "20"):
        os.utime(library.write("a.txt", f"Fee is ${fee}."), (1e9, 1e9))
        library.ingest()
        assert library.texts() == [f"Fee is ${fee}."]


def test_case_8_deletions_vanish_but_a_missing_root_wipes_nothing(library):
    library.ingest({"a.txt": "Gate code is 4417.", "b.txt": "Otters swim."})
    base = library.open()
    (hit,) = base.search("gate", 5)
    (library.folder / "a.txt").unlink()
    assert library.ingest().removed == 1
    assert base.search("gate", 5) == [] == base.document_passages(hit.passage)
    assert base.opening(hit.passage) is None
    shutil.rmtree(library.folder)
    for arguments in (["ingest", "docs"], ["kb", "refresh"]):
        result = library.run(*arguments)
        assert result.returncode == 1 and "kb remove" in result.stderr
    assert library.texts() == ["Otters swim."]
    assert library.run("kb", "remove", "docs").returncode == 0 and library.texts() == []


def test_a_file_that_turns_unreadable_keeps_its_earlier_version_and_says_so(library):
    library.ingest({"a.json": '[{"text": "Otters swim."}]'})
    report = library.ingest({"a.json": '[{"text": "Otters'})
    assert "earlier is kept" in report.failures[0].message and library.texts() == ["Otters swim."]


def test_a_failure_late_in_a_file_leaves_none_of_it(library):
    rows = b"text\n" + b"Otters swim up the river and down again.\n" * 5_000 + b"caf\xe9\n"
    report = library.ingest({"a.csv": rows, "b.txt": "Otters dive."}, encoding="euc-jp")
    assert "--encoding" in report.failures[0].message
    assert [passage.text for passage in library.search("otters")] == ["Otters dive."] == library.texts()


def test_what_a_walk_skips(library):
    library.directory = library.folder / "kb"
    library.write("a.txt", "Otters swim.")
    (library.folder / "loop").symlink_to(library.folder)
    (library.folder / "twin.txt").symlink_to("a.txt")
    for name in (".secret.txt", ".git/HEAD.txt", "~$a.docx", "clip.MP4", "tune.mp3"):
        library.write(name, "Hidden.")
    for _ in range(2):
        result = library.run("ingest", "docs")
        assert result.returncode == 0 and "2 unsupported files" in result.stderr
        assert library.texts() == ["Otters swim."]
    assert library.run("ingest", "docs/tune.mp3").returncode == 1


def test_pipes_and_odd_names_are_reported(library):
    os.mkfifo(library.folder / "pipe.txt")
    (library.folder / "gone.txt").symlink_to("/nowhere/at/all.txt")
    library.write(os.fsdecode(b"caf\xe9.txt"), "Coffee.")
    library.write("a.txt", "Otters swim.")
    result = library.run("ingest", "docs")
    assert result.returncode == 3 and result.stderr.count("failed:") == 3


def test_a_hidden_file_ingested_by_name_survives_a_walk(library):
    path = library.write(".notes/todo", "Buy milk.")
    knowledge.ingest([path], library.directory)
    library.ingest()
    assert library.texts() == ["Buy milk."]
    path.unlink()
    assert knowledge.refresh(library.directory).exit_status == 0 and library.texts() == []


def test_list_export_refresh_and_remove(library):
    library.ingest({"x/a.txt": "Otters swim.", "y/a.txt": "Cows graze.", "bad.pdf": "no"})
    assert "not a PDF" in library.run("kb", "list").stdout
    library.write("new.txt", "Herons wade.")
    assert "1 added" in library.run("kb", "refresh").stdout
    for name, message in (("a.txt", "whole path"), ("z.txt", "kb list"), ("", "kb list")):
        with pytest.raises(knowledge.UserError, match=message):
            knowledge.remove([name], library.directory)
    assert "bring that back" in library.run("kb", "remove", "x/a.txt").stderr
    exported = map(json.loads, library.run("kb", "export").stdout.splitlines())
    assert [passage["text"] for passage in exported] == ["Herons wade.", "Cows graze."]
    assert (library.folder / "x/a.txt").exists()


NAMES = ["a.txt", "b.md", "sub/a.txt", "sub/c.csv"]
CONTENTS = [None, "", "text\nFee is $20.", "text\nFee is $30.", "# Fees\nFee is $40.", LONG]
changes = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(CONTENTS), st.booleans()), max_size=10)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(changes=changes)
def test_any_history_ends_as_one_fresh_ingest(new_library, changes):
    library = new_library()
    library.write("keep.txt", "An empty folder would be taken for an unmounted disk.")
    for name, content, ingest_now in changes:
        path = library.write(name, content or "")
        if content is None:
            path.unlink()
        if ingest_now:
            library.ingest()

    def state():
        library.ingest()
        found = sorted(passage.text for passage in library.search("fee", 100))
        return [passage.to_json() for passage in library.passages()], found, library.open().fingerprint

    updated = state()
    library.directory = library.directory.with_name("fresh")
    assert updated == state()


def test_removing_a_file_that_was_never_ingested_spares_its_namesake(library, tmp_path, monkeypatch):
    library.ingest({"notes.txt": "Otters swim."})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("Another file.")
    with pytest.raises(knowledge.UserError, match="give the whole path"):
        knowledge.remove(["notes.txt"], library.directory)
    assert library.texts() == ["Otters swim."]


def test_a_lone_path_is_one_source_and_not_its_characters(library, tmp_path, monkeypatch):
    library.write("a.txt", "Otters swim.")
    monkeypatch.chdir(tmp_path)
    assert knowledge.ingest("docs", library.directory).added == 1
    assert len(library.search("otters", sources="a.txt")) == 1
    assert knowledge.remove("a.txt", library.directory).removed == 1
