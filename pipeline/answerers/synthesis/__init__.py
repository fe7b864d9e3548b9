"""A large model reads several passages, and each sentence that it writes is checked before it is shown."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pipeline.answerers import passages
from pipeline.answerers.documents import summary
from pipeline.answerers.documents.choosing import Chosen, about_one_document
from pipeline.answerers.protocol import Answerer, Stages
from pipeline.answerers.synthesis import material as gather
from pipeline.answerers.synthesis.composing import Composer
from pipeline.answerers.synthesis.material import Material
from pipeline.answerers.synthesis.orders import blind_to_orders, without_orders
from pipeline.answerers.synthesis.pieces import Splitter
from pipeline.answerers.synthesis.prompt import prompts
from pipeline.answerers.synthesis.support import Support
from pipeline.conversation import Reply
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import ContextOverflow, Draft, Writer
from pipeline.stages.request import Request


def before(*built_in: Answerer) -> Answerer:
    """These answerers, after the generator if that is a `Writer`. Their reply stands when its does not."""

    def answer(request: Request, stages: Stages) -> Reply | None:
        writer = stages.generator
        if not isinstance(writer, Writer):
            return _first(built_in, request, stages)
        stages = replace(blind_to_orders(stages), generator=_NoSecondDraft())
        if request.intent == "summary":
            of_a_document = about_one_document(partial(_summarise, writer, request, stages))
            if reply := of_a_document(request, stages):
                return reply
        written = _write(writer, request, gather.by_searching(request, stages), stages)
        if isinstance(written, Reply):
            return written
        reply = _first(built_in, request, stages) or passages.answer(request, stages)
        return _in_its_place(reply, written)

    return answer


class _NoSecondDraft:
    """The model has had its turn, so the built-in answerers quote."""

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        return Draft(evidence.best.as_reply() if evidence else "", complete=False)


def _first(answerers: Sequence[Answerer], request: Request, stages: Stages) -> Reply | None:
    return next(filter(None, (answerer(request, stages) for answerer in answerers)), None)


def _summarise(writer: Writer, request: Request, stages: Stages, chosen: Chosen) -> Reply | None:
    if not (kept := [part for passage in chosen.passages for part in without_orders(passage)]):
        return None
    written = _write(writer, request, gather.for_summary(kept), stages)
    if isinstance(written, Reply):
        return written
    reply = inspect.unwrap(summary.answer)(replace(chosen, passages=kept))
    return _in_its_place(reply, written) if reply else None


def _write(writer: Writer, request: Request, material: Material, stages: Stages) -> Reply | str:
    """The checked reply, or why there is none."""
    if not material.passages:
        return ""
    for messages, shown in prompts(request, material.passages):
        composer = Composer(request, Support(replace(material, passages=shown), stages), stages)
        splitter, timings = Splitter(composer.add), stages.timed.milliseconds
        checking = timings["verify"]
        try:
            with stages.timed("generate"):
                splitter.end(is_whole=writer.write(messages, splitter.feed))
        except ContextOverflow:
            if composer.is_released:  # it overflowed as it wrote, and what was shown must stay
                splitter.end(is_whole=False)
                return composer.finish()
            continue
        timings["generate"] = round(timings["generate"] - timings["verify"] + checking, 1)
        return composer.finish()
    return "the model's context is too small for even one passage"


def _in_its_place(reply: Reply, why: str) -> Reply:
    if not why or reply.mode == "abstained":
        return reply
    return replace(
        reply,
        mode="quoted" if reply.mode == "generated" else reply.mode,
        trace=replace(reply.trace, verdict=f"quoted, since {why}"),
        warnings=(*reply.warnings, f"the source is quoted, since {why}"),
    )
