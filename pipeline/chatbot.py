"""One turn: understand the message, and hand it to the answerer for what it wants."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from knowledge import Filters, KnowledgeBase, Passage
from pipeline.answerers import ANSWERERS, passages
from pipeline.answerers.joining import join_replies
from pipeline.answerers.named_source import keep_to_named_source
from pipeline.answerers.protocol import Answerer, Stages, Stopwatch
from pipeline.conversation import Conversation, OnSentence, Reply, Turn
from pipeline.stages.generator import Generator
from pipeline.stages.history import History
from pipeline.stages.request import TURNS_REMEMBERED, Intent, Request, fit_message
from pipeline.stages.retriever import Retriever
from pipeline.stages.retriever.bm25 import InlineRetriever
from pipeline.stages.selector import Selector
from pipeline.stages.verifier import Verifier

NEIGHBOURS = 3  # passages on either side, enough for the rest of a long list


@dataclass
class Chatbot:
    """Holds no conversation of its own, so one chatbot can serve many at once."""

    history: History
    retriever: Retriever | None
    selector: Selector
    generator: Generator
    verifier: Verifier | None
    knowledge_base: KnowledgeBase | None = None  # for what a search can't tell: neighbours, outlines, tables
    answerers: Mapping[Intent, Sequence[Answerer]] = field(default_factory=lambda: ANSWERERS)
    today: datetime.date | None = None  # None is the clock's date

    def reply(
        self,
        conversation: Conversation,
        message: str,
        knowledge: Sequence[str] | None = None,
        filters: Filters | None = None,
        on_sentence: OnSentence | None = None,
    ) -> Reply:
        """Answer, and add the turn to the conversation. Given `knowledge` replaces the knowledge base."""
        stages = self._stages(knowledge)
        turns = tuple(conversation.turns[-TURNS_REMEMBERED:])
        filters, today = filters or Filters(), self.today or datetime.date.today()
        with stages.timed("total"):
            fitted, warnings = fit_message(message)
            with stages.timed("history"):
                request = self.history.read(conversation, fitted)
            parts = [
                replace(part, turns=turns, filters=filters, today=today)
                for part in request.parts or [request]
            ]
            parts = [keep_to_named_source(part, stages.knowledge_base) for part in parts]
            if len(parts) == 1:  # joining rearranges several replies, so they can't stream
                stages = replace(stages, on_sentence=on_sentence)
            reply = join_replies([self._answer(part, stages) for part in parts])
        # Last, so that an interrupted turn leaves the conversation as it was.
        conversation.turns.append(Turn(message, reply.text, reply.citations, reply.mode, reply.memory))
        return replace(reply, timings_ms=stages.timed.milliseconds, warnings=warnings + reply.warnings)

    def _answer(self, request: Request, stages: Stages) -> Reply:
        replies = (answerer(request, stages) for answerer in self.answerers.get(request.intent, ()))
        reply = next(filter(None, replies), None) or passages.answer(request, stages)
        if reply.mode == "abstained" and request.fallback:
            return self._answer(replace(request, intent=request.fallback, fallback=None), stages)
        return reply

    def _stages(self, knowledge: Sequence[str] | None) -> Stages:
        models = (self.selector, self.generator, self.verifier)
        if knowledge is None:
            return Stages(self.retriever, *models, self.knowledge_base, self._surroundings, Stopwatch())
        given = InlineRetriever(knowledge)
        return Stages(given, *models, None, given.surroundings, Stopwatch())

    def _surroundings(self, passage: Passage) -> list[Passage]:
        base = self.knowledge_base
        return [] if base is None else base.document_passages(passage, NEIGHBOURS)
