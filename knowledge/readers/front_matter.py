"""The properties at the top of a Markdown file, in YAML or TOML."""

import contextlib
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n((?=\S).*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_SETTING = re.compile(r"([\w-][\w -]*): +(.*)")
_MAX_CHARACTERS = 100_000


class Property(NamedTuple):
    name: str
    value: str
    line: int


def split_front_matter(text: str) -> tuple[list[Property], str]:
    """The properties, and the text with blank lines in their place."""
    match = _FRONT_MATTER.match(text, 0, _MAX_CHARACTERS)
    properties = _properties(match[2], is_toml=match[1] == "+++") if match else []
    if not match or not properties:
        return [], text  # it opens with a rule
    return properties, "\n" * match[0].count("\n") + text[match.end() :]


def _properties(source: str, *, is_toml: bool) -> list[Property]:
    lines = source.split("\n")
    if any(line.startswith("#") and not below for line, below in zip(lines, lines[1:-1], strict=False)):
        return []  # a heading, which YAML would take for a comment
    settings: Any = None
    with contextlib.suppress(yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        # BaseLoader builds nothing but strings and containers, so 1.10 and 007 stay as written.
        settings = tomllib.loads(source) if is_toml else yaml.load(source, yaml.BaseLoader)
    if settings is None:  # such as a title with a colon and no quotes
        matches = [_SETTING.fullmatch(line) for line in lines if line]
        settings = {match[1]: match[2].strip("\"'") for match in matches if match} if all(matches) else None
    if not isinstance(settings, dict):
        return []
    first_lines = {re.split("[:=]", line)[0].strip(): n for n, line in reversed(list(enumerate(lines, 2)))}
    return [
        Property(name, ", ".join(filter(None, _values(value, set()))), first_lines.get(name, 2))
        for name, value in settings.items()
    ]


def _values(value: Any, seen: set[int]) -> Iterator[str]:
    if not isinstance(value, dict | list):
        yield " ".join(str(value).split())
    elif id(value) not in seen:  # YAML's aliases can repeat a list without end
        seen.add(id(value))
        for name, inner in value.items() if isinstance(value, dict) else (("", one) for one in value):
            yield from (f"{name} {text}".strip() for text in _values(inner, seen))
