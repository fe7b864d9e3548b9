"""What kind of answer a query calls for, judged from its meaning before any passage is read."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

MOST_WORDS = 78  # of prose; lists and code come whole, however long
# A sentence too many costs the user less than one too few, so there is room for twice the expected words.
ROOM, LEAST_ROOM = 2.0, 44

# Linear regressions on the query's vector, each with its intercept last.
Probes = Mapping[str, Sequence[float]]


class Expectation(NamedTuple):
    is_fact: float  # the chance that a few words answer
    room: float  # the words that an explanation may take: "How do I…" calls for more than "Is it…"


def expect(direction: np.ndarray, probes: Probes, is_follow_up: bool) -> Expectation:
    """A follow-up is narrower: nine in ten of those in the validation rows are answered within 45 words."""
    is_fact, log_words = (float(np.append(direction, 1) @ probes[name]) for name in ("fact", "length"))
    room = LEAST_ROOM if is_follow_up else min(max(ROOM * math.exp(log_words), LEAST_ROOM), MOST_WORDS)
    return Expectation(min(max(is_fact, 0), 1), room)
