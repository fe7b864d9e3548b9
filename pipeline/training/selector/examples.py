"""Questions as examples for the ranker and the reader. Each pass draws other negatives and other noise."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from knowledge import Passage
from pipeline.stages.evidence import passage_subject
from pipeline.stages.request import Request
from pipeline.stages.selector.inputs import Pair, ranker_query, reader_query
from pipeline.stages.units import Offsets, units_of
from pipeline.training.selector.objectives import RankingExample, ReadingExample
from pipeline.training.selector.questions import Question

RANKER_NEGATIVES = 5
HARDEST_NEGATIVES = 12  # the rest are drawn from these
READER_NEGATIVE_SHARE = 0.35
UNTITLED_SHARE = 0.15
LEAST_OVERLAP = 0.3  # of a unit, for it to count as part of evidence that was marked by the word


def ranking_examples(questions: Sequence[Question], chance: random.Random) -> Iterator[RankingExample]:
    for question in questions:
        if question.gold and (rivals := question.rivals[:HARDEST_NEGATIVES]):
            drawn = chance.sample(rivals[1:], min(len(rivals) - 1, RANKER_NEGATIVES - 1))
            query = ranker_query(_as_understood(question, chance))
            yield RankingExample(_pairs(query, [question.gold[0], rivals[0], *drawn], question, chance))


def reading_examples(questions: Sequence[Question], chance: random.Random) -> Iterator[ReadingExample]:
    for question in questions:
        query = reader_query(_as_understood(question, chance))
        rivals = question.rivals[:3]
        if question.gold is None:  # only the row's own knowledge is known not to answer
            found = [hit.passage for hit in question.hits if hit.passage in question.own]
            yield from map(ReadingExample, _pairs(query, (found or question.own)[:1], question, chance))
            continue
        if rivals and chance.random() < READER_NEGATIVE_SHARE:
            yield ReadingExample(_pairs(query, [chance.choice(rivals)], question, chance)[0])
        passage, (start, end) = question.gold
        answer = question.row.answer
        at = passage.text.find(answer, start, end) if answer else -1
        evidence = _whole_units(passage, start, end)
        (pair,) = _pairs(query, [passage], question, chance)
        yield ReadingExample(pair, evidence, (at, at + len(answer)) if at >= 0 else evidence)


def _whole_units(passage: Passage, start: int, end: int) -> Offsets:
    units = [
        (first, last)
        for first, last in units_of(passage)
        if min(last, end) - max(first, start) > LEAST_OVERLAP * min(last - first, end - start)
    ]
    return (units[0][0], units[-1][1]) if units else (start, end)


def _pairs(query: str, passages: Sequence[Passage], question: Question, chance: random.Random) -> list[Pair]:
    """Many files have no telling title, so the models must manage without."""
    untitled = chance.random() < UNTITLED_SHARE and not question.row.turns
    return [Pair(query, "" if untitled else passage_subject(each), each.text) for each in passages]


def _as_understood(question: Question, chance: random.Random) -> Request:
    """A labelled rewrite gets the history stage's faults: needed words missing, needless ones added."""
    row, request = question.row, question.request
    if not row.turns or row.standalone is None or not (request.context_words or chance.random() < 0.3):
        return request
    previous = row.turns[-1]
    said = [
        word.strip(".,?") for word in f"{row.turns[0].message} {previous.message} {previous.reply}".split()
    ]
    needless = chance.choices([word for word in said if len(word) > 4] or [""], k=chance.choice([0, 0, 1, 2]))
    words = [word for word in request.context_words if chance.random() < 0.75] + needless
    return replace(request, context_words=tuple(filter(None, words))[:6], previous=previous)
