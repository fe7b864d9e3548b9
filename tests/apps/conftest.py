import json
import runpy
import subprocess
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

import cli
from knowledge import default_directory, ingest

ROOT = Path(__file__).parents[2]
DOCUMENTS = [
    {"id": "otters", "title": "Otters", "date": "2025-03-01", "text": "Otters eat fish. They live in holts."},
    {"id": "cows", "title": "Cows", "text": "Cows eat grass. They live on farms."},
    {"id": "sums", "text": "=SUM(A1) is a formula. Zoë wrote it in 東京."},
    {"id": "markup", "title": "[/b]", "text": "Markup [bold]stays[/bold] :smile: \x9b31m\u202eplain."},
]


class Groundchat:
    """Runs the command, with the stages of scripted.py."""

    command = [sys.executable, str(Path(__file__).with_name("scripted.py"))]

    def __call__(self, *arguments, stdin=""):
        with self.start(*arguments) as process:
            stdout, stderr = process.communicate(stdin, timeout=60)
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*self.command, *arguments], encoding="utf-8", **pipes)


class Hang:
    """While this lasts, the scripted chatbot blocks on the message "hang"."""

    def __init__(self, flag):
        self.flag = flag
        flag.touch()

    def wait_until_reached(self):
        """Returns the id of the process that hangs."""
        deadline = time.monotonic() + 120
        while not (process_id := self.flag.read_text()):
            assert time.monotonic() < deadline, "the chatbot never got the message"
            time.sleep(0.01)
        return int(process_id)

    def end(self):
        self.flag.unlink(missing_ok=True)


@pytest.fixture
def groundchat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for name in ("FORCE_COLOR", "NO_COLOR", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)
    return Groundchat()


@pytest.fixture
def animals(tmp_path):
    """Fills the user's own knowledge base."""
    corpus = tmp_path / "animals.jsonl"
    corpus.write_text("".join(json.dumps(document) + "\n" for document in DOCUMENTS))
    ingest([corpus], default_directory())


@pytest.fixture
def hang(tmp_path, monkeypatch):
    hang = Hang(tmp_path / "hang")
    monkeypatch.setenv("SCRIPTED_HANG", str(hang.flag))
    yield hang
    hang.end()


@pytest.fixture
def scripted_stages(monkeypatch):
    """The stages of scripted.py, in this process."""
    runpy.run_path(Groundchat.command[-1])["swap_stages"](monkeypatch.setattr)


@pytest.fixture
def command(groundchat, scripted_stages):
    """As `groundchat`, but in this process, which is quicker."""

    def run(*arguments, stdin=""):
        result = CliRunner().invoke(cli.app, list(map(str, arguments)), stdin, catch_exceptions=False)
        return subprocess.CompletedProcess(arguments, result.exit_code, result.stdout, result.stderr)

    return run
