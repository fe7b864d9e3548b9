"""`batch --workers`: on real processes, and on a stand-in for Ray."""

import contextlib
import importlib.util
import json
import os
import signal
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from knowledge import default_directory, ingest
from pipeline import loading
from pipeline.apps.batch import cluster

BATCH = ("batch", "rows.jsonl", "-o", "out.jsonl")


def records():
    lines = Path("out.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) | {"timings_ms": None} for line in lines]


@pytest.fixture
def plain(command, animals):
    """The records of a run without workers, which is then cut off in its eleventh row."""
    questions = ["otters?", "cows?", "formula", "crash", "recap"] * 12
    questions[30] = "hang"
    rows = [{"id": n if n % 2 else f"q{n}", "question": text} for n, text in enumerate(questions)]
    rows[21]["filters"] = {"since": "2025"}
    Path("rows.jsonl").write_text("\n".join([*map(json.dumps, rows), "{oops"]))
    command(*BATCH)
    whole, text = records(), Path("out.jsonl").read_bytes()
    Path("out.jsonl").write_bytes(text[: text.index(b'"q10"')])
    return whole


def test_two_processes_write_what_one_does_though_one_is_killed(groundchat, plain, hang):
    with groundchat.start(*BATCH, "--workers", "2") as process:
        try:
            worker = hang.wait_until_reached()
            assert worker in [each.pid for each in psutil.Process(process.pid).children()]
            os.kill(worker, signal.SIGKILL)
        finally:
            hang.end()
        stdout, stderr = process.communicate(timeout=180)
    assert (process.returncode, stdout) == (3, "")
    assert "already holds 10 of 61" in stderr and "Answered 48 of 61" in stderr and "Traceback" not in stderr
    assert records() == plain


def test_workers_end_with_a_killed_command(groundchat, plain, hang):
    with groundchat.start(*BATCH, "--workers", "1") as process:
        try:
            hang.wait_until_reached()
            deadline = time.monotonic() + 30
            while len(records()) < 30 and time.monotonic() < deadline:  # the worker is a row ahead
                time.sleep(0.05)
        finally:
            process.kill()
        process.communicate(timeout=60)  # returns once no worker holds the pipes any more
    assert records() == plain[:30]


def test_a_worker_without_models_ends_the_run_with_one_line(groundchat, plain, monkeypatch):
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")
    result = groundchat(*BATCH, "--workers", "1")
    assert result.returncode == 1 and result.stderr.endswith("run `groundchat download`.\n")


@pytest.fixture
def ray(monkeypatch, tmp_path):
    spec = importlib.util.spec_from_file_location("ray", Path(__file__).with_name("ray_stand_in.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setitem(sys.modules, "ray", module)
    for variable in ("GROUNDCHAT_THREADS", "RAY_USAGE_STATS_ENABLED"):  # which the run sets
        monkeypatch.setenv(variable, "1")
    (tmp_path / "node").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "node"))
    return module


def test_ray_workers_answer_from_a_snapshot_and_need_not_all_start(command, plain, ray, monkeypatch):
    opened, load = [], loading.load_chatbot

    def load_while_the_original_changes(base, settings):
        with contextlib.closing(sqlite3.connect(base.directory / "knowledge.sqlite")) as connection:
            opened.append(
                (base.directory.parents[1].name, *connection.execute("PRAGMA journal_mode").fetchone())
            )
        Path("later.txt").write_text("Otters otters otters.")
        ingest(["later.txt"], default_directory())
        return load(base, settings)

    monkeypatch.setattr(loading, "load_chatbot", load_while_the_original_changes)
    monkeypatch.setattr(cluster, "PIECE_BYTES", 10_000)
    result = command(*BATCH, "--workers", "3", "--ray-address", "2")
    assert (result.returncode, records()) == (3, plain)
    assert opened and set(opened) == {("node", "delete")}
    assert not ray.cluster.is_connected and not list(Path("node").iterdir())


def test_a_ray_worker_with_other_models_refuses(command, plain, ray, monkeypatch):
    fingerprints = iter(["here", "there"])
    monkeypatch.setattr(loading, "fingerprint", lambda settings: next(fingerprints))
    result = command(*BATCH, "--overwrite", "--workers", "1", "--ray-address", "1")
    assert result.returncode == 1 and "The models or settings on" in result.stderr


@pytest.mark.parametrize(("address", "cause"), [("auto", "Could not find any"), ("local", "needs no Ray")])
def test_no_cluster_is_ever_started(command, plain, ray, address, cause):
    result = command(*BATCH, "--workers", "1", "--ray-address", address)
    assert result.returncode == 1 and cause in result.stderr.splitlines()[-1]
