"""What a table's cells mean: numbers and dates as people type them, column types, and rows of totals."""

import datetime
import functools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from knowledge.rounding import exact_number

ColumnKind = Literal["number", "date", "text"]

SAMPLE_ROWS = 1000  # enough to meet a day above 12, or a number that shows its decimal mark
_LONGEST_NUMBER = 60
_TYPED_SHARE = 0.6  # of the filled cells; the rest may say "pending" or "see note"
BLANKS = frozenset(["", "-", "--", "–", "—", "?", "..", "...", "n/a", "n.a.", "na", "nan", "null", "#n/a"])

_CURRENCY = r"(?:[A-Z]{0,2}[$£€¥₹₩₽₺₪₦₱฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|SEK|NOK|DKK|PLN|Rs\.?|kr\.?)"
_NUMBER = re.compile(
    rf"""(?P<before>[-−–+(~≈]?\s?(?P<currency>{_CURRENCY})?\s?[-−–(]?)
    (?P<digits>\d+(?:[.,'’ \u00a0\u202f]\d+)*|[.,]\d+)(?:[.,]-|\.(?!\S))?
    (?P<scale>(?:[kK]|M|B|bn|mn|tn|\s?(?:bn|[Tt]housand|[Mm]illion|[Bb]illion|[Tt]rillion))\b|\s?[万亿])?
    \)?\s?(?P<unit>[%‰$£€¥₹₩₽₺]|°\s?[CF]?|[^\W\d_]{{1,12}}[²³]?(?:/[^\W\d_]{{1,8}}[²³]?)?\.?)?
    \)?(?P<trailing_minus>-)?(?:\s?[*†‡]+|\s?\[\w{{1,3}}\]|\s\([^()]*\))*""",
    re.VERBOSE,
)
# The whole part and the fraction, by whether the decimal mark is a comma. Indian groups have two digits.
_DIGITS = {
    comma: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:[{group}'’\s]\d\d)*(?:[{group}'’\s]\d{{3}})+)(?:[{mark}](\d+))?"
    )
    for comma, group, mark in ((False, ",", "."), (True, ".", ","))
}
_NOT_DIGIT = re.compile(r"\D")
_EXPONENTS = {"k": 3, "thousand": 3, "万": 4, "m": 6, "mn": 6, "million": 6, "亿": 8}
_EXPONENTS |= {"b": 9, "bn": 9, "billion": 9, "tn": 12, "trillion": 12}
_CODE = re.compile(r"0\d+|\d{16,}|\+\d[\d ]{8,}")  # a postcode, card or telephone: not a quantity

_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:end]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for end in (3, None)}
MONTHS["sept"] = 9
_TIME = r"(?:(?:T|,? )\d{1,2}:\d\d.{0,20})?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})[-/年](\d\d?)(?:[-/月](\d\d?)日?{_TIME}|月)?")
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d){_TIME}")
_NAMED_MONTH = re.compile(
    r"(?:[a-z]{3,9},? )??(?:(\d\d?)(?:st|nd|rd|th|\.)?[- ](?:of )?)?([a-z]{3,9})\.?"
    rf"(?: (\d\d?)(?:st|nd|rd|th)?)?,?[- ](\d{{4}}|(?<=-)\d\d){_TIME}"
)
_TOTAL = re.compile(
    r"(?:(?:grand|sub|overall)[- ]?)?"
    r"(?:totals?|totaal|totale|totaux|sum|summe|gesamt(?:summe)?|合计|总计|小计|合計)"
    r"(?:\s*[:(].*|\s+(?:for|of|all|due)\b.*)?\W*",
    re.IGNORECASE,
)
_TOTAL_WORD = re.compile("tota|sum|gesamt|计|計")  # rules out most rows quickly
_NAMED_TOTAL = re.compile(r"(?:sub-?)?totals?\s.{1,40}|.{1,40}\s(?:sub-?)?totals?:?", re.IGNORECASE)


class ColumnType(NamedTuple):
    kind: ColumnKind = "text"
    decimal_comma: bool = False
    day_first: bool = True
    ambiguous: bool = False  # no cell settled the decimal mark or the day's place, so replies must say so


def is_blank(text: str) -> bool:
    return len(text) < 6 and text.strip().lower() in BLANKS


def parse_number(text: str, decimal_comma: bool = False) -> float | None:
    """The quantity in "1.234,50 €", "(300)", "12%" (which is 12), "4.2bn" or "12 kg".

    `decimal_comma` only settles what could be either, such as "1,234".
    """
    if not decimal_comma and text[-1:].isdigit() and "_" not in text:
        try:
            return value if math.isfinite(value := float(text)) else None
        except ValueError:
            pass
    match = _NUMBER.fullmatch(text.strip()) if len(text) <= _LONGEST_NUMBER else None
    if not match or (match["unit"] or "").lower().rstrip(".") in MONTHS:
        return None
    digits = _DIGITS[decimal_comma].fullmatch(match["digits"])
    digits = digits or _DIGITS[not decimal_comma].fullmatch(match["digits"])
    if not digits:
        return None
    # "5m" is metres, but "£5m" is money.
    scale = match["scale"] or (match["unit"] if match["currency"] else "") or ""
    exponent = _EXPONENTS.get(scale.strip().lower(), 0)
    value = float(f"{_NOT_DIGIT.sub('', digits[1]) or 0}.{digits[2] or 0}e{exponent}")
    is_negative = match["trailing_minus"] or any(sign in match["before"] for sign in "-−–(")
    return -value if is_negative else value


