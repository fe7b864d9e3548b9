"""What a page draws besides text: rules, filled areas and pictures."""

import ctypes
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from knowledge.readers.layout.page import Box
from knowledge.readers.pdf import calls
from knowledge.readers.pdf.geometry import Bounds, View

_THIN = 2.5  # points
_DOT = 7
_MAX_PATHS = 5_000  # on a page; the rest belong to a map or a chart
_MAX_SEGMENTS = 2_000  # in a path


class Fill(NamedTuple):
    box: Box
    color: tuple[int, ...]
    layer: int


@dataclass
class Shapes:
    rules: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)  # browsers draw bullets as shapes
    fills: list[Fill] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    text_layers: dict[int, int] = field(default_factory=dict)  # by handle; a higher layer covers a lower
    paths: int = 0


def shapes_of(page: Any, view: View) -> Shapes:
    shapes = Shapes()
    indexes = range(raw.FPDFPage_CountObjects(page))
    handles = map(calls.page_object, itertools.repeat(calls.address(page.raw)), indexes)
    for layer, (handle, kind, placing) in enumerate(_objects(handles, PdfMatrix())):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            shapes.text_layers[handle] = layer
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            shapes.pictures.append(view.box(placing.on_rect(*calls.object_bounds(handle))))
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            shapes.paths += 1
            if shapes.paths <= _MAX_PATHS:
                _add_path(shapes, handle, layer, placing, view)
    return shapes


def _objects(handles: Iterator[int], placing: PdfMatrix) -> Iterator[tuple[int, int, PdfMatrix]]:
    """Each object with its type, and the matrix of the forms that it is nested in."""
    for handle in handles:
        kind = calls.object_type(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            inner = map(calls.form_object, itertools.repeat(handle), range(calls.form_object_count(handle)))
            yield from _objects(inner, _matrix(handle).multiply(placing))
        else:
            yield handle, kind, placing


def _matrix(handle: int) -> PdfMatrix:
    values = (ctypes.c_float * 6)()
    calls.object_matrix(handle, values)
    return PdfMatrix(*values)


def _add_path(shapes: Shapes, handle: int, layer: int, placing: PdfMatrix, view: View) -> None:
    box = view.box(placing.on_rect(*calls.object_bounds(handle)))
    narrow, long = sorted((box.right - box.left, box.bottom - box.top))
    if long < _DOT and narrow > max(0.8 * long, 2):
        shapes.dots.append(box)
        return
    if narrow <= _THIN:
        shapes.rules += [box] * (long > _THIN)
        return
    path, is_filled, is_stroked = ctypes.cast(handle, raw.FPDF_PAGEOBJECT), ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    if is_filled:
        shapes.fills.append(Fill(box, calls.fill_color(handle)[:3], layer))
    count = raw.FPDFPath_CountSegments(path)
    # A single filled rectangle is known by now not to be a rule.
    if count <= _MAX_SEGMENTS and (is_stroked or count > 5):
        for bounds in _strokes(path, count, _matrix(handle).multiply(placing), bool(is_stroked)):
            box = view.box(bounds)
            narrow, long = sorted((box.right - box.left, box.bottom - box.top))
            shapes.rules += [box] * (narrow <= _THIN < long)


def _strokes(path: Any, count: int, matrix: PdfMatrix, is_stroked: bool) -> Iterator[Bounds]:
    """The bounds of each straight line of a stroked path, or of each part of a filled one."""
    x, y = ctypes.c_float(), ctypes.c_float()
    parts: list[list[tuple[float, float]]] = []
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO and not is_stroked:
            return
        if kind != raw.FPDF_SEGMENT_LINETO or not parts:
            parts.append([])
        parts[-1].append(matrix.on_point(x.value, y.value))
    for points in parts:
        for piece in itertools.pairwise(points) if is_stroked else [points]:
            xs, ys = zip(*piece, strict=True)
            yield min(xs), min(ys), max(xs), max(ys)
