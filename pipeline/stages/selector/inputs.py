"""What the selector's models read. Training builds its inputs here too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer

from pipeline.runtime.encoders import Encoder
from pipeline.stages.request import Request
from pipeline.stages.words import encode_pair, one_line

MAX_TOKENS = 448
CONTEXT_WORDS = 20  # of the previous message, and of its reply


class Pair(NamedTuple):
    """A query, and a text under its subject."""

    query: str
    subject: str
    text: str

    @property
    def lead(self) -> str:
        """What stands before the text in the second segment."""
        return f"{self.subject}: " if self.subject else ""


def ranker_query(request: Request) -> str:
    """It leaves out the turn before, which would draw the ranker back to that turn's passage."""
    return f"What is {request.topic}?" if request.topic else request.query


def reader_query(request: Request) -> str:
    if request.previous is None:
        return ranker_query(request)
    earlier = (request.previous.message, request.previous.reply)
    return one_line(
        f"{request.query} | {' '.join(' '.join(text.split()[:CONTEXT_WORDS]) for text in earlier)}"
    )


def encode_pairs(tokenizer: Tokenizer, pairs: Sequence[Pair]) -> list[Encoding]:
    # Line breaks become spaces one for one, so that offsets still point into the text.
    segments = [(pair.query, pair.lead + pair.text.replace("\n", " ").replace("\t", " ")) for pair in pairs]
    return [
        encoding if len(encoding) <= MAX_TOKENS else encode_pair(tokenizer, *texts, MAX_TOKENS)
        for encoding, texts in zip(tokenizer.encode_batch(segments), segments, strict=True)
    ]


def text_tokens(encoding: Encoding, pair: Pair) -> tuple[np.ndarray, np.ndarray]:
    """The positions (T,) of the text's own tokens, and their offsets (T, 2) into it."""
    offsets = np.array(encoding.offsets) - len(pair.lead)
    in_text = np.array([segment == 1 for segment in encoding.sequence_ids]) & (offsets[:, 1] > 0)
    return np.flatnonzero(in_text), offsets[in_text].clip(min=0)


def relevance(ranker: Encoder, pairs: Sequence[Pair]) -> np.ndarray:
    """A cross-encoder's logit for each pair."""
    logits = ranker(encode_pairs(ranker.tokenizer, pairs)) if pairs else []
    return np.array([each[-1] - each[0] if len(each) > 1 else each[0] for each in logits], dtype=float)
