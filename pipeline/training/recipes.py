"""What `groundchat train` can train, by name."""

from collections.abc import Callable
from pathlib import Path

from knowledge.errors import UserError
from pipeline.training.generator import train_generator
from pipeline.training.history import train_history
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row, hold_out, read_rows
from pipeline.training.selector import train_selector
from pipeline.training.trainer import check_output_folder

Recipe = Callable[[list[Row], list[Row], Path, TrainingOptions], None]

RECIPES: dict[str, Recipe] = {
    "generator": train_generator,
    "selector": train_selector,
    "history": train_history,
}


def train(model: str, data: Path, out: Path, options: TrainingOptions) -> None:
    if model not in RECIPES:
        raise UserError(f"there is no model named {model!r}; choose one of {', '.join(RECIPES)}")
    check_output_folder(out, options)
    rows = read_rows(data)
    training, validation = (rows, read_rows(options.validation)) if options.validation else hold_out(rows)
    RECIPES[model](training, validation, out, options)
