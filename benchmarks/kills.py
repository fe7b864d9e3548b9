"""Kill ingest, migration, mending and batch at random moments, and check that nothing is lost. POSIX only.

python benchmarks/kills.py [--kills 1000] [--seed 0]

Each step runs in a fork of this process, which has done the imports. A run dies without any clean-up, either
after a random share of its processor time, wherever it then is, or as a random SQL statement begins.
"""

import argparse
import contextlib
import importlib
import itertools
import json
import os
import random
import shutil
import signal
import sqlite3
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

import cli
import knowledge
from knowledge.ingestion import sync
from knowledge.storage import database
from pipeline import loading
from pipeline.conversation import Reply

FORMAT_1 = Path(__file__).parents[1] / "tests/knowledge/format_1"
BATCH_ROWS = 60
_USED_LATER = ("filelock", "knowledge.readers.corpus", "knowledge.readers.feed", "knowledge.readers.markdown")


class Ingest:
    """A refresh that adds, replaces and deletes files, one commit for each."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.docs, self.start, self.work = folder / "docs", folder / "start", folder / "work"

    def prepare(self) -> None:
        self._write_edition("old", range(3))
        knowledge.ingest(self.docs, self.start)
        shutil.rmtree(self.docs)
        self._write_edition("new", range(1, 4))

    def run(self) -> None:
        sync._COMMIT_SECONDS = 0
        knowledge.refresh(self.work)

    def state(self) -> dict[str, Any]:
        """Each source's passages and sums, once sure that the index holds exactly those passages."""
        held = defaultdict(list)
        with knowledge.KnowledgeBase(self.work) as base:
            passages = list(base.export())
            for passage in passages:
                held[passage.source].append([passage.location, passage.text])
            for table in base.tables():
                held[table.source].append(
                    list(base.query_table(table, "SELECT count(*), sum(v1) FROM rows")[0])
                )
            indexed = base._view.with_index(lambda index: len(index), otherwise=0)
            assert indexed == len(passages), "the index and the database differ"
            assert base.search(passages[-1].text, 1), "a passage cannot be found"
        return held

    def check_killed(self, before: dict[str, Any], after: dict[str, Any]) -> None:
        now = self.state()
        for source in {*before, *after, *now}:
            assert now.get(source) in (before.get(source), after.get(source)), (
                f"{source} is in neither version"
            )

    def _write_edition(self, word: str, numbers: range) -> None:
        self.docs.mkdir()
        for n in numbers:
            (self.docs / f"{n}.txt").write_text(f"The {word} gate {n} opens. " * 500)
        (self.docs / "stock.csv").write_text("Item,Count\n" + "".join(f"{word}{n},{n}\n" for n in range(20)))
        item = f"<item><guid>{word}</guid><description>The {word} story.</description></item>"
        (self.docs / "news.rss").write_text(f"<rss version='2.0'><channel>{item}</channel></rss>")


class Migration(Ingest):
    """The first refresh of a format 1 base, with a folder that is gone and an item that has left its feed."""

    def prepare(self) -> None:
        shutil.copytree(FORMAT_1 / "docs", self.docs)
        self.start.mkdir()
        with contextlib.closing(sqlite3.connect(self.start / database.DATABASE_NAME)) as connection:
            dump = (FORMAT_1 / "knowledge.sql").read_text()
            connection.executescript(dump.replace("/tmp/library", str(self.folder)))


class Mending(Ingest):
    """A refresh of a database with a zeroed page."""

    def prepare(self) -> None:
        super().prepare()
        knowledge.refresh(self.start)
        path = self.start / database.DATABASE_NAME
        content = bytearray(path.read_bytes())
        page = content.rindex(b"new gate 3") // 16384 * 16384
        content[page : page + 16384] = bytes(16384)
        path.write_bytes(content)

    def state(self) -> dict[str, Any]:
        try:
            return super().state()
        except database.Damaged:
            return {}

    def check_killed(self, before: dict[str, Any], after: dict[str, Any]) -> None:
        """Sources that the damage touched are back only after the next refresh, which is checked next."""


class EchoChatbot:
    def reply(self, conversation: object, message: str, *arguments: object, **options: object) -> Reply:
        return Reply(f"You asked: {message} " * 200, "social")


