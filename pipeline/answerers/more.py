"""Tell me more."""

from collections.abc import Sequence

from knowledge import Passage
from pipeline.answerers.last_answer import find_again, last_answer, passages_cited
from pipeline.answerers.protocol import Stages, quote
from pipeline.answerers.sentences import sentences_of
from pipeline.conversation import Reply, Trace, Turn
from pipeline.stages.evidence import Span
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.repetition import was_said
from pipeline.stages.request import Request
from pipeline.stages.words import count_words, coverage


def answer(request: Request, stages: Stages) -> Reply | None:
    if stages.retriever is None:
        return None
    last = last_answer(request)
    if last is None:
        return Reply(fixed_reply("no_topic", request.language), "social")
    if last.citations:
        said, passages = last.citations[0].quote, passages_cited(last.citations[0], request, stages)
    else:
        said, passages = last.reply, find_again(last.reply, last.message, request, stages)
    anchor = max(sentences_of(passages), key=lambda each: coverage(said, each.text), default=None)
    if anchor and (span := _next_unsaid(anchor, stages.surroundings(anchor.passage), request.turns)):
        return quote([span], Trace(last.reply, verdict="quoted: the next sentence not yet said"))
    return Reply(fixed_reply("nothing_new", request.language), "abstained")


def _next_unsaid(anchor: Span, surroundings: Sequence[Passage], turns: Sequence[Turn]) -> Span | None:
    """The sentence after the anchor, within its section; then those before it."""
    section = [
        passage
        for passage in surroundings
        # A neighbouring table row is another subject.
        if passage.heading == anchor.passage.heading
        and (passage == anchor.passage or passage.blocks[0].kind != "row")
    ]
    sentences = sentences_of(section)
    position = sentences.index(anchor) if anchor in sentences else 0
    rest = sentences[position + 1 :] + sentences[:position]
    return next(
        (each for each in rest if count_words(each.text) >= 3 and not was_said(turns, each.text)), None
    )
