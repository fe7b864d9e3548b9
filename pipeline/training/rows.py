"""Training rows: a conversation whose last message is the reply to learn, and the knowledge behind it."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowledge import Passage
from knowledge.dates import parse_date
from knowledge.errors import UserError
from knowledge.readers.records import read_records
from knowledge.search.analysis import terms
from knowledge.sentences import sentence_spans
from pipeline.conversation import Turn, split_transcript
from pipeline.stages.evidence import Evidence, Span, subject_of
from pipeline.stages.history.incremental import without_fixed_reply
from pipeline.stages.history.tagging import LABELS, TAGS, Label, Range, Tag
from pipeline.stages.history.word_memory import keyed_words
from pipeline.stages.request import Intent, Request

VALIDATION_PERCENT = 12
_TEXT_FIELDS = ("title", "heading", "date", "evidence", "answer", "standalone", "act", "goal", "verdict")


@dataclass(frozen=True)
class Row:
    """docs/training.md describes the fields. A label that is None is derived from the rest."""

    turns: tuple[Turn, ...]
    message: str
    reply: str
    knowledge: tuple[str, ...] = ()
    title: str = ""
    evidence: str | None = None  # "" if the knowledge doesn't answer
    answer: str = ""
    standalone: str | None = None
    label: Label = "question"
    verdict: str = ""  # "yes" or "no"
    goal: str = ""
    candidates: tuple[str, ...] = ()
    heading: str = ""
    date: str = ""
    other_evidence: tuple[str, ...] = ()  # sentences that would serve too, in any row's knowledge
    tags: tuple[tuple[Tag, tuple[Range, ...]], ...] | None = None  # a tag left out is not labelled

    @property
    def intent(self) -> Intent:
        return "question" if self.label == "correction" else self.label

    @property
    def subject(self) -> str:
        return subject_of(self.title, self.heading)

    def sentences(self) -> list[str]:
        return [text[start:end] for text in self.knowledge for start, end in sentence_spans(text)]

    def as_evidence(self, text: str) -> Evidence:
        """Some of the knowledge as the selector would hand it on, with the answer if it holds that."""
        passage = Passage(0, "", self.title, "", "", None, None, self.heading, text)
        return Evidence((Span(passage, (0, len(text)), self.answer if self.answer in text else ""),))

    def find_evidence(self) -> str:
        """Unless labelled: the sentence that shares most with the reply (KnowledGPT's pseudo-label)."""
        if self.evidence is not None:
            return self.evidence
        best = max(self.sentences(), key=lambda sentence: overlap(sentence, self.reply), default="")
        return best if overlap(best, self.reply) else ""

    def needed_words(self) -> dict[str, str]:
        """The earlier words that the message leans on, by key.

        Without a standalone rewrite, these are the earlier words that come back in the evidence.
        """
        if not self.turns:
            return {}
        earlier = " ".join([self.title, *(f"{turn.message} {turn.reply}" for turn in self.turns)])
        missing = {key for _, key, _ in keyed_words(earlier)} - {
            key for _, key, _ in keyed_words(self.message)
        }
        source = self.find_evidence() if self.standalone is None else self.standalone
        return {key: text for text, key, _ in keyed_words(source) if key in missing}

    def request(self) -> Request:
        """What a perfect history stage would hand on."""
        words = tuple(self.needed_words().values())
        return Request(
            self.message,
            self.intent,
            context_words=words,
            previous=self.turns[-1] if words else None,
            turns=self.turns,
        )


def overlap(first: str, second: str) -> float:
    """F1 between two texts' search terms."""
    first_terms, second_terms = Counter(terms(first)), Counter(terms(second))
    shared = (first_terms & second_terms).total()
    return 2 * shared / (first_terms.total() + second_terms.total()) if shared else 0.0


def read_rows(path: Path) -> list[Row]:
    if not path.is_file():
        raise UserError(f"{path} is not a file; give a JSON Lines file of training rows")
    rows = []
    for record in read_records(path):
        try:
            if record.error:
                raise UserError(record.error)
            rows.append(parse_row(record.fields))
        except UserError as error:
            raise UserError(f"{path}, line {record.line}: {error}") from error
    return rows


def parse_row(fields: Mapping[str, Any]) -> Row:
    messages = fields.get("messages")
    target = messages[-1] if isinstance(messages, list) and messages else None
    if not isinstance(messages, list) or not isinstance(target, dict) or target.get("role") != "assistant":
        raise UserError('"messages" must be a list that ends with the assistant\'s reply')
    conversation, message = split_transcript(messages[:-1])
    labels = {name: fields.get(name) for name in _TEXT_FIELDS}
    given: dict[str, Any] = {name: value for name, value in labels.items() if value is not None}
    given["reply"] = target.get("content")
    if wrong := [name for name, value in given.items() if not isinstance(value, str)]:
        raise UserError(f'"{wrong[0]}" must be text')
    given["label"] = given.pop("act", "polar" if given.get("verdict") else "question")
    if given["label"] not in LABELS:
        raise UserError(f'"act" must be one of {", ".join(LABELS)}')
    if fields.get("tags") is not None:
        given["tags"] = _parse_tags(fields["tags"], len(message))
    if given.get("date"):
        given["date"] = parse_date(given["date"])
    for name in ("knowledge", "candidates", "other_evidence"):
        texts = fields.get(name) or []
        texts = [texts] if isinstance(texts, str) else texts
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise UserError(f'"{name}" must be a list of texts')
        given[name] = tuple(texts)
    turns = tuple(map(without_fixed_reply, conversation.turns))
    return Row(turns, message, **given)


def _conversations(rows: Sequence[Row]) -> list[str]:
    """A name for each row's conversation: its opening, and more where a crowd of others open alike."""
    scripts = [
        (*(text for turn in row.turns for text in (turn.message, turn.reply)), row.message, row.reply)
        for row in rows
    ]
    names = [script[0] for script in scripts]
    crowd, said = len(rows) * 2 * VALIDATION_PERCENT / 100, 1
    while True:
        sizes, said = Counter(names), said + 1
        # The rows of one conversation are all beginnings of its longest.
        longest = dict(sorted(zip(names, scripts, strict=True), key=lambda pair: len(pair[1])))
        crowded = {
            name
            for name, script in zip(names, scripts, strict=True)
            if sizes[name] > crowd and script != longest[name][: len(script)]
        }
        if not crowded:
            return names
        names = [
            "\n".join(script[:said]) if name in crowded else name
            for name, script in zip(names, scripts, strict=True)
        ]


def _parse_tags(tags: Any, length: int) -> tuple[tuple[Tag, tuple[Range, ...]], ...]:
    try:
        parsed = tuple((tag, tuple((start, end) for start, end in spans)) for tag, spans in tags.items())
        if all(tag in TAGS and all(0 <= start < end <= length for start, end in at) for tag, at in parsed):
            return parsed
    except (AttributeError, TypeError, ValueError):
        pass
    raise UserError(
        f'"tags" must give lists of [start, end] within the message, for any of {", ".join(TAGS)}'
    )


def hold_out(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """Training and validation rows. Rows with one title, or from one conversation, stay together."""
    titles_differ = len({row.title for row in rows}) > 1
    groups = [
        row.title if row.title and titles_differ else conversation
        for row, conversation in zip(rows, _conversations(rows), strict=True)
    ]
    # By hash, so that a group falls on the same side for every model, and after rows are added.
    ranks = {group: zlib.crc32(group.encode()) % 100 for group in groups}
    lowest = min(ranks, key=ranks.__getitem__, default=None)
    held = [ranks[group] < VALIDATION_PERCENT or group == lowest for group in groups]
    sides: tuple[list[Row], list[Row]] = ([], [])
    for row, is_held in zip(rows, held, strict=True):
        sides[is_held].append(row)
    return sides
