"""The terminal side of `ingest`, `search` and `kb`. Each function prints, and returns the exit status."""

import contextlib
import dataclasses
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import knowledge
from knowledge import Filters, Hit, IngestReport, KnowledgeBase, Progress, UserError
from knowledge.results import NO_FILTERS
from pipeline.apps.terminal.output import json_line, printable_line, tell


def run_ingest(
    sources: Sequence[str | Path],
    directory: Path,
    *,
    text_field: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    follow_links: bool | None = None,
    summary_to_stderr: bool = False,
) -> int:
    """`date_order` is "dmy" or "mdy". Options left as None stay as they were for each source.

    `summary_to_stderr` is for commands such as `chat PATH`, whose result is something else.
    """
    with _progress_bar() as progress:
        report = knowledge.ingest(
            sources,
            directory,
            text_field=text_field,
            encoding=encoding,
            date_order=date_order,
            follow_links=follow_links,
            progress=progress,
        )
    return _print_report(report, summary_to_stderr=summary_to_stderr)


def run_refresh(directory: Path) -> int:
    with _progress_bar() as progress:
        report = knowledge.refresh(directory, progress=progress)
    return _print_report(report)


def run_remove(sources: Sequence[str | Path], directory: Path) -> int:
    return _print_report(knowledge.remove(sources, directory))


def run_search(
    query: str, directory: Path, *, k: int = 5, filters: Filters = NO_FILTERS, as_json: bool = False
) -> int:
    with KnowledgeBase(directory) as base:
        require_passages(base)
        hits = base.search(query, k, filters)
        tell_of_undated(base, filters)
    for rank, hit in enumerate(hits, 1):
        if as_json:
            print(json_line(hit.passage.to_json() | {"score": round(hit.score, 4)}))
        else:
            _print_hit(rank, hit)
    if not hits:
        tell("No passage matches.")
    return 0


def run_list(directory: Path, *, as_json: bool = False) -> int:
    with KnowledgeBase(directory) as base:
        sources = base.sources()
    if not sources:
        tell(_empty_message(directory))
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


def run_export(directory: Path) -> int:
    with KnowledgeBase(directory) as base:
        if not len(base):
            tell(_empty_message(directory))
        for passage in base.export():
            print(json_line(passage.to_json()))
    return 0


def require_passages(base: KnowledgeBase | None) -> None:
    if base is not None and not len(base):
        raise UserError(_empty_message(base.directory))


def tell_of_undated(base: KnowledgeBase, filters: Filters) -> None:
    """Say when a date filter hides documents that have no date. Refuses a source that isn't held."""
    if (undated := base.count_undated(filters)) and (filters.since or filters.until):
        tell(f"The date filter leaves out {_count(undated, 'undated document')}.")


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None] | None]:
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
            total = now.sources_total if now.sources_total > 1 else None
            bar.update(task, description=description, completed=now.sources_done, total=total)

        yield show


def _print_report(report: IngestReport, *, summary_to_stderr: bool = False) -> int:
    for label, notes in (("warning", report.warnings), ("failed", report.failures)):
        for source, message in notes:
            tell(f"{label}: {source}: {message}")
    if report.unsupported:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in report.unsupported.most_common(8))
        tell(f"Skipped {_count(report.unsupported.total(), 'unsupported file')} ({kinds}).")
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
        f"Sources: {changes}. The knowledge base holds {held}.",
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


def _empty_message(directory: Path) -> str:
    return f"The knowledge base in {directory} is empty; run `groundchat ingest PATH` first."
