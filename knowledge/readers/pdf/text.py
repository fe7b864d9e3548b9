"""The words that a page draws, each with its place and its type."""

import ctypes
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import raw

from knowledge.errors import UserError
from knowledge.readers.layout.page import Span
from knowledge.readers.office.package import Omissions
from knowledge.readers.office.symbols import shown_symbols
from knowledge.readers.pdf import calls
from knowledge.readers.pdf.geometry import Bounds, View

MAX_PAGE_CHARACTERS = 500_000
UNREADABLE = "\ufffd"

_MAX_SKEW = 0.15  # of a quarter turn; text that is more aslant is a watermark or a stamp
_WORD = re.compile(r"(?:[^\s\x00]+|[\x0b\x0c\x1c-\x1f]|\r(?!\n))+")
_PRIVATE_SYMBOL = re.compile("[\uf020-\uf0ff]")  # as Word writes Symbol and Wingdings
_BOLD = re.compile(r"bold|black|heavy|demi|-medi(?!um)|cmbx|cmb\d|sfbx|cmssbx|[-,]bd?i?$", re.IGNORECASE)
_MONOSPACE = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|nimbusmon|code|(?:cm|sl|sf|x|ec|lm)i?tt",
    re.IGNORECASE,
)
_FIXED_PITCH, _FORCE_BOLD = 1, 1 << 18
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# pdfium gives \x02 for a hyphen at the end of a line.
_PLAIN = {**dict.fromkeys(range(32), UNREADABLE), 2: "-", 0xFFFE: "-", 0x200B: "", 0xFEFF: "", **_LIGATURES}
# TeX's bitmap fonts name none of their characters; these are the codes of its two text encodings.
_TEX = dict(zip((*range(11, 16), *range(27, 32)), ("ff", "fi", "fl", "ffi", "ffl") * 2, strict=True))
_TEX |= {16: "“", 17: "”", 21: "–", 22: "—", 136: "•"}
_ACCENTS = dict(zip("´¨˜ˆˇ˘˚˝¸", "\u0301\u0308\u0303\u0302\u030c\u0306\u030a\u030b\u0327", strict=True))
_ACCENT_BEFORE_LETTER = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")  # as TeX draws them


class Font(NamedTuple):
    name: str
    bold: bool
    monospace: bool


class Run(NamedTuple):
    """The words of one text object, which share a baseline and a type."""

    handle: int
    view: View
    is_invisible: bool
    color: tuple[int, int, int]
    words: list[Span]


def runs_of(text_page: Any, bounds: Bounds) -> Iterator[Run]:
    page, count = calls.address(text_page.raw), text_page.count_chars()
    if count > MAX_PAGE_CHARACTERS:
        raise UserError(f"has a page of {count:,} characters, over the limit of {MAX_PAGE_CHARACTERS:,}")
    codes = map(calls.code_point, itertools.repeat(page), range(count))
    characters = "".join([chr(code) if code < 0x110000 else UNREADABLE for code in codes])
    views = [View(bounds, turns) for turns in range(4)]
    fonts: dict[int, Font] = {}
    matrix, box, origin = (ctypes.c_float * 6)(), (ctypes.c_float * 4)(), (ctypes.c_double * 2)()
    at_box, at_origin = ctypes.addressof(box), ctypes.addressof(origin)
    for handle, pieces in itertools.groupby(_pieces(page, characters), lambda piece: piece[0]):
        places = [piece[1:] for piece in pieces]
        first = places[0][0]
        if not handle or not calls.character_matrix(page, first, matrix):
            continue
        a, b, c, d = matrix[:4]
        scale = calls.font_size(page, first)
        turns = math.atan2(b * scale, a * scale) / (math.pi / 2)
        if not math.isfinite(turns + c + d) or abs(turns - round(turns)) > _MAX_SKEW:
            continue
        view = views[round(turns) % 4]
        size = abs(scale * (a * d - b * c)) / (math.hypot(a, b) or 1)
        font_handle = calls.font(handle)
        font = fonts.get(font_handle) or fonts.setdefault(font_handle, _font(font_handle))
        if not font.name:  # a bitmap font has no size of its own
            calls.character_box(page, first, at_box)
            size = size if size > 3 else abs(box[1] - box[3])
        mode, color = calls.render_mode(handle), calls.fill_color(handle)
        is_bold = font.bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        calls.character_origin(page, first, at_origin, at_origin + 8)
        baseline = view.point(*origin)[1]
        # The box is left, top, right, bottom. Along the text, a place is `sign * coordinate + offset`.
        opening, closing, sign = ((0, 2, 1), (3, 1, 1), (2, 0, -1), (1, 3, -1))[view.quarter_turns]
        offset, size = view.point(0, 0)[0], round(size, 1)
        words = []
        for start, end in places:
            calls.character_box(page, start, at_box)
            left, first_right = sign * box[opening] + offset, sign * box[closing] + offset
            calls.character_box(page, end - 1, at_box)
            right = sign * box[closing] + offset
            if right < first_right:  # a script that runs from right to left
                left, right = sign * box[opening] + offset, first_right
            text = characters[start:end]
            if not (text.isascii() and text.isprintable()):
                text = _as_shown(text, font)
            if text and size >= 1 and math.isfinite(left + right + baseline):
                is_spaced = characters[start - 1] in " \u00a0" and start > 0
                words.append(
                    Span(text, left, right, baseline, size, is_bold, font.monospace, start, is_spaced)
                )
        is_outline = mode in (raw.FPDF_TEXTRENDERMODE_STROKE, raw.FPDF_TEXTRENDERMODE_FILL_STROKE)
        is_invisible = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or not (color[3] or is_outline)
        yield Run(handle, view, is_invisible, color[:3], words)


def _pieces(page: int, characters: str) -> Iterator[tuple[int, int, int]]:
    """Each word's text object, start and end. A word that changes type is in several pieces."""
    for word in _WORD.finditer(characters):
        start, end = word.span()
        handle = calls.character_object(page, start)
        if end - start > 1 and calls.character_object(page, end - 1) != handle:
            for index in range(start + 1, end):
                if (other := calls.character_object(page, index)) != handle:
                    yield handle, start, index
                    handle, start = other, index
        yield handle, start, end


def _font(handle: int) -> Font:
    font, buffer = ctypes.cast(handle, raw.FPDF_FONT), ctypes.create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
    name, flags = buffer.value.decode("latin-1").rpartition("+")[2], max(raw.FPDFFont_GetFlags(font), 0)
    is_monospace = _MONOSPACE.search(name.lower().replace("unicode", "")) or flags & _FIXED_PITCH
    return Font(name, bool(_BOLD.search(name) or flags & _FORCE_BOLD), bool(is_monospace))


def _as_shown(text: str, font: Font) -> str:
    if not font.name and len(text) > 1:
        text = text.translate(_TEX)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_PLAIN)
    if _PRIVATE_SYMBOL.search(text):
        family = "wingdings" if "wingdings" in font.name.lower() else "symbol"
        text = shown_symbols(text, family, Omissions(), private_only=True)
    return _ACCENT_BEFORE_LETTER.sub(_accented, text)


def _accented(match: re.Match[str]) -> str:
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return letter if len(letter) == 1 and match[2] not in "st" else match[0]  # "it´s" has an apostrophe
