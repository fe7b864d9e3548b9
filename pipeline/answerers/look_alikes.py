"""Documents that say the same thing of different subjects, or at different dates."""

from collections.abc import Sequence
from dataclasses import replace

from knowledge import Hit, Passage
from knowledge.search.analysis import terms
from pipeline.conversation import Reply
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.request import Request
from pipeline.stages.words import coverage

AS_LIKELY = 0.5  # of the best span's probability
SAME_STATEMENT = 0.6  # of two sentences' words, their answers apart
MOST_NAMED = 2


def about_the_named_subject(request: Request, hits: Sequence[Hit]) -> list[Hit]:
    """Without hits from "Plan Gold" where the message names "Plan Silver", which is another hit's title."""
    asked = set(terms(request.query))
    titles = {hit.passage.title: set(terms(hit.passage.title)) for hit in hits}
    named = [words for words in titles.values() if len(words & asked) > 1]

    def is_of_a_sibling(passage: Passage) -> bool:
        own = titles[passage.title]
        return any(
            own & other & asked
            and len(own - other) == len(other - own) == 1
            and other - own <= asked
            and not own - other <= asked
            and not (other - own) & set(terms(f"{passage.heading} {passage.text}"))
            for other in named
        )

    return [hit for hit in hits if not is_of_a_sibling(hit.passage)]


def newest_first(evidence: Evidence) -> Evidence:
    """Of dated spans that are about as likely to answer, the newest leads."""
    if not evidence.spans or not evidence.best.passage.date:
        return evidence
    newest = max(_contenders(evidence), key=lambda span: span.passage.date or "")
    others = (span for span in evidence.spans if span is not newest)
    return Evidence((replace(newest, probability=evidence.probability), *others))


def with_disagreement(reply: Reply, evidence: Evidence) -> Reply:
    """Where other documents make the same statement with another answer, say which is whose."""
    best = evidence.best
    others = {span.passage.doc_id: span for span in reversed(_contenders(evidence)) if _disagree(best, span)}
    named = list(others.values())[::-1][:MOST_NAMED]
    if not named:
        return reply
    paragraphs = [f"{_name(best)}: {reply.text}", *(f"{_name(span)}: {span.answer}." for span in named)]
    return replace(reply, text="\n\n".join(paragraphs), citations=(*reply.citations, *map(Span.cite, named)))


def _contenders(evidence: Evidence) -> list[Span]:
    """Another edition of the same document needs to be less likely, since it may only be worded otherwise."""
    best = evidence.best.passage

    def least(passage: Passage) -> float:
        is_edition = bool(best.title) and passage.title == best.title and passage.date != best.date
        return evidence.probability * (AS_LIKELY / 2 if is_edition else AS_LIKELY)

    return [span for span in evidence.spans if span.probability >= least(span.passage)]


def _disagree(first: Span, second: Span) -> bool:
    if not (first.answer and second.answer) or _name(first) == _name(second):
        return False
    statements = [span.text.replace(span.answer, " ") for span in (first, second)]
    is_same = min(coverage(*statements), coverage(*statements[::-1])) >= SAME_STATEMENT
    return is_same and max(coverage(first.answer, second.answer), coverage(second.answer, first.answer)) < 1


def _name(span: Span) -> str:
    passage = span.passage
    title = passage.title or passage.source
    return f"{title} ({passage.date})" if passage.date and passage.date not in title else title
