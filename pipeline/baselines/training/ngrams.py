"""Counting models of replies: the perplexities that a network must beat."""

import math
from collections import Counter
from collections.abc import Callable, Sequence

from pipeline.baselines.networks.base import START

DISCOUNT = 0.75

Replies = Sequence[Sequence[int]]
Probability = Callable[[int, int], float]  # of a token (the second), after the one before it


def _bigrams(replies: Replies) -> Counter[tuple[int, int]]:
    return Counter(pair for reply in replies for pair in zip((START, *reply), reply, strict=False))


def _add_one(counts: Counter[int], vocabulary: int) -> Probability:
    total = counts.total() + vocabulary
    return lambda _, token: (counts[token] + 1) / total


def unigram_model(replies: Replies, vocabulary: int) -> Probability:
    return _add_one(Counter(token for reply in replies for token in reply), vocabulary)


def bigram_model(replies: Replies, vocabulary: int) -> Probability:
    """Interpolated Kneser-Ney."""
    pairs = _bigrams(replies)
    followed = Counter(before for before, _ in pairs.elements())
    followers = Counter(before for before, _ in pairs)  # distinct ones
    continuation = _add_one(Counter(token for _, token in pairs), vocabulary)

    def probability(before: int, token: int) -> float:
        if not followed[before]:
            return continuation(before, token)
        shared_out = DISCOUNT * followers[before] * continuation(before, token)
        return (max(pairs[before, token] - DISCOUNT, 0) + shared_out) / followed[before]

    return probability


def perplexity(model: Probability, replies: Replies) -> float:
    pairs = _bigrams(replies)
    return math.exp(-sum(count * math.log(model(*pair)) for pair, count in pairs.items()) / pairs.total())
