"""How long an answer a question calls for: a ridge regression from its meaning to the log of its words."""

import random
from collections.abc import Sequence

import numpy as np

from pipeline.stages.meaning import Meaning
from pipeline.stages.words import count_words
from pipeline.training.rows import Row

MAX_ROWS = 6000
RIDGE = 2.0


def fit_lengths(rows: Sequence[Row], meaning: Meaning) -> list[float]:
    """A weight for each dimension of a query's vector, then the intercept. Facts have no say."""
    open_rows = [row for row in rows if not row.answer and row.find_evidence()] or list(rows)
    drawn = random.Random(0).sample(open_rows, min(len(open_rows), MAX_ROWS))
    vectors = np.array([meaning.direction(row.standalone or row.message) for row in drawn])  # (N, E)
    lengths = np.log1p([count_words(row.find_evidence()) for row in drawn])
    centred = vectors - vectors.mean(axis=0)
    weights = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(centred.shape[1]), centred.T @ lengths)
    return np.append(weights, lengths.mean() - vectors.mean(axis=0) @ weights).round(3).tolist()
