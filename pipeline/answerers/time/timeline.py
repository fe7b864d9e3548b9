"""What happened with a subject: a dated sentence from each of the latest stories, oldest first."""

from dataclasses import replace

from knowledge import Filters, KnowledgeBase, Passage
from pipeline.answerers.protocol import Stages, quote
from pipeline.answerers.sentences import prose_of
from pipeline.answerers.time.dated import in_period
from pipeline.answerers.weekdays import with_weekdays_dated
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span, passage_subject
from pipeline.stages.request import Request
from pipeline.stages.words import coverage, one_line

EVENTS = 6
SEARCHED = 200
ENOUGH_ABOUT = 3  # stories with the subject in their title, before those that only mention it are left out
REPEAT = 0.7  # of two sentences' words, on average


def answer(request: Request, stages: Stages) -> Reply | None:
    if (base := stages.knowledge_base) is None:
        return None
    subject, narrowed = " ".join(request.subjects), in_period(request)
    events = _events(base, (narrowed or request).filters, subject)
    if not events:
        # Without any dated story it is an ordinary question, which a history book may answer.
        if narrowed and (others := _events(base, request.filters, subject)):
            nearest = tuple(span.cite() for span in others[::-1][:3])
            return Reply(
                f"The sources have nothing on that dated {request.period}.", "abstained", nearest=nearest
            )
        return None
    if len(events) == 1 and subject and not narrowed and base.count_undated(request.filters):
        return None
    lines = (
        f"- {span.passage.date}: {with_weekdays_dated(one_line(span.as_reply()), span.passage.date)}"
        for span in events
    )
    return replace(quote(events, Trace(subject, verdict="quoted, oldest first")), text="\n".join(lines))


def _events(base: KnowledgeBase, filters: Filters, subject: str) -> list[Span]:
    events: list[Span] = []
    for story in _stories(base, filters, subject)[-2 * EVENTS :]:
        # A later story often retells the earlier ones before it gives its news.
        fresh = [
            each for each in prose_of(story) if all(not _repeats(each.text, told.text) for told in events)
        ]
        best = max(fresh, key=lambda each: coverage(subject, each.text), default=None)
        if best and (not subject or coverage(subject, f"{best.passage.title} {best.text}") == 1):
            events.append(best)
    return events[-EVENTS:]


def _repeats(first: str, second: str) -> bool:
    return (coverage(first, second) + coverage(second, first)) / 2 >= REPEAT


def _stories(base: KnowledgeBase, filters: Filters, subject: str) -> list[list[Passage]]:
    """The passages of each dated document that holds every word of the subject, oldest document first."""
    if subject:
        found = [hit.passage for hit in base.search(subject, SEARCHED, filters)]
        found = [each for each in found if coverage(subject, f"{passage_subject(each)} {each.text}") == 1]
    else:
        found = [
            each for document in base.documents(filters, EVENTS) for each in base.passages_of(document, 2)
        ]
    stories: dict[tuple[str, ...], list[Passage]] = {}
    for passage in sorted(found, key=lambda each: each.id):
        if passage.date:
            stories.setdefault((passage.date, passage.source, passage.doc_id, passage.title), []).append(
                passage
            )
    about = [key for key in stories if coverage(subject, key[-1]) == 1]
    return [stories[key] for key in sorted(about if len(about) >= ENOUGH_ABOUT else stories)]
