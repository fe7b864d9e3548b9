"""Give a request the earlier words that it leans on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.conversation import Turn
from pipeline.stages.history.tagging import TaggedMessage
from pipeline.stages.history.word_memory import Word
from pipeline.stages.request import Request
from pipeline.stages.words import count_words

NEEDS_HISTORY = 0.25
NEEDS_HISTORY_WITH_PRONOUN = 0.1
MOST_CARRIED = 6
CARRIED = 0.3
TOPIC_WEIGHT = 0.15  # in search, of any word of the current topic
LEAST_WEIGHT = 0.05
SHORT_MESSAGE_WORDS = 4


@dataclass(frozen=True)
class Links:
    """How a message stands to the conversation, as the network's chances."""

    needs_history: float
    same_topic: float
    carry: np.ndarray  # (SLOTS,)

    def leans(self, message: TaggedMessage) -> bool:
        return self.needs_history >= (
            NEEDS_HISTORY_WITH_PRONOUN if message.spans["pronoun"] else NEEDS_HISTORY
        )


def carry_words(
    request: Request, words: Sequence[Word], traces: np.ndarray, links: Links, previous: Turn | None
) -> Request:
    """`traces` (SLOTS, TRACES) are the network's. Without `previous`, earlier words only help the search."""
    if not words:
        return request
    chances = links.carry[: len(words)]
    on_topic, opened_topic = traces[: len(words), :2].T
    weights = chances + TOPIC_WEIGHT * links.same_topic * (links.needs_history * on_topic + opened_topic)
    recalled = tuple(
        (words[slot].text, float(weights[slot])) for slot in np.flatnonzero(weights > LEAST_WEIGHT).tolist()
    )
    if previous is None:
        return replace(request, expansion=recalled)
    least = min(CARRIED, 0.7 * chances.max())
    likeliest = [words[slot] for slot in np.argsort(-chances)[:MOST_CARRIED] if chances[slot] > least]
    carried = tuple(word.text for word in sorted(likeliest, key=lambda word: (word.turn, word.position)))
    return replace(request, context_words=carried, previous=previous, expansion=recalled)


def is_short_or_points_back(message: TaggedMessage) -> bool:
    return bool(message.spans["pronoun"]) or count_words(message.text) <= SHORT_MESSAGE_WORDS


def carry_subject(request: Request, message: TaggedMessage, anchor: Turn | None) -> Request:
    """For languages that the network doesn't know: keep the subject of the last turn that had one."""
    if anchor is None or not is_short_or_points_back(message):
        return request
    subject = next((each.heading or each.title for each in anchor.citations), anchor.message)[:80]
    recalled = ((subject, 0.7), (anchor.message[:200], 0.3), (anchor.reply[:200], 0.1))
    return replace(request, context_words=(subject,) if message.spans["pronoun"] else (), expansion=recalled)
