"""The pdfium calls that are made for each word or shape. With handles as integers they take half the time."""

import ctypes
from ctypes import c_int, c_uint, c_void_p
from typing import Any

from pypdfium2 import raw


def _bind(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.cast(getattr(raw, name), ctypes.CFUNCTYPE(result, *arguments))


def address(handle: Any) -> int:
    return ctypes.cast(handle, c_void_p).value or 0


code_point = _bind("FPDFText_GetUnicode", c_uint, c_void_p, c_int)
character_box = _bind("FPDFText_GetLooseCharBox", c_int, c_void_p, c_int, c_void_p)
character_origin = _bind("FPDFText_GetCharOrigin", c_int, c_void_p, c_int, c_void_p, c_void_p)
character_matrix = _bind("FPDFText_GetMatrix", c_int, c_void_p, c_int, c_void_p)
character_object = _bind("FPDFText_GetTextObject", c_void_p, c_void_p, c_int)
font_size = _bind("FPDFText_GetFontSize", ctypes.c_double, c_void_p, c_int)
font = _bind("FPDFTextObj_GetFont", c_void_p, c_void_p)
render_mode = _bind("FPDFTextObj_GetTextRenderMode", c_int, c_void_p)
page_object = _bind("FPDFPage_GetObject", c_void_p, c_void_p, c_int)
form_object = _bind("FPDFFormObj_GetObject", c_void_p, c_void_p, ctypes.c_ulong)
form_object_count = _bind("FPDFFormObj_CountObjects", c_int, c_void_p)
object_type = _bind("FPDFPageObj_GetType", c_int, c_void_p)
object_matrix = _bind("FPDFPageObj_GetMatrix", c_int, c_void_p, c_void_p)
_object_bounds = _bind("FPDFPageObj_GetBounds", c_int, *[c_void_p] * 5)
_fill_color = _bind("FPDFPageObj_GetFillColor", c_int, *[c_void_p] * 5)


def object_bounds(handle: int) -> tuple[float, float, float, float]:
    return _four_values(_object_bounds, handle, (ctypes.c_float * 4)())


def fill_color(handle: int) -> tuple[int, int, int, int]:
    """Red, green, blue and opacity, each up to 255."""
    return _four_values(_fill_color, handle, (c_uint * 4)(0, 0, 0, 255))


def _four_values(function: Any, handle: int, values: Any) -> Any:
    start = ctypes.addressof(values)
    function(handle, start, start + 4, start + 8, start + 12)
    return tuple(values)
