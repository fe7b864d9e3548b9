"""What every selector shares: its protocol, cross-encoder scoring, and the choice among finalists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Encoding, Tokenizer

from pipeline.runtime.encoders import Encoder
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.request import Request
from pipeline.stages.words import encode_pair, one_line

# Tells of a sentence whether the user has heard it and wants something else.
IsStale = Callable[[str], bool]

MAX_TOKENS = 448
EQUALLY_GOOD = 1.0  # in log-odds; within this, the newer source wins


def ranker_query(request: Request) -> str:
    """What passages are ranked for. The turn before would draw the ranker back to its own passage."""
    return f"What is {request.topic}?" if request.topic else request.query


def reader_query(request: Request) -> str:
    if request.previous is None:
        return ranker_query(request)
    said = (" ".join(text.split()[:20]) for text in (request.previous.message, request.previous.reply))
    return one_line(f"{request.query} | {' '.join(said)}")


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
    evidence: Span
    retrieval_score: float
    log_odds: float  # that the evidence answers


def choose(finalists: Sequence[Scored]) -> Evidence:
    ranked = sorted(finalists, key=lambda finalist: -finalist.log_odds)
    if ranked and ranked[0].evidence.passage.date:
        rivals = [rival for rival in ranked if rival.log_odds > ranked[0].log_odds - EQUALLY_GOOD]
        newest = max(rivals, key=lambda rival: rival.evidence.passage.date or "")
        ranked = [
            replace(newest, log_odds=ranked[0].log_odds),
            *(each for each in ranked if each is not newest),
        ]
    return Evidence(
        tuple(
            replace(
                each.evidence,
                probability=float(1 / (1 + np.exp(-each.log_odds))),
                retrieval_score=each.retrieval_score,
            )
            for each in ranked
        )
    )
