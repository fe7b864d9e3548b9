"""Raised and lowered text, written so that it keeps its meaning: 10⁶ is not 106, nor is $40.² $40.2."""

import re

_RAISED = dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# Endings of ordinals, and signs that mean the same on the line.
_NEEDS_NO_RAISING = re.compile(r"st|nd|rd|th|er|re|ème|[®™©°ºª*†‡§¶,⁰¹²³⁴-⁹⁺⁻]+|\[.*\]")
_ENDS_CLAUSE = tuple('.,;:!?”’"%')


def superscript(text: str, before: str = "") -> str:
    """What to write for a whole raised run. `before` is the text before it, or just the end of that."""
    mark = text.strip()
    if not mark or _NEEDS_NO_RAISING.fullmatch(mark):
        return text
    if before.endswith(_ENDS_CLAUSE):  # punctuation has no powers
        return text.replace(mark, note_mark(mark))
    return text.replace(mark, _shifted(mark, _RAISED, "^"))


def subscript(text: str) -> str:
    """What to write for a whole lowered run."""
    mark = text.strip()
    return text.replace(mark, _shifted(mark, _LOWERED, "_")) if mark else text


def note_mark(label: str) -> str:
    """The mark of a footnote, set apart from any figure before it."""
    return f"[{label.strip('[]() ')}]"


def _shifted(mark: str, characters: dict[str, str], sign: str) -> str:
    if all(character in characters for character in mark):
        return "".join(characters[character] for character in mark)
    return f"{sign}{mark}" if mark.isalnum() else f"{sign}({mark})"
