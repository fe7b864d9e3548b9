"""Spread a batch's rows over processes on this machine, a row to a core."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice

from knowledge import UserError
from pipeline.api import Groundchat
from pipeline.apps.batch.answering import Answered, Recipe, answer_row
from pipeline.apps.batch.rows import Row

ROWS_AHEAD = 8  # for each worker, so that one slow row doesn't leave the others idle
MOST_RESTARTS = 2  # in a row, with nothing answered in between

_groundchat: Groundchat | None = None  # a worker's own


def answer_in_processes(recipe: Recipe, rows: Iterable[Row], workers: int) -> Generator[Answered, None, None]:
    """Answers in the rows' order. If a worker dies, new ones take over the unfinished rows."""
    remaining = iter(rows)
    under_way: deque[Row] = deque()
    restarts = 0
    while True:
        try:
            for answered in _answer_with_pool(recipe, under_way, remaining, workers):
                restarts = 0
                yield answered
            return
        except BrokenProcessPool as error:
            restarts += 1
            if restarts > MOST_RESTARTS:
                raise UserError(
                    "The workers keep dying, perhaps for lack of memory; resume with fewer --workers."
                ) from error


def _answer_with_pool(
    recipe: Recipe, under_way: deque[Row], remaining: Iterator[Row], workers: int
) -> Iterator[Answered]:
    """A row stays in `under_way` until its answer has been handed over."""
    # Not forked, since neither SQLite's connections nor the models' threads survive that.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    others = set(multiprocessing.active_children())
    try:
        under_way.extend(islice(remaining, workers * ROWS_AHEAD - len(under_way)))
        futures = deque(pool.submit(_answer, recipe, row) for row in under_way)
        while futures:
            yield futures.popleft().result()
            under_way.popleft()
            for row in islice(remaining, 1):
                under_way.append(row)
                futures.append(pool.submit(_answer, recipe, row))
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.terminate()  # it may be in the middle of a slow row
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the command handles it
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _answer(recipe: Recipe, row: Row) -> Answered:
    global _groundchat
    _groundchat = _groundchat or recipe.prepare()
    return answer_row(_groundchat, row)
