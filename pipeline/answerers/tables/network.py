"""The network that scores every pairing of a selection with an operation.

It is written once for numpy, which runs it, and torch, which trains it. Axes are those of features.py,
after B for the batch. The scores of all S × O programs come from one product of matrices.
Each word has a learnt need to be explained, and a program pays for those that it leaves out.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from pipeline.answerers.tables.features import ACTIONS, ECHOES, VARIANTS
from pipeline.answerers.tables.mentions import SAME

Tensor = Any  # an array of either library

UNPARSED, ELSEWHERE = 0, 1  # the two outcomes without a program: beyond the grammar, or not about the table
_WIDTH, _HIDDEN, _NARROW, _PAIRING, _POOLS = 64, 96, 24, 8, 3
_IMPOSSIBLE = -1e4


class Layers:
    """The weights by name. Training makes them on first use, which is why sizes are passed."""

    xp: ModuleType = np

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        self.weights = weights

    def dense(self, name: str, inputs: Tensor, size: int) -> Tensor:
        return inputs @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def embed(self, words: Tensor, size: int) -> Tensor:
        """Frequent words have a learnt vector, beside the fixed one that all have."""
        return self.weights["embedding"][self.weights["slots"][words]]

    def activate(self, inputs: Tensor) -> Tensor:
        return np.maximum(inputs, 0)

    def drop(self, inputs: Tensor) -> Tensor:
        return inputs

    def one_hot(self, ids: Tensor, count: int) -> Tensor:
        """Ids count from 1, and 0 gives a row of zeros."""
        return self.xp.eye(count + 1, dtype=self.xp.float32)[:, 1:][ids]

    def join(self, *parts: Tensor) -> Tensor:
        return self.xp.concatenate(parts, axis=-1)

    def softmax(self, logits: Tensor) -> Tensor:
        powers = self.xp.exp(logits - self.xp.amax(logits, axis=-1, keepdims=True))
        return powers / powers.sum(axis=-1, keepdims=True)


def score(net: Layers, batch: Mapping[str, Tensor], word_vectors: Tensor) -> tuple[Tensor, Tensor]:
    """The logits of the programs (B, S, O), and of UNPARSED and ELSEWHERE (B, 2)."""
    xp = net.xp
    present = batch["tokens"][..., 6]  # (B, T)
    words = _read(net, batch, word_vectors[batch["words"]], present)  # (B, T, width)
    attention = net.softmax(net.dense("pool", words, _POOLS).mT + _IMPOSSIBLE * (1 - present[:, None]))
    question = net.drop((attention @ words).reshape(len(words), 1, -1))  # (B, 1, pools × width)
    columns, naming = _link(net, batch, words, present)  # (B, C, width), (B, C, T)

    selection, spans, filtered, usage = _select(net, batch, words, question, columns, naming)
    operation, used, roles = _operate(net, batch, question, columns, naming)
    need, in_value, in_filter = (net.dense("words", words, 3) * present[..., None]).mT.swapaxes(
        0, 1
    )  # (B, T)
    need = xp.log(1 + xp.exp(need + 1)) * present
    unexplained = (1 - spans) * (1 - filtered) * need[:, None]  # (B, S, T)
    used_twice = spans * in_value[:, None] + filtered * in_filter[:, None]

    is_selection, has_choice, is_unfiltered = (batch["selections"][..., at : at + 1] for at in range(3))
    action = batch["operations"][..., :1]
    needs = [
        sum(action == number for number, name in enumerate(ACTIONS, 1) if name.startswith(kinds)) * 1.0
        for kinds in (("difference",), ("share", "exists"))
    ]
    left = net.join(selection[..., 1:], unexplained + used_twice, usage, 1 - has_choice, is_unfiltered)
    right = net.join(operation[..., 1:], used, roles, *(_IMPOSSIBLE * each for each in needs))
    programs = (
        left @ right.mT
        + (selection[..., :1] - unexplained.sum(axis=-1, keepdims=True) + _IMPOSSIBLE * (1 - is_selection))
        + (operation[..., :1] + _IMPOSSIBLE * (action == 0)).mT
    )
    return programs, net.dense("none", net.activate(net.dense("doubt", question[:, 0], _HIDDEN)), 2) - 2


def _read(net: Layers, batch: Mapping[str, Tensor], vectors: Tensor, present: Tensor) -> Tensor:
    """Three convolutions and a layer of self-attention."""
    xp, mask = net.xp, present[..., None]
    words = net.dense("input", net.join(net.drop(3 * vectors), batch["tokens"]), _WIDTH)
    words = (words + net.embed(batch["words"], _WIDTH)) * mask
    for layer, reach in enumerate((1, 2, 1)):
        edge, inner = xp.zeros_like(words[:, :reach]), net.drop(words)
        before = xp.concatenate([edge, inner[:, :-reach]], axis=1)
        after = xp.concatenate([inner[:, reach:], edge], axis=1)
        window = net.join(before, inner, after)
        words = (words + net.activate(net.dense(f"convolution{layer}", window, _WIDTH))) * mask
    affinity = net.dense("query", words, _WIDTH // 2) @ net.dense("key", words, _WIDTH // 2).mT / 8
    gathered = net.softmax(affinity + _IMPOSSIBLE * (1 - mask.mT)) @ words
    return (words + net.activate(net.dense("mix", net.join(words, gathered), _WIDTH))) * mask


def _link(net: Layers, batch: Mapping[str, Tensor], words: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """Each column as the question speaks of it, and how far each word names it."""
    links = batch["links"]
    columns = net.activate(net.dense("column", net.drop(batch["columns"]), _WIDTH))
    logits = net.dense("link", 4 * links, 1)[..., 0] + 4 * links[..., SAME] - 3
    logits = logits + net.dense("column key", columns, _WIDTH) @ words.mT / 8
    naming = (0.5 + 0.495 * net.xp.tanh(logits / 2)) * present[:, None]
    around = [each @ words / (each.sum(axis=-1, keepdims=True) + 0.3) for each in (naming, links[..., SAME])]
    return columns + net.activate(net.dense("named", net.join(columns, *around), _WIDTH)), naming


def _select(
    net: Layers, batch: Mapping[str, Tensor], words: Tensor, question: Tensor, columns: Tensor, naming: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each selection's vector, the words of its values and of its columns, and how it uses each column."""
    xp, ids, features = net.xp, batch["option_ids"], batch["options"]
    column, other = (net.one_hot(ids[..., at], columns.shape[1]) for at in (0, 1))  # (B, K, C)
    first, last = (net.one_hot(ids[..., at], words.shape[1]) @ words for at in (2, 3))  # (B, K, width)
    options = net.dense("option", net.join(2 * features, column @ columns, first, last), _HIDDEN)
    options = net.activate(options + net.dense("option question", question, _HIDDEN))
    options = net.dense("option out", options, 1 + _WIDTH // 2)
    chosen = net.one_hot(batch["chosen"], ids.shape[1]).sum(axis=2)  # (B, S, K)
    summed = chosen @ options
    hidden = net.dense("selection", net.join(2 * batch["selections"], summed[..., 1:]), _WIDTH)
    hidden = net.activate(hidden + net.dense("selection question", question, _WIDTH))
    vector = net.dense("selection out", hidden, 1 + _PAIRING)
    filtered = 1 - xp.exp(chosen @ (column + other) @ xp.log(1 - naming))  # (B, S, T)
    usage = chosen @ net.join(*(column * features[..., at : at + 1] for at in range(3)))  # (B, S, 3C)
    return (
        net.join(vector[..., :1] + summed[..., :1], vector[..., 1:]),
        chosen @ batch["spans"],
        filtered,
        usage,
    )


def _operate(
    net: Layers, batch: Mapping[str, Tensor], question: Tensor, columns: Tensor, naming: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Each operation's vector, the words that it explains, and its liking for columns that filter too."""
    xp, ids = net.xp, batch["operations"]
    sizes = (len(ACTIONS), VARIANTS, ECHOES, *[columns.shape[1]] * 3, naming.shape[2])
    *kinds, target, measure, second, token = (
        net.one_hot(ids[..., at], size) for at, size in enumerate(sizes)
    )
    kind, shown = net.join(*kinds), target + second  # (B, O, kinds), (B, O, C)
    # Operations are many, so the wide layer scores each column for each action, and they look that up.
    fitness = net.activate(
        net.dense("role", columns, _HIDDEN) + net.dense("role question", question, _HIDDEN)
    )
    fitness = net.dense(
        "fitness", fitness, 2 * len(ACTIONS)
    )  # (B, C, as target and as measure of each action)
    example, action = xp.arange(len(ids))[:, None], ids[..., 0] - 1
    fit: Tensor = sum(
        fitness[example, ids[..., 3 + role] - 1, action + role * len(ACTIONS)] * (ids[..., 3 + role] > 0)
        for role in (0, 1)
    )
    parts = [net.dense(role, columns, _NARROW) for role in ("target", "measure")]
    hidden = net.dense("operation", 3 * kind, _NARROW) + net.join(shown, measure) @ xp.concatenate(
        parts, axis=1
    )
    hidden = net.activate(hidden + net.dense("operation question", question, _NARROW))
    out = net.dense("operation out", hidden, 1 + _PAIRING + 6)
    asked = net.dense("kind", net.activate(net.dense("intent", question, _HIDDEN)), kind.shape[-1])
    asked = (kind * asked).sum(axis=-1, keepdims=True) + fit[..., None]
    used = 1 - xp.exp((shown + measure) @ xp.log(1 - naming)) * (1 - token)  # (B, O, T)
    roles = (
        out[..., -6:-3, None] * shown[:, :, None] + out[..., -3:, None] * measure[:, :, None]
    )  # (B, O, 3, C)
    return net.join(out[..., :1] + asked, out[..., 1:-6]), used, roles.reshape(*roles.shape[:2], -1)
