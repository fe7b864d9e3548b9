"""Naming sources: one spelling for each file or URL, and finding them again from what users type."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from knowledge.errors import UserError

# Spaces may be part of a password only where the whole text is an address.
_CREDENTIALS = re.compile(r"^([a-z]+://)[^/?#\s:]*:[^/?#]*@|(://)[^/?#\s]*@", re.IGNORECASE)
_PARAMETER = re.compile(r"([?&;#])([\w.%\[\]-]+)=([^&;#\s]*[^&;#\s:,.)])")
_SECRET_NAME = re.compile(
    r"token|secret|passw|credential|signature|session|authoriz|(?:api|access|auth|private|app|user)_?key"
    r"|(?:^|[_.-])(?:key|auth|sig|pass|pwd?|jwt|sid|ticket|hmac|phpsessid|appid|code)$",
    re.IGNORECASE,
)
_WEB_TOKEN = re.compile(r"eyJ[\w-]+\.[\w-]+\.")


def is_url(path: str) -> bool:
    return path[:8].lower().startswith(("http://", "https://"))


def without_credentials(text: str) -> str:
    """The text with no `user:password@` and no `?token=` value in its URLs, for whatever is shown."""
    if "://" not in text:
        return text
    return _PARAMETER.sub(_hidden_if_secret, _CREDENTIALS.sub(r"\1\2", text))


def _hidden_if_secret(parameter: re.Match[str]) -> str:
    mark, name, value = parameter.groups()
    return f"{mark}{name}=hidden" if _SECRET_NAME.search(name) or _WEB_TOKEN.match(value) else parameter[0]


def check_url(url: str) -> None:
    """Refuse, without repeating it, a URL in which a password cannot be told from the host."""
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise UserError(
            "A URL has no valid host and port, so nothing was changed. In a password, write / ? # [ and ] as "
            "%2F %3F %23 %5B and %5D."
        ) from None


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


def ancestors(path: str, below: str = "") -> list[str]:
    """The path and each folder above it, innermost first, leaving out `below` and what lies above that."""
    found = []
    while len(path) > len(below):
        found.append(path)
        path = path.rpartition(os.sep)[0]
    return found


def matching_paths(given: str | Path, stored: Iterable[str]) -> list[str]:
    """The stored paths that the user means by a path, a folder, a URL, or a name from a citation."""
    stored = list(stored)
    root, tail = canonical(given), f"{os.sep}{Path(given)}{os.sep}"
    matches = [path for path in stored if is_within(path, root)]
    matches = matches or [path for path in stored if without_credentials(path) == root]
    matches = matches or [path for path in stored if tail in path + os.sep]
    if not matches or not str(given):
        shown = without_credentials(str(given))
        raise UserError(f"Nothing in the knowledge base comes from {shown}; see `groundchat kb list`.")
    return matches
