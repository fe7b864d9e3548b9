"""The runs of a Word paragraph: what is shown of its text, symbols, fields and equations."""

import re
from collections.abc import Callable, Iterator

from knowledge.readers.office.equations import office_equation
from knowledge.readers.office.flow import Run, Shift, is_monospaced
from knowledge.readers.office.package import Element, Omissions, attribute, is_on, number
from knowledge.readers.office.symbols import has_private_symbols, is_symbol_font, shown_symbols
from knowledge.readers.office.word_styles import Properties, Styles, is_set, own_properties

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = ("pPr", "del", "moveFrom", "sdtPr", "sdtEndPr")
_ANCHORS = ("drawing", "pict", "object", "footnoteReference", "endnoteReference")
_SHIFTS: dict[str, Shift] = {"superscript": "raised", "subscript": "lowered"}
_SHIFTED_HALF_POINTS = 6  # a smaller shift only aligns the line


class Runs:
    """`anchor` is given each drawing or note that a run holds, and returns the mark to show for it."""

    def __init__(self, styles: Styles, omissions: Omissions, anchor: Callable[[Element], str]) -> None:
        self._styles, self._omissions, self._anchor = styles, omissions, anchor
        self._fields: list[bool] = []  # for each open field, whether its instruction is still being read

    def of(self, parent: Element, inherited: Properties) -> Iterator[Run]:
        for node in parent:
            if node.tag == "r":
                yield from self._run(node, inherited)
            elif node.tag in ("oMath", "oMathPara"):
                yield Run(office_equation([node]))
            elif node.tag not in _NOT_SHOWN and len(node) and not is_prompt(node):
                yield from self.of(node, inherited)

    def end_paragraph(self) -> None:
        """An instruction that is never closed must not swallow the rest of the document."""
        self._fields = [False] * min(len(self._fields), 20)

    def _run(self, run: Element, inherited: Properties) -> Iterator[Run]:
        style = inherited
        if own := own_properties(run.find("rPr")):
            style = inherited | (self._styles[own["rStyle"]] if "rStyle" in own else {}) | own
        is_struck = is_set(style, "strike") or is_set(style, "dstrike")
        if is_struck or is_set(style, "vanish"):
            for mark in run.iterfind("fldChar"):
                self._field(mark)
            has_words = any((node.text or "").strip() for node in run.iterfind("t"))
            self._omissions["struck-out phrase" if is_struck else "hidden phrase"] += has_words
            return
        font = style.get("font", "")
        for node in run:
            if node.tag == "fldChar":
                yield Run(self._field(node))
            elif any(self._fields) or node.tag == "rPr":
                continue
            elif node.tag in _ANCHORS:
                yield Run(self._anchor(node), "", is_set(style, "b"))
            elif node.tag == "ruby":
                yield from self.of(node.findall("rubyBase"), style)
            elif text := self._text(node, font):
                yield Run(text, _shift(style, text), is_set(style, "b"), is_monospaced(font))

    def _text(self, node: Element, font: str) -> str:
        if node.tag == "sym":
            code = attribute(node, "char")
            text = chr(int(code, 16)) if re.fullmatch("[0-9A-Fa-f]{1,4}", code) else ""
            return shown_symbols(text, attribute(node, "font"), self._omissions)
        if node.tag != "t":
            return _CHARACTERS.get(node.tag, "")
        text = node.text or ""
        if is_symbol_font(font) or has_private_symbols(text):
            return shown_symbols(text, font, self._omissions)
        return text

    def _field(self, mark: Element) -> str:
        """Follow a field from its instruction to its result. A form's boxes and choices have no result."""
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._fields.append(True)
        elif self._fields:
            self._fields[-1:] = [False] if kind == "separate" else []
        if (box := mark.find("ffData/checkBox")) is not None:
            state = box.findall("checked") or box.findall("default")
            return "☒" if any(map(is_on, state)) else "☐"
        choices = dict(enumerate(map(attribute, mark.iterfind("ffData/ddList/listEntry"))))
        return choices.get(number(attribute(mark.find("ffData/ddList/result"))), "")


def is_prompt(node: Element) -> bool:
    """Whether this is a content control that still says "Click here to enter text"."""
    return node.tag == "sdt" and is_on(node.find("sdtPr/showingPlcHdr"))


def _shift(style: Properties, text: str) -> Shift:
    position = number(style.get("position")) if len(text) < 5 else 0
    if abs(position) >= _SHIFTED_HALF_POINTS:
        return "raised" if position > 0 else "lowered"
    return _SHIFTS.get(style.get("vertAlign", ""), "")
