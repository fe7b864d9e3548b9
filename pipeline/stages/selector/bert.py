"""The default selector: one BERT ranks the passages, another marks spans, and a regression weighs them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from knowledge import Hit, Passage
from pipeline.runtime.encoders import Encoder
from pipeline.stages.evidence import Evidence, Span, passage_subject
from pipeline.stages.meaning import Meaning
from pipeline.stages.repetition import was_said
from pipeline.stages.request import Request
from pipeline.stages.selector.expectation import Expectation, Probes, expect
from pipeline.stages.selector.inputs import (
    Pair,
    encode_pairs,
    ranker_query,
    reader_query,
    relevance,
    text_tokens,
)
from pipeline.stages.selector.shortlist import shortlist
from pipeline.stages.selector.signals import WordSignals
from pipeline.stages.selector.spans import Marked, mark_spans
from pipeline.stages.words import coverage

# Each model goes only as far down its list as it must.
RANKED_AT_A_TIME = 4
RANKED_ENOUGH = 3.5  # a logit that spares ranking the rest
PASSAGES_READ = 3
FEW_HITS = 3  # as in a chat about one short text
PASSAGE_MARGIN = 2.5  # in logits behind the best passage

Signals = dict[str, float]


@dataclass(frozen=True)
class BertSelector:
    ranker: Encoder
    reader: Encoder
    meaning: Meaning
    calibration: Mapping[str, float]  # a weight for each signal; their sum is log-odds of a right answer
    probes: Probes

    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        spans = [
            replace(span, probability=self.probability(signals))
            for span, signals in self.candidates(request, hits)
        ]
        return Evidence(tuple(sorted(spans, key=lambda span: -span.probability)))

    def probability(self, signals: Signals) -> float:
        return 1 / (1 + math.exp(-sum(weight * signals[name] for name, weight in self.calibration.items())))

    def candidates(self, request: Request, hits: Sequence[Hit]) -> list[tuple[Span, Signals]]:
        listed = shortlist(self.meaning, ranker_query(request), hits)
        passages = [each.hit.passage for each in listed]
        ranks = self._rank(request, passages)
        best = np.argsort(-ranks)[:PASSAGES_READ].tolist()
        # The best passage may hold nothing that is still unsaid.
        read = [place for place in best if request.wants_new or ranks[place] > ranks.max() - PASSAGE_MARGIN]
        expected = expect(self.meaning.direction(ranker_query(request)), self.probes, bool(request.previous))
        found = self._read(request, [passages[place] for place in read], expected)
        marks = [(place, marked) for place, each in zip(read, found, strict=True) for marked in each]
        word_signals, candidates = WordSignals(request, hits), []
        for place, marked in marks:
            signals = {
                "bias": 1.0,
                "passage": ranks[place] / 4,
                "span": marked.margin / 4,
                "short": marked.is_short,
                "membership": math.log(marked.membership / (1.001 - marked.membership)) / 4,
            }
            # How far each model can be trusted depends on the kind of question.
            kinds = {
                "follows": bool(request.previous),
                "fact": expected.is_fact,
                "few": len(hits) <= FEW_HITS,
            }
            signals |= {
                f"{kind}_{name}": holds * value
                for kind, holds in kinds.items()
                for name, value in signals.items()
            }
            signals |= {
                "retrieval_share": listed[place].retrieval_share,
                "subject_gap": 4
                * (listed[place].subject_likeness - max(each.subject_likeness for each in listed)),
                "passage_gap": (ranks[place] - ranks.max()) / 4,
                "passage_share": float(ranks[place] - np.logaddexp.reduce(ranks)),
                "span_gap": (marked.margin - max(other.margin for _, other in marks)) / 4,
                "crowd": math.log(len(hits)) / 3,  # being the best of very few passages says little
                "span_capped": math.tanh(marked.margin / 3),
                "span_share": marked.share,
                "membership_chance": marked.membership,
                "agreement": float(any(_agree(marked, other) for _, other in marks)),
            }
            span = replace(marked.span, retrieval_score=listed[place].hit.score)
            candidates.append((span, signals | word_signals(span)))
        return candidates

    def _rank(self, request: Request, passages: Sequence[Passage]) -> np.ndarray:
        pairs = [Pair(ranker_query(request), passage_subject(each), each.text) for each in passages]
        ranks = np.zeros(0)
        while len(ranks) < len(pairs) and ranks.max(initial=-np.inf) < RANKED_ENOUGH:
            ranks = np.append(ranks, relevance(self.ranker, pairs[len(ranks) :][:RANKED_AT_A_TIME]))
        return ranks

    def _read(
        self, request: Request, passages: Sequence[Passage], expected: Expectation
    ) -> list[list[Marked]]:
        pairs = [Pair(reader_query(request), passage_subject(each), each.text) for each in passages]
        encodings = encode_pairs(self.reader.tokenizer, pairs)
        is_stale = partial(was_said, request.turns if request.wants_new else ())
        found = []
        for passage, pair, encoding, logits in zip(
            passages, pairs, encodings, self.reader(encodings), strict=True
        ):
            positions, offsets = text_tokens(encoding, pair)
            found.append(
                mark_spans(
                    passage, logits[positions], offsets, float(logits[0, :2].sum()), is_stale, expected
                )
            )
        return found


def _agree(marked: Marked, other: Marked) -> bool:
    """Whether another span gives the same short answer."""
    return other is not marked and coverage(marked.span.answer, other.span.answer) > 0.5
