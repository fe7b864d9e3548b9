"""The words that a conversation remembers, and the history network's inputs for one turn.

Training and chat both build their inputs here.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from tokenizers import Encoding, Tokenizer

from knowledge.search.analysis import terms
from pipeline.conversation import Turn
from pipeline.stages.words import WORD, clip, one_line

SLOTS = 80
WORD_FEATURES = 12
TEXT_TOKENS = 48  # of each of a turn's three texts

_WORD = re.compile(rf"{WORD.pattern}(?:['’]\w+)*")


@dataclass(frozen=True)
class Word:
    text: str
    key: str  # its search terms, so that "otter" and "Otters" are one word
    turn: int  # of its last mention
    position: int  # within that turn
    mentions: int
    asked: bool  # by the user, at its last mention
    ever_asked: bool
    in_title: bool
    is_name: bool


@dataclass(frozen=True)
class TurnInputs:
    message: str  # as it was encoded
    texts: list[Encoding]  # the message, its reply, and the reply's knowledge
    features: np.ndarray  # (SLOTS, WORD_FEATURES)
    mentions: list[tuple[int, int, int]]  # slot, text, token
    replaced: np.ndarray  # (SLOTS,)

    def mention_positions(self, text_length: int) -> np.ndarray:
        """Each slot's token in the message and reply, once each is padded to `text_length`."""
        positions = np.full(SLOTS, -1, dtype=np.int64)
        for slot, text, token in self.mentions:
            positions[slot] = text * text_length + token
        return positions


def keyed_words(text: str) -> Iterator[tuple[str, str, int]]:
    """Each word that search would use: as written, its key, and its offset."""
    for match in _WORD.finditer(text):
        if key := " ".join(terms(match[0])):
            yield match[0], key, match.start()


@dataclass(frozen=True)
class WordMemory:
    """A fixed number of slots. A new word takes the slot of the one least worth keeping."""

    words: tuple[Word, ...] = ()
    turns: int = 0

    def advance(
        self, turn: Turn, tokenizer: Tokenizer, message_tokens: int = TEXT_TOKENS
    ) -> tuple[TurnInputs, "WordMemory"]:
        title = next((citation.heading or citation.title for citation in turn.citations), "")[:80]
        knowledge = " ".join(citation.quote for citation in turn.citations) or turn.reply
        raw_texts = [turn.message, f"{title}: {turn.reply}" if title else turn.reply, knowledge]
        texts = [
            clip(tokenizer, one_line(text[:2000]), most)
            for text, most in zip(raw_texts, (message_tokens, TEXT_TOKENS, TEXT_TOKENS), strict=True)
        ]
        encodings = [tokenizer.encode(text) for text in texts]

        words, replaced = list(self.words), np.zeros(SLOTS, dtype=bool)
        slots = {word.key: slot for slot, word in enumerate(words)}
        mentions: dict[int, tuple[int, int, int]] = {}
        for speaker in (0, 1):
            for text, key, offset in keyed_words(texts[speaker]):
                token = encodings[speaker].char_to_token(offset)
                if token is None:
                    continue
                in_title = speaker == 1 and offset < len(title)
                is_name = text[0].isupper() and offset > 0
                word = Word(
                    text, key, self.turns, len(mentions), 1, not speaker, not speaker, in_title, is_name
                )
                if key not in slots:
                    slot = len(words) if len(words) < SLOTS else self._least_worth(words)
                    if slot < len(words):
                        del slots[words[slot].key]
                    words[slot : slot + 1] = [word]
                    slots[key], replaced[slot] = slot, True
                else:
                    words[slots[key]] = _merge(words[slots[key]], word)
                mentions.setdefault(slots[key], (slots[key], speaker, token))
        inputs = TurnInputs(texts[0], encodings, self._describe(texts[0]), list(mentions.values()), replaced)
        return inputs, WordMemory(tuple(words), self.turns + 1)

    @staticmethod
    def _least_worth(words: list[Word]) -> int:
        # A topic is often named once, by the user, and then only pointed at.
        worth = [word.turn + 5 * word.ever_asked + 5 * word.is_name for word in words]
        return worth.index(min(worth))

    def _describe(self, message: str) -> np.ndarray:
        repeated = {key for _, key, _ in keyed_words(message)}
        features = np.zeros((SLOTS, WORD_FEATURES), dtype=np.float32)
        for slot, word in enumerate(self.words):
            age = self.turns - 1 - word.turn
            features[slot] = (
                *(1, age == 0, age == 1, math.log1p(min(age, 20)), math.log(min(word.mentions, 10))),
                *(word.asked, word.ever_asked, word.in_title, word.is_name, word.text[0].isdigit()),
                *(3 * (word.key in repeated), word.position / 20),
            )
        return features


def _merge(old: Word, new: Word) -> Word:
    same_turn = old.turn == new.turn
    return replace(
        old if same_turn else new,
        mentions=old.mentions + (not same_turn),
        ever_asked=old.ever_asked or new.asked,
        in_title=new.in_title or (same_turn and old.in_title),
        is_name=old.is_name or new.is_name,
    )
