"""Text to tensors for the survey's models. Training and chat both build their inputs here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from torch import Tensor

from knowledge.errors import UserError
from pipeline.baselines.networks.base import END, PAD, Context
from pipeline.baselines.networks.bert_ranker import Pairs
from pipeline.conversation import Turn

Tokens = tuple[int, ...]

SPECIAL_TOKENS = ["<pad>", "<start>", "<end>"]  # in the order of their ids


@dataclass(frozen=True)
class Limits:
    """How much a model reads. Lengths count the END of each text."""

    turns: int = 3  # utterances, the message among them
    turn_tokens: int = 32
    knowledge_tokens: int = 128  # 0 for a model that reads no knowledge
    reply_tokens: int = 48
    candidates: int = 0  # retrieved replies


@dataclass(frozen=True)
class Dialogue:
    """What there is to reply to."""

    turns: Sequence[Turn]
    message: str
    knowledge: str = ""
    candidates: Sequence[str] = ()

    def utterances(self, count: int) -> list[tuple[str, str]]:
        """The last utterances, oldest first, each with its knowledge. Empty ones make up the count."""
        said = [("", "")] * count
        for turn in self.turns[-count:]:
            cited = " ".join(citation.quote for citation in turn.citations) or turn.reply
            said += [(text, cited if self.knowledge else "") for text in (turn.message, turn.reply) if text]
        return [*said, (self.message, self.knowledge)][-count:]


class Source(NamedTuple):
    """One row of a `Context`."""

    turns: tuple[Tokens, ...]
    documents: tuple[Tokens, ...]  # of each turn, and then of the reply
    candidates: tuple[Tokens, ...]

    @property
    def history(self) -> Tokens:
        return sum(self.turns, ())


def train_tokenizer(texts: Iterable[str], vocabulary: int) -> Tokenizer:
    """Byte-level BPE, which spells any text in any language without an unknown token."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=vocabulary,
        min_frequency=2,
        special_tokens=SPECIAL_TOKENS,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(map(_plain, texts), trainer)
    return tokenizer


def _plain(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().split())


def pad(texts: Sequence[Sequence[int]]) -> Tensor:
    """(B, S), padded on the right."""
    padded = np.full((len(texts), max(map(len, texts), default=0)), PAD, dtype=np.int64)
    for row, text in zip(padded, texts, strict=True):
        row[: len(text)] = text
    return torch.from_numpy(padded)


def _pad_groups(groups: Sequence[Sequence[Sequence[int]]]) -> Tensor:
    """(B, N, S), from B groups of N texts."""
    return pad([text for group in groups for text in group]).unflatten(0, (len(groups), len(groups[0])))


def collate(sources: Sequence[Source]) -> Context:
    rows: dict[Tokens, int] = {}
    document_rows = [[rows.setdefault(text, len(rows)) for text in source.documents] for source in sources]
    return Context(
        history=pad([source.history for source in sources]),
        turns=_pad_groups([source.turns for source in sources]),
        documents=pad(list(rows)),
        document_rows=torch.tensor(document_rows),
        candidates=_pad_groups([source.candidates for source in sources]),
    )


class InputBuilder:
    def __init__(self, tokenizer: Tokenizer, limits: Limits) -> None:
        tokenizer.encode_special_tokens = True  # "<end>" in a user's text is plain text
        self.tokenizer, self.limits = tokenizer, limits
        # An utterance recurs in the rows that follow it, and a document in many.
        self._encode = lru_cache(maxsize=2**17)(self._tokenize)

    def _tokenize(self, text: str) -> Tokens:
        return tuple(self.tokenizer.encode(_plain(text), add_special_tokens=False).ids)

    def _text(self, text: str, limit: int) -> Tokens:
        return (*self._encode(text)[: limit - 1], END) if limit else (END,)

    def source(self, dialogue: Dialogue) -> Source:
        limits = self.limits
        utterances, documents = zip(*dialogue.utterances(limits.turns), strict=True)
        candidates = [*dialogue.candidates, *[""] * limits.candidates][: limits.candidates]
        return Source(
            tuple(self._text(text, limits.turn_tokens) for text in utterances),
            tuple(self._text(text, limits.knowledge_tokens) for text in (*documents, dialogue.knowledge)),
            tuple(self._text(text, limits.turn_tokens) for text in candidates),
        )

    def reply(self, text: str) -> Tokens:
        """A reply that is cut short gets no END, or the model would learn to stop in mid-sentence."""
        return (*self._encode(text), END)[: self.limits.reply_tokens]

    def text_of(self, tokens: Sequence[int]) -> str:
        return _plain(self.tokenizer.decode(list(tokens)))

    def pairs(self, dialogues: Sequence[Dialogue]) -> Pairs:
        """BERT's inputs, for dialogues with equally many candidates. Needs BERT's tokenizer."""
        limits = self.limits
        opening, separator = (self.tokenizer.token_to_id(token) for token in ("[CLS]", "[SEP]"))
        if opening is None or separator is None:
            raise UserError("this tokenizer lacks [CLS] or [SEP]; give --start-from a BERT")

        def closed(text: str, limit: int) -> Tokens:
            return (*self._text(text, limit)[:-1], separator)

        tokens, segments = [], []
        for dialogue in dialogues:
            # Newest first, so that the message always stands in the same place.
            said = [text for text, _ in reversed(dialogue.utterances(limits.turns))]
            history = sum((closed(text, limits.turn_tokens) for text in said), (opening,))
            replies = [closed(text, limits.reply_tokens) for text in dialogue.candidates]
            tokens.append([history + reply for reply in replies])
            segments.append([[0] * len(history) + [1] * len(reply) for reply in replies])
        knowledge = [closed(dialogue.knowledge, limits.knowledge_tokens) for dialogue in dialogues]
        return Pairs(
            _pad_groups(tokens),
            _pad_groups(segments),
            _pad_groups([[[1] * len(pair) for pair in group] for group in tokens]).bool(),
            pad(knowledge),
            pad([[1] * len(text) for text in knowledge]).bool(),
        )
