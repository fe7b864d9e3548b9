"""What a message wants, as the history stage has read it. No later stage looks at its wording for that."""

import datetime
import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from knowledge import Filters
from knowledge.sentences import sentence_spans
from pipeline.conversation import Turn
from pipeline.stages.words import one_line

SmallTalk = Literal["greeting", "thanks", "farewell", "acknowledgement", "wellbeing", "identity", "complaint"]
Intent = Literal[
    "question",
    "polar",  # yes or no answers it
    "comparison",
    "topic",  # no more than names a subject
    "remark",
    "more",
    "source",  # "Are you sure?", "What page is that on?"
    "catalogue",
    "summary",
    "author",
    "document_date",
    "document_length",
    "contents",
    "mentions",
    "changes",
    "timeline",
    SmallTalk,
]
INTENTS: tuple[Intent, ...] = get_args(Intent)
SMALL_TALK: tuple[Intent, ...] = get_args(SmallTalk)
SEARCHED: tuple[Intent, ...] = ("question", "polar", "comparison", "topic", "remark")

MAX_MESSAGE_BYTES = 600  # about 100 words
TURNS_REMEMBERED = 100
RECENT_TURNS = 4

_ROW_OF_SYMBOLS = re.compile(r"([^\w\s])\1{3,}")
_SENTENCE_BREAK = re.compile(r"(?<=\w\w[.!?]) ")


@dataclass(frozen=True)
class Request:
    message: str
    intent: Intent = "question"
    fallback: Intent | None = None  # what else the message may be, should nothing answer it
    language: str = "en"
    context_words: tuple[str, ...] = ()  # earlier words that the message leans on
    expansion: tuple[tuple[str, float], ...] = ()  # earlier words for search; the message's own weigh 1
    previous: Turn | None = None  # the turn before, where the message needs it
    subjects: tuple[str, ...] = ()  # the topic or document that it names, or the things that it compares
    source_name: str = ""  # as in "according to signed.md"
    without_source: str = ""  # the message to ask, once `source_name` has been found
    period: str = ""  # as in "last week"
    wants_new: bool = False  # as in "What else?"
    parts: tuple["Request", ...] = ()  # if it asks several things
    filters: Filters = field(default_factory=Filters)
    today: datetime.date = field(default_factory=datetime.date.today)  # what the period is counted from
    turns: tuple[Turn, ...] = ()  # the last `TURNS_REMEMBERED`

    @property
    def query(self) -> str:
        """The message, made to stand alone."""
        message = _without_repeats(self.message)
        return f"{message} ({' '.join(self.context_words)})" if self.context_words else message

    @property
    def topic(self) -> str:
        return self.subjects[0] if self.intent == "topic" and self.subjects else ""

    @property
    def recent_turns(self) -> tuple[Turn, ...]:
        return self.turns[-RECENT_TURNS:]


def fit_message(message: str) -> tuple[str, tuple[str, ...]]:
    """The message on one line and within the limit, and a warning if it was cut."""
    text = one_line(message.encode(errors="replace").decode())
    if len(text.encode()) <= MAX_MESSAGE_BYTES:
        return text, ()
    # In a long message, the question is what matters; without one, the end is where people ask.
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    questions = [sentence for sentence in sentences if sentence.endswith(("?", "？"))]
    kept = " ".join(dict.fromkeys(questions or sentences[-3:])).encode()[-MAX_MESSAGE_BYTES:]
    part = "last question" if questions else "end"
    warning = f"the message was over {MAX_MESSAGE_BYTES} bytes and was cut to its {part}"
    return kept.decode(errors="ignore").strip(), (warning,)


def _without_repeats(message: str) -> str:
    """A row of emoji, or a sentence pasted again and again, would drown the question for the models."""
    sentences = _SENTENCE_BREAK.split(_ROW_OF_SYMBOLS.sub(r"\1", message))
    return " ".join(dict.fromkeys(sentences))
