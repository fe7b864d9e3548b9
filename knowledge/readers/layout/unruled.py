"""Tables that are shown only by the white space between their columns."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

from knowledge.readers.grid import Continued
from knowledge.readers.headers import is_figure
from knowledge.readers.layout.page import Box, Grid, Row, Span, opens_mid_sentence, rows_of
from knowledge.readers.layout.words import MARKER, joined

LEADER = re.compile(r"(?: ?[.·…]){5,} ?")  # the dots between an entry and its page or price
_CLAUSE_NUMBER = re.compile(r"[A-Z]?\d{0,3}(?:\.\d{1,3})+\.?")
_TAG = re.compile(r"\[[A-Za-z ]{3,30}\]")  # as manuals put "[Function]" at the end of a line
_MAX_ROW_STEP = 3.6  # ems
_HALF_STEP = 0.85  # lines as close as this are in cells that are centred beside one another
_MAX_WRAPPED_LINES = 12

Extent = tuple[float, float]


def with_tables(rows: list[Row], rules: Sequence[Box], above: Grid | None = None) -> Iterator[Span]:
    """The lines of a column of text, and a span for each table among them.

    `above` is a table that ended the column before. Its last rows may be too few to show all its columns.
    """
    rows = [_with_marker_joined(row) for row in rows]
    start = 0
    while start < len(rows):
        end, columns = _table_from(rows, start)
        if above and not start and len(columns) < len(above.column_starts) and _fits(rows[:end], above):
            yield _table(rows[:end], [start - 3 for start in above.column_starts], rules)
        elif columns:
            yield _table(rows[start:end], [left for left, _ in _named(rows[start:end], columns)], rules)
        else:
            yield from (span for span in rows[start] if span.grid)
            if spans := [span for span in rows[start] if not span.grid]:
                yield joined(spans)
        start = end


def cell_text(spans: Sequence[Span]) -> str:
    """A cell's lines. They are unwrapped later, when all the words of the document are known."""
    return "\n".join(joined(row).text for row in rows_of(spans))


def records(rows: Sequence[Row], column_starts: list[float], rules: Sequence[Box]) -> list[list[str]]:
    """The table's rows from its lines, for a cell may be wrapped over several."""
    lines = [_cells(row, column_starts) for row in rows]
    steps = [
        (below[0].baseline - above[0].baseline) / below[0].size for above, below in itertools.pairwise(rows)
    ]
    ruled = [_has_rule_between(above, below, rules) for above, below in itertools.pairwise(rows)]
    closest = min((step for step in steps if step > _HALF_STEP), default=1.2)
    is_ruled = sum(ruled) > max(1, len(rows) / 5)
    is_spaced = closest < 1.45 and sum(step > closest + 0.25 for step in steps) > max(1, len(rows) / 6)
    table = [lines[0]]
    for cells, step, has_rule in zip(lines[1:], steps, ruled, strict=True):
        is_apart = has_rule or step > max(closest, 1.1) + 0.25
        if step <= _HALF_STEP or (
            not is_apart and _goes_on(table[-1], cells, is_likely=is_ruled or is_spaced)
        ):
            table[-1] = [f"{old}\n{new}".strip() for old, new in zip(table[-1], cells, strict=True)]
        else:
            table.append(cells)
    return table


def _goes_on(above: list[str], cells: list[str], *, is_likely: bool) -> bool:
    pairs = [(old, new) for old, new in zip(above, cells, strict=True) if new]
    if any(is_figure(old) and is_figure(new) for old, new in pairs) or Continued in map(type, above):
        return False
    is_full = len(pairs) == len(cells)
    if not cells[0]:
        return is_likely or len(pairs) == 1 or all(opens_mid_sentence(new) for _, new in pairs)
    if is_likely and not (is_full and above[0]):
        return True
    # The lower-case rest of a name, perhaps with the figures that were put on its last line.
    is_rest = opens_mid_sentence(cells[0]) and not opens_mid_sentence(above[0]) and " " in above[0]
    return is_rest and all(not old or new[0] == "(" or opens_mid_sentence(new) for old, new in pairs)


def _has_rule_between(above: Row, below: Row, rules: Sequence[Box]) -> bool:
    first = bisect.bisect(rules, above[0].baseline, key=lambda rule: rule.top)
    last = bisect.bisect(rules, below[0].baseline, key=lambda rule: rule.top)
    x = below[0].center[0]
    # An underline is closer to its text.
    return any(
        r.left < x < r.right and r.top > above[0].baseline + 0.2 * above[0].size for r in rules[first:last]
    )


def _cells(row: Row, column_starts: list[float]) -> list[str]:
    cells = [""] * len(column_starts)
    for span in row:
        first, last = (
            max(0, bisect.bisect(column_starts, x) - 1)
            for x in (span.left + 1, max(span.left + 1, span.right - 2))
        )
        cells[first] = f"{cells[first]} {span.text}".strip()
        cells[first + 1 : last + 1] = [Continued(span.text)] * (last - first)
    return cells


