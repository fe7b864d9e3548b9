"""Kills, full disks, other writers, damage and other versions."""

import contextlib
import itertools
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from collections import Counter

import pytest

from knowledge import UserError
from knowledge.search import index
from knowledge.storage import database
from knowledge.storage.writer import open_writer

# Runs the real command, committing after every file, and kills it at the given line of the writer's work.
# Counting lines rather than time makes the moments repeatable, and reaches those between the two commits.
KILLED_INGEST = """
import os, signal, sys, threading
import cli
from knowledge.ingestion import sync

sync._COMMIT_SECONDS = 0
function, remaining = sys.argv.pop(1), int(sys.argv.pop(1))

def count(frame, event, argument):
    global remaining
    remaining -= event == "line"
    if remaining <= 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return count

def trace(frame, event, argument):
    return count if frame.f_code.co_qualname == function else None

sys.settrace(trace)
threading.settrace(trace)
cli.main()
"""
# How far the kill may be put off in each function, in lines, on the six files of `edition`.
KILL_POINTS = {
    "Writer._insert": 200,
    "Writer.replace_part": 60,
    "Writer.commit": 50,
    "IndexWriter.commit": 30,
}


def edition(word, numbers):
    return {f"{n}.txt": "\n\n".join(f"{word} {n} part {part}. " * 40 for part in range(3)) for n in numbers}


def assert_whole_and_searchable(library):
    passages = library.passages()
    editions = Counter((passage.source, passage.text.split()[0]) for passage in passages)
    assert set(editions.values()) <= {3} and len(editions) == len({source for source, _ in editions})
    assert {found.id for found in library.search("part", 1000)} == {passage.id for passage in passages}
    return passages


@pytest.mark.parametrize("seed", range(8))
def test_case_6_a_kill_loses_nothing(library, seed):
    library.ingest(edition("old", range(5)))
    (library.folder / "0.txt").unlink()
    wanted = edition("new", range(1, 7))
    for name, text in wanted.items():
        library.write(name, text)
    function, lines = list(KILL_POINTS.items())[seed % len(KILL_POINTS)]
    moment = str(random.Random(seed).randint(1, lines))
    command = [
        sys.executable,
        "-c",
        KILLED_INGEST,
        function,
        moment,
        *library.command("ingest", library.folder)[1:],
    ]
    assert subprocess.run(command, timeout=120).returncode == -signal.SIGKILL
    if seed % 3:  # otherwise the next to open it is the writer
        held = {passage.source for passage in assert_whole_and_searchable(library)}
        assert held >= {f"docs/{n}.txt" for n in range(1, 5)}
    assert not library.ingest().failures
    texts = [passage.text for passage in assert_whole_and_searchable(library)]
    assert texts == [part.strip() for text in wanted.values() for part in text.split("\n\n")]


@pytest.mark.parametrize("limit", [100, 40_000, 300_000])
def test_a_full_disk_is_explained_and_loses_nothing(library, limit):
    library.ingest(edition("old", range(3)))
    for name, text in edition("new", range(300)).items():
        library.write(name, text)
    result = library.run(
        "ingest", "docs", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert result.returncode == 1 and "space" in result.stderr
    assert len(assert_whole_and_searchable(library)) >= 9
    assert library.ingest().passages == 900


def test_a_second_writer_is_told_and_readers_go_on(library):
    library.ingest({"a.txt": "Otters swim."})
    with open_writer(library.directory) as writer:
        writer.delete_source(*writer.sources().values())
        second = library.run("ingest", "docs")
        assert second.returncode == 1 and "Another process is writing" in second.stderr
        assert "Otters swim." in library.run("search", "otters").stdout
    assert library.search("otters") == []


def test_searches_see_whole_states_while_another_process_ingests(library):
    library.ingest({"keep.txt": "Otters swim."} | edition("old", range(40)))
    for name, text in edition("new", range(40)).items():
        library.write(name, text)
    eager = "import cli, knowledge; knowledge.ingestion.sync._COMMIT_SECONDS = 0; cli.main()"
    base = library.open()
    with subprocess.Popen(
        [sys.executable, "-c", eager, *library.command("ingest", library.folder)[1:]]
    ) as writer:
        while writer.poll() is None:
            assert len(base.search("otters", 5)) == 1 and len(base) == 121
    assert writer.returncode == 0 and base.search("old", 5) == [] and base.search("new", 5)


def overwrite_postings(folder):
    for path in folder.glob("*.idx"):
        path.write_bytes(b"\xff" * 12 + path.read_bytes()[12:])


DAMAGE = {
    "deleted": shutil.rmtree,
    "emptied": lambda folder: [path.write_bytes(b"") for path in folder.iterdir()],
    "bad metadata": lambda folder: (folder / "meta.json").write_text("{"),
    "cut short": lambda folder: [path.write_bytes(path.read_bytes()[:9]) for path in folder.glob("*.term")],
    "missing file": lambda folder: [path.unlink() for path in folder.glob("*.fast")],
    "changed bytes": overwrite_postings,
}


@pytest.mark.parametrize(("damage", "writer_first"), list(itertools.product(DAMAGE, [False, True])))
def test_a_damaged_index_is_rebuilt(library, damage, writer_first):
    library.ingest(edition("old", range(3)))
    DAMAGE[damage](library.directory / index.INDEX_FOLDER)
    if writer_first:
        library.ingest(edition("new", [1]))
    assert len(assert_whole_and_searchable(library)) == 9


def test_an_outdated_index_is_rebuilt(library, monkeypatch):
    folder, copy = library.directory / index.INDEX_FOLDER, library.directory.with_name("copy")
    library.ingest({"a.txt": "Otters swim."})
    shutil.copytree(folder, copy)
    library.ingest({"a.txt": "Herons wade."})
    shutil.rmtree(folder)
    copy.rename(folder)
    assert len(library.search("herons")) == 1
    monkeypatch.setattr(index, "ANALYSIS_VERSION", 99)
    monkeypatch.setattr(index, "prepare", lambda text: "reanalysed")
    assert len(library.search("reanalysed")) == 1


def test_a_reader_that_may_not_repair_builds_its_own_index(library):
    library.ingest({"a.txt": "Otters swim."})
    with open_writer(library.directory):
        (library.directory / index.INDEX_FOLDER / "revision").unlink()
        assert len(library.search("otters")) == 1


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 99", "upgrade groundchat"),
        ("PRAGMA application_id = 1", "not groundchat's"),
        ("", "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_database_is_refused_untouched(library, statement, message):
    library.ingest({"a.txt": "Otters swim."})
    path = library.directory / database.DATABASE_NAME
    if statement:
        with contextlib.closing(sqlite3.connect(path)) as connection:
            connection.execute(statement)
    else:
        path.write_bytes(b"not a database" * 99)
        (library.directory / database.ROOTS_NAME).unlink()  # so that there is nothing to mend it from
    before = path.read_bytes()
    for use in (library.open, library.ingest):
        with pytest.raises(UserError, match=message):
            use()
    assert path.read_bytes() == before
