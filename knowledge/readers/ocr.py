"""Reading the text in a picture, with RapidOCR. Its wheel holds its models, so nothing is downloaded."""

import functools
import math
import os
import statistics
from typing import Any

import numpy as np
from PIL import Image

from knowledge.readers.layout.page import Page, Span, rows_of

# The longer side of the picture, in pixels. Time grows with the area.
GLANCE_PIXELS = 512  # enough to see that there are lines of text
READING_PIXELS = 2400
_FINDING_PIXELS = 1280
_MAX_STRIP = 3  # a longer picture, such as a till roll, is scaled by its area
_MIN_LENGTH = 16  # of all lines together, in their heights: some 40 characters
_MIN_CONFIDENCE = 0.7


def shows_text(picture: Image.Image, besides: int = 0) -> bool:
    """A quick look for lines of text, besides so many characters. A shop sign is not enough."""
    small = scaled(picture, GLANCE_PIXELS)
    sides = [sorted(_sides(corners)) for corners in _find_lines(small)]
    return sum(length / height for height, length in sides if length > 4 * height) > _MIN_LENGTH + besides


def read_page(picture: Image.Image, number: int, height: float = 792) -> Page:
    """The page may be skewed, on its side or upside down."""
    picture = scaled(picture, READING_PIXELS)
    lines = _find_lines(picture)
    if turn := _turn(picture, lines):
        picture = picture.rotate(turn, expand=True)
        lines = _find_lines(picture)
    if not len(lines):
        return Page(number, height, [])
    read = _engine().recognize_txt(_engine().crop_text_regions(_pixels(picture), lines))
    skew = statistics.median(math.atan2(*(corners[1] - corners[0])[::-1]) for corners in _longest(lines))
    straighten = np.array([[math.cos(skew), -math.sin(skew)], [math.sin(skew), math.cos(skew)]])
    middle = np.array(picture.size) / 2
    spans = [
        _span(text.strip(), ((corners - middle) @ straighten + middle) * height / picture.height)
        for corners, text, confidence in zip(lines, read.txts, read.scores, strict=True)
        if confidence >= _MIN_CONFIDENCE and text.strip()
    ]
    spans = [span for row in rows_of(_with_headings_larger(spans)) for span in row]
    for order, span in enumerate(spans):
        span.order = order
    return Page(number, height, spans)


def _with_headings_larger(spans: list[Span]) -> list[Span]:
    """The height of a line's box varies with its letters. Larger type is both taller and wider."""
    if not spans:
        return spans
    weighted = [span for span in spans for _ in range(1 + len(span.text) // 10)]
    size = statistics.median(span.size for span in weighted)
    width = statistics.median(span.width / len(span.text) for span in weighted)
    for span in spans:
        taller, wider = span.size / size, span.width / len(span.text) / max(width, 0.01)
        scale = math.sqrt(abs(taller * wider)) if min(taller, wider) > 1.08 and len(span.text) > 3 else 1
        span.size = round(size * (1.8 if scale > 1.6 else 1.3 if scale > 1.2 else 1), 1)
    return spans


def scaled(picture: Image.Image, pixels: int) -> Image.Image:
    longer, shorter = max(picture.size), min(picture.size)
    scale = pixels / min(longer, math.sqrt(longer * shorter * _MAX_STRIP / 2))
    if scale >= 1:
        return picture
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    return picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


@functools.cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    threads = os.environ.get("GROUNDCHAT_THREADS", "")
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Det.limit_side_len": 32,  # else it enlarges small pictures
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "EngineConfig.onnxruntime.intra_op_num_threads": int(threads) if threads.isdecimal() else -1,
        }
    )


def _pixels(picture: Image.Image) -> np.ndarray:
    return np.ascontiguousarray(np.asarray(picture.convert("RGB"))[:, :, ::-1])  # (height, width, BGR)


def _find_lines(picture: Image.Image) -> np.ndarray:
    """(lines, 4, 2): the corners of each, clockwise from the top left."""
    small = scaled(picture, _FINDING_PIXELS)
    found = _engine()(_pixels(small), use_det=True, use_cls=False, use_rec=False)
    if found.boxes is None:
        return np.zeros((0, 4, 2), np.float32)
    return np.asarray(found.boxes, np.float32) * np.float32(picture.width / small.width)


def _sides(corners: np.ndarray) -> tuple[float, float]:
    return max(math.dist(corners[0], corners[1]), 1), max(math.dist(corners[0], corners[3]), 1)


def _longest(lines: np.ndarray) -> list[np.ndarray]:
    return sorted(lines, key=lambda corners: -max(_sides(corners)))[:7]


def _turn(picture: Image.Image, lines: np.ndarray) -> int:
    """The degrees anticlockwise that put the text upright."""
    if not (longest := _longest(lines)):
        return 0
    is_sideways = sum(height > 1.5 * width for width, height in map(_sides, longest)) > len(longest) / 2
    # A tall crop comes turned anticlockwise. The start of a line shows as well as all of it which way is up.
    crops = [crop[:, : 8 * len(crop)] for crop in _engine().crop_text_regions(_pixels(picture), longest[:3])]
    upright, inverted = (
        sum(_engine().recognize_txt([np.ascontiguousarray(crop[::way, ::way]) for crop in crops]).scores)
        for way in (1, -1)
    )
    return 90 * is_sideways + 180 * (inverted > upright + 0.05 * len(crops))


def _span(text: str, corners: np.ndarray) -> Span:
    (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    height = _sides(corners)[1]
    # The box has a border around the ink.
    return Span(
        text, left + 0.15 * height, right - 0.15 * height, (top + bottom) / 2 + 0.2 * height, 0.8 * height
    )
