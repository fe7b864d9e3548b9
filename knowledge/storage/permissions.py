"""Keeping a knowledge base from the machine's other accounts."""

import contextlib
from pathlib import Path

from knowledge.home import data_home, make_private
from knowledge.search.index import INDEX_FOLDER

_OWN_NAMES = ("knowledge.sqlite", "knowledge.roots", "writer.lock", INDEX_FOLDER)


def make_folder(directory: Path) -> None:
    if directory.absolute().is_relative_to(data_home().absolute()):
        data_home().mkdir(mode=0o700, parents=True, exist_ok=True)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)


def protect(directory: Path) -> None:
    """For a new knowledge base, or an older one, which was made readable by all. Later sharing is left alone.

    A folder that also holds the user's own files keeps its permissions.
    """
    with contextlib.suppress(OSError):
        entries = list(directory.iterdir())
        own = [entry for entry in entries if entry.name.startswith(_OWN_NAMES)]
        if len(own) == len(entries):
            own.append(directory)
        if directory.absolute().is_relative_to(data_home().absolute()):
            own.append(data_home())
        for path in own:
            make_private(path)
