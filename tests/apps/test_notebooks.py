import json
from pathlib import Path

import pytest

from knowledge.storage.writer import writer_lock
from pipeline import Groundchat, UserError, notebooks


@pytest.fixture
def work(command):
    Path("bees.txt").write_text("Bees make honey.")
    assert command("ingest", "bees.txt", "--notebook", "my work").returncode == 0


def listed(command):
    lines = command("notebook", "list", "--json").stdout.splitlines()
    return [(each["name"], each["documents"]) for each in map(json.loads, lines)]


def test_notebooks_stay_apart_and_the_default_is_one(command, animals, work):
    assert listed(command) == [("default", 4), ("my work", 1)]
    Path("rows.txt").write_text("bees?")
    command("batch", "rows.txt", "-o", "out.csv", "--notebook", "my work")
    assert "honey" in Path("out.csv").read_text()
    for arguments in (["ask", "bees?"], ["search", "bees"], ["kb", "export"], ["chat"]):
        assert "honey" in command(*arguments, "--notebook", "my work", stdin="bees?\n").stdout
        assert "honey" not in command(*arguments, "--notebook", "default", stdin="bees?\n").stdout
    assert "1 unchanged" in command("kb", "refresh", "--notebook", "my work").stdout
    assert "ingest --notebook typo" in command("ask", "bees?", "--notebook", "typo").stderr
    assert Groundchat(notebook="my work").search("bees") and not Groundchat().search("bees")


def test_rename_and_delete(command, animals, work):
    assert "already" in command("notebook", "rename", "my work", "default").stderr
    command("notebook", "rename", "default", "home")
    assert listed(command) == [("default", 0), ("home", 4), ("my work", 1)]
    assert "--yes" in command("notebook", "delete", "my work", stdin="y\n").stderr
    with writer_lock(notebooks.directory("my work"), 0):
        assert "Another process" in command("notebook", "delete", "my work", "--yes").stderr
    assert command("notebook", "delete", "my work", "--yes").returncode == 0
    assert "There are: default, home" in command("notebook", "delete", "my work", "--yes").stderr
    assert Path("bees.txt").exists()


@pytest.mark.parametrize("name", ["", "..", "../knowledge", "/tmp", ".hidden"])
def test_a_name_is_never_a_path(command, name):
    assert "cannot name" in command("notebook", "delete", name, "--yes").stderr
    with pytest.raises(UserError, match="cannot name"):
        Groundchat(notebook=name)


def test_an_option_wins_over_the_other_ones_variable(command, work, monkeypatch):
    assert command("kb", "list", "--kb", "x", "--notebook", "my work").returncode == 2
    monkeypatch.setenv("GROUNDCHAT_KB", "elsewhere")
    assert "bees.txt" in command("kb", "list", "--notebook", "my work").stdout
    monkeypatch.setenv("GROUNDCHAT_NOTEBOOK", "my work")
    assert "empty" in command("kb", "list", "--kb", "x").stderr
