"""Fit the regressions that tell from a query's meaning how long its answer is."""

import random
from collections.abc import Sequence

import numpy as np

from pipeline.stages.meaning import Meaning
from pipeline.stages.selector.expectation import Probes
from pipeline.stages.words import count_words
from pipeline.training.rows import Row

MAX_ROWS = 10_000
RIDGE = 2.0


def fit_probes(rows: Sequence[Row], meaning: Meaning) -> Probes:
    answered = [row for row in rows if row.find_evidence()] or list(rows)
    drawn = random.Random(0).sample(answered, min(len(answered), MAX_ROWS))
    vectors = np.array([meaning.direction(row.standalone or row.message) for row in drawn])  # (N, E)
    is_fact = np.array([bool(row.answer) for row in drawn])
    lengths = np.log1p([count_words(row.find_evidence()) for row in drawn])
    is_open = ~is_fact | is_fact.all()  # facts have no say in the length of an explanation
    return {
        "fact": _ridge(vectors, is_fact.astype(float)),
        "length": _ridge(vectors[is_open], lengths[is_open]),
    }


def _ridge(vectors: np.ndarray, targets: np.ndarray) -> list[float]:
    centred = vectors - vectors.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(centred.shape[1]), centred.T @ targets)
    return np.append(weights, targets.mean() - vectors.mean(axis=0) @ weights).round(3).tolist()
