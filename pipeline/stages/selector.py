"""The select stage: one BERT ranks the passages, another marks the answer, and a calibrated score decides."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knowledge import Hit
from knowledge.analysis import terms
from pipeline.runtime.encoders import Encoder
from pipeline.stages.answer_spans import Marked, mark_sentences
from pipeline.stages.evidence import Evidence, Selection, passage_subject
from pipeline.stages.ranking import IsStale, Scored, choose, encode_candidate, relevance
from pipeline.stages.reading import Reading, is_polar
from pipeline.stages.words import WORD, count_words, coverage

# The cascade: each step passes on only what is near its best.
PASSAGES_RANKED = 8
# After ranking this many passages, a score this high is enough.
RANKING_ROUNDS = ((2, 3.5), (PASSAGES_RANKED, 0.0), (None, np.inf))
LEAST_RETRIEVAL_SHARE = 0.5
NEAR_TIE = 0.75  # BM25 can't tell such passages from its best, as with a short question, so more are ranked
PASSAGES_READ = 3
PASSAGE_MARGIN = 2.0
SENTENCES_PER_PASSAGE = 3
SENTENCE_MARGIN = 5.0
SPAN_MARGIN = 5.0

LONG_MESSAGE_WORDS = 16

_ASKS_FOR_A_FACT = re.compile(
    r"\b(who|whom|whose|when|where|which|how (many|much|long|old|far|often|big|tall))\b"
    r"|\bwhat (?!(is|are|was|were|do|does|did|can|else|other|about|happen\w*)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Finalist:
    evidence: Evidence
    retrieval_score: float
    signals: dict[str, float]


@dataclass(frozen=True)
class BertSelector:
    ranker: Encoder
    reader: Encoder
    calibration: Mapping[str, float]  # a weight for each signal; their sum is log-odds of a right answer

    def select(self, reading: Reading, hits: Sequence[Hit], is_stale: IsStale) -> Selection:
        scored = [
            Scored(each.evidence, each.retrieval_score, self.log_odds(each.signals))
            for each in self.finalists(reading, hits, is_stale)
        ]
        best = max(scored, key=lambda each: each.log_odds, default=None)
        return choose(scored, _least_confidence(reading, best.evidence)) if best else Selection()

    def log_odds(self, signals: Mapping[str, float]) -> float:
        return sum(weight * signals[name] for name, weight in self.calibration.items())

    def finalists(self, reading: Reading, hits: Sequence[Hit], is_stale: IsStale) -> list[Finalist]:
        question = reading.question
        hits = [
            hit
            for rank, hit in enumerate(hits)
            if hit.score >= hits[0].score * (LEAST_RETRIEVAL_SHARE if rank < PASSAGES_RANKED else NEAR_TIE)
        ]
        ranks = self._rank(reading.request, hits)
        marks: list[tuple[int, Marked]] = []
        for index in np.argsort(-ranks)[:PASSAGES_READ].tolist():
            # A passage whose every sentence was already said yields nothing, and then the next is read.
            if marks and ranks[index] < ranks.max() - PASSAGE_MARGIN:
                break
            marks += [(index, marked) for marked in self._read(question, hits[index], is_stale)]
        best_span = max((marked.margin for _, marked in marks), default=0.0)
        marks = [(index, marked) for index, marked in marks if marked.margin > best_span - SPAN_MARGIN]
        texts = [(marked.evidence.subject, marked.evidence.text) for _, marked in marks]
        sentence_ranks = relevance(self.ranker, question, texts)
        finalists = []
        for (index, marked), sentence_rank in zip(marks, sentence_ranks, strict=True):
            signals = {
                "bias": 1.0,
                "retrieval_share": hits[index].score / hits[0].score,
                "passage": ranks[index] / 4,
                "passage_gap": (ranks[index] - ranks.max()) / 4,
                "sentence": sentence_rank / 4,
                "sentence_gap": (sentence_rank - sentence_ranks.max()) / 4,
                "span": marked.margin / 4,
                "span_capped": float(np.tanh(marked.margin / 3)),
                "span_gap": (marked.margin - best_span) / 4,
                "sentence_share": marked.share,
                "opens_passage": float(marked.evidence.span[0] == 0),
                "agreement": float(any(_agree(marked, other) for _, other in marks)),
            }
            signals |= _wording_signals(reading, marked.evidence, signals)
            finalists.append(Finalist(marked.evidence, hits[index].score, signals))
        return finalists

    def _rank(self, request: str, hits: Sequence[Hit]) -> np.ndarray:
        """The ranker's scores for the first hits, going only as far down as it must."""
        texts = [(passage_subject(hit.passage), hit.passage.text) for hit in hits]
        ranks = np.zeros(0)
        for count, enough in RANKING_ROUNDS:
            ranks = np.concatenate([ranks, relevance(self.ranker, request, texts[len(ranks) : count])])
            if (ranks > enough).any():
                break
        return ranks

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


def _least_confidence(reading: Reading, evidence: Evidence) -> float:
    """The looser the request, the more replies would do, and calibration credits only one of them."""
    if reading.topic and coverage(reading.topic, evidence.text) == 1:
        return 0.08
    if not evidence.answer and not _ASKS_FOR_A_FACT.search(reading.message):
        return 0.3
    return 0.15 if reading.previous else 0.38


def _agree(marked: Marked, other: Marked) -> bool:
    """Whether another sentence gives the same answer."""
    return other is not marked and coverage(marked.evidence.answer, other.evidence.answer) > 0.5


def _wording_signals(reading: Reading, evidence: Evidence, scores: Mapping[str, float]) -> dict[str, float]:
    message, passage = reading.message, f"{evidence.subject} {evidence.passage.text}"
    names = " ".join(word for word in WORD.findall(message)[1:] if not word.islower() and word != "I")
    signals = {
        "words_in_passage": coverage(reading.standalone, passage),
        "words_in_sentence": coverage(reading.standalone, f"{evidence.subject} {evidence.text}"),
        "subject_in_message": coverage(evidence.subject, reading.standalone),
        "names_missing": 1 - coverage(names, passage) if terms(names) else 0.0,
        "answer_in_message": coverage(evidence.answer, message),
        "no_short_answer": float(not evidence.answer),
        "polar": float(is_polar(message)),
        "said_before": max((coverage(evidence.text, turn.reply) for turn in reading.turns), default=0.0) ** 2,
        "answer_said_before": max((coverage(evidence.answer, t.reply) for t in reading.turns), default=0.0),
    }
    # How far each model can be trusted depends on the kind of message.
    kinds = {
        "follows": bool(reading.previous),
        "open": not _ASKS_FOR_A_FACT.search(message),
        "long": count_words(message) > LONG_MESSAGE_WORDS,
    }
    for kind, holds in kinds.items():
        signals |= {
            f"{kind}_{name}": holds * scores[name] for name in ("bias", "span", "sentence", "passage")
        }
    return signals
