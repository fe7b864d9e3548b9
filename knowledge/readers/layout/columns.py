"""Reading order: a page is cut along its gutters, however its text was drawn."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from knowledge.readers.layout.page import Row, Span, rows_of, usual_size, wrapped_lines

_GUTTERS_TO_TRY = 8
_MAX_CUTS = 12  # one within another


class _Cut(NamedTuple):
    start: int  # the rows that it runs through
    end: int
    x: float


def columns_of(spans: list[Span], edge: float = 0, depth: int = 0) -> Iterator[tuple[list[Row], float]]:
    """The runs of rows that are read from top to bottom, in order, each with its right edge."""
    rows = rows_of(spans)
    edge = max([edge, *(span.right for span in spans)])
    cuts = _cuts(rows, spans) if depth < _MAX_CUTS else ()
    if cut := max(cuts, key=lambda cut: (cut.end - cut.start, -cut.x), default=None):
        above, beside, below = (
            list(itertools.chain(*part))
            for part in (rows[: cut.start], rows[cut.start : cut.end], rows[cut.end :])
        )
        left, right = [s for s in beside if s.left < cut.x], [s for s in beside if s.left >= cut.x]
        for part, part_edge in ((above, edge), (left, 0), (right, 0), (below, edge)):
            yield from columns_of(part, part_edge, depth + 1)
    elif rows:
        yield rows, edge


def _cuts(rows: list[Row], spans: list[Span]) -> Iterator[_Cut]:
    size = usual_size(spans)
    margin = min((span.left for span in spans), default=0) + 6 * size
    starts: dict[int, float] = {}
    counts: Counter[int] = Counter()
    for span in spans:
        if span.left > margin and span.width > 4 * size:
            band = round(span.left / size)
            counts[band] += 1
            starts[band] = min(span.left, starts.get(band, span.left))
    for band, _ in counts.most_common(_GUTTERS_TO_TRY):
        x = starts[band] - 0.3 * size
        crosses = [any(span.left < x < span.right for span in row) for row in rows]
        for is_crossed, group in itertools.groupby(range(len(rows)), crosses.__getitem__):
            run = list(group)
            if not is_crossed and len(run) > 1:
                yield from _cuts_along(rows, run[0], run[-1] + 1, x, size)


def _cuts_along(rows: list[Row], start: int, end: int, x: float, size: float) -> Iterator[_Cut]:
    """Nothing crosses the gutter in these rows, but other things may stand over or under columns."""
    first, last = _trimmed(rows, start, start + _drawn_as_columns(rows[start:end], x), size)
    if _are_columns(rows[first:last], x):
        yield _Cut(first, last, x)
        return
    gaps = [index for index in range(start + 1, end) if _step(rows, index) > 1.9 * size]
    for first, last in itertools.pairwise([start, *gaps, end]) if gaps else ():
        if last - first > 2 and _are_columns(rows[first:last], x, needs_prose=True):
            yield _Cut(first, last, x)


def _drawn_as_columns(rows: list[Row], x: float) -> int:
    """How many rows there are, without those that were drawn after one column and then the other."""
    drawn = sorted((span.order, span.left < x, index) for index, row in enumerate(rows) for span in row)
    turns = [[index for *_, index in turn] for _, turn in itertools.groupby(drawn, lambda span: span[1])]
    if len(turns) > 2 and drawn[0][1] and len(turns[1]) > 2:
        last = max(turns[0] + turns[1])
        if (
            min(min(turn) for turn in turns[2:]) > last
            and sum(wrapped_lines([r[0] for r in rows[: last + 1]])) > 1
        ):
            # In a table, the next row's cells come at once.
            is_table = len(turns) > 3 and min(turns[3]) <= last + 1
            return len(rows) if is_table else last + 1
    return len(rows)


def _step(rows: list[Row], index: int) -> float:
    return rows[index][0].baseline - rows[index - 1][0].baseline


def _trimmed(rows: list[Row], start: int, end: int, size: float) -> tuple[int, int]:
    """Leave out a header, a footer or the next heading, which happen not to cross the gutter."""
    if end - start > 3 and _step(rows, start + 1) > 2.8 * size:
        start += 1
    if end - start > 3 and _step(rows, end - 1) > 2.2 * size and not any(span.grid for span in rows[end - 2]):
        end -= 1
    return start, end


def _are_columns(rows: list[Row], x: float, *, needs_prose: bool = False) -> bool:
    """Whether the text on the two sides is read apart, or across as in a table."""
    pairs = [
        (next((s for s in reversed(row) if s.left < x), None), next((s for s in row if s.left >= x), None))
        for row in rows
    ]
    left, right = [one for one, _ in pairs if one], [other for _, other in pairs if other]
    fewer, more = sorted((len(left), len(right)))
    if fewer < 2 and not (fewer and any(span.grid for span in left + right)):
        return False
    wrapped = [wrapped_lines(left), wrapped_lines(right)]
    flows = [sum(side) >= 0.25 * len(side) for side in wrapped]
    if needs_prose and not (all(flows) and fewer > 3):
        return False
    is_level = sum(bool(one and other) for one, other in pairs) > 0.5 * fewer
    drawn = [span.left < x for span in sorted(left + right, key=lambda span: span.order)]
    if sum(one != other for one, other in itertools.pairwise(drawn)) <= 1 + 2 * (fewer > 10):
        is_wordy = all(sum(len(span.text) for span in side) > 18 * len(side) for side in (left, right))
        return any(flows) or is_wordy or not is_level
    if not all(flows):
        return any(flows) and not is_level and fewer > max(4, more / 2)
    # In a table, cells that stand side by side start their sentences together.
    fresh = [
        {id(span) for span, is_wrapped in zip(side, marks, strict=True) if not is_wrapped}
        for side, marks in zip((left, right), wrapped, strict=True)
    ]
    together = sum(id(one) in fresh[0] and id(other) in fresh[1] for one, other in pairs)
    return together < max(3, 0.7 * min(map(len, fresh)))
