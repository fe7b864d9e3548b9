"""Passages as sentences to quote."""

from collections.abc import Sequence

from knowledge import Passage
from knowledge.sentences import sentence_spans
from pipeline.stages.evidence import Span, shorten
from pipeline.stages.words import count_words

LEAST_SENTENCE_WORDS = 6  # shorter ones are mostly bylines and captions


def sentences_of(passages: Sequence[Passage]) -> list[Span]:
    return [
        Span(passage, shorten(passage.text, span, span))
        for passage in passages
        for span in sentence_spans(passage.text)
    ]


def prose_of(passages: Sequence[Passage]) -> list[Span]:
    sentences = sentences_of(passages)
    whole = [
        each
        for each in sentences
        if each.text[-1] in '.!?。"”' and count_words(each.text) >= LEAST_SENTENCE_WORDS
    ]
    return whole or sentences
