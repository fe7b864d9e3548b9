"""A question that yes or no answers: the verdict first, then the evidence."""

from dataclasses import replace

from pipeline.answerers import passages
from pipeline.answerers.protocol import Stages, quote
from pipeline.conversation import Reply
from pipeline.stages.evidence import Span
from pipeline.stages.language import is_english
from pipeline.stages.request import Request
from pipeline.stages.verifier import Verifier
from pipeline.stages.verifier.inputs import with_neighbours


def answer(request: Request, stages: Stages) -> Reply:
    evidence = passages.find_evidence(request, stages)
    is_answered = passages.answers(evidence)
    if not (is_answered and stages.verifier and request.language == "en" and is_english(evidence.text)):
        return passages.reply_from(request, evidence, stages)
    with stages.timed("verify"):
        word, shown = _verdict(request, evidence.best, stages.verifier)
    trace = passages.trace_of(request, evidence)
    if not word:
        return quote([shown], replace(trace, verdict="quoted, since it says neither yes nor no clearly"))
    reply = quote([shown], trace)
    if reply.text.casefold().startswith((f"{word}.", f"{word},")):  # the source's own verdict
        return reply
    separator = "\n\n" if "\n" in reply.text else " "
    return replace(reply, text=f"{word.capitalize()}.{separator}{reply.text}")


def _verdict(request: Request, span: Span, verifier: Verifier) -> tuple[str, Span]:
    """The verdict of the span in its context, and the least of that context that gives the same."""
    context = span if span.rest or span.has_structure else with_neighbours(span)
    if not (word := verifier.yes_or_no(request, context)):
        return "", span
    parts = dict.fromkeys([span, with_neighbours(span, before=0), with_neighbours(span, after=0)])
    for part in parts if context != span else ():
        if part != context and verifier.yes_or_no(request, part) == word:
            return word, part
    return word, context
