"""Fitting the network: it learns to give the right outcomes of each example as much probability as it can."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch

from pipeline.answerers.tables.features import pad
from pipeline.answerers.tables.network import Layers, Tensor, score
from pipeline.answerers.tables.tokens import WordVectors
from training_data.tables.examples import Example

_BATCH_SIZE = 32
_POOL = 24 * _BATCH_SIZE
_LEARNING_RATE = 3e-3
_DROPOUT, _WORD_DROPOUT = 0.1, 0.1
_LEAST_WORD_COUNT = 12


class TrainedLayers(Layers):
    xp = torch

    def __init__(self, slots: np.ndarray) -> None:
        self.weights: dict[str, torch.Tensor] = {}
        self.slots = torch.from_numpy(slots)
        self._noise = (torch.rand(1 << 21) > _DROPOUT) / (1 - _DROPOUT)  # drawing it afresh is slow

    def dense(self, name: str, inputs: Tensor, size: int) -> Tensor:
        if f"{name}.weight" not in self.weights:
            width = inputs.shape[-1]
            self.weights[f"{name}.weight"] = (torch.randn(width, size) * 0.6 / width**0.5).requires_grad_()
            self.weights[f"{name}.bias"] = torch.zeros(size, requires_grad=True)
        return super().dense(name, inputs, size)

    def embed(self, words: Tensor, size: int) -> Tensor:
        if "embedding" not in self.weights:
            self.weights["embedding"] = (0.1 * torch.randn(int(self.slots.max()) + 1, size)).requires_grad_()
        slots = self.slots[words] * (torch.rand(words.shape) > _WORD_DROPOUT)
        return torch.nn.functional.embedding(slots, self.weights["embedding"])

    def activate(self, inputs: Tensor) -> Tensor:
        return inputs.relu()

    def drop(self, inputs: Tensor) -> Tensor:
        start = random.randrange(len(self._noise) - inputs.numel())
        return inputs * self._noise[start : start + inputs.numel()].view(inputs.shape)


class Batch(NamedTuple):
    arrays: dict[str, torch.Tensor]
    right: torch.Tensor  # (B, most right outcomes): places among the logits, padded with -1


def fit(examples: Sequence[Example], vectors: WordVectors, epochs: int, seed: int) -> dict[str, np.ndarray]:
    """The weights, as `Layers` takes them."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    random.seed(seed)
    net, matrix = TrainedLayers(_slots(examples, vectors)), torch.from_numpy(vectors.matrix)
    batches = list(_batches(examples))
    _loss(net, batches[0], matrix)  # makes the weights
    parameters = list(net.weights.values())
    optimizer = torch.optim.AdamW(parameters, _LEARNING_RATE, weight_decay=0.05, fused=True)
    steps = epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 100, 1, 1.5 * (1 - step / steps))
    )
    for epoch in range(epochs):
        total = 0.0
        for batch in random.sample(batches, len(batches)):
            loss = _loss(net, batch, matrix)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 2, foreach=True)
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / len(batches):.3f}", flush=True)
    return {name: each.detach().numpy() for name, each in net.weights.items()} | {"slots": net.slots.numpy()}


def _loss(net: TrainedLayers, batch: Batch, matrix: torch.Tensor) -> torch.Tensor:
    arrays = {
        name: each.float() if each.is_floating_point() else each.long() for name, each in batch.arrays.items()
    }
    programs, outcomes = score(net, arrays, matrix)
    logits = torch.cat([outcomes, programs.flatten(1)], dim=1).log_softmax(dim=1)
    right = logits.gather(1, batch.right.clamp(min=0)).masked_fill(batch.right < 0, -torch.inf)
    return -right.logsumexp(dim=1).mean()


def _slots(examples: Sequence[Example], vectors: WordVectors) -> np.ndarray:
    """For each word, its row among the learnt vectors. Words from cells don't count towards having one."""
    counts = Counter(
        word for each in examples for word in each.arrays["words"][each.arrays["tokens"][:, 0] == 0].tolist()
    )
    frequent = sorted(word for word, count in counts.items() if count >= _LEAST_WORD_COUNT)
    slots = np.zeros(len(vectors.words), np.int32)
    slots[frequent] = np.arange(1, len(frequent) + 1)
    return slots


def _batches(examples: Sequence[Example]) -> Iterator[Batch]:
    """Examples of like size go together, to save padding."""
    shuffled = random.sample(examples, len(examples))
    for start in range(0, len(shuffled), _POOL):
        pool = sorted(shuffled[start : start + _POOL], key=_size)
        for first in range(0, len(pool), _BATCH_SIZE):
            group = pool[first : first + _BATCH_SIZE]
            arrays = pad([example.arrays for example in group])
            width = arrays["operations"].shape[1]
            places = [
                torch.tensor([*each.outcomes, *(2 + each.programs @ [width, 1]).tolist()]) for each in group
            ]
            right = torch.nn.utils.rnn.pad_sequence(places, batch_first=True, padding_value=-1)
            yield Batch({name: torch.from_numpy(array) for name, array in arrays.items()}, right)


def _size(example: Example) -> tuple[int, int]:
    return len(example.arrays["chosen"]).bit_length() // 3, len(example.arrays["operations"])
