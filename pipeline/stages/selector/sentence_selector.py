"""Evidence with a cross-encoder alone: for other languages, and for a user's own model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from knowledge import Hit
from knowledge.sentences import sentence_spans
from pipeline.runtime.encoders import Encoder
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Evidence, Span, passage_subject, shorten
from pipeline.stages.repetition import was_said
from pipeline.stages.request import Request
from pipeline.stages.selector.ranking import IsStale, Scored, choose, relevance
from pipeline.stages.words import count_words, coverage

PASSAGES_RANKED = 4
PASSAGES_READ = 2
PASSAGE_MARGIN = 2.0
NEIGHBOUR_MARGIN = 3.0
WORD_MATCH_WEIGHT = 4.0  # chosen on XQuAD's Chinese questions


@dataclass(frozen=True)
class SentenceSelector:
    ranker: Encoder

    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        is_stale = partial(was_said, request.turns if request.wants_new else ())
        question = request.query
        hits = [hit for hit in hits[:PASSAGES_RANKED] if hit.score > hits[0].score / 2]
        scores = relevance(
            self.ranker, question, [(passage_subject(h.passage), h.passage.text) for h in hits]
        )
        finalists = []
        for index in np.argsort(-scores)[:PASSAGES_READ]:
            if scores[index] > scores.max() - PASSAGE_MARGIN:
                finalists += self._best_sentence(question, hits[index], scores[index], is_stale)
        return choose(finalists)

    def _best_sentence(
        self, question: str, hit: Hit, passage_score: float, is_stale: IsStale
    ) -> list[Scored]:
        text, subject = hit.passage.text, passage_subject(hit.passage)
        spans = sentence_spans(text)
        sentences = [text[start:end] for start, end in spans]
        scores = relevance(self.ranker, question, [(subject, sentence) for sentence in sentences])
        matches = np.array([coverage(question, f"{subject} {sentence}") for sentence in sentences])
        scores = np.where(
            [is_stale(each) for each in sentences], -np.inf, scores + WORD_MATCH_WEIGHT * matches
        )
        best = int(scores.argmax())
        if scores[best] == -np.inf:
            return []
        span = shorten(text, spans[best], spans[best])
        # Where two neighbours score alike, the answer may be in either.
        for neighbour in sorted(
            {max(best - 1, 0), min(best + 1, len(spans) - 1)} - {best}, key=lambda i: -scores[i]
        ):
            both = (spans[min(best, neighbour)][0], spans[max(best, neighbour)][1])
            if (
                scores[neighbour] > scores[best] - NEIGHBOUR_MARGIN
                and count_words(text[slice(*both)]) <= MAX_QUOTE_WORDS
            ):
                span = both
                break
        return [Scored(Span(hit.passage, span), hit.score, float(passage_score + scores[best]) / 2)]
