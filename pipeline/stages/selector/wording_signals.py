"""What the words of a message, its conversation and its search results say about a candidate sentence."""

import math
from collections.abc import Sequence

from knowledge import Hit
from knowledge.search.analysis import terms
from pipeline.stages.evidence import Span, passage_subject
from pipeline.stages.request import Request
from pipeline.stages.words import WORD, coverage

CROWD_RANK = 10  # a hit this far down shows what a passage scores by chance
USUAL_LEAD = 0.4  # of the best hit over that one


class WordingSignals:
    """Made once for a turn, and called with each finalist."""

    def __init__(self, request: Request, hits: Sequence[Hit]) -> None:
        self.request = request
        found = [set(terms(f"{passage_subject(hit.passage)} {hit.passage.text}")) for hit in hits]
        counts = {term: sum(term in each for each in found) for term in terms(request.query)}
        # A word that every hit has can't choose among them, however rare it is elsewhere.
        self.rarity = {term: math.log((len(hits) + 1) / (n + 0.5)) for term, n in counts.items() if n}
        self.expansion = {term: weight for text, weight in request.expansion for term in terms(text)}
        self.discussed = " ".join(f"{turn.message} {turn.reply}" for turn in request.recent_turns)
        lead = 1 - hits[CROWD_RANK].score / hits[0].score if len(hits) > CROWD_RANK else USUAL_LEAD
        self.of_the_search = {
            "unknown_words": 1 - len(self.rarity) / len(counts) if counts else 0.0,
            "retrieval_lead": 2 * (lead - USUAL_LEAD),
        }

    def __call__(self, evidence: Span) -> dict[str, float]:
        request, subject = self.request, evidence.subject
        message, passage = request.message, f"{subject} {evidence.passage.text}"
        names = " ".join(word for word in WORD.findall(message)[1:] if not word.islower() and word != "I")
        replies = [turn.reply for turn in request.recent_turns]
        return self.of_the_search | {
            "words_in_passage": coverage(request.query, passage),
            "words_in_sentence": coverage(request.query, f"{subject} {evidence.text}"),
            "rare_words_in_sentence": self._rare_share(f"{subject} {evidence.text}"),
            "no_subject": float(not subject),
            "subject_in_message": coverage(subject, request.query),
            "subject_discussed": coverage(subject, self.discussed),
            "subject_recalled": min(
                1, 3 * max((self.expansion.get(t, 0) for t in terms(subject)), default=0)
            ),
            "names_missing": 1 - coverage(names, passage) if terms(names) else 0.0,
            "answer_in_message": coverage(evidence.answer, message),
            "no_short_answer": float(not evidence.answer),
            "polar": float(request.intent == "polar"),
            "said_before": max((coverage(evidence.text, reply) for reply in replies), default=0.0) ** 2,
            "answer_said_before": max((coverage(evidence.answer, reply) for reply in replies), default=0.0),
        }

    def _rare_share(self, text: str) -> float:
        kept, total = set(terms(text)), sum(self.rarity.values())
        return sum(rarity for term, rarity in self.rarity.items() if term in kept) / max(1, total)
