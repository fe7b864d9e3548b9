import threading
import time
from itertools import count, islice

from pipeline.runtime.batching import Gathered, map_in_threads


def test_calls_that_arrive_during_a_batch_share_the_next_and_keep_their_own_errors():
    batches = []

    def invert(numbers):
        # The first batch holds the door until every other call is waiting.
        while not batches and len(numbers) + 2 * len(gathered._waiting) < 8:
            time.sleep(0.001)
        batches.append(list(numbers))
        return [1 / number for number in numbers]

    def call(number):
        try:
            return gathered([number, -number])
        except ZeroDivisionError:
            return None

    for numbers in ([1, 2, 4, 8], [1, 2, 0, 8]):
        batches.clear()
        gathered = Gathered(invert)
        expected = [[1 / number, -1 / number] if number else None for number in numbers]
        assert list(map_in_threads(call, numbers, 4)) == expected
        assert max(map(len, batches)) >= 4


def test_rows_run_together_in_order_and_are_read_as_needed():
    together, items = threading.Barrier(3, timeout=30), count()

    def double(number):
        if number < 3:
            together.wait()
        return 2 * number

    assert list(islice(map_in_threads(double, items, 3), 5)) == [0, 2, 4, 6, 8]
    assert next(items) <= 8
