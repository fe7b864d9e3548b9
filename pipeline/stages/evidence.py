"""What the selector hands the generator."""

import re
from dataclasses import dataclass

from knowledge import Passage
from knowledge.sentences import sentence_spans
from pipeline.conversation import Citation
from pipeline.stages.words import count_words, one_line

Offsets = tuple[int, int]

MAX_QUOTE_WORDS = 58
TITLE_WORDS = 14

_NEEDS_SENTENCE_BEFORE = re.compile(
    r"(He|She|They|His|Her|Their|It|Its|This|These|That|Those)\b|[他她它其这该]"
)
_CLAUSE = re.compile(r".+?(?:[,;:]\s+|[，；：]|\s[—–]\s|\n|$)", re.DOTALL)


def subject_of(title: str, heading: str) -> str:
    """What a passage is about, for the models to read beside it."""
    subject = f"{title}: {heading}" if title and heading and title not in heading else heading or title
    return " ".join(subject.split()[-TITLE_WORDS:])[-160:]


def passage_subject(passage: Passage) -> str:
    return subject_of(passage.title, passage.heading)


@dataclass(frozen=True)
class Span:
    """A stretch of a passage, from a few words to a few blocks."""

    passage: Passage
    offsets: Offsets
    answer: str = ""  # the words that answer, where a few words do
    rival_answer: str = ""  # other words of the evidence that may answer, and that a reply must keep too
    probability: float = 1.0  # that it answers
    retrieval_score: float = 0.0

    @property
    def text(self) -> str:
        return one_line(self.passage.text[slice(*self.offsets)])

    @property
    def subject(self) -> str:
        return passage_subject(self.passage)

    @property
    def key_words(self) -> str:
        """The stretch of the text that holds the answer and its rival."""
        text, answers = self.text, (self.answer, self.rival_answer)
        spans = [(start, start + len(each)) for each in answers if each and (start := text.find(each)) >= 0]
        return text[min(spans)[0] : max(end for _, end in spans)] if self.answer and spans else self.answer

    def as_reply(self) -> str:
        """The text, with a mark wherever a long sentence was cut."""
        sentences = sentence_spans(self.passage.text)
        opening = "" if any(start == self.offsets[0] for start, _ in sentences) else "… "
        closing = "" if any(end == self.offsets[1] for _, end in sentences) else " …"
        return opening + self.text + closing

    def cite(self) -> Citation:
        """A sentence that opens with a pronoun is quoted with the one before it, which says who is meant."""
        passage, (start, end) = self.passage, self.offsets
        sentences = sentence_spans(passage.text)
        earlier = [begin for begin, _ in sentences if begin < start]
        is_one_sentence = self.offsets in sentences
        if earlier and is_one_sentence and _NEEDS_SENTENCE_BEFORE.match(passage.text, start):
            start = earlier[-1] if count_words(passage.text[earlier[-1] : end]) <= MAX_QUOTE_WORDS else start
        return Citation(
            passage.doc_id,
            passage.title,
            passage.source,
            passage.location_at(start),
            passage.date,
            passage.text[start:end],
            passage.url,
            passage.heading,
            passage.text,
        )


@dataclass(frozen=True)
class Evidence:
    """The spans that may answer, best first. `text` and `answer` are those of the best."""

    spans: tuple[Span, ...] = ()

    @property
    def best(self) -> Span:
        return self.spans[0]

    @property
    def probability(self) -> float:
        return self.best.probability if self.spans else 0.0

    @property
    def text(self) -> str:
        return self.best.text

    @property
    def answer(self) -> str:
        return self.best.answer

    @property
    def subject(self) -> str:
        return self.best.subject

    @property
    def key_words(self) -> str:
        return self.best.key_words


def shorten(text: str, span: Offsets, keep: Offsets) -> Offsets:
    """Drop the clauses of `span` that lie furthest from `keep`, until it is short enough to quote."""
    clauses = [match.span() for match in _CLAUSE.finditer(text, *span)]
    while len(clauses) > 1 and count_words(text[clauses[0][0] : clauses[-1][1]]) > MAX_QUOTE_WORDS:
        before, after = keep[0] - clauses[0][1], clauses[-1][0] - keep[1]
        if max(before, after) < 0 and keep != span:
            break
        clauses.pop(0 if before > after and keep != span else -1)
    start, end = clauses[0][0], clauses[-1][1]
    return start, start + len(text[start:end].rstrip())
