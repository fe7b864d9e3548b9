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


def test_json_has_a_record_for_each_message_and_a_failure_costs_one(command, animals):
    result = command("chat", "--json", stdin="otters?\n/why\ncrash\nrecap\n")
    first, failure, last = map(json.loads, result.stdout.splitlines())
    assert (first["id"], first["mode"], first["citations"][0]["doc_id"]) == (1, "quoted", "otters")
    assert failure == {"id": None, "line": 3, "error": "RuntimeError: the model fell over"}
    assert (last["reply"], result.returncode) == ("You said: otters?", 3)


def test_commands(command, animals):
    lines = "/why\notters?\n/sources\n/why\n/help\n/sorces\n/reset\n/etc/hosts?\nrecap\n/quit\ncows?\n"
    result = command("chat", stdin=lines)
    assert result.stdout.startswith("Ask something first.")
    assert "»Otters eat fish.« They live in holts." in result.stdout
    for shown in ("query    otters?", "90%  ", "confidence 90%", "select ", "/add PATH"):
        assert shown in result.stdout
    assert "Did you mean /sources?" in result.stderr
    assert result.stdout.endswith("You said: /etc/hosts?\n")


def test_text_is_never_markup_or_escapes(command, animals):
    result = command("chat", stdin="markup [/i] \x1b]0;title\x07\n/sources\n/why\n")
    assert result.stdout.count("[bold]stays[/bold] :smile:") == 3
    assert "query    markup [/i]" in result.stdout
    assert not set(result.stdout + result.stderr) & set("\x1b\x07\x9b\u202e")


def test_paths_are_ingested_and_talked_about_alone(command, animals):
    Path("bees.txt").write_text("Bees make honey.")
    Path("my ants.txt").write_text("Ants farm aphids.")
    result = command("chat", "bees.txt", stdin="bees?\notters?\n/add my ants.txt\nants?\nbees?\notters?\n")
    assert [line.split(" [")[0] for line in result.stdout.splitlines()] == [
        "Bees make honey.",
        "I couldn't find that in the sources.",
        "Ants farm aphids.",
        "Bees make honey.",
        "I couldn't find that in the sources.",
    ]


def held():
    with KnowledgeBase(default_directory()) as own:
        return [source.source for source in own.sources()]


def test_a_path_is_kept_only_if_it_is_added_or_a_knowledge_base_is_named(command, animals, groundchat_home):
    Path("bees.txt").write_text("Bees make honey.")
    assert "honey" in command("chat", "bees.txt", stdin="bees?\n").stdout
    assert held() == ["animals.jsonl"] and not list((groundchat_home / "scratch").iterdir())
    command("chat", "bees.txt", "--kb", "hive")
    assert held() == ["animals.jsonl"] and "honey" in command("search", "bees", "--kb", "hive").stdout
    command("chat", "bees.txt", stdin="/add bees.txt\n")
    assert held() == ["animals.jsonl", "bees.txt"]


def test_the_next_chat_clears_the_documents_of_a_killed_one(
    groundchat, command, animals, hang, groundchat_home
):
    Path("bees.txt").write_text("Bees make honey.")
    with groundchat.start("chat", "bees.txt") as process:
        try:
            print("hang", file=process.stdin, flush=True)
            hang.wait_until_reached()
            command("chat")
            assert list(groundchat_home.glob("scratch/*/knowledge.sqlite"))
        finally:
            process.kill()
    command("chat")
    assert not list(groundchat_home.glob("scratch/*"))


def test_a_reply_of_several_lines_is_piped_as_one(command, animals):
    steps, total = command("chat", stdin="steps\ntotal\n").stdout.splitlines()
    assert steps.startswith("To reset it: 1. Unplug the [red]cable[/red]. 2. Hold")
    assert "seconds. `routerctl reset \\` `--keep x" in steps
    assert steps.endswith("x` [Router · router.md line 3] [Commands · commands.md line 9]")
    assert total == "-12.50: the sum of Amount (2 rows). [expenses.csv line 2]"
    assert "\n```sh\n" in json.loads(command("ask", "steps", "--json").stdout)["reply"]


