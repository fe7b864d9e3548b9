"""Users' own dialogues, with no labels beyond `knowledge`, train each stage into something that loads."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

from knowledge import UserError
from pipeline.conversation import Conversation, Turn
from pipeline.loading import load_chatbot
from pipeline.settings import SHIPPED_WEIGHTS, Settings
from pipeline.training import joint
from pipeline.training.options import TrainingOptions
from pipeline.training.recipes import train
from pipeline.training.rows import hold_out, read_rows
from pipeline.training.selector.questions import pose_questions

TOWNS = ["Arden", "Brill", "Corve", "Dunmore", "Elvet", "Fowey", "Garth", "Hythe"]


@pytest.fixture
def dialogues(tmp_path):
    rows = []
    for number, town in enumerate(TOWNS):
        facts = [
            f"The {town} bridge opened in {1900 + number}.",
            f"The {town} bridge is {40 + number} metres long.",
        ]
        texts = [f"When did the {town} bridge open?", facts[0], "How long is it?", facts[1]]
        messages = [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(texts)]
        rows += [{"messages": messages[:length], "knowledge": [" ".join(facts)]} for length in (2, 4)]
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_missing_labels_are_derived(dialogues):
    row = read_rows(dialogues)[1]
    assert row.find_evidence() == "The Arden bridge is 40 metres long."
    assert row.request().context_words == ("Arden", "bridge")


def test_a_conversation_is_never_split_between_training_and_validation(dialogues):
    training, validation = ({row.knowledge for row in side} for side in hold_out(read_rows(dialogues)))
    assert training and validation and not training & validation


@pytest.mark.real_weights
def test_other_evidence_is_not_taught_as_wrong(dialogues):
    rows, other = read_rows(dialogues), "The Brill bridge opened in 1901."
    questions, _ = pose_questions([rows[0], replace(rows[0], other_evidence=(other,)), *rows[1:]], [])
    is_a_rival = [any(other in rival.text for rival in question.rivals) for question in questions[:2]]
    assert is_a_rival == [True, False]


def test_a_bad_row_is_named(dialogues):
    with dialogues.open("a") as file:
        file.write('{"messages": [{"role": "user", "content": "Hi"}]}\n')
    with pytest.raises(UserError, match="line 17.*assistant"):
        read_rows(dialogues)


@pytest.fixture
def in_torch_on_one_thread(monkeypatch):
    monkeypatch.setenv("GROUNDCHAT_RUNTIME", "torch")  # spares the exports
    # With such small batches, threads gain nothing and stall each other on a busy machine.
    monkeypatch.setenv("GROUNDCHAT_THREADS", "1")
    torch.set_num_threads(1)


def answers_from(settings):
    conversation, facts = Conversation([Turn("Hello", "Hi.")]), ["The Ilkley bridge opened in 1950."]
    reply = load_chatbot(None, settings).reply(conversation, "When did the Ilkley bridge open?", facts)
    return reply.trace.candidates[0].text == facts[0]


@pytest.mark.real_weights
def test_joint_training_moves_both_models_and_its_result_stands_alone(
    dialogues, tmp_path, in_torch_on_one_thread, monkeypatch
):
    monkeypatch.setattr(joint, "EXPLORATION_TEMPERATURE", 100)  # or on such easy rows it never errs
    start, out = shutil.copytree(SHIPPED_WEIGHTS, tmp_path / "start"), tmp_path / "joint"
    train("joint", dialogues, out, TrainingOptions(max_steps=2, learning_rate=1e-3, start_from=str(start)))
    shutil.rmtree(start)
    for part, moves in [("generator", True), ("selector/ranker", True), ("selector/reader", False)]:
        before, after = (
            load_file(root / part / "adapter_model.safetensors") for root in (SHIPPED_WEIGHTS, out)
        )
        assert any(not before[name].equal(after[name]) for name in before) == moves
    assert answers_from(Settings(generator=str(out / "generator"), selector=str(out / "selector")))


@pytest.mark.real_weights
@pytest.mark.parametrize(
    ("stage", "steps", "log"),
    [
        ("generator", 3, "metrics.jsonl"),
        ("history", 12, "metrics.jsonl"),
        ("selector", 3, "reader/metrics.jsonl"),
    ],
)
def test_a_trained_stage_improves_and_takes_part_in_a_turn(
    stage, steps, log, dialogues, tmp_path, in_torch_on_one_thread
):
    out = tmp_path / stage
    train(stage, dialogues, out, TrainingOptions(max_steps=steps, batch_size=4))
    losses = [json.loads(line)["validation_loss"] for line in (out / log).read_text().splitlines()]
    assert losses[-1] < losses[0]
    assert answers_from(Settings(**{stage: str(out)}))
