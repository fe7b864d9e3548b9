"""From a message and a table to the likeliest program, with its answer's probability."""

import datetime
import functools
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from pipeline.answerers.tables.candidates import Candidates, enumerate_candidates
from pipeline.answerers.tables.features import encode, pad
from pipeline.answerers.tables.mentions import IN_CELL, Mentions
from pipeline.answerers.tables.network import ELSEWHERE, Layers, score
from pipeline.answerers.tables.programs import Context, Program
from pipeline.answerers.tables.sample import Sample
from pipeline.answerers.tables.sql import Query, execute
from pipeline.answerers.tables.tokens import WordVectors

WEIGHTS = Path(__file__).parents[2] / "weights" / "tables"
_COMPARED = 12  # programs whose answers are compared
_NEGLIGIBLE = 0.004


class Parse(NamedTuple):
    program: Program
    probability: float  # of all the programs that give its answer
    elsewhere: float  # that the message is not about this table
    lookup: float  # that it asks for a cell of one row, which a search could find too
    mentions: Mentions
    explained: float  # how many of the message's words the program or the table's title accounts for
    follows_on: bool  # it takes rows from the turn before


class Ranker:
    def __init__(self, weights: Mapping[str, np.ndarray], vectors: WordVectors, threshold: float) -> None:
        self.vectors = vectors
        self.threshold = threshold  # the least probability worth answering with
        self._layers = Layers(weights)

    def parse(
        self, message: str, sample: Sample, query: Query, context: Context | None, today: datetime.date
    ) -> Parse:
        candidates = enumerate_candidates(Mentions(message, sample, self.vectors, today), context)
        batch = pad([encode(candidates, self.vectors)])
        programs, outcomes = score(self._layers, batch, self.vectors.matrix)
        probabilities = self._layers.softmax(np.concatenate([outcomes[0], programs.ravel()]))
        by_program = probabilities[2:].reshape(programs.shape[1:])  # (selections, operations)

        by_answer: dict[object, list[tuple[int, int]]] = defaultdict(list)
        for rank, place in enumerate(np.argsort(-by_program, axis=None)[:_COMPARED]):
            pair = divmod(int(place), by_program.shape[1])
            if rank == 0 or by_program[pair] > _NEGLIGIBLE:
                by_answer[_answer(candidates, query, *pair)].append(pair)
        best = max(by_answer.values(), key=lambda pairs: sum(by_program[pair] for pair in pairs))
        one_row = [selection.rows.bit_count() == 1 for selection in candidates.selections]
        lists = [operation.kind in ("list", "exists") for operation in candidates.operations]
        return Parse(
            candidates.program(*best[0]),
            min(float(sum(by_program[pair] for pair in best)), 1),
            float(probabilities[ELSEWHERE]),
            float(by_program[one_row][:, lists].sum()),
            candidates.mentions,
            _explained(candidates, *best[0]),
            bool(candidates.selections[best[0][0]].inherits),
        )


def _explained(candidates: Candidates, selection: int, operation: int) -> float:
    mentions, columns = candidates.mentions, candidates.program(selection, operation).columns
    shares = mentions.naming[sorted(columns)].max(axis=0, initial=0)  # (tokens)
    # A word that the program leaves unused still shows which table is meant.
    unused = np.maximum(0.5 * mentions.naming, 0.3 * (mentions.links[..., IN_CELL] > 0)).max(axis=0)
    shares = np.maximum(shares, unused)
    shares[[token.stem in mentions.sample.title_stems for token in mentions.tokens]] = 1
    for place in candidates.selections[selection].options:
        option = candidates.options[place]
        # Any table has some column that a bare number fits.
        is_weak = option.is_inexact or option.origin == "number"
        shares[option.span] = np.maximum(shares[option.span], 0.3 if is_weak else 0.6 + 0.4 * option.share)
    return float(shares[[not token.is_stop for token in mentions.tokens]].sum())


def _answer(candidates: Candidates, query: Query, selection: int, operation: int) -> object:
    """What programs share if they agree. A large table is not scanned for each, so the sample stands in."""
    program, sample = candidates.program(selection, operation), candidates.mentions.sample
    if not sample.is_whole:
        rows, (kind, target, measure, aggregate, *_) = (
            candidates.selections[selection].rows,
            program.operation,
        )
        if rows.bit_count() == 1 and (kind == "list" or aggregate == "sum" and kind == "aggregate"):
            return rows, "cell", target if kind == "list" else measure, program.operation.second
        return (rows, operation) if rows else (selection, operation, "nothing")
    result = execute(program, sample, query)
    if program.operation.kind == "group":
        return tuple(result.entries)
    return result.answer or (selection, operation)


@functools.cache
def load_ranker(folder: Path = WEIGHTS) -> Ranker:
    weights = load_file(folder / "ranker.safetensors")
    settings = json.loads((folder / "ranker.json").read_text(encoding="utf-8"))
    words = (folder / "words.txt").read_text(encoding="utf-8").splitlines()
    vectors = WordVectors(words, weights.pop("word_vectors"))
    weights = {name: each if name == "slots" else each.astype(np.float32) for name, each in weights.items()}
    return Ranker(weights, vectors, settings["threshold"])
