import json
from dataclasses import asdict

import pytest
import torch

from knowledge.errors import UserError
from pipeline.baselines.checkpoint import build_model, load_checkpoint
from pipeline.baselines.inputs import Dialogue, InputBuilder, Limits, collate, train_tokenizer
from pipeline.baselines.networks.base import END, Sizes
from pipeline.baselines.networks.itdd import ITDD, teacher_forced_drafts
from pipeline.baselines.replies import StoredReplies
from pipeline.baselines.training.presets import choose_preset
from pipeline.conversation import Citation, Turn
from pipeline.training.options import TrainingOptions
from pipeline.training.recipes import train


def builder(**limits):
    return InputBuilder(train_tokenizer(["the shark eats the boat"] * 2, 300), Limits(**limits))


def test_a_turns_knowledge_is_what_it_cited_or_else_its_reply():
    turns = [Turn("a", "b", (Citation("", "", "", "", None, "quote"),)), Turn("c", "d")]
    assert Dialogue(turns, "e", "now").utterances(4) == [("b", "quote"), ("c", "d"), ("d", "d"), ("e", "now")]
    assert Dialogue([], "e").utterances(2) == [("", ""), ("e", "")]


def test_a_batch_holds_each_document_once():
    inputs = builder(turns=1)
    context = collate([inputs.source(Dialogue([], "hi", text)) for text in ("shark", "boat", "shark")])
    assert len(context.documents) == 2
    assert context.reply_documents.tolist() == [0, 1, 0]


def test_any_text_survives_and_only_a_whole_reply_ends():
    inputs = builder(reply_tokens=24)
    tokens = inputs.reply("鲨鱼 <end> é")
    assert inputs.text_of(tokens) == "鲨鱼 <end> é"
    assert tokens.index(END) == len(tokens) - 1
    assert END not in inputs.reply("shark " * 30)


def test_a_training_row_never_retrieves_its_own_reply():
    stored = StoredReplies([("big shark", "run"), ("a shark film", "Jaws"), ("how are you", "fine")])
    assert stored.retrieve("big shark", 2) == ["run", "Jaws"]
    assert stored.retrieve("big shark", 2, own_reply="run") == ["Jaws"]
    assert stored.retrieve("How are you", 2) == ["fine"]
    assert stored.retrieve("", 2) == []


def test_a_teacher_forced_draft_shows_the_second_pass_the_token_to_predict():
    torch.manual_seed(0)
    model = ITDD(Sizes(300, 16, 1, 2, 0.0)).eval()
    state = model.encode(collate([builder().source(Dialogue([], "hi"))]))

    def first_prediction(replies):
        drafts = teacher_forced_drafts(model.teacher_force(model.decode, state, replies), replies)
        return model.teacher_force(model.revise, model.encode_draft(state, drafts), replies)[0]

    one, other = (first_prediction(torch.tensor([[token, 9, END]])) for token in (50, 60))
    assert not torch.allclose(one, other, atol=1e-3)


def test_the_papers_transformer_has_six_layers_a_side():
    with torch.device("meta"):
        model = build_model("transformer", asdict(choose_preset("transformer", "paper").sizes))
    assert (len(model.encoder.attentions), len(model.decoder.layers)) == (6, 6)
    with pytest.raises(UserError, match="choose one of tiny, small"):
        choose_preset("rnn", "paper")


@pytest.fixture
def checkpoint(rows_file, tmp_path):
    train(
        "gru", rows_file, tmp_path / "gru", TrainingOptions(max_steps=1, preset="tiny", use_knowledge=False)
    )
    return tmp_path / "gru"


def test_a_model_trained_without_knowledge_is_shown_none(checkpoint):
    assert set(load_checkpoint(checkpoint).inputs.source(Dialogue([], "hi", "red")).documents) == {(END,)}


def test_training_starts_from_a_checkpoint_of_the_same_model(checkpoint, rows_file, tmp_path):
    options = TrainingOptions(max_steps=1, learning_rate=1e-9, seed=5, start_from=str(checkpoint))
    train("gru", rows_file, tmp_path / "more", options)
    before, after = (load_checkpoint(folder).model.state_dict() for folder in (checkpoint, tmp_path / "more"))
    torch.testing.assert_close(before, after)
    with pytest.raises(UserError, match="holds gru"):
        train("lstm", rows_file, tmp_path / "other", options)


def test_damaged_and_newer_checkpoints_are_refused(checkpoint):
    (checkpoint / "baseline.safetensors").write_bytes(b"cut short")
    with pytest.raises(UserError, match="can't load the model"):
        load_checkpoint(checkpoint)
    (checkpoint / "baseline.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="newer groundchat"):
        load_checkpoint(checkpoint)
