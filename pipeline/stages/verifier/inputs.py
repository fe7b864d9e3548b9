"""What the entailment model reads. Training builds its examples with the same functions."""

from dataclasses import replace

from tokenizers import Encoding, Tokenizer

from knowledge.sentences import sentence_spans
from pipeline.stages.evidence import Span
from pipeline.stages.words import clip, count_words, one_line

MAX_TOKENS = 384
MAX_HYPOTHESIS_TOKENS = 128
CONTEXT_WORDS = 90
ANSWER_LABELS = {"yes": "entailment", "no": "contradiction"}


def premise(subject: str, text: str) -> str:
    """The subject is part of it, since a heading such as "Not covered" gives its items their sense."""
    return one_line(f"{subject}: {text}" if subject else text)


def as_hypothesis(question: str) -> str:
    """The mark tells a question to be answered from a claim that is worded as one."""
    return f"Question: {question.rstrip('? ')}?"


def fits(tokenizer: Tokenizer, hypothesis: str) -> bool:
    return clip(tokenizer, hypothesis, MAX_HYPOTHESIS_TOKENS) == hypothesis


def encode(tokenizer: Tokenizer, source: str, hypothesis: str) -> Encoding:
    hypothesis = clip(tokenizer, one_line(hypothesis), MAX_HYPOTHESIS_TOKENS)
    room = MAX_TOKENS - len(tokenizer.encode("", hypothesis))
    return tokenizer.encode(clip(tokenizer, source, room), hypothesis)


def with_neighbours(span: Span, before: int = 1, after: int = 1) -> Span:
    """The span with the sentences next to it, as far as `CONTEXT_WORDS` allows."""
    text, (start, end) = span.passage.text, span.offsets
    sentences = sentence_spans(text)
    for later in [stop for _, stop in sentences if stop > end][:after]:
        end = later if count_words(text[start:later]) <= CONTEXT_WORDS else end
    for earlier in [begin for begin, _ in reversed(sentences) if begin < start][:before]:
        start = earlier if count_words(text[earlier:end]) <= CONTEXT_WORDS else start
    return replace(span, offsets=(start, end))
