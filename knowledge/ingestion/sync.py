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
from knowledge.ingestion.report import IngestReport, Note, Progress
from knowledge.ingestion.updating import update_source
from knowledge.ingestion.walking import list_files
from knowledge.paths import as_sources, canonical, is_url, is_within, matching_paths
from knowledge.readers.decoding import check_encoding
from knowledge.storage import database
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
    roots = {canonical(source): str(source) for source in as_sources(sources)}
    for root, given in roots.items():
        if root != root.encode(errors="replace").decode():
            raise UserError(f"The name {given!r} is not valid UTF-8; rename it.")
        if not given or not (is_url(root) or os.path.exists(root)):  # noqa: PTH110 (never raises)
            raise UserError(
                f"{given!r} does not exist, so nothing was changed; check the path, "
                "or forget it with `groundchat kb remove`."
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
        for root in sorted(roots.keys() - doomed):
            if any(is_within(path, root) and Path(path).exists() for path in doomed):
                message = "still has what you removed, and its next ingest or refresh will bring that back"
                report.warnings.append(Note(root, message))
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
    with open_writer(Path(directory).expanduser()) as writer:
        mirror = _Mirror(writer, canonical(directory), options, progress)
        return mirror.run(list(writer.roots()) if roots is None else roots)


class _Mirror:
    """One run of ingest."""

    def __init__(
        self, writer: Writer, directory: str, options: ReadOptions, progress: ProgressCallback | None
    ) -> None:
        self._writer = writer
        self._directory = directory
        self._given_options = options.given()
        self._progress = progress
        self._stored = writer.sources()
        self._root_options = writer.roots()
        self._found: dict[str, StoredSource] = {}
        self._unsupported: set[str] = set()
        self._report = IngestReport()
        self._position = Progress("", 0, 0, 0)
        writer.on_progress = self._show_progress

    def run(self, roots: Sequence[str]) -> IngestReport:
        for root in roots:
            self._survey(root)
        last_commit = time.monotonic()
        for done, source in enumerate(self._found.values()):
            self._position = Progress(source.name, done, len(self._found), 0)
            self._show_progress()
            self._update(source)
            if time.monotonic() - last_commit > _COMMIT_SECONDS:
                self._writer.commit()
                last_commit = time.monotonic()
        self._report.unsupported.update(
            readers.extension(path) or "no extension" for path in self._unsupported
        )
        self._report.documents, self._report.passages = database.totals(self._writer.connection)
        return self._report

    def _survey(self, root: str) -> None:
        """Queue the root's sources, and delete those that have gone from it."""
        options = self._with_given_options(self._root_options.get(root, "{}"))
        if is_url(root):
            self._queue(root, root, options)
        elif Path(root).is_dir():
            self._survey_folder(root, options)
        elif not Path(root).exists():
            self._survey_missing(root)
            return
        elif not readers.is_supported(root, named=True):
            self._fail(Path(root).name, readers.unsupported_message(root))
            return
        elif not self._queue(root, Path(root).name, options):
            return
        self._writer.save_root(root, options)
        self._root_options[root] = options

    def _survey_missing(self, root: str) -> None:
        """A missing folder may be an unplugged drive, so it stays. A missing file was deleted."""
        if root in self._stored and Path(root).parent.is_dir():
            self._delete(root)
        elif not any(is_within(root, other) and Path(other).is_dir() for other in self._root_options):
            self._fail(root, "is missing, so its passages are kept; forget it with `groundchat kb remove`")
            return
        self._writer.delete_root(root)

    def _delete(self, path: str) -> None:
        self._writer.delete_source(self._stored.pop(path))
        self._report.removed += 1

    def _survey_folder(self, root: str, options: str) -> None:
        listing = list_files(root, self._directory)
        name_start = len(str(Path(root).parent).rstrip(os.sep)) + 1
        for path in listing.files:
            if readers.is_supported(path) or path in self._stored:
                self._queue(path, path[name_start:], options)
            else:
                self._unsupported.add(path)
        for link in listing.linked_folders:
            self._report.warnings.append(Note(link[name_start:], "is a link to a folder; ingest it by name"))
        for folder, reason in listing.unlistable.items():
            self._fail(folder[name_start:], f"cannot be listed ({reason}), so its passages are kept")
        # A hidden file or folder that was ingested by name is not this walk's to delete.
        inner_roots = [other for other in self._root_options if other != root and is_within(other, root)]
        for path in self._stored.keys() - self._found.keys():
            if not is_within(path, root) or any(is_within(path, folder) for folder in listing.unlistable):
                continue
            if not (any(is_within(path, other) for other in inner_roots) and Path(path).exists()):
                self._delete(path)

    def _queue(self, path: str, name: str, options: str) -> bool:
        if not path.isascii() and path != path.encode(errors="replace").decode():
            self._fail(name, "its name is not valid UTF-8; rename it")
            return False
        self._found.setdefault(path, self._stored.get(path) or StoredSource(None, path, name, options))
        return True

    def _with_given_options(self, options: str) -> str:
        if not self._given_options:
            return options
        merged = {
            name: value for name, value in (orjson.loads(options) | self._given_options).items() if value
        }
        return orjson.dumps(merged, option=orjson.OPT_SORT_KEYS).decode()

    def _update(self, source: StoredSource) -> None:
        """Read one source again if it may have changed, and report on it."""
        options = self._with_given_options(source.options)
        if options != source.options:
            source.options, source.stamp, source.digest = options, "", ""
        is_new = source.id is None
        changed = update_source(self._writer, source)
        notes = orjson.loads(source.notes)
        is_root = source.path in self._root_options
        if notes.get("unsupported") and not is_root:
            self._unsupported.add(source.path)
            return
        self._report.failures += [Note(source.name, message) for message in notes.get("failures", ())]
        self._report.warnings += [Note(source.name, message) for message in notes.get("warnings", ())]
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

    def _fail(self, name: str, message: str) -> None:
        self._report.unread += 1
        self._report.failures.append(Note(name, message))

    def _show_progress(self) -> None:
        if self._progress:
            self._progress(self._position._replace(passages=self._writer.passages_written))
