"""Answering a file of questions, in order, so that a killed run can be resumed."""

import itertools
import time
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich import progress
from rich.console import Console

from knowledge import UserError
from knowledge.paths import is_url
from pipeline.api import Groundchat
from pipeline.apps.batch.answering import Answered, Recipe, answer_row, origin_of
from pipeline.apps.batch.cluster import answer_on_cluster
from pipeline.apps.batch.output import START_AGAIN, BatchOutput
from pipeline.apps.batch.processes import answer_in_processes
from pipeline.apps.batch.rows import BatchInput, Row
from pipeline.apps.output import tell
from pipeline.apps.terminal.library import check_filters, require_passages
from pipeline.runtime.batching import map_in_threads
from pipeline.runtime.machine import runtime_name

ROWS_AT_ONCE = {"onnx": 1, "torch": 8, "cuda": 32}
REWRITE_SECONDS = 10  # about how much retrying a kill can cost


class Finished(NamedTuple):
    """What an earlier run has written."""

    rows: int = 0
    malformed: int = 0  # rows that would only fail again
    to_retry: Sequence[int] = ()  # the other failed rows, counted from 0


def run_batch(
    groundchat: Groundchat,
    rows: BatchInput,
    output_path: Path,
    *,
    overwrite: bool = False,
    resume_anyway: bool = False,
    workers: int | None = None,
    ray_address: str | None = None,
) -> int:
    """Write a record for every row that lacks one, and retry those that failed. Returns the exit status."""
    if output_path.exists() and output_path.samefile(rows.path):
        raise UserError(f"{output_path} is the input; name another output.")
    output = BatchOutput(output_path)
    total, needs_retrieval = _survey(rows)
    if needs_retrieval:
        require_passages(groundchat)
        check_filters(groundchat)
    made_with = origin_of(groundchat, uses_knowledge=needs_retrieval and groundchat.settings.use_knowledge)
    origin = {"input": rows.fingerprint(), **made_with}
    with output.locked():
        earlier = Finished()
        if not overwrite and not output.is_empty():
            _check_origin(output, origin, resume_anyway)
            earlier = _read_finished(output, rows)
            retrying = f"; retrying {len(earlier.to_retry):,} that failed" if earlier.to_retry else ""
            tell(f"{output_path} already holds {earlier.rows:,} of {total:,} rows{retrying}.")
        failed = earlier.malformed
        if count := total - earlier.rows + len(earlier.to_retry):
            retried = set(earlier.to_retry)
            wanted = (row for index, row in enumerate(rows) if index >= earlier.rows or index in retried)
            recipe = Recipe(groundchat.directory, groundchat.settings, made_with)
            with closing(_answers(groundchat, recipe, wanted, count, workers, ray_address)) as answers:
                first = next(answers)  # so that a missing model costs no earlier output
                output.begin(origin, keep_records=earlier.rows > 0)
                failed += _write(itertools.chain([first], answers), output, earlier.to_retry, count, total)
    problems = f'; {failed:,} failed, and their "error" says why' if failed else ""
    tell(f"Answered {total - failed:,} of {total:,} rows in {output_path}{problems}.")
    return 3 if failed else 0


def _answers(
    groundchat: Groundchat,
    recipe: Recipe,
    rows: Iterable[Row],
    count: int,
    workers: int | None,
    ray_address: str | None,
) -> Generator[Answered, None, None]:
    if workers and ray_address:
        return answer_on_cluster(recipe, rows, count, min(workers, count), ray_address)
    if workers:
        return answer_in_processes(recipe, rows, min(workers, count))
    groundchat.warm_up().result()
    # Torch joins these rows' calls into batches. Someone's server still gets one request at a time.
    rows_at_once = 1 if is_url(groundchat.settings.generator or "") else ROWS_AT_ONCE[runtime_name()]
    return map_in_threads(partial(answer_row, groundchat), rows, rows_at_once)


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


def _read_finished(output: BatchOutput, rows: BatchInput) -> Finished:
    count, malformed, to_retry = 0, 0, []
    remaining = iter(rows)
    for count, record in enumerate(output.finished(), start=1):
        row = next(remaining, None)
        if row is None or not output.has_id(record, row.id):
            raise UserError(
                f"Record {count} of {output.path} is not for row {count} of the input: {START_AGAIN}."
            )
        if record.get("error") and row.error:
            malformed += 1
        elif record.get("error"):
            to_retry.append(count - 1)
    return Finished(count, malformed, to_retry)


def _write(
    answers: Iterable[Answered], output: BatchOutput, retried: Sequence[int], count: int, total: int
) -> int:
    """Write `count` answers: first those of the `retried` rows, then new ones. Returns how many failed."""
    console = Console(stderr=True)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    bar = progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task, failed = bar.add_task("", completed=total - count, total=total), 0

    def counted() -> Iterator[Answered]:
        nonlocal failed
        for record, question in answers:
            failed += "error" in record
            bar.advance(task)
            yield record, question

    try:
        with bar:
            remaining = counted()
            _replace(output, zip(retried, remaining, strict=False))
            for record, question in remaining:
                output.append(record, question)
    except KeyboardInterrupt:
        tell("Stopped. To resume, run the command again, without --overwrite.")
        raise
    return failed


def _replace(output: BatchOutput, answers: Iterable[tuple[int, Answered]]) -> None:
    """Replacing a record rewrites the whole file, so several are gathered first."""
    gathered: dict[int, Answered] = {}
    last_rewrite = time.monotonic()
    try:
        for index, answered in answers:
            gathered[index] = answered
            if time.monotonic() - last_rewrite > REWRITE_SECONDS:
                output.replace(gathered)
                gathered, last_rewrite = {}, time.monotonic()
    finally:
        if gathered:
            output.replace(gathered)
