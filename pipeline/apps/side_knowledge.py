"""Knowledge bases that stay apart from the user's own: the demo, and one that lasts for a single chat."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from knowledge import data_home, private_data_home
from pipeline.api import Groundchat

DEMO_DOCUMENTS = Path(__file__).parent / "demo"
DEMO_QUESTIONS = ("Who was Mara Voss?", "When does the bridge reopen?", "What do otters eat?")
_SCRATCH = "scratch"


def open_demo(groundchat: Groundchat) -> Groundchat:
    """A handbook and news from an invented town, with the models of `groundchat`."""
    # A folder for each installation, or a second one would add its own copy of every document.
    demo = groundchat.open(
        private_data_home() / "demo" / hashlib.sha256(bytes(DEMO_DOCUMENTS)).hexdigest()[:12]
    )
    demo.directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(demo.directory.with_suffix(".lock")):  # commands that start together wait their turn
        demo.ingest(DEMO_DOCUMENTS)
    return demo


@contextmanager
def open_scratch(groundchat: Groundchat) -> Iterator[Groundchat]:
    """An empty knowledge base that is deleted afterwards, with the models of `groundchat`."""
    folder = private_data_home() / _SCRATCH / uuid.uuid4().hex
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(folder.with_suffix(".lock")), groundchat.open(folder) as scratch:
            yield scratch
    finally:
        _remove_unless_in_use(folder)


def remove_abandoned_scratch() -> None:
    """Delete what killed chats have left."""
    for folder in (data_home() / _SCRATCH).glob("*/"):
        _remove_unless_in_use(folder)


def _remove_unless_in_use(folder: Path) -> None:
    lock = folder.with_suffix(".lock")
    with suppress(Timeout):
        with FileLock(lock, timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
        lock.unlink(missing_ok=True)
