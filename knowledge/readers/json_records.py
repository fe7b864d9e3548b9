"""The objects in JSON and JSON Lines, each with its line."""

import functools
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

from knowledge.errors import UserError

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_TEXT_KEYS = {"text", "content", "body", "messages"}
_DECODER = json.JSONDecoder(strict=False)
_OBJECT = object()
_SKIMMER = json.JSONDecoder(strict=False, object_hook=lambda _: _OBJECT)  # checks a value without keeping it


@dataclass(slots=True)
class Record:
    """One row or object. Keys are trimmed and case-folded; a record with an `error` has no fields."""

    line: int
    fields: dict[str, Any]
    error: str | None = None
    written: dict[str, Any] | None = field(default=None, compare=False)  # a JSON object, with its own keys


# A list's key and its records. None stands for the other fields of the object around the lists.
Group = tuple[str | None, Iterator[Record]]


@functools.lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    return name.strip().casefold()


def json_lines(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        try:
            yield _record(number, orjson.loads(line))
        except orjson.JSONDecodeError:
            if line := line.strip().lstrip("\ufeff"):
                yield _lenient_record(number, line)


def _lenient_record(number: int, line: str) -> Record:
    """Python's own parser also takes what Python writes: NaN, and halves of emoji."""
    if _UNDECODED_BYTE.search(line):
        return Record(number, {}, "has bytes that are not text; if many lines do, pass --encoding")
    try:
        return _record(number, json.loads(line.removesuffix(","), strict=False))
    except (ValueError, RecursionError) as error:
        return Record(number, {}, f"is not valid JSON ({getattr(error, 'msg', 'nested too deeply')})")


def _record(line: int, value: Any) -> Record:
    if isinstance(value, dict):
        return Record(line, {field_key(key): item for key, item in value.items()}, None, value)
    if isinstance(value, str):
        return Record(line, {"text": value})
    return Record(line, {}, "is not a JSON object")


def json_groups(text: str) -> list[Group]:
    """An array's records, those of each array in an envelope such as {"articles": [...]}, or the one."""
    try:
        _SKIMMER.decode(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" or not text.strip():
            return [("", json_lines(io.StringIO(text)))]
        raise UserError(f"line {error.lineno} is not valid JSON ({error.msg})") from None
    except RecursionError:
        raise UserError("is nested too deeply to be read") from None
    start = _next_value(text, 0)
    if text[start] == "[":
        return [("", _items(text, start))]
    members = list(_members(text, start)) if text[start] == "{" else []
    lists = {key: at for key, at in members if text[at] == "[" and text[_next_value(text, at + 1)] == "{"}
    if _TEXT_KEYS.isdisjoint(field_key(key) for key, _ in members):
        if lists:
            rest = {key: _DECODER.raw_decode(text, at)[0] for key, at in members if key not in lists}
            return [*((key, _items(text, at)) for key, at in lists.items()), (None, iter([_record(1, rest)]))]
        if len(members) > 1 and all(text[at] == "{" for _, at in members):
            return [("", _keyed_items(text, members))]
    return [("", iter([_record(1, _DECODER.decode(text))]))]


def _next_value(text: str, position: int) -> int:
    return _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]


def _members(text: str, start: int) -> Iterator[tuple[str, int]]:
    """Each key of the object at `start`, and where its value is."""
    position = start + 1
    while text[position := _next_value(text, position)] != "}":
        key, position = _DECODER.raw_decode(text, position)
        yield key, (position := _next_value(text, position))
        position = _SKIMMER.raw_decode(text, position)[1]


def _items(text: str, start: int) -> Iterator[Record]:
    line, counted_to, position = 1, 0, start + 1
    while text[position := _next_value(text, position)] != "]":
        line, counted_to = line + text.count("\n", counted_to, position), position
        item, position = _DECODER.raw_decode(text, position)
        yield _record(line, item)


def _keyed_items(text: str, members: list[tuple[str, int]]) -> Iterator[Record]:
    """The objects of {"oak": {...}, "elm": {...}}, each with its key as a field."""
    line, counted_to = 1, 0
    for key, position in members:
        line, counted_to = line + text.count("\n", counted_to, position), position
        item = _DECODER.raw_decode(text, position)[0]
        yield _record(line, {"entry" if "key" in item else "key": key} | item)