def test_search_and_the_program_behind_a_sum(command, animals):
    result = command("chat", "--since", "2025", stdin="/search\n/search eat\n/search zebras\ntotal\n/why\n")
    assert "1. Otters · animals.jsonl line 1" in result.stdout and "Cows" not in result.stdout
    assert "No passage matches." in result.stdout and "/search WORDS" in result.stderr
    assert "program  SELECT sum(Amount)" in result.stdout


def test_a_path_without_text_does_not_fall_back_on_other_documents(command, animals):
    Path("empty").mkdir()
    result = command("chat", "empty", stdin="otters?\n")
    assert (result.returncode, result.stdout) == (1, "")
    assert "no text to talk about in empty" in result.stderr


def test_the_demo_serves_until_the_user_adds_a_document(command):
    Path("bees.txt").write_text("Bees make honey.")
    lines = "sourdough?\n/add missing.txt\nsourdough?\n/add bees.txt\nsourdough?\n"
    result = command("chat", "--demo", stdin=lines)
    before, after_failed_add, after_add = result.stdout.splitlines()
    assert "Saltwind Bakery" in before
    assert (after_failed_add, after_add) == (before, "I couldn't find that in the sources.")
    assert "fiction" in result.stderr
    assert held() == ["bees.txt"]


@pytest.mark.parametrize("arguments", [["chat"], ["ask", "otters?"], ["batch", "rows.txt", "-o", "out.csv"]])
def test_an_empty_knowledge_base_says_to_run_ingest_and_never_answers_from_the_demo(command, arguments):
    Path("rows.txt").write_text("otters?")
    for options in ([], ["--kb", "nothing"]):
        result = command(*arguments, *options, stdin="Who was Mara Voss?\n")
        assert (result.returncode, result.stdout) == (1, "")
        [line] = result.stderr.splitlines()
        assert "groundchat ingest" in line
    assert not Path("nothing").exists()


@pytest.mark.parametrize("options", [[], ["--generator", "new"]], ids=["in the background", "at once"])
def test_a_missing_model_ends_the_chat_with_one_line(command, animals, monkeypatch, options):
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")
    result = command("chat", *options, stdin="otters?\ncows?\n")
    assert (result.returncode, result.stderr) == (
        1,
        "error: The model is missing; run `groundchat download`.\n",
    )


def test_conversations_are_saved_and_resumed_by_name(command, animals):
    command("chat", stdin="otters?\n/save zoo trip\ncows?\n/reset\nzebras?\n")
    result = command("chat", "--name", "zoo trip", stdin="/sources\nrecap\n")
    assert "»Cows eat grass.«" in result.stdout
    assert result.stdout.endswith("You said: otters? / cows?\n")
    result = command("chat", stdin="/save zoo trip\n/resume zoo\n/resume zoo trip\nrecap\n")
    assert '"zoo trip" is taken' in result.stderr
    assert "Saved conversations: zoo trip." in result.stderr
    assert result.stdout.endswith("You said: otters? / cows? / recap\n")


def test_ask_applies_filters_and_says_what_they_hide(command, animals):
    result = command("ask", "who eats grass?", "--since", "2025-01-01")
    assert result.stdout == OTTERS + "\n"
    assert "3 undated documents" in result.stderr


def test_ask_prints_utf8_json_whatever_the_locale(groundchat, animals, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    Path("city.txt").write_text("Zoë visited 京都.", encoding="utf-8")
    groundchat("ingest", "city.txt")
    assert json.loads(groundchat("ask", "visited?", "--json").stdout)["reply"] == "Zoë visited 京都."


def test_add_takes_many_files_at_once(command, animals, tmp_path):
    names = [f"minutes-of-the-meeting-{number}.txt" for number in range(12)]
    for name in names:
        (tmp_path / name).write_text("Herons wade.")
    result = command("chat", stdin=f"/add {' '.join(names)}\n")
    assert result.returncode == 0 and "12 added" in result.stderr