class Batch(Ingest):
    """The real command, with a chatbot that needs no model."""

    def prepare(self) -> None:
        self.start.mkdir()
        rows = ({"id": n, "message": f"What is {n}?", "knowledge": ["A fact."]} for n in range(BATCH_ROWS))
        (self.folder / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def run(self) -> None:
        vars(loading).update(load_chatbot=lambda *_, **__: EchoChatbot(), fingerprint=lambda *_: "echo")
        arguments = ["batch", str(self.folder / "in.jsonl"), "-o", str(self.work / "out.jsonl")]
        with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stderr(nowhere):
            assert not _COMMAND.main(arguments, standalone_mode=False), "the batch failed"

    def state(self) -> dict[str, Any]:
        path = self.work / "out.jsonl"
        whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return {"rows": [[record["id"], record["reply"]] for record in map(json.loads, whole_lines)]}

    def check_killed(self, before: dict[str, Any], after: dict[str, Any]) -> None:
        rows = self.state()["rows"]
        assert rows == after["rows"][: len(rows)], "the finished rows are wrong"


_COMMAND = typer.main.get_command(cli.app)


def forked(function: Callable[..., object], *arguments: object) -> Any:
    """The function's result, or None if its process was killed. The index's threads stay out of this one."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            with os.fdopen(writer, "w") as pipe:
                json.dump([function(*arguments)], pipe)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        result = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status in (-signal.SIGKILL, -signal.SIGPROF):
        return None
    if status:
        raise SystemExit(f"{function.__name__} failed with status {status}")
    return json.loads(result)[0]


def run_until(scenario: Ingest, seconds: float = 0, statement: int = 0) -> tuple[float, int]:
    """Run, dying as asked. Returns the processor time and the number of SQL statements."""
    counter, connect, start = itertools.count(1), sqlite3.connect, time.process_time()

    def count(sql: str) -> None:
        if next(counter) == statement:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments: Any, **options: Any) -> sqlite3.Connection:
        connection = connect(*arguments, **options)
        connection.set_trace_callback(count)
        return connection

    vars(sqlite3).update(connect=traced)
    signal.setitimer(signal.ITIMER_PROF, seconds)  # SIGPROF has no handler, so it ends the process at once
    scenario.run()
    signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start, next(counter)


def check_and_resume(
    scenario: Ingest, before: dict[str, Any], after: dict[str, Any], looks_first: bool
) -> bool:
    if looks_first:  # otherwise the first to open it is the next run
        scenario.check_killed(before, after)
    scenario.run()
    assert scenario.state() == after, "the result differs from that of a run that was not killed"
    return True


def restart(scenario: Ingest) -> None:
    shutil.rmtree(scenario.work, ignore_errors=True)
    shutil.copytree(scenario.start, scenario.work)


def kill_repeatedly(scenario: Ingest, kills: int, chooser: random.Random) -> Counter[str]:
    forked(scenario.prepare)
    restart(scenario)
    before = forked(scenario.state)
    restart(scenario)
    seconds, statements = forked(run_until, scenario)
    after = forked(scenario.state)
    assert after and after != before, "the run changes nothing"
    counts = Counter[str]()
    while counts.total() < kills:
        restart(scenario)
        by_statement = not isinstance(scenario, Batch) and chooser.random() < 0.5
        moment = (0, chooser.randint(1, statements)) if by_statement else (chooser.uniform(1e-4, seconds), 0)
        if forked(run_until, scenario, *moment) is None:  # a run that finished first does not count
            if not forked(check_and_resume, scenario, before, after, chooser.random() < 0.7):
                raise SystemExit("The check was killed from outside.")
            counts["statement" if by_statement else "time"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for module in (*_USED_LATER, "pipeline.apps.batch.run"):
        importlib.import_module(module)
    chooser, scenarios = random.Random(arguments.seed), (Ingest, Migration, Mending, Batch)
    print("| Run | Killed by time | Killed at a statement | Result |\n| --- | --- | --- | --- |", flush=True)
    for place, scenario in enumerate(scenarios):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["GROUNDCHAT_HOME"] = f"{folder}/home"
            kills = len(range(place, arguments.kills, len(scenarios)))
            counts = kill_repeatedly(scenario(Path(folder).resolve()), kills, chooser)
        print(
            f"| {scenario.__name__} | {counts['time']} | {counts['statement']} | nothing lost |", flush=True
        )


if __name__ == "__main__":
    main()
