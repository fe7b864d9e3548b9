"""The usual way to an answer: retrieve, select, generate, verify."""

from dataclasses import replace

from knowledge import KnowledgeBase
from pipeline.answerers.protocol import Stages, quote
from pipeline.conversation import Candidate, Reply, Trace
from pipeline.stages.evidence import Evidence
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.language import is_english
from pipeline.stages.request import Request
from pipeline.stages.verifier import Verdict

LEAST_PROBABILITY = 0.24
NEAREST = 3


def answer(request: Request, stages: Stages) -> Reply:
    evidence = find_evidence(request, stages)
    if stages.retriever is None or (not evidence.spans and _is_empty(stages.knowledge_base)):
        return Reply(fixed_reply("no_sources", request.message), "abstained")
    return reply_from(request, evidence, stages)


def _is_empty(knowledge_base: KnowledgeBase | None) -> bool:
    return knowledge_base is not None and not len(knowledge_base)


def find_evidence(request: Request, stages: Stages) -> Evidence:
    with stages.timed("retrieve"):
        hits = stages.retriever.retrieve(request) if stages.retriever else []
    with stages.timed("select"):
        return stages.selector.select(request, hits) if hits else Evidence()


def reply_from(request: Request, evidence: Evidence, stages: Stages) -> Reply:
    candidates = tuple(
        Candidate(span.subject, span.text, span.retrieval_score, span.probability) for span in evidence.spans
    )
    trace = Trace(request.query, candidates, evidence.probability)
    if evidence.probability < LEAST_PROBABILITY:
        return decline(request, evidence, trace)
    if request.language != "en" or not is_english(evidence.best.passage.text):
        return quote([evidence.best], replace(trace, verdict="quoted, since GPT-2 writes English only"))
    with stages.timed("generate"):
        draft = stages.generator.generate(request, evidence)
    with stages.timed("verify"):
        verdict = stages.verifier.verify(request, evidence, draft) if stages.verifier else Verdict(draft.text)
    if verdict.objection:
        return quote([evidence.best], replace(trace, verdict=f"the draft was withdrawn: {verdict.objection}"))
    return Reply(verdict.text, "generated", (evidence.best.cite(),), trace=trace)


def decline(request: Request, evidence: Evidence, trace: Trace) -> Reply:
    why = (
        "nothing is likely enough to answer" if evidence.spans else "no passage shares a word with the query"
    )
    places = {span.passage: span for span in reversed(evidence.spans)}
    nearest = [span.cite() for span in evidence.spans if span is places[span.passage]][:NEAREST]
    text = fixed_reply("not_found", request.message)
    return Reply(text, "abstained", trace=replace(trace, verdict=why), nearest=tuple(nearest))
