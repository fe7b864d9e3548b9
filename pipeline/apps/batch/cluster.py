"""Spread a batch's rows over a Ray cluster. Only the command itself reads the input or writes the output."""

import logging
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

from filelock import FileLock

from knowledge import KnowledgeBase, UserError
from pipeline.apps.batch.answering import Answered, Recipe, answer_row
from pipeline.apps.batch.rows import Row
from pipeline.apps.output import explain

MOST_ROWS_PER_TASK = 64  # what a dead worker's successor does again
LEAST_TASKS_PER_WORKER = 8  # so that the workers finish together
MOST_RESTARTS = 3
PIECE_BYTES = 64 * 2**20
PATIENCE_SECONDS = 30 * 60

Pieces = list[tuple[str, Any]]  # a file's name, and Ray's reference to its next bytes


def answer_on_cluster(
    recipe: Recipe, rows: Iterable[Row], count: int, workers: int, address: str
) -> Generator[Answered, None, None]:
    """Answers to the `count` rows, in their order."""
    size = max(1, min(MOST_ROWS_PER_TASK, count // (workers * LEAST_TASKS_PER_WORKER)))
    remaining = iter(rows)
    tasks = iter(lambda: list(islice(remaining, size)), [])
    with _connected(address) as ray:
        pieces = _share_snapshot(ray, recipe.directory) if recipe.uses_knowledge else []
        remote = ray.remote(num_cpus=1, max_restarts=MOST_RESTARTS, max_task_retries=MOST_RESTARTS)(Worker)
        run_name = f"groundchat-{uuid.uuid4().hex}"
        actors = [remote.remote(recipe, pieces, run_name) for _ in range(workers)]
        started: list[Any] = []
        try:
            yield from islice(_in_order(ray, actors, started, tasks), count)
        except ray.exceptions.RayError as error:
            raise UserError(
                f"Ray gave up ({type(error).__name__}). Check that every node has groundchat installed and "
                "cores and memory for its workers, then run the command again to resume."
            ) from error
        finally:
            if farewells := [actor.remove_snapshot.remote() for actor in started]:
                ray.wait(farewells, num_returns=len(farewells), timeout=30)


def _in_order(
    ray: Any, actors: list[Any], started: list[Any], tasks: Iterator[list[Row]]
) -> Iterator[Answered]:
    """An actor gets rows only once it has started, so one that never finds a free core holds nothing up."""
    running: dict[Any, tuple[Any, int | None]] = {actor.answer.remote([]): (actor, None) for actor in actors}
    finished: dict[int, list[Answered]] = {}
    numbered, next_number = enumerate(tasks), 0
    while running:
        ready, _ = ray.wait(list(running), timeout=PATIENCE_SECONDS)
        if not ready:
            raise UserError(
                "No Ray worker has answered for half an hour; check that the cluster has free cores."
            )
        actor, number = running.pop(ready[0])
        if number is None:
            started.append(actor)
        if isinstance(answers := ray.get(ready[0]), str):
            raise UserError(f"A Ray worker couldn't start: {answers}")
        if number is not None:
            finished[number] = answers
        for number, task in islice(numbered, 1):
            running[actor.answer.remote(task)] = actor, number
        while next_number in finished:
            yield from finished.pop(next_number)
            next_number += 1


def _share_snapshot(ray: Any, directory: Path) -> Pieces:
    """Send the knowledge base through Ray, since SQLite's log is unsafe on a network's file system."""
    pieces = []
    with KnowledgeBase(directory) as base, tempfile.TemporaryDirectory(prefix="groundchat-") as folder:
        snapshot = base.snapshot(Path(folder, "snapshot"))
        for path in filter(Path.is_file, snapshot.rglob("*")):
            name = path.relative_to(snapshot).as_posix()
            with path.open("rb") as file:
                contents = iter(partial(file.read, PIECE_BYTES), b"")
                pieces += [(name, ray.put(content)) for content in contents] or [(name, ray.put(b""))]
    return pieces


class Worker:
    """The workers of one node share a copy of the snapshot, on that node's own disk."""

    def __init__(self, recipe: Recipe, pieces: Pieces, run_name: str) -> None:
        self._folder = Path(tempfile.gettempdir(), run_name)
        self._failure = ""
        try:
            self._groundchat = replace(recipe, directory=self._unpack(pieces)).prepare()
        except Exception as error:  # raised here, it would reach the user as pages of Ray's tracebacks
            self._failure = explain(error)

    def answer(self, rows: list[Row]) -> list[Answered] | str:
        """The answers, or why there can be none."""
        return self._failure or [answer_row(self._groundchat, row) for row in rows]

    def remove_snapshot(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _unpack(self, pieces: Pieces) -> Path:
        import ray

        self._folder.mkdir(mode=0o700, exist_ok=True)
        whole, unfinished = self._folder / "knowledge", self._folder / "unfinished"
        with FileLock(self._folder / "lock"):
            if not whole.exists():
                with suppress(FileNotFoundError):
                    shutil.rmtree(unfinished)
                unfinished.mkdir()
                for name, reference in pieces:
                    (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
                    with (unfinished / name).open("ab") as file:
                        file.write(cast(bytes, ray.get(reference)))
                unfinished.rename(whole)
        return whole


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if address == "local":  # to Ray, this means starting a cluster
        raise UserError("On this machine alone, --workers needs no Ray; leave out --ray-address.")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"  # Ray reads this as it is imported
    import ray

    # Ray prints there that a worker died, from a thread that lives until the shutdown.
    with redirect_stdout(sys.stderr):
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
            reason = str(error).strip().partition("\n")[0].rstrip(".")
            raise UserError(f"Can't join the Ray cluster at {address}: {reason}.") from error
        try:
            yield ray
        finally:
            ray.shutdown()
