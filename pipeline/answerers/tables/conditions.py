"""The conditions that a question's words allow, and the sets of them worth ranking.

The lists of cue words only keep the candidates few. Which candidate is meant is the ranker's decision.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from knowledge.cells import MONTHS
from pipeline.answerers.tables.mentions import CellMention, Mentions, Quantity
from pipeline.answerers.tables.programs import ORDER, Condition, Context
from pipeline.answerers.tables.sample import NO, YES, members

MAX_CONDITIONS = 4
ORIGINS = ("cell", "part", "choice", "number", "date", "anchor", "flag", "zero", "blank", "column", "earlier")
FRESH, SAME_FILTER, SAME_SUBJECT = range(3)  # what a selection takes from the turn before

_MAX_OPTIONS, _MAX_SELECTIONS = 60, 90


def _cues(words: str) -> frozenset[str]:
    return frozenset(words.split())


_DENYING = _cues("not no non t never without except excluding exclude neither nor")
_NEGATING = _DENYING | _cues("other besides outside apart aside but else only yet")
_ORDERING = _cues("""after before next previous previously prior following followed follows follow preceding
    preceded precedes above below under ahead behind succeeded later earlier since""")
_COMPARING = _ORDERING | _cues("""than over least most more less fewer greater higher lower exceed exceeds
    exceeded exceeding up until till from by top within beyond past onwards onward minimum maximum older
    younger longer shorter larger smaller bigger better worse through plus < >""")
_EQUATING = _cues("same as tie tied equal equals also share shares shared besides other else")
_LACKING = _NEGATING | _cues("missing blank empty lack lacks lacking unknown out zero any recorded listed")
_JOINING = _cues("and or to vs versus than the in with against compared of for a did does do through until")


class Option(NamedTuple):
    """A condition that some words of the question may stand for."""

    condition: Condition
    span: range
    origin: str
    prior: float  # a rough worth, for pruning
    share: float = 1  # of the cell's words that the question has
    is_inexact: bool = False


class Selection(NamedTuple):
    options: tuple[int, ...]
    rows: int
    inherits: int = FRESH


def find_selections(
    mentions: Mentions, columns: list[int], context: Context | None
) -> tuple[list[Option], list[Selection]]:
    found = [*_cell_options(mentions, columns), *_quantity_options(mentions, columns)]
    found += _column_options(mentions, columns)
    options = sorted(found, key=lambda option: -option.prior)[:_MAX_OPTIONS]
    sample = mentions.sample
    rows = [sample.rows_where(option.condition) for option in options]
    selections = _combine(options, rows, sample.body)
    if context is None:
        return options, selections
    fresh = selections[:30]
    for inherits, earlier in (
        (SAME_FILTER, context.program.conditions),
        (SAME_SUBJECT, (context.subject,) if context.subject else ()),
    ):
        places = range(len(options), len(options) + len(earlier))
        options += [Option(condition, range(0), "earlier", 0) for condition in earlier]
        rows += map(sample.rows_where, earlier)
        for selection in fresh if inherits == SAME_FILTER else fresh[:1]:
            replaced = {options[place].condition.column for place in selection.options}
            kept = [place for place in places if options[place].condition.column not in replaced]
            if kept and len(kept) + len(selection.options) <= MAX_CONDITIONS:
                left = selection.rows if selection.options else -1
                for place in kept:
                    left &= rows[place]
                selections.append(Selection((*kept, *selection.options), left, inherits))
    return options, selections


def _combine(options: list[Option], rows: list[int], body: int) -> list[Selection]:
    """A beam search over options that share no word. The first selection has no condition."""
    beam: list[tuple[float, tuple[int, ...], int, int]] = [(0, (), -1, 0)]  # prior, options, rows, end
    by_start = sorted(range(len(options)), key=lambda place: options[place].span.start)
    for start, starting in itertools.groupby(by_start, key=lambda place: options[place].span.start):
        open_ended = [state for state in beam if state[3] <= start and len(state[1]) < MAX_CONDITIONS]
        for place in starting:
            option = options[place]
            for prior, chosen, left, _ in open_ended:
                if not any(_clash(option.condition, options[other].condition) for other in chosen):
                    emptied = 0.5 * bool(left and not left & rows[place])
                    beam.append(
                        (
                            prior + option.prior - emptied,
                            (*chosen, place),
                            left & rows[place],
                            option.span.stop,
                        )
                    )
        beam.sort(key=lambda state: (bool(state[1]), -state[0]))
        beam[_MAX_SELECTIONS:] = [state for state in beam[_MAX_SELECTIONS:] if len(state[1]) == 1]
    return [Selection(chosen, left if chosen else body) for _, chosen, left, _ in beam]


def _clash(one: Condition, other: Condition) -> bool:
    if one.column != other.column:
        return False
    return {one.test[0], other.test[0]} != {"<", ">"} and not (one.test == other.test == "=" and one.phrase)


def _cell_options(mentions: Mentions, columns: list[int]) -> Iterator[Option]:
    words, sample = set(mentions.words), mentions.sample
    cells = [cell for cell in mentions.cells if cell.column in columns]
    for cell in cells:
        content = sum(not mentions.tokens[at].is_stop for at in cell.span)
        names_a_column = mentions.naming[:, cell.span].max(axis=0).min() > 0.7
        prior = min(content, 2) * 0.5 + cell.share - 0.5 - 0.4 * cell.is_inexact - 0.5 * names_a_column
        phrase = mentions.text_of(cell.span) if cell.share < 1 else ""
        rows = sample.rows_where(Condition(cell.column, "=", cell.texts, names_total=True))
        is_total = not rows & sample.body
        if is_total and len(cell.span) == 1:
            continue
        condition = Condition(cell.column, "=", cell.texts, phrase=phrase, names_total=is_total)
        option = Option(
            condition, cell.span, "part" if phrase else "cell", prior, cell.share, cell.is_inexact
        )
        yield option
        if words & _NEGATING or mentions.words[cell.span.start].startswith("un"):
            yield option._replace(condition=condition._replace(test="!="), prior=prior - 0.2)
        if prior > 0:
            for anchored in _anchored(mentions, cell, rows, columns):
                yield option._replace(condition=anchored, origin="anchor", prior=prior - 0.3)
    for size in (2, 3):
        for group in itertools.combinations(cells, size):
            if all(
                one.column == other.column and one.span.stop <= other.span.start and one.texts != other.texts
                for one, other in itertools.pairwise(group)
            ) and not any(mentions.tokens[cell.span[-1]].is_stop and cell.share < 1 for cell in group):
                texts = tuple(dict.fromkeys(text for cell in group for text in cell.texts))
                span = range(group[0].span.start, group[-1].span.stop)
                share = min(cell.share for cell in group)
                inexact = any(cell.is_inexact for cell in group)
                for test in ("=", "!=") if words & _NEGATING else ("=",):
                    prior = size * (share + 0.1 - 0.4 * inexact)
                    yield Option(
                        Condition(group[0].column, test, texts), span, "choice", prior, share, inexact
                    )


def _anchored(mentions: Mentions, cell: CellMention, rows: int, columns: list[int]) -> Iterator[Condition]:
    """Conditions that take their value from the row named: after it, more than it, the same as it."""
    words, sample, name = set(mentions.words), mentions.sample, cell.texts[0]
    places = list(members(rows))
    if words & _ORDERING and len(places) < 5:
        yield Condition(ORDER, ">", (sample.ids[places[-1]],), anchor=name)
        yield Condition(ORDER, "<", (sample.ids[places[0]],), anchor=name)
    if len(places) > 1:
        return
    others = [place for place in columns if place != cell.column]
    if "than" in words or words & _ORDERING:
        for place in [place for place in others if sample.columns[place].values[places[0]] is not None][:2]:
            value, period = sample.columns[place].values[places[0]], _period(mentions, place)
            yield from (Condition(place, test, (value,), period, anchor=name) for test in "<>")
    if words & _EQUATING:
        for place in others[:3]:
            column = sample.columns[place]
            value, row = column.values[places[0]], sample.ids[places[0]]
            period = "" if value is None else _period(mentions, place)
            value = column.texts[places[0]] if value is None else value
            yield Condition(place, "=", (value,), period, anchor=name, without=row)


def _period(mentions: Mentions, place: int) -> str:
    return "day" if mentions.sample.columns[place].kind == "date" else ""


def _quantity_options(mentions: Mentions, columns: list[int]) -> Iterator[Option]:
    for kind, quantities in (("number", mentions.numbers), ("date", mentions.dates)):
        typed = [place for place in columns if mentions.sample.columns[place].kind == kind]
        for quantity, following in itertools.zip_longest(quantities, quantities[1:]):
            span, low, high, period, _ = quantity
            near = set(mentions.words[max(span.start - 4, 0) : span.stop + 3])
            fits = sorted(((_fit(mentions, quantity, place), place) for place in typed), reverse=True)
            for fit, place in [(fit, place) for fit, place in fits[:3] if fit > max(0, fits[0][0] - 0.8)]:
                tests = [("=", (low,)) if low == high else ("between", (low, high))]
                if near & _COMPARING:
                    tests += [("<", (low,)), ("<=", (high,)), (">", (high,)), (">=", (low,))]
                if near & _NEGATING and low == high:
                    tests.append(("!=", (low,)))
                yield from (
                    Option(Condition(place, test, ends, period), span, kind, fit) for test, ends in tests
                )
                if following:
                    yield from _joined(mentions, quantity, following, place, fit)


def _joined(mentions: Mentions, one: Quantity, other: Quantity, place: int, fit: float) -> Iterator[Option]:
    """The conditions of "from 10 to 20" and "in 2019 or 2021"."""
    between = mentions.words[one.span.stop : other.span.start]
    if len(between) > 4 or sum(word not in _JOINING for word in between) > 1:
        return
    if mentions.message[mentions.tokens[one.span[-1]].end : mentions.tokens[other.span[0]].start].isspace():
        return  # "March 2005"
    low, span = one.low, range(one.span.start, other.span.stop)
    if one.period.endswith("of year") and other.period == one.period.split()[0]:
        low = f"{str(other.low)[:4]}-{low}"  # "from March to May 2024"
    elif one.period != other.period:
        return
    ends = tuple(sorted([low, other.high]))
    yield Option(Condition(place, "between", ends, other.period), span, "choice", 2 * fit + 0.3)
    if other.low == other.high:
        yield Option(Condition(place, "=", (low, other.low), other.period), span, "choice", 2 * fit + 0.2)


def _fit(mentions: Mentions, quantity: Quantity, place: int) -> float:
    """How well a number or date suits a column: by the words near it, and by the column's range."""
    column, span = mentions.sample.columns[place], quantity.span
    naming = mentions.naming[place]
    named = 0.6 * naming[max(span.start - 5, 0) : span.stop + 3].max() + 0.3 * naming.max()
    if quantity.period:
        return 0.9 + named
    if "month" in column.stems and mentions.words[span.start] in MONTHS:
        return 1
    is_year = isinstance(quantity.low, float) and 1500 <= quantity.low <= 2100
    if column.holds_years:
        return is_year * (0.9 + named)
    within = column.low <= quantity.low <= column.high
    return named + 0.3 * within + 0.15 * (quantity.low in column.rows_with_value) - 0.1


