"""Naming sources: one spelling for each file or URL, and finding them again from what users type."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from knowledge.errors import UserError

_CREDENTIALS = re.compile(r"^(https?://)[^/?#]*@", re.IGNORECASE)


def is_url(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def without_credentials(path: str) -> str:
    """A URL without its `user:password@`, for whatever others may get to see. Any other text is unchanged."""
    return _CREDENTIALS.sub(r"\1", path) if "@" in path else path


def as_sources(given: str | Path | Iterable[str | Path]) -> tuple[str | Path, ...]:
    """One path or several. Iterating over the string "./" would name the root of the file system."""
    return (given,) if isinstance(given, str | Path) else tuple(given)


def canonical(given: str | Path) -> str:
    """The same string for `docs`, `./docs/` and the absolute path."""
    if is_url(str(given)):
        return str(given).partition("#")[0]
    return os.path.realpath(os.path.expanduser(given))  # noqa: PTH111 (Path.expanduser raises on "~$a.docx")


def is_within(path: str, root: str) -> bool:
    """Whether `path` is `root`, or a file somewhere in the folder `root`."""
    return path == root or (not is_url(root) and path.startswith(root.rstrip(os.sep) + os.sep))


def matching_paths(given: str | Path, stored: Iterable[str]) -> list[str]:
    """The stored paths that the user means by a path, a folder, a URL, or a name from a citation."""
    stored = list(stored)
    root, tail = canonical(given), f"{os.sep}{Path(given)}{os.sep}"
    matches = [path for path in stored if is_within(path, root) or without_credentials(path) == root]
    matches = matches or [path for path in stored if tail in path + os.sep]
    if not matches or not str(given):
        raise UserError(f"Nothing in the knowledge base comes from {given}; see `groundchat kb list`.")
    return matches
