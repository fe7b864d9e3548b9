"""The terminal side of `ingest`, `search` and `kb`. Each function prints, and returns the exit status."""

import contextlib
import dataclasses
import shlex
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from knowledge import Filters, Hit, IngestReport, Progress, UserError
from knowledge.readers import note_on_skipped
from pipeline import notebooks
from pipeline.api import Groundchat
from pipeline.apps.output import json_line, printable_line, tell


def run_ingest(
    groundchat: Groundchat,
    sources: Sequence[str | Path],
    *,
    summary_to_stderr: bool = False,
    holder: str = "The knowledge base",
    **options: Any,
) -> int:
    """`summary_to_stderr` is for commands such as `chat PATH`, whose result is something else."""
    with progress_bar() as progress:
        report = groundchat.ingest(*sources, progress=progress, **options)
    return _print_report(report, summary_to_stderr=summary_to_stderr, holder=holder)


def run_refresh(groundchat: Groundchat) -> int:
    with progress_bar() as progress:
        report = groundchat.refresh(progress=progress)
    return _print_report(report)


def run_remove(groundchat: Groundchat, sources: Sequence[str | Path]) -> int:
    return _print_report(groundchat.remove(*sources))


def run_search(groundchat: Groundchat, query: str, *, k: int = 5, as_json: bool = False) -> int:
    require_passages(groundchat)
    check_filters(groundchat)
    hits = groundchat.search(query, k)
    for rank, hit in enumerate(hits, 1):
        if as_json:
            print(json_line(hit.passage.to_json() | {"score": round(hit.score, 4)}))
        else:
            _print_hit(rank, hit)
    if not hits:
        tell("No passage matches.")
    return 0


def run_list(groundchat: Groundchat, *, as_json: bool = False) -> int:
    sources = groundchat.sources()
    if not sources:
        tell(empty_message(groundchat))
    elif as_json:
        for source in sources:
            print(json_line(dataclasses.asdict(source)))
    else:
        print(f"{'documents':>9}  {'passages':>9}  source")
        for source in sources:
            problem = f"  ({source.problems[0]})" if source.problems else ""
            counts = f"{source.document_count:9,}  {source.passage_count:9,}"
            print(f"{counts}  {printable_line(source.path + problem)}")
    return 0


def run_export(groundchat: Groundchat) -> int:
    if lacks_passages(groundchat):
        tell(empty_message(groundchat))
    for passage in groundchat.knowledge_base.export():
        print(json_line(passage.to_json()))
    return 0


def lacks_passages(groundchat: Groundchat) -> bool:
    return groundchat.settings.use_knowledge and not len(groundchat.knowledge_base)


def require_passages(groundchat: Groundchat) -> None:
    if lacks_passages(groundchat):
        raise UserError(empty_message(groundchat))


def check_filters(groundchat: Groundchat, filters: Filters | None = None) -> None:
    """Refuse a source that isn't held, and say when a date filter hides documents that have no date."""
    if not groundchat.settings.use_knowledge or lacks_passages(groundchat):
        return
    filters = groundchat.filters_for(filters)
    if (undated := groundchat.knowledge_base.count_undated(filters)) and (filters.since or filters.until):
        tell(f"The date filter leaves out {_count(undated, 'undated document')}.")


def empty_message(groundchat: Groundchat) -> str:
    if (name := groundchat.notebook) in (None, notebooks.DEFAULT):
        return f"The knowledge base in {groundchat.directory} is empty; run `groundchat ingest PATH` first."
    return (
        f'The notebook "{name}" is empty; run `groundchat ingest --notebook {shlex.quote(str(name))} PATH` '
        "first, or see `groundchat notebook list`."
    )


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.SpinnerColumn(), bars.BarColumn(), bars.TextColumn("{task.description}", markup=False)
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Looking for files", total=None)

        def show(now: Progress) -> None:
            description = f"{_count(now.passages, 'passage')}  {printable_line(now.source)[-40:]}"
            description += f", {printable_line(now.step)}" if now.step else ""
            total = now.sources_total if now.sources_total > 1 else None
            bar.update(task, description=description, completed=now.sources_done, total=total)

        yield show


def _print_report(
    report: IngestReport, *, summary_to_stderr: bool = False, holder: str = "The knowledge base"
) -> int:
    for label, notes in (("warning", report.warnings), ("failed", report.failures)):
        for source, message in notes:
            tell(f"{label}: {source}: {message}")
    if report.unsupported:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in report.unsupported.most_common(8))
        note = note_on_skipped(report.unsupported)
        tell(f"Skipped {_count(report.unsupported.total(), 'unsupported file')} ({kinds}).{note}")
    counts = {
        "added": report.added,
        "updated": report.updated,
        "removed": report.removed,
        "unchanged": report.unchanged,
        "not read": report.unread,
    }
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "none found"
    held = f"{_count(report.documents, 'document')} in {_count(report.passages, 'passage')}"
    print(
        f"Sources: {changes}. {holder} holds {held}.",
        file=sys.stderr if summary_to_stderr else None,
    )
    return report.exit_status


def _print_hit(rank: int, hit: Hit) -> None:
    passage = hit.passage
    place = ", ".join(filter(None, (f"{passage.source} {passage.location}".strip(), passage.date)))
    label = printable_line(f"{rank}. {passage.title} ({place})" if passage.title else f"{rank}. {place}")
    if sys.stdout.isatty():
        from rich.console import Console

        console = Console(markup=False, highlight=False, emoji=False)
        console.print(label, style="bold")
        print(
            textwrap.indent(textwrap.fill(printable_line(passage.text), min(console.width, 100) - 3), "   "),
            end="\n\n",
        )
    else:
        print(f"{label}: {printable_line(passage.text)}")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
