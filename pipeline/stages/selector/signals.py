"""What the search and the conversation say about a candidate, beside the two models' scores."""

import math
from collections.abc import Sequence

from knowledge import Hit
from knowledge.search.analysis import terms
from pipeline.stages.evidence import Span, passage_subject
from pipeline.stages.request import Request
from pipeline.stages.words import WORD, count_words, coverage


class WordSignals:
    """Made once for a turn, and called with each candidate."""

    def __init__(self, request: Request, hits: Sequence[Hit]) -> None:
        self.request = request
        found = [set(terms(f"{passage_subject(hit.passage)} {hit.passage.text}")) for hit in hits]
        counts = {term: sum(term in each for each in found) for term in terms(request.query)}
        # A word that every hit has can't choose among them, however rare it is elsewhere.
        self.rarity = {term: math.log((len(hits) + 1) / (n + 0.5)) for term, n in counts.items() if n}
        self.unknown_words = 1 - len(self.rarity) / len(counts) if counts else 0.0
        self.discussed = " ".join(f"{turn.message} {turn.reply}" for turn in request.recent_turns)
        self.names = " ".join(word for word in WORD.findall(request.message)[1:] if not word.islower())

    def __call__(self, span: Span) -> dict[str, float]:
        request, subject, text = self.request, span.subject, span.text
        passage, replies = f"{subject} {span.passage.text}", [turn.reply for turn in request.recent_turns]
        in_span = set(terms(f"{subject} {text}"))
        rare = sum(rarity for term, rarity in self.rarity.items() if term in in_span)
        return {
            "unknown_words": self.unknown_words,
            "words_in_passage": coverage(request.query, passage),
            "rare_words_in_span": rare / max(1, sum(self.rarity.values())),
            "names_missing": 1 - coverage(self.names, passage) if terms(self.names) else 0.0,
            "subject_in_message": coverage(subject, request.query),
            "subject_discussed": coverage(subject, self.discussed),
            "answer_in_message": coverage(span.answer, request.message),
            "said_before": max((coverage(text, reply) for reply in replies), default=0.0) ** 2,
            "length": math.log1p(count_words(text)) - 3,
        }
