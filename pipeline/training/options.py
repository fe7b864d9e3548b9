"""The settings of a training run. Light to import, since the command line declares them."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TrainingOptions:
    """None leaves the choice to the model's recipe."""

    max_steps: int | None = None
    max_minutes: float | None = None
    epochs: int | None = None
    batch_size: int | None = None  # summed over all processes
    learning_rate: float | None = None
    validation: Path | None = None  # without it, a share of the conversations is held out
    start_from: str | None = None  # a model or checkpoint in place of the recipe's base
    seed: int = 0
    resume: bool = False
    cpu_time: bool = False  # count minutes of processor time, which other programs can't use up
    link_to: Path | None = None  # a knowledge base, for rows that have no knowledge
    heads: bool = False  # auxiliary ones for the generator: dialogue pattern and question type
    # The rest are for the survey's models.
    preset: str | None = None  # tiny, small or paper
    use_knowledge: bool = True
    teacher_forced_draft: bool = False  # train ITDD as its authors' code does, on drafts that leak the reply
