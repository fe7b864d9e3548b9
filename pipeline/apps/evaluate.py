"""The terminal side of `eval`: every configuration on every data set, side by side."""

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from knowledge import IngestReport, UserError
from pipeline.api import Groundchat
from pipeline.apps.output import json_line, printable_line, tell
from pipeline.evaluation.configurations import UNCHANGED, parse_configuration
from pipeline.evaluation.suites import Suite, after_unrelated_conversations, read_suite, sample
from pipeline.evaluation.trials import DialogueTrial, Result, SuiteTrial, Trial
from pipeline.settings import Settings
from pipeline.training.datasets import read_file

Results = dict[str, dict[str, Result]]  # by data set, then by configuration


def run_eval(
    paths: Sequence[Path],
    changes: Sequence[str],
    settings: Settings,
    *,
    unrelated: Path | None = None,
    limit: int | None = None,
    replies: Path | None = None,
    as_json: bool = False,
) -> None:
    # All that the user typed is checked before any model loads.
    configurations = [parse_configuration(text, settings) for text in dict.fromkeys(changes or [UNCHANGED])]
    donor = read_suite(unrelated) if unrelated else None
    if replies:
        replies.mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True)
    track = partial(progress.track, console=console, transient=True, disable=not console.is_terminal)
    with ExitStack() as stack:
        trials = {name: stack.enter_context(_open_trial(path, donor, limit)) for name, path in _named(paths)}
        results: Results = {name: {} for name in trials}

        def report(data: str, configuration: str, result: Result) -> None:
            results[data][configuration] = result
            if as_json:
                print(json_line({"data": data, "configuration": configuration} | result.figures), flush=True)
            if replies and result.records:
                file = replies / (re.sub(r"[^\w.=,-]+", "_", f"{data}.{configuration}")[-200:] + ".jsonl")
                file.write_text("".join(json_line(each) + "\n" for each in result.records), encoding="utf-8")

        try:
            for configuration in configurations:
                chatbot = configuration.load()
                for data, trial in trials.items():
                    tell(f"Evaluating {configuration.name} on {data}...")
                    report(data, configuration.name, trial.run(chatbot, partial(track, description="")))
            for data, trial in trials.items():
                for name, result in trial.yardsticks().items():
                    report(data, name, result)
        finally:  # what was measured before a failure took minutes
            if not as_json and any(results.values()):
                _print_table(results)


def _named(paths: Sequence[Path]) -> list[tuple[str, Path]]:
    """Short names, unless two are alike."""
    names = [path.resolve().name for path in paths]
    return list(zip(names if len(set(names)) == len(names) else map(str, paths), paths, strict=True))


@contextmanager
def _open_trial(path: Path, donor: Suite | None, limit: int | None) -> Iterator[Trial]:
    if not path.exists():
        raise UserError(f"{path} does not exist; name a suite's folder, or a file of dialogues.")
    if path.is_file():
        if donor:
            raise UserError(f"--unrelated is for suites, and {path} is a file of dialogues.")
        if not (rows := read_file(path)):
            raise UserError(f"{path} holds no dialogues.")
        yield DialogueTrial(sample(rows, limit))
        return
    suite = read_suite(path)
    suite = after_unrelated_conversations(suite, donor) if donor else suite
    with (
        tempfile.TemporaryDirectory(prefix="groundchat-") as folder,
        Groundchat(Path(folder, "knowledge")) as groundchat,
    ):
        if documents := suite.documents(Path(folder, "unpacked")):
            _check_ingest(groundchat.ingest(*documents), path, strictly=bool(suite.texts))
        yield SuiteTrial(replace(suite, questions=sample(suite.questions, limit)), groundchat.knowledge_base)


def _check_ingest(report: IngestReport, suite: Path, *, strictly: bool) -> None:
    """A broken corpus is the suite's fault. A file that can't be read is ours, and counts in the figures."""
    for source, message in report.failures:
        if strictly:
            raise UserError(f"{suite / source}: {message}")
        tell(f"warning: {source}: {message}")


def _print_table(results: Mapping[str, Mapping[str, Result]]) -> None:
    """A column for each configuration. Markdown, so that it can be pasted into a report."""
    names = list(dict.fromkeys(name for by_name in results.values() for name in by_name))
    table = Table("data", "figure", box=box.MARKDOWN)
    for name in names:
        table.add_column(Text(printable_line(name)), justify="right")
    for data, by_name in results.items():
        columns = [by_name[name].figures if name in by_name else {} for name in names]
        for figure in dict.fromkeys(figure for column in columns for figure in column):
            table.add_row(
                Text(printable_line(data)), figure, *(str(column.get(figure, "")) for column in columns)
            )
    console = Console(width=1000)  # a narrow window must not cut digits off
    with console.capture() as captured:
        console.print(table)
    print(captured.get().strip())
