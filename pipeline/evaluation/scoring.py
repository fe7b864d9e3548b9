"""Judge replies to a suite's questions. docs/commands.md defines each figure.

The rules for splitting and comparing text are the suites' own, and share nothing with the stages': a change
to the product must not move the yardstick.
"""

import re
import statistics
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pipeline.answerers.protocol import TIMED
from pipeline.conversation import Reply
from pipeline.evaluation.dialogue_metrics import ARTICLES, unigram_f1
from pipeline.evaluation.suites import Question

Figures = dict[str, float]

LONGEST_ANSWER_WORDS = 60  # more is a pasted passage
LEAST_F1 = 0.2

_HAN = re.compile("[\u3400-\u9fff]")


@dataclass(frozen=True)
class Outcome:
    question: Question
    reply: Reply
    retrieved_ids: tuple[str, ...] = ()

    @property
    def is_answer(self) -> bool:
        return self.reply.mode in ("generated", "quoted")

    @property
    def cites_gold(self) -> bool:
        citations = self.reply.citations
        return self.is_answer and bool(citations) and citations[0].doc_id in self.question.gold_ids

    @property
    def f1(self) -> float:
        scores = (unigram_f1(self.reply.text, each, _without_articles) for each in self.question.references)
        return max(scores, default=0.0) if self.is_answer else 0.0

    @property
    def is_right(self) -> bool:
        question, reply = self.question, self.reply
        if not (question.kind == "answerable" and self.is_answer and reply.citations):
            return False
        if _length(reply.text) > LONGEST_ANSWER_WORDS:
            return False
        if question.answers:
            return any(holds(reply.text, answer) for answer in question.answers)
        return self.cites_gold and self.f1 >= LEAST_F1


def score(outcomes: Sequence[Outcome], texts: Mapping[str, str]) -> Figures:
    """Shares are in percent. A figure that no question bears on is left out."""
    answerable = [each for each in outcomes if each.question.kind == "answerable"]
    answers = [each.reply for each in outcomes if each.is_answer]
    citations = [citation for reply in answers for citation in reply.citations]
    shares: dict[str, Iterable[float]] = {
        "right": (each.is_right for each in answerable),
        "wrong": (each.is_answer and not each.is_right for each in outcomes),
        "declined_absent": (not each.is_answer for each in outcomes if each.question.kind == "absent"),
        "declined_near": (not each.is_answer for each in outcomes if each.question.kind == "near"),
        "cites_gold": (each.cites_gold for each in answerable),
        "f1": (each.f1 for each in answerable if each.question.references),
        "quotes_real": (_stands_in(each.quote, texts.get(each.doc_id, "")) for each in citations),
        "generated": (reply.mode == "generated" for reply in answers),
        "copied": (any(holds(reply.text, each.quote) for each in reply.citations) for reply in answers),
    }
    lengths: dict[str, Iterable[float]] = {
        "mean_words": (_length(reply.text) for reply in answers),
        "quote_words": (sum(_length(each.quote) for each in reply.citations) for reply in answers),
    }
    return {"questions": len(outcomes)} | means(shares, scale=100) | means(lengths)


def recall_by_stage(outcomes: Sequence[Outcome], texts: Mapping[str, str]) -> Figures:
    """Of the answerable questions, how many still have what answers them after each step."""

    def answers(question: Question, sentences: Iterable[str]) -> bool:
        if question.answers:
            return any(holds(sentence, answer) for sentence in sentences for answer in question.answers)
        gold_texts = [texts.get(doc_id, "") for doc_id in question.gold_ids]
        return any(_stands_in(sentence, text) for sentence in sentences for text in gold_texts)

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
            shares["recall_retrieved"].append(not found_ids.isdisjoint(question.gold_ids))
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


def holds(text: str, part: str) -> bool:
    """Whether the part's words, less a leading article, stand in the text in a row."""
    words, wanted = _tokens(text), _tokens(part)
    if len(wanted) > 1 and wanted[0] in ARTICLES:
        del wanted[0]
    return bool(wanted) and any(words[start : start + len(wanted)] == wanted for start in range(len(words)))


def _tokens(text: str) -> list[str]:
    """Words in lower case. Each Han character is one."""
    return re.findall(r"\w+", _HAN.sub(r" \g<0> ", unicodedata.normalize("NFKC", text).lower()))


def _length(text: str) -> float:
    rest, han_characters = _HAN.subn(" ", text)
    return len(rest.split()) + han_characters / 2


def _without_articles(text: str) -> list[str]:
    return [word for word in _tokens(text) if word not in ARTICLES]


def _stands_in(quote: str, text: str) -> bool:
    quote, text = (re.sub(r"\s", "", unicodedata.normalize("NFKC", each)) for each in (quote, text))
    return bool(quote) and quote in text
