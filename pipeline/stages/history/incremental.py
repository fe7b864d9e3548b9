"""The history stage: read a new message against the state that the conversation carries."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Encoding, Tokenizer

from knowledge.search.analysis import terms
from pipeline.conversation import Conversation, Turn
from pipeline.stages.fixed_replies import kind_of_reply
from pipeline.stages.history.word_memory import WordMemory
from pipeline.stages.history.wording import ACTS, asks, plain_act, refine
from pipeline.stages.language import is_english
from pipeline.stages.request import SMALL_TALK, Request
from pipeline.stages.words import count_words

Arrays = Sequence[np.ndarray]

SURE_OF_ACT = 0.7  # mistaking a question for small talk costs more than the reverse
NEEDS_HISTORY = 0.25
NEEDS_HISTORY_WITH_PRONOUN = 0.1
MOST_CARRIED = 6
CARRIED = 0.3
TOPIC_WEIGHT = 0.15  # in search, of any word of the current topic
LEAST_WEIGHT = 0.05
TURNS_LOOKED_BACK = 20

_ASKING_ACTS = ("more", "catalogue", "wellbeing", "identity")
_PRONOUN = re.compile(r"\b(he|she|him|her|his|they|them|their|its)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(r"(?<![其吉])[他她它]|其(?!他)|[这那该此]|呢")
_SHORT_MESSAGE_WORDS = 4


def without_fixed_reply(turn: Turn) -> Turn:
    return replace(turn, reply="") if kind_of_reply(turn.reply) else turn


def about_sources(turn: Turn) -> Turn | None:
    """The turn as history: small talk drops out, and so do the words of a refusal."""
    if (
        turn.mode == "social"
        or kind_of_reply(turn.reply) in SMALL_TALK
        or (act := plain_act(turn.message)) in SMALL_TALK
        or act == "catalogue"
    ):
        return None
    return without_fixed_reply(turn)


def looking_back(turns: Sequence[Turn]) -> Iterator[Turn]:
    """The recent turns about the sources, newest first."""
    return filter(None, map(about_sources, reversed(turns[-TURNS_LOOKED_BACK:])))


def pad_tokens(encodings: Sequence[Encoding]) -> tuple[np.ndarray, np.ndarray]:
    """Token ids (B, T), and their mask."""
    lengths = np.array([len(encoding) for encoding in encodings])
    mask = np.arange(lengths.max()) < lengths[:, None]
    token_ids = np.zeros(mask.shape, dtype=np.int64)
    token_ids[mask] = [token for encoding in encodings for token in encoding.ids]
    return token_ids, mask


@dataclass(frozen=True)
class HistoryState:
    arrays: Arrays  # the network's state
    memory: WordMemory = WordMemory()
    last_turn: Turn | None = None
    turns_read: int = 0


@dataclass(frozen=True)
class IncrementalHistory:
    """Each turn is encoded once, against the state that the turn before left."""

    tokenizer: Tokenizer
    embed: Callable[..., np.ndarray]
    network: Callable[..., Arrays]
    first_state: Arrays
    social_words: frozenset[str]

    def read(self, conversation: Conversation, message: str) -> Request:
        request = refine(self._read(conversation, message))
        return replace(request, language="en" if is_english(message) else "und")

    def _read(self, conversation: Conversation, message: str) -> Request:
        if act := plain_act(message):
            return Request(message, act)
        if not is_english(message):
            return _read_by_rule(conversation, message)
        state = self._catch_up(conversation)
        (acts, links, carry), _ = self._step(state, Turn(message, ""))
        act_odds = np.exp(acts - acts.max())
        if act_odds[1:].sum() < SURE_OF_ACT * act_odds.sum():
            return _in_context(message, state, links, carry)
        act = ACTS[1 + int(acts[1:].argmax())]
        if asks(message) and act in ("more", "catalogue") and state.last_turn:  # "Can you name another?"
            return replace(_in_context(message, state, links, carry), fallback=act)
        if self.social_words.issuperset(terms(message)):
            return Request(message, act)
        # "Are you open on Sunday?" sounds personal, so a word with content sends it to the sources first.
        return Request(message, fallback=act if act in _ASKING_ACTS or not asks(message) else None)

    def _catch_up(self, conversation: Conversation) -> HistoryState:
        state: HistoryState = conversation.state or HistoryState(self.first_state)
        for turn in filter(None, map(about_sources, conversation.turns[state.turns_read :])):
            _, state = self._step(state, turn)
        conversation.state = state = replace(state, turns_read=len(conversation.turns))
        return state

    def _step(self, state: HistoryState, turn: Turn) -> tuple[Arrays, HistoryState]:
        inputs, memory = state.memory.advance(turn, self.tokenizer)
        token_ids, mask = pad_tokens(inputs.texts)
        vectors = self.embed(token_ids, mask)
        arrays = (vectors, mask, inputs.features, inputs.mention_positions(mask.shape[1]), inputs.replaced)
        outputs = self.network(*(array[None] for array in arrays), *state.arrays)
        return [logits[0] for logits in outputs[:3]], HistoryState(outputs[3:], memory, turn)


def _in_context(message: str, state: HistoryState, links: np.ndarray, carry: np.ndarray) -> Request:
    """The message with the earlier words that the network's logits ask for."""
    words = state.memory.words
    if not words:
        return Request(message)
    needs_history, same_topic = 1 / (1 + np.exp(-links))
    chances = 1 / (1 + np.exp(-carry[: len(words)]))
    on_topic, opened_topic = state.arrays[3][0, : len(words), :2].T
    weights = chances + TOPIC_WEIGHT * same_topic * (needs_history * on_topic + opened_topic)
    recalled = tuple(
        (words[slot].text, float(weights[slot])) for slot in np.flatnonzero(weights > LEAST_WEIGHT)
    )
    if needs_history < (NEEDS_HISTORY_WITH_PRONOUN if _PRONOUN.search(message) else NEEDS_HISTORY):
        return Request(message, expansion=recalled)
    least = min(CARRIED, 0.7 * chances.max())
    likeliest = [words[slot] for slot in np.argsort(-chances)[:MOST_CARRIED] if chances[slot] > least]
    carried = tuple(word.text for word in sorted(likeliest, key=lambda word: (word.turn, word.position)))
    return Request(message, context_words=carried, previous=state.last_turn, expansion=recalled)


def _read_by_rule(conversation: Conversation, message: str) -> Request:
    """For languages that the network doesn't know: a short or pointing message keeps the last subject."""
    if _leans_back(message):
        for turn in looking_back(conversation.turns):
            titles = [citation.heading or citation.title for citation in turn.citations]
            if not _leans_back(turn.message) or titles:
                subject = (titles[0] if titles else turn.message)[:80]
                recalled = ((subject, 0.7), (turn.message[:200], 0.3), (turn.reply[:200], 0.1))
                points_back = _POINTS_BACK.search(message)
                return Request(message, context_words=(subject,) if points_back else (), expansion=recalled)
    return Request(message)


def _leans_back(message: str) -> bool:
    return bool(_POINTS_BACK.search(message)) or count_words(message) <= _SHORT_MESSAGE_WORDS
