"""From the reader's logits to candidate spans: a sentence with its short answer, or a run of units."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from knowledge import Passage
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Span, shorten
from pipeline.stages.selector.expectation import Expectation
from pipeline.stages.selector.structure import complete_blocks
from pipeline.stages.units import Offsets, units_of
from pipeline.stages.words import WORD, count_words, one_line

SPANS_PER_PASSAGE = 3
LEAST_SHARE = -5.0  # in log-odds behind the passage's best unit
SHORT_ANSWER_TOKENS = 18
IS_FACT = 0.7  # the chances of a short answer by the query and by the reader, summed: one sentence will do
WHOLE_SENTENCE_SHARE = 0.75  # an answer this long says "this sentence", not "these words"
RIVAL_MARGIN = 3.0  # in logits, behind the best answer
# A neighbour with this chance of membership is part of the answer. A fact seldom needs a second sentence.
LIKELY, LIKELY_BESIDE_A_FACT = 0.5, 0.85
DOUBTFUL = 0.01  # such a neighbour fills up an explanation, as far as there is room
FOLLOWING = 1.5  # what comes after goes on with the answer; what comes before is often another matter


@dataclass(frozen=True)
class Marked:
    """A candidate, and what the reader thinks of it."""

    span: Span
    margin: float  # the logit of its best answer over that of "no answer here"
    share: float  # the log of the chance that the passage's answer starts in it
    membership: float  # the chance that its likeliest unit is part of the answer
    is_short: float  # the chance that a few words of that unit answer


@dataclass(frozen=True)
class _Unit:
    offsets: Offsets
    words: float
    answer: Offsets  # the best short one in it
    is_short: float  # the chance that an answer which starts in it is short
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
    expected: Expectation,
) -> list[Marked]:
    """Likeliest first. `logits` (T, 3) are start, end, membership; `offsets` is (T, 2)."""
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
            span = _span_around(passage, units, anchor, fresh, expected)
            inside = [each for each in units if _overlap(each.offsets, span.offsets)]
            share = float(np.logaddexp.reduce([each.mass for each in inside]) - total)
            margin, membership = max(each.margin for each in inside), max(each.membership for each in inside)
            marks.append(Marked(span, margin, share, membership, unit.is_short))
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
        best, odds = float(own.max()), np.exp(own - own.max())
        length = positions - firsts[:, None] + 1  # (F, T)
        fits = (length <= min(SHORT_ANSWER_TOKENS, max(1, WHOLE_SENTENCE_SHARE * len(firsts)))) & (
            owners == place
        )
        short = np.where(fits, own, -np.inf)
        row, last = np.unravel_index(short.argmax(), short.shape)
        first = firsts[row]
        others = np.where((positions < first) | (firsts[:, None] > last), short, -np.inf)
        row, other_last = np.unravel_index(others.argmax(), others.shape)
        rival = (max(start, int(offsets[firsts[row], 0])), int(offsets[other_last, 1]))
        units.append(
            _Unit(
                (start, end),
                count_words(passage.text[start:end]),
                answer=(max(start, int(offsets[first, 0])), int(offsets[last, 1])),
                is_short=float(odds[fits].sum() / odds.sum()),
                rival=rival if others.max() > short.max() - RIVAL_MARGIN else None,
                margin=best - no_answer,
                mass=best + float(np.log(odds.sum())),
                membership=float((1 / (1 + np.exp(-logits[firsts, 2]))).mean()),
            )
        )
    if not logits[:, 2].any():  # a reader of format 1 has no such head, so its answers' starts stand in
        total = np.logaddexp.reduce([no_answer, *(unit.mass for unit in units)])
        return [replace(unit, membership=float(np.exp(unit.mass - total)) + 1e-6) for unit in units]
    return units


def _span_around(
    passage: Passage, units: list[_Unit], anchor: int, fresh: list[bool], expected: Expectation
) -> Span:
    text, unit = passage.text, units[anchor]
    answer = (
        _whole_words(text, unit.offsets, unit.answer) if unit.is_short + expected.is_fact > IS_FACT else ""
    )
    first = last = anchor
    words = unit.words
    chances = [each.membership for each in units]
    likely, room = (LIKELY_BESIDE_A_FACT, 0.0) if answer else (LIKELY, expected.room)
    most = max(room, MAX_QUOTE_WORDS)
    while neighbours := [each for each in (last + 1, first - 1) if 0 <= each < len(units) and fresh[each]]:
        fitting = [
            each
            for each in neighbours
            if chances[each] > DOUBTFUL
            and words + units[each].words <= (most if chances[each] > likely else room)
        ]
        if not fitting:
            break
        chosen = max(fitting, key=lambda each: chances[each] * FOLLOWING ** (each > anchor))
        first, last, words = min(first, chosen), max(last, chosen), words + units[chosen].words
    offsets = complete_blocks(passage, (units[first].offsets[0], units[last].offsets[1]), bool(answer))
    if not answer:
        return Span(passage, offsets)
    if offsets == unit.offsets and not Span(passage, offsets).has_structure:
        offsets = shorten(text, offsets, unit.answer)
    rival = _whole_words(text, offsets, unit.rival) if unit.rival else ""
    return Span(passage, offsets, answer, rival)


def _whole_words(text: str, sentence: Offsets, answer: Offsets) -> str:
    """Tokens are parts of words, and half a name or number is a wrong one."""
    words = [match.span() for match in WORD.finditer(text, *sentence) if _overlap(match.span(), answer)]
    return one_line(text[min(answer[0], words[0][0]) : max(answer[1], words[-1][1])]) if words else ""
