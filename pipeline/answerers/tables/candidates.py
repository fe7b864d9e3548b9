"""Every program that a question's words and a table's column types allow: selections times operations."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from pipeline.answerers.tables.conditions import Option, Selection, find_selections
from pipeline.answerers.tables.mentions import IN_CELL, LIKE_CELLS, Mentions
from pipeline.answerers.tables.programs import ORDER, Context, Operation, Program

_MAX_COLUMNS, _MAX_TARGETS, _MAX_MEASURES, _MAX_GROUPINGS = 12, 6, 4, 4
LONGEST_RANKING = 50
_SORTING_WORDS = ("sort", "rank", "by", "order")
_PERIOD_WORDS = {"month": "month", "year": "year", "annual": "year", "day": "day", "daili": "day"}  # stems


class Candidates(NamedTuple):
    mentions: Mentions
    context: Context | None
    columns: list[int]  # those that any candidate uses, the likeliest first
    options: list[Option]
    selections: list[Selection]
    operations: dict[Operation, int | None]  # each with the token that gives its limit, rank or period

    def program(self, selection: int, operation: int) -> Program:
        conditions = tuple(self.options[place].condition for place in self.selections[selection].options)
        return Program(conditions, next(itertools.islice(self.operations, operation, None)))


def enumerate_candidates(mentions: Mentions, context: Context | None) -> Candidates:
    sample, links = mentions.sample, mentions.links
    relevance = (
        mentions.naming.max(axis=1)
        + 0.1 * mentions.naming.sum(axis=1)
        + 0.2 * links[..., LIKE_CELLS].max(axis=1)
    )
    relevance += [0.12 * (column.kind == "text") for column in sample.columns]  # "who" and "where" name none
    relevance[sample.label] += 0.5
    earlier = sorted(context.program.columns) if context else []
    relevance[earlier] += 0.5
    ranked = sorted(range(len(sample.columns)), key=lambda place: -relevance[place])
    dated = [
        place for place in ranked if sample.columns[place].kind == "date" or sample.columns[place].holds_years
    ]
    holding = [place for place in ranked if links[place, :, IN_CELL].max() > 0.4]
    wanted = [*ranked[:4], *holding[:4], *dated[:2], *ranked]
    kept = {*list(dict.fromkeys(wanted))[:_MAX_COLUMNS], *earlier, sample.label}
    columns = [place for place in ranked if place in kept]
    operations = dict(_operations(mentions, columns))
    if context:
        operations.setdefault(context.program.operation, None)
    return Candidates(mentions, context, columns, *find_selections(mentions, columns, context), operations)


def _operations(mentions: Mentions, columns: list[int]) -> Iterator[tuple[Operation, int | None]]:
    table = mentions.sample.columns
    targets = columns[:_MAX_TARGETS]
    numbers = [place for place in columns if table[place].kind == "number"][:_MAX_MEASURES]
    dates = [place for place in columns if table[place].kind == "date"][:2]
    dates += [place for place in columns if table[place].holds_years and place not in numbers][:1]
    amounts = [place for place in numbers if not table[place].holds_years]
    named = [place for place in columns if mentions.naming[place].max() >= 0.5][:3]
    named.sort(key=lambda place: mentions.naming[place].argmax())

    plain = [Operation("count"), Operation("exists"), Operation("share")]
    plain += [Operation("list", target) for target in columns]
    plain += [Operation("list", one, second=other) for one, other in itertools.combinations(named, 2)]
    plain += [Operation("distinct", target) for target in targets if table[target].variety < 1]
    plain += [Operation("share", measure=measure) for measure in amounts[:2]]
    plain += [Operation("aggregate", None, measure, "range") for measure in numbers]
    plain += [
        Operation("aggregate", None, measure, aggregate)
        for measure in amounts
        for aggregate in ("sum", "average", "median")
    ]
    plain += [
        Operation("gap", measure=one, second=other)
        for one, other in itertools.combinations([place for place in named if place in numbers], 2)
    ]
    summaries = [(None, "count"), *itertools.product(amounts[:2], ("sum", "average"))]
    plain += [Operation("difference", None, *summary) for summary in summaries]
    plain += [Operation("difference", None, measure, "sum") for measure in numbers]
    extremes = [
        Operation("extreme", target, measure, descending=descending)
        for measure in [*numbers, *dates, ORDER]
        for target in dict.fromkeys([*targets, measure])
        for descending in (True, False)
        if target != ORDER
    ]
    yield from ((operation, None) for operation in plain + extremes)

    repeating = [place for place in columns if table[place].variety < 1]
    likeliest = [*repeating[:2], *(place for place in repeating if table[place].kind == "text")]
    likeliest[3:3] = [place for place in repeating if table[place].holds_years][:1]
    groupings: list[tuple[int, str, int | None]] = [(place, "", None) for place in dict.fromkeys(likeliest)]
    del groupings[_MAX_GROUPINGS:]
    for at, token in enumerate(mentions.tokens):
        if token.stem in _PERIOD_WORDS and dates and table[dates[0]].kind == "date":
            groupings.append((dates[0], _PERIOD_WORDS[token.stem], at))
    top_groups = []
    for (target, period, token_at), (measure, aggregate) in itertools.product(groupings, summaries):
        if target != measure:
            group = Operation("group", target, measure, aggregate, period=period)
            tops = [group._replace(kind="top group", descending=descending) for descending in (True, False)]
            top_groups += tops
            yield from ((operation, token_at) for operation in (group, *tops))
    for (target, period, token_at), measure in itertools.product(groupings[:2], amounts[:1]):
        if target != measure:
            yield from (
                (Operation("group", target, measure, end, period=period), token_at) for end in ("max", "min")
            )

    for at in [at for at, token in enumerate(mentions.tokens) if token.stem in _SORTING_WORDS][:1]:
        for operation in extremes:
            if operation.target == mentions.sample.label and operation.measure in (*numbers[:2], *dates[:1]):
                yield operation._replace(limit=LONGEST_RANKING), at
    small = [each for each in mentions.numbers if each.low in range(2, LONGEST_RANKING + 1)]
    for number in small[:2]:
        count = int(number.low)
        for operation in extremes + top_groups:
            is_likely = operation.period or operation.target in (*targets[:2], mentions.sample.label)
            if is_likely and operation.measure in (*numbers[:2], *dates[:1], ORDER, None):
                ranking = (
                    operation._replace(skip=count - 1)
                    if number.is_ordinal
                    else operation._replace(limit=count)
                )
                yield ranking, number.span.start
