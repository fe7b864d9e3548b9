"""Which knowledge base a conversation draws on: the named one, the user's own, or the demo."""

import hashlib
from pathlib import Path

from filelock import FileLock

from knowledge import KnowledgeBase, data_home, default_directory, ingest
from pipeline.apps.terminal.library import tell_of_undated
from pipeline.apps.terminal.output import tell
from pipeline.settings import Settings

DEMO_DOCUMENTS = Path(__file__).parent / "demo"


def choose_knowledge(directory: Path | None, settings: Settings) -> KnowledgeBase | None:
    """The knowledge base to answer from, which may be empty; None when the settings want none."""
    if not settings.use_knowledge:
        return None
    base = KnowledgeBase(directory or default_directory())
    if directory is None and not settings.filters.sources and not len(base):
        base.close()
        base = _open_demo()
        tell("This is the demo, and all fiction: a handbook and news from an invented town.")
        tell("To use your own documents, run `groundchat ingest PATH`.")
    if len(base):
        tell_of_undated(base, settings.filters)  # and refuses an unknown --source, before any model loads
    return base


def is_demo(base: KnowledgeBase | None) -> bool:
    return base is not None and base.directory == _demo_directory()


def _demo_directory() -> Path:
    # A folder for each installation, or a second one would add its own copy of every document.
    return (data_home() / "demo" / hashlib.sha256(bytes(DEMO_DOCUMENTS)).hexdigest()[:12]).absolute()


def _open_demo() -> KnowledgeBase:
    directory = _demo_directory()
    directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(directory.with_suffix(".lock")):  # commands that start together wait their turn
        ingest([DEMO_DOCUMENTS], directory)
    return KnowledgeBase(directory)
