"""Train the ranker of table programs, and choose the probability under which it declines.

    python -m training_data.tables DATA_FOLDER pipeline/weights/tables

DATA_FOLDER holds wikitablequestions, squall, nq_open, doc2dial, or_sharc, doqa_cooking and clinc150.
"""

import argparse
import gc
import itertools
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from pipeline.answerers.tables.programs import Value
from pipeline.answerers.tables.ranking import Ranker
from pipeline.answerers.tables.sql import Result, execute
from pipeline.answerers.tables.tokens import WordVectors
from pipeline.runtime import hub
from training_data.tables import conversations, wikitables
from training_data.tables.examples import TODAY, Example
from training_data.tables.fitting import fit
from training_data.tables.spreadsheets import SPECIFICATION

WORD_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 64
MOST_WRONG = 0.1  # of WikiTableQuestions' validation questions


def word_vectors() -> tuple[list[str], np.ndarray]:
    """The principal components of MiniLM's input embeddings, for its whole words and the templates'."""
    tokenizer = hub.load_tokenizer(WORD_MODEL)
    with safe_open(hub.fetch(WORD_MODEL) / "model.safetensors", "np") as weights:
        pieces = weights.get_tensor("embeddings.word_embeddings.weight")
    ids = {
        word: [number]
        for word, number in sorted(tokenizer.get_vocab().items())
        if re.fullmatch("[a-z]+|[<>=%#]", word)
    }
    for word in re.findall("[a-z]{3,}", SPECIFICATION.read_text(encoding="utf-8").lower()):
        ids.setdefault(word, tokenizer.encode(word, add_special_tokens=False).ids)
    matrix = np.array([pieces[numbers].mean(axis=0) for numbers in ids.values()])
    matrix -= matrix.mean(axis=0)
    matrix = matrix @ np.linalg.eigh(matrix.T @ matrix).eigenvectors[:, -DIMENSIONS:]
    matrix = np.rint(127 * matrix / np.abs(matrix).max(axis=1, keepdims=True))
    return ["<unknown>", "<number>", *ids], np.vstack([np.zeros((2, DIMENSIONS)), matrix]).astype(np.int8)


def make_examples(data: Path, vectors: WordVectors, templated: int, seed: int) -> list[Example]:
    questions = wikitables.read_questions(data, vectors, validation=False)
    examples = [wikitables.label(question, vectors) for question in questions]
    tables = list(dict.fromkeys(question.table for question in questions))
    messages = conversations.write_messages(
        random.Random(seed), vectors, tables, conversations.read_other_questions(data)
    )
    labelled = filter(None, (conversations.label(message, vectors) for message in messages))
    return examples + list(itertools.islice(labelled, templated))


def validate(ranker: Ranker, questions: Sequence[wikitables.Question]) -> list[tuple[float, bool]]:
    """For each question that gets an answer at all, its probability and whether it is right."""
    outcomes = []
    for text, table, answers, _ in questions:
        parse = ranker.parse(text, table.sample, table.query, None, TODAY)
        if given := _given(execute(parse.program, table.sample, table.query)):
            outcomes.append((parse.probability, wikitables.Answer(answers).accepts(given)))
    return outcomes


def _given(result: Result) -> list[Value]:
    return [result.figure] if result.figure is not None else [entry.name for entry in result.entries]


def choose_threshold(outcomes: Sequence[tuple[float, bool]], count: int) -> dict[str, float]:
    """The lowest that keeps wrong answers within `MOST_WRONG`."""

    def shares(threshold: float) -> dict[str, float]:
        answered = [is_right for probability, is_right in outcomes if probability >= threshold]
        right, wrong = answered.count(True) / count, answered.count(False) / count
        return {"threshold": threshold, "right": round(right, 3), "wrong": round(wrong, 3)}

    curve = [shares(step / 20) for step in range(21)]
    print(*curve, sep="\n")
    return next(point for point in curve if point["wrong"] <= MOST_WRONG) | {"questions": count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--templated", type=int, default=30_000, help="how many templated messages")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    gc.disable()  # it would walk the growing heap of examples again and again
    words, matrix = word_vectors()
    vectors = WordVectors(words, matrix)
    examples = make_examples(options.data, vectors, options.templated, options.seed)
    weights = fit(examples, vectors, options.epochs, options.seed)
    options.out.mkdir(parents=True, exist_ok=True)
    halved = {
        name: each.astype(np.int16 if name == "slots" else np.float16) for name, each in weights.items()
    }
    save_file(halved | {"word_vectors": matrix}, options.out / "ranker.safetensors")
    (options.out / "words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")

    questions = wikitables.read_questions(options.data, vectors, validation=True)
    settings = choose_threshold(validate(Ranker(weights, vectors, 0), questions), len(questions))
    (options.out / "ranker.json").write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
