"""Half of `train history`: the tagger learns a message's intent, and what its words stand for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from knowledge.search.analysis import terms
from pipeline.models.tagger import MessageTagger
from pipeline.runtime.hub import load_tokenizer
from pipeline.settings import HISTORY_BASE
from pipeline.stages.history import checkpoint
from pipeline.stages.history.tagging import (
    CONVERSATIONAL,
    LABELS,
    MESSAGE_TOKENS,
    SHAPES,
    SPELLINGS,
    TAGS,
    describe_tokens,
)
from pipeline.stages.words import clip
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.token_vectors import UNKNOWN, Vectors, embed_texts
from pipeline.training.trainer import Job, fit

WIDTH = 128
NOISE = 0.25  # added to the token vectors, whose own spread is about 0.35
TAG_WEIGHT = 0.4  # of each token's tags, against the one intent
LEAST_SIGHTINGS = 2  # of a conversational word; a typo has one


@dataclass(frozen=True)
class Example:
    encoding: Encoding
    spellings: Tensor  # (T,)
    shapes: Tensor  # (T, SHAPES)
    tags: Tensor  # (T, TAGS)
    label: int


class TaggerLoss(nn.Module):
    def __init__(self, tagger: MessageTagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, tokens: Tensor, rest: list[Tensor], labels: Tensor, tags: Tensor) -> Tensor:
        if self.training:
            tokens = tokens + NOISE * torch.randn_like(tokens)
        label_logits, tag_logits = self.tagger(tokens, *rest)
        known = tags != UNKNOWN
        label_loss = functional.cross_entropy(label_logits, labels, reduction="sum", label_smoothing=0.02)
        tag_loss = functional.binary_cross_entropy_with_logits(
            tag_logits[known], tags[known], reduction="sum"
        )
        return label_loss + TAG_WEIGHT * tag_loss


def labelled(rows: Sequence[Row]) -> list[Row]:
    """The rows with tags or, if there are none, the messages that stand alone."""
    tagged = [row for row in rows if row.tags is not None]
    return tagged or [row for row in rows if not row.turns and not row.knowledge]


def conversational_words(rows: Sequence[Row]) -> set[str]:
    sightings = Counter(term for row in rows if row.label in CONVERSATIONAL for term in terms(row.message))
    return {term for term, count in sightings.items() if count >= LEAST_SIGHTINGS}


def make_example(row: Row, tokenizer: Tokenizer) -> Example:
    text = clip(tokenizer, row.message, MESSAGE_TOKENS)
    encoding = tokenizer.encode(text)
    starts, ends = np.array(encoding.offsets).T
    tags = np.full((len(encoding), len(TAGS)), UNKNOWN, dtype=np.float32)
    for tag, spans in row.tags or ():
        tags[:, TAGS.index(tag)] = 0
        for start, end in spans:
            tags[(starts < end) & (ends > start), TAGS.index(tag)] = 1
    spellings, shapes, marks = map(torch.from_numpy, (*describe_tokens(text, encoding), tags))
    return Example(encoding, spellings, shapes, marks, LABELS.index(row.label))


def collate(examples: Sequence[Example], vectors: Vectors) -> dict[str, Any]:
    pad = partial(nn.utils.rnn.pad_sequence, batch_first=True)
    return {
        "tokens": pad([vectors[tuple(each.encoding.ids)] for each in examples]).float(),
        "rest": [
            pad([torch.ones(len(each.encoding), dtype=torch.bool) for each in examples]),
            pad([each.spellings for each in examples]),
            pad([each.shapes for each in examples]),
        ],
        "labels": torch.tensor([each.label for each in examples]),
        "tags": pad([each.tags for each in examples], padding_value=UNKNOWN),
    }


def train_tagger(
    training: Sequence[Row], validation: Sequence[Row], start: Path, out: Path, options: TrainingOptions
) -> None:
    """From nothing if the rows show every intent, and else from the tagger in `start`."""
    tokenizer = load_tokenizer(HISTORY_BASE)
    examples, held_out = ([make_example(row, tokenizer) for row in rows] for rows in (training, validation))
    vectors = embed_texts(each.encoding for each in examples + held_out)
    words = conversational_words(training)
    torch.manual_seed(options.seed)
    if options.start_from or {row.label for row in training} != set(LABELS):
        tagger, config = checkpoint.load_tagger(start), checkpoint.TAGGER.read(start)
        sizes, words = config["network"], words | set(config["conversational_words"].split())
    else:
        sizes = {"token_width": next(iter(vectors.values())).shape[1], "width": WIDTH}
        sizes |= {"spellings": SPELLINGS, "shapes": SHAPES, "intents": len(LABELS), "tags": len(TAGS)}
        tagger = MessageTagger(**sizes)
    config = {"network": sizes, "labels": LABELS, "conversational_words": " ".join(sorted(words))}
    job = Job(
        TaggerLoss(tagger),
        examples,
        held_out,
        partial(collate, vectors=vectors),
        length=lambda example: len(example.encoding),
        units=lambda example: 1,
        save=partial(checkpoint.save, checkpoint.TAGGER, tagger, config),
        epochs=5,
        batch_size=64,
        learning_rate=2e-3,
    )
    fit(job, out, options)
