"""Time every command and the Python API on a small and a large input, start-up included.

python benchmarks/interfaces.py --squad dev-v1.1.json [--only ingest]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import sample_files
import turn_setup

from pipeline.loading import load_chatbot
from pipeline.settings import Settings

GROUNDCHAT = Path(sys.executable).with_name("groundchat")
SIZES = {"paragraphs": (20, 10_000), "passages": (10_000, 1_000_000), "questions": (1, 60), "steps": (2, 20)}
GROUPS = ("ingest", "lookup", "questions", "train")
API_PROGRAM = """
import sys
from pipeline import Groundchat
chat = Groundchat(sys.argv[1]).chat()
for line in sys.stdin:
    chat.send(line)
"""


class Case(NamedTuple):
    name: str
    size: int
    unit: str
    command: list[Any]
    given: str = ""  # on standard input


def write_records(path: Path, records: Iterable[Any]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def ingest_cases(folder: Path, paragraphs: list[Any]) -> Iterator[Case]:
    # Numbered, since a reader may drop what repeats.
    contexts = zip(range(max(SIZES["paragraphs"])), cycle(each["context"] for each in paragraphs))
    texts = [f"Entry {number} {' '.join(context.split()[:60])}." for number, context in contexts]
    for kind in sample_files.FORMATS:
        for size in SIZES["paragraphs"]:
            path = sample_files.write_sample(folder / f"{size}.{kind}", texts[:size])
            yield Case(
                f"ingest {kind}", size, "paragraphs", [GROUNDCHAT, "ingest", path, "--kb", f"{path}-kb"]
            )


def lookup_cases(bases: list[Path], question: str) -> Iterator[Case]:
    for command in ("search", "ask"):
        for size, base in zip(SIZES["passages"], bases, strict=True):
            yield Case(command, size, "passages", [GROUNDCHAT, command, question, "--kb", base])


def question_cases(folder: Path, base: Path, paragraphs: list[Any], rows: list[Any]) -> Iterator[Case]:
    for size in SIZES["questions"]:
        lines, suite = "".join(f"{row['question']}\n" for row in rows[:size]), folder / f"suite-{size}"
        suite.mkdir()
        write_records(
            suite / "corpus.jsonl", ({"id": str(n), "text": p["context"]} for n, p in enumerate(paragraphs))
        )
        questions = write_records(
            suite / "questions.jsonl",
            (
                {"id": str(number), "messages": [{"role": "user", "content": row["question"]}]}
                | {"kind": "answerable", "gold_ids": [], "answers": [row["answer"]]}
                for number, row in enumerate(rows[:size])
            ),
        )
        commands = {
            "chat": [GROUNDCHAT, "chat", "--kb", base],
            "batch": [GROUNDCHAT, "batch", questions, "--kb", base, "-o", suite / "replies.jsonl"],
            "eval": [GROUNDCHAT, "eval", suite],
            "Python API": [sys.executable, "-c", API_PROGRAM, base],
        }
        yield from (Case(name, size, "questions", command, lines) for name, command in commands.items())


def training_cases(folder: Path, rows: list[Any]) -> Iterator[Case]:
    def as_row(question: str, reply: str) -> dict[str, Any]:
        messages = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
        return {"messages": messages, "knowledge": [reply]}

    data = write_records(
        folder / "rows.jsonl", (as_row(row["question"], f"It is {row['answer']}.") for row in rows)
    )
    for model in ("lstm", "generator"):
        for size in SIZES["steps"]:
            options = ["--data", data, "--out", folder / f"{model}-{size}", "--max-steps", size]
            yield Case(f"train {model}", size, "steps", [GROUNDCHAT, "train", model, *options])


def seconds(case: Case) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, case.command)), input=case.given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{case.name} failed: {done.stderr}")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--squad", type=Path, required=True, help="SQuAD's dev-v1.1.json, or a zip of it")
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "bench"), help="for corpora"
    )
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    options = parser.parse_args()
    paragraphs = turn_setup.read_squad(options.squad)
    rows = turn_setup.sample_questions(paragraphs, 1000)[500:]  # not those of turn_speed.py
    bases = [turn_setup.build_knowledge_base(options.folder, n, paragraphs)[0] for n in SIZES["passages"]]
    load_chatbot(None, Settings())  # Exports, which are made once on a machine, aren't timed.
    with tempfile.TemporaryDirectory() as name:
        folder, timed = Path(name), dict[str, list[str]]()
        groups = {
            "ingest": ingest_cases(folder, paragraphs),
            "lookup": lookup_cases(bases, rows[0]["question"]),
            "questions": question_cases(folder, bases[0], paragraphs, rows),
            "train": training_cases(folder, rows),
        }
        for group in options.only:
            for case in groups[group]:
                timed.setdefault(case.name, []).append(f"{case.size:,} {case.unit} | {seconds(case):.2f}")
    print("| Interface | Small | Seconds | Large | Seconds |\n| --- | --- | ---: | --- | ---: |")
    for interface, cells in timed.items():
        print(f"| {interface} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
