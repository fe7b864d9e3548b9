"""Tables whose cells are drawn with rules."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from knowledge.readers.grid import Continued
from knowledge.readers.headers import is_figure
from knowledge.readers.layout.page import Box, Grid, Span, rows_of
from knowledge.readers.layout.unruled import cell_text, records
from knowledge.readers.layout.words import spans_of

_TOUCHING = 3.0  # points
_MAX_RULES = 400  # in one direction; a page with more holds a drawing
_MAX_CELL_LINES = 30  # a frame around columns of text is no table

Place = tuple[int, int]  # row and column


class _Rule(NamedTuple):
    place: float  # across its length
    start: float
    end: float

    def reaches(self, place: float) -> bool:
        return self.start - _TOUCHING <= place <= self.end + _TOUCHING


def take_tables(words: list[Span], rules: Sequence[Box]) -> tuple[list[Span], list[Span]]:
    """A span for each ruled table, and the words outside them."""
    horizontal = _merged(_Rule((r.top + r.bottom) / 2, r.left, r.right) for r in rules if is_horizontal(r))
    vertical = _merged(_Rule((r.left + r.right) / 2, r.top, r.bottom) for r in rules if not is_horizontal(r))
    tables = []
    if max(len(horizontal), len(vertical)) <= _MAX_RULES:
        for across, down in _lattices(horizontal, vertical):
            xs, ys = _edges(down, across), _edges(across, down)
            if len(xs) < 3 or len(ys) < 3:
                continue
            box = Box(xs[0], ys[0], xs[-1], ys[-1])
            inside = [word for word in words if box.holds(*word.center)]
            if grid := _grid(inside, xs, ys, _owners(xs, ys, across, down)):
                size, order = inside[0].size, inside[0].order
                text = " ".join(cell for row in grid.rows for cell in row)
                tables.append(Span(text, box.left, box.right, box.top + size, size, order=order, grid=grid))
                words = [word for word in words if not box.holds(*word.center)]
    return tables, words


def is_horizontal(rule: Box) -> bool:
    return rule.right - rule.left > rule.bottom - rule.top


def _merged(rules: Iterable[_Rule]) -> list[_Rule]:
    """Rules are often drawn a cell at a time."""
    lines: list[list[_Rule]] = []
    for rule in sorted(rules):
        if not lines or rule.place - lines[-1][0].place > _TOUCHING:
            lines.append([])
        lines[-1].append(rule)
    merged: list[_Rule] = []
    for line in lines:
        place = line[0].place
        for rule in sorted(line, key=lambda rule: rule.start):
            if merged and merged[-1].place == place and merged[-1].reaches(rule.start):
                merged[-1] = merged[-1]._replace(end=max(rule.end, merged[-1].end))
            else:
                merged.append(rule._replace(place=place))
    return merged


def _lattices(horizontal: list[_Rule], vertical: list[_Rule]) -> list[tuple[list[_Rule], list[_Rule]]]:
    """The sets of rules that meet one another."""
    lattices: list[tuple[set[_Rule], list[_Rule]]] = []
    for rule in vertical:
        met = {other for other in horizontal if rule.reaches(other.place) and other.reaches(rule.place)}
        touched = [lattice for lattice in lattices if lattice[0] & met]
        if met:
            lattices = [lattice for lattice in lattices if not lattice[0] & met]
            down = [rule, *(other for _, others in touched for other in others)]
            lattices.append((met.union(*(across for across, _ in touched)), down))
    return [(list(across), down) for across, down in lattices]


def _edges(rules: list[_Rule], crossing: list[_Rule]) -> list[float]:
    """The places of the rules, and the ends of those that cross them, since a table may have no frame."""
    places = sorted({rule.place for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < places[0] - 2 * _TOUCHING) + places + [end] * (end > places[-1] + 2 * _TOUCHING)


def _owners(xs: list[float], ys: list[float], across: list[_Rule], down: list[_Rule]) -> dict[Place, Place]:
    """For each place, the first place of the cell that covers it."""
    horizontal, vertical = (defaultdict[float, list[_Rule]](list) for _ in range(2))
    for rules, by_place in ((across, horizontal), (down, vertical)):
        for rule in rules:
            by_place[rule.place].append(rule)
    owners: dict[Place, Place] = {}
    for row, (top, bottom) in enumerate(itertools.pairwise(ys)):
        for column, (left, right) in enumerate(itertools.pairwise(xs)):
            if column and not any(rule.reaches((top + bottom) / 2) for rule in vertical[left]):
                owners[row, column] = owners[row, column - 1]
            elif row and not any(rule.reaches((left + right) / 2) for rule in horizontal[top]):
                owners[row, column] = owners[row - 1, column]
            else:
                owners[row, column] = row, column
    return owners


def _grid(words: list[Span], xs: list[float], ys: list[float], owners: dict[Place, Place]) -> Grid | None:
    held = defaultdict(list)
    for word in words:
        x, y = word.center
        held[
            owners[bisect.bisect(ys, y, 1, len(ys) - 1) - 1, bisect.bisect(xs, x, 1, len(xs) - 1) - 1]
        ].append(word)
    cells = {place: spans_of(words) for place, words in held.items()}
    rows, columns = (sorted({place[axis] for place in cells}) for axis in (0, 1))
    if len(rows) < 2 or len(columns) < 2 or len(cells) < max(3, 0.3 * len(rows) * len(columns)):
        return None
    texts = {place: cell_text(spans) for place, spans in cells.items()}
    table: list[list[str]] = []
    for row in rows:
        band = [cells.get((row, column), []) for column in columns]
        if _holds_several_rows(band, is_only_band=row == rows[-1] and len(rows) == 2):
            table += records(rows_of(itertools.chain(*band)), [xs[column] for column in columns], ())
        elif len(rows) < 4 and max(map(len, band)) > _MAX_CELL_LINES:
            return None
        else:
            table.append(list(_texts([owners[row, column] for column in columns], texts)))
    bold = [all(span.bold for column in columns for span in cells.get((row, column), ())) for row in rows[:2]]
    return Grid(table, [xs[column] for column in columns], 1 if bold == [True, False] else None)


def _texts(owners: list[Place], texts: dict[Place, str]) -> Iterator[str]:
    for column, owner in enumerate(owners):
        text = texts.get(owner, "")
        yield Continued(text) if text and column and owners[column - 1] == owner else text


def _holds_several_rows(band: list[list[Span]], *, is_only_band: bool) -> bool:
    """Statements and invoices rule their columns and their header, but not their rows."""
    lines = [len(rows_of(cell)) for cell in band]
    if lines[0] < 2 or sum(count > 1 for count in lines) < 2:
        return False
    return any(
        count > 1 and count == len(cell) and all(is_figure(span.text) for span in cell)
        for count, cell in zip(lines[1:], band[1:], strict=True)
    ) or (is_only_band and 2 < min(lines) <= max(lines) <= _MAX_CELL_LINES)
