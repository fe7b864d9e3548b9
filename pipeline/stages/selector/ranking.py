"""What every selector shares: its protocol, cross-encoder scoring, and the choice among finalists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from tokenizers import Encoding, Tokenizer

from knowledge import Hit
from pipeline.conversation import Weighed
from pipeline.runtime.encoders import Encoder
from pipeline.stages.evidence import Evidence, Selection
from pipeline.stages.request import Request
from pipeline.stages.words import encode_pair

# Tells of a sentence whether the user has heard it and wants something else.
IsStale = Callable[[str], bool]

MAX_TOKENS = 448
EQUALLY_GOOD = 1.0  # in log-odds; within this, the newer source wins


class Selector(Protocol):
    def select(self, reading: Request, hits: Sequence[Hit], is_stale: IsStale) -> Selection: ...


def encode_candidate(tokenizer: Tokenizer, question: str, subject: str, text: str) -> tuple[Encoding, int]:
    """A model's input, and where the text begins in its second segment. Training uses this too."""
    lead = f"{subject}: " if subject else ""
    # Line breaks become spaces one for one, so that offsets still point into the text.
    flat = text.replace("\n", " ").replace("\t", " ")
    return encode_pair(tokenizer, question, lead + flat, MAX_TOKENS), len(lead)


def relevance(ranker: Encoder, question: str, texts: Sequence[tuple[str, str]]) -> np.ndarray:
    """The cross-encoder's logit for each (subject, text)."""
    if not texts:
        return np.zeros(0)
    logits = ranker([encode_candidate(ranker.tokenizer, question, *text)[0] for text in texts])
    return np.array([each[-1] - each[0] if len(each) > 1 else each[0] for each in logits], dtype=float)


@dataclass(frozen=True)
class Scored:
    evidence: Evidence
    retrieval_score: float
    log_odds: float  # that the evidence answers


def choose(finalists: Sequence[Scored], least_confidence: float) -> Selection:
    """The best finalist, or a newer one that is as good; none if even that is unlikely to answer."""
    ranked = sorted(finalists, key=lambda finalist: -finalist.log_odds)
    if not ranked:
        return Selection()
    chosen = best = ranked[0]
    if best.evidence.passage.date:
        rivals = [rival for rival in ranked if rival.log_odds > best.log_odds - EQUALLY_GOOD]
        chosen = max(rivals, key=lambda rival: rival.evidence.passage.date or "")
    confidence = float(1 / (1 + np.exp(-best.log_odds)))
    weighed = tuple(
        Weighed(each.evidence.subject, each.evidence.text, each.retrieval_score, each.log_odds)
        for each in ranked
    )
    return Selection(chosen.evidence if confidence >= least_confidence else None, confidence, weighed)
