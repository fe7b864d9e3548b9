"""`chat` through a pipe, and `ask`."""

import json
from pathlib import Path

import pytest

from knowledge import KnowledgeBase, default_directory

OTTERS = "Otters eat fish. [Otters · animals.jsonl line 1 · 2025-03-01]"


def test_piped_input_gets_one_plain_reply_per_line(groundchat, animals):
    result = groundchat("chat", stdin="\ufeffotters?\r\n\nzebras?\nwarn\n/more\nrecap")
    assert result.stdout.splitlines() == [
        OTTERS,
        "I couldn't find that in the sources.",
        "Hello.",
        "I couldn't find that in the sources.",
        "You said: otters? / zebras? / warn / Tell me more.",
    ]
    assert (result.returncode, result.stderr) == (0, "warning: the message was cut\n")


def test_no_input_ends_quietly(groundchat, animals):
    result = groundchat("chat")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_replies_come_at_once_and_a_reader_may_leave_early(groundchat, animals):
    with groundchat.start("chat") as process:
        print("otters?", file=process.stdin, flush=True)
        assert process.stdout.readline() == OTTERS + "\n"
        process.stdout.close()
        print("/help\ncows?", file=process.stdin, flush=True)
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_json_has_a_record_for_each_message_and_a_failure_costs_one(groundchat, animals):
    result = groundchat("chat", "--json", stdin="otters?\n/why\ncrash\nrecap\n")
    first, failure, last = map(json.loads, result.stdout.splitlines())
    assert (first["id"], first["mode"], first["citations"][0]["doc_id"]) == (1, "quoted", "otters")
    assert failure == {"id": None, "line": 3, "error": "RuntimeError: the model fell over"}
    assert (last["reply"], result.returncode) == ("You said: otters?", 3)


def test_commands(groundchat, animals):
    lines = "/why\notters?\n/sources\n/why\n/help\n/sorces\n/reset\n/etc/hosts?\nrecap\n/quit\ncows?\n"
    result = groundchat("chat", stdin=lines)
    assert result.stdout.startswith("Ask something first.")
    assert "»Otters eat fish.« They live in holts." in result.stdout
    for shown in ("query for otters?", "7.25", "confidence 90%", "select 70 ms", "/add PATH"):
        assert shown in result.stdout
    assert "Did you mean /sources?" in result.stderr
    assert result.stdout.endswith("You said: /etc/hosts?\n")


def test_text_is_never_markup_or_escapes(groundchat, animals):
    result = groundchat("chat", stdin="markup [/i] \x1b]0;title\x07\n/sources\n/why\n")
    assert result.stdout.count("[bold]stays[/bold] :smile:") == 3
    assert "query for markup [/i]" in result.stdout
    assert not set(result.stdout + result.stderr) & set("\x1b\x07\x9b\u202e")


def test_paths_are_ingested_and_talked_about_alone(groundchat, animals):
    Path("bees.txt").write_text("Bees make honey.")
    Path("my ants.txt").write_text("Ants farm aphids.")
    result = groundchat("chat", "bees.txt", stdin="bees?\notters?\n/add my ants.txt\nants?\nbees?\notters?\n")
    assert [line.split(" [")[0] for line in result.stdout.splitlines()] == [
        "Bees make honey.",
        "I couldn't find that in the sources.",
        "Ants farm aphids.",
        "Bees make honey.",
        "I couldn't find that in the sources.",
    ]


def test_a_path_without_text_does_not_fall_back_on_other_documents(groundchat, animals):
    Path("empty").mkdir()
    result = groundchat("chat", "empty", stdin="otters?\n")
    assert (result.returncode, result.stdout) == (1, "")
    assert "no text to talk about in empty" in result.stderr


def test_the_demo_serves_until_the_user_adds_a_document(groundchat):
    Path("bees.txt").write_text("Bees make honey.")
    lines = "sourdough?\n/add missing.txt\nsourdough?\n/add bees.txt\nsourdough?\n"
    result = groundchat("chat", stdin=lines)
    before, after_failed_add, after_add = result.stdout.splitlines()
    assert "Saltwind Bakery" in before
    assert (after_failed_add, after_add) == (before, "I couldn't find that in the sources.")
    assert "fiction" in result.stderr
    with KnowledgeBase(default_directory()) as own:
        assert [source.source for source in own.sources()] == ["bees.txt"]


@pytest.mark.parametrize("command", [["chat"], ["ask", "otters?"], ["batch", "rows.txt", "-o", "out.csv"]])
def test_an_empty_knowledge_base_says_to_run_ingest(groundchat, command):
    Path("rows.txt").write_text("otters?")
    result = groundchat(*command, "--kb", "nothing", stdin="otters?\n")
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert "groundchat ingest" in line
    assert not Path("nothing").exists()


@pytest.mark.parametrize("options", [[], ["--generator", "new"]], ids=["in the background", "at once"])
def test_a_missing_model_ends_the_chat_with_one_line(groundchat, animals, monkeypatch, options):
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")
    result = groundchat("chat", *options, stdin="otters?\ncows?\n")
    assert (result.returncode, result.stderr) == (
        1,
        "error: The model is missing; run `groundchat download`.\n",
    )


def test_conversations_are_saved_and_resumed_by_name(groundchat, animals):
    groundchat("chat", stdin="otters?\n/save zoo trip\ncows?\n/reset\nzebras?\n")
    result = groundchat("chat", "--name", "zoo trip", stdin="/sources\nrecap\n")
    assert "»Cows eat grass.«" in result.stdout
    assert result.stdout.endswith("You said: otters? / cows?\n")
    result = groundchat("chat", stdin="/save zoo trip\n/resume zoo\n/resume zoo trip\nrecap\n")
    assert '"zoo trip" is taken' in result.stderr
    assert "Saved conversations: zoo trip." in result.stderr
    assert result.stdout.endswith("You said: otters? / cows? / recap\n")


def test_ask_applies_filters_and_says_what_they_hide(groundchat, animals):
    result = groundchat("ask", "who eats grass?", "--since", "2025-01-01")
    assert result.stdout == OTTERS + "\n"
    assert "3 undated documents" in result.stderr


def test_ask_prints_utf8_json_whatever_the_locale(groundchat, animals, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    Path("city.txt").write_text("Zoë visited 京都.", encoding="utf-8")
    groundchat("ingest", "city.txt")
    assert json.loads(groundchat("ask", "visited?", "--json").stdout)["reply"] == "Zoë visited 京都."


def test_add_takes_many_files_at_once(groundchat, animals, tmp_path):
    names = [f"minutes-of-the-meeting-{number}.txt" for number in range(12)]
    for name in names:
        (tmp_path / name).write_text("Herons wade.")
    result = groundchat("chat", stdin=f"/add {' '.join(names)}\n")
    assert result.returncode == 0 and "12 added" in result.stderr
