"""One turn: history, retrieve, select, generate, verify."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from knowledge import Filters, Hit, KnowledgeBase
from pipeline.conversation import Conversation, Reply, Trace, Turn
from pipeline.stages import browsing
from pipeline.stages.evidence import Evidence, Selection
from pipeline.stages.generator.gpt2 import Generator
from pipeline.stages.history.acts import fixed_reply, is_social
from pipeline.stages.history.incremental import History
from pipeline.stages.history.language import is_english
from pipeline.stages.request import RECENT_TURNS, Request, fit_message
from pipeline.stages.retriever.bm25 import InlineRetriever, Retriever, StoredRetriever
from pipeline.stages.selector.ranking import Selector
from pipeline.stages.verifier.entailment import Verdict, Verifier

SURE = 0.6  # of the evidence, before a message that sounds like small talk is answered as a question
STAGES = ("history", "retrieve", "select", "generate", "verify", "total")


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds = dict.fromkeys(STAGES, 0.0)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.milliseconds[stage] = round(1000 * (time.perf_counter() - started), 1)


@dataclass
class Chatbot:
    """Holds no conversation of its own, so one chatbot can serve many at once."""

    knowledge_base: KnowledgeBase | None
    history: History
    selector: Selector
    multilingual_selector: Callable[[], Selector]  # loads it when first needed
    generator: Generator
    verifier: Verifier | None  # None shows the generator's raw words
    filters: Filters = field(default_factory=Filters)
    use_knowledge: bool = True

    def reply(
        self, conversation: Conversation, message: str, knowledge: Sequence[str] | None = None
    ) -> Reply:
        """Answer, and add the turn to the conversation. Given `knowledge` replaces the knowledge base."""
        timed = Stopwatch()
        with timed("total"):
            fitted, warnings = fit_message(message)
            reply = self._respond(conversation, fitted, knowledge, timed)
        # Last, so that an interrupted turn leaves the conversation as it was.
        conversation.turns.append(Turn(message, reply.text, reply.citations))
        return replace(reply, timings_ms=timed.milliseconds, warnings=warnings)

    def _respond(
        self, conversation: Conversation, message: str, knowledge: Sequence[str] | None, timed: Stopwatch
    ) -> Reply:
        with timed("history"):
            reading = self.history.read(conversation, message)
        recent = tuple(conversation.turns[-RECENT_TURNS:])
        reading = replace(reading, turns=recent, knowledge_is_given=knowledge is not None)
        if not self.use_knowledge:
            with timed("generate"):
                return Reply(self.generator.generate(reading, None).text, "generated")

        retriever = self._retriever(knowledge)
        if knowledge is None and (overview := self._overview(reading)):
            return overview
        if reading.act != "question" or retriever is None:
            return self._converse(reading, conversation.turns, retriever)

        with timed("retrieve"):
            hits = retriever.retrieve(reading.query)
        with timed("select"):
            selection = self._select(reading, hits, conversation.turns)
        evidence = selection.evidence
        trace = Trace(reading.standalone, selection.candidates, selection.confidence)
        if reading.otherwise and (evidence is None or (selection.confidence < SURE and not reading.topic)):
            return self._converse(replace(reading, act=reading.otherwise), conversation.turns, retriever)
        if evidence is None:
            why = (
                "no sentence is likely enough to answer"
                if hits
                else "no passage shares a word with the query"
            )
            return Reply(fixed_reply("not_found", message), "abstained", trace=replace(trace, verdict=why))
        if not (is_english(message) and is_english(evidence.passage.text)):
            return _quote([evidence], replace(trace, verdict="quoted, since GPT-2 writes English only"))

        with timed("generate"):
            draft = self.generator.generate(reading, evidence)
        with timed("verify"):
            verdict = self.verifier.verify(reading, evidence, draft) if self.verifier else Verdict(draft.text)
        if verdict.objection:
            return _quote([evidence], replace(trace, verdict=f"the draft was withdrawn: {verdict.objection}"))
        return Reply(verdict.text, "generated", (evidence.cite(),), trace=trace)

    def _retriever(self, knowledge: Sequence[str] | None) -> Retriever | None:
        if knowledge is not None:
            return InlineRetriever(knowledge)
        return StoredRetriever(self.knowledge_base, self.filters) if self.knowledge_base else None

    def _select(self, reading: Request, hits: Sequence[Hit], turns: Sequence[Turn]) -> Selection:
        if not hits:
            return Selection()
        in_english = is_english(reading.message) and is_english(hits[0].passage.text)
        selector = self.selector if in_english else self.multilingual_selector()
        is_stale = browsing.Heard(turns if browsing.wants_something_new(reading.message) else ())
        return selector.select(reading, hits, is_stale)

    def _converse(self, reading: Request, turns: Sequence[Turn], retriever: Retriever | None) -> Reply:
        """The reply to a message that needs no search of its own, or that finds nothing to search."""
        message = reading.message
        if is_social(reading.act):
            return Reply(fixed_reply(reading.act, message), "social")
        if retriever is None:
            return Reply(fixed_reply("no_sources", message), "abstained")
        if reading.act == "catalogue" and self.knowledge_base:
            return Reply(browsing.describe_contents(self.knowledge_base, self.filters, message), "social")
        if (last := browsing.last_answered(turns)) is None:
            return Reply(fixed_reply("no_topic", message), "social")
        if evidence := browsing.next_unheard(last, turns, retriever):
            return _quote([evidence], Trace(last.reply, verdict="quoted: the next sentence not yet said"))
        return Reply(fixed_reply("nothing_new", message), "abstained")

    def _overview(self, reading: Request) -> Reply | None:
        """A summary or the latest news, if the message asks for one and the documents have it."""
        if self.knowledge_base is None:
            return None
        if name := browsing.summary_request(reading.message):
            opening = browsing.summarise(self.knowledge_base, self.filters, name)
            return (
                _quote(opening, Trace(name, verdict="quoted from across the document")) if opening else None
            )
        if (topic := browsing.latest_request(reading.message)) is None:
            return None
        if topic.casefold() in ("it", "that", "this", "him", "her", "them"):
            if not reading.carried:
                return None
            topic = " ".join(reading.carried)
        news = browsing.latest(self.knowledge_base, self.filters, topic)
        return _quote(news, Trace(topic, verdict="quoted, newest first"), dated=True) if news else None


def _quote(quotes: Sequence[Evidence], trace: Trace, dated: bool = False) -> Reply:
    text = " ".join(f"{each.passage.date}: " * dated + each.as_reply() for each in quotes)
    return Reply(text, "quoted", tuple(each.cite() for each in quotes), trace=trace)
