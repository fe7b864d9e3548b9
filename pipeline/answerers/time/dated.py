"""A question that names a period goes first to the documents of that period."""

from dataclasses import replace

from pipeline.answerers import passages
from pipeline.answerers.protocol import Stages
from pipeline.conversation import Reply
from pipeline.stages.periods import resolve_period, within
from pipeline.stages.request import Request


def answer(request: Request, stages: Stages) -> Reply | None:
    """If those don't answer, the period may be the subject of another document, so all are searched."""
    narrowed = in_period(request)
    if (
        not narrowed
        or stages.knowledge_base is None
        or not stages.knowledge_base.documents(narrowed.filters, 1)
    ):
        return None
    evidence = passages.find_evidence(narrowed, stages)
    return passages.reply_from(narrowed, evidence, stages) if passages.answers(evidence) else None


def in_period(request: Request) -> Request | None:
    period = resolve_period(request.period, request.today) if request.period else None
    filters = within(request.filters, period) if period else None
    return replace(request, filters=filters) if filters else None
