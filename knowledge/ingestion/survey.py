"""Comparing the roots with what is stored: which sources to read, which have moved and which are gone."""

import os
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

import orjson

from knowledge import readers
from knowledge.documents import ReadOptions
from knowledge.ingestion.moving import find_moves
from knowledge.ingestion.report import HOW_TO_FORGET, IngestReport
from knowledge.ingestion.updating import was_on_another_disk
from knowledge.ingestion.walking import Listing, is_empty_folder, list_files
from knowledge.paths import ancestors, is_url
from knowledge.storage.writer import StoredSource, Writer

_EMPTY = f"is suddenly empty, as an unmounted disk is, so its passages are kept; {HOW_TO_FORGET}"


class Survey:
    """`found` ends up holding the sources to read. Those that are gone are deleted at once."""

    def __init__(self, writer: Writer, directory: str, options: ReadOptions, report: IngestReport) -> None:
        self.found: dict[str, StoredSource] = {}
        self.unsupported: set[str] = set()
        self.roots = writer.roots()  # path: options
        self._writer = writer
        self._directory = directory
        self._given_options = options.given()
        self._report = report
        self._stored = writer.sources()
        self._sorted_paths = sorted(self._stored)

    def run(self, roots: Sequence[str]) -> None:
        listings = {root: list_files(root, self._directory) for root in roots if os.path.isdir(root)}  # noqa: PTH112
        moved = self._follow_moves(roots, listings)
        for root in roots:
            if root not in moved:
                self._survey(root, listings.get(root))

    def with_given_options(self, options: str) -> str:
        if not self._given_options:
            return options
        merged = {
            name: value for name, value in (orjson.loads(options) | self._given_options).items() if value
        }
        return orjson.dumps(merged, option=orjson.OPT_SORT_KEYS).decode()

    def _survey(self, root: str, listing: Listing | None) -> None:
        options = self.with_given_options(self.roots.get(root, "{}"))
        if is_url(root):
            self._queue(root, root, options)
        elif listing:
            self._survey_folder(root, listing, options)
        elif not Path(root).exists():
            self._survey_missing(root)
            return
        elif not readers.is_supported(root, named=True):
            self._report.fail(Path(root).name, readers.unsupported_message(root))
            return
        elif not self._queue(root, Path(root).name, options):
            return
        self._writer.save_root(root, options)
        self.roots[root] = options

    def _survey_missing(self, root: str) -> None:
        """A missing folder may be an unplugged drive, so it stays. A missing file was deleted."""
        parent = Path(root).parent
        is_walked = any(other in self.roots and Path(other).is_dir() for other in ancestors(root)[1:])
        if root in self._stored and parent.is_dir() and (is_walked or not is_empty_folder(parent)):
            self._delete(root)
        elif not is_walked:
            self._report.fail(root, f"is missing, so its passages are kept; {HOW_TO_FORGET}")
            return
        self._writer.delete_root(root)

    def _survey_folder(self, root: str, listing: Listing, options: str) -> None:
        name_start = _name_start(root)
        for path in listing.files:
            if readers.is_supported(path) or path in self._stored:
                self._queue(path, path[name_start:], options)
            else:
                self.unsupported.add(path)
        for path, reason in listing.passed_over.items():
            if path not in self.roots:
                self._report.warn(path[name_start:], f"{reason}; to read it, ingest it by name")
        for folder, reason in listing.unlistable.items():
            self._report.fail(folder[name_start:], f"cannot be listed ({reason}), so its passages are kept")
        emptied = set()
        for path in self._stored_within(root):
            above = ancestors(path, below=root) if path not in self.found else None
            if (
                above is None
                or root in listing.unlistable
                or any(each in listing.unlistable for each in above)
            ):
                continue
            if any(each in self.roots for each in above) and Path(path).exists():
                continue  # a hidden file or folder that was ingested by name is not this walk's to delete
            if folder := self._unmounted_folder(path, root, listing):
                emptied.add(folder)
            else:
                self._delete(path)
        for folder in sorted(emptied):
            self._report.fail(folder, _EMPTY)

    def _unmounted_folder(self, path: str, root: str, listing: Listing) -> str:
        """The empty folder that explains why a file is missing, if there is one."""
        if root in listing.empty_folders and path not in self.roots:
            return root
        inner = (folder for folder in ancestors(path, below=root) if folder in listing.empty_folders)
        return next((folder for folder in inner if was_on_another_disk(self._stored[path], folder)), "")

    def _follow_moves(self, roots: Sequence[str], listings: dict[str, Listing]) -> dict[str, str]:
        """Give the sources of each renamed root their new paths, which spares reading them again."""
        named = {root for root in roots if root not in listings and not is_url(root)}
        present = (*named, *(path for listing in listings.values() for path in listing.files))
        new_files = sorted({path for path in present if path not in self._stored})
        vanished = {
            root: [self._stored[path] for path in self._stored_within(root)]
            for root in (self.roots if new_files else ())
            if not is_url(root) and (not os.path.exists(root) or is_empty_folder(root))  # noqa: PTH110
        }
        moves = find_moves(vanished, new_files, named)
        for old_root, new_root in moves.items():
            self._move(old_root, new_root, vanished[old_root])
        self._sorted_paths = sorted(self._stored) if moves else self._sorted_paths
        return moves

    def _move(self, old_root: str, new_root: str, sources: list[StoredSource]) -> None:
        for source in sources:
            if source.path not in self._stored or old_root not in ancestors(source.path):
                continue  # it has moved with a root around this one
            path = new_root + source.path.removeprefix(old_root)
            if path in self._stored:
                self._delete(source.path)
                continue
            del self._stored[source.path]
            if Path(path).name != Path(source.path).name:  # which may be its title
                source.stamp = source.digest = ""
            source.path, source.name = path, path[_name_start(new_root) :]
            self._stored[path] = source
            self._writer.save_source(source)
        self._writer.delete_root(old_root)
        options = self.roots.pop(old_root)
        self._writer.save_root(new_root, self.roots.setdefault(new_root, options))
        self._report.warn(old_root, f"has moved to {new_root}, and is now cited from there")

    def _stored_within(self, root: str) -> list[str]:
        """Found by bisection, so that a refresh takes time in proportion to the number of roots."""
        folder, paths = root.rstrip(os.sep), self._sorted_paths
        first, end = (bisect_left(paths, folder + mark) for mark in (os.sep, chr(ord(os.sep) + 1)))
        return [path for path in (root, *paths[first:end]) if path in self._stored]

    def _queue(self, path: str, name: str, options: str) -> bool:
        if not path.isascii() and path != path.encode(errors="replace").decode():
            self._report.fail(name, "its name is not valid UTF-8; rename it")
            return False
        self.found.setdefault(path, self._stored.get(path) or StoredSource(None, path, name, options))
        return True

    def _delete(self, path: str) -> None:
        self._writer.delete_source(self._stored.pop(path))
        self._report.removed += 1


def _name_start(root: str) -> int:
    """Citations name a file from its root's own name onwards."""
    return len(str(Path(root).parent).rstrip(os.sep)) + 1
