"""Selection with a cross-encoder alone: for other languages, and for a user's own model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from knowledge import Hit
from pipeline.runtime.encoders import Encoder
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Evidence, Span, passage_subject, shorten
from pipeline.stages.repetition import was_said
from pipeline.stages.request import Request
from pipeline.stages.retriever.across_languages import ForeignHit
from pipeline.stages.selector.inputs import Pair, relevance
from pipeline.stages.selector.structure import complete_blocks
from pipeline.stages.units import units_of
from pipeline.stages.words import count_words, coverage

PASSAGES_RANKED = 4
PASSAGES_READ = 2
PASSAGE_MARGIN = 2.0
NEIGHBOUR_MARGIN = 3.0
WORD_MATCH_WEIGHT = 4.0  # chosen on XQuAD's Chinese questions
OVERCONFIDENCE = 0.6  # in log-odds: a cross-encoder says that a text is relevant, not that it answers


@dataclass(frozen=True)
class SentenceSelector:
    ranker: Encoder

    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        # Across languages a passage scores far below its best sentence, so only the sentence's counts.
        is_foreign = isinstance(hits[0], ForeignHit)
        read, margin = (PASSAGES_RANKED, np.inf) if is_foreign else (PASSAGES_READ, PASSAGE_MARGIN)
        if not is_foreign:
            hits = [hit for hit in hits[:PASSAGES_RANKED] if hit.score > hits[0].score / 2]
        pairs = [Pair(request.query, passage_subject(hit.passage), hit.passage.text) for hit in hits]
        scores = relevance(self.ranker, pairs)
        spans = [
            span
            for place in np.argsort(-scores)[:read]
            if scores[place] > scores.max() - margin
            and (span := self._best_span(request, hits[place], scores[place]))
        ]
        return Evidence(tuple(sorted(spans, key=lambda span: -span.probability)))

    def _best_span(self, request: Request, hit: Hit, passage_score: float) -> Span | None:
        text, subject, query = hit.passage.text, passage_subject(hit.passage), request.query
        units = units_of(hit.passage)
        sentences = [text[start:end] for start, end in units]
        scores = relevance(self.ranker, [Pair(query, subject, sentence) for sentence in sentences])
        scores += WORD_MATCH_WEIGHT * np.array([coverage(query, f"{subject} {each}") for each in sentences])
        scores[[request.wants_new and was_said(request.turns, each) for each in sentences]] = -np.inf
        best = int(scores.argmax())
        if scores[best] == -np.inf:
            return None
        offsets = shorten(text, units[best], units[best])
        # Where two neighbours score alike, the answer may be in either.
        for other in sorted(
            {max(best - 1, 0), min(best + 1, len(units) - 1)} - {best}, key=lambda i: -scores[i]
        ):
            both = (units[min(best, other)][0], units[max(best, other)][1])
            if (
                scores[other] > scores[best] - NEIGHBOUR_MARGIN
                and count_words(text[slice(*both)]) <= MAX_QUOTE_WORDS
            ):
                offsets = both
                break
        logit = scores[best] if isinstance(hit, ForeignHit) else (passage_score + scores[best]) / 2
        probability = 1 / (1 + math.exp(OVERCONFIDENCE - logit))
        offsets = complete_blocks(hit.passage, offsets, is_fact=False)
        return Span(hit.passage, offsets, probability=probability, retrieval_score=hit.score)
