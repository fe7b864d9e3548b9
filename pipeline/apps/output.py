"""Keeping other people's text from acting on a terminal."""

import json
import re
import sys
from collections.abc import Mapping
from typing import Any

from knowledge.errors import UserError

_ESCAPE_SEQUENCES = re.compile(
    r"""
    (?:\x1b\[|\x9b) [0-?]* [ -/]* [@-~]                       # colours and cursor movement
    | (?:\x1b[]PX^_]|[\x90\x98\x9d-\x9f])                     # titles, links and the clipboard...
      [^\x00-\x1f\x80-\x9f]* (?:\x07|\x1b\\|\x9c)             # ...only if closed, or real text would go too
    | \x1b [ -/]* [0-~]
    """,
    re.VERBOSE,
)
_LINE_BREAKS = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
# Controls, bidirectional overrides and lone surrogates. Joiners stay: emoji and Persian need them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without terminal escapes or control characters. Tabs and line breaks stay."""
    return _CONTROLS.sub("", _LINE_BREAKS.sub("\n", _ESCAPE_SEQUENCES.sub("", text)))


def printable_line(text: str) -> str:
    """Printable text on a single line, for output that promises a record per line."""
    return " ".join(printable(text).split())


def json_line(record: Mapping[str, Any]) -> str:
    """A record as one line of readable JSON. What could act on a terminal is escaped, so nothing is lost."""
    line = json.dumps(record, ensure_ascii=False, default=str)
    for unsafe in (_CONTROLS, _LINE_BREAKS):
        line = unsafe.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
    return line


def tell(message: str) -> None:
    """Say something that is not a result, on one line of standard error."""
    print(printable_line(message), file=sys.stderr)


def explain(error: Exception) -> str:
    """The cause of a failure, for someone who will not see its traceback."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
