"""Which documents mention a subject?"""

from dataclasses import replace

from pipeline.answerers.protocol import Stages, quote
from pipeline.answerers.sentences import sentences_of
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span
from pipeline.stages.request import Request
from pipeline.stages.words import coverage

SEARCHED = 500
LISTED = 10


def answer(request: Request, stages: Stages) -> Reply | None:
    subject = " ".join(request.subjects)
    if stages.knowledge_base is None or not subject:
        return None
    hits = stages.knowledge_base.search(subject, SEARCHED, request.filters)
    holding = [
        hit.passage for hit in hits if coverage(subject, f"{hit.passage.heading} {hit.passage.text}") == 1
    ]
    best_of = {(each.source, each.doc_id, each.title): each for each in reversed(holding)}
    passages = [each for each in holding if each is best_of[each.source, each.doc_id, each.title]]
    if not passages:
        return Reply(f"No document mentions {subject}.", "abstained")
    spans = [
        max(sentences_of([each]), key=lambda span: coverage(subject, span.text)) for each in passages[:LISTED]
    ]
    count = f"{'At least ' * (len(holding) == SEARCHED)}{len(passages)}"
    opening = f"{count} document{'s mention' if len(passages) > 1 else ' mentions'} {subject}"
    text = "\n".join([f"{opening}{', among them' * (len(passages) > LISTED)}:", "", *map(_line, spans)])
    return replace(quote(spans, Trace(subject, verdict="quoted from each document")), text=text)


def _line(span: Span) -> str:
    return f"- {span.passage.title or span.passage.source}: “{span.text}”"
