"""A question that yes or no answers: the verdict first, then the evidence."""

from dataclasses import replace

from pipeline.answerers import passages
from pipeline.answerers.protocol import Stages, quote
from pipeline.conversation import Reply
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Span
from pipeline.stages.language import is_english
from pipeline.stages.request import Request
from pipeline.stages.units import units_of
from pipeline.stages.verifier import Verifier
from pipeline.stages.verifier.inputs import with_neighbours
from pipeline.stages.words import count_words, coverage

PARTS_TRIED = 3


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
    """The verdict of the span in its context, and a short part of that context that gives the same."""
    if span.rest or span.has_structure or "\n" in span.passage.text[slice(*span.offsets)]:
        return verifier.yes_or_no(request, span), span
    context, usual = with_neighbours(span), _with_next_sentence(span)
    if not (word := verifier.yes_or_no(request, context)):
        return "", usual
    start, end = context.offsets
    sentences = [replace(span, offsets=unit) for unit in units_of(span.passage) if start <= unit[0] < end]
    sentences.sort(key=lambda sentence: -coverage(request.query, sentence.text))
    parts = dict.fromkeys([usual, *map(_with_next_sentence, sentences)])
    for part in [part for part in parts if count_words(part.text) <= MAX_QUOTE_WORDS][:PARTS_TRIED]:
        if part == context or verifier.yes_or_no(request, part) == word:
            return word, part
    return word, context


def _with_next_sentence(span: Span) -> Span:
    """That is where a rule has its exception, which a bare "Yes" would hide."""
    longer = with_neighbours(span, before=0)
    is_same_paragraph = "\n" not in span.passage.text[span.offsets[1] : longer.offsets[1]]
    return longer if is_same_paragraph and count_words(longer.text) <= MAX_QUOTE_WORDS else span
