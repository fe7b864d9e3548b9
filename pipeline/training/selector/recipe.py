"""`train selector`: tune the ranker and the reader on BM25's hard negatives, then calibrate them."""

import random
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.selector.calibration import calibrate
from pipeline.training.selector.examples import ranking_examples, reading_examples
from pipeline.training.selector.parts import train_part
from pipeline.training.selector.questions import Question, pose_questions

PASSES = 2
MAX_VALIDATION_EXAMPLES = 1500
EXAMPLES: dict[str, Callable[[Sequence[Question], random.Random], Iterable[Any]]] = {
    "reader": reading_examples,
    "ranker": ranking_examples,
}


def draw_examples(
    part: str, training: Sequence[Question], validation: Sequence[Question], seed: int
) -> tuple[list[Any], list[Any]]:
    chance = random.Random(seed)
    held = list(EXAMPLES[part](validation, chance))
    return (
        [example for _ in range(PASSES) for example in EXAMPLES[part](training, chance)],
        chance.sample(held, min(len(held), MAX_VALIDATION_EXAMPLES)),
    )


def train_selector(training: list[Row], validation: list[Row], out: Path, options: TrainingOptions) -> None:
    questions = pose_questions(training, validation)
    for part in EXAMPLES:
        train_part(part, *draw_examples(part, *questions, options.seed), out, options)
    calibrate(training, questions[1], out)
