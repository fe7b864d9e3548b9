"""Making a knowledge base mirror its sources."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import orjson

from knowledge import readers
from knowledge.dates import DATE_ORDERS
from knowledge.documents import ReadOptions
from knowledge.errors import UserError
from knowledge.ingestion.report import HOW_TO_FORGET, IngestReport, Progress
from knowledge.ingestion.survey import Survey
from knowledge.ingestion.updating import update_source
from knowledge.paths import (
    ancestors,
    as_sources,
    canonical,
    check_url,
    is_url,
    is_within,
    matching_paths,
    without_credentials,
)
from knowledge.readers.decoding import check_encoding
from knowledge.storage import database
from knowledge.storage.mending import LOST_MESSAGE, Mending
from knowledge.storage.writer import StoredSource, Writer, open_writer

ProgressCallback = Callable[[Progress], None]

_COMMIT_SECONDS = 3.0  # about how much work a kill can cost, besides the file being read


def ingest(
    sources: str | Path | Iterable[str | Path],
    directory: str | Path,
    *,
    text_field: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    follow_links: bool | None = None,
    progress: ProgressCallback | None = None,
) -> IngestReport:
    """Bring the knowledge base up to date with these files, folders and URLs.

    Options are remembered with each source; one that is None stays as it was.
    """
    if date_order not in (None, *DATE_ORDERS):
        raise UserError(f"--date-order is {' or '.join(DATE_ORDERS)}, not {date_order!r}.")
    if encoding:
        check_encoding(encoding)
    options = ReadOptions(text_field, encoding, date_order, follow_links)
    sources = as_sources(sources)
    for source in sources:
        if is_url(str(source)):
            check_url(str(source))
    roots = {canonical(source): without_credentials(str(source)) for source in sources}
    for root, given in roots.items():
        if root != root.encode(errors="replace").decode():
            raise UserError(f"The name {given!r} is not valid UTF-8; rename it.")
        if not given or not (is_url(root) or os.path.exists(root)):  # noqa: PTH110 (never raises)
            raise UserError(
                f"{given!r} does not exist, so nothing was changed; check the path, or {HOW_TO_FORGET}."
            )
    return _synchronise(list(roots), directory, options, progress)


def refresh(directory: str | Path, *, progress: ProgressCallback | None = None) -> IngestReport:
    """Ingest again everything that was ingested before."""
    return _synchronise(None, _existing(directory), ReadOptions(), progress)


def remove(sources: str | Path | Iterable[str | Path], directory: str | Path) -> IngestReport:
    """Forget these files, folders and URLs. The files themselves are not touched."""
    report = IngestReport()
    with open_writer(_existing(directory)) as writer:
        stored, roots = writer.sources(), writer.roots()
        known = [*stored, *roots]
        doomed = {path for given in as_sources(sources) for path in _removal_targets(given, known)}
        for root in doomed & roots.keys():
            writer.delete_root(root)
        for path in doomed & stored.keys():
            writer.delete_source(stored[path])
            report.removed += 1
        around = {folder for path in doomed if os.path.exists(path) for folder in ancestors(path)}  # noqa: PTH110
        for root in sorted(around & roots.keys() - doomed):
            report.warn(
                root, "still has what you removed, and its next ingest or refresh will bring that back"
            )
        report.documents, report.passages = database.totals(writer.connection)
    return report


def _removal_targets(given: str | Path, known: list[str]) -> list[str]:
    """A short name may stand for one file or folder only: removing is no place to guess."""
    matches, root = matching_paths(given, known), canonical(given)
    if is_url(root) or is_within(matches[0], root):
        return matches
    tail = f"{os.sep}{Path(given)}{os.sep}"
    meant = sorted({(path + os.sep).rpartition(tail)[0] + tail[:-1] for path in matches})
    if Path(root).exists():  # never ingested, so it only shares its name with the matches
        meant.insert(0, root)
    if len(meant) > 1:
        raise UserError(f"{given} may mean {meant[0]} or {meant[1]}; give the whole path.")
    return matches


def _existing(directory: str | Path) -> Path:
    folder = Path(directory).expanduser()
    if not (folder / database.DATABASE_NAME).exists():
        raise UserError(f"There is no knowledge base in {directory}; run `groundchat ingest PATH` first.")
    return folder


def _synchronise(
    roots: Sequence[str] | None,
    directory: str | Path,
    options: ReadOptions,
    progress: ProgressCallback | None,
) -> IngestReport:
    """Roots of None stands for all that were ever ingested."""
    report = IngestReport()
    with open_writer(Path(directory).expanduser(), mend=True) as writer:
        if roots is not None:
            _Run(writer, Survey(writer, canonical(directory), options, report), report, progress).run(roots)
        if roots is None or writer.mending:
            others = sorted(writer.roots().keys() - set(roots or ()))
            survey = Survey(writer, canonical(directory), ReadOptions(), report)
            _Run(writer, survey, report, progress).run(others)
        if writer.mending:
            _report_mending(writer, writer.mending, report)
        report.documents, report.passages = database.totals(writer.connection)
    return report


def _report_mending(writer: Writer, mending: Mending, report: IngestReport) -> None:
    caveat = "" if mending.complete else " What came from sources that are gone may be missing."
    report.warn(
        database.DATABASE_NAME,
        f"was damaged, and has been mended from what could be read and from its sources.{caveat} "
        f"The damaged file is kept as {mending.damaged_copy}",
    )
    sources = writer.sources()
    for path in dict.fromkeys(mending.lost):
        # A file that was read again is whole. A feed has back only the items that it still lists.
        if path in sources and (
            LOST_MESSAGE in sources[path].notes or "" not in writer.part_stamps(sources[path])
        ):
            report.fail(sources[path].name, f"{LOST_MESSAGE}, and may not all be back", unread=False)


class _Run:
    """Reads the sources that a survey finds."""

    def __init__(
        self, writer: Writer, survey: Survey, report: IngestReport, progress: ProgressCallback | None
    ) -> None:
        self._writer = writer
        self._survey = survey
        self._report = report
        self._progress = progress
        self._position = Progress("", 0, 0, 0)
        writer.on_progress = self._show_progress

    def run(self, roots: Sequence[str]) -> None:
        self._survey.run(roots)
        last_commit = time.monotonic()
        for done, source in enumerate(self._survey.found.values()):
            self._position = Progress(without_credentials(source.name), done, len(self._survey.found), 0)
            self._show_progress()
            self._update(source)
            if time.monotonic() - last_commit > _COMMIT_SECONDS:
                self._writer.commit()
                last_commit = time.monotonic()
        kinds = (readers.extension(path) or "no extension" for path in self._survey.unsupported)
        self._report.unsupported.update(kinds)

    def _update(self, source: StoredSource) -> None:
        """Read one source again if it may have changed, and report on it."""
        options = self._survey.with_given_options(source.options)
        if options != source.options:
            source.options, source.stamp, source.digest = options, "", ""
        is_new = source.id is None
        changed = update_source(self._writer, source)
        notes = orjson.loads(source.notes)
        is_root = source.path in self._survey.roots
        if notes.get("unsupported") and not is_root:
            self._survey.unsupported.add(source.path)
            return
        for message in notes.get("failures", ()):
            self._report.fail(source.name, message, unread=False)
        for message in notes.get("warnings", ()):
            self._report.warn(source.name, message)
        if notes.get("unread"):
            self._report.unread += 1
            if is_new and is_root:  # a mistyped URL should not fail every later refresh
                self._writer.delete_source(source)
                self._writer.delete_root(source.path)
        elif is_new:
            self._report.added += 1
        elif changed:
            self._report.updated += 1
        else:
            self._report.unchanged += 1

    def _show_progress(self, step: str = "") -> None:
        if self._progress:
            self._progress(self._position._replace(passages=self._writer.passages_written, step=step))
