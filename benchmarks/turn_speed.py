"""Time a turn beside the stock stack and the best that a user could assemble. See docs/speed.md.

python benchmarks/turn_speed.py --squad dev-v1.1.json [--llama-server PATH]
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import turn_setup

from pipeline.loading import load_chatbot
from pipeline.runtime import hub
from pipeline.runtime.machine import thread_count
from pipeline.settings import RANKER_BASE, SHIPPED_WEIGHTS, Settings

Result = dict[str, Any]
Rows = Sequence[dict[str, str]]

SYSTEMS = ("stock", "assembled", "groundchat")
STAGES = ("history", "retrieve", "select", "generate", "verify")
STOCK_BATCH_SIZES = (4, 16)  # Size 1 is the single turns.
RANKER_BATCH_SIZES = (1, 4, 16)
TRIAL_QUESTIONS, BATCH_ROWS, LATE_TURN_QUESTIONS = 5, 32, 30
REST_SECONDS = 0.05  # Lets one system's threads stop spinning before the next is timed.


class Worker:
    """One system in a process of its own, which has answered `first_row` by the time it is made."""

    def __init__(self, name: str, arguments: dict[str, Any], first_row: dict[str, str]) -> None:
        started = time.perf_counter()
        command = [
            sys.executable,
            str(Path(__file__).with_name("turn_systems.py")),
            name,
            json.dumps(arguments),
        ]
        quiet = os.environ | {"HF_HUB_DISABLE_PROGRESS_BARS": "1", "TRANSFORMERS_VERBOSITY": "error"}
        self._process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=quiet
        )
        index_seconds = self.ask("turn", first_row)["index_seconds"]
        self.start_seconds = time.perf_counter() - started - index_seconds

    def ask(self, method: str, argument: Any) -> Result:
        time.sleep(REST_SECONDS)
        print(json.dumps([method, argument]), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"{self._process.args[2]} failed")
        return json.loads(line)

    def peak_megabytes(self) -> float:
        process = psutil.Process(self._process.pid)
        statuses = "".join(
            Path(f"/proc/{each.pid}/status").read_text() for each in [process, *process.children()]
        )
        return sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) / 1024

    def close(self) -> None:
        self._process.communicate()


def tune_assembled(peers: Path, server: str | None, rows: Rows) -> dict[str, Any]:
    """The fastest llama.cpp, with or without prompt lookup, and the fastest cross-encoder batch size."""
    engines: list[str | None] = [server] if server else []
    if find_spec("llama_cpp"):
        engines.append(None)
    if not engines:
        raise SystemExit("Install llama-cpp-python, or name llama-server with --llama-server.")

    def stage_time(arguments: dict[str, Any], stage: str) -> float:
        with closing(Worker("assembled", arguments, rows[0])) as worker:
            milliseconds = np.mean([worker.ask("turn", row)["stages"][stage] for row in rows[1:]])
        tell(f"{describe_assembled(arguments)}: {stage} takes {milliseconds:.0f} ms")
        return float(milliseconds)

    base = {"folder": str(peers), "batch_size": 1}
    choices = [base | {"server": engine, "lookup": lookup} for engine in engines for lookup in (False, True)]
    best = min(choices, key=lambda choice: stage_time(choice, "generate"))
    choices = [best | {"batch_size": size} for size in RANKER_BATCH_SIZES]
    return min(choices, key=lambda choice: stage_time(choice, "select"))


def describe_assembled(arguments: dict[str, Any]) -> str:
    engine = "llama-server" if arguments["server"] else "llama-cpp-python"
    lookup = "with" if arguments["lookup"] else "without"
    return f"{engine} {lookup} prompt lookup, cross-encoder batches of {arguments['batch_size']}"


def start_seconds(name: str, arguments: dict[str, Any], first_row: dict[str, str], count: int) -> float:
    """The median of starts in a row, so that its files are in the page cache, with no other system alive."""
    seconds = []
    for _ in range(count):
        with closing(Worker(name, arguments, first_row)) as worker:
            seconds.append(worker.start_seconds)
    return float(np.median(seconds))


def interleave(askers: dict[str, Callable[[Any], Result]], rows: Rows) -> dict[str, list[Result]]:
    """Every asker gets each row before any gets the next, and they take turns to go first."""
    names = list(askers)
    results: dict[str, list[Result]] = {name: [] for name in names}
    for number, row in enumerate(rows):
        for name in np.roll(names, number):
            results[name].append(askers[name](row))
    return results


def stock_batch_rate(stock: Worker, rows: Rows, single_turns: list[Result]) -> tuple[float, int]:
    """Rows a second at its best batch size, and that size."""
    seconds = {1: sum(each["seconds"] for each in single_turns[: len(rows)])}
    for size in STOCK_BATCH_SIZES:
        batches = (rows[start : start + size] for start in range(0, len(rows), size))
        seconds[size] = sum(stock.ask("batch", batch)["seconds"] for batch in batches)
    best = min(seconds, key=seconds.__getitem__)
    return len(rows) / seconds[best], best


def our_batch_rate(
    knowledge_base: Path, models: dict[str, str], first_row: dict[str, str], rows: Rows
) -> float:
    """The real command. A run on one row is subtracted, since stock's loading isn't counted either."""

    def seconds(batch: Rows) -> float:
        with tempfile.TemporaryDirectory() as name:
            questions = Path(name, "questions.txt")
            questions.write_text("".join(f"{row['question']}\n" for row in batch), encoding="utf-8")
            command = [
                Path(sys.executable).with_name("groundchat"),
                "batch",
                questions,
                "--kb",
                knowledge_base,
            ]
            options = [
                f"--output={name}/out.jsonl",
                *(f"--{stage}={model}" for stage, model in models.items()),
            ]
            started = time.perf_counter()
            subprocess.run([*map(str, command), *options], check=True, capture_output=True)
            return time.perf_counter() - started

    return len(rows) / float(
        np.median([seconds([first_row, *rows]) - seconds([first_row]) for _ in range(3)])
    )


def milliseconds(results: Sequence[Result], percentile: int = 50) -> float:
    return float(np.percentile([each["seconds"] for each in results] or [np.nan], percentile)) * 1000


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_row(*cells: object) -> None:
    texts = (
        f"{cell:,.{0 if cell >= 20 else 1}f}" if isinstance(cell, float) else str(cell) for cell in cells
    )
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_comparison(measure: str, values: Sequence[float], higher_is_better: bool = False) -> None:
    *peers, ours = values
    ratios = (ours / peer if higher_is_better else peer / ours for peer in peers)
    print_row(measure, *values, *(f"{ratio:.1f}x" for ratio in ratios))


def print_turns(turns: dict[str, list[Result]]) -> None:
    print_comparison("Median turn (ms)", [milliseconds(turns[name]) for name in SYSTEMS])
    print_comparison("95th-percentile turn (ms)", [milliseconds(turns[name], 95) for name in SYSTEMS])
    generated = [index for index, each in enumerate(turns["groundchat"]) if each["mode"] == "generated"]
    medians = [milliseconds([turns[name][index] for index in generated]) for name in SYSTEMS]
    print_comparison("Median of the turns that groundchat generated (ms)", medians)


def print_stages_and_modes(turns: dict[str, list[Result]], rows: Rows) -> None:
    def print_means(measure: str, value: Callable[[Result], float]) -> None:
        results = ([each | row for each, row in zip(turns[name], rows, strict=True)] for name in SYSTEMS)
        print_row(measure, *(float(np.mean(list(map(value, each)))) for each in results))

    print_header("Mean of a turn", "Stock", "Best assembled", "groundchat")
    for stage in STAGES:
        print_means(f"{stage} (ms)", lambda each, stage=stage: each["stages"].get(stage, 0))  # type: ignore[misc]
    for mode in ("generated", "quoted", "abstained"):
        print_means(f"{mode} (%)", lambda each, mode=mode: 100 * (each["mode"] == mode))  # type: ignore[misc]
    print_means(
        "reply holds the answer (%)", lambda each: 100 * (each["answer"].lower() in each["text"].lower())
    )
    print_means("words in the reply", lambda each: len(each["text"].split()))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--squad", type=Path, required=True, help="SQuAD's dev-v1.1.json, or a zip of it")
    parser.add_argument("--llama-server", default=shutil.which("llama-server"), help="the program's path")
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "bench"), help="for corpora"
    )
    parser.add_argument(
        "--sizes", type=int, nargs=3, default=[10_000, 100_000, 1_000_000], help="peers run on the second"
    )
    parser.add_argument("--questions", type=int, default=60)
    parser.add_argument("--turns", type=int, default=200, help="of the long conversation")
    parser.add_argument("--starts", type=int, default=3, help="times that each system is started")
    for stage in ("generator", "selector", "history"):
        parser.add_argument(f"--{stage}", help="a folder, in place of the shipped model")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    models = {
        stage: name for stage in ("generator", "selector", "history") if (name := getattr(options, stage))
    }
    paragraphs = turn_setup.read_squad(options.squad)
    first_row, *sample = turn_setup.sample_questions(
        paragraphs, options.questions + TRIAL_QUESTIONS + options.turns
    )
    rows, others = sample[: options.questions], sample[options.questions :]

    tell("Preparing knowledge bases and models...")
    options.folder.mkdir(parents=True, exist_ok=True)
    bases, lengths = zip(
        *(turn_setup.build_knowledge_base(options.folder, size, paragraphs) for size in options.sizes),
        strict=True,
    )
    peers = turn_setup.build_peer_files(
        options.folder, bases[1], options.generator or str(SHIPPED_WEIGHTS / "generator")
    )
    load_chatbot(None, Settings(**models))  # Exports, which are made once on a machine, aren't timed.
    assembled = tune_assembled(peers, options.llama_server, [first_row, *others[:TRIAL_QUESTIONS]])
    small, middle, large = ({"knowledge_base": str(base), "models": models} for base in bases)
    stock = {"folder": str(peers), "ranker": str(hub.fetch(RANKER_BASE))}
    arguments = dict(zip(SYSTEMS, (stock, assembled, middle), strict=True))

    tell("Timing starts...")
    starts = [start_seconds(name, arguments[name], first_row, options.starts) for name in SYSTEMS]
    tell(", ".join(f"{name} {seconds:.2f} s" for name, seconds in zip(SYSTEMS, starts, strict=True)))

    with ExitStack() as running:
        workers = {
            name: running.enter_context(closing(Worker(name, arguments[name], first_row))) for name in SYSTEMS
        }
        for name, size in (("small", small), ("large", large)):
            workers[name] = running.enter_context(closing(Worker("groundchat", size, first_row)))

        tell("Timing turns...")
        turns = interleave({name: partial(worker.ask, "turn") for name, worker in workers.items()}, rows)
        memory = {name: worker.peak_megabytes() for name, worker in workers.items()}

        tell("Timing batches and a long conversation...")
        stock_rate, stock_size = stock_batch_rate(workers["stock"], rows[:BATCH_ROWS], turns["stock"])
        our_rate = our_batch_rate(bases[1], models, first_row, rows[:BATCH_ROWS])
        ours = workers["groundchat"]
        ours.ask("converse", others[TRIAL_QUESTIONS:])
        late = interleave(
            {name: partial(ask_within, ours, name) for name in ("short", "long")}, rows[:LATE_TURN_QUESTIONS]
        )

    print(f"{lengths[1]:,} passages, {len(rows)} questions, {thread_count()} threads.")
    print(f"Best assembled: {describe_assembled(assembled)}. Stock's best batch size: {stock_size}.")
    print_header("Measure", "Stock", "Best assembled", "groundchat", "Gain on stock", "Gain on assembled")
    print_turns(turns)
    assembled_rate = 1 / float(np.mean([each["seconds"] for each in turns["assembled"][:BATCH_ROWS]]))
    print_comparison("Batch (rows/s)", [stock_rate, assembled_rate, our_rate], higher_is_better=True)
    print_comparison("Start to first reply (s)", starts)
    print_comparison("Peak memory (MB)", [memory[name] for name in SYSTEMS])
    print_stages_and_modes(turns, rows)

    print_header("groundchat", "From", "To", "Change")
    sizes = f"{lengths[0]:,} to {lengths[2]:,} passages"
    for measure, before, after in [
        (
            f"Median turn, turn 2 to turn {options.turns} (ms)",
            milliseconds(late["short"]),
            milliseconds(late["long"]),
        ),
        (f"Median turn, {sizes} (ms)", milliseconds(turns["small"]), milliseconds(turns["large"])),
        (f"Peak memory, {sizes} (MB)", memory["small"], memory["large"]),
    ]:
        print_row(measure, before, after, f"{after / before - 1:+.0%}")


def ask_within(worker: Worker, conversation: str, row: dict[str, str]) -> Result:
    return worker.ask("turn", row | {"conversation": conversation})


if __name__ == "__main__":
    main()
