"""What must hold of all eleven models."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from knowledge import Passage
from pipeline.baselines.checkpoint import load_checkpoint, save_checkpoint
from pipeline.baselines.decoding import generate, last_pass, reply_losses
from pipeline.baselines.inputs import pad
from pipeline.baselines.networks.base import END, START
from pipeline.baselines.networks.catalogue import GENERATIVE
from pipeline.baselines.ranking import dual_encoder_scores, ranker_scores, reply_vectors
from pipeline.baselines.training.generative import collate_examples, make_examples
from pipeline.baselines.training.preparation import dialogue_of, prepare_baseline
from pipeline.loading import load_generator
from pipeline.runtime.decoding import DecodingOptions
from pipeline.settings import Settings
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.request import Request

REPLIES = ["it is red", "it is blue", "it is green", "it is pink"]


@pytest.fixture
def rows(trained):
    """Of unlike lengths in every part."""
    first, second, third = trained.unseen[:3]
    longer = {"message": "well " * 9, "reply": "so it is blue again", "knowledge": ("now then " * 9,)}
    return [first, replace(second, **longer), replace(third, turns=(), knowledge=())]


@pytest.fixture
def untrained(trained):
    """Random weights hide no fault: a trained model may have learned to ignore what it shouldn't see."""
    baseline = prepare_baseline(trained.name, trained.unseen, trained.options)
    baseline.model.eval()
    return baseline


def batch_of(baseline, rows):
    if baseline.name not in GENERATIVE:
        pytest.skip("a retrieval model doesn't decode")
    return tuple(collate_examples(make_examples(baseline, rows)).values())


def outputs(baseline, rows):
    """A tensor for each row, from one batched pass."""
    model, inputs = baseline.model, baseline.inputs
    if baseline.name == "bert-ranker":
        return list(model.score(inputs.pairs([dialogue_of(row, [row.reply, "it is"]) for row in rows])))
    if baseline.name == "dual-encoder":
        histories = model.encode_histories(pad([inputs.source(dialogue_of(row)).history for row in rows]))
        return list(histories * model.encode_replies(pad([inputs.reply(row.reply) for row in rows])))
    context, replies = batch_of(baseline, rows)
    logits = model.teacher_force(*last_pass(model, context), replies)
    return list(logits.split([len(inputs.reply(row.reply)) for row in rows]))


def answer(baseline, row):
    if baseline.name in GENERATIVE:
        context, _ = batch_of(baseline, [row])
        return baseline.inputs.text_of(generate(baseline.model, context, DecodingOptions())[0].tokens)
    if baseline.name == "bert-ranker":
        return REPLIES[ranker_scores(baseline, dialogue_of(row, REPLIES)).argmax()]
    return REPLIES[dual_encoder_scores(baseline, dialogue_of(row), reply_vectors(baseline, REPLIES)).argmax()]


def test_learns_a_task_that_needs_its_distinctive_part(trained):
    baseline = load_checkpoint(trained.folder)
    assert sum(answer(baseline, row) == row.reply for row in trained.unseen) >= 18  # of 20; chance is 5


def test_every_parameter_gets_a_gradient(untrained, rows):
    model, inputs = untrained.model.train(), untrained.inputs
    if untrained.name == "bert-ranker":
        loss = model(inputs.pairs([dialogue_of(row, REPLIES) for row in rows]))
    elif untrained.name == "dual-encoder":
        histories = pad([inputs.source(dialogue_of(row)).history for row in rows])
        loss = model(histories, pad([inputs.reply(row.reply) for row in rows]))
    else:
        loss = sum(reply_losses(model, *batch_of(untrained, rows)))
    loss.backward()
    assert [name for name, p in model.named_parameters() if p.grad is None or not p.grad.any()] == []


def test_no_sight_of_future_tokens(untrained, rows):
    context, replies = batch_of(untrained, rows[1:2])
    changed = replies.clone()
    changed[:, 2:] = 77
    model = untrained.model
    before, after = (model.teacher_force(*last_pass(model, context), each) for each in (replies, changed))
    assert_close(before[:3], after[:3])  # the prediction of token 2 too
    assert not torch.allclose(before[3], after[3])


def test_padding_changes_nothing(untrained, rows):
    alone = [outputs(untrained, [row])[0] for row in rows]
    assert_close(outputs(untrained, rows), alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    "options",
    [DecodingOptions(6), DecodingOptions(6, temperature=1.0), DecodingOptions(6, beam_width=3)],
    ids=["greedy", "sampling", "beam"],
)
def test_cached_decoding_equals_uncached(untrained, rows, options):
    model = untrained.model
    for row, decoded in zip(rows, generate(model, batch_of(untrained, rows)[0], options), strict=True):
        tokens = torch.tensor(decoded.tokens + [END] * decoded.ended)
        decode, state = last_pass(model, batch_of(untrained, [row])[0])
        features, _ = decode(torch.tensor([[START, *tokens[:-1]]]), state)
        uncached = model.logits(features[0]).log_softmax(dim=-1)
        assert uncached.gather(1, tokens[:, None]).sum().item() == pytest.approx(
            decoded.log_probability, abs=1e-3
        )
        if options == DecodingOptions(6):
            assert uncached.argmax(dim=-1).tolist() == tokens.tolist()


def test_reloading_changes_nothing(untrained, rows, tmp_path):
    save_checkpoint(untrained, tmp_path)
    assert_close(outputs(load_checkpoint(tmp_path), rows), outputs(untrained, rows), atol=0, rtol=0)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_serves_as_the_chatbots_generator(trained):
    generator, row = load_generator(str(trained.folder), Settings()), trained.unseen[1]
    passage = Passage(1, "notes", "", "notes", "", None, None, "", row.knowledge[0])
    request = Request(row.message, turns=row.turns)
    draft = generator.generate(request, Evidence((Span(passage, (0, len(passage.text))),)))
    # A chat gives no candidates, so two-level retrieves its own, which don't hold the clue.
    assert draft.text == row.reply or trained.name == "two-level"
    assert generator.generate(Request("<end> 你好 \ud800"), None).text
