"""Telling a table's header from the titles above it and the data below it, where the file does not say."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from knowledge.readers.grid import Continued, own_texts

Rows = Sequence[Sequence[str]]

_MAX_HEADER_ROWS = 4
_MAX_PAIRS = 25  # a longer table of two columns lists things of one kind
# An amount with its sign, currency or unit; a date, time or code; an address.
_FIGURE = re.compile(
    r"[-+−(<>~≤≥]? ?(?:[A-Z]{0,3} ?[^\w\s]{0,2} ?)\d[\d\s.,:/'’+−-]*(?:[eE][-+]?\d+)?[^\d\s]{0,7}"
    r"|\d{1,2}[ -][^\W\d]{3,9}[ -]\d{2,4}|[^\W\d]{3,9} \d{1,2}, \d{4}|\S+@\S+\.\w+|https?://\S+"
)
_PERIOD = re.compile(
    r"(?:FY ?|[QH]\d ?)?(?:19|20)\d\d(?:[-–/]\d{1,4}){0,2}\W?|[QH]\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}"
)
_UNIT = re.compile(r"(?!n/a|N/A|tb[cd]|TB[CD]|[-–—?]+$)\D{1,7}|\(.{1,20}\)|\[.{1,20}\]")
_LETTERS = re.compile(r"[^\W\d_]+")
# A row that holds one of these, and little else, is the header even in a table of one column.
_TELLING_NAMES = {
    "text",
    "content",
    "body",
    "question",
    "questions",
    "query",
    "message",
    "messages",
    "prompt",
}
# Nouns that name a field. They settle only what layout and figures leave open: which way a table runs.
_NOUNS = """
    account action address age amount answer area attribute author balance brand budget capacity capital
    category cause city class client code colour color comment company contact cost count country currency
    customer date day deadline default definition department deposit depth description detail dimension
    duration effect email employee employer end example extension fee field format frequency function grade
    height holder hour id item key kind label landlord language length level limit location mail manager
    material meaning method model month name note number option owner parameter period phone place policy
    position power price priority product project property purpose qty quantity range rate rating reason
    reference region remark rent requirement responsibility result role room rule salary score setting size
    solution source specification speed start state status stock subject summary supplier symptom task team
    telephone temperature tenant term time title topic total type unit use value venue version voltage volume
    warranty website weight width year
"""
_FIELD_NOUNS = _TELLING_NAMES | set(_NOUNS.split())


class Header(NamedTuple):
    """Rows before `start` are titles, and those from `end` on are data. With no header, the two are equal."""

    start: int
    end: int


def is_telling_name(cell: str) -> bool:
    return cell.casefold() in _TELLING_NAMES


def is_figure(cell: str) -> bool:
    return len(cell) < 100 and _FIGURE.fullmatch(cell) is not None


def find_header(rows: Rows, *, certain: bool = False) -> Header:
    """Where the header is among a table's first filled rows. `certain` says that there is one."""
    widths = [len(own_texts(cells)) for cells in rows]
    usual = max(Counter(widths).items(), key=lambda item: (item[0] * item[1], item[0]))[0]
    start = next(
        place for place, width in enumerate(widths) if width > usual / 2 or (width > 1 and usual < 5)
    )
    for place, cells in enumerate(rows[: start + 5]):
        may_be_header = place == start or usual == 1 or widths[place] > widths[start]
        is_grouped = not certain and place and _groups(rows[place - 1], cells)
        if may_be_header and not is_grouped and any(map(is_telling_name, cells)):
            return Header(place, place + 1)
    while start and _groups(rows[start - 1], rows[start]) and not _is_data(rows[start], rows[start + 1 :]):
        start -= 1
    end = start + 1
    while (
        end < min(len(rows) - 1, start + _MAX_HEADER_ROWS)
        and _groups(rows[end - 1], rows[end])
        and _is_subheader(rows[end - 1], rows[end], rows[end + 1 :])
    ):
        end += 1
    if end < len(rows) - 1 and _are_units(rows[end], rows[end + 1 :]):
        end += 1
    if end > start + 1:
        return Header(start, end)
    if end < len(rows) - 1 and widths[start] < widths[end] and is_header_over(rows[end], rows[end + 1 :]):
        return Header(end, end + 1)  # under a line such as "Made by | Ann"
    if not certain and (_is_data(rows[start], rows[end:]) or _are_pairs(rows[start:])):
        return Header(start, start)
    return Header(start, end)


def column_names(header: Rows) -> list[str]:
    """A name for each column. That of a group goes before those of its columns: "2025 Rent"."""
    width = max(map(len, header), default=0)
    levels = [[*cells, *[""] * (width - len(cells))] for cells in header]
    for upper, lower in itertools.pairwise(levels):
        if Continued not in map(type, upper):  # CSV keeps a merged cell's text in its first column alone
            for column in range(1, width):
                upper[column] = upper[column] or (
                    upper[column - 1] if lower[column] and lower[column - 1] else ""
                )
    return [" ".join(" ".join(dict.fromkeys(names)).split()) for names in zip(*levels, strict=True)]


