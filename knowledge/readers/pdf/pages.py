"""One page of a PDF, as its reader sees it."""

import contextlib
import itertools
from collections import Counter
from typing import Any, NamedTuple

from knowledge.readers.layout.page import Box, Page, Span, usual_size, with_rough_sizes
from knowledge.readers.layout.ruled import is_horizontal, take_tables
from knowledge.readers.layout.words import spans_of
from knowledge.readers.pdf.annotations import annotations_of, placed
from knowledge.readers.pdf.geometry import View
from knowledge.readers.pdf.shapes import Shapes, shapes_of
from knowledge.readers.pdf.text import UNREADABLE, Run, runs_of
from knowledge.readers.pdf.visibility import seen_words, without_struck

_MIN_OUTLINED_LETTERS = 50  # paths, on a page whose text may have been turned into curves
_MAX_DOTS = 300


class Drawn(NamedTuple):
    page: Page
    needs_ocr: bool
    has_unreadable_text: bool  # in a font that doesn't say which characters its shapes are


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
    is_scan = _is_scan(view.page, shapes, words)
    unreadable = sum(word.text.count(UNREADABLE) for word in words)
    if unreadable > 0.3 * directions[view]:
        return Drawn(Page(number, view.page.bottom, []), needs_ocr=True, has_unreadable_text=True)
    if is_scan and (layer := [word for run in upright if run.is_invisible for word in run.words]):
        spans = spans_of(with_rough_sizes(words + layer), has_scripts=False)  # left by an earlier OCR
        return Drawn(Page(number, view.page.bottom, spans), needs_ocr=False, has_unreadable_text=False)
    found = _laid_out(page, number, view, words, shapes)
    found.notes = _sideways(runs, view)
    is_outlined = not words and shapes.paths >= _MIN_OUTLINED_LETTERS
    return Drawn(found, is_scan or is_outlined, unreadable > 0.02 * directions[view])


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


def _is_scan(whole: Box, shapes: Shapes, words: list[Span]) -> bool:
    """Pictures, with at most a stamp or a page number in type."""
    area = sum((box.right - box.left) * (box.bottom - box.top) for box in shapes.pictures)
    if not words:
        return area > 0.02 * whole.right * whole.bottom
    has_body = any(0.1 < word.baseline / whole.bottom < 0.9 for word in words)
    return area > 0.5 * whole.right * whole.bottom and not has_body


def _with_underscores(words: list[Span], rules: list[Box]) -> list[Span]:
    """TeX draws an underscore as a short rule."""
    short = [rule for rule in rules if rule.right - rule.left < 8][:_MAX_DOTS]
    for word, following in itertools.pairwise(words) if short else ():
        if following.baseline == word.baseline and following.left - word.right < 0.8 * word.size:
            for rule in short:
                if (
                    word.right - 1 < rule.left < rule.right < following.left + 1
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
