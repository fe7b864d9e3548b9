"""Which of BM25's passages are worth the ranker's time, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowledge import Hit
from pipeline.stages.evidence import passage_subject
from pipeline.stages.meaning import Meaning

SUBJECT_WEIGHT = 1.0  # of a cosine, against a share of BM25's best score
PASSAGES = 12


@dataclass(frozen=True)
class Listed:
    hit: Hit
    retrieval_share: float  # of BM25's best score
    subject_likeness: float  # the cosine between the request and the passage's title and heading


def shortlist(meaning: Meaning, request: str, hits: Sequence[Hit]) -> list[Listed]:
    """Within one document most passages share the query's words, so their headings must tell them apart."""
    subjects = np.array([passage_subject(hit.passage) for hit in hits])
    named = subjects != ""
    likeness = np.zeros(len(hits))
    if named.any():
        likeness[named] = meaning.likeness(request, subjects[named].tolist())
        likeness[~named] = likeness[named].mean()
    shares = np.array([hit.score / hits[0].score for hit in hits])
    likeliest = np.argsort(-shares - SUBJECT_WEIGHT * likeness, kind="stable").tolist()
    # BM25's favourites always have a place, since a table or a note may have no telling title.
    half, by_bm25 = PASSAGES // 3, range(len(hits))
    order = list(dict.fromkeys([likeliest[0], 0, *likeliest[:half], *by_bm25[:half], *likeliest]))[:PASSAGES]
    return [Listed(hits[index], shares[index], likeness[index]) for index in order]
