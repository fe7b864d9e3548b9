"""WikiTableQuestions as examples. It has no programs, so any that gives the answer is right.

Many do so by luck. Where SQUALL has SQL for the question, only those that resemble it are kept.
"""

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from knowledge.cells import parse_number
from pipeline.answerers.tables.candidates import Candidates, enumerate_candidates
from pipeline.answerers.tables.mentions import Mentions
from pipeline.answerers.tables.network import UNPARSED
from pipeline.answerers.tables.programs import ORDER, Operation, Program, Value
from pipeline.answerers.tables.sample import members
from pipeline.answerers.tables.tokens import WordVectors, cell_stems
from training_data.tables.examples import TODAY, Example, make_example
from training_data.tables.memory_table import MemoryTable, evaluate

_NAMING_KINDS = ("list", "extreme", "top group")
_MAX_UNLIKENESS = 2.5
_MAX_TRAINING_ROWS = 120  # longer tables cost more to label than they teach


class Question(NamedTuple):
    text: str
    table: MemoryTable
    answers: list[str]
    sql: str


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def read_questions(data: Path, vectors: WordVectors, validation: bool) -> list[Question]:
    """A twelfth of the tables are for validation."""
    tables = {
        record["id"]: MemoryTable(
            record["title"] or "",
            [" ".join(name.split()) for name in record["header"]],
            [[" ".join(cell.split()) for cell in row] for row in record["rows"]],
            vectors,
        )
        for record in read_lines(data / "wikitablequestions/tables.jsonl")
        if (zlib.crc32(record["id"].encode()) % 12 == 0) == validation
        and (validation or len(record["rows"]) <= _MAX_TRAINING_ROWS)
    }
    queries = {record["id"]: record["sql"] for record in read_lines(data / "squall/train.jsonl")}
    return [
        Question(
            record["question"], tables[record["table"]], record["answers"], queries.get(record["id"], "")
        )
        for record in read_lines(data / "wikitablequestions/train.jsonl")
        if record["table"] in tables
    ]


class Answer:
    """Judges what a program gives. A cell may say more than the answer does: "Kenya (KEN)" for "Kenya"."""

    def __init__(self, answers: Sequence[str]) -> None:
        self.number = parse_number(answers[0]) if len(answers) == 1 else None
        self._phrases = [_phrase(answer) for answer in answers]
        self._held: dict[str, int] = {}

    def held_by(self, text: str) -> int:
        """A bit for each answer that the cell holds."""
        if text not in self._held:
            phrase = _phrase(text)
            held = sum(1 << place for place, wanted in enumerate(self._phrases) if wanted in phrase)
            self._held[text] = held or int(self.number is not None and parse_number(text) == self.number)
        return self._held[text]

    def accepts(self, given: Sequence[Value]) -> bool:
        if given and not isinstance(given[0], str):
            return (
                len(given) == 1 and self.number is not None and abs(abs(given[0]) - abs(self.number)) < 0.011
            )
        texts, held = set(given), 0
        if len(texts) != len(self._phrases):
            return False
        for text in texts:
            held |= self.held_by(str(text))
        return held.bit_count() == len(self._phrases)


def _phrase(text: str) -> str:
    return f" {' '.join(cell_stems(text))} "


def label(question: Question, vectors: WordVectors) -> Example:
    candidates = enumerate_candidates(Mentions(question.text, question.table.sample, vectors, TODAY), None)
    right = list(_right_programs(candidates, Answer(question.answers)))
    if question.sql and right:
        sketch = _Sketch(question.sql)
        costs = [sketch.unlikeness(candidates.program(*pair)) for pair in right]
        limit = min(min(costs) + 1, _MAX_UNLIKENESS)
        right = [pair for pair, cost in zip(right, costs, strict=True) if cost <= limit]
    # SQUALL's authors could write no SQL for the rest, so a right answer to one of those is likely luck.
    return make_example(candidates, vectors, right, () if right and question.sql else (UNPARSED,))


def _right_programs(candidates: Candidates, answer: Answer) -> Iterator[tuple[int, int]]:
    sample = candidates.mentions.sample
    holding = {  # by column, the rows whose cell holds an answer
        place: sum(
            rows for text, rows in sample.columns[place].rows_with_text.items() if answer.held_by(text)
        )
        for place in candidates.columns
    }

    def could_answer(operation: Operation) -> bool:
        if operation.kind in _NAMING_KINDS:
            return bool(holding[operation.target or 0]) and operation.second is None
        return operation.kind == "exists" or (answer.number is not None and operation.kind != "group")

    operations = [(place, each) for place, each in enumerate(candidates.operations) if could_answer(each)]
    known: dict[object, list[int]] = {}
    for place, selection in enumerate(candidates.selections):
        conditions = [candidates.options[option].condition for option in selection.options]
        choice = next((condition for condition in conditions if condition.is_choice), None)
        key = selection.rows, choice, bool(conditions)
        if key not in known:
            rows = list(members(selection.rows))
            known[key] = [
                number
                for number, each in operations
                if (each.kind not in _NAMING_KINDS or holding[each.target or 0] & selection.rows)
                and (choice or each.kind != "difference")
                and (conditions or each.kind not in ("share", "exists"))
                and answer.accepts(evaluate(sample, rows, each, choice))
            ]
        yield from ((place, number) for number in known[key])


class _Sketch:
    """The columns and keywords of a query of SQUALL's."""

    def __init__(self, sql: str) -> None:
        sql = re.sub(r"'[^']*'|\"[^\"]*\"", "?", sql)
        self._counts = "count (" in sql
        uncounted = re.sub(r"count \( c\w+ \)", "", sql)
        self._columns = {int(number) - 1 for number in re.findall(r"\bc(\d+)", uncounted)}
        self._filtered = {int(number) - 1 for number in re.findall(r"(?:where|and|or) c(\d+)", sql)}
        self._groups = "group by" in sql
        self._ranks = bool(re.search(r"order by|max \(|min \(|id = 1\b|\) [-+] 1\b", sql))
        self._subtracts = bool(re.search(r" - (?!1\b)", sql))
        self._averages = "avg (" in sql

    def unlikeness(self, program: Program) -> float:
        operation, kind = program.operation, program.operation.kind
        anchored = any(condition.anchor for condition in program.conditions)
        filtered = {condition.column for condition in program.conditions} - {ORDER}
        counts = kind in ("count", "distinct", "exists") or operation.aggregate == "count"
        subtracts = kind in ("difference", "gap") or operation.aggregate == "range"
        return (
            (0.5 if anchored else 1) * len(program.columns ^ self._columns)
            + (0 if anchored else 0.6) * len(filtered ^ self._filtered)
            + 1.5 * (counts != self._counts and kind != "exists")
            + 1.5 * (subtracts != self._subtracts)
            + 3 * ((operation.aggregate in ("average", "median")) != self._averages)
            + 0.6 * ((kind == "top group") != self._groups)
            + 1.1 * ((kind in ("extreme", "top group") or operation.aggregate == "range") != self._ranks)
        )
