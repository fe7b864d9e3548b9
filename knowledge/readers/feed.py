"""RSS and Atom: a document for each item."""

import io
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import feedparser

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers import UnsupportedFile, extension
from knowledge.readers.markup import add_tree, parse_html, plain_text
from knowledge.readers.outline import Outline


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    charset = f"; charset={reading.options.encoding}" if reading.options.encoding else ""
    headers = {"content-type": f"application/xml{charset}"}
    # Given a string, feedparser would open it as a path or URL.
    feed = feedparser.parse(io.BytesIO(path.read_bytes()), response_headers=headers, sanitize_html=False)
    if not feed.get("version"):
        error = UnsupportedFile if extension(path) == ".xml" else UserError
        raise error("is not an RSS or Atom feed, and other XML is not read")
    if feed.bozo and not feed.entries:
        raise UserError(f"is a damaged feed ({feed.bozo_exception})")
    keys = set()
    for entry in feed.entries:
        item = _item(entry, reading.url)
        if item.feed_key in keys:  # some feeds give all their items one link
            item.feed_key = f"{item.feed_key} {item.title}"
        keys.add(item.feed_key)
        yield item


def _item(entry: Any, feed_url: str | None) -> Document:
    title = _title(entry.get("title_detail", {}))
    bodies = [*entry.get("content", ()), entry.get("summary_detail", {})]
    body = max(bodies, key=lambda candidate: len(candidate.get("value", "")))
    outline = Outline()
    if _is_html(body):
        add_tree(outline, parse_html(body["value"]))
    else:
        outline.paragraph(body.get("value", ""))
    if not outline.blocks():
        outline.paragraph(title)
    moment = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    date = time.strftime("%Y-%m-%d", moment).zfill(10) if moment else None
    link = urljoin(feed_url or "", entry["link"]) if entry.get("link") else None
    key = entry.get("id") or link or f"{date} {title or body.get('value', '')[:200]}"
    return Document(outline.blocks(), title, date, link, doc_id=key, feed_key=key)


def _title(detail: Mapping[str, str]) -> str:
    return (
        plain_text(parse_html(detail["value"]))
        if _is_html(detail)
        else " ".join(detail.get("value", "").split())
    )


def _is_html(detail: Mapping[str, str]) -> bool:
    return "html" in detail.get("type", "")
