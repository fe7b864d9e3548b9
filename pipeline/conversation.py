"""What goes into a turn and what comes out of it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from knowledge.errors import UserError

Mode = Literal["generated", "quoted", "computed", "abstained", "social"]
# Hears a reply's text piece by piece, each already verified. The whole text starts with the pieces, joined.
OnSentence = Callable[[str], None]


@dataclass(frozen=True)
class Citation:
    """A verbatim quote, and where it stands."""

    doc_id: str
    title: str
    source: str
    location: str
    date: str | None
    quote: str
    url: str | None = None
    heading: str = ""
    passage: str = ""  # the text around the quote, for showing it in context

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "passage"}


@dataclass(frozen=True)
class Candidate:
    """A span that the selector considered."""

    title: str
    text: str
    retrieval_score: float
    selection_score: float


@dataclass(frozen=True)
class Trace:
    """How a reply came about. It never holds words that the verifier withdrew."""

    query: str = ""
    candidates: tuple[Candidate, ...] = ()  # best first
    confidence: float | None = None  # that the evidence answers the message, from 0 to 1
    verdict: str = ""  # why the turn declined or quoted, if it did
    program: str = ""  # the query behind a computed reply


@dataclass(frozen=True)
class Reply:
    text: str
    mode: Mode
    citations: tuple[Citation, ...] = ()
    timings_ms: Mapping[str, float] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    trace: Trace = Trace()
    nearest: tuple[Citation, ...] = ()  # after a refusal: the places that came closest
    figures: tuple[tuple[str, float], ...] = ()  # labelled values that a chart could show
    memory: Mapping[str, Any] = field(default_factory=dict)  # JSON that its answerer needs for a follow-up

    @property
    def confidence(self) -> float:
        """The chance that the sources answer as the reply says. A reply that involves no guess has 1."""
        return float(self.mode != "abstained") if self.trace.confidence is None else self.trace.confidence

    def to_json(self) -> dict[str, Any]:
        """The public reply record, less its `id`."""
        record = {
            "reply": self.text,
            "mode": self.mode,
            "confidence": round(self.confidence, 3),
            "citations": [citation.to_json() for citation in self.citations],
            "timings_ms": dict(self.timings_ms),
        }
        if self.mode == "abstained":
            record["nearest"] = [place.to_json() for place in self.nearest]
        return record | {"warnings": list(self.warnings)} if self.warnings else record


@dataclass(frozen=True)
class Turn:
    """A finished exchange. Without citations, the reply's text stands in for its knowledge."""

    message: str
    reply: str
    citations: tuple[Citation, ...] = ()
    mode: Mode | None = None  # None in a transcript that doesn't say
    memory: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Conversation:
    """The turns so far. They only ever grow: to go back, make a new conversation."""

    turns: list[Turn] = field(default_factory=list)
    # The history stage's encoding of the first turns: a cache, which is rebuilt when missing.
    state: Any = field(default=None, repr=False, compare=False)


def split_transcript(messages: Iterable[Mapping[str, Any]]) -> tuple[Conversation, str]:
    """Turn role/content messages into the conversation so far and the message to answer.

    System messages are skipped. An assistant message may carry its record's `citations` and `mode`.
    """
    turns: list[Turn] = []
    waiting: str | None = None
    for number, message in enumerate(messages, start=1):
        if not isinstance(message, Mapping):
            raise UserError(f'message {number} must be an object with "role" and "content"')
        role, content = str(message.get("role")).lower(), message.get("content")
        if role in ("system", "developer"):
            continue
        if role not in ("user", "assistant"):
            raise UserError(f'message {number} has the role "{role}"; use "user" or "assistant"')
        if not isinstance(content, str):
            raise UserError(f'message {number} has no text in "content"')
        if role == "assistant":
            mode = next((each for each in get_args(Mode) if each == message.get("mode")), None)
            turns.append(Turn(waiting or "", content, _read_citations(message, number), mode))
        elif waiting is not None:
            turns.append(Turn(waiting, ""))
        waiting = content if role == "user" else None
    if waiting is None:
        raise UserError("the last message must be the user's")
    return Conversation(turns), waiting


def _read_citations(message: Mapping[str, Any], number: int) -> tuple[Citation, ...]:
    try:
        citations = tuple(Citation(**citation) for citation in message.get("citations") or ())
        if all(
            isinstance(text, str) for each in citations for text in (each.quote, each.title, each.heading)
        ):
            return citations
    except TypeError:
        pass
    raise UserError(f'message {number} has "citations" that are not those of a reply record')
