"""A comparison quotes both sides, unless one place in the sources already makes it."""

from dataclasses import replace

from pipeline.answerers import passages
from pipeline.answerers.protocol import Stages, quote
from pipeline.conversation import Reply
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.request import Request
from pipeline.stages.words import coverage


def answer(request: Request, stages: Stages) -> Reply | None:
    if len(request.subjects) < 2:
        return None
    whole = passages.find_evidence(request, stages)
    if passages.answers(whole) and all(_is_about(whole.best, subject) for subject in request.subjects):
        return passages.reply_from(request, whole, stages)
    sides = {subject: _side(request, subject, stages) for subject in request.subjects}
    if not all(side.spans for side in sides.values()):
        return passages.reply_from(request, whole, stages)
    trace = passages.trace_of(request, min(sides.values(), key=lambda side: side.probability))
    reply = quote(
        list(dict.fromkeys(side.best for side in sides.values())),
        replace(trace, verdict="quoted for each side"),
    )
    return replace(
        reply, text="\n\n".join(f"{subject}: {side.best.as_reply()}" for subject, side in sides.items())
    )


def _side(request: Request, subject: str, stages: Stages) -> Evidence:
    """What answers the message with the other subjects taken out; failing that, what the subject is."""
    message = request.message
    for other in request.subjects:
        message = message if other == subject else message.replace(other, "")
    alone = replace(request, intent="question", message=" ".join(message.split()), subjects=())
    for attempt in (alone, replace(alone, intent="topic", message=subject, subjects=(subject,))):
        found = Evidence(
            tuple(span for span in passages.find_evidence(attempt, stages).spans if _is_about(span, subject))
        )
        if passages.answers(found):
            return found
    return Evidence()


def _is_about(span: Span, subject: str) -> bool:
    return coverage(subject, f"{span.subject} {span.text}") == 1
