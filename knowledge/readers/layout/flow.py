"""Paragraphs to blocks: what a column or a page cut in two is joined, and items are gathered into lists."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence

from knowledge.readers.grid import Continued
from knowledge.readers.layout.headings import is_caption
from knowledge.readers.layout.page import Grid, opens_mid_sentence
from knowledge.readers.layout.paragraphs import ENDS_SENTENCE, Paragraph
from knowledge.readers.layout.unwrapping import Unwrapper
from knowledge.readers.layout.words import BULLETS, MARKER, character_width
from knowledge.readers.outline import Outline
from knowledge.readers.parts import Part, add_parts
from knowledge.readers.tables import table_entries

_MAX_INTERRUPTIONS = 12  # footnotes, captions and the like, between the halves of a sentence
_SENTENCE_END = re.compile(r"(?<!\b[A-Za-z])[.!?][)”’\"']*(?:\[\w+\])?(?=$| [A-Z“\"(])|[。！？]")
_BULLET = re.compile(rf"^(?:[{BULLETS}] ?|[*–—-] )")


def outline_of(paragraphs: list[Paragraph], body_size: float) -> Outline:
    unwrap = Unwrapper(paragraph.text for paragraph in paragraphs)
    outline = Outline()
    groups = _grouped(_rejoined(paragraphs, body_size))
    caption, follows_table = "", False
    for (page, is_table), run in itertools.groupby(
        groups, lambda group: (group[0].page, group[0].kind == "table")
    ):
        _turn_to(outline, page)
        if is_table:
            for group in run:
                _add_table(outline, group, caption, unwrap)
            caption, follows_table = "", True
        else:
            texts = list(run)
            add_parts(outline, [_part(group, unwrap) for group in texts])
            is_named = is_caption(texts[-1][0]) and texts[-1][0].text.lower().startswith("table")
            # Between two tables, a caption may belong to either.
            caption = unwrap(texts[-1][0].text)[:200] if is_named and (texts[1:] or not follows_table) else ""
            follows_table = False
    return outline


def _turn_to(outline: Outline, page: int) -> None:
    # Not `move_to`: a heading at the foot of a page has its text on the next.
    outline.location = f"p.{page}"


def _rejoined(paragraphs: list[Paragraph], body_size: float) -> list[Paragraph]:
    kept: list[Paragraph] = []
    for paragraph in paragraphs:
        if start := _start_of(paragraph, kept, body_size):
            if start.page == paragraph.page:
                start.lines += paragraph.lines
                start.is_full = paragraph.is_full
                continue
            _move_end_of_sentence(paragraph, start)
        if paragraph.lines:
            kept.append(paragraph)
    return kept


def _start_of(rest: Paragraph, earlier: list[Paragraph], body_size: float) -> Paragraph | None:
    """The paragraph that the end of a column, a footnote or a figure cut off from this one."""
    if rest.kind != "paragraph":
        return None
    line = rest.lines[0]
    is_rest = opens_mid_sentence(line.text)
    if not (is_rest or rest.opens_column) or is_caption(rest):
        return None
    for skipped, start in enumerate(reversed(earlier[-_MAX_INTERRUPTIONS:])):
        last = start.lines[-1]
        if start.kind in ("table", "note"):
            continue
        if start.kind == "heading" or rest.page - start.page > 1 or last.size > 1.08 * line.size:
            return None
        if last.size > 0.92 * min(line.size, body_size) and not is_caption(start):
            is_cut = (
                start.kind != "code"
                and not ENDS_SENTENCE.search(last.text)
                and (rest.opens_column or skipped)
            )
            is_wrapped = len(start.lines) > 1 and last.bold == line.bold
            is_prose = start.is_full + is_rest + is_wrapped > 1
            return start if is_cut and is_prose and last.size > 0.92 * line.size else None
    return None


def _move_end_of_sentence(rest: Paragraph, start: Paragraph) -> None:
    """A sentence is cited by the page on which it begins, and the next one by its own."""
    start.is_full = False
    for count, line in enumerate(rest.lines):
        if end := _SENTENCE_END.search(line.text):
            start.lines.append(dataclasses.replace(line, text=line.text[: end.end()]))
            line.text = line.text[end.end() :].lstrip()
            del rest.lines[: count + (not line.text)]
            return
        start.lines.append(line)
    rest.lines = []


def _grouped(paragraphs: list[Paragraph]) -> Iterator[list[Paragraph]]:
    """The paragraphs of each block."""
    group: list[Paragraph] = []
    notes: list[list[Paragraph]] = []  # which wait for the end of a table that goes on overleaf
    for paragraph in paragraphs:
        if group and group[0].kind == "table" and paragraph.kind == "note":
            notes.append([paragraph])
        elif group and _belongs(paragraph, group):
            group.append(paragraph)
        else:
            yield from filter(None, [group, *notes])
            group, notes = [paragraph], []
    yield from filter(None, [group, *notes])


def _belongs(paragraph: Paragraph, group: list[Paragraph]) -> bool:
    first, last = group[0], group[-1]
    line, above = paragraph.lines[0], last.lines[-1]
    if line.grid and above.grid:
        return paragraph.opens_column and _continues(line.grid, above.grid, first.lines[0].grid or above.grid)
    if paragraph.page != first.page or paragraph.kind in ("table", "heading", "note"):
        return False
    is_indented = not paragraph.opens_column and 0.8 < (line.left - first.lines[0].left) / line.size < 10
    if first.kind == "item":
        is_same_type = abs(line.size - first.lines[0].size) < 0.08 * line.size
        return (paragraph.kind == "item" and is_same_type) or (is_indented and _hangs(paragraph, last))
    # A term, with its description indented close below it.
    is_term = first.kind in ("paragraph", "code") and len(first.lines) < 3 and len(first.text) < 80
    if not is_term or not is_indented or ENDS_SENTENCE.search(first.text) or paragraph.kind != "paragraph":
        return False
    is_option = first.kind == "code" or first.text.startswith("-")
    return _hangs(paragraph, last) and (
        len(group) > 1 or is_option or line.baseline - above.baseline < 1.7 * line.size
    )


def _hangs(paragraph: Paragraph, last: Paragraph) -> bool:
    """Whether all of it is indented, rather than only its first line."""
    lines = paragraph.lines
    is_close = 0 < lines[0].baseline - last.lines[-1].baseline < 3 * lines[0].size
    return is_close and lines[-1].left > lines[0].left - 0.5 * lines[0].size


def _continues(grid: Grid, above: Grid, first: Grid) -> bool:
    if len(grid.column_starts) != len(above.column_starts):
        return False
    if grid.rows[0] == first.rows[0]:
        return True
    shifts = [one - other for one, other in zip(grid.column_starts, above.column_starts, strict=True)]
    return not grid.header_rows and max(shifts) - min(shifts) < 36


def _add_table(outline: Outline, group: list[Paragraph], caption: str, unwrap: Unwrapper) -> None:
    grids = [(paragraph.page, grid) for paragraph in group if (grid := paragraph.lines[0].grid)]
    rows = [
        (page, [Continued(unwrap(cell)) if type(cell) is Continued else unwrap(cell) for cell in cells])
        for page, grid in grids
        for cells in grid.rows
    ]
    for entry in table_entries(rows, caption, grids[0][1].header_rows):
        _turn_to(outline, entry.line)
        outline.add("row" if entry.table else "paragraph", entry.text, None, entry.table, entry.cells)


def _part(group: list[Paragraph], unwrap: Unwrapper) -> Part:
    first = group[0]
    if first.kind == "item":
        return Part("list", "\n".join(_list_lines(group, unwrap)))
    if len(group) > 1:
        return Part("definition", "\n".join(unwrap(paragraph.text) for paragraph in group))
    if first.kind == "code":
        return Part("code", _code(first))
    return Part("heading" if first.kind == "heading" else "paragraph", unwrap(first.text), level=first.level)


def _list_lines(group: Sequence[Paragraph], unwrap: Unwrapper) -> Iterator[str]:
    margins: list[float] = []  # of the items that the current one is nested in, and its own
    for paragraph in group:
        line = paragraph.lines[0]
        if paragraph.kind != "item":
            text = _code(paragraph) if paragraph.kind == "code" else unwrap(paragraph.text)
            yield from ("  " * len(margins) + " " + part for part in text.split("\n"))
            continue
        outer = (
            [] if paragraph.opens_column else [left for left in margins if left < line.left - 0.9 * line.size]
        )
        margins = [*outer, line.left]
        text = _BULLET.sub("- ", unwrap(paragraph.text))
        is_marked = MARKER.fullmatch(text.partition(" ")[0]) and not text.startswith(("[ ]", "[x]"))
        yield "  " * len(outer) + (text if is_marked else f"- {text}")


def _code(paragraph: Paragraph) -> str:
    margin = min(line.left for line in paragraph.lines)
    texts = []
    for above, line in zip([paragraph.lines[0], *paragraph.lines], paragraph.lines, strict=False):
        texts += [""] * (line.baseline - above.baseline > 1.9 * line.size)
        texts.append(" " * min(round((line.left - margin) / character_width(line)), 80) + line.text)
    return "\n".join(texts)
