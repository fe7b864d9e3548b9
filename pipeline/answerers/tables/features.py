"""Candidates as the arrays that the network reads, in training and in use alike.

Axes: T tokens, C columns (the first is the rows' order), K options, S selections, O operations.
An index of 0 means "none", so padding is zeros.
"""

import math
from collections.abc import Sequence

import numpy as np

from pipeline.answerers.tables.candidates import LONGEST_RANKING, Candidates
from pipeline.answerers.tables.conditions import MAX_CONDITIONS, ORIGINS, Option, Selection
from pipeline.answerers.tables.mentions import IN_CELL, RELATED, SAME, SHORTENED, WHOLE_NAME
from pipeline.answerers.tables.programs import ORDER, TESTS, Operation
from pipeline.answerers.tables.tokens import UNKNOWN, WordVectors

Arrays = dict[str, np.ndarray]

_SUMMARIES = ("count", "sum", "average")
_EXTREMES = ("row", "value", "order")
ACTIONS = (
    *("list", "count", "distinct", "gap", "share", "exists"),
    *(f"aggregate {name}" for name in ("sum", "average", "median", "range")),
    *(f"group {name}" for name in (*_SUMMARIES, "max", "min")),
    *(f"difference {name}" for name in _SUMMARIES),
    *(f"top group {name} {end}" for name in _SUMMARIES for end in ("high", "low")),
    *(f"extreme {name} {end}" for name in _EXTREMES for end in ("high", "low")),
)
VARIANTS = 7  # none, a sort, a limit, a rank, a period, a second column, a share of a sum
ECHOES = 9  # no turn before, or which of its action, target and measure are kept
_ACTION_IDS = {action: number for number, action in enumerate(ACTIONS, 1)}


def encode(candidates: Candidates, vectors: WordVectors) -> Arrays:
    mentions, columns = candidates.mentions, candidates.columns
    slots = {None: 0, ORDER: 1} | {column: slot for slot, column in enumerate(columns, 2)}
    words = [vectors.row(word) for word in mentions.words]
    earlier = candidates.context.program.operation if candidates.context else None
    options, flags = candidates.options, _token_flags(candidates)
    spans = np.zeros((len(options) + 1, len(words)), np.float32)
    for place, option in enumerate(options):
        spans[place, option.span.start : option.span.stop] = 1
        if option.origin == "choice":  # the words between the alternatives still need explaining
            spans[place] *= flags[:, :4].max(axis=1) > 0
    like_title = (vectors.matrix[words] @ mentions.sample.title_vectors.T).max(axis=1, initial=0)
    option_ids = [
        (
            slots[option.condition.column],
            slots[option.condition.other],
            *((option.span.start + 1, option.span.stop) if option.span else (0, 0)),
        )
        for option in options
    ]
    padding = [0] * MAX_CONDITIONS
    chosen = [[*(place + 1 for place in each.options), *padding] for each in candidates.selections]
    option_features = [_option_features(candidates, option) for option in options]
    return {
        "words": np.array(words, np.int32),  # (T)
        "tokens": np.column_stack([flags, like_title, np.equal(words, UNKNOWN)]),  # (T, features)
        "columns": _with_order(_column_features(candidates)),  # (C, features)
        "links": np.concatenate(
            [np.zeros_like(mentions.links[:1]), mentions.links[columns]]
        ),  # (C, T, kinds)
        "spans": spans,  # (K, T); one option is padding, so that K is never 0
        "option_ids": np.array([*option_ids, (0, 0, 0, 0)], np.int16),  # (K, 4)
        "options": np.array([*option_features, [0] * _OPTION_FEATURES], np.float32),  # (K, features)
        "chosen": np.array([row[:MAX_CONDITIONS] for row in chosen], np.int16),  # (S, MAX_CONDITIONS)
        "selections": np.array(
            [_selection_features(candidates, each) for each in candidates.selections], np.float32
        ),  # (S, features)
        "operations": np.array(
            [
                (
                    *_describe(operation, earlier),
                    *(slots[operation.target], slots[operation.measure], slots[operation.second]),
                    0 if at is None else at + 1,
                )
                for operation, at in candidates.operations.items()
            ],
            np.int16,
        ),  # (O, 7)
    }


def pad(examples: Sequence[Arrays]) -> Arrays:
    """A batch: each array gains a first axis."""
    batch = {}
    for name, first in examples[0].items():
        shape = np.max([example[name].shape for example in examples], axis=0)
        batch[name] = np.zeros((len(examples), *shape), first.dtype)
        for place, example in enumerate(examples):
            batch[name][place][tuple(slice(size) for size in example[name].shape)] = example[name]
    return batch


def action_of(operation: Operation) -> str:
    kind, name = operation.kind, operation.aggregate
    if kind == "extreme":
        name = _EXTREMES[2 if operation.measure == ORDER else operation.measure == operation.target]
    if kind in ("extreme", "top group"):
        return f"{kind} {name} {'high' if operation.descending else 'low'}"
    return f"{kind} {name}" if name else kind


def _describe(operation: Operation, earlier: Operation | None) -> tuple[int, int, int]:
    action = action_of(operation)
    marks = (
        operation.limit == LONGEST_RANKING,
        operation.limit > 1,
        operation.skip > 0,
        bool(operation.period),
        operation.second is not None,
    )
    variant = (
        1 + marks.index(True) if any(marks) else 6 * (action == "share" and operation.measure is not None)
    )
    if earlier is None:
        return _ACTION_IDS[action], variant, 0
    same_action = action == action_of(earlier) and operation[5:] == earlier[5:]
    # "And the average?" may follow the lookup of a price.
    same_measure = operation.measure == earlier.measure or (
        earlier.kind == "list" and operation.measure == earlier.target
    )
    return (
        _ACTION_IDS[action],
        variant,
        1 + same_action + 2 * (operation.target == earlier.target) + 4 * same_measure,
    )


