"""Templated questions as examples: alone, as follow-ups, and those that no program answers."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pipeline.answerers.tables.candidates import Candidates, enumerate_candidates
from pipeline.answerers.tables.mentions import Mentions
from pipeline.answerers.tables.network import ELSEWHERE, UNPARSED
from pipeline.answerers.tables.programs import Condition, Context, Operation, Program
from pipeline.answerers.tables.tokens import WordVectors, content_stems, tokenize
from training_data.tables.examples import TODAY, Example, make_example
from training_data.tables.follow_ups import follow_up, turn_before
from training_data.tables.memory_table import MemoryTable
from training_data.tables.questions import QuestionWriter
from training_data.tables.spreadsheets import Spreadsheet, adopt, make_spreadsheet, plural, specification
from training_data.tables.wikitables import read_lines

_QUESTIONS_PER_SHEET = 14
_EITHER = (UNPARSED, ELSEWHERE)


class Message(NamedTuple):
    text: str
    table: MemoryTable
    context: Context | None
    program: Program | None
    outcomes: tuple[int, ...] = ()


def read_other_questions(data: Path) -> list[str]:
    """What people ask of prose and of assistants."""
    questions = [record["question"] for record in read_lines(data / "nq_open/NQ-open.dev.jsonl")][:1200]
    questions += [record["history"][-1]["utterance"] for record in read_lines(data / "doc2dial/turns.jsonl")]
    questions += [record["question"] for record in read_lines(data / "or_sharc/dev.jsonl")]
    questions += [
        turn["question"] for each in read_lines(data / "doqa_cooking/train.jsonl") for turn in each["turns"]
    ]
    requests = json.loads((data / "clinc150/data_oos_plus.json").read_text(encoding="utf-8"))
    questions += [text for text, _ in requests["val"]][::2]
    return [question for question in dict.fromkeys(questions) if 1 < len(question.split()) < 20]


def write_messages(
    rng: random.Random, vectors: WordVectors, real_tables: Sequence[MemoryTable], others: Sequence[str]
) -> Iterator[Message]:
    """Endless. A sixth are about real tables, for the sake of their varied headers."""
    other_stems = [(text, content_stems(tokenize(text))) for text in others]
    stranger = make_spreadsheet(rng, vectors)
    while True:
        is_real = real_tables and rng.random() < 0.17
        sheet = adopt(rng.choice(real_tables)) if is_real else make_spreadsheet(rng, vectors)
        own = {stem for column in sheet.table.sample.columns for stem in column.stems} | {
            *sheet.table.sample.cells_with
        }
        written = 0
        for _ in range(3 * _QUESTIONS_PER_SHEET):
            # The likeliest to be mistaken share words with the table.
            other = max(rng.sample(other_stems, 6), key=lambda each: len(each[1] & own))[0]
            try:
                message = _message(rng, sheet, stranger, other)
            except (IndexError, ValueError, KeyError):
                continue
            yield message._replace(text=_as_typed(rng, message.text, sheet.table.sample.table.title))
            if (written := written + 1) == _QUESTIONS_PER_SHEET:
                break
        stranger = stranger if is_real else sheet


def _message(rng: random.Random, sheet: Spreadsheet, stranger: Spreadsheet, other: str) -> Message:
    writer, table, draw = QuestionWriter(rng, sheet), sheet.table, rng.random()
    context = turn_before(writer) if draw < 0.15 or rng.random() < 0.2 else None
    if context and draw < 0.15:
        asked = follow_up(writer, context)
        return Message(asked.text, table, context, asked.program, _EITHER * writer.spoil)
    if draw < 0.20:
        return Message(other, table, context, None, (ELSEWHERE,))
    if draw < 0.255:
        kind, outcome = ("prose", ELSEWHERE) if draw < 0.24 else ("beyond", UNPARSED)
        return Message(_unanswerable(writer, kind), table, context, None, (outcome,))
    if draw < 0.28:
        asked = QuestionWriter(rng, stranger).question()
        needed = {stranger.fields[place].speech["headers"] for place in asked.program.columns}
        if (
            {*sheet.nouns} & {*stranger.nouns}
            or {"row", "entry", "record"} & {*stranger.nouns}
            or needed & {each.speech.get("headers") for each in sheet.fields}
        ):
            raise ValueError("this table could answer too")
        return Message(asked.text, table, context, None, (ELSEWHERE,) if needed else _EITHER)
    if draw < 0.295:
        return Message(_about_a_missing_column(writer, stranger), table, context, None, _EITHER)
    if draw < 0.345:
        writer.spoil = True
        kinds = [writer.lookup, writer.count, writer.aggregate, writer.listing, writer.extreme_row]
        return Message(rng.choice(kinds)().text, table, context, None, _EITHER)
    asked = writer.question()
    return Message(asked.text, table, context, asked.program)


def _unanswerable(writer: QuestionWriter, kind: str) -> str:
    rng, sheet = writer.rng, writer.sheet
    template = writer.pick(*specification()[kind])
    slots = {
        "noun": lambda: sheet.nouns[0],
        "nouns": lambda: plural(sheet.nouns[0]),
        "c": lambda: rng.choice(sheet.fields).name,
        "v": lambda: writer.category(rng.choice(writer.categories), "=").value,
        "x": lambda: writer.row()[0][0],
        "m": lambda: writer.measures[0].name,
        "n": lambda: writer.measures[1].name,
        "g": lambda: rng.choice(writer.categories).name,
        "f": lambda: " ".join(each.after for each in writer.filters(2, 1)),
    }
    return template.format(**{slot: make() for slot, make in slots.items() if f"{{{slot}}}" in template})


def _about_a_missing_column(writer: QuestionWriter, stranger: Spreadsheet) -> str:
    field = writer.rng.choice(stranger.fields)
    known = {
        word
        for each in writer.sheet.fields
        for name in (each.name, *each.says("words"))
        for word in name.split()
    }
    has_money = any(each.speech.get("cells", "").startswith("money") for each in writer.sheet.fields)
    if known & {*field.name.split(), *field.says("words")} or (
        has_money and "money" in field.speech["cells"]
    ):
        raise ValueError("a column could be meant")
    if field.column.kind == "number" and writer.rng.random() < 0.6:
        template = (
            f"(what is the (total|average|highest|lowest) {field.name} {{f}}|which {{np1}} "
            f"has the highest {field.name}|how many {{np}} have a {field.name} over 20)"
        )
        return writer.fill(template, writer.filters(1, 1), Operation("count")).text
    return (
        writer.pick(f"what is the {field.name} of {{x}}", *field.says("ask"))
        .replace("{x}", writer.row()[0][0])
        .replace("{verb}", "made")
    )


def _as_typed(rng: random.Random, text: str, title: str) -> str:
    text = " ".join(text.split())
    if rng.random() < 0.06:
        text = (
            rng.choice(
                [
                    "please tell me ",
                    "can you tell me ",
                    "I'd like to know ",
                    "ok, ",
                    "according to the table, ",
                ]
            )
            + text
        )
    elif rng.random() < 0.07:
        text += rng.choice(
            [
                " please",
                " in the data",
                " in this spreadsheet",
                " in the dataset",
                " in the table",
                f" in the {title} table",
                f" in {title}",
            ]
        )
    return text.lower() if rng.random() < 0.25 else text


def label(message: Message, vectors: WordVectors) -> Example | None:
    """None if the program is not among the candidates."""
    candidates = enumerate_candidates(
        Mentions(message.text, message.table.sample, vectors, TODAY), message.context
    )
    if message.outcomes or message.program is None:
        return make_example(candidates, vectors, outcomes=message.outcomes)
    right = list(_same_programs(candidates, message.program))
    return make_example(candidates, vectors, right) if right else None


def _same_programs(candidates: Candidates, program: Program) -> Iterator[tuple[int, int]]:
    sample = candidates.mentions.sample

    def meaning(conditions: Sequence[Condition]) -> set[tuple[int, str, int]]:
        return {(each.column, each.test, sample.rows_where(each)) for each in conditions}

    if program.operation not in candidates.operations:
        return
    wanted, operation = meaning(program.conditions), list(candidates.operations).index(program.operation)
    tests = sorted((each.column, each.test) for each in program.conditions)
    for place, selection in enumerate(candidates.selections):
        conditions = [candidates.options[option].condition for option in selection.options]
        same_tests = sorted((each.column, each.test) for each in conditions) == tests
        can_run = program.operation.kind != "difference" or any(each.is_choice for each in conditions)
        if same_tests and can_run and meaning(conditions) == wanted:
            yield place, operation
