"""SQL against plain Python, over seeded random tables and every kind of program."""

import itertools
import random

import numpy as np
import pytest

import knowledge
from pipeline.answerers.tables.candidates import enumerate_candidates
from pipeline.answerers.tables.features import encode, pad
from pipeline.answerers.tables.mentions import Mentions
from pipeline.answerers.tables.network import Layers, score
from pipeline.answerers.tables.programs import Condition, Operation, Program
from pipeline.answerers.tables.ranking import load_ranker
from pipeline.answerers.tables.sample import Sample, members
from pipeline.answerers.tables.sql import MAX_ENTRIES, execute
from pipeline.answerers.tables.wording import Wording
from training_data.tables import conversations
from training_data.tables.examples import TODAY
from training_data.tables.memory_table import evaluate


def messages(seed, count):
    others = [f"what is the meaning of {word}" for word in "abcdef"]
    written = conversations.write_messages(random.Random(seed), load_ranker().vectors, [], others)
    return list(itertools.islice(written, count))


def candidates_for(message):
    mentions = Mentions(message.text, message.table.sample, load_ranker().vectors, TODAY)
    return enumerate_candidates(mentions, message.context)


@pytest.mark.parametrize("seed", range(4))
def test_figures_from_a_typed_file_equal_those_of_the_numbers_behind_it(tmp_path, seed):
    rng = random.Random(seed)
    rows = [(rng.choice(["Ash", "Elm", "Oak"]), rng.randint(-50_000, 500_000) / 100) for _ in range(60)]

    def typed(amount):
        text = f"{abs(amount):,.2f}"
        text = text.translate(str.maketrans(",.", ".,")) + " €" if seed % 2 else f"£{text}"
        return f"({text})" if amount < 0 else text

    lines = [f"{wood};{typed(amount)}" for wood, amount in rows]
    total = f"Total;{typed(sum(amount for _, amount in rows))}"
    (tmp_path / "wood.csv").write_text("\n".join(["Wood;Amount", *lines, "Oak;n/a", total]), encoding="utf-8")
    knowledge.ingest(tmp_path / "wood.csv", tmp_path / "kb")
    with knowledge.KnowledgeBase(tmp_path / "kb") as store:
        (table,) = store.tables()
        sample = Sample(table, store.query_table(table, "SELECT * FROM rows"), load_ranker().vectors)
        for wood, least in itertools.product(["Ash", "Oak"], [-1000.0, rng.uniform(0, 2000)]):
            kept = [amount for name, amount in rows if name != wood and amount > least]
            conditions = Condition(0, "!=", (wood,)), Condition(1, ">", (least,))
            for name, expected in (
                ("sum", sum(kept)),
                ("average", np.mean(kept)),
                ("median", np.median(kept)),
            ):
                program = Program(conditions, Operation("aggregate", None, 1, name))
                result = execute(program, sample, lambda sql, values: store.query_table(table, sql, values))
                assert (result.figure, result.row_count) == (pytest.approx(expected), len(kept))


def test_any_candidate_gives_in_sql_what_it_gives_in_python_and_can_be_worded():
    rng, kinds = random.Random(0), set()
    for message in messages(0, 250):
        candidates, sample = candidates_for(message), message.table.sample
        by_kind = {}
        for place, operation in rng.sample(
            list(enumerate(candidates.operations)), len(candidates.operations)
        ):
            by_kind[operation.kind] = place
        for place in by_kind.values():
            selection = rng.randrange(len(candidates.selections))
            program = candidates.program(selection, place)
            kind, choice = program.operation.kind, next((c for c in program.conditions if c.is_choice), None)
            rows = list(members(candidates.selections[selection].rows))
            if (kind == "difference" and not choice) or (kind == "list" and len(rows) > MAX_ENTRIES):
                continue
            expected = evaluate(sample, rows, program.operation, choice)
            result = execute(program, sample, message.table.query)
            assert result.row_count == len(rows)
            if kind in ("list", "extreme", "top group", "exists"):
                if not result.is_cut:
                    assert sorted(e.name.lower() for e in result.entries) == sorted(map(str.lower, expected))
            elif kind == "group":
                assert result.is_cut or sorted(e.value for e in result.entries) == pytest.approx(
                    sorted(expected)
                )
            else:
                assert [result.figure] == pytest.approx(expected or [None])
            wording = Wording(program, result, sample)
            assert wording.text() and len(wording.figures()) <= len(result.entries)
            kinds.add(kind)
    assert len(kinds) == 11


def test_the_network_scores_alike_in_numpy_and_torch_and_in_a_batch():
    import torch

    from training_data.tables.fitting import TrainedLayers

    vectors = load_ranker().vectors
    examples = [encode(candidates_for(message), vectors) for message in messages(1, 6)]
    trained = TrainedLayers(np.zeros(len(vectors.words), np.int32))
    trained.drop = lambda inputs: inputs
    batch = {name: torch.from_numpy(each) for name, each in pad(examples).items()}
    batch = {name: each if each.is_floating_point() else each.long() for name, each in batch.items()}
    together, _ = score(trained, batch, torch.from_numpy(vectors.matrix))
    weights = {name: each.detach().numpy() for name, each in trained.weights.items()}
    for example, expected in zip(examples, together.detach().numpy(), strict=True):
        alone = score(Layers(weights | {"slots": trained.slots.numpy()}), pad([example]), vectors.matrix)[0][
            0
        ]
        np.testing.assert_allclose(alone, expected[: alone.shape[0], : alone.shape[1]], atol=1e-2)
