"""One page of a PDF, as its reader sees it."""

import contextlib
import itertools
import statistics
from collections import Counter
from typing import Any, NamedTuple

from knowledge.readers.layout.page import Box, Page, Span, usual_size
from knowledge.readers.layout.ruled import is_horizontal, take_tables
from knowledge.readers.layout.words import spans_of
from knowledge.readers.pdf.annotations import annotations_of, placed
from knowledge.readers.pdf.geometry import View
from knowledge.readers.pdf.shapes import Shapes, shapes_of
from knowledge.readers.pdf.text import UNREADABLE, Run, runs_of
from knowledge.readers.pdf.visibility import seen_words, without_struck

_MIN_OUTLINED_LETTERS = 50  # paths, on a page whose text may have been turned into curves
_LARGE_PICTURE = 0.3  # of the page
_CAPTION_CHARACTERS = 200
_MAX_DOTS = 300


class Drawn(NamedTuple):
    page: Page
    needs_ocr: bool = False
    may_need_ocr: bool = False  # a picture under a few typed words may be a scan or a photograph
    has_unreadable_text: bool = False  # in a font that doesn't say which characters its shapes are


def read_page(page: Any, number: int) -> Drawn:
    bounds = page.get_bbox()
    with contextlib.closing(page.get_textpage()) as text:
        runs = list(runs_of(text, bounds))
    directions: Counter[View] = Counter()
    for run in runs:
        directions[run.view] += sum(len(word.text) for word in run.words)
    view = max(directions, key=directions.__getitem__, default=View(bounds, page.get_rotation() // 90))
    shapes = shapes_of(page, view)
    upright = [run for run in runs if run.view == view]
    words = seen_words(page, view, [run for run in upright if not run.is_invisible], shapes)
    typed = sum(len(word.text) for word in words)
    unreadable = sum(word.text.count(UNREADABLE) for word in words)
    if unreadable > 0.3 * typed:
        return Drawn(Page(number, view.page.bottom, []), needs_ocr=True, has_unreadable_text=True)
    pictured = _share(shapes.pictures, view.page)
    is_scan = pictured > (0.5 if words else 0.02) and not any(_is_in_body(word, view.page) for word in words)
    layer = [word for run in upright if run.is_invisible for word in run.words]  # left by an earlier OCR
    if layer and (is_scan or (pictured > _LARGE_PICTURE and len(layer) > len(words))):
        return Drawn(
            Page(number, view.page.bottom, spans_of(_with_rough_sizes(words + layer), has_scripts=False))
        )
    found = _laid_out(page, number, view, words, shapes)
    found.notes = _sideways(runs, view)
    return Drawn(
        found,
        needs_ocr=is_scan or (not words and shapes.paths >= _MIN_OUTLINED_LETTERS),
        may_need_ocr=pictured > _LARGE_PICTURE and typed < _CAPTION_CHARACTERS,
        has_unreadable_text=unreadable > 0.02 * typed,
    )


def _laid_out(page: Any, number: int, view: View, words: list[Span], shapes: Shapes) -> Page:
    annotations = annotations_of(page, view)
    rules = sorted(filter(is_horizontal, shapes.rules), key=lambda rule: rule.top)
    if rules or annotations.strike_outs:
        words = without_struck(words, rules, annotations.strike_outs)
    words = _with_underscores(words, rules)
    if annotations.texts:
        size = usual_size(words)
        words = [word for word in words if word.text.strip("_")]  # the blanks that were filled in
        words += [placed(box, text, words, size) for box, text in annotations.texts]
    if len(shapes.dots) < _MAX_DOTS:
        words += filter(None, [_bullet(dot, words) for dot in shapes.dots])
    tables, words = take_tables(words, shapes.rules)
    return Page(number, view.page.bottom, spans_of(words) + tables, rules)


def _with_rough_sizes(spans: list[Span]) -> list[Span]:
    """OCR measures type by the height of a line's ink, so only a large difference is a real one."""
    usual = statistics.median([span.size for span in spans for _ in range(1 + len(span.text) // 10)] or [0])
    for span in spans:
        span.size = round(span.size if span.size > 1.35 * usual else usual, 1)
        span.bold = span.monospace = False
    return spans


def _share(boxes: list[Box], whole: Box) -> float:
    area = sum((box.right - box.left) * (box.bottom - box.top) for box in boxes)
    return area / max(whole.right * whole.bottom, 1)


def _is_in_body(word: Span, whole: Box) -> bool:
    """Rather than in a stamp or a page number that was added to a scan."""
    return 0.1 * whole.bottom < word.baseline < 0.9 * whole.bottom


def _with_underscores(words: list[Span], rules: list[Box]) -> list[Span]:
    """TeX draws an underscore as a short rule."""
    short = [rule for rule in rules if rule.right - rule.left < 8][:_MAX_DOTS]
    for word, following in itertools.pairwise(words) if short else ():
        if following.baseline == word.baseline and following.left - word.right < 0.8 * word.size:
            for rule in short:
                if (
                    word.right - 1 < (rule.left + rule.right) / 2 < following.left
                    and abs(rule.top - word.baseline) < 1.5
                ):
                    word.text, word.right, following.after_space = f"{word.text}_", following.left, False
    return words


def _bullet(dot: Box, words: list[Span]) -> Span | None:
    y = (dot.top + dot.bottom) / 2
    near = [w for w in words if 0 < w.baseline - y < 0.6 * w.size and w.right > dot.left - 2 * w.size]
    word = min(near, key=lambda word: word.left, default=None)
    if not word or not 0.2 < (word.left - dot.right) / word.size < 1.5:
        return None
    return Span("•", dot.left, dot.right, word.baseline, word.size, order=word.order)


def _sideways(runs: list[Run], view: View) -> list[list[Span]]:
    """Text that runs another way than the body, such as a printer's line in the margin."""
    directions: dict[View, list[Span]] = {}
    for run in runs:
        if run.view != view and not run.is_invisible and min(run.color) < 250:
            directions.setdefault(run.view, []).extend(w for w in run.words if run.view.page.holds(*w.center))
    return [spans_of(words) for words in directions.values() if words]
