"""The tagger's inputs, which training and chat both build here, and the meaning of its outputs."""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, get_args

import numpy as np
from tokenizers import Encoding

from knowledge.search.analysis import terms
from pipeline.stages.request import INTENTS, SEARCHED, SMALL_TALK, Intent
from pipeline.stages.words import one_line

Tag = Literal[
    "subject",  # the topic or document named, or a thing compared
    "source",  # "according to *signed.md*"
    "filler",  # words that only bring in a source or a further question
    "period",
    "novelty",  # "what *else*"
    "opening",  # of a further question
    "pronoun",
]
TAGS: tuple[Tag, ...] = get_args(Tag)
# A correction is no intent of a request, since it asks the previous question again.
Label = Intent | Literal["correction"]
LABELS: tuple[Label, ...] = (*INTENTS, "correction")
# These are about the conversation, and name no subject of their own.
CONVERSATIONAL: tuple[Label, ...] = ("more", "source", "catalogue", *SMALL_TALK)

MESSAGE_TOKENS = 500  # all but the oddest messages that `fit_message` lets through
SPELLINGS = 8192
SHAPES = 4

SURE = 0.7  # before a message skips the search: mistaking a question for anything else costs most
POSSIBLE = 0.35  # before an intent is tried after a search that found nothing

_FILE_NAME = re.compile(r"[\w./-]*\w\.[A-Za-z]\w{1,4}\b", re.ASCII)
_AROUND_A_SPAN = " \"'`“”‘’,;:?!.？。，"

Range = tuple[int, int]


def describe_tokens(text: str, encoding: Encoding) -> tuple[np.ndarray, np.ndarray]:
    """Each token's spelling (T,), and its shape (T, SHAPES)."""
    pieces = [(text[start:end], start) for start, end in encoding.offsets]
    spellings = [zlib.crc32(piece.casefold().encode()) % SPELLINGS for piece, _ in pieces]
    shapes = [
        (piece[:1].isupper(), piece[:1].isdigit(), piece.isascii(), start > 0 and text[start - 1] != " ")
        for piece, start in pieces
    ]
    return np.array(spellings, dtype=np.int64), np.array(shapes, dtype=np.float32)


@dataclass(frozen=True)
class TaggedMessage:
    text: str
    label: Label
    fallback: Intent | None
    spans: Mapping[Tag, Sequence[Range]]

    def words(self, tag: Tag) -> tuple[str, ...]:
        found = (self.text[start:end].strip(_AROUND_A_SPAN) for start, end in self.spans[tag])
        return tuple(filter(None, found))

    def questions(self) -> list[str]:
        """The message, cut where a further question opens."""
        questions, start = [], 0
        for opening, _ in self.spans["opening"]:
            joiner = next((first for first, last in self.spans["filler"] if last == opening - 1), None)
            before = self.text[start : opening if joiner is None else joiner].strip(" ,")
            # What ends in neither a question mark nor a joining word is the next question's context.
            if before and (joiner is not None or before[-1] in "?？"):
                questions.append(before)
                start = opening
        return list(dict.fromkeys([*questions, self.text[start:]]))

    def without_source(self) -> str:
        """The message less the named source, and the words that bring it in."""
        if not self.spans["source"]:
            return self.text
        start, end = self.spans["source"][0]
        for first, last in self.spans["filler"]:
            between = self.text[last:start] if first < start else self.text[end:first]
            if not terms(between) and len(between.split()) <= 1:  # an article, at most
                start, end = min(start, first), max(end, last)
        if (start, end) == self.spans["source"][0] and not _FILE_NAME.search(self.text[start:end]):
            return self.text  # "Does the lease allow pets?" needs its subject
        before, after = self.text[:start].rstrip(" ,"), self.text[end:].lstrip(" ,:")
        rest = one_line(f"{before} {after}" if after[:1].isalnum() else before + after)
        return rest if terms(rest) else self.text


@dataclass(frozen=True)
class Tagger:
    network: Callable[..., Sequence[np.ndarray]]
    labels: Sequence[Label]  # in the order of the network's outputs
    conversational_words: frozenset[str]  # the search terms that training saw in such messages

    def __call__(self, text: str, encoding: Encoding, vectors: np.ndarray) -> TaggedMessage:
        """`vectors` (T, E) are the pretrained ones of the text's tokens."""
        inputs = (vectors, np.ones(len(vectors), dtype=bool), *describe_tokens(text, encoding))
        label_logits, tag_logits = (each[0] for each in self.network(*(array[None] for array in inputs)))
        odds = np.exp(label_logits - label_logits.max())
        label, fallback = self._decide(text, dict(zip(self.labels, odds / odds.sum(), strict=True)))
        spans = {tag: _spans(text, encoding, tag, tag_logits[:, index]) for index, tag in enumerate(TAGS)}
        return TaggedMessage(text, label, fallback, spans)

    def _decide(self, text: str, chances: Mapping[Label, float]) -> tuple[Label, Intent | None]:
        searched = max(SEARCHED, key=chances.__getitem__)
        other = max((label for label in self.labels if label not in SEARCHED), key=chances.__getitem__)
        # Any kind of small talk gets a harmless reply, so doubt among them is no reason to search.
        chance = sum(chances[each] for each in SMALL_TALK) if other in SMALL_TALK else chances[other]
        # "Are you open on Sunday?" sounds personal, so an unfamiliar word sends it to the sources first.
        is_familiar = other not in CONVERSATIONAL or self.conversational_words.issuperset(terms(text))
        if chance >= SURE and is_familiar:
            return other, None
        fallback = other if chance >= POSSIBLE and other != "correction" else None
        return searched if chances[searched] > 0.5 else "question", fallback


def _spans(text: str, encoding: Encoding, tag: Tag, logits: np.ndarray) -> list[Range]:
    """Runs of whole words that bear the tag. A file's name is one word."""
    names = [match.span() for match in _FILE_NAME.finditer(text)]

    def word_of(token: int) -> Range:
        start, end = encoding.word_to_chars(word_ids[token] or 0) or (0, 0)
        return next((name for name in names if name[0] <= start < name[1]), (start, end))

    word_ids = encoding.word_ids
    tokens = (token for token, word in enumerate(word_ids) if word is not None)
    words = [(word, logits[list(its_tokens)]) for word, its_tokens in groupby(tokens, word_of)]
    marks = [(word, (each[0] if tag == "opening" else each.mean()) > 0) for word, each in words]
    spans: list[Range] = []
    is_open = False
    for word, is_marked in marks:
        if is_marked:
            spans.append((spans.pop()[0], word[1]) if is_open else word)
        is_open = is_marked and word not in names  # "diff a.md b.md" names two
    return spans
