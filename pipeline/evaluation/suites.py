"""A suite is a folder with documents, and questions whose answers or sources are known."""

import lzma
import random
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from knowledge import Filters, UserError
from knowledge.readers.records import Record, read_records
from pipeline.conversation import Turn, split_transcript
from pipeline.filters import parse_filters

Item = TypeVar("Item")

CORPUS_FILE = "corpus.jsonl"
ARCHIVE_FILE = "documents.tar.xz"
QUESTIONS_FILE = "questions.jsonl"
KINDS = ("answerable", "absent", "near")
_FIELD_TYPES: list[tuple[tuple[str, ...], Any, str]] = [
    (("messages", "gold_ids", "answers", "all_answers", "references", "knowledge"), list, "a list"),
    (("kind", "passage", "verdict"), str, "text"),
    (("max_words", "least_f1"), int | float, "a number"),
]


@dataclass(frozen=True)
class Question:
    id: Any
    turns: tuple[Turn, ...]
    message: str
    kind: str = "answerable"
    gold_ids: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # short spans, of which a right reply holds one
    references: tuple[str, ...] = ()  # people's whole replies, where there is no short answer
    all_answers: tuple[str, ...] = ()  # of which a right reply holds every one
    passage: str = ""  # of which a right reply holds most
    verdict: str = ""  # "yes" or "no"
    max_words: float = 60  # more is a pasted passage
    least_f1: float = 0.2
    knowledge: tuple[str, ...] | None = None  # in place of the suite's documents
    filters: Filters | None = None

    @property
    def expected(self) -> tuple[str, ...]:
        """What a right reply says, if the suite spells that out."""
        single = tuple(filter(None, [self.passage, self.verdict]))
        return self.answers or self.all_answers or single or self.references

    def is_gold(self, doc_id: str) -> bool:
        """A file's id is its path, of which the suite may give just the end."""
        return any(doc_id == gold or doc_id.endswith(f"/{gold}") for gold in self.gold_ids)


@dataclass(frozen=True)
class Suite:
    folder: Path
    questions: Sequence[Question]
    texts: Mapping[str, str]  # by document id; empty unless the suite has a corpus
    titles: Mapping[str, str]

    def subjects(self, question: Question) -> set[str]:
        return {self.titles.get(doc_id) or doc_id for doc_id in question.gold_ids}

    def documents(self, scratch: Path) -> list[Path]:
        """What to ingest. An archive is unpacked into `scratch`."""
        if self.texts:
            return [self.folder / CORPUS_FILE]
        if not (archive := self.folder / ARCHIVE_FILE).is_file():
            return []
        try:
            with tarfile.open(archive) as packed:
                packed.extractall(scratch, filter="data")  # the filter keeps every file inside the folder
        except (tarfile.TarError, EOFError, lzma.LZMAError) as error:
            raise UserError(f"{archive} cannot be unpacked: {error}") from error
        return sorted(scratch.iterdir())


def read_suite(folder: Path) -> Suite:
    corpus = _records(folder / CORPUS_FILE) if (folder / CORPUS_FILE).exists() else ()
    documents = {str(record.fields.get("id")): record.fields for record in corpus}
    questions = []
    for record in _records(folder / QUESTIONS_FILE):
        try:
            questions.append(_parse_question(record))
        except UserError as error:
            raise UserError(f"{folder / QUESTIONS_FILE}, line {record.line}: {error}") from error
    if not questions:
        raise UserError(f"The suite in {folder} has no questions.")
    if not (documents or (folder / ARCHIVE_FILE).is_file()) and any(q.knowledge is None for q in questions):
        raise UserError(f"The suite in {folder} has no documents; give it {CORPUS_FILE} or {ARCHIVE_FILE}.")
    texts, titles = (
        {doc_id: str(fields.get(name) or "") for doc_id, fields in documents.items()}
        for name in ("text", "title")
    )
    return Suite(folder, questions, texts, titles)


def sample(items: Sequence[Item], limit: int | None) -> list[Item]:
    """The same few every time, in their order. The first few of a file would often be of one kind."""
    chosen = random.Random(0).sample(range(len(items)), min(limit or len(items), len(items)))
    return [items[index] for index in sorted(chosen)]


def after_unrelated_conversations(suite: Suite, donor: Suite) -> Suite:
    """Each question comes after one of the donor's conversations that is about other documents."""
    finished = [
        (
            donor.subjects(each),
            (*each.turns, Turn(each.message, next(iter(each.references or each.expected), ""))),
        )
        for each in donor.questions
        if each.kind == "answerable"
    ]
    chance, questions = random.Random(0), []
    for question in suite.questions:
        own = suite.subjects(question)
        unrelated = [turns for subjects, turns in finished if not subjects & own]
        if not unrelated:
            raise UserError(f"{donor.folder} has no conversation unrelated to question {question.id}.")
        questions.append(replace(question, turns=(*chance.choice(unrelated), *question.turns)))
    return replace(suite, questions=questions)


def _records(file: Path) -> Iterator[Record]:
    if not file.is_file():
        raise UserError(f"{file} is missing; a suite is a folder with {QUESTIONS_FILE} and documents.")
    for record in read_records(file):
        if record.error:
            raise UserError(f"{file}, line {record.line}: the row {record.error}")
        yield record


def _parse_question(record: Record) -> Question:
    fields = {name: value for name, value in record.fields.items() if value is not None}
    given: dict[str, Any] = {}
    for names, kind, wanted in _FIELD_TYPES:
        for name in filter(fields.__contains__, names):
            if not isinstance(fields[name], kind):
                raise UserError(f'"{name}" must be {wanted}')
            given[name] = fields[name]
    conversation, message = split_transcript(given.pop("messages", ()))
    given |= {name: tuple(map(str, value)) for name, value in given.items() if isinstance(value, list)}
    if "source" in fields or "filters" in fields:
        of_source = parse_filters({"source": fields.get("source")})
        given["filters"] = parse_filters(fields.get("filters", {}), of_source)
    question = Question(fields.get("id", record.line), tuple(conversation.turns), message, **given)
    if question.kind not in KINDS:
        raise UserError(f'"kind" must be one of {", ".join(KINDS)}')
    if question.verdict not in ("", "yes", "no"):
        raise UserError('"verdict" must be "yes" or "no"')
    spelt_out = question.answers or question.all_answers or question.passage or question.verdict
    if question.kind == "answerable" and not (spelt_out or question.gold_ids):
        raise UserError(
            'an answerable question needs "answers", "all_answers", "passage", "verdict" or "gold_ids"'
        )
    return question
