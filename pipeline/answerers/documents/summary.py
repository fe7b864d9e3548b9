"""A summary: the sentences that between them say most of what a document is about, in its order."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from knowledge import Passage
from knowledge.search.analysis import terms
from pipeline.answerers.documents.choosing import Chosen, about_one_document
from pipeline.answerers.protocol import quote
from pipeline.answerers.sentences import prose_of
from pipeline.conversation import Reply, Trace
from pipeline.stages.evidence import Span
from pipeline.stages.words import count_words, one_line

FEWEST, MOST = 3, 8  # sentences
PASSAGES_READ = 400
# A word that a chosen sentence has, and a section that one comes from, are worth this much afterwards.
WORD_DECAY, SECTION_DECAY = 0.3, 0.6
OPENS_DOCUMENT, OPENS_SECTION, OPENS_PASSAGE = 2.0, 1.5, 1.15
USUAL_WORDS = 22

_BOILERPLATE_HEADING = re.compile(
    r"\b(references|bibliography|works cited|acknowledge?ments?|contents|index|copyright|licen[cs]e"
    r"|legal notices?|funding|see also|further reading|external links|appendix( \w)?)$",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(r"©|all rights reserved|https?://|\bdoi\b|\S@\S", re.IGNORECASE)


@about_one_document
def answer(chosen: Chosen) -> Reply | None:
    spans = summarise(chosen.passages)
    reply = quote(spans, Trace(chosen.name, verdict="quoted from across the document"))
    return (
        replace(reply, text="\n".join(f"- {one_line(span.as_reply())}" for span in spans)) if spans else None
    )


def summarise(passages: Sequence[Passage]) -> list[Span]:
    """Greedy coverage of the document's frequent words, after SumBasic (Nenkova and Vanderwende 2005)."""
    body = [each for each in passages if not _is_boilerplate(each)] or list(passages)
    body = body[:: math.ceil(len(body) / PASSAGES_READ)]
    sentences = [each for each in prose_of(body) if not _BOILERPLATE.search(each.text)]
    words = [set(terms(each.text)) for each in sentences]
    worth = {
        word: math.log1p(count) ** 2
        for word, count in Counter(word for each in words for word in each).items()
    }
    priors = [_prior(sentences, place) for place in range(len(sentences))]
    wanted = min(len(sentences), MOST, max(FEWEST, round(math.sqrt(len(sentences)))))
    chosen: list[int] = []
    used: Counter[str] = Counter()

    def gain(place: int) -> float:
        return (
            sum(map(worth.__getitem__, words[place]))
            * priors[place]
            * SECTION_DECAY ** used[_section(sentences[place])]
        )

    while len(chosen) < wanted:
        chosen.append(
            best := max((place for place in range(len(sentences)) if place not in chosen), key=gain)
        )
        used[_section(sentences[best])] += 1
        worth |= {word: WORD_DECAY * worth[word] for word in words[best]}
    return [sentences[place] for place in sorted(chosen)]


def _is_boilerplate(passage: Passage) -> bool:
    return any(
        _BOILERPLATE_HEADING.search(name) for name in passage.heading.split(" > ") if name != passage.title
    )


def _section(sentence: Span) -> str:
    return " > ".join(sentence.passage.heading.split(" > ")[:2])


def _prior(sentences: Sequence[Span], place: int) -> float:
    """Writers put the point first. A long sentence pays for its words, and a pronoun needs more."""
    sentence, before = sentences[place], sentences[place - 1].passage
    if not place:
        opening = OPENS_DOCUMENT
    elif sentence.passage.heading != before.heading:
        opening = OPENS_SECTION
    else:
        opening = OPENS_PASSAGE if sentence.passage is not before else 1.0
    stands_alone = not sentence.opens_with_pronoun and not sentence.has_structure
    return opening * (1 if stands_alone else 0.5) / max(USUAL_WORDS, count_words(sentence.text))
