"""Real batches for code that is written for one row at a time: run rows in threads, and join their calls."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

Request = TypeVar("Request")
Result = TypeVar("Result")


@dataclass
class _Call:
    requests: Sequence[Any]
    results: list[Any] | None = None


class Gathered(Generic[Request, Result]):
    """A function over lists. Whatever other threads ask of it while one batch runs makes up the next."""

    def __init__(self, run_batch: Callable[[Sequence[Request]], list[Result]]) -> None:
        self._run_batch = run_batch
        self._waiting: deque[_Call] = deque()
        self._running = threading.Lock()

    def __call__(self, requests: Sequence[Request]) -> list[Result]:
        call = _Call(requests)
        self._waiting.append(call)
        with self._running:
            if call.results is None:
                self._run_waiting()
            return self._run_batch(requests) if call.results is None else call.results

    def _run_waiting(self) -> None:
        calls = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if len(calls) < 2:
            return
        # If the batch fails, each caller runs alone, so an error reaches only the one that caused it.
        with suppress(Exception):
            results = iter(self._run_batch([request for call in calls for request in call.requests]))
            for call in calls:
                call.results = list(islice(results, len(call.requests)))


def map_in_threads(
    function: Callable[[Request], Result], items: Iterable[Request], threads: int
) -> Generator[Result, None, None]:
    """`map`, with this many items under way. Unlike an executor's, it doesn't read all the items first."""
    if threads == 1:
        yield from map(function, items)
        return
    under_way: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            under_way.append(pool.submit(function, item))
            if len(under_way) == threads:
                yield under_way.popleft().result()
        for future in under_way:
            yield future.result()
