"""The figures of a suite. docs/commands.md defines each."""

import statistics
from collections.abc import Iterable, Mapping, Sequence

from pipeline.answerers.protocol import TIMED
from pipeline.conversation import Reply
from pipeline.evaluation.rightness import Outcome, holds, holds_answer, length, stands_in
from pipeline.evaluation.suites import Question

Figures = dict[str, float]


def score(outcomes: Sequence[Outcome], texts: Mapping[str, str]) -> Figures:
    """Shares are in percent. A figure that no question bears on is left out."""
    answerable = [each for each in outcomes if each.question.kind == "answerable"]
    answers = [each.reply for each in outcomes if each.is_answer]
    shares: dict[str, Iterable[float]] = {
        "right": (each.is_right for each in answerable),
        "wrong": (each.is_wrong for each in outcomes),
        "declined_absent": (not each.is_answer for each in outcomes if each.question.kind == "absent"),
        "declined_near": (not each.is_answer for each in outcomes if each.question.kind == "near"),
        "cites_gold": (each.cites_gold for each in answerable if each.question.gold_ids),
        "f1": (each.f1 for each in answerable if each.question.references),
        "quotes_real": (real for each in outcomes if each.is_answer for real in _real_quotes(each, texts)),
        "generated": (reply.mode == "generated" for reply in answers),
        "copied": (any(holds(reply.text, each.quote) for each in reply.citations) for reply in answers),
    }
    lengths: dict[str, Iterable[float]] = {
        "mean_words": (length(reply.text) for reply in answers),
        "quote_words": (sum(length(each.quote) for each in reply.citations) for reply in answers),
    }
    return {"questions": len(outcomes)} | means(shares, scale=100) | means(lengths)


def _real_quotes(outcome: Outcome, texts: Mapping[str, str]) -> list[bool]:
    """A suite of files has no plain text to check them against."""
    knowledge, citations = outcome.question.knowledge, outcome.reply.citations
    if knowledge is not None:
        return [stands_in(each.quote, " ".join(knowledge)) for each in citations]
    return [stands_in(each.quote, texts.get(each.doc_id, "")) for each in citations if texts]


def recall_by_stage(outcomes: Sequence[Outcome], texts: Mapping[str, str]) -> Figures:
    """Of the answerable questions, how many still have what answers them after each step."""

    def answers(question: Question, spans: Sequence[str]) -> bool:
        if holds_answer("", question) is not None:
            return any(holds_answer(span, question) for span in spans)
        gold_texts = [texts.get(doc_id, "") for doc_id in question.gold_ids]
        return any(stands_in(span, text) for span in spans for text in gold_texts)

    shares: dict[str, list[bool]] = {"recall_retrieved": [], "recall_weighed": [], "recall_cited": []}
    for each in outcomes:
        question, citations = each.question, each.reply.citations
        if question.kind != "answerable":
            continue
        # "Tell me more" and the like cite without selecting, so what is cited counts at every step.
        quotes = [citation.quote for citation in citations]
        weighed = [candidate.text for candidate in each.reply.trace.candidates]
        found_ids = {*each.retrieved_ids, *(citation.doc_id for citation in citations)}
        if question.gold_ids:
            shares["recall_retrieved"].append(any(map(question.is_gold, found_ids)))
        # A computed answer stands in no span, and without a text there is no telling where a span is from.
        if question.all_answers or not (texts or question.answers or question.passage):
            continue
        shares["recall_weighed"].append(answers(question, weighed + quotes))
        shares["recall_cited"].append(answers(question, quotes))
    return means(shares, scale=100)


def latency(replies: Sequence[Reply]) -> Figures:
    """Each stage's mean, and the turn's median and 95th percentile, in milliseconds."""
    stages = {f"{stage}_ms": [reply.timings_ms[stage] for reply in replies] for stage in TIMED}
    totals = sorted(stages.pop("total_ms"))
    slow = totals[min(len(totals) * 95 // 100, len(totals) - 1)]
    return means(stages) | {"median_ms": round(statistics.median(totals), 1), "p95_ms": slow}


def means(columns: Mapping[str, Iterable[float]], scale: float = 1) -> Figures:
    scaled = {name: [scale * value for value in values] for name, values in columns.items()}
    return {name: round(sum(values) / len(values), 1) for name, values in scaled.items() if values}
