import json
import os
import signal
from pathlib import Path

import psutil
import pytest

from knowledge import Filters, KnowledgeBase, UserError, default_directory
from pipeline.apps.batch.run import Recipe
from pipeline.settings import Settings


def test_two_workers_write_what_a_plain_batch_does_though_one_is_killed(
    groundchat, animals, hang, monkeypatch
):
    questions = ["otters?", "cows?", "formula", "crash", "recap"] * 12
    questions[30] = "hang"
    lines = [
        json.dumps({"id": n if n % 2 else f"q{n}", "question": text}) for n, text in enumerate(questions)
    ]
    Path("rows.jsonl").write_text("\n".join([*lines, "{oops"]))
    hang.end()
    groundchat("batch", "rows.jsonl", "-o", "out.jsonl")
    plain = Path("out.jsonl").read_bytes()
    # Ray takes over from a plain run that was cut off in its eleventh row.
    Path("out.jsonl").write_bytes(plain[: plain.index(b'"q10"')])

    hang.flag.touch()
    monkeypatch.setenv("SCRIPTED_LOADS", str(Path("loads").absolute()))
    with groundchat.start("batch", "rows.jsonl", "-o", "out.jsonl", "--workers", "2") as process:
        try:
            worker = hang.wait_until_reached()
            ray_processes = psutil.Process(process.pid).children(recursive=True)
            assert worker in [each.pid for each in ray_processes]
            assert listening_addresses(ray_processes) <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
            assert not any("dashboard.py" in " ".join(each.cmdline()) for each in ray_processes)
            os.kill(worker, signal.SIGKILL)
        finally:
            hang.end()
        stdout, stderr = process.communicate(timeout=180)
    assert (process.returncode, stdout) == (3, "")
    assert "already holds 10 of 61" in stderr and "Answered 48 of 61" in stderr and "Traceback" not in stderr
    assert Path("out.jsonl").read_bytes() == plain
    loads = Path("loads").read_text().split()
    assert 2 <= len(loads) == len(set(loads)) <= 3


def listening_addresses(processes):
    connections = [each for process in processes for each in process.net_connections()]
    return {each.laddr.ip for each in connections if each.status == psutil.CONN_LISTEN}


def test_a_worker_that_sees_other_documents_or_models_refuses(animals, tmp_path):
    def recipe(directory, settings):
        return Recipe(directory, settings, load_chatbot=lambda *_: None, fingerprint=repr)

    here = recipe(default_directory(), Settings())
    origin = here.origin(KnowledgeBase(default_directory()))
    assert callable(here.prepare(origin))
    with pytest.raises(UserError, match="The knowledge base on .* differ"):
        recipe(tmp_path / "not mounted", Settings()).prepare(origin)
    with pytest.raises(UserError, match="The models or settings on .* differ"):
        recipe(default_directory(), Settings(filters=Filters(since="2020"))).prepare(origin)
