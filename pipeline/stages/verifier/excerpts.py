"""Where, among several passages, a claim's support may lie. Shared words choose what the model reads."""

from collections.abc import Iterator, Sequence

from knowledge.search.analysis import terms
from knowledge.sentences import sentence_spans
from pipeline.stages.evidence import Span
from pipeline.stages.verifier.inputs import CONTEXT_WORDS, premise
from pipeline.stages.words import count_words

SPANS_TRIED = 2


def likely_sources(claim: str, spans: Sequence[Span]) -> Iterator[tuple[tuple[Span, ...], str]]:
    """The likeliest spans alone, then the best with the one that adds most. Each comes with its premise."""
    wanted = set(terms(claim))
    excerpts = [(span, premise(span.subject, _excerpt(span.text, wanted))) for span in spans]
    ranked = sorted(excerpts, key=lambda each: len(wanted.difference(terms(each[1]))))
    yield from (((span,), text) for span, text in ranked[:SPANS_TRIED])
    if len(ranked) > 1:
        (best, best_text), *others = ranked
        missing = wanted.difference(terms(best_text))
        other, other_text = max(others, key=lambda each: len(missing.intersection(terms(each[1]))))
        if missing.intersection(terms(other_text)):
            yield (best, other), f"{best_text} {other_text}"


def _excerpt(text: str, wanted: set[str]) -> str:
    """The sentences that hold the wanted terms, and the best one's neighbours, which may qualify it."""
    if count_words(text) <= CONTEXT_WORDS:
        return text
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    held = [wanted.intersection(terms(sentence)) for sentence in sentences]
    best = max(range(len(held)), key=lambda index: len(held[index]))
    chosen = {index for index in (best - 1, best, best + 1) if 0 <= index < len(held)}
    while missing := set().union(*held).difference(*(held[index] for index in chosen)):
        chosen.add(max(range(len(held)), key=lambda index: len(held[index] & missing)))
    return " ".join(sentences[index] for index in sorted(chosen))
