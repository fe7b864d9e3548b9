"""Summarise a document."""

import re

from knowledge import Filters, KnowledgeBase
from pipeline.answerers.protocol import Stages, quote
from pipeline.answerers.sentences import prose_of
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span
from pipeline.stages.request import Request

QUOTED = 3


def answer(request: Request, stages: Stages) -> Reply | None:
    name = " ".join(request.subjects) or "this"
    spans = summarise(stages.knowledge_base, request.filters, name) if stages.knowledge_base else []
    return quote(spans, Trace(name, verdict="quoted from across the document")) if spans else None


def summarise(knowledge_base: KnowledgeBase, filters: Filters, name: str) -> list[Span]:
    """A document's opening sentence, and those of passages spread through it. Empty if none has the name."""
    documents = knowledge_base.find_documents(name, filters) or knowledge_base.find_documents(
        re.sub(r"^(the|my|our) ", "", name), filters
    )
    if not documents and name.casefold().split()[-1] in ("it", "this", "document", "file", "everything"):
        documents = knowledge_base.documents(filters, 2)
        documents = documents if len(documents) == 1 else []
    if len(documents) > 1:
        return [
            each
            for document in documents[:QUOTED]
            for each in prose_of(knowledge_base.first_passages(document, 2))[:1]
        ]
    passages = [passage for document in documents for passage in knowledge_base.first_passages(document, 60)]
    if len(passages) < QUOTED:
        return prose_of(passages)[:QUOTED]
    share = len(passages) // QUOTED
    return [
        each for part in range(QUOTED) for each in prose_of(passages[part * share : (part + 1) * share])[:1]
    ]
