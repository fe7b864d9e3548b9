"""Answering a file of questions, in order, so that a killed run can be resumed."""

import itertools
import os
import platform
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console

from knowledge import KnowledgeBase, UserError
from knowledge.paths import is_url
from pipeline import loading
from pipeline.apps.batch.cluster import Cluster, map_in_order
from pipeline.apps.batch.output import START_AGAIN, BatchOutput, Record
from pipeline.apps.batch.rows import BatchInput, Row
from pipeline.apps.knowledge_choice import choose_knowledge
from pipeline.apps.terminal.library import require_passages
from pipeline.apps.terminal.output import explain, tell
from pipeline.runtime.batching import map_in_threads
from pipeline.runtime.machine import runtime_name
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.chatbot import Chatbot

Answered = tuple[Record, str]  # with its question

ROWS_AT_ONCE = {"onnx": 1, "torch": 8, "cuda": 32}


def run_batch(
    rows: BatchInput,
    output_path: Path,
    directory: Path | None,
    settings: Settings,
    *,
    overwrite: bool = False,
    resume_anyway: bool = False,
    cluster: Cluster | None = None,
) -> int:
    """Write a record for every row that lacks one, here or on a Ray `cluster`. Returns the exit status."""
    if output_path.exists() and output_path.samefile(rows.path):
        raise UserError(f"{output_path} is the input; name another output.")
    output = BatchOutput(output_path)
    total, needs_retrieval = _survey(rows)
    base = choose_knowledge(directory, settings) if needs_retrieval else None
    require_passages(base)
    recipe = Recipe(base.directory if base else None, settings, loading.load_chatbot, loading.fingerprint)
    origin = {"input": rows.fingerprint(), **recipe.origin(base)}
    with output.locked():
        done = failed = 0
        if not overwrite and not output.is_empty():
            _check_origin(output, origin, resume_anyway)
            done, failed = _count_finished(output, rows)
            tell(f"{output_path} already holds {done:,} of {total:,} rows.")
        if done < total:
            rest = itertools.islice(rows, done, None)
            prepare, rows_at_once = partial(recipe.prepare, origin), _rows_at_once(settings)
            with closing(_answers(prepare, rest, total - done, cluster, rows_at_once)) as answers:
                first = next(answers)  # so that a missing model costs no earlier output
                output.begin(origin, keep_records=done > 0)
                failed += _write_rest(itertools.chain([first], answers), output, done, total)
    problems = f'; {failed:,} failed, and their "error" says why' if failed else ""
    tell(f"Answered {total - failed:,} of {total:,} rows in {output_path}{problems}.")
    return 3 if failed else 0


@dataclass(frozen=True)
class Recipe:
    """All that a process needs in order to answer rows, whether it is this one or a worker elsewhere."""

    directory: Path | None
    settings: Settings
    load_chatbot: Callable[[KnowledgeBase | None, Settings], "Chatbot"]
    fingerprint: Callable[[Settings], str]
    working_folder: Path = field(default_factory=Path.cwd)  # the settings' paths may be relative to it

    def origin(self, base: KnowledgeBase | None) -> dict[str, str]:
        return {
            "knowledge base": "" if base is None else base.fingerprint,
            "models or settings": self.fingerprint(self.settings),
        }

    def prepare(self, expected: Mapping[str, str]) -> Callable[[Row], Answered]:
        """Load the models, once sure that this process sees the `expected` documents and weights."""
        with suppress(OSError):
            os.chdir(self.working_folder)
        base = None if self.directory is None else KnowledgeBase(self.directory)
        for part, fingerprint in self.origin(base).items():
            if fingerprint != expected[part]:
                raise UserError(
                    f"The {part} on {platform.node()} and at the start of this run differ. "
                    "Keep them unchanged, and at the same paths on every node."
                )
        return partial(_answer, self.load_chatbot(base, self.settings))


def _rows_at_once(settings: Settings) -> int:
    """Torch joins these rows' calls into batches. Someone's server still gets one request at a time."""
    return 1 if is_url(settings.generator or "") else ROWS_AT_ONCE[runtime_name()]


def _answers(
    prepare: Callable[[], Callable[[Row], Answered]],
    rows: Iterable[Row],
    count: int,
    cluster: Cluster | None,
    rows_at_once: int,
) -> Generator[Answered, None, None]:
    if cluster:
        yield from map_in_order(cluster, prepare, rows, count)
    else:
        yield from map_in_threads(prepare(), rows, rows_at_once)


def _answer(chatbot: "Chatbot", row: Row) -> Answered:
    """The reply record of a row, or its error record."""
    try:
        if row.error:
            raise UserError(row.error)
        record = chatbot.reply(row.conversation, row.message, row.knowledge).to_json()
    except Exception as error:  # whatever one row sets off must not cost the others
        record = {"line": row.line, "error": explain(error)}
    return {"id": row.id} | record, row.message


def _survey(rows: BatchInput) -> tuple[int, bool]:
    """How many rows there are, and whether any needs a knowledge base. An unreadable file fails here."""
    total, needs_retrieval = 0, False
    for row in rows:
        total += 1
        needs_retrieval |= row.knowledge is None and not row.error
    if not total:
        raise UserError(f"{rows.path} holds no questions.")
    return total, needs_retrieval


def _check_origin(output: BatchOutput, origin: Mapping[str, str], resume_anyway: bool) -> None:
    earlier = output.read_origin()
    if earlier is None:
        raise UserError(
            f"{output.path} exists, and nothing says that it came from this input: {START_AGAIN}."
        )
    if resume_anyway or earlier == origin:
        return
    changed = " and the ".join(part for part in origin if earlier.get(part) != origin[part])
    raise UserError(
        f"The {changed} changed since {output.path} was begun: {START_AGAIN}, "
        "or keep its rows with --resume-anyway."
    )


def _count_finished(output: BatchOutput, rows: BatchInput) -> tuple[int, int]:
    """How many rows have a record, and how many of those failed."""
    done = failed = 0
    remaining = iter(rows)
    for record in output.finished():
        done += 1
        failed += bool(record.get("error"))
        row = next(remaining, None)
        if row is None or not output.has_id(record, row.id):
            raise UserError(
                f"Record {done} of {output.path} is not for row {done} of the input: {START_AGAIN}."
            )
    return done, failed


def _write_rest(answers: Iterable[Answered], output: BatchOutput, done: int, total: int) -> int:
    """Write the records after the first `done`. Returns how many of them failed."""
    console = Console(stderr=True)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    failed = 0
    try:
        with progress.Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        ) as bar:
            task = bar.add_task("", completed=done, total=total)
            for record, question in answers:
                output.append(record, question)
                failed += "error" in record
                bar.advance(task)
    except KeyboardInterrupt:
        tell("Stopped. To resume, run the command again, without --overwrite.")
        raise
    return failed
