"""The parts of a marked-up document, which nest, and how they become blocks, which do not."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from knowledge.dates import parse_date
from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.outline import Outline
from knowledge.readers.tables import add_table

Rows = Iterable[tuple[int | None, Sequence[str]]]  # each row's line and its cells

# Beyond this, a term with terms under it is a section, as a class with its methods is.
_MAX_NESTED_DEFINITION = 1500
_MAX_BLANK_LINES = 2
_LABEL = re.compile(r"(?:note|tip|hint|warning|caution|important|danger|attention|see also):?", re.IGNORECASE)
_QUESTION = re.compile(r"(?:Q\d*[.:] |\d+[.)] )?(?:[^.!?。\n]|\.(?! )){3,200}[?？]")


class Part(NamedTuple):
    kind: Literal["heading", "paragraph", "list", "code", "definition", "table"]
    text: str  # of a table, its caption
    line: int | None = None
    level: int = 0  # of a heading
    rows: Rows = ()  # of a table
    header_rows: int | None = None  # of a table, if the file marks them


def document_from(
    parts: Iterable[Part], path: Path, reading: ReadContext, metadata: Mapping[str, str]
) -> Document:
    """A file's document. Its title, date and URL come from its metadata, if that has them."""
    outline = Outline()
    add_parts(outline, parts)
    title = metadata.get("title") or outline.title or path.stem
    document = Document(outline.blocks(), title, url=reading.url or metadata.get("url"))
    document.metadata = {name: value for name, value in metadata.items() if value}
    if date := metadata.get("date"):
        try:
            document.date = parse_date(date, reading.options.date_order)
        except UserError as error:
            reading.fail(f"was read without its date: {error}")
    return document


def add_parts(outline: Outline, parts: Iterable[Part]) -> None:
    for part in _with_answers(_with_labels(parts)):
        if part.kind == "heading":
            outline.heading(part.level, part.text, part.line)
        elif part.kind == "table":
            outline.paragraph(part.text, part.line)
            add_table(outline, part.rows, part.text, part.header_rows)
        else:
            outline.add(part.kind, part.text, part.line)


def list_part(items: Iterable[tuple[str, Sequence[Part]]]) -> list[Part]:
    """One list, from each item's marker ("-", "3.") and content."""
    marked = []
    for marker, parts in items:
        if text := stacked(parts):
            indented = textwrap.indent(text, " " * (len(marker) + 1))
            marked.append(Part("list", f"{marker} {indented.lstrip()}", parts[0].line))
    return [Part("list", stacked(marked), marked[0].line)] if marked else []


def definition_parts(term: str, line: int | None, description: Sequence[Part]) -> list[Part]:
    if not term.strip():
        return list(description)
    is_long = sum(len(part.text) for part in description) > _MAX_NESTED_DEFINITION
    apart = ("heading", "table", "definition") if is_long else ("heading", "table")
    own = next((place for place, part in enumerate(description) if part.kind in apart), len(description))
    head = Part("paragraph", " ".join(term.split()), line)
    if not own:
        return [head, *description]
    return [Part("definition", stacked([head, *description[:own]]), line), *description[own:]]


def stacked(parts: Iterable[Part]) -> str:
    """Parts one under another, as far apart as in the file, so that a quote's line can be counted."""
    pieces: list[str] = []
    next_line = None
    for part in _with_labels(parts):
        if text := _nested_text(part):
            gap = part.line - next_line if part.line and next_line else 0
            pieces.append("\n" * min(gap, _MAX_BLANK_LINES) + text)
            next_line = part.line and part.line + text.count("\n") + 1
    return "\n".join(pieces)


def one_line(parts: Iterable[Part]) -> str:
    return " ".join(stacked(parts).split())


def _nested_text(part: Part) -> str:
    if part.kind == "table":
        outline = Outline()
        add_parts(outline, [part])
        return "\n".join(block.text for block in outline.blocks())
    return textwrap.indent(part.text, "    ") if part.kind == "code" else part.text


def _with_labels(parts: Iterable[Part]) -> Iterator[Part]:
    """A label such as "Warning" opens the paragraph that it labels."""
    label = None
    for part in parts:
        if label and part.kind == "paragraph":
            part = part._replace(text=f"{label.text.rstrip(':')}: {part.text}")
        elif label:
            yield label
        label = part if part.kind == "paragraph" and _LABEL.fullmatch(part.text) else None
        if not label:
            yield part
    if label:
        yield label


def _with_answers(parts: Iterable[Part]) -> Iterator[Part]:
    """A question that stands alone is the term of the paragraph after it."""
    question = None
    for part in parts:
        is_question = part.kind == "paragraph" and _QUESTION.fullmatch(part.text)
        if question and part.kind == "paragraph" and not is_question:
            part = Part("definition", stacked([question, part]), question.line)
        elif question:
            yield question
        first, _, rest = part.text.partition("\n")
        if part.kind == "paragraph" and rest[:1].isupper() and _QUESTION.fullmatch(first):
            part = part._replace(kind="definition")
        question = part if is_question else None
        if not question:
            yield part
    if question:
        yield question


def ordinal(number: int, style: str) -> str:
    """A list's number in the style of "1", "a", "A", "i" or "I"."""
    if style in ("a", "A") and 0 < number <= 26:
        return chr(ord(style) + number - 1)
    if style in ("i", "I") and 0 < number < 40:
        roman = "x" * (number // 10) + ",i,ii,iii,iv,v,vi,vii,viii,ix".split(",")[number % 10]  # noqa: SIM905
        return roman.upper() if style == "I" else roman
    return str(number)