def number_affixes(text: str) -> tuple[str, str]:
    """The currency before a number and the unit after it: ("£", "") or ("", " kg")."""
    match = _NUMBER.fullmatch(text := text.strip())
    if not match:
        return "", ""
    currency, unit = match["currency"] or "", match["unit"] or ""
    if currency and unit.lower() in _EXPONENTS:
        unit = ""
    is_spaced = unit and text[match.start("unit") - 1].isspace()
    return currency + " " * currency[-1:].isalpha(), f" {unit}" if is_spaced else unit


@functools.lru_cache(maxsize=16_384)
def parse_cell_date(text: str, day_first: bool = True) -> str | None:
    """YYYY-MM-DD, or YYYY-MM for a month. `day_first` only settles what could be either."""
    text = text.strip()
    if match := _YEAR_FIRST.fullmatch(text):
        return _iso_date(*match.groups())
    if match := _YEAR_LAST.fullmatch(text):
        first, _, second, year = match.groups()
        day, month = (first, second) if day_first else (second, first)
        return _iso_date(year, month, day) or _iso_date(year, day, month)
    if (match := _NAMED_MONTH.fullmatch(text.lower())) and match[2] in MONTHS:
        return _iso_date(match[4], MONTHS[match[2]], match[1] or match[3])
    return None


def _iso_date(year: str, month: str | int, day: str | None) -> str | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX reads two digits
    try:
        return datetime.date(century + int(year), int(month), int(day or 1)).isoformat()[: 10 if day else 7]
    except ValueError:
        return None


def column_types(rows: Sequence[Sequence[str]], width: int) -> list[ColumnType]:
    """Each column's type, from a sample of rows. A column that leaves a doubt follows its neighbours."""
    rows = [row for row in rows if not is_total_row(row)]
    columns = [
        [row[place].strip() for row in rows if place < len(row) and not is_blank(row[place])]
        for place in range(width)
    ]
    kinds = [_kind(cells) for cells in columns]
    evidence = [
        Counter(map(_shows_day_first if kind == "date" else _shows_decimal_comma, cells))
        for kind, cells in zip(kinds, columns, strict=True)
    ]
    types = []
    for kind, cells, own in zip(kinds, columns, evidence, strict=True):
        alike = (votes for other, votes in zip(kinds, evidence, strict=True) if other == kind)
        votes = own if own[True] or own[False] else sum(alike, Counter[bool | None]())
        unsettled = votes[True] == votes[False] or bool(own[True] and own[False])
        if kind == "date":
            doubt = unsettled and _reads_two_ways(parse_cell_date, cells)
            types.append(ColumnType(kind, day_first=votes[True] >= votes[False], ambiguous=doubt))
        elif kind == "number":
            # "1,200" and "1.25" are no cause for doubt, but "1.200 €" is.
            in_euros = [cell for cell in cells if "." in cell and cell.endswith("€")]
            doubt = unsettled and _reads_two_ways(parse_number, cells if own[True] else in_euros)
            comma = votes[True] > votes[False] or (doubt and not own[True])
            types.append(ColumnType(kind, decimal_comma=comma, ambiguous=doubt))
        else:
            types.append(ColumnType())
    return types


def cell_value(text: str, column: ColumnType) -> float | str | None:
    """What a cell is sorted and computed by: a number or an ISO date. None in a column of text."""
    if column.kind == "number":
        return exact_number(text, parse_number(text, column.decimal_comma))
    return parse_cell_date(text, column.day_first) if column.kind == "date" else None


def is_total_row(cells: Sequence[str]) -> bool:
    """Whether the row adds up others: one cell says so, and the rest hold little but numbers."""
    if not _TOTAL_WORD.search("\t".join(cells).lower()):
        return False
    numbers = [cell for cell in cells if parse_number(cell) is not None]
    words = [cell.strip() for cell in cells if cell not in numbers and not is_blank(cell)]
    labels = [word for word in words if _TOTAL.fullmatch(word)]
    if labels:
        # "North | Total | 12" has one other word; an order from the company Total has more.
        return bool(numbers) and len(words) - len(labels) <= (labels[0] != words[0])
    # "Total Recall" is a film unless its row has the gaps that a total leaves.
    return bool(numbers) and len(words) == 1 and "" in cells and bool(_NAMED_TOTAL.fullmatch(words[0]))


def _kind(cells: list[str]) -> ColumnKind:
    needed = max(1, _TYPED_SHARE * len(cells))
    if sum(parse_cell_date(cell) is not None for cell in cells) >= needed:
        return "date"
    numbers = [cell for cell in cells if parse_number(cell) is not None]
    codes = sum(bool(_CODE.fullmatch(cell)) and len(cell) > 2 for cell in numbers)
    # Quantities share a unit or two; "12 Acacia" and "7 Birch" are addresses.
    units = {number_affixes(cell)[1] for cell in numbers if cell[-1].isalpha()}
    is_quantity = codes <= len(numbers) / 20 and (len(units) <= 4 or len(units) <= len(numbers) / 10)
    return "number" if len(numbers) >= needed and is_quantity else "text"


def _shows_decimal_comma(cell: str) -> bool | None:
    match = _NUMBER.fullmatch(cell)
    fits = [comma for comma, digits in _DIGITS.items() if match and digits.fullmatch(match["digits"])]
    return fits[0] if len(fits) == 1 else None


def _shows_day_first(cell: str) -> bool | None:
    match = _YEAR_LAST.fullmatch(cell)
    if match and (int(match[1]) > 12 or int(match[3]) > 12 or match[2] == "."):
        return int(match[3]) <= 12
    return None


def _reads_two_ways(parse: Callable[[str, bool], object], cells: Iterable[str]) -> bool:
    return any(parse(cell, True) != parse(cell, False) for cell in cells)
