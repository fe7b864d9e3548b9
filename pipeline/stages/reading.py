"""A message as the later stages see it, once the history stage has read it."""

import re
from dataclasses import dataclass

from knowledge.sentences import sentence_spans
from pipeline.conversation import Turn
from pipeline.stages.acts import Act
from pipeline.stages.words import one_line

MAX_MESSAGE_BYTES = 600  # about 100 words
CONTEXT_WORDS = 20  # of the previous message, and of its reply

_POLAR = re.compile(
    r"(^|[.!?,] )((and|but|so|ok|oh) )?(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|"
    r"must|may|am)(n't)? (?!you (know|tell|explain|give|describe|name|say|list|share)\b)(?!.* or )"
    r"(?P<claim>[^.!,]*)$",
    re.IGNORECASE,
)


def is_polar(message: str) -> bool:
    """Whether yes or no would answer it."""
    return bool(_POLAR.search(message))


def as_statement(message: str) -> str:
    """A polar question without its opening verb: rough, but an NLI model reads it better than a question."""
    match = _POLAR.search(message)
    return f"{match['claim'].rstrip('? ')}." if match else message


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


@dataclass(frozen=True)
class Reading:
    message: str
    act: Act = "question"
    carried: tuple[str, ...] = ()  # earlier words that the message leans on
    previous: Turn | None = None  # the turn before, where the message needs it
    recalled: tuple[tuple[str, float], ...] = ()  # earlier words for search; the message's own weigh 1
    otherwise: Act | None = None  # small talk that the message may be, if nothing answers it
    turns: tuple[Turn, ...] = ()  # the last few, for generators that read the history themselves

    @property
    def query(self) -> list[tuple[str, float]]:
        return [(self.message, 1.0), *self.recalled]

    @property
    def standalone(self) -> str:
        return f"{self.message} ({' '.join(self.carried)})" if self.carried else self.message

    @property
    def question(self) -> str:
        """What the selector's models read."""
        if self.previous is None:
            return self.standalone
        said = (
            " ".join(text.split()[:CONTEXT_WORDS]) for text in (self.previous.message, self.previous.reply)
        )
        return one_line(f"{self.standalone} | {' '.join(said)}")