def _token_flags(candidates: Candidates) -> np.ndarray:
    mentions = candidates.mentions
    sample, count = mentions.sample, len(mentions.tokens)
    flags = np.zeros((count, 6), np.float32)
    for cell in mentions.cells:
        flags[cell.span, int(cell.share < 1)] = 1 - 0.5 * cell.is_inexact
    for kind, quantities in enumerate((mentions.numbers, mentions.dates), 2):
        for quantity in quantities:
            flags[quantity.span, kind] = 1
            flags[quantity.span, 4] = quantity.is_ordinal
            flags[quantity.span, 5] = quantity.period == "year" or quantity.low in range(1500, 2100)
    own = [
        (
            1,  # tells a token from padding
            token.is_stop,
            at > 0 and mentions.message[token.start].isupper(),
            token.stem in sample.title_stems,
            *(at == 0, at == 1, at == count - 1, at / 15, min(count, 12) / 12),
            candidates.context is not None,
        )
        for at, token in enumerate(mentions.tokens)
    ]
    numeric = np.array([[column.kind == "number"] for column in sample.columns])
    naming = [(mentions.naming * numeric).max(axis=0), (mentions.naming * ~numeric).max(axis=0)]
    return np.column_stack([flags, own, mentions.links.max(axis=0), *naming]).astype(np.float32)


def _column_features(candidates: Candidates) -> np.ndarray:
    mentions, places = candidates.mentions, candidates.columns
    sample, naming = mentions.sample, mentions.naming[places]
    strongest = mentions.links[places].max(axis=1)  # (columns, kinds of link)
    first_word = np.where(naming.max(axis=1) >= 0.5, naming.argmax(axis=1), 99)
    numeric = [place for place in places if sample.columns[place].kind == "number"]
    rows = [
        [
            *sample.columns[place].profile,
            *(place == 0, place == 1, place == len(sample.columns) - 1, place == sample.label),
            *(place in numeric[:1], place in numeric and 1 / len(numeric), slot == 0),
            first_word[slot] == first_word.min() < 99,
            naming[slot].sum() / 2,
            bool(candidates.context and place in candidates.context.program.columns),
        ]
        for slot, place in enumerate(places)
    ]
    # How far a column falls behind another that the same word names: "Cost" against "Unit cost".
    behind = (naming.max(axis=0) - naming)[np.arange(len(places)), naming.argmax(axis=1)]
    vectors = [
        [*sample.columns[place].name_vector, *sample.columns[place].content_vector] for place in places
    ]
    kinds = [SAME, WHOLE_NAME, SHORTENED, RELATED, IN_CELL]
    return np.column_stack([rows, strongest[:, kinds], behind, 2 * np.array(vectors)]).astype(np.float32)


def _with_order(features: np.ndarray) -> np.ndarray:
    """Adds the rows' order as a first column, and a first feature that is 1 for every other."""
    grown = np.zeros((len(features) + 1, features.shape[1] + 1), np.float32)
    grown[1:, 0], grown[1:, 1:] = 1, features
    return grown


_OPTION_FEATURES = 17 + len(TESTS) + len(ORIGINS)


def _option_features(candidates: Candidates, option: Option) -> list[float]:
    mentions, condition, span = candidates.mentions, option.condition, option.span
    naming = mentions.naming[condition.column].tolist() if condition.column != ORDER and span else []
    before, after = naming[: span.start][::-1], naming[span.stop :]
    column = mentions.sample.columns[condition.column]
    is_number = (
        bool(condition.values) and isinstance(condition.values[0], float) and condition.column != ORDER
    )
    is_equality = condition.test == "="
    return [
        *(is_equality and not condition.is_choice, condition.is_choice, not is_equality),
        *(option.share, option.is_inexact, option.prior / 2, min(len(span), 4) / 2),
        math.log(1 + len(condition.values)) / 2,
        *(max(before[:1], default=0), max(before[:3], default=0), max(before[:6], default=0)),
        *(max(after[:1], default=0), max(after[:3], default=0)),
        is_number and column.low <= condition.values[0] <= column.high,
        is_number and condition.values[0] in column.rows_with_value,
        condition.other == condition.column,
        bool(condition.period),
        *(condition.test == test for test in TESTS),
        *(option.origin == origin for origin in ORIGINS),
    ]


def _selection_features(candidates: Candidates, selection: Selection) -> list[float]:
    sample = candidates.mentions.sample
    conditions = [candidates.options[place].condition for place in selection.options]
    size = selection.rows.bit_count()
    names_a_row = any(each.test == "=" and sample.columns[each.column].variety > 0.9 for each in conditions)
    if not sample.is_whole and not names_a_row:
        size += 3  # there are likely to be more outside the sample
    return [
        1,  # tells a selection from padding
        any(condition.is_choice for condition in conditions),
        *(len(conditions) == count for count in range(4)),
        *(size == 0, size == 1, size == 2, 2 < size < 8, size >= 8),
        bool(conditions) and selection.rows == sample.body,
        *(selection.inherits == way for way in (1, 2)),
    ]