def is_header_over(cells: Sequence[str], data: Rows) -> bool:
    """Whether a row has names where the data has figures."""
    over_figures = [cell for cell, _ in _over_figures(cells, data)]
    names = sum(len(cell) > 3 or cell.isalpha() and cell.istitle() for cell in over_figures)
    return names > len(over_figures) / 2 and not any(map(is_figure, cells))


def is_name(cell: str) -> bool:
    """Whether the top of a single column names it, rather than being the first of its remarks."""
    return len(cell.split()) < 3 or _names_a_field(cell) or is_figure(cell)


def names_fields(cells: Sequence[str]) -> bool:
    return all(map(_names_a_field, own_texts(cells)))


def _names_a_field(cell: str) -> bool:
    words = _LETTERS.findall(cell.partition("(")[0].casefold())
    ends = words[:1] + words[-1:] if len(words) < 5 and not any(map(str.isdigit, cell)) else ()
    return any(word in _FIELD_NOUNS or word.removesuffix("s") in _FIELD_NOUNS for word in ends)


def _over_figures(cells: Sequence[str], data: Rows) -> list[tuple[str, list[str]]]:
    """Each filled cell that stands over a column of figures, with those figures."""
    found = []
    for column, cell in enumerate(cells):
        below = [row[column] for row in data if column < len(row) and row[column]] if cell else []
        figures = list(filter(is_figure, below))
        if len(figures) > len(below) / 2:
            found.append((cell, figures))
    return found


def _is_data(cells: Sequence[str], data: Rows) -> bool:
    """Whether a row has figures like those below it. Years, sizes and bands may also name columns."""
    columns = _over_figures(cells, data)
    if not columns or not all(is_figure(cell) for cell, _ in columns):
        return False
    if own_texts(cells[:1]) == [] or (len(cells) > 2 and _names_a_field(cells[0])):
        return False  # the corner of a cross table
    years = [int(cell) for cell, _ in columns if len(cell) == 4 and cell.isdecimal()]
    if len(years) > 1 and {later - year for year, later in itertools.pairwise(years)} in ({1}, {-1}):
        return False
    return all(any(_shape(cell) == _shape(figure) for figure in figures) for cell, figures in columns)


def _shape(figure: str) -> str:
    return "period" if _PERIOD.fullmatch(figure) else re.sub(r"^[-+−]|[\d.,\s]+", "", figure)[:1]


def _are_pairs(rows: Rows) -> bool:
    """Whether each row is a name and its value, as in a form."""
    pairs = [texts for cells in rows if len(texts := own_texts(cells)) > 1]
    if len(pairs) < 2 or any(len(pair) > 2 for pair in pairs):
        return False
    names, values = zip(*pairs, strict=True)
    if len(set(names)) < len(names) or any(map(is_figure, names)):
        return False
    if all(name.endswith((":", "：")) for name in names) and not values[0].endswith((":", "：")):
        return True
    if _names_a_field(values[0]) or len(pairs) > _MAX_PAIRS:
        return False
    if sum(map(_names_a_field, names[1:])) >= len(names[1:]) / 2:
        return True
    shapes = Counter(_shape(value) if is_figure(value) else "words" for value in values[1:])
    return len(shapes) > 2 and max(shapes.values()) <= len(values) / 2


def _groups(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether cells of the upper row each stand over several of the lower. One over them all is a title."""
    filled = [column for column, cell in enumerate(lower) if cell and type(cell) is not Continued]
    starts = [column for column, cell in enumerate(upper) if cell and type(cell) is not Continued]
    if not starts or not filled or (len(starts) == 1 and starts[0] <= filled[0]):
        return False
    if Continued in map(type, upper):
        return any(column < len(upper) and upper[column] and column not in starts for column in filled)
    sizes = [
        sum(first <= column < last for column in filled)
        for first, last in itertools.pairwise([*starts, len(lower)])
        if first in filled
    ]
    names = own_texts(lower)
    is_ambiguous_alone = len(set(names)) < len(names) or filled[0] > starts[0]
    return max(sizes, default=0) > 1 and (is_ambiguous_alone or (len(sizes) > 1 and 1 not in sizes))


def _are_units(cells: Sequence[str], data: Rows) -> bool:
    """Whether a row holds nothing but the likes of "kg" and "$", over figures."""
    units = [cell for cell, _ in _over_figures(cells, data) if _UNIT.fullmatch(cell)]
    return not cells[0] and bool(units) and units == own_texts(cells)


def _is_subheader(upper: Sequence[str], cells: Sequence[str], data: Rows) -> bool:
    corner_is_shared = bool(upper[0]) and cells[0] in ("", upper[0]) and Continued in map(type, upper)
    if corner_is_shared or names_fields(cells):
        return True
    over_figures = _over_figures(cells, data)
    return bool(over_figures) and not any(
        is_figure(cell) and _shape(cell) in map(_shape, figures) for cell, figures in over_figures
    )
