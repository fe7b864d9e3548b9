"""A suite is a folder with a corpus, and questions whose answers or sources are known."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from knowledge.errors import UserError
from knowledge.readers.records import Record, read_records
from pipeline.conversation import Turn, split_transcript

Item = TypeVar("Item")

CORPUS_FILE = "corpus.jsonl"
QUESTIONS_FILE = "questions.jsonl"
KINDS = ("answerable", "absent", "near")


@dataclass(frozen=True)
class Question:
    id: Any
    turns: tuple[Turn, ...]
    message: str
    kind: str = "answerable"
    gold_ids: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # short spans, of which a right reply holds one
    references: tuple[str, ...] = ()  # people's whole replies, where there is no short answer


@dataclass(frozen=True)
class Suite:
    folder: Path
    questions: Sequence[Question]
    texts: Mapping[str, str]  # by document id
    titles: Mapping[str, str]

    def subjects(self, question: Question) -> set[str]:
        return {self.titles.get(doc_id) or doc_id for doc_id in question.gold_ids}


def read_suite(folder: Path) -> Suite:
    documents = {str(record.fields.get("id")): record.fields for record in _records(folder / CORPUS_FILE)}
    questions = []
    for record in _records(folder / QUESTIONS_FILE):
        try:
            questions.append(_parse_question(record))
        except UserError as error:
            raise UserError(f"{folder / QUESTIONS_FILE}, line {record.line}: {error}") from error
    if not questions or not documents:
        raise UserError(f"The suite in {folder} has no {'documents' if questions else 'questions'}.")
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
        (donor.subjects(each), (*each.turns, Turn(each.message, (each.references or each.answers)[0])))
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
        raise UserError(f"{file} is missing; a suite is a folder with {CORPUS_FILE} and {QUESTIONS_FILE}.")
    for record in read_records(file):
        if record.error:
            raise UserError(f"{file}, line {record.line}: the row {record.error}")
        yield record


def _parse_question(record: Record) -> Question:
    fields = record.fields
    lists = {name: fields.get(name) or [] for name in ("messages", "gold_ids", "answers", "references")}
    if wrong := [name for name, value in lists.items() if not isinstance(value, list)]:
        raise UserError(f'"{wrong[0]}" must be a list')
    conversation, message = split_transcript(lists.pop("messages"))
    kind = fields.get("kind", "answerable")
    if kind not in KINDS:
        raise UserError(f'"kind" must be one of {", ".join(KINDS)}')
    if kind == "answerable" and not (lists["answers"] or (lists["references"] and lists["gold_ids"])):
        raise UserError('an answerable question needs "answers", or "references" and "gold_ids"')
    labels = {name: tuple(map(str, values)) for name, values in lists.items()}
    return Question(fields.get("id", record.line), tuple(conversation.turns), message, kind, **labels)
