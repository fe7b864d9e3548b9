"""Replies as the page shows them: blocks of plain text, so that it never parses markup."""

import datetime
import itertools
import re
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from dateutil import parser

from knowledge.blocks import LIST_ITEM
from knowledge.paths import is_url
from pipeline.apps.output import printable, printable_line
from pipeline.apps.server.talks import Talk
from pipeline.apps.terminal.display import source_label
from pipeline.apps.terminal.markdown import Line, reply_lines
from pipeline.conversation import Citation, Reply

Block = dict[str, Any]

_CANDIDATES_SHOWN = 6
_DATED_ITEM = re.compile(
    r"((?:\d{1,2} )?(?:[A-Z][a-z]+ )?(?:\d{1,2}, )?\d{4}(?:-\d\d){0,2}): (.+)", re.DOTALL
)
_TABLE_RULE = re.compile(r"[|\s:-]+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def talk_record(talk: Talk, first: int = 0) -> dict[str, Any]:
    turns = [turn_record(talk, number) for number in range(first, len(talk.conversation.turns))]
    return {"id": talk.id, "name": talk.name, "first": first, "turns": turns}


def turn_record(talk: Talk, number: int) -> dict[str, Any]:
    reply = talk.reply(number)
    blocks = blocks_of(reply.text)
    record = {
        "message": talk.conversation.turns[number].message,
        "text": printable(reply.text),
        "mode": reply.mode,
        "blocks": blocks,
        "chart": _chart(reply, blocks),
        "places": [place_record(place) for place in places_of(reply)],
        "warnings": reply.warnings,
    }
    if number not in talk.replies or reply.mode == "social":
        return record
    trace = asdict(reply.trace)
    trace |= {"candidates": trace["candidates"][:_CANDIDATES_SHOWN], "timings": dict(reply.timings_ms)}
    return record | {"why": trace}


def places_of(reply: Reply) -> tuple[Citation, ...]:
    return reply.citations or reply.nearest


def place_record(place: Citation) -> dict[str, Any]:
    file = place.source if is_url(place.source) else PurePath(place.source).name
    return {
        "title": printable_line(place.title if place.title not in ("", PurePath(file).stem) else file),
        "file": printable_line(file),
        "heading": printable_line(place.heading),
        "location": place.location,
        "date": place.date,
        "quote": printable(place.quote),
        "url": next((each for each in (place.url, place.source) if each and is_url(each)), None),
    }


def blocks_of(markdown: str) -> list[Block]:
    """Lists, fenced code and tables count. All else, such as `*` and `<b>`, is text."""
    return list(_blocks(list(reply_lines(markdown))))


def _blocks(lines: list[Line]) -> Iterator[Block]:
    kinds: list[str] = []
    for line in lines:
        kinds.append(_kind(line, kinds[-1] if kinds else ""))
    for kind, run in itertools.groupby(zip(kinds, lines, strict=True), key=lambda pair: pair[0]):
        texts = [line.text for _, line in run]
        if kind == "list":
            yield {"kind": kind, "items": list_items("\n".join(texts))}
        elif kind == "table" and len(texts) > 1 and _TABLE_RULE.fullmatch(texts[1]):
            columns, _, *rows = (_cells(text) for text in texts)
            yield {"kind": kind, "columns": columns, "rows": [{"cells": row} for row in rows]}
        elif kind:
            text = textwrap.dedent("\n".join(texts))
            yield {"kind": "code" if kind == "code" else "paragraph", "text": text}


def _kind(line: Line, before: str) -> str:
    if line.is_code or not line.text:
        return "code" if line.is_code else ""
    if LIST_ITEM.match(line.text) or (before == "list" and line.text.startswith(" ")):
        return "list"
    return "table" if line.text.startswith("|") else "paragraph"


def list_items(text: str) -> list[dict[str, Any]]:
    """Each keeps its own marker, since a quote may begin at step 4."""
    items: list[dict[str, Any]] = []
    for line in text.split("\n"):
        if item := LIST_ITEM.match(line):
            marker, indent = item[0].strip(), len(line) - len(line.lstrip())
            marker = marker if len(marker) > 1 else "•"
            items.append({"marker": marker, "indent": indent, "text": line[item.end() :]})
        else:
            items[-1]["text"] += f"\n{line.strip()}"
    return items


def _cells(line: str) -> list[str]:
    cells = _CELL_BORDER.split(line.removeprefix("|").removesuffix("|"))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _chart(reply: Reply, blocks: list[Block]) -> dict[str, Any] | None:
    items = [item["text"] for block in blocks for item in block.get("items", ())]
    events = [
        (match[1], match[2], day)
        for text in items
        if (match := _DATED_ITEM.match(text)) and (day := _day(match[1]))
    ]
    if reply.mode != "computed" and len({day for *_, day in events}) > 1:
        return {
            "kind": "timeline",
            "events": [{"date": date, "text": text, "day": day} for date, text, day in events],
        }
    return {"kind": "bars", "figures": reply.figures} if len(reply.figures) > 1 else None


def _day(date: str) -> int | None:
    try:
        return parser.parse(date, default=datetime.datetime(2000, 1, 1)).toordinal()
    except (ValueError, OverflowError):
        return None


def as_markdown(talk: Talk) -> str:
    """For export. Outside code, nothing that a document says can become a tag, link or picture."""
    parts = [f"# {_inert(talk.name or 'Conversation')}"]
    for turn in talk.conversation.turns:
        parts.append(f"## {_inert(printable_line(turn.message))}")
        for is_code, lines in itertools.groupby(reply_lines(turn.reply), key=lambda line: line.is_code):
            text = "\n".join(line.text for line in lines).strip("\n")
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            parts.append(f"{fence}\n{text}\n{fence}" if is_code else _inert(text))
        parts.append(
            "\n".join(
                f"> {number}. {_inert(f'“{printable_line(each.quote)}” ({source_label(each)})')}"
                for number, each in enumerate(turn.citations, start=1)
            )
        )
    return "\n\n".join(filter(None, parts)) + "\n"


def _inert(text: str) -> str:
    return re.sub(r"[\\<\[]", r"\\\g<0>", text)
