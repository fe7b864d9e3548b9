"""What `groundchat train` can train, by name."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from knowledge.errors import UserError
from pipeline.baselines.networks.catalogue import BERT_RANKER, DUAL_ENCODER, GENERATIVE
from pipeline.baselines.training.generative import train_generative
from pipeline.baselines.training.retrieval import train_bert_ranker, train_dual_encoder
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.training.datasets import training_and_validation
from pipeline.training.generator import train_generator
from pipeline.training.history import train_history
from pipeline.training.joint import train_joint
from pipeline.training.linking import link_rows
from pipeline.training.options import TrainingOptions
from pipeline.training.rows import Row
from pipeline.training.selector.recipe import train_selector
from pipeline.training.trainer import check_output_folder
from pipeline.training.verifier import train_verifier

Recipe = Callable[[list[Row], list[Row], Path, TrainingOptions], None]

RECIPES: dict[str, Recipe] = {
    "generator": train_generator,
    "selector": train_selector,
    "history": train_history,
    "verifier": train_verifier,
    "joint": train_joint,
    **{name: partial(train_generative, name) for name in GENERATIVE},
    DUAL_ENCODER: train_dual_encoder,
    BERT_RANKER: train_bert_ranker,
}


def train(model: str, data: Path, out: Path, options: TrainingOptions) -> None:
    if model not in RECIPES:
        raise UserError(f"there is no model named {model!r}; choose one of {', '.join(RECIPES)}")
    check_output_folder(out, options)
    training, validation = training_and_validation(data, options.validation)
    if options.link_to:
        # A generator that is being trained further judges its own links, so each run can improve on the last.
        judge = (model == "generator" and options.start_from) or str(SHIPPED_WEIGHTS / "generator")
        training, validation = link_rows([training, validation], options.link_to, judge)
    RECIPES[model](training, validation, out, options)
