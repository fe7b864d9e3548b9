"""What is being downloaded or prepared just now: said on standard error, and kept for apps to show."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

Result = TypeVar("Result")


@dataclass(eq=False)
class Activity:
    text: str
    done_bytes: int = 0
    total_bytes: int = 0  # 0 where the size is unknown


_activities: list[Activity] = []


def activities() -> tuple[Activity, ...]:
    return tuple(_activities)


@contextmanager
def announced(text: str) -> Iterator[Activity]:
    from tqdm import tqdm

    activity = Activity(text)
    tqdm.write(f"{text} (once only)...\n", sys.stderr, end="")  # above any bars that other threads draw
    _activities.append(activity)
    try:
        yield activity
    finally:
        _activities.remove(activity)


def in_background(work: Callable[[], Result], *, abandon_at_exit: bool) -> Future[Result]:
    """Unlike an executor's, this thread can be left behind, so that Ctrl-C needn't wait for a download."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=abandon_at_exit).start()
    return future


def side_by_side(*jobs: Callable[[], Any]) -> list[Any]:
    """Each job's result. A failure is raised once all have ended, so that its message comes last."""
    futures = [in_background(job, abandon_at_exit=True) for job in jobs]
    wait(futures)
    return [future.result() for future in futures]
