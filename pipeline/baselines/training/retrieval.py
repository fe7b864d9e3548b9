"""`train dual-encoder` and `train bert-ranker`: pick the true reply from among others."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from accelerate import PartialState

from knowledge.errors import UserError
from pipeline.baselines.checkpoint import Baseline, save_checkpoint
from pipeline.baselines.inputs import Dialogue, pad
from pipeline.baselines.networks.catalogue import BERT_RANKER, DUAL_ENCODER
from pipeline.baselines.ranking import store_reply_vectors
from pipeline.baselines.training.preparation import dialogue_of, prepare_baseline, sample_rows
from pipeline.baselines.training.presets import choose_preset
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.trainer import Job, fit

NEGATIVES = 3  # for each of the ranker's rows; the paper has 9, and each costs a pass through BERT


def train_dual_encoder(
    training: list[Row], validation: list[Row], out: Path, options: TrainingOptions
) -> None:
    baseline = prepare_baseline(DUAL_ENCODER, training, options)
    inputs = baseline.inputs

    def collate(examples: Sequence[Any]) -> dict[str, Any]:
        histories, replies = zip(*examples, strict=True)
        return {"histories": pad(histories), "replies": pad(replies)}

    splits = [
        [(inputs.source(dialogue_of(row)).history, inputs.reply(row.reply)) for row in rows]
        for rows in (training, sample_rows(validation))
    ]
    # A batch's replies are each other's negatives, so batches aren't sorted: they must be a fair sample.
    _fit(baseline, splits, collate, lambda pair: len(pair[0]) + len(pair[1]), out, options, lambda _: 0)
    if PartialState().is_main_process:
        store_reply_vectors(out)


def with_negatives(rows: Sequence[Row], replies: Sequence[str], seed: int) -> list[Dialogue]:
    """Each row's candidates: its true reply, then its own other candidates, then replies drawn by chance."""
    chance, dialogues = random.Random(seed), []
    for row in rows:
        drawn = chance.sample(replies, min(NEGATIVES + 1, len(replies)))
        wrong = [text for text in (*row.candidates, *drawn) if text != row.reply]
        dialogues.append(dialogue_of(row, [row.reply, *(wrong * NEGATIVES)[:NEGATIVES]]))
    return dialogues


def train_bert_ranker(
    training: list[Row], validation: list[Row], out: Path, options: TrainingOptions
) -> None:
    baseline = prepare_baseline(BERT_RANKER, training, options)
    # The word vectors are most of a small BERT's weights, and would take most of each update's time.
    baseline.model.bert.embeddings.word_embeddings.requires_grad_(False)
    splits = [
        with_negatives(rows, baseline.replies.texts, options.seed)
        for rows in (training, sample_rows(validation, 200))
    ]

    def length(dialogue: Dialogue) -> int:
        return baseline.inputs.pairs([dialogue]).tokens.numel()

    _fit(baseline, splits, lambda batch: {"pairs": baseline.inputs.pairs(batch)}, length, out, options)


def _fit(
    baseline: Baseline,
    splits: Sequence[Sequence[Any]],
    collate: Callable[[Sequence[Any]], dict[str, Any]],
    length: Callable[[Any], int],
    out: Path,
    options: TrainingOptions,
    order: Callable[[Any], Any] | None = None,
) -> None:
    if len(baseline.replies.texts) < 2:
        raise UserError(f"{baseline.name} learns to choose a reply, so it needs at least two different ones")
    preset, (training, validation) = choose_preset(baseline.name, options.preset), splits
    job = Job(
        baseline.model,
        training,
        validation,
        collate,
        length=length,
        units=lambda _: 1,
        save=partial(save_checkpoint, baseline),
        epochs=preset.epochs,
        batch_size=preset.batch_size,
        learning_rate=preset.learning_rate,
        order=order,
    )
    fit(job, out, options)
