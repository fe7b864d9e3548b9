"""Leaving out text that the page holds but doesn't show, or shows as struck out."""

import bisect
from collections.abc import Iterable, Sequence
from typing import Any

from knowledge.readers.layout.page import Box, Span
from knowledge.readers.pdf.geometry import View
from knowledge.readers.pdf.shapes import Shapes
from knowledge.readers.pdf.text import Run

_WHITE = (255, 255, 255)
_MIN_CONTRAST = 12  # of 255
_MAX_FILLS = 500  # the topmost, on a page
_PROOF_PIXELS = 1200


def seen_words(page: Any, view: View, runs: Sequence[Run], shapes: Shapes) -> list[Span]:
    """A page is rendered only if some text may be covered, or may have the colour of its background."""
    whole = view.page
    seen: list[Span] = []
    proof = None
    for run in runs:
        words = run.words
        if words and not (whole.holds(*words[0].center) and whole.holds(*words[-1].center)):
            words = [word for word in words if whole.holds(*word.center)]
        if words and _may_be_hidden(run, words, shapes):
            proof = proof or _render(page, view)
            words = [word for word in words if _has_ink(proof, word, proof.width / whole.right)]
        seen += words
    return seen


def without_struck(words: list[Span], rules: Iterable[Box], strike_outs: Sequence[Box]) -> list[Span]:
    """`rules` are horizontal. One that goes on far past the words belongs to a table or a chart."""
    by_height = sorted(words, key=lambda word: word.baseline)
    largest = max((word.size for word in words), default=0)
    struck = {id(word) for box in strike_outs for word in words if box.holds(*word.center)}
    for rule in rules:
        y = (rule.top + rule.bottom) / 2
        first, last = (
            bisect.bisect(by_height, at, key=lambda word: word.baseline) for at in (y, y + largest / 2)
        )
        crossed = [
            word
            for word in by_height[first:last]
            if 0.15 < (word.baseline - y) / word.size < 0.48
            and min(word.right, rule.right) - max(word.left, rule.left) > 0.6 * word.width
        ]
        if crossed and sum(word.width + 0.4 * word.size for word in crossed) > 0.75 * (
            rule.right - rule.left
        ):
            struck.update(map(id, crossed))
    return [word for word in words if id(word) not in struck] if struck else words


def _may_be_hidden(run: Run, words: list[Span], shapes: Shapes) -> bool:
    layer = shapes.text_layers.get(run.handle, 0)
    left, right, y = words[0].left, words[-1].right, words[0].center[1]
    background: Sequence[int] = _WHITE
    for fill in shapes.fills[-_MAX_FILLS:]:
        box = fill.box
        if box.top < y < box.bottom and box.left < right and left < box.right:
            if fill.layer > layer:
                return True
            background = fill.color
    return all(abs(ink - paper) < _MIN_CONTRAST for ink, paper in zip(run.color, background, strict=True))


def _render(page: Any, view: View) -> Any:
    turn = (90 * view.quarter_turns - page.get_rotation()) % 360
    scale = _PROOF_PIXELS / max(page.get_size())
    return page.render(scale, turn, may_draw_forms=False, draw_annots=False, grayscale=True).to_pil()


def _has_ink(proof: Any, word: Span, scale: float) -> bool:
    if not any(map(str.isalnum, word.text)):  # punctuation may lie above or below the middle of the line
        top, bottom = word.baseline - 0.7 * word.size, word.baseline + 0.1 * word.size
    else:
        top, bottom = word.baseline - 0.5 * word.size, word.baseline
    inset = 0.15 * word.width
    left, right = word.left + inset, word.right - inset
    box = [max(0, min(round(edge * scale), max(proof.size))) for edge in (left, top, right, bottom)]
    darkest, lightest = proof.crop((box[0], box[1], max(box[2], box[0] + 1), box[3] + 1)).getextrema()
    return bool(lightest - darkest >= _MIN_CONTRAST)
