"""Finding the files in a folder."""

import os
from dataclasses import dataclass, field

from knowledge.paths import canonical, is_within
from knowledge.search.index import INDEX_FOLDER
from knowledge.storage.database import DATABASE_NAME

# Hidden files, and the lock files that Office leaves beside an open document.
_SKIPPED_PREFIXES = (".", "~$")
_SKIPPED_FOLDERS = ("__MACOSX", "__pycache__", "node_modules", INDEX_FOLDER)


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    linked_folders: list[str] = field(default_factory=list)
    unlistable: dict[str, str] = field(default_factory=dict)  # folder: why


def list_files(root: str, knowledge_base: str) -> Listing:
    """Every visible file under `root`, in order. Knowledge bases in it are skipped."""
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
            if entry.is_symlink():
                _add_link(listing, entry.path, root)
            elif not entry.is_dir():
                listing.files.append(entry.path)
            elif entry.name not in _SKIPPED_FOLDERS:
                pending.append(entry.path)
    listing.files.sort()
    return listing


def _add_link(listing: Listing, link: str, root: str) -> None:
    """Links to folders are not followed, since they may loop; nor are links to what the walk finds anyway."""
    target = canonical(link)
    if is_within(target, root) and f"{os.sep}." not in target[len(root) :]:
        return
    (listing.linked_folders if os.path.isdir(target) else listing.files).append(link)  # noqa: PTH112
