"""Finding the files in a folder."""

import os
from dataclasses import dataclass, field

from knowledge.store import DATABASE_NAME

# Hidden files, and the lock files that Office leaves beside an open document.
_SKIPPED_PREFIXES = (".", "~$")
_SKIPPED_FOLDERS = ("__MACOSX", "__pycache__", "node_modules")


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    unlistable: dict[str, str] = field(default_factory=dict)  # folder: why


def list_files(root: str, knowledge_base: str) -> Listing:
    """Every visible file under `root`, in order. Links to folders and other knowledge bases are skipped."""
    listing = Listing()
    pending = [root]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(folder) as scan:
                entries = [entry for entry in scan if not entry.name.startswith(_SKIPPED_PREFIXES)]
        except OSError as error:
            listing.unlistable[folder] = error.strerror or str(error)
            continue
        holds_database = any(entry.name == DATABASE_NAME for entry in entries)
        if folder != root and (folder == knowledge_base or holds_database):
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                listing.files.append(entry.path)
            elif entry.name not in _SKIPPED_FOLDERS:
                pending.append(entry.path)
    listing.files.sort()
    return listing
