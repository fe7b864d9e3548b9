"""A message as the later stages see it, once the history stage has read it."""

import re
from dataclasses import dataclass

from knowledge.search.analysis import terms
from knowledge.sentences import sentence_spans
from pipeline.conversation import Turn
from pipeline.stages.history.acts import Act
from pipeline.stages.history.language import is_english
from pipeline.stages.retriever.related_words import related_words
from pipeline.stages.words import one_line

MAX_MESSAGE_BYTES = 600  # about 100 words
TOPIC_TERMS = 3
RECENT_TURNS = 4
REMARK_WORDS = 5  # fewer may be search words
CONTEXT_WORDS = 20  # of the previous message, and of its reply

_ASKS = re.compile(r"\?|\b(who|what|when|where|why|which|how)\b", re.IGNORECASE)
_ORDERS = re.compile(
    r"\b(tell|give|show) (me|us)\b|\b(please|need|want|wonder\w*|(like|love) to know)\b"
    r"|(^|[.!,] )(name|list|state|find|explain|describe|define|give|summari[sz]e)\b",
    re.IGNORECASE,
)
_ROW_OF_SYMBOLS = re.compile(r"([^\w\s])\1{3,}")
_SENTENCE_BREAK = re.compile(r"(?<=\w\w[.!?]) ")
_POLAR = re.compile(
    r"(^|[.!?,] )((and|but|so|ok|oh) )?(is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|"
    r"must|may|am)(n't)? (?!you (know|tell|explain|give|describe|name|say|list|share)\b)(?!.* or )"
    r"(?P<claim>[^.!,]*)$",
    re.IGNORECASE,
)


_NAMES_A_TOPIC = re.compile(
    r"(?:(?:(?:can|could) you |please )?tell me (?:\w+ )?about|(?:let'?s|can we) talk about"
    r"|i (?:really )?(?:love|like|enjoy|hate)|i(?:'m| am) (?:interested in|curious about)|explain|define"
    # "What is the fee?" asks for one fact, where "What is the GIL?" names a topic.
    r"|what do you know about|(?:what|who)(?:'s| is| are| was| were)(?! (?-i:the [a-z]))"
    r") (?P<topic>[^,;?!]+?)[.?!]*",
    re.IGNORECASE,
)
_MORE_THAN_A_NAME = re.compile(
    r"\b(of|for|in|to|wh(o|at|en|ere|y|ich)|how|is|are|do|does|did|can)\b", re.IGNORECASE
)


def asks(message: str) -> bool:
    return bool(_ASKS.search(message))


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


def _without_repeats(message: str) -> str:
    """A row of emoji, or a sentence pasted again and again, would drown the question for the models."""
    sentences = _SENTENCE_BREAK.split(_ROW_OF_SYMBOLS.sub(r"\1", message))
    return " ".join(dict.fromkeys(sentences))


@dataclass(frozen=True)
class Request:
    message: str
    act: Act = "question"
    carried: tuple[str, ...] = ()  # earlier words that the message leans on
    previous: Turn | None = None  # the turn before, where the message needs it
    recalled: tuple[tuple[str, float], ...] = ()  # earlier words for search; the message's own weigh 1
    otherwise: Act | None = None  # small talk that the message may be, if nothing answers it
    turns: tuple[Turn, ...] = ()  # the last `RECENT_TURNS`
    knowledge_is_given: bool = False  # with the message, in place of a search

    @property
    def is_remark(self) -> bool:
        """A sentence that neither asks nor orders."""
        wants = asks(self.message) or is_polar(self.message) or _ORDERS.search(self.message)
        return not wants and len(self.message.split()) >= REMARK_WORDS

    @property
    def topic(self) -> str:
        """The subject, if the message does no more than name one: "jazz", "What is jazz?", "I love jazz"."""
        match = _NAMES_A_TOPIC.fullmatch(self.message)
        topic = match["topic"] if match else self.message.rstrip(".?!")
        is_a_name = 0 < len(terms(topic)) <= TOPIC_TERMS and not _MORE_THAN_A_NAME.search(topic)
        return topic if is_a_name and not self.previous and (match or not self.otherwise) else ""

    @property
    def query(self) -> list[tuple[str, float]]:
        text = self.topic or self.message
        return [(text, 1.0), *self.recalled, *(related_words(text) if is_english(text) else ())]

    @property
    def standalone(self) -> str:
        message = _without_repeats(self.message)
        return f"{message} ({' '.join(self.carried)})" if self.carried else message

    @property
    def request(self) -> str:
        """What passages are ranked for. The turn before would draw the ranker back to its own passage."""
        names_a_topic = self.topic and not self.message.casefold().startswith("wh")
        return f"What is {self.topic}?" if names_a_topic else self.standalone

    @property
    def question(self) -> str:
        """What sentences are read and ranked for."""
        if self.previous is None:
            return self.request
        said = (
            " ".join(text.split()[:CONTEXT_WORDS]) for text in (self.previous.message, self.previous.reply)
        )
        return one_line(f"{self.standalone} | {' '.join(said)}")
