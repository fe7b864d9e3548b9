"""RSS and Atom: a document for each item."""

import hashlib
import io
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import feedparser

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers import UnsupportedFile, extension
from knowledge.readers.decoding import decode_markup
from knowledge.readers.markup import add_tree, parse_html, plain_text
from knowledge.readers.outline import Outline


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    refusal = UnsupportedFile if extension(path) == ".xml" else UserError
    try:
        content = decode_markup(path.read_bytes(), reading.options.encoding).encode()
    except UserError as error:
        raise refusal(str(error)) from None
    headers = {"content-type": "application/xml; charset=utf-8"}
    # Given a string, feedparser would open it as a path or URL.
    feed = feedparser.parse(
        io.BytesIO(content), response_headers=headers, sanitize_html=False, resolve_relative_uris=False
    )
    if not feed.get("version"):
        raise refusal("is not an RSS or Atom feed, and other XML is not read")
    if feed.bozo and not feed.entries:
        raise UserError(f"is a damaged feed ({feed.bozo_exception})")
    items = [_item(entry, reading.url) for entry in feed.entries]
    # Some feeds give all their items one link, and some one title too. What tells them apart then must not
    # depend on their order, since each new item pushes the others down.
    _tell_apart(
        items,
        [f"{_moment(entry) or ''} {item.title}" for entry, item in zip(feed.entries, items, strict=True)],
    )
    _tell_apart(items, [_digest(item) for item in items])
    yield from items


def _tell_apart(items: list[Document], marks: list[str]) -> None:
    counts = Counter(item.feed_key for item in items)
    for item, mark in zip(items, marks, strict=True):
        if counts[item.feed_key] > 1:
            item.feed_key = f"{item.feed_key} {mark}"


def _digest(item: Document) -> str:
    return hashlib.sha256(repr([block.text for block in item.blocks]).encode()).hexdigest()[:16]


def _moment(entry: Any) -> str | None:
    parsed = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    return time.strftime("%Y-%m-%d %H:%M:%S", parsed).zfill(19) if parsed else None


def _item(entry: Any, feed_url: str | None) -> Document:
    title = _title(entry.get("title_detail", {}))
    bodies = [*entry.get("content", ()), entry.get("summary_detail", {})]
    body = max(bodies, key=lambda candidate: len(candidate.get("value", "")))
    outline = Outline()
    if _is_html(body):
        add_tree(outline, parse_html(body["value"]))
    else:
        outline.add("text", body.get("value", ""))
    if not outline.blocks():
        outline.paragraph(title)
    date = (_moment(entry) or "")[:10] or None
    link = urljoin(feed_url or "", entry["link"]) if entry.get("link") else None
    key = entry.get("id") or link or f"{date} {title or body.get('value', '')[:200]}"
    metadata = {"author": entry["author"]} if entry.get("author") else None
    return Document(outline.blocks(), title, date, link, doc_id=key, feed_key=key, metadata=metadata)


def _title(detail: Mapping[str, str]) -> str:
    return (
        plain_text(parse_html(detail["value"]))
        if _is_html(detail)
        else " ".join(detail.get("value", "").split())
    )


def _is_html(detail: Mapping[str, str]) -> bool:
    return "html" in detail.get("type", "")
