"""One notebook's sources, as the page lists and changes them. It knows each by an id, never by its path."""

import contextlib
import hashlib
import re
import threading
import unicodedata
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from knowledge import Filters, IngestReport, Progress, SourceSummary, UserError, readers
from knowledge.paths import is_url, matching_paths
from knowledge.storage.permissions import make_folder
from pipeline.api import Groundchat
from pipeline.apps.output import printable_line, tell
from pipeline.apps.watching import Change, Watcher
from pipeline.filters import parse_filters

MAX_UPLOAD_BYTES = 100_000_000
UPLOADS = "knowledge.uploads"  # in the knowledge base's folder, so that they go wherever it goes

_MAX_NAME_BYTES = 200
_NOTES_SHOWN = 50
_FOLDERS = re.compile(r"(?<![^\s\"'(])(?:/|[A-Z]:\\)(?:[^/\\\s][^/\\:;,]*(?<! )[/\\])+")


def source_id(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:16]


def without_folders(text: str) -> str:
    """The text with each absolute path cut down to its last name."""
    return _FOLDERS.sub("", text)


class Library:
    def __init__(
        self, groundchat: Groundchat, *, is_shared: bool, watch: bool, is_fixed: bool = False
    ) -> None:
        self.groundchat = groundchat
        self.is_fixed = is_fixed or bool(groundchat.settings.filters.sources)
        self.progress: Progress | None = None
        self.changes = 0  # counts up, so that a page can tell when to list the sources again
        self._is_shared = is_shared
        self._uploads = groundchat.directory.resolve() / UPLOADS
        self._changing = threading.Lock()
        self._watcher = Watcher(groundchat, tell, self._apply) if watch else None

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def listing(self, words: str, limit: int) -> dict[str, Any]:
        """The sources whose names hold every word, those with problems first."""
        sources = self.groundchat.sources()
        if self.groundchat.settings.filters.sources:
            allowed = set(self._paths().values())
            sources = [source for source in sources if source.path in allowed]
        wanted = words.casefold().split()
        found = [each for each in sources if all(word in each.source.casefold() for word in wanted)]
        found.sort(key=lambda source: (not source.problems, source.source.casefold()))
        return {
            "total": len(sources),
            "found": len(found),
            "sources": list(map(self._described, found[:limit])),
        }

    def filters(self, ids: Sequence[str], since: str, until: str) -> Filters:
        """What the page chose, within what the command allows."""
        bounds = self.groundchat.settings.filters
        chosen = parse_filters({"since": since, "until": until})
        return replace(
            bounds,
            sources=self._paths_of(ids) or bounds.sources,
            since=max(filter(None, (bounds.since, chosen.since)), key=str, default=None),
            until=min(filter(None, (bounds.until, chosen.until)), key=str, default=None),
        )

    def add_url(self, url: str) -> dict[str, Any]:
        if not is_url(url):
            raise UserError(
                "Type a web address that begins with https:// or http://. To add a file, drop it here."
            )
        return self._change(lambda progress: self.groundchat.ingest(url, progress=progress))

    def refresh(self) -> dict[str, Any]:
        self._follow_uploads()
        return self._change(lambda progress: self.groundchat.refresh(progress=progress))

    def remove(self, ids: Sequence[str]) -> dict[str, Any]:
        paths = self._paths_of(ids)

        def forget(_: object) -> IngestReport:
            report = self.groundchat.remove(*paths)
            for upload in filter(None, map(self._upload_at, paths)):
                upload.unlink(missing_ok=True)
            return report

        return self._change(forget)

    def file_of(self, path: str) -> Path:
        """Where a source's file is now. An upload moves when its notebook is renamed."""
        return self._upload_at(path) or Path(path)

    @contextlib.contextmanager
    def receiving(self, name: str, size: int) -> Iterator[Path]:
        """A hidden file to write an upload to, if it can be taken. Unless `add_upload` keeps it, it goes."""
        self._check_not_fixed()
        name = _file_name(name)
        limit = min(MAX_UPLOAD_BYTES, readers.reader_for(name).max_bytes)
        if size > limit:
            raise HTTPException(413, f"It is over the limit of {limit / 1e6:g} MB for an upload of its kind.")
        if not readers.is_supported(name, named=True):
            raise UserError(f"{readers.unsupported_message(name)}.")
        make_folder(self.groundchat.directory)
        self._uploads.mkdir(mode=0o700, exist_ok=True)
        draft = self._uploads / f".{uuid.uuid4().hex}"
        try:
            draft.touch(mode=0o600)
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def add_upload(self, name: str, draft: Path) -> dict[str, Any]:
        """An upload replaces an earlier one of the same name, unless it can't be read."""
        path, earlier = self._uploads / _file_name(name), draft.with_suffix(".earlier")

        def add(progress: Any) -> IngestReport:
            if path.exists():
                path.replace(earlier)
            draft.replace(path)
            is_read = False
            try:
                report = self.groundchat.ingest(path, progress=progress)
                is_read = not report.unread
                return report
            finally:
                if is_read:
                    earlier.unlink(missing_ok=True)
                elif earlier.exists():
                    earlier.replace(path)
                    self.groundchat.ingest(path)
                else:
                    path.unlink()

        self._follow_uploads()
        return self._change(add)

    def _follow_uploads(self) -> None:
        """Tell the knowledge base where the uploads of a renamed notebook are now."""
        paths = self.groundchat.knowledge_base.source_paths()
        moved = {
            path: file
            for path in paths
            if UPLOADS in path and (file := self._upload_at(path)) and str(file) != path and file.exists()
        }
        if moved:
            self._change(lambda progress: self.groundchat.ingest(*moved.values(), progress=progress))
            if left := moved.keys() & self.groundchat.knowledge_base.source_paths():
                self._change(lambda _: self.groundchat.remove(*left))

    def _upload_at(self, path: str) -> Path | None:
        stored = Path(path)
        is_own = stored.parent == self._uploads or (stored.parent.name == UPLOADS and not stored.exists())
        return self._uploads / stored.name if is_own and not is_url(path) else None

    def _change(self, change: Change) -> dict[str, Any]:
        self._check_not_fixed()
        report = self._apply(change)
        counts = {
            name: getattr(report, name) for name in ("added", "updated", "unchanged", "removed", "unread")
        }
        notes = {
            kind: [without_folders(f"{source}: {message}") for source, message in found[:_NOTES_SHOWN]]
            for kind, found in (("failures", report.failures), ("warnings", report.warnings))
        }
        return counts | notes

    def _apply(self, change: Change) -> IngestReport:
        from knowledge.ingestion.web import public_addresses_only

        with self._changing, public_addresses_only() if self._is_shared else contextlib.nullcontext():
            try:
                return change(lambda position: setattr(self, "progress", position))
            finally:
                self.progress = None
                self.changes += 1

    def _check_not_fixed(self) -> None:
        if self.is_fixed:
            raise HTTPException(403, "These sources can't be changed from the page.")

    def _paths(self) -> dict[str, str]:
        paths = self.groundchat.knowledge_base.source_paths()
        if (bounds := self.groundchat.settings.filters.sources) and paths:
            paths = [path for given in bounds for path in matching_paths(given, paths)]
        return {source_id(path): path for path in paths}

    def _paths_of(self, ids: Sequence[str]) -> list[str]:
        paths = self._paths() if ids else {}
        if not paths.keys() >= set(ids):
            raise UserError("A chosen source is no longer in this notebook; choose again.")
        return [paths[each] for each in ids]

    def _described(self, source: SourceSummary) -> dict[str, Any]:
        return {
            "id": source_id(source.path),
            "name": printable_line(source.source),
            "kind": "url" if is_url(source.path) else "upload" if self._upload_at(source.path) else "file",
            "documents": source.document_count,
            "passages": source.passage_count,
            "problems": [without_folders(problem) for problem in source.problems[:3]],
        }


def _file_name(given: str) -> str:
    """A name that stays in the folder of uploads, on any system."""
    name = printable_line(unicodedata.normalize("NFC", given)).replace("\\", "/").rpartition("/")[2]
    name = name.replace(":", "_").strip(". ")
    if not name or len(name.encode()) > _MAX_NAME_BYTES:
        raise UserError(f"A file's name must have between 1 and {_MAX_NAME_BYTES} bytes; rename it.")
    return name
