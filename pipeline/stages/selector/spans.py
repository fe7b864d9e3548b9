"""From the reader's logits to candidate spans: a sentence with its short answer, or a run of units."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knowledge import Passage
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Span, shorten
from pipeline.stages.selector.structure import complete_blocks
from pipeline.stages.units import Offsets, units_of
from pipeline.stages.words import WORD, count_words, one_line

SPANS_PER_PASSAGE = 3
LEAST_SHARE = -5.0  # in log-odds behind the passage's best unit
SHORT_ANSWER_WORDS = 12
WHOLE_SENTENCE_SHARE = 0.75  # an answer this long says "this sentence", not "these words"
RIVAL_MARGIN = 3.0  # in logits, behind the best answer
LIKELY = 0.6  # of the best unit's membership: such a neighbour is part of the answer
MOST_WORDS = 110
# A sentence too many costs the user less than one too few, so an explanation is filled up with doubtful
# neighbours, to a multiple of the length that the reader expects.
ROOM, ROOM_IN_WORDS = 2.0, (48, 76)
DOUBTFUL = 0.02
FOLLOWING = 1.5  # what comes after goes on with the answer; what comes before is often another matter


@dataclass(frozen=True)
class Marked:
    """A candidate, and what the reader thinks of it."""

    span: Span
    margin: float  # the logit of its best answer over that of "no answer here"
    share: float  # the log of the chance that the passage's answer starts in it
    membership: float  # the chance that its likeliest unit is part of the answer


@dataclass(frozen=True)
class _Unit:
    offsets: Offsets
    words: float
    answer: Offsets  # the best that starts in it
    rival: Offsets | None
    margin: float
    mass: float  # the log of the summed odds of the answers that start in it
    membership: float


def mark_spans(
    passage: Passage,
    logits: np.ndarray,
    offsets: np.ndarray,
    no_answer: float,
    is_stale: Callable[[str], bool],
) -> list[Marked]:
    """Likeliest first. `logits` is (T, 3), for start, end and membership; `offsets` is (T, 2)."""
    units = _read_units(passage, logits, offsets, no_answer)
    text, total = passage.text, np.logaddexp.reduce([unit.mass for unit in units])
    scores = np.array([unit.mass - total + np.log(unit.membership) for unit in units])
    # A stray label or caption is no reply, unless the passage has nothing else.
    scores -= 20 * np.array([unit.words <= 1 for unit in units])
    fresh = [not is_stale(text[slice(*unit.offsets)]) for unit in units]
    anchors = [place for place in np.argsort(-scores).tolist() if fresh[place]]
    marks: list[Marked] = []
    for anchor in anchors:
        unit = units[anchor]
        if len(marks) == SPANS_PER_PASSAGE or scores[anchor] < scores[anchors[0]] + LEAST_SHARE:
            break
        if not any(_overlap(unit.offsets, marked.span.offsets) for marked in marks):
            span = _span_around(passage, units, anchor, fresh)
            inside = [each for each in units if _overlap(each.offsets, span.offsets)]
            share = float(np.logaddexp.reduce([each.mass for each in inside]) - total)
            margin, membership = max(each.margin for each in inside), max(each.membership for each in inside)
            marks.append(Marked(span, margin, share, membership))
    return marks


def _overlap(first: Offsets, second: Offsets) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def _read_units(passage: Passage, logits: np.ndarray, offsets: np.ndarray, no_answer: float) -> list[_Unit]:
    spans = units_of(passage)
    owners = np.searchsorted([start for start, _ in spans], offsets[:, 1] - 1, side="right") - 1  # (T,)
    positions = np.arange(len(logits))
    scores = np.where(positions[:, None] <= positions, logits[:, :1] + logits[:, 1], -np.inf)  # (first, last)
    units = []
    for place, (start, end) in enumerate(spans):
        if not len(firsts := np.flatnonzero(owners == place)):
            continue
        own = scores[firsts]  # (F, T)
        row, last = np.unravel_index(own.argmax(), own.shape)
        first, best = firsts[row], float(own.max())
        is_apart = ((positions < first) | (firsts[:, None] > last)) & (owners == place)
        others = np.where(is_apart, own, -np.inf)
        row, other_last = np.unravel_index(others.argmax(), others.shape)
        rival = (max(start, int(offsets[firsts[row], 0])), int(offsets[other_last, 1]))
        units.append(
            _Unit(
                (start, end),
                count_words(passage.text[start:end]),
                answer=(max(start, int(offsets[first, 0])), int(offsets[last, 1])),
                rival=rival if others.max() > best - RIVAL_MARGIN else None,
                margin=best - no_answer,
                mass=best + float(np.log(np.exp(own - best).sum())),
                membership=float((1 / (1 + np.exp(-logits[firsts, 2]))).mean()),
            )
        )
    if not logits[:, 2].any():  # a reader of format 1 has no such head, so its answers' starts stand in
        total = np.logaddexp.reduce([no_answer, *(unit.mass for unit in units)])
        return [replace(unit, membership=float(np.exp(unit.mass - total)) + 1e-6) for unit in units]
    return units


def _span_around(passage: Passage, units: list[_Unit], anchor: int, fresh: list[bool]) -> Span:
    text, unit = passage.text, units[anchor]
    answer = _short_answer(text, unit.offsets, unit.answer)
    first = last = anchor
    words = unit.words
    shares = [each.membership / unit.membership for each in units]
    expected = sum(min(1, share) * each.words for share, each in zip(shares, units, strict=True))
    most, room = (MAX_QUOTE_WORDS, 0) if answer else (MOST_WORDS, np.clip(ROOM * expected, *ROOM_IN_WORDS))
    while neighbours := [each for each in (last + 1, first - 1) if 0 <= each < len(units) and fresh[each]]:
        fitting = [
            each
            for each in neighbours
            if shares[each] > DOUBTFUL
            and words + units[each].words <= (most if shares[each] > LIKELY else room)
        ]
        if not fitting:
            break
        chosen = max(fitting, key=lambda each: shares[each] * FOLLOWING ** (each > anchor))
        first, last, words = min(first, chosen), max(last, chosen), words + units[chosen].words
    offsets = complete_blocks(passage, (units[first].offsets[0], units[last].offsets[1]), bool(answer))
    if not answer:
        return Span(passage, offsets)
    if offsets == unit.offsets and not Span(passage, offsets).has_structure:
        offsets = shorten(text, offsets, unit.answer)
    rival = _short_answer(text, offsets, unit.rival) if unit.rival else ""
    return Span(passage, offsets, answer, rival)


def _short_answer(text: str, sentence: Offsets, answer: Offsets) -> str:
    """Empty unless it is a few words within the sentence."""
    # Tokens are parts of words, and half a name or number is a wrong one.
    words = [match.span() for match in WORD.finditer(text, *sentence) if _overlap(match.span(), answer)]
    is_part = answer[1] - answer[0] <= WHOLE_SENTENCE_SHARE * (sentence[1] - sentence[0])
    if not (words and is_part and answer[1] <= sentence[1]):
        return ""
    whole = one_line(text[min(answer[0], words[0][0]) : max(answer[1], words[-1][1])])
    return whole if count_words(whole) <= SHORT_ANSWER_WORDS else ""
