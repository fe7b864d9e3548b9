"""What the selector hands the generator."""

import re
from dataclasses import dataclass
from functools import cached_property

from knowledge import Passage
from pipeline.conversation import Citation
from pipeline.stages.markdown import blocks_within, to_markdown
from pipeline.stages.units import Offsets, units_of
from pipeline.stages.words import count_words, one_line

MAX_QUOTE_WORDS = 58
TITLE_WORDS = 8
HEADING_WORDS = 14

_NEEDS_SENTENCE_BEFORE = re.compile(
    r"(He|She|They|His|Her|Their|It|Its|This|These|That|Those)\b|[他她它其这该]"
)
_CLAUSE = re.compile(r".+?(?:[,;:]\s+|[，；：]|\s[—–]\s|\n|$)", re.DOTALL)


def subject_of(title: str, heading: str) -> str:
    """What a passage is about, for the models to read beside it."""
    subject = f"{title}: {heading}" if title and heading and title not in heading else heading or title
    words = subject.split()  # a long path keeps both ends: which document it is, and which part
    del words[TITLE_WORDS:-HEADING_WORDS]
    return " ".join(words)[-240:]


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
    rest: tuple["Span", ...] = ()  # where a list or a piece of code goes on in the next passages

    @property
    def text(self) -> str:
        return one_line(" ".join(span.passage.text[slice(*span.offsets)] for span in (self, *self.rest)))

    @property
    def subject(self) -> str:
        return passage_subject(self.passage)

    @property
    def key_words(self) -> str:
        """The stretch of the text that holds the answer and its rival."""
        text, answers = self.text, (self.answer, self.rival_answer)
        spans = [(start, start + len(each)) for each in answers if each and (start := text.find(each)) >= 0]
        return text[min(spans)[0] : max(end for _, end in spans)] if self.answer and spans else self.answer

    @property
    def has_structure(self) -> bool:
        """Whether it holds code or list items, which no sentence could stand for."""
        return any(block.kind in ("list", "code") for block in blocks_within(self.passage, self.offsets))

    @property
    def is_one_sentence(self) -> bool:
        start, end = self.offsets
        return (
            not self.has_structure and sum(first < end and start < last for first, last in self._units) == 1
        )

    @property
    def opens_with_pronoun(self) -> bool:
        return bool(_NEEDS_SENTENCE_BEFORE.match(self.passage.text, self.offsets[0]))

    def as_reply(self) -> str:
        """As Markdown, with what it needs to be understood, and a mark wherever a long sentence was cut."""
        start, end = self._with_antecedent()
        opening = "… " * any(first < start < last for first, last in self._units)
        closing = " …" * any(first < end < last for first, last in self._units)
        text = self._list_context() + opening + to_markdown(self.passage, (start, end)) + closing
        return "\n".join([text, *(to_markdown(each.passage, each.offsets) for each in self.rest)])

    def cite(self) -> Citation:
        passage, (start, end) = self.passage, self._with_antecedent()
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

    @cached_property
    def _units(self) -> list[Offsets]:
        return units_of(self.passage)

    def _with_antecedent(self) -> Offsets:
        """A sentence that opens with a pronoun is quoted with the one before it, which says who is meant."""
        text, (start, end) = self.passage.text, self.offsets
        earlier = [first for first, last in self._units if last <= start]
        opens_sentence = any(first == start for first, _ in self._units)
        if earlier and opens_sentence and self.opens_with_pronoun:
            is_short = count_words(text[earlier[-1] : end]) <= MAX_QUOTE_WORDS
            return earlier[-1] if is_short else start, end
        return start, end

    def _list_context(self) -> str:
        """An item takes its sense from its lead-in or heading, which may be "Not covered"."""
        passage, (first, *_) = self.passage, blocks_within(self.passage, self.offsets)
        if first.kind != "list":
            return ""
        before = [passage.text[start:end] for start, end in self._units if end <= first.start]
        lead_in = one_line(before[-1]) if before and before[-1].endswith((":", "：")) else ""
        context = lead_in or passage.heading.rpartition(" > ")[2] or passage.title
        return f"{context}{':' * context[-1].isalnum()}\n\n" if context else ""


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
