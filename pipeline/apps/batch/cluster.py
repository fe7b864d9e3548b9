"""Spread a batch's rows over Ray workers. Only the caller's process reads the input or writes the output."""

import logging
import os
import pickle
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar
from unittest import mock

from knowledge import UserError
from pipeline.apps.terminal.output import explain

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_ROWS_PER_TASK = 64  # what a dead worker's successor does again
LEAST_TASKS_PER_WORKER = 8  # so that the workers finish together


@dataclass(frozen=True)
class Cluster:
    workers: int
    address: str | None = None  # None starts a cluster on this machine for the run


def map_in_order(
    cluster: Cluster, prepare: Callable[[], Callable[[Item], Result]], items: Iterable[Item], count: int
) -> Iterator[Result]:
    """Each worker calls `prepare` once, and applies what it returns to its share of the `count` items."""
    size = max(1, min(MOST_ROWS_PER_TASK, count // (cluster.workers * LEAST_TASKS_PER_WORKER)))
    remaining = iter(items)
    # Pickled, because Arrow wants one type for a column, and ids are of any.
    tasks = [{"items": pickle.dumps(part)} for part in iter(lambda: list(islice(remaining, size)), [])]
    with _connected(cluster) as ray:
        results = ray.data.from_items(tasks, override_num_blocks=len(tasks)).map(
            _Worker,
            fn_constructor_args=(prepare,),
            compute=ray.data.ActorPoolStrategy(size=min(cluster.workers, len(tasks))),
            num_cpus=1,
        )
        del tasks
        try:
            for block in results.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                for task in block.to_pylist():
                    if task["failure"]:
                        raise UserError(f"A Ray worker couldn't start: {task['failure']}")
                    yield from pickle.loads(task["results"])
        except (ray.exceptions.RayError, ray.data.exceptions.ExecutionTimeoutError) as error:
            raise UserError(
                f"Ray gave up ({type(error).__name__}). Check that every node has groundchat installed and "
                "cores and memory for its workers, then run the command again to resume."
            ) from error


class _Worker:
    def __init__(self, prepare: Callable[[], Callable[[Any], Any]]) -> None:
        os.environ["GROUNDCHAT_THREADS"] = "1"  # Ray gave this worker one core
        self._failure = ""
        try:
            self._work = prepare()
        except Exception as error:  # raised here, it would reach the user as pages of Ray's tracebacks
            self._failure = explain(error)

    def __call__(self, task: dict[str, bytes]) -> dict[str, bytes | str]:
        results = [] if self._failure else [self._work(item) for item in pickle.loads(task["items"])]
        return {"results": pickle.dumps(results), "failure": self._failure}


@contextmanager
def _connected(cluster: Cluster) -> Iterator[Any]:
    # Ray reads these as it is imported.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault(
        "RAY_BACKEND_LOG_LEVEL", "fatal"
    )  # Ray Data sets off an error message at each start
    if cluster.address is None:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this means loopback only
        # Whoever can talk to Ray can run code, and this machine may have other users.
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    import ray
    import ray.data.exceptions

    # Ray prints there that a worker died, from a thread that lives until the shutdown.
    with redirect_stdout(sys.stderr):
        try:
            _start(ray, cluster)
            context = ray.data.DataContext.get_current()
            context.execution_options.preserve_order = True
            context.enable_progress_bars = context.print_on_execution_start = False
            logging.getLogger("ray.data").setLevel(logging.CRITICAL)
            yield ray
        finally:
            ray.shutdown()


def _start(ray: Any, cluster: Cluster) -> None:
    quietly = {"logging_level": logging.ERROR, "log_to_driver": False}
    if cluster.address is None:
        # Even with the dashboard and statistics off, Ray's API server asks cloud metadata hosts where it
        # runs. No setting prevents that, and a batch doesn't need that server.
        with mock.patch("ray._private.node.Node.start_api_server"):
            ray.init("local", num_cpus=cluster.workers, include_dashboard=False, **quietly)
        return
    try:
        ray.init(cluster.address, **quietly)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(f"Can't join the Ray cluster at {cluster.address}: {reason}.") from error
