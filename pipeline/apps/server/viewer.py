"""A citation in its place: its section, the rows of its table, or the page of its PDF."""

import functools
import itertools
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowledge import KnowledgeBase, Passage, UserError, readers
from knowledge.ingestion.updating import content_hash
from knowledge.paths import is_url
from pipeline.apps.server.library import Library
from pipeline.apps.server.replies import Block, place_record, places_of
from pipeline.conversation import Citation, Reply

_AROUND = 12  # passages on either side, if the section has so many
_ROWS_SHOWN = 50
_PAGE = re.compile(r"p\.(\d+)")

NOT_HELD = "This notebook no longer holds this text, so it is shown as it was when it was quoted."
FILE_GONE = "The file has been moved or deleted, so this is the text that was stored when it was read."
FILE_CHANGED = "The file has changed since it was read, so this is the stored text. Refresh to read it again."


@dataclass(frozen=True)
class PdfPlace:
    path: Path
    page: int  # counting from 1
    quote: str


def view_of(library: Library, reply: Reply, number: int) -> tuple[dict[str, Any], PdfPlace | None]:
    """What to show for one of a reply's places, and the page to draw with it if there is one."""
    if not 0 <= number < len(places_of(reply)):
        raise UserError("The reply has no such citation.")
    citation, store = places_of(reply)[number], library.groundchat.knowledge_base
    view = place_record(citation)
    passage = _find(store, citation)
    document = passage and store.document_of(passage)
    if not passage or not document:
        text = citation.passage or citation.quote
        return view | {
            "note": NOT_HELD,
            "blocks": [_marked("paragraph", text, text.find(citation.quote), citation)],
        }, None
    file = None if is_url(document.path) else library.file_of(document.path)
    note = _what_became_of(file, store.content_hash(document.path)) if file else ""
    rows = _rows_used(store, reply, passage)
    blocks = list(_blocks(store, rows or _section(store, passage), passage, citation))
    view |= {"note": note, "blocks": blocks, "rows_used": len(rows)}
    view["rows_in_all"] = reply.memory.get("row_count", 0) if rows else 0
    page = _PAGE.match(passage.location)
    if not (file and page and readers.extension(file) == ".pdf") or note or rows:
        return view, None
    # On the page, a row is its cells alone, without the names of their columns.
    cells = [
        cell for block in blocks for row in block.get("rows", ()) if row["cited"] for cell in row["cells"]
    ]
    return view, PdfPlace(file, int(page[1]), " ".join(cells) or citation.quote)


def _find(store: KnowledgeBase, citation: Citation) -> Passage | None:
    def likeness(passage: Passage) -> tuple[bool, ...]:
        location = passage.location_at(max(passage.text.find(citation.quote), 0))
        return passage.doc_id == citation.doc_id, location == citation.location

    found = store.find_passages(citation.source, citation.passage or citation.quote)
    return max(found, key=likeness, default=None)


def _what_became_of(file: Path, stored_hash: str) -> str:
    """Only the very bytes that were ingested are ever drawn, whatever lies at their path now."""
    try:
        status = file.stat()
        is_same = stat.S_ISREG(status.st_mode) and stored_hash == _hash(
            file, status.st_ino, status.st_size, status.st_ctime_ns
        )
    except OSError:
        return FILE_GONE
    return "" if is_same else FILE_CHANGED


@functools.lru_cache(maxsize=256)
def _hash(file: Path, *stamp: int) -> str:
    return content_hash(file)


def _rows_used(store: KnowledgeBase, reply: Reply, cited: Passage) -> list[Passage]:
    """The rows behind a computed reply, which are more than it cites."""
    ids = set(reply.memory.get("rows", ()) if reply.mode == "computed" else ())
    table = store.table(cited.table_id) if cited.table_id and cited.id in ids else None
    if table is None:
        return []
    # A grouped total names one row for each group, but may rest on the whole table.
    [(row_count,)] = store.query_table(table, "SELECT count(*) FROM rows WHERE NOT is_total")
    if row_count == reply.memory.get("row_count"):
        query = "SELECT passage FROM rows WHERE NOT is_total LIMIT ?"
        ids.update(row for (row,) in store.query_table(table, query, [max(_ROWS_SHOWN - len(ids), 0)]))
    return store.passages(sorted(ids))


def _section(store: KnowledgeBase, passage: Passage) -> list[Passage]:
    nearby = store.document_passages(passage, _AROUND)
    sections = (list(run) for _, run in itertools.groupby(nearby, key=lambda each: each.heading))
    return next((section for section in sections if passage in section), [passage])


def _blocks(
    store: KnowledgeBase, passages: Sequence[Passage], cited: Passage, citation: Citation
) -> Iterator[Block]:
    for table_id, run in itertools.groupby(passages, key=lambda passage: passage.table_id):
        if table_id and (table := store.table(table_id)):
            places = {passage.id: passage.location for passage in run}
            cells = ", ".join(f"t{column}" for column in range(len(table.columns)))
            query = f"SELECT passage, {cells} FROM rows WHERE passage IN ({', '.join('?' * len(places))})"
            found = {
                row[0]: [cell or "" for cell in row[1:]]
                for row in store.query_table(table, query, list(places))
            }
            rows = [{"cells": found[row], "cited": row == cited.id} for row in places if row in found]
            yield {"kind": "table", "columns": table.columns, "rows": rows}
            continue
        for passage in run:
            quoted_at = passage.text.find(citation.quote) if passage == cited else None
            for kind, start, end, _ in passage.blocks:
                yield _marked(
                    kind, passage.text[start:end], None if quoted_at is None else quoted_at - start, citation
                )


def _marked(kind: str, text: str, quoted_at: int | None, citation: Citation) -> Block:
    """A block as its text before, within and after the quote, which may begin outside it."""
    start, end = (0, 0) if quoted_at is None else (max(quoted_at, 0), max(quoted_at + len(citation.quote), 0))
    return {"kind": kind, "parts": [text[:start], text[start:end], text[end:]]}
