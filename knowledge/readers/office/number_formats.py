"""A number as Excel shows it under a format code (ECMA-376, 18.8.31), except that dates are ISO."""

import datetime
import functools
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from knowledge.rounding import rounded

# Formats that a workbook may use without spelling them out. Those with a currency are always spelled out.
BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    48: "##0.0E+0",
}
BUILT_IN |= {
    5: "$#,##0;($#,##0)",
    6: "$#,##0;($#,##0)",
    7: "$#,##0.00;($#,##0.00)",
    8: "$#,##0.00;($#,##0.00)",
}
BUILT_IN |= {12: "# ?/?", 13: "# ??/??", 17: "mmm-yy", 22: "yyyy-mm-dd h:mm", 45: "mm:ss", 47: "mm:ss.0"}
BUILT_IN |= {46: "[h]:mm:ss", 42: "$#,##0;$(#,##0)", 44: "$#,##0.00;$(#,##0.00)"}
BUILT_IN |= dict.fromkeys((14, 15, 16, *range(27, 32), *range(34, 37), *range(50, 59)), "yyyy-mm-dd")
BUILT_IN |= dict.fromkeys((18, 20, 32), "h:mm") | dict.fromkeys((19, 21, 33), "h:mm:ss")
BUILT_IN |= dict.fromkeys((37, 38, 41), "#,##0;(#,##0)") | dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)")

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*].|general|e[-+]|am/pm|a/p|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[([<>=]{1,2})(-?\d+(?:\.\d+)?)\]")
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]", re.IGNORECASE)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "<>": operator.ne}
_DIGIT = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


class _Token(NamedTuple):
    code: str  # empty for text that is shown as it stands
    text: str = ""


class _Section(NamedTuple):
    """One of the up to four formats in a code: for positive numbers, negative ones, zero and text."""

    condition: tuple[Callable[[float, float], bool], float] | None
    show: Callable[[float, datetime.datetime], str]


def shown_number(value: float, code: str, epoch: datetime.datetime) -> str:
    """`epoch` is the workbook's day 0."""
    sections = _sections(code)
    if any(section.condition for section in sections):
        fitting = (one for one in sections if not one.condition or one.condition[0](value, one.condition[1]))
        section = next(fitting, sections[-1])
        has_own_sign = (
            section.condition is not None
            and section.condition[0] is operator.lt
            and section.condition[1] <= 0
        )
    else:
        has_own_sign = value < 0 and len(sections) > 1
        section = sections[1 if has_own_sign else 2 if value == 0 and len(sections) > 2 else 0]
    try:
        text = section.show(abs(value), epoch)
    except (ArithmeticError, ValueError):  # no such date, where Excel shows ####
        return general(value)
    # Colour alone may mark a negative number, and text has no colour.
    is_marked = has_own_sign and (
        re.search(r"[-−–(▼△▲]|[CD]R", text, re.IGNORECASE) or not re.search(r"\d", text)
    )
    shown = f"-{text}" if value < 0 and not is_marked and re.search("[1-9]", text) else text
    return rounded(shown, value * 100 if "%" in shown and _scales_by_100(code) else value)


def general(value: float) -> str:
    return f"{value:.15g}"


@functools.lru_cache(maxsize=1024)
def _scales_by_100(code: str) -> bool:
    return "%" in _TOKEN.findall(code)


@functools.lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255]):  # the longest that Excel takes
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    numeric = [tokens for tokens in groups[:3] if "@" not in tokens] or [["General"]]
    return list(map(_section, numeric))


def _section(written: list[str]) -> _Section:
    match = next(filter(None, map(_CONDITION.fullmatch, written)), None)
    condition = (_COMPARISONS.get(match[1], operator.eq), float(match[2])) if match else None
    tokens = list(map(_token, written))
    codes = "".join(token.code for token in tokens)
    if "general" not in codes and re.search("[ymdhs]", codes) and not re.search(r"(?<![.0])[0#?]", codes):
        return _Section(condition, functools.partial(_moment, codes))
    show = _fraction(tokens) if re.search(r"[0#?]/[0-9#?]", codes) else _decimal(tokens)
    return _Section(condition, lambda value, _: " ".join(show(value).split()))


def _token(written: str) -> _Token:
    if written.startswith("[$"):  # a currency and its locale
        return _Token("", written[2:-1].partition("-")[0])
    if written[0] == '"' or (written[0] == "\\" and len(written) > 1):
        return _Token("", written[1:].removesuffix('"') if written[0] == '"' else written[1])
    if written[0] in "[_*" and not _ELAPSED.fullmatch(written):  # colours and padding
        return _Token("")
    return _Token(written.lower(), written)


