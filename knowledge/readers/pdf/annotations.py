"""What was added over a page: the values of form fields, typed text, and strike-out marks."""

import ctypes
from collections.abc import Callable
from typing import Any, NamedTuple

from pypdfium2 import raw

from knowledge.readers.layout.page import Box, Span
from knowledge.readers.pdf.geometry import View, bounds_of

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TICKED_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICE_FIELDS = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


class Annotations(NamedTuple):
    texts: list[tuple[Box, str]]
    strike_outs: list[Box]


def annotations_of(page: Any, view: View) -> Annotations:
    found = Annotations([], [])
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                _add(found, annotation, page.formenv, view)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def placed(box: Box, text: str, words: list[Span], size: float) -> Span:
    """A field's value, on the line of the label at its left, or else at its right."""
    beside = [word for word in words if box.top < word.center[1] < box.bottom + 0.3 * size]
    label = max((word for word in beside if word.left < box.left), key=lambda word: word.right, default=None)
    neighbour = label or min(beside, key=lambda word: word.left, default=None)
    baseline = neighbour.baseline if neighbour else min(box.top + size, box.bottom)
    size = neighbour.size if neighbour else size
    left = label.right + 0.3 * size if label and label.text.endswith(":") else box.left
    right = min(box.right, left + 0.5 * size * len(text))
    return Span(text, left, right, baseline, size, order=neighbour.order if neighbour else 0)


def _add(found: Annotations, annotation: Any, form: Any, view: View) -> None:
    kind, text = raw.FPDFAnnot_GetSubtype(annotation), ""
    if kind == raw.FPDF_ANNOT_WIDGET and form:
        text = _field_value(annotation, form)
    elif kind == raw.FPDF_ANNOT_FREETEXT:
        text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    elif kind == raw.FPDF_ANNOT_STRIKEOUT:
        quad = raw.FS_QUADPOINTSF()
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            found.strike_outs.append(view.box((min(xs), min(ys), max(xs), max(ys))))
    rectangle = raw.FS_RECTF()
    if text.strip() and raw.FPDFAnnot_GetRect(annotation, rectangle):
        found.texts.append((view.box(bounds_of(rectangle)), " ".join(text.split())))


def _field_value(annotation: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in _TICKED_FIELDS:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, annotation) else "[ ]"
    if kind in _CHOICE_FIELDS:  # the value may be a code for the label that is shown
        labels = [
            _string(raw.FPDFAnnot_GetOptionLabel, form, annotation, index)
            for index in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
            if raw.FPDFAnnot_IsOptionSelected(form, annotation, index)
        ]
        if labels:
            return ", ".join(labels)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    length = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), length)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
