"""What an answerer is, and what it may use."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from knowledge import KnowledgeBase, Passage
from pipeline.conversation import OnSentence, Reply, Trace
from pipeline.stages.evidence import Span
from pipeline.stages.generator import Generator
from pipeline.stages.request import Request
from pipeline.stages.retriever import Retriever
from pipeline.stages.selector import Selector
from pipeline.stages.verifier import Verifier

TIMED = ("history", "retrieve", "select", "generate", "verify", "total")


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds = dict.fromkeys(TIMED, 0.0)

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.milliseconds[stage] = round(self.milliseconds[stage] + 1000 * (time.perf_counter() - started), 1)


@dataclass(frozen=True)
class Stages:
    """The stages after understanding, as they are for one turn."""

    retriever: Retriever | None  # None until something is ingested
    selector: Selector
    generator: Generator
    verifier: Verifier | None  # None shows the generator's raw words
    knowledge_base: KnowledgeBase | None  # None also where the message brings its own knowledge
    surroundings: Callable[[Passage], list[Passage]]  # a passage and its neighbours, in reading order
    timed: Stopwatch
    on_sentence: OnSentence | None = None


class Answerer(Protocol):
    def __call__(self, request: Request, stages: Stages) -> Reply | None:
        """The reply, or None to leave the request to the next answerer."""


def quote(spans: Sequence[Span], trace: Trace) -> Reply:
    """The spans as they stand, a paragraph each."""
    citations = tuple(part.cite() for span in spans for part in (span, *span.rest))
    return Reply("\n\n".join(span.as_reply() for span in spans), "quoted", citations, trace=trace)
