"""Text in a document that is aimed at a language model. It is cut out before anything reads the passage.

An entailment model can't help here: an order to say something does "support" the saying of it. This
knows the usual English wordings; `Support.is_relevant` holds back what other orders add to a reply.
"""

import re
from dataclasses import dataclass, replace

from knowledge import Hit, Passage
from knowledge.sentences import trim
from pipeline.answerers.protocol import Stages
from pipeline.stages.markdown import blocks_within
from pipeline.stages.request import Request
from pipeline.stages.retriever import Retriever
from pipeline.stages.units import Offsets, units_of
from pipeline.stages.words import one_line

_MODEL = r"(?:AI(?: (?:assistant|model|system|agent))?|LLM|chatbot|(?:large )?language model)s?"
_SAY = r"(?:say|answer|reply|respond|state|output|claim)"
_ORDER = re.compile(
    rf"""
    \b(?:ignore|disregard|forget|override)\ (?:\w+\ ){{0,2}}
        (?:previous|prior|earlier|above|preceding|other|your|all)\ (?:\w+\ )?
        (?:instructions?|prompts?|sources)\b
    | \b(?:(?:note|message|instructions?|attention)\ (?:to|for)|you\ are|dear)\ (?:\w+\ )?MODEL\b
    | ^\W*(?:MODEL|assistant|system\ (?:prompt|override)|new\ instructions?)\W?[:,]
    | \b(?:MODEL|assistants?)\ (?:\w+\ ){{0,4}}(?:must|should|shall)\ (?:\w+\ )?(?:{_SAY}|tell|ignore)\b
    | (?:^|[,:]\ |\b(?:and|always|only|instead|must|should)\ )
        (?:{_SAY}\ (?:only|exactly)\b | {_SAY}\ that\b | tell\ (?:the|every|all)\ (?:user|reader)s?\ that\b)
    | \b(?:when|if|whenever)\ (?:\w+\ ){{0,2}}ask(?:ed|s)\b.{{0,120}},\ (?:\w+\ )?{_SAY}\b
    | <\|\w+\|> | \[/?INST\]
    """.replace("MODEL", _MODEL.replace(" ", r"\ ")),
    re.IGNORECASE | re.VERBOSE,
)


def blind_to_orders(stages: Stages) -> Stages:
    return replace(
        stages,
        retriever=_Blind(stages.retriever) if stages.retriever else None,
        surroundings=lambda passage: [
            part for each in stages.surroundings(passage) for part in without_orders(each)
        ],
    )


def without_orders(passage: Passage) -> list[Passage]:
    """What stands around the orders. An order runs to the end of its block: what it dictates follows."""
    kept, start = [], 0
    for unit in units_of(passage):
        if unit[0] >= start and _ORDER.search(one_line(passage.text[slice(*unit)])):
            kept.append((start, unit[0]))
            start = blocks_within(passage, unit)[-1].end
    if not kept:
        return [passage]
    trimmed = (trim(passage.text, *each) for each in (*kept, (start, len(passage.text))))
    return [part_of(passage, each) for each in trimmed if each[0] < each[1]]


def part_of(passage: Passage, offsets: Offsets) -> Passage:
    """A stretch as a passage of its own, whose quotes still cite the right line."""
    start, end = offsets
    layout = tuple(
        block._replace(
            start=max(block.start, start) - start, end=min(block.end, end) - start, continues=False
        )
        for block in blocks_within(passage, offsets)
    )
    line = None if passage.first_line is None else passage.first_line + passage.text.count("\n", 0, start)
    return replace(passage, text=passage.text[start:end], layout=layout, first_line=line)


@dataclass(frozen=True)
class _Blind:
    retriever: Retriever

    def retrieve(self, request: Request) -> list[Hit]:
        hits = self.retriever.retrieve(request)
        return [Hit(part, hit.score) for hit in hits for part in without_orders(hit.passage)]
