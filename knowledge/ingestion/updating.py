"""Bringing one source up to date: is it changed, what does it say now, and what went wrong."""

import dataclasses
import hashlib
import itertools
import os
import stat
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

import orjson

from knowledge import readers
from knowledge.documents import Block, Document, ReadContext, ReadOptions
from knowledge.errors import UserError
from knowledge.ingestion.report import HOW_TO_FORGET
from knowledge.paths import is_url
from knowledge.storage.writer import StoredSource, Writer

_CLOCK_TICK_NS = 2_000_000_000  # the coarsest file times in use (FAT)


def update_source(writer: Writer, source: StoredSource) -> bool:
    """Read the source again if it may have changed, and say whether its passages did.

    What went wrong is left in the source's notes, so that later runs can repeat it without reading.
    """
    try:
        return _update_url(writer, source) if is_url(source.path) else _update_file(writer, source)
    except UserError as error:
        # Whatever kept it from being fetched or opened may pass, so the next run tries again.
        source.stamp = source.digest = ""
        _save_failure(writer, source, error)
        return False


def was_on_another_disk(source: StoredSource, folder: str) -> bool:
    """Whether a file that has gone from a folder lay on a disk that is no longer mounted there."""
    _, is_known, disk = source.stamp.rpartition("disk ")
    return bool(is_known) and disk != str(Path(folder).stat().st_dev)


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _update_file(writer: Writer, source: StoredSource) -> bool:
    try:
        status = os.stat(source.path)  # noqa: PTH116 (a Path for each unchanged file would double its cost)
        version = readers.reader_version(source.path)
        disk = f"disk {status.st_dev}"
        stamp = f"{version} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {disk}"
        if stamp == source.stamp:
            return False
        if not stat.S_ISREG(status.st_mode):
            raise UserError("is not a regular file; save its content to one")
        # A file written just now could change again without its times changing.
        source.stamp = disk if abs(time.time_ns() - status.st_mtime_ns) < _CLOCK_TICK_NS else stamp
        path = Path(source.path)
        readers.check_size(path, status.st_size)
        digest = _digest(path)
    except FileNotFoundError:
        writer.delete_parts(source)
        raise UserError("is a link to a file that does not exist") from None
    except OSError as error:
        raise UserError(f"cannot be opened: {error.strerror}") from error
    return _read(writer, source, path, digest)


def _update_url(writer: Writer, source: StoredSource) -> bool:
    from knowledge.ingestion.web import download

    # Ask "only if it has changed", unless its reader has improved since.
    name, version, conditions = orjson.loads(source.stamp) if source.stamp.startswith("[") else ("", "", {})
    with tempfile.TemporaryDirectory(prefix="groundchat-") as folder:
        page = download(
            source.path, Path(folder), conditions if version == readers.reader_version(name) else {}
        )
        if page is None:
            return False
        source.stamp = orjson.dumps(
            [page.path.name, readers.reader_version(page.path), page.conditions]
        ).decode()
        return _read(writer, source, page.path, _digest(page.path), page.charset)


def _read(writer: Writer, source: StoredSource, path: Path, digest: str, charset: str | None = None) -> bool:
    if digest == source.digest or source.id is None:
        writer.save_source(source)
    if digest == source.digest:
        return False
    source.digest = digest
    options = ReadOptions(**orjson.loads(source.options))
    options = dataclasses.replace(options, encoding=options.encoding or charset)
    reading = ReadContext(options, url=source.path if is_url(source.path) else None)
    reading.named = source.name in (source.path, path.name)
    reading.report_progress = writer.on_progress
    documents = readers.read_documents(path, reading)
    try:
        first = list(itertools.islice(documents, 1))
        if first and first[0].feed_key:
            changed = _add_feed_items(writer, source, itertools.chain(first, documents), reading)
        else:
            changed = writer.replace_part(source, itertools.chain(first, documents))
        if not writer.holds_passages(source):
            if reading.failures:
                raise UserError("; ".join(reading.failures[:3]))
            reading.warnings.append("has no text")
    except UserError as error:
        _save_failure(writer, source, error)
        return False
    notes = {"failures": reading.failure_messages(), "warnings": reading.warnings}
    source.notes = orjson.dumps({kind: found for kind, found in notes.items() if found}).decode()
    writer.save_source(source)
    return changed


def _add_feed_items(
    writer: Writer, source: StoredSource, items: Iterable[Document], reading: ReadContext
) -> bool:
    """Add new items and replace edited ones. Items that have left the feed stay."""
    stamps = writer.part_stamps(source)
    changed = "" in stamps and writer.replace_part(
        source, []
    )  # an error page once served in the feed's place
    for item in items:
        key, item.blocks = item.feed_key or "", list(item.blocks)
        teaser = hashlib.sha256(f"{readers.reader_version('feed.rss')} {item!r}".encode()).hexdigest()
        follow = reading.options.follow_links and is_url(item.url or "")
        stamp = f"{teaser} followed" if follow else teaser
        if stamps.get(key, "").startswith(stamp):
            continue
        if follow:
            article = None
            try:
                article = _with_article(item, reading.url)
            except UserError as error:
                reading.fail(f"only the teaser was read for {item.url}: {error}")
                source.stamp = source.digest = ""  # so that the next run tries again
                stamp = teaser
            if not article and stamps.get(key, "").endswith("followed"):
                continue  # the article that was read earlier says more than its teaser
            item = article or item
        changed |= writer.replace_part(source, [item], key, stamp)
    return changed


def _with_article(item: Document, feed_url: str | None) -> Document | None:
    """The item with the text of the page that it links to, unless that says less (a paywall, a video)."""
    from knowledge.ingestion.web import download

    with tempfile.TemporaryDirectory(prefix="groundchat-") as folder:
        page = download(item.url or "", Path(folder), linked_from=feed_url)
        reading = ReadContext(ReadOptions(encoding=page.charset if page else None), item.url)
        documents = readers.read_documents(page.path, reading) if page else iter(())
        found = [(list(document.blocks), document.date) for document in itertools.islice(documents, 2)]
    if len(found) != 1:
        return None
    ((blocks, date),) = found
    item.date = item.date or date
    return dataclasses.replace(item, blocks=blocks) if _length(blocks) > _length(item.blocks) else None


def _length(blocks: Iterable[Block]) -> int:
    return sum(len(block.text) for block in blocks)


def _save_failure(writer: Writer, source: StoredSource, error: UserError) -> None:
    message = str(error).encode(errors="replace").decode()
    kept = writer.holds_passages(source)
    notes = {
        "unread": True,
        "unsupported": isinstance(error, readers.UnsupportedFile) and not kept,
        "failures": [f"{message} (the version read earlier is kept; {HOW_TO_FORGET})" if kept else message],
    }
    source.notes = orjson.dumps(notes).decode()
    writer.save_source(source)


def _digest(path: Path) -> str:
    return f"{readers.reader_version(path)} {content_hash(path)}"
