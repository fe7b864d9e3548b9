"""The select stage: one BERT ranks the passages, another marks the answer, and a calibrated score decides."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from knowledge import Hit
from pipeline.runtime.encoders import Encoder
from pipeline.stages.evidence import Evidence, Span, passage_subject
from pipeline.stages.meaning import Meaning
from pipeline.stages.repetition import was_said
from pipeline.stages.request import Request
from pipeline.stages.selector.answer_spans import Marked, mark_sentences
from pipeline.stages.selector.ranking import (
    IsStale,
    Scored,
    choose,
    encode_candidate,
    ranker_query,
    reader_query,
    relevance,
)
from pipeline.stages.selector.shortlist import shortlist
from pipeline.stages.selector.wording_signals import WordingSignals
from pipeline.stages.words import count_words, coverage

# The cascade: each step passes on only what is near its best.
RANKED_FIRST = 4
RANKED_ENOUGH = 3.5  # a score that spares ranking the rest of the shortlist
PASSAGE_MARGINS = (0.0, 3.0, 2.0)  # how far behind the best each passage may be, and still be read
SENTENCES_PER_PASSAGE = 3
SENTENCE_MARGIN = 5.0
SPAN_MARGIN = 10.0

LONG_MESSAGE_WORDS = 16

_ASKS_FOR_A_FACT = re.compile(
    r"\b(who|whom|whose|when|where|which|how (many|much|long|old|far|often|big|tall))\b"
    r"|\bwhat (?!(is|are|was|were|do|does|did|can|else|other|about|happen\w*)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Finalist:
    evidence: Span
    retrieval_score: float
    signals: dict[str, float]


@dataclass(frozen=True)
class BertSelector:
    ranker: Encoder
    reader: Encoder
    meaning: Meaning
    calibration: Mapping[str, float]  # a weight for each signal; their sum is log-odds of a right answer

    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        is_stale = partial(was_said, request.turns if request.wants_new else ())
        scored = [
            Scored(each.evidence, each.retrieval_score, self.log_odds(each.signals))
            for each in self.finalists(request, hits, is_stale)
        ]
        return choose(scored)

    def log_odds(self, signals: Mapping[str, float]) -> float:
        return sum(weight * signals[name] for name, weight in self.calibration.items())

    def finalists(self, request: Request, hits: Sequence[Hit], is_stale: IsStale) -> list[Finalist]:
        question = reader_query(request)
        if not hits:
            return []
        listed = shortlist(self.meaning, ranker_query(request), hits)
        ranks = self._rank(ranker_query(request), [each.hit for each in listed])
        marks: list[tuple[int, Marked]] = []
        for index, margin in zip(np.argsort(-ranks).tolist(), PASSAGE_MARGINS, strict=False):
            # A passage whose every sentence was already said yields nothing, and then the next is read.
            if marks and ranks[index] < ranks.max() - margin:
                break
            marks += [(index, marked) for marked in self._read(question, listed[index].hit, is_stale)]
        best_span = max((marked.margin for _, marked in marks), default=0.0)
        marks = [(index, marked) for index, marked in marks if marked.margin > best_span - SPAN_MARGIN]
        texts = [(marked.evidence.subject, marked.evidence.text) for _, marked in marks]
        sentence_ranks = relevance(self.ranker, question, texts)
        wording, finalists = WordingSignals(request, hits), []
        best_likeness = max(each.subject_likeness for each in listed)
        for (index, marked), sentence_rank in zip(marks, sentence_ranks, strict=True):
            signals = {
                "bias": 1.0,
                "retrieval_share": listed[index].retrieval_share,
                "subject_gap": 4 * (listed[index].subject_likeness - best_likeness),
                "passage": ranks[index] / 4,
                "passage_gap": (ranks[index] - ranks.max()) / 4,
                "sentence": sentence_rank / 4,
                "sentence_gap": (sentence_rank - sentence_ranks.max()) / 4,
                "span": marked.margin / 4,
                "span_capped": float(np.tanh(marked.margin / 3)),
                "span_gap": (marked.margin - best_span) / 4,
                "sentence_share": marked.share,
                "opens_passage": float(marked.evidence.offsets[0] == 0),
                "agreement": float(any(_agree(marked, other) for _, other in marks)),
            }
            signals |= wording(marked.evidence) | _by_kind_of_message(request, signals)
            finalists.append(Finalist(marked.evidence, listed[index].hit.score, signals))
        return finalists

    def _rank(self, request: str, hits: Sequence[Hit]) -> np.ndarray:
        """The ranker's scores for the first hits, going only as far down as it must."""
        texts = [(passage_subject(hit.passage), hit.passage.text) for hit in hits]
        ranks = relevance(self.ranker, request, texts[:RANKED_FIRST])
        if ranks.max() > RANKED_ENOUGH:
            return ranks
        return np.concatenate([ranks, relevance(self.ranker, request, texts[RANKED_FIRST:])])

    def _read(self, question: str, hit: Hit, is_stale: IsStale) -> list[Marked]:
        text = hit.passage.text
        encoding, lead = encode_candidate(self.reader.tokenizer, question, passage_subject(hit.passage), text)
        (logits,) = self.reader([encoding])  # (tokens, 2)
        offsets = np.array(encoding.offsets) - lead
        in_text = np.array([segment == 1 for segment in encoding.sequence_ids]) & (offsets[:, 0] >= 0)
        marks = mark_sentences(hit.passage, logits[in_text], offsets[in_text], no_answer=logits[0].sum())
        # A stray label or caption is no reply, unless the passage has nothing else.
        marks = [each for each in marks if count_words(each.evidence.text) > 1] or marks
        fresh = [each for each in marks if not is_stale(each.evidence.text)][:SENTENCES_PER_PASSAGE]
        return [each for each in fresh if each.share > fresh[0].share - SENTENCE_MARGIN]


def _agree(marked: Marked, other: Marked) -> bool:
    """Whether another sentence gives the same answer."""
    return other is not marked and coverage(marked.evidence.answer, other.evidence.answer) > 0.5


def _by_kind_of_message(request: Request, signals: Mapping[str, float]) -> dict[str, float]:
    """How far each model can be trusted depends on the kind of message."""
    kinds = {
        "follows": bool(request.previous),
        "open": not _ASKS_FOR_A_FACT.search(request.message),
        "long": count_words(request.message) > LONG_MESSAGE_WORDS,
    }
    return {
        f"{kind}_{name}": holds * signals[name]
        for kind, holds in kinds.items()
        for name in ("bias", "span", "sentence", "passage")
    }
