"""Tell me more."""

from collections.abc import Sequence

from knowledge import Passage
from pipeline.answerers.protocol import Stages, quote
from pipeline.answerers.sentences import sentences_of
from pipeline.conversation import Reply, Trace, Turn
from pipeline.stages.evidence import Span
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.history.incremental import looking_back
from pipeline.stages.repetition import was_said
from pipeline.stages.request import Request
from pipeline.stages.words import count_words, coverage, one_line


def answer(request: Request, stages: Stages) -> Reply | None:
    if stages.retriever is None:
        return None
    last = next((turn for turn in looking_back(request.turns) if turn.reply), None)
    if last is None:
        return Reply(fixed_reply("no_topic", request.message), "social")
    cited = last.citations[:1]
    said = one_line(cited[0].quote) if cited else last.reply
    subject = f"{cited[0].title} {cited[0].heading}" if cited else last.message
    # The source is found afresh, since it may have been changed or removed.
    hits = stages.retriever.retrieve(Request(said, expansion=((subject, 0.5),), filters=request.filters))
    passages = [hit.passage for hit in hits if not cited or said in one_line(hit.passage.text)]
    anchor = max(sentences_of(passages), key=lambda each: coverage(said, each.text), default=None)
    if anchor and (span := _next_unsaid(anchor, stages.surroundings(anchor.passage), request.turns)):
        return quote([span], Trace(last.reply, verdict="quoted: the next sentence not yet said"))
    return Reply(fixed_reply("nothing_new", request.message), "abstained")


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