def _with_marker_joined(row: Row) -> Row:
    """The number of an item or a clause is no column, and nor is the page in a list of contents."""
    if len(row) == 1 or any(span.grid for span in row):
        return row
    if any(LEADER.search(span.text) for span in row) or (len(row) == 2 and _TAG.fullmatch(row[1].text)):
        return [joined(row)]
    is_numbered = MARKER.fullmatch(row[0].text) or _CLAUSE_NUMBER.fullmatch(row[0].text)
    if is_numbered and row[1].left - row[0].right < 4 * row[1].size and not is_figure(row[1].text):
        item = joined(row[:2])
        item.bold, item.monospace = row[1].bold, False
        return [item, *row[2:]]
    return row


def _table_from(rows: list[Row], start: int) -> tuple[int, list[Extent]]:
    """The end and the columns of the table that starts at a row, or the next row and no columns."""
    first = rows[start]
    if len(first) < 2 or any(span.grid for span in first):
        return start + 1, []
    columns = [(span.left, span.right) for span in first]
    end, found, full_rows = start + 1, columns, [first]
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        step = (row[0].baseline - above[0].baseline) / row[0].size
        if step > _MAX_ROW_STEP or index - end > _MAX_WRAPPED_LINES or any(span.grid for span in row):
            break
        if row[0].size > 1.15 * max(span.size for span in first):
            break
        # Each name in the first row may stand over several columns.
        is_under_groups = index == start + 1 and len(row) > len(first)
        wider = _widened(columns, row)
        if wider is None and not is_under_groups:
            break
        columns = wider or [(span.left, span.right) for span in row]
        if len(row) > 1:
            full_rows.append(row)
        is_rest = row[0].left > columns[0][1] or opens_mid_sentence(row[0].text)
        if len(row) > 1 or (index == end and is_rest and step < 1.6):
            end, found = index + 1, columns
    is_code = all(span.monospace for row in full_rows for span in row)
    if is_code or len(full_rows) < 2 or not _are_aligned(full_rows, found):
        return start + 1, []
    return end, found


def _widened(columns: list[Extent], row: Row) -> list[Extent] | None:
    """The columns with a row added, unless it bridges two of them or splits one."""
    wider = list(columns)
    taken = set()
    for span in row:
        met = [
            place for place, (left, right) in enumerate(columns) if left < span.right and span.left < right
        ]
        if len(met) > 1:
            return None
        if met:
            taken.add(met[0])
            wider[met[0]] = min(wider[met[0]][0], span.left), max(wider[met[0]][1], span.right)
        elif len(row) == 1:
            return None
        else:
            wider.append((span.left, span.right))
    return sorted(wider) if len(row) - (len(wider) - len(columns)) == len(taken) else None


def _are_aligned(rows: list[Row], columns: list[Extent]) -> bool:
    """Loosely justified lines have gaps too, but narrow ones that don't line up."""
    gap = min(right[0] - left[1] for left, right in itertools.pairwise(columns)) / rows[0][0].size
    if gap > 1.8 or (len(rows) > 3 and gap > 0.2):
        return True
    return len(rows) > 2 and gap > 0.75


def _fits(rows: list[Row], grid: Grid) -> bool:
    starts = [start - 3 for start in grid.column_starts]
    is_plain = not any(span.grid or span.bold for span in rows[0])
    return (
        is_plain and len(rows[0]) > 1 and all(sum(map(bool, _cells(row, starts))) == len(row) for row in rows)
    )


def _table(rows: list[Row], starts: list[float], rules: Sequence[Box]) -> Span:
    first, right = rows[0][0], max(row[-1].right for row in rows)
    is_bold = [all(span.bold for span in row) for row in rows[:2]]
    table = records(rows, starts, rules)
    # Two plain lines of two texts each are more often two terms than a header and its only row.
    are_terms = len(table) == len(starts) == 2 and not is_figure(table[1][1])
    grid = Grid(table, starts, 1 if is_bold == [True, False] else 0 if are_terms else None)
    return Span("", starts[0], right, first.baseline, first.size, grid=grid)


def _named(rows: list[Row], columns: list[Extent]) -> list[Extent]:
    """A name set to the left and figures set to the right may not overlap, yet they are one column."""
    named = [any(span.left < right and left < span.right for span in rows[0]) for left, right in columns]
    filled = [
        any(span.left < right and left < span.right for row in rows[1:] for span in row)
        for left, right in columns
    ]
    return [
        column
        for place, column in enumerate(columns)
        if not place or named[place] or filled[place - 1] or not named[place - 1]
    ]
