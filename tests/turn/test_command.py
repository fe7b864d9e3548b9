"""The shipped weights, through the installed command."""

import json
import textwrap

import pytest

from pipeline.apps.side_knowledge import DEMO_DOCUMENTS

pytestmark = pytest.mark.real_weights


def test_the_demo_holds_a_conversation(command):
    messages = [
        ("Hello!", "social", "Hello"),
        ("Who designed the Gannet Point lighthouse?", "generated", "Mara Voss"),
        ("When was she born?", "generated", "1871"),
        ("How much is a return ticket for the ferry?", "generated", "£14"),
        ("Who is the ferry's captain?", "abstained", "couldn't find"),
        ("Thanks!", "social", "welcome"),
    ]
    result = command("chat", "--demo", "--json", stdin="".join(f"{message}\n" for message, _, _ in messages))
    assert result.returncode == 0 and "fiction" in result.stderr
    for line, (_, mode, words) in zip(result.stdout.splitlines(), messages, strict=True):
        reply = json.loads(line)
        assert reply["mode"] == mode and words in reply["reply"]


def test_a_row_gets_the_same_reply_alone_and_in_a_batch(command, tmp_path):
    (tmp_path / "notes.md").write_text("# Notes\n\nThe gate code is 4417.\n\nBins go out on Tuesday night.\n")
    assert command("ingest", "notes.md").returncode == 0
    questions = ["Gate code please", "I have just moved in next door. " * 11 + "When do the bins go out?"]
    (tmp_path / "questions.txt").write_text("\n".join(questions * 4))
    assert command("batch", "questions.txt", "-o", "replies.jsonl").returncode == 0
    rows = [json.loads(line) for line in (tmp_path / "replies.jsonl").read_text().splitlines()]
    alone = [json.loads(command("ask", question, "--json").stdout) for question in questions]
    assert [row["reply"] for row in rows] == [reply["reply"] for reply in alone] * 4
    assert "4417" in alone[0]["reply"] and "Tuesday" in alone[1]["reply"]
    assert [reply["citations"][0]["location"] for reply in alone] == ["line 3", "line 5"]


def test_a_ready_installation_needs_neither_network_nor_torch(command, tmp_path, monkeypatch):
    guard = """
        import os, sys

        def refuse(event, arguments):
            is_torch = event == "import" and arguments[0] == "torch"
            if is_torch or event in ("socket.connect", "socket.getaddrinfo"):
                os._exit(99)

        sys.addaudithook(refuse)
        print("guarded", file=sys.stderr)
    """
    command("ingest", DEMO_DOCUMENTS)
    (tmp_path / "sitecustomize.py").write_text(textwrap.dedent(guard))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    result = command("ask", "How tall is the Gannet Point lighthouse?")
    assert result.returncode == 0 and "guarded" in result.stderr
    assert "38 metres" in result.stdout


def test_a_missing_model_gives_one_line_with_the_fix(command, tmp_path, monkeypatch):
    command("ingest", DEMO_DOCUMENTS)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = command("ask", "How tall is the lighthouse?")
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "groundchat download" in result.stderr.splitlines()[-1]
