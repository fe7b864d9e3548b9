"""The usual way to an answer: retrieve, select, generate, verify."""

from collections.abc import Callable
from dataclasses import replace

from knowledge import Hit
from pipeline.answerers.continuation import with_continuation
from pipeline.answerers.look_alikes import about_the_named_subject, newest_first, with_disagreement
from pipeline.answerers.protocol import Stages, quote
from pipeline.answerers.weekdays import with_weekdays_dated
from pipeline.conversation import Candidate, Reply, Trace
from pipeline.stages.evidence import Evidence
from pipeline.stages.fixed_replies import fixed_reply
from pipeline.stages.language import is_english
from pipeline.stages.request import Request
from pipeline.stages.retriever import Forgiving
from pipeline.stages.verifier import Verdict

# The one threshold: below this chance of answering, the turn declines. docs/quality.md has its reason.
LEAST_PROBABILITY = 0.35
NEAREST = 3


def answer(request: Request, stages: Stages) -> Reply:
    return reply_from(*_search(request, stages), stages)


def find_evidence(request: Request, stages: Stages) -> Evidence:
    return _search(request, stages)[1]


def _search(request: Request, stages: Stages) -> tuple[Request, Evidence]:
    """The best evidence, and the wording of the request that found it."""
    tried = []
    for wording, retrieve in _attempts(request, stages):
        with stages.timed("retrieve"):
            hits = retrieve(wording)
        tried.append((wording, _select(wording, hits, stages)))
        if answers(tried[-1][1]):
            break
    return max(tried, key=lambda each: each[1].probability, default=(request, Evidence()))


def _attempts(request: Request, stages: Stages) -> list[tuple[Request, Callable[[Request], list[Hit]]]]:
    """In the documents' words, then as typed, then among other languages."""
    retriever = stages.retriever
    if not isinstance(retriever, Forgiving):
        return [(request, retriever.retrieve)] if retriever else []
    with stages.timed("retrieve"):
        reworded = retriever.reword(request)
    wordings = [reworded] if reworded.query == request.query else [reworded, request]
    return [*((each, retriever.retrieve) for each in wordings), (reworded, retriever.retrieve_foreign)]


def _select(request: Request, hits: list[Hit], stages: Stages) -> Evidence:
    with stages.timed("select"):
        hits = about_the_named_subject(request, hits)
        spans = newest_first(stages.selector.select(request, hits)).spans if hits else ()
        if not spans or request.intent == "polar":  # a yes or no needs no whole procedure
            return Evidence(spans)
        return Evidence((with_continuation(spans[0], stages.surroundings), *spans[1:]))


def answers(evidence: Evidence) -> bool:
    return evidence.probability >= LEAST_PROBABILITY


def reply_from(request: Request, evidence: Evidence, stages: Stages) -> Reply:
    if not answers(evidence):
        return decline(request, evidence, stages)
    reply = say(request, evidence, stages)
    return with_disagreement(
        replace(reply, text=with_weekdays_dated(reply.text, evidence.best.passage.date)), evidence
    )


def say(request: Request, evidence: Evidence, stages: Stages) -> Reply:
    """The generator words a single sentence. Longer evidence is shown as it stands."""
    best, trace = evidence.best, trace_of(request, evidence)
    if request.language != "en" or not is_english(best.passage.text):
        return quote([best], replace(trace, verdict="quoted, since GPT-2 writes English only"))
    if stages.verifier and (best.rest or not best.is_one_sentence):
        return quote([best], replace(trace, verdict="quoted, since the answer takes more than a sentence"))
    with stages.timed("generate"):
        draft = stages.generator.generate(request, evidence)
    with stages.timed("verify"):
        verdict = stages.verifier.verify(request, evidence, draft) if stages.verifier else Verdict(draft.text)
    if verdict.objection:
        return quote([best], replace(trace, verdict=f"the draft was withdrawn: {verdict.objection}"))
    return Reply(verdict.text, "generated", (best.cite(),), trace=trace)


def decline(request: Request, evidence: Evidence, stages: Stages) -> Reply:
    if stages.retriever is None or (stages.knowledge_base is not None and not len(stages.knowledge_base)):
        return Reply(fixed_reply("no_sources", request.language), "abstained")
    why = "nothing is likely enough to answer" if evidence.spans else "no passage matches the query"
    best_of = {span.passage: span for span in reversed(evidence.spans)}
    nearest = [span.cite() for span in evidence.spans if span is best_of[span.passage]][:NEAREST]
    trace = replace(trace_of(request, evidence), verdict=why)
    return Reply(fixed_reply("not_found", request.language), "abstained", trace=trace, nearest=tuple(nearest))


def trace_of(request: Request, evidence: Evidence) -> Trace:
    spans = evidence.spans
    candidates = tuple(
        Candidate(span.subject, span.text, span.retrieval_score, span.probability) for span in spans
    )
    return Trace(request.query, candidates, evidence.probability)
