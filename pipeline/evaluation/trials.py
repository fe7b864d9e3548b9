"""Put a chatbot through a suite, or through dialogues, and measure how it does."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from knowledge import Hit, KnowledgeBase
from pipeline import loading
from pipeline.answerers import ANSWERERS
from pipeline.chatbot import Chatbot
from pipeline.conversation import Conversation, Reply
from pipeline.evaluation import dialogue_metrics as metrics
from pipeline.evaluation.perplexity import perplexity
from pipeline.evaluation.rightness import Outcome, holds, is_answer
from pipeline.evaluation.scoring import Figures, latency, means, recall_by_stage, score
from pipeline.evaluation.suites import Question, Suite
from pipeline.stages.evidence import Evidence
from pipeline.stages.request import Request
from pipeline.stages.selector import Selector
from pipeline.training.rows import Row

# Wraps the items of a long loop, to show progress.
Track = Callable[[Sequence[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Result:
    figures: Figures
    records: Sequence[dict[str, Any]] = ()  # reply records, with what is needed to read the failures


class Trial(Protocol):
    def run(self, chatbot: Chatbot, track: Track = iter) -> Result: ...

    def yardsticks(self) -> dict[str, Result]:
        """Results that need no model."""


@dataclass(frozen=True)
class _Watched:
    """A selector that notes which documents retrieval hands it."""

    selector: Selector
    retrieved_ids: list[str] = field(default_factory=list)

    def select(self, request: Request, hits: Sequence[Hit]) -> Evidence:
        self.retrieved_ids.extend(hit.passage.doc_id for hit in hits)
        return self.selector.select(request, hits)


@dataclass(frozen=True)
class SuiteTrial:
    suite: Suite
    knowledge_base: KnowledgeBase

    def run(self, chatbot: Chatbot, track: Track = iter) -> Result:
        chatbot = loading.with_knowledge(chatbot, self.knowledge_base)
        self._ask(chatbot, self.suite.questions[0])  # so that what loads on first use isn't timed
        outcomes = [self._ask(chatbot, question) for question in track(self.suite.questions)]
        figures = score(outcomes, self.suite.texts) | recall_by_stage(outcomes, self.suite.texts)
        records = [
            _record(each.question.id, each.question.message, each.reply)
            | {"kind": each.question.kind, "right": each.is_right, "wrong": each.is_wrong}
            | {"expected": each.question.expected}
            for each in outcomes
        ]
        return Result(figures | latency([each.reply for each in outcomes]), records)

    def yardsticks(self) -> dict[str, Result]:
        return {}

    def _ask(self, chatbot: Chatbot, question: Question) -> Outcome:
        retrieved_ids: list[str] = []
        watched = replace(chatbot, selector=_Watched(chatbot.selector, retrieved_ids))
        conversation = Conversation(list(question.turns))
        reply = watched.reply(conversation, question.message, question.knowledge, question.filters)
        return Outcome(question, reply, tuple(retrieved_ids))


@dataclass(frozen=True)
class DialogueTrial:
    """Each row's message goes through the whole turn, with the row's knowledge in place of retrieval."""

    rows: Sequence[Row]

    def run(self, chatbot: Chatbot, track: Track = iter) -> Result:
        def ask(row: Row) -> Reply:
            return chatbot.reply(Conversation(list(row.turns)), row.message, row.knowledge)

        ask(self.rows[0])  # so that what loads on first use isn't timed
        replies = [ask(row) for row in track(self.rows)]
        pairs = list(zip(self.rows, replies, strict=True))
        figures = self._overlap([reply.text for reply in replies])
        if (value := perplexity(chatbot.generator, self.rows, chatbot.answerers is ANSWERERS)) is not None:
            figures["perplexity"] = round(value, 2)
        shares = {
            "cites_gold": [_cites(reply, gold) for row, reply in pairs if (gold := row.find_evidence())],
            "declined": [not is_answer(reply) for reply in replies],
        }
        records = [
            _record(number, row.message, reply) | {"expected": [row.reply]}
            for number, (row, reply) in enumerate(pairs, start=1)
        ]
        return Result(figures | means(shares, scale=100) | latency(replies), records)

    def yardsticks(self) -> dict[str, Result]:
        return {"gold sentence": Result(self._overlap([row.find_evidence() for row in self.rows]))}

    def _overlap(self, replies: Sequence[str]) -> Figures:
        references = [row.reply for row in self.rows]
        golds = [row.find_evidence() for row in self.rows]
        figures = {"rows": len(replies), "f1": 100 * metrics.mean_f1(replies, references)}
        if any(golds):
            grounded = [reply for reply, gold in zip(replies, golds, strict=True) if gold]
            figures["knowledge_f1"] = 100 * metrics.knowledge_f1(grounded, list(filter(None, golds)))
        figures["bleu"] = metrics.bleu(replies, references)
        figures |= {f"distinct_{n}": 100 * metrics.distinct(replies, n) for n in (1, 2)}
        return {name: round(value, 1) for name, value in figures.items()}


def _cites(reply: Reply, gold: str) -> bool:
    """A quote may be cut from the gold sentence, or have its neighbour with it."""
    return any(holds(each.quote, gold) or holds(gold, each.quote) for each in reply.citations[:1])


def _record(record_id: Any, message: str, reply: Reply) -> dict[str, Any]:
    trace = reply.trace
    how = {"query": trace.query, "verdict": trace.verdict, "program": trace.program}
    return {"id": record_id, "question": message} | reply.to_json() | how
