"""Tune the ranker or the reader on its examples."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.runtime.hub import load_tokenizer
from pipeline.settings import RANKER_BASE, READER_BASE
from pipeline.training.adapters import save_adapter, with_adapter
from pipeline.training.options import TrainingOptions
from pipeline.training.selector.objectives import RankingLoss, ReadingLoss, collate_ranking, collate_reading
from pipeline.training.trainer import Job, fit

LORA_RANK = 32
CHARACTERS_PER_TOKEN = 4


def train_part(
    part: str, training: Sequence[Any], validation: Sequence[Any], out: Path, options: TrainingOptions
) -> None:
    is_ranker = part == "ranker"
    base = RANKER_BASE if is_ranker else READER_BASE
    if options.start_from:
        base = str(Path(options.start_from) / part)
    model = with_adapter(base, "classification" if is_ranker else "reading", LORA_RANK)
    job = Job(
        RankingLoss(model) if is_ranker else ReadingLoss(model),
        training,
        validation,
        partial(collate_ranking if is_ranker else collate_reading, tokenizer=load_tokenizer(base)),
        length=lambda example: example.characters // CHARACTERS_PER_TOKEN,
        units=lambda example: 1,
        save=partial(save_adapter, model),
        epochs=1,
        batch_size=32 if is_ranker else 64,
        learning_rate=4e-4,
    )
    fit(job, out / part, options)
