"""Fit the weights that turn the selector's signals into the chance that a span answers."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import torch
from accelerate import PartialState
from torch.nn import functional
from tqdm import tqdm

from knowledge import Hit, UserError
from pipeline.loading import load_meaning
from pipeline.runtime.encoders import load_encoder
from pipeline.runtime.formats import SELECTOR
from pipeline.stages.evidence import Span
from pipeline.stages.selector.bert import FEW_HITS, BertSelector, Signals
from pipeline.training.rows import Row
from pipeline.training.selector.probes import fit_probes
from pipeline.training.selector.questions import Question

MAX_QUESTIONS = 1100
# How often a question is asked without its passage, without its whole subject, and without any titles.
WITHOUT_PASSAGE = 0.2
WITHOUT_SUBJECT = 0.06
WITHOUT_TITLES = 0.1
OWN_KNOWLEDGE_ALONE = 0.2  # as in a chat about one short file
OTHER_KNOWLEDGE_ALONE = 0.1
SAME_PASSAGE_CREDIT = 0.4  # an open question has one labelled span, but its neighbours often serve too
WEIGHT_DECAY = 2.0

# A question's candidates: the signals of each, and how well it answers.
Trial = list[tuple[Signals, float]]


def run_trials(selector: BertSelector, questions: Sequence[Question]) -> Iterator[Trial]:
    chance = random.Random(0)
    # A shuffle in which the kinds of question that data sets have most of tend to come last.
    drawn = sorted(questions, key=lambda each: chance.random() / _share(each))[:MAX_QUESTIONS]
    for question in tqdm(drawn, "calibrating"):
        if hits := _draw_hits(question, chance):
            yield _trial(selector, question, hits, is_untitled=chance.random() < WITHOUT_TITLES)
    # A short text is often about something else altogether.
    for question, other in pairwise(drawn[: int(OTHER_KNOWLEDGE_ALONE * len(drawn))]):
        if other.own[0] not in question.own:
            yield _trial(
                selector, replace(question, gold=None), [Hit(other.own[0], 1.0)], chance.random() < 0.5
            )


def _trial(selector: BertSelector, question: Question, hits: list[Hit], is_untitled: bool) -> Trial:
    passages = {hit.passage.text: hit.passage for hit in hits}
    if is_untitled:
        hits = [replace(hit, passage=replace(hit.passage, title="")) for hit in hits]
    return [
        (signals, _credit(question, replace(span, passage=passages[span.passage.text]), len(hits)))
        for span, signals in selector.candidates(question.request, hits)
    ]


def _share(question: Question) -> float:
    """Most rows ask for a short fact, and most users don't."""
    row = question.row
    return (
        1.0 if question.gold and not row.answer else 0.2 if row.standalone is None and not row.turns else 0.6
    )


def _draw_hits(question: Question, chance: random.Random) -> list[Hit]:
    """Rows are written to be answered, so some lose their answer, as users' questions often do."""
    draw, title = chance.random(), question.row.title
    # Without its passage an open question is often still answered, by one that has no label.
    if draw < WITHOUT_PASSAGE and question.row.answer:
        return [hit for hit in question.hits if hit.passage in question.rivals]
    if draw > 1 - WITHOUT_SUBJECT and title:
        return [hit for hit in question.hits if not hit.passage.title.startswith(title)]
    if chance.random() < OWN_KNOWLEDGE_ALONE:
        return [hit for hit in question.hits if hit.passage in question.own]
    return question.hits


def _credit(question: Question, span: Span, hits: int) -> float:
    if question.is_answered_by(span.passage, span.text):
        return 1.0
    # Among few passages, to be in the right one is no feat.
    is_open = not question.row.answer and not question.row.other_evidence and hits > FEW_HITS
    return (
        SAME_PASSAGE_CREDIT
        if is_open and question.gold and span.passage.text == question.gold[0].text
        else 0.0
    )


def fit_weights(trials: Sequence[Trial]) -> dict[str, float]:
    """Logistic regression over all candidates."""
    candidates = [candidate for trial in trials for candidate in trial]
    if not candidates:
        raise UserError("no validation row shares a word with the knowledge, so nothing can be calibrated")
    signals = torch.tensor([list(each.values()) for each, _ in candidates], dtype=torch.float64)  # (N, F)
    answers = torch.tensor([credit for _, credit in candidates], dtype=torch.float64)
    weights = torch.zeros(signals.shape[1], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=500, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = functional.binary_cross_entropy_with_logits(signals @ weights, answers, reduction="sum")
        total = total + WEIGHT_DECAY * weights.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return {name: round(weight, 4) for name, weight in zip(candidates[0][0], weights.tolist(), strict=True)}


def calibrate(rows: Sequence[Row], questions: Sequence[Question], folder: Path) -> None:
    """`questions` must be ones that the folder's ranker and reader weren't trained on."""
    if PartialState().is_main_process:
        ranker = load_encoder(str(folder / "ranker"), "classification")
        reader, probes = load_encoder(str(folder / "reader"), "reading"), fit_probes(rows, load_meaning())
        selector = BertSelector(ranker, reader, load_meaning(), {}, probes)
        SELECTOR.write(
            folder, {"weights": fit_weights(list(run_trials(selector, questions))), "probes": probes}
        )