def _column_options(mentions: Mentions, columns: list[int]) -> Iterator[Option]:
    """Conditions with no value in the question: "smokers", "no wins", "missing a date", "over budget"."""
    words, sample = set(mentions.words), mentions.sample
    named = [place for place in columns if mentions.naming[place].max() >= 0.4][:4]
    for place in named:
        column, at = sample.columns[place], int(mentions.naming[place].argmax())
        span = range(at, at + 1)
        is_prefixed = mentions.words[at].startswith(("un", "non")) and mentions.naming[place, at] < 0.9
        if column.is_flag and (is_prefixed or mentions.naming[place, at] > 0.7):  # a likeness won't do
            # The ranker sees no difference between the two, so the words around the name decide.
            before, after = mentions.words[max(at - 4, 0) : at], mentions.words[at + 1 : at + 3]
            answers = NO if is_prefixed or _DENYING.intersection(before) or NO.intersection(after) else YES
            if texts := tuple(text for text in column.rows_with_text if text.lower() in answers):
                yield Option(Condition(place, "=", texts), span, "flag", 0.8)
        is_binary = column.kind == "number" and set(column.rows_with_value) == {0, 1}
        if column.kind == "number" and 0 in column.rows_with_value:
            yield Option(Condition(place, ">", (0.0,)), span, "zero", 0.8 if is_binary else -0.1)
            if words & _LACKING or is_binary:
                yield Option(Condition(place, "=", (0.0,)), span, "zero", 0.8 if is_binary else 0.2)
        if words & _LACKING and (column.blank_rows or words & {"missing", "blank", "empty"}):
            yield Option(Condition(place, "blank"), span, "blank", 0.3)
        if column.blank_rows & sample.body:
            yield Option(Condition(place, "filled"), span, "blank", -0.2)
        if column.kind != "text" and words & _COMPARING:
            rivals = [
                other for other in named if other != place and sample.columns[other].kind == column.kind
            ]
            later = [other for other in rivals if mentions.naming[other].argmax() > at][:1]
            average = [place] if column.kind == "number" and words & {"average", "mean"} else []
            for other, test in itertools.product(later + average, "<>"):
                yield Option(Condition(place, test, other=other), span, "column", 0.1)
