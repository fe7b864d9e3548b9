"""Keeping a knowledge base up to date in the background: files as they change, and URLs on a timer."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from knowledge import IngestReport, Progress, UserError
from knowledge.paths import ancestors, is_url, is_within
from knowledge.storage.writer import KnowledgeBaseBusy
from pipeline.api import Groundchat

URL_SECONDS = 15 * 60

_TICK_MS = 250
_RETRY_SECONDS = 30

OnProgress = Callable[[Progress], None]
Change = Callable[[OnProgress], IngestReport]


class _Stopped(BaseException):
    """Ends an ingest early. No reader mistakes it for a fault of its file."""


class Watcher:
    """Watches until `close`, and tells each failure once.

    An app that makes changes of its own passes `apply`, to have them take turns.
    """

    def __init__(
        self,
        groundchat: Groundchat,
        tell: Callable[[str], None],
        apply: Callable[[Change], IngestReport] | None = None,
    ) -> None:
        self._groundchat = groundchat
        self._tell = tell
        self._apply = apply or (lambda change: change(lambda _: None))
        self._own_folder = str(groundchat.directory.resolve())
        self._pending: set[str] = set()
        self._urls_due = 0.0
        self._told: set[str] = set()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(timeout=3)  # a slow download is left behind: the store survives that

    def _run(self) -> None:
        with contextlib.suppress(_Stopped):
            while not self._stop.is_set():
                try:
                    self._follow(self._roots())
                except Exception as error:  # such as the system's limit on watches
                    self._tell_once(f"--watch: {error}")
                    self._stop.wait(_RETRY_SECONDS)

    def _roots(self) -> dict[str, bool]:
        """Each root, and whether it is a folder just now."""
        roots = self._groundchat.knowledge_base.roots()
        return {
            root: not is_url(root) and Path(root).is_dir()
            for root in roots
            if not is_within(root, self._own_folder)
        }

    def _follow(self, roots: dict[str, bool]) -> None:
        """Returns when the roots have changed, so that other folders need watching."""
        local = {root for root in roots if not is_url(root)}
        folders = {root for root in local if roots[root]}
        # Editors save by replacing a file, which a watch on the file itself would not survive.
        parents = {str(Path(root).parent) for root in local - folders if Path(root).parent.is_dir()}
        self._pending |= local  # whatever changed while nothing watched
        for changes in zip(self._events(folders, True), self._events(parents, False), strict=False):
            if self._stop.is_set():
                return
            for path in itertools.chain(*changes):
                self._pending.update(self._roots_over(path, local))
            if time.monotonic() >= self._urls_due:
                self._pending |= roots.keys() - local
                self._urls_due = time.monotonic() + URL_SECONDS
            if self._pending:
                with contextlib.suppress(KnowledgeBaseBusy):  # they stay pending
                    self._report(self._apply(self._update))
            if self._roots() != roots:
                return
            if not local:
                self._stop.wait(_TICK_MS / 1000)

    def _events(self, folders: set[str], recursive: bool) -> Iterator[list[str]]:
        """The paths that changed, or none after a quiet tick."""
        import watchfiles

        if not folders:
            return itertools.repeat([])
        batches = watchfiles.watch(
            *folders,
            watch_filter=None,
            step=100,
            stop_event=self._stop,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            recursive=recursive,
            ignore_permission_denied=True,
        )
        return ([path for _, path in batch] for batch in batches)

    def _roots_over(self, path: str, roots: set[str]) -> list[str]:
        """The roots whose ingest would see this path: it skips what is hidden, and the store itself."""
        if is_within(path, self._own_folder):
            return []
        return [
            root
            for root in roots.intersection(ancestors(path))
            if not any(part.startswith(".") for part in Path(path).relative_to(root).parts)
        ]

    def _update(self, progress: OnProgress) -> IngestReport:
        def step(position: Progress) -> None:
            if self._stop.is_set():
                raise _Stopped
            progress(position)

        roots = self._pending.intersection(self._roots())  # what the user has removed since must stay out
        report = IngestReport()
        try:
            if not all(is_url(root) or Path(root).exists() for root in roots):
                report = self._groundchat.refresh(progress=step)  # which tells deleted from unplugged
            elif roots:
                report = self._groundchat.ingest(*sorted(roots), progress=step)
        except KnowledgeBaseBusy:
            raise
        except (UserError, OSError) as error:
            self._tell_once(f"--watch: {error}")
        self._pending.clear()
        return report

    def _report(self, report: IngestReport) -> None:
        for source, message in report.failures:
            self._tell_once(f"failed: {source}: {message}")

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._tell(message)
