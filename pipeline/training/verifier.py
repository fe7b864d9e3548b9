"""Tune the entailment model to answer yes/no questions and to check claims, then set its thresholds."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from accelerate import PartialState
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn

from knowledge.errors import UserError
from knowledge.sentences import sentence_spans
from pipeline.runtime.encoders import load_encoder
from pipeline.runtime.formats import VERIFIER
from pipeline.runtime.hub import load_tokenizer, read_config
from pipeline.settings import ENTAILMENT_MODEL
from pipeline.stages.evidence import Span
from pipeline.stages.verifier.entailment import judge
from pipeline.stages.verifier.inputs import ANSWER_LABELS, as_hypothesis, encode, premise, with_neighbours
from pipeline.stages.words import coverage
from pipeline.training.adapters import pad, save_adapter, with_adapter
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.trainer import Job, fit

LABELS = ("contradiction", "entailment", "neutral")
FROZEN_SHARE = 1 / 3  # of the layers, from the bottom: it saves their backward pass
MAX_VALIDATION_EXAMPLES = 256
WITH_NEIGHBOURS = {True: 0.55, False: 0.2}  # of questions, and of claims
BESIDE_THE_POINT = 0.08  # of questions, which are also asked of a sentence that doesn't answer them
LOWER_CASE = 0.15
# What the thresholds allow on the validation rows.
FALSE_CLAIMS_PASSED = 0.04  # about 8% on the development set of BEGIN, whose errors are subtler
FALSE_DRAFTS_PASSED = 0.02
VERDICTS_RIGHT = 0.9

_ANSWERS = {word: (label,) for word, label in ANSWER_LABELS.items()} | {"": ("neutral",)}
_UNSUPPORTED = ("contradiction", "neutral")


class Example(NamedTuple):
    encoding: Encoding
    labels: tuple[str, ...]  # any of them is right
    is_question: bool


def _spans(row: Row) -> list[Span]:
    """Each sentence of the knowledge."""
    passages = [row.as_evidence(text).best.passage for text in row.knowledge]
    return [Span(passage, offsets) for passage in passages for offsets in sentence_spans(passage.text)]


def _evidence_span(row: Row) -> Span | None:
    """Where the knowledge doesn't answer, the sentence that looks most as if it did."""
    if not (evidence := row.find_evidence()):
        return max(_spans(row), key=lambda span: coverage(row.message, span.text), default=None)
    text = next((text for text in row.knowledge if evidence in text), evidence)
    start = text.index(evidence)
    return Span(row.as_evidence(text).best.passage, (start, start + len(evidence)))


def _cases(row: Row, span: Span, chance: random.Random) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Source text, hypothesis and labels."""
    is_question = row.intent == "polar"
    text = (with_neighbours(span) if chance.random() < WITH_NEIGHBOURS[is_question] else span).text
    if not is_question:
        if row.reply and row.find_evidence():
            yield text, row.reply, _ANSWERS["yes"]
        yield from ((text, claim, _UNSUPPORTED) for claim in row.candidates if claim != row.reply)
    elif row.verdict or row.evidence == "":
        question = as_hypothesis(row.request().query)
        yield text, question, _ANSWERS[row.verdict]
        elsewhere = [each.text for each in _spans(row) if each.text not in with_neighbours(span).text]
        if elsewhere and chance.random() < BESIDE_THE_POINT:
            yield chance.choice(elsewhere), question, _ANSWERS[""]


def examples(rows: Sequence[Row], tokenizer: Tokenizer) -> list[Example]:
    chance, made = random.Random(0), []
    for row in rows:
        if row.verdict not in _ANSWERS:
            raise UserError(f'"verdict" must be "yes" or "no", not {row.verdict!r}')
        for text, hypothesis, labels in _cases(row, span, chance) if (span := _evidence_span(row)) else ():
            pair = [premise(row.subject, text), hypothesis]
            if row.intent != "polar" and chance.random() < LOWER_CASE:
                pair = [each.lower() for each in pair]
            made.append(Example(encode(tokenizer, *pair), labels, row.intent == "polar"))
    chance.shuffle(made)
    return made


def collate(batch: Sequence[Example], label_order: Sequence[str]) -> dict[str, Any]:
    return {
        "token_ids": pad([each.encoding.ids for each in batch]),
        "mask": pad([each.encoding.attention_mask for each in batch]),
        "is_right": torch.tensor([[label in each.labels for label in label_order] for each in batch]),
    }


class LabelLoss(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, token_ids: Tensor, mask: Tensor, is_right: Tensor) -> Tensor:
        """`token_ids` and `mask` are (B, T), `is_right` is (B, labels)."""
        log_odds = self.model(input_ids=token_ids, attention_mask=mask).logits.float().log_softmax(-1)
        return -log_odds.masked_fill(~is_right, -torch.inf).logsumexp(-1).sum()


def fit_thresholds(judged: Sequence[tuple[Example, dict[str, float]]]) -> dict[str, float]:
    """From examples and the probability of each label. With no examples of a kind, a threshold is a half."""
    false = [odds["entailment"] for each, odds in judged if each.labels == _UNSUPPORTED] or [0.5]
    verdicts = sorted(
        (
            max((odds[label], label in each.labels) for label in ANSWER_LABELS.values())
            for each, odds in judged
            if each.is_question
        ),
        reverse=True,
    )
    precision = np.cumsum([is_right for _, is_right in verdicts]) / np.arange(1, len(verdicts) + 1)
    sure_enough = [
        odds for (odds, _), share in zip(verdicts, precision, strict=True) if share >= VERDICTS_RIGHT
    ]
    thresholds = {
        "least_support": np.quantile(false, 1 - FALSE_CLAIMS_PASSED),
        "least_draft_support": np.quantile(false, 1 - FALSE_DRAFTS_PASSED),
        "least_verdict": min(sure_enough, default=1.0 if verdicts else 0.5),
    }
    return {name: round(max(0.5, float(value)), 3) for name, value in thresholds.items()}


def train_verifier(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    base = options.start_from or ENTAILMENT_MODEL
    config, tokenizer = read_config(base), load_tokenizer(base)
    names = config.get("id2label", {})
    label_order = [names[key] for key in sorted(names, key=int)]
    if sorted(label_order) != list(LABELS):
        raise UserError(f"{base} is not an entailment model: its labels must be {', '.join(LABELS)}")
    torch.manual_seed(options.seed)
    model = with_adapter(
        base, "classification", frozen_layers=int(FROZEN_SHARE * config["num_hidden_layers"])
    )
    held_out = examples(validation, tokenizer)
    job = Job(
        LabelLoss(model),
        examples(training, tokenizer),
        held_out[:MAX_VALIDATION_EXAMPLES],
        partial(collate, label_order=label_order),
        length=lambda example: len(example.encoding),
        units=lambda example: 1,
        save=partial(save_adapter, model),
        epochs=2,
        batch_size=24,
        learning_rate=6e-4,
    )
    fit(job, out, options)
    if PartialState().is_main_process:
        tuned = load_encoder(str(out), "classification")  # as it will run, which may be in 8 bits
        judged = [(example, judge(tuned, example.encoding)) for example in held_out]
        VERIFIER.write(out, {"thresholds": fit_thresholds(judged)})
