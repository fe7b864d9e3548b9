"""Making a knowledge base mirror its sources."""

import dataclasses
import hashlib
import itertools
import os
import stat
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import orjson

from knowledge import readers, store
from knowledge.dates import DATE_ORDERS
from knowledge.documents import Document, Reading, ReadOptions
from knowledge.errors import UserError
from knowledge.paths import canonical, is_url, is_within, matching_paths
from knowledge.readers.decoding import check_encoding
from knowledge.report import IngestReport, Note, Progress
from knowledge.walking import list_files
from knowledge.writer import StoredSource, Writer, open_writer

ProgressCallback = Callable[[Progress], None]

_COMMIT_SECONDS = 3.0  # about how much work a kill can cost, besides the file being read
_CLOCK_TICK_NS = 2_000_000_000  # the coarsest file times in use (FAT)


def ingest(
    sources: Iterable[str | Path],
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
    roots = {canonical(source): str(source) for source in sources}
    for root, given in roots.items():
        if not given or not (is_url(root) or os.path.exists(root)):  # noqa: PTH110 (never raises)
            raise UserError(
                f"{given!r} does not exist, so nothing was changed; check the path, "
                "or forget it with `groundchat kb remove`."
            )
    return _synchronise(list(roots), directory, options, progress)


def refresh(directory: str | Path, *, progress: ProgressCallback | None = None) -> IngestReport:
    """Ingest again everything that was ingested before."""
    return _synchronise(None, _existing(directory), ReadOptions(), progress)


def remove(sources: Iterable[str | Path], directory: str | Path) -> IngestReport:
    """Forget these files, folders and URLs. The files themselves are not touched."""
    report = IngestReport()
    with open_writer(_existing(directory)) as writer:
        stored, roots = writer.sources(), writer.roots()
        doomed = {path for given in sources for path in _removal_targets(given, [*stored, *roots])}
        for root in doomed & roots.keys():
            writer.delete_root(root)
        for path in doomed & stored.keys():
            writer.delete_source(stored[path])
            report.removed += 1
        for root in sorted(roots.keys() - doomed):
            if any(is_within(path, root) and Path(path).exists() for path in doomed):
                message = "still has what you removed, and its next ingest or refresh will bring that back"
                report.warnings.append(Note(root, message))
        report.documents, report.passages = store.totals(writer.connection)
    return report


def _removal_targets(given: str | Path, known: list[str]) -> list[str]:
    """A short name may stand for one file or folder only: removing is no place to guess."""
    matches = matching_paths(given, known)
    tail = f"{os.sep}{Path(given)}{os.sep}"
    meant = sorted({(path + os.sep).rpartition(tail)[0] + tail[:-1] for path in matches})
    if len(meant) > 1 and not is_within(matches[0], canonical(given)):
        raise UserError(f"{given} may mean {meant[0]} or {meant[1]}; give the whole path.")
    return matches


def _existing(directory: str | Path) -> Path:
    folder = Path(directory).expanduser()
    if not (folder / store.DATABASE_NAME).exists():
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

    def run(self, roots: Sequence[str]) -> IngestReport:
        for root in roots:
            self._survey(root)
        self._report.unsupported.update(
            readers.extension(path) or "no extension" for path in self._unsupported
        )
        last_commit = time.monotonic()
        for done, source in enumerate(self._found.values()):
            self._position = Progress(source.name, done, len(self._found), 0)
            self._show_progress()
            self._update(source)
            if time.monotonic() - last_commit > _COMMIT_SECONDS:
                self._writer.commit()
                last_commit = time.monotonic()
        self._report.documents, self._report.passages = store.totals(self._writer.connection)
        return self._report

    def _survey(self, root: str) -> None:
        """Queue the root's sources, and delete those that have gone from it."""
        options = self._with_given_options(self._root_options.get(root, "{}"))
        if is_url(root):
            self._queue(root, root, options)
        elif Path(root).is_dir():
            self._survey_folder(root, options)
        elif not Path(root).exists():
            if any(
                other != root and is_within(root, other) and Path(other).is_dir()
                for other in self._root_options
            ):
                self._writer.delete_root(root)  # the folder around it is mirrored, and sees the deletion
            else:
                self._fail(
                    root, "is missing, so its passages are kept; forget it with `groundchat kb remove`"
                )
            return
        elif not readers.is_supported(root, named=True):
            self._fail(Path(root).name, readers.unsupported_message(root))
            return
        elif not self._queue(root, Path(root).name, options):
            return
        self._writer.save_root(root, options)

    def _survey_folder(self, root: str, options: str) -> None:
        listing = list_files(root, self._directory)
        name_start = len(str(Path(root).parent).rstrip(os.sep)) + 1
        for path in listing.files:
            if readers.is_supported(path) or path in self._stored:
                self._queue(path, path[name_start:], options)
            else:
                self._unsupported.add(path)
        for folder, reason in listing.unlistable.items():
            self._fail(folder[name_start:], f"cannot be listed ({reason}), so its passages are kept")
        # A hidden file or folder that was ingested by name is not this walk's to delete.
        inner_roots = [other for other in self._root_options if other != root and is_within(other, root)]
        for path in self._stored.keys() - self._found.keys():
            if not is_within(path, root) or any(is_within(path, folder) for folder in listing.unlistable):
                continue
            if not (any(is_within(path, other) for other in inner_roots) and Path(path).exists()):
                self._writer.delete_source(self._stored.pop(path))
                self._report.removed += 1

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
        try:
            changed = self._update_url(source) if is_url(source.path) else self._update_file(source)
        except UserError as error:
            # Whatever kept the source from being fetched or opened may pass, so the next run tries again.
            source.stamp, source.digest, changed = "", "", False
            self._save_failure(source, str(error))
        notes = orjson.loads(source.notes)
        self._report.failures += [Note(source.name, message) for message in notes.get("failures", ())]
        self._report.warnings += [Note(source.name, message) for message in notes.get("warnings", ())]
        if notes.get("unsupported"):
            self._unsupported.add(source.path)
            self._report.unsupported[readers.extension(source.path)] += 1
        elif notes.get("unread"):
            self._report.unread += 1
        elif is_new:
            self._report.added += 1
        elif changed:
            self._report.updated += 1
        else:
            self._report.unchanged += 1

    def _update_file(self, source: StoredSource) -> bool:
        try:
            status = os.stat(source.path)  # noqa: PTH116 (a Path per unchanged file would double their cost)
            stamp = f"{readers.READERS_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if stamp == source.stamp:
                return False
            if not stat.S_ISREG(status.st_mode):
                raise UserError("is not a regular file")
            # A file written just now could change again without its times changing.
            source.stamp = "" if abs(time.time_ns() - status.st_mtime_ns) < _CLOCK_TICK_NS else stamp
            path = Path(source.path)
            readers.check_size(path, status.st_size)
            digest = _digest(path)
        except OSError as error:
            if isinstance(error, FileNotFoundError) and source.id is not None:
                self._writer.replace_part(source, "", [], self._show_progress)  # a link to a deleted file
            raise UserError(f"cannot be opened: {error.strerror}") from error
        return self._read(source, path, digest)

    def _update_url(self, source: StoredSource) -> bool:
        from knowledge.web import download

        with tempfile.TemporaryDirectory(prefix="groundchat-") as folder:
            path, encoding = download(source.path, Path(folder))
            return self._read(source, path, _digest(path), encoding)

    def _read(self, source: StoredSource, path: Path, digest: str, encoding: str | None = None) -> bool:
        """Parse the source unless its bytes are as before. Returns whether its passages changed."""
        if digest == source.digest or source.id is None:
            self._writer.save_source(source)
        if digest == source.digest:
            return False
        source.digest = digest
        options = ReadOptions(**orjson.loads(source.options))
        options = dataclasses.replace(options, encoding=options.encoding or encoding)
        reading = Reading(options, url=source.path if is_url(source.path) else None)
        try:
            changed = self._write(source, readers.read_documents(path, reading), reading)
        except readers.UnsupportedFile as error:
            if source.path in self._root_options or source.name == Path(source.path).name or reading.url:
                self._save_failure(source, str(error))
            else:
                source.notes = '{"unsupported":true}'
                self._writer.save_source(source)
            return False
        except UserError as error:
            self._save_failure(source, str(error))
            return False
        notes = {"failures": reading.failure_messages(), "warnings": reading.warnings}
        if not self._writer.holds_passages(source):
            notes["warnings"] = reading.warnings or ([] if reading.failures else ["has no text"])
        source.notes = orjson.dumps({kind: found for kind, found in notes.items() if found}).decode()
        self._writer.save_source(source)
        return changed

    def _write(self, source: StoredSource, documents: Iterable[Document], reading: Reading) -> bool:
        documents = iter(documents)
        first = list(itertools.islice(documents, 1))
        documents = itertools.chain(first, documents)
        if not first or first[0].feed_key is None:
            return self._writer.replace_part(source, "", documents, self._show_progress)
        changed = False
        for item in documents:
            changed |= self._writer.replace_part(source, item.feed_key or "", [item], self._show_progress)
        return changed

    def _save_failure(self, source: StoredSource, message: str) -> None:
        if self._writer.holds_passages(source):
            message += " (the version read earlier is kept)"
        source.notes = orjson.dumps(
            {"unread": True, "failures": [message.encode(errors="replace").decode()]}
        ).decode()
        self._writer.save_source(source)

    def _fail(self, name: str, message: str) -> None:
        self._report.unread += 1
        self._report.failures.append(Note(name, message))

    def _show_progress(self) -> None:
        if self._progress:
            self._progress(self._position._replace(passages=self._writer.passages_written))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return f"{readers.READERS_VERSION} {hashlib.file_digest(file, 'sha256').hexdigest()}"
