"""What the ranker and the reader learn, and their batches."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from pipeline.runtime.torch.backend import encoder_logits
from pipeline.stages.selector.inputs import Pair, encode_pairs, text_tokens
from pipeline.stages.units import Offsets
from pipeline.training.adapters import pad

MEMBERSHIP_WEIGHT = 3.0  # it is a mean over tokens, most of them easy


class RankingExample(NamedTuple):
    pairs: list[Pair]  # the first answers

    @property
    def characters(self) -> int:
        return max(len(pair.query) + len(pair.text) for pair in self.pairs)


class ReadingExample(NamedTuple):
    pair: Pair
    evidence: Offsets | None = None  # the whole answer; None if the text has none
    answer: Offsets | None = None  # a few words where they do, else the evidence again

    @property
    def characters(self) -> int:
        return len(self.pair.query) + len(self.pair.text)


def encoder_inputs(encodings: Sequence[Encoding]) -> dict[str, Tensor]:
    return {
        "input_ids": pad([encoding.ids for encoding in encodings]),
        "token_type_ids": pad([encoding.type_ids for encoding in encodings]),
        "attention_mask": pad([encoding.attention_mask for encoding in encodings]),
    }


def collate_ranking(examples: Sequence[RankingExample], tokenizer: Tokenizer) -> dict[str, Any]:
    inputs = encoder_inputs(encode_pairs(tokenizer, [pair for each in examples for pair in each.pairs]))
    sizes = torch.tensor([len(each.pairs) for each in examples])
    return {"inputs": inputs, "filled": torch.arange(int(sizes.max())) < sizes[:, None]}


def collate_reading(examples: Sequence[ReadingExample], tokenizer: Tokenizer) -> dict[str, Any]:
    encodings = encode_pairs(tokenizer, [each.pair for each in examples])
    inputs = encoder_inputs(encodings)
    in_text, members = np.zeros((2, *inputs["input_ids"].shape), dtype=bool)  # (B, T) each
    ends = np.zeros((len(examples), 2), dtype=np.int64)  # the first token stands for "no answer"
    for row, (example, encoding) in enumerate(zip(examples, encodings, strict=True)):
        positions, offsets = text_tokens(encoding, example.pair)
        evidence, answer = (
            positions[(offsets[:, 1] > start) & (offsets[:, 0] < end)]
            for start, end in (example.evidence or (0, 0), example.answer or (0, 0))
        )
        in_text[row, positions], members[row, evidence] = True, True
        ends[row] = answer[[0, -1]] if len(answer) else 0
    labels = {"in_text": in_text, "members": members, "ends": ends}
    return {"inputs": inputs} | {name: torch.from_numpy(array) for name, array in labels.items()}


class RankingLoss(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: dict[str, Tensor], filled: Tensor) -> Tensor:
        """Softmax orders a question's texts; the pointwise terms make scores comparable between questions."""
        logits = self.model(**inputs).logits[:, 0].float()
        scores = logits.new_full(filled.shape, -1e4).masked_scatter(filled, logits)  # (questions, texts)
        negatives = functional.softplus(scores[:, 1:]).sum(dim=1) / filled[:, 1:].sum(dim=1)
        return (0.25 * (functional.softplus(-scores[:, 0]) + negatives) - scores.log_softmax(1)[:, 0]).sum()


class ReadingLoss(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: dict[str, Tensor], in_text: Tensor, members: Tensor, ends: Tensor) -> Tensor:
        token_ids, type_ids, mask = inputs.values()
        logits = encoder_logits(self.model.get_base_model(), token_ids, type_ids, attention_mask=mask).float()
        allowed = in_text | (torch.arange(in_text.shape[1], device=in_text.device) == 0)
        span = logits[:, :, :2].masked_fill(~allowed[:, :, None], -torch.inf)
        membership = functional.binary_cross_entropy_with_logits(
            logits[:, :, 2], members.float(), reduction="none"
        )
        membership = (membership * in_text).sum(dim=1) / in_text.sum(dim=1).clamp(min=1)  # (B,)
        return (
            functional.cross_entropy(span, ends, reduction="sum") / 2 + MEMBERSHIP_WEIGHT * membership.sum()
        )
