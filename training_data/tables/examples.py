"""A question with the outcomes that count as right for it."""

import datetime
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pipeline.answerers.tables.candidates import Candidates
from pipeline.answerers.tables.features import Arrays, encode
from pipeline.answerers.tables.tokens import WordVectors

TODAY = datetime.date(2025, 6, 18)  # for "last month"


class Example(NamedTuple):
    arrays: Arrays
    programs: np.ndarray  # (right programs, 2): a selection and an operation
    outcomes: tuple[int, ...]  # UNPARSED or ELSEWHERE, if right too


def make_example(
    candidates: Candidates,
    vectors: WordVectors,
    programs: Iterable[tuple[int, int]] = (),
    outcomes: tuple[int, ...] = (),
) -> Example:
    arrays = {
        name: array.astype(np.float16) if array.dtype.kind == "f" else array
        for name, array in encode(candidates, vectors).items()
    }
    return Example(arrays, np.array(list(programs), np.int64).reshape(-1, 2), outcomes)
