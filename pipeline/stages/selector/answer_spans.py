"""From the reader's start and end logits to answers, and the sentences that hold them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from knowledge import Passage
from knowledge.sentences import sentence_spans
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Span, shorten
from pipeline.stages.words import WORD, count_words, one_line

WHOLE_SENTENCE_SHARE = 0.75  # a span this long says "this sentence", not "these words"
RIVAL_MARGIN = 3.0  # in logits, behind the best span


@dataclass(frozen=True)
class Marked:
    """The reader's best span that starts in one sentence."""

    evidence: Span
    margin: float  # its logit over that of "no answer here"
    share: float  # the log of the sentence's share of the passage's probability


def mark_sentences(
    passage: Passage, logits: np.ndarray, offsets: np.ndarray, no_answer: float
) -> list[Marked]:
    """Likeliest first. `logits` and `offsets` are (tokens, 2): a start and an end for each token."""
    marks = sorted(_mark_each(passage, logits, offsets, no_answer), key=lambda marked: -marked.share)
    total = np.logaddexp.reduce([marked.share for marked in marks])
    return [replace(marked, share=float(marked.share - total)) for marked in marks]


def _mark_each(
    passage: Passage, logits: np.ndarray, offsets: np.ndarray, no_answer: float
) -> Iterator[Marked]:
    sentences = sentence_spans(passage.text)
    owners = np.searchsorted([start for start, _ in sentences], offsets[:, 1] - 1, side="right") - 1
    for index, (start, _) in enumerate(sentences):
        firsts = np.flatnonzero(owners == index)[:, None]  # (F, 1)
        if not len(firsts):
            continue
        # A span may run on into the next sentence, if the two are short enough to quote.
        next_end = sentences[min(index + 1, len(sentences) - 1)][1]
        reach = index + (count_words(passage.text[start:next_end]) <= MAX_QUOTE_WORDS)
        lasts = np.flatnonzero((owners >= index) & (owners <= reach))[None, :]  # (1, L)
        firsts, lasts = np.broadcast_arrays(firsts, lasts)
        firsts, lasts = firsts[firsts <= lasts], lasts[firsts <= lasts]  # (spans,)
        scores = logits[firsts, 0] + logits[lasts, 1]
        spans = np.stack([offsets[firsts, 0].clip(min=start), offsets[lasts, 1]], axis=1)  # (spans, 2)

        best = scores.argmax()
        quoted = (start, sentences[owners[lasts[best]]][1])
        evidence = _evidence(passage, quoted, spans[best].tolist())
        is_apart = ((lasts < firsts[best]) | (firsts > lasts[best])) & (spans[:, 1] <= quoted[1])
        rival_scores = np.where(is_apart, scores, -np.inf)
        if evidence.answer and rival_scores.max() > scores[best] - RIVAL_MARGIN:
            rival = _evidence(passage, quoted, spans[rival_scores.argmax()].tolist()).answer
            evidence = replace(evidence, rival_answer=rival if rival in evidence.text else "")
        if reach > index and quoted[1] < next_end and evidence.text.endswith(":"):
            # What a colon announces, such as a command, is part of the answer.
            announced = one_line(passage.text[quoted[1] : next_end])
            evidence = Span(passage, (start, next_end), evidence.answer, rival_answer=announced)
        mass = scores[best] + np.log(np.exp(scores - scores[best]).sum())
        yield Marked(evidence, float(scores[best] - no_answer), float(mass))


def _evidence(passage: Passage, sentences: tuple[int, int], span: tuple[int, int]) -> Span:
    text = passage.text
    # Tokens are parts of words, and half a name or number is a wrong one.
    words = [m.span() for m in WORD.finditer(text, *sentences) if m.end() > span[0] and m.start() < span[1]]
    if not words or span[1] - span[0] > WHOLE_SENTENCE_SHARE * (sentences[1] - sentences[0]):
        return Span(passage, shorten(text, sentences, sentences))
    span = (min(span[0], words[0][0]), max(span[1], words[-1][1]))
    return Span(passage, shorten(text, sentences, span), one_line(text[slice(*span)]))