def _decimal(tokens: list[_Token]) -> Callable[[float], str]:
    codes = [token.code for token in tokens]
    end = next((place for place, code in enumerate(codes) if code in ("e+", "e-")), len(codes))
    point = codes.index(".") if "." in codes[:end] else end
    whole = [place for place in range(point) if codes[place] in _DIGIT]
    decimals = [place for place in range(point, end) if codes[place] in _DIGIT]
    powers = [place for place in range(end, len(codes)) if codes[place] in _DIGIT]
    digits = whole + decimals
    commas = [place for place in range(end) if codes[place] == "," and digits and place > digits[0]]
    is_grouped = bool(whole) and any(place < whole[-1] for place in commas)
    scaling = sum(place > whole[-1] if whole else False for place in commas) if is_grouped or whole else 0
    shift = 2 * codes.count("%") - 3 * scaling
    least_whole = len("".join(codes[place] for place in whole).lstrip("#?"))
    least_decimals = len("".join(codes[place] for place in decimals).rstrip("#?"))
    texts = [
        "" if code in _DIGIT or place in commas else tokens[place].text for place, code in enumerate(codes)
    ]
    is_split = bool(whole) and any(texts[whole[0] : whole[-1]])  # as in 000-0000
    step = Decimal(1).scaleb(-len(decimals))

    def show(value: float) -> str:
        parts = texts.copy()
        if "general" in codes:
            parts[codes.index("general")] = general(value)
        if not digits:
            return "".join(parts)
        amount = Decimal(general(value)).scaleb(shift)
        if powers:
            power = Context(len(decimals) + 1, ROUND_HALF_UP).plus(amount).adjusted() if amount else 0
            power -= power % max(1, len(whole))
            amount = amount.scaleb(-power)
            parts[end] = f"E{power:+0{len(powers) + 1}}"
        before, _, after = f"{amount.quantize(step, context=_ROUNDING):f}".partition(".")
        before, after = before.lstrip("0").zfill(least_whole), after.rstrip("0").ljust(least_decimals, "0")
        if point < end:
            parts[point] = f".{after}" if after else ""
        if is_split:
            for place in reversed(whole[1:]):
                before, parts[place] = before[:-1], before[-1:]
        elif is_grouped and len(before) > 3:
            before = f"{int(before):0{len(before) + (len(before) - 1) // 3},}"
        parts[(whole or [point])[0]] = before + ("" if whole else parts[point])
        return "".join(parts)

    return show


def _fraction(tokens: list[_Token]) -> Callable[[float], str]:
    codes = "".join(token.code[:1] or " " for token in tokens)
    match = re.search(r"([0#?][0#?,]* +)?[0#?]+ */ *([1-9]\d*|[0#?]+)", codes)
    if not match:
        return general
    before, after = (
        "".join(token.text for token in part) for part in (tokens[: match.start()], tokens[match.end() :])
    )
    fixed = int(match[2]) if match[2][0] not in _DIGIT else 0

    def show(value: float) -> str:
        if fixed:
            above, below = int(value * fixed + 0.5), fixed
        else:
            above, below = Fraction(value).limit_denominator(10 ** len(match[2]) - 1).as_integer_ratio()
        whole, above = divmod(above, below) if match[1] else (0, above)
        amount = f"{whole or ''} {above}/{below}".lstrip() if above else str(whole)
        return before + amount + after

    return show


def _moment(codes: str, value: float, epoch: datetime.datetime) -> str:
    """A date, a time of day or a duration, with the parts that the format shows."""
    codes = codes.replace("am/pm", "").replace("a/p", "")
    places = len(match[1]) if (match := re.search(r"s\]?\.(0{1,3})", codes)) else 0
    seconds, fraction = divmod(round(value * 86_400 * 10**places), 10**places)
    tail = f":{seconds % 60:02}" + (f".{fraction:0{places}}" if places else "") if "s" in codes else ""
    if "[s" in codes:
        return str(seconds)
    if "[h" in codes:
        return f"{seconds // 3600}:{seconds // 60 % 60:02}{tail}"
    if "[m" in codes or ("s" in codes and not re.search("[hdy]", codes)):
        return f"{seconds // 60:02}{tail}"
    # Excel counts a 29 February 1900, so its first two months are a day off.
    moment = epoch + datetime.timedelta(value < 60 and epoch.year == 1899, seconds)
    time = f"{moment:%H:%M}{tail}" if "h" in codes else ""
    date_codes = re.sub(r"h+\W*m*", "", codes)
    has_day = bool(re.search("(?<!d)dd?(?!d)", date_codes))
    if has_day or ("y" in date_codes and "m" in date_codes):
        date = moment.date().isoformat()[: 10 if has_day else 7]
    else:
        date = " ".join(
            f"{moment:{part}}" for code, part in (("d", "%A"), ("m", "%B"), ("y", "%Y")) if code in date_codes
        )
    return f"{date} {time}".strip()
