"""Fit the weights that turn the selector's signals into the chance that a sentence answers."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from accelerate import PartialState
from torch.nn import functional
from tqdm import tqdm

from knowledge import Passage
from knowledge.errors import UserError
from pipeline.loading import load_meaning
from pipeline.runtime.encoders import load_encoder
from pipeline.runtime.formats import SELECTOR
from pipeline.stages.retriever.bm25 import PASSAGES
from pipeline.stages.selector.bert import BertSelector
from pipeline.training.questions import Question, balanced

MAX_QUESTIONS = 2400
# How often a first question is asked again without its passage, and without its whole subject.
WITHOUT_PASSAGE = 0.25
WITHOUT_SUBJECT = 0.15
WITHOUT_TITLES = 0.1  # of all questions
WEIGHT_DECAY = 4.0

# A question's finalists: the signals of each, and how well it answers.
Trial = list[tuple[dict[str, float], float]]


def _credit(question: Question, passage: Passage, text: str) -> float:
    if question.is_answered_by(passage, text):
        return 1.0
    # Where an open request has just one labelled sentence, its neighbours often serve as well.
    is_loose = not question.row.answer and not question.row.other_evidence
    return 0.7 if is_loose and question.gold and passage == question.gold[0] else 0.0


def run_trials(selector: BertSelector, questions: Sequence[Question]) -> list[Trial]:
    chance, trials = random.Random(0), []
    for question in tqdm(balanced(questions)[:MAX_QUESTIONS], desc="calibrating", mininterval=1):
        reading, pools = question.reading, [question.hits]
        if question.gold and not question.row.turns:
            draw = chance.random()
            # Without its passage an open request is often still answered, by one that has no label.
            if draw < WITHOUT_PASSAGE and question.row.answer:
                rivals = question.rivals
                pools.append([hit for hit in question.hits if hit.passage in rivals])
            elif draw > 1 - WITHOUT_SUBJECT:
                pools.append(
                    [hit for hit in question.hits if not hit.passage.title.startswith(question.row.title)]
                )
        for hits in pools:
            passages = {hit.passage.id: hit.passage for hit in hits}
            if chance.random() < WITHOUT_TITLES:
                hits = [replace(hit, passage=replace(hit.passage, title="")) for hit in hits]
            finalists = selector.finalists(reading, hits[:PASSAGES], is_stale=lambda sentence: False)
            trials.append(
                [
                    (each.signals, _credit(question, passages[each.evidence.passage.id], each.evidence.text))
                    for each in finalists
                ]
            )
    return [trial for trial in trials if trial]


def fit_weights(trials: Sequence[Trial]) -> dict[str, float]:
    """Logistic regression over all finalists."""
    # Rows are written to be answered. Users ask what the sources don't tell more often, so those count twice.
    unanswered = [trial for trial in trials if not any(credit for _, credit in trial)]
    finalists = [finalist for trial in (*trials, *unanswered) for finalist in trial]
    if not finalists:
        raise UserError("no validation row shares a word with the knowledge, so nothing can be calibrated")
    signals = torch.tensor(
        [list(signals.values()) for signals, _ in finalists], dtype=torch.float64
    )  # (N, F)
    answers = torch.tensor([credit for _, credit in finalists], dtype=torch.float64)
    weights = torch.zeros(signals.shape[1], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = functional.binary_cross_entropy_with_logits(signals @ weights, answers, reduction="sum")
        total = total + WEIGHT_DECAY * weights.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return {name: round(weight, 4) for name, weight in zip(finalists[0][0], weights.tolist(), strict=True)}


def calibrate(questions: Sequence[Question], folder: Path) -> None:
    """`questions` must be ones that the folder's ranker and reader weren't trained on."""
    if PartialState().is_main_process:
        ranker, reader = (
            load_encoder(str(folder / "ranker"), "classification"),
            load_encoder(str(folder / "reader"), "span"),
        )
        weights = fit_weights(run_trials(BertSelector(ranker, reader, load_meaning(), {}), questions))
        SELECTOR.write(folder, {"weights": weights})
