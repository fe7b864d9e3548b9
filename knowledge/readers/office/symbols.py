"""Characters set in symbol fonts, where the letter m shows as µ."""

import re

from knowledge.readers.office.package import Omissions

_PRIVATE = 0xF000  # Office also stores such characters in the private use area, from here
_SYMBOL = dict(
    enumerate(
        " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
        0x20,
    )
)
_SYMBOL |= enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA0)
_SYMBOL |= {0xF1: "⟩", 0xF2: "∫"}
_WINGDINGS = {0x20: " ", 0x22: "✂", 0x28: "☎", 0x2A: "✉", 0x46: "☞", 0x4A: "☺", 0x4B: "😐", 0x4C: "☹"}
_WINGDINGS |= {0x76: "❖", 0x9F: "•", 0xA1: "○", 0xA7: "▪", 0xA8: "☐", 0xAB: "★", 0xD8: "➢"}
_WINGDINGS |= enumerate("●❍■☐☐☐☐", 0x6C)
_WINGDINGS |= enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x80)
_WINGDINGS |= {
    0x78: "☒",
    0xDF: "←",
    0xE0: "→",
    0xE1: "↑",
    0xE2: "↓",
    0xE7: "←",
    0xE8: "→",
    0xE9: "↑",
    0xEA: "↓",
}
_WINGDINGS |= enumerate("⇦⇨⇧⇩⇔", 0xEF)
_WINGDINGS |= enumerate("✗✓☒☑", 0xFB)
_FONTS = {
    "symbol": _SYMBOL,
    "wingdings": _WINGDINGS,
    "wingdings 2": {0x20: " ", 0xA3: "☐"} | dict(enumerate("✗✓☒☑☒☒", 0x4F)),
    "wingdings 3": {0x20: " "},
    "webdings": {0x20: " ", 0x61: "✓", 0x63: "☐", 0x72: "✗"},
}


def is_symbol_font(font: str) -> bool:
    return font.casefold() in _FONTS


def has_private_symbols(text: str) -> bool:
    return not text.isascii() and re.search("[\uf000-\uf0ff]", text) is not None


def shown_symbols(text: str, font: str, omissions: Omissions, *, private_only: bool = False) -> str:
    """The characters that a font draws for `text`. Some runs use the font for private characters only."""
    table = _FONTS.get(font.casefold())
    shown = []
    for character in text:
        code = ord(character)
        is_private = _PRIVATE <= code <= _PRIVATE + 0xFF
        if is_private or (table and not private_only and 0x20 <= code <= 0xFF):
            character = (table or {}).get(code & 0xFF, "")
            if not character:
                omissions["unknown symbol"] += 1
        shown.append(character or "\ufffd")
    return "".join(shown)
