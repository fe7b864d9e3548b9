"""Finding the files in a folder."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from knowledge import readers
from knowledge.paths import canonical, is_within
from knowledge.search.index import INDEX_FOLDER
from knowledge.storage.database import DATABASE_NAME

# Hidden files, and the lock files that Office leaves beside an open document.
_SKIPPED_PREFIXES = (".", "~$")
_SKIPPED_FOLDERS = (
    "__MACOSX",
    "__pycache__",
    "node_modules",
    "bower_components",
    "site-packages",
    INDEX_FOLDER,
)
_MARKS_OF_SKIPPED_FOLDERS = (DATABASE_NAME, "pyvenv.cfg", "CACHEDIR.TAG")
# These lose only their source code, since a folder of contracts may be called "vendor" too.
_BORROWED_OR_BUILT = frozenset(
    [
        "vendor",
        "vendored",
        "third_party",
        "third-party",
        "deps",
        "pods",
        "build",
        "_build",
        "dist",
        "target",
        "obj",
    ]
)
_BUILT_FILE = re.compile(r"[.-](?:min|bundle)\.\w+$")
_SECRET_FILE = re.compile(
    r"(?:^|[._-])(?:secrets?|credentials?|creds|(?:api|private)[_-]?keys?|service[_-]?account|passwords)(?:[._-]|$)"
    r"|^(?:wp-config\.php|local_settings\.py|token\.json)$|\.(?:env|tfvars)$",
    re.IGNORECASE,
)


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    empty_folders: set[str] = field(default_factory=set)  # with nothing visible in them
    passed_over: dict[str, str] = field(default_factory=dict)  # path: why
    unlistable: dict[str, str] = field(default_factory=dict)  # folder: why


def list_files(root: str, knowledge_base: str) -> Listing:
    """Every visible file under `root`, in order, but for knowledge bases, caches and others' code."""
    listing = Listing()
    pending = [(root, True)]
    while pending:
        folder, code_is_own = pending.pop()
        try:
            entries = _visible_entries(folder)
        except OSError as error:
            listing.unlistable[folder] = error.strerror or str(error)
            continue
        is_marked = any(entry.name in _MARKS_OF_SKIPPED_FOLDERS for entry in entries)
        if folder != root and (folder == knowledge_base or is_marked):
            continue
        if not entries:
            listing.empty_folders.add(folder)
        for entry in entries:
            if entry.is_symlink() and _is_found_anyway(entry.path, root):
                continue
            is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # noqa: PTH112
            if not is_folder:
                _add_file(listing, entry, code_is_own=code_is_own)
            elif entry.is_symlink():  # not followed, since it may loop
                listing.passed_over[entry.path] = "is a link to a folder"
            elif entry.name not in _SKIPPED_FOLDERS:
                pending.append((entry.path, code_is_own and entry.name.lower() not in _BORROWED_OR_BUILT))
    listing.files.sort()
    if not listing.files and not listing.passed_over and not listing.unlistable:
        listing.empty_folders.add(root)
    return listing


def is_empty_folder(path: str | Path) -> bool:
    try:
        return not _visible_entries(path)
    except OSError:
        return False


def _visible_entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as scan:
        return [entry for entry in scan if not entry.name.startswith(_SKIPPED_PREFIXES)]


def _add_file(listing: Listing, entry: os.DirEntry[str], *, code_is_own: bool) -> None:
    is_code = readers.is_source_code(entry.name)
    if is_code and (not code_is_own or _BUILT_FILE.search(entry.name)):
        return
    if (is_code or entry.name.endswith(".json")) and _SECRET_FILE.search(entry.name):
        listing.passed_over[entry.path] = "may hold secrets"
    else:
        listing.files.append(entry.path)


def _is_found_anyway(link: str, root: str) -> bool:
    target = canonical(link)
    return is_within(target, root) and f"{os.sep}." not in target[len(root) :]
