"""What the large model is given to read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from knowledge import Passage
from pipeline.answerers.documents.summary import summarise
from pipeline.answerers.look_alikes import about_the_named_subject
from pipeline.answerers.passages import answers, find_evidence
from pipeline.answerers.protocol import Stages
from pipeline.answerers.time.dated import in_period
from pipeline.stages.evidence import Evidence
from pipeline.stages.request import Request

MOST_PASSAGES = 6


@dataclass(frozen=True)
class Material:
    passages: Sequence[Passage]  # best first, since a small context loses the last
    # What the selector was asked, and what it found. A summary asks nothing, so all of it is relevant.
    searches: Sequence[tuple[Request, Evidence]] = ()

    @property
    def evidence(self) -> Evidence:
        return max((found for _, found in self.searches), key=lambda e: e.probability, default=Evidence())


def by_searching(request: Request, stages: Stages) -> Material:
    """The selector's passages, then BM25's. Each side of a comparison gets its share."""
    sides = request.subjects if request.intent == "comparison" else ()
    asked = [replace(request, intent="topic", message=side, subjects=(side,)) for side in sides]
    searches = [_search(request, stages), *((each, find_evidence(each, stages)) for each in asked)]
    marked = ([part.passage for span in found.spans for part in (span, *span.rest)] for _, found in searches)
    chosen = [passage for rank in zip_longest(*marked) for passage in rank if passage]
    if chosen and stages.retriever:
        with stages.timed("retrieve"):
            hits = about_the_named_subject(request, stages.retriever.retrieve(searches[0][0]))
        chosen += [hit.passage for hit in hits]
    return Material(list(dict.fromkeys(chosen))[:MOST_PASSAGES], searches)


def for_summary(passages: Sequence[Passage]) -> Material:
    """First the passages that the built-in summary would quote, which come from all over the document."""
    return Material(list(dict.fromkeys([*(span.passage for span in summarise(passages)), *passages])))


def _search(request: Request, stages: Stages) -> tuple[Request, Evidence]:
    if (narrowed := in_period(request)) and answers(evidence := find_evidence(narrowed, stages)):
        return narrowed, evidence
    return request, find_evidence(request, stages)
