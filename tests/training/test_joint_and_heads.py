"""The auxiliary heads, the joint objective and linking."""

import json
from dataclasses import replace

import pytest
import torch
import transformers
from peft import LoraConfig, get_peft_model

from knowledge import KnowledgeBase, UserError, ingest
from pipeline.conversation import Turn
from pipeline.runtime.language_models import load_language_model
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.training.dialogue_labels import QUESTION_TYPES, TURN_KINDS, patterns, question_types
from pipeline.training.generator import ReplyExample, ReplyLoss, collate_replies
from pipeline.training.joint import policy_gradient_loss, pseudo_label_share
from pipeline.training.linking import link, link_rows
from pipeline.training.rows import Row


def test_a_pattern_is_the_three_turns_after_the_reply():
    turns = (Turn("Hi there", "Hello."), Turn("Is it open?", "Which one?"), Turn("The pool.", "No, it shut."))
    rows = [Row(turns[:index], turn.message, turn.reply) for index, turn in enumerate(turns)]
    assert [[TURN_KINDS[kind] for kind in pattern] for pattern in patterns(rows)] == [
        ["user asks", "assistant asks", "user states"],
        ["user states", "assistant states", "the end"],
        ["the end"] * 3,
    ]


@pytest.mark.parametrize(
    ("row", "types"),
    [
        (Row((), "is it open", "No, it shut."), ["polar", "answered no"]),
        (Row((), "When?", "In May.", answer="May"), ["short answer"]),
        (Row((), "I love jazz.", "Nobody knows its origin."), ["remark"]),
    ],
)
def test_question_types(row, types):
    assert [name for name, holds in zip(QUESTION_TYPES, question_types(row), strict=True) if holds] == types


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
def test_the_heads_train_the_model_from_the_prompt_alone_and_stay_out_of_validation():
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=20, n_embd=16, n_layer=1, n_head=2)
    model = get_peft_model(transformers.GPT2LMHeadModel(config), LoraConfig(target_modules="all-linear"))
    with_heads, without = ReplyLoss(model, with_heads=True), ReplyLoss(model, with_heads=False)
    example = ReplyExample([1, 2, 3], [4, 5, 6], [1, 2, 4], [True, False, False, True])
    assert with_heads.eval()(**collate_replies([example])) == without(**collate_replies([example]))

    def heads_loss(example):
        batch = collate_replies([example])
        with_heads.train(), model.eval()
        return with_heads(**batch) - without(**batch)

    loss = heads_loss(example)
    assert heads_loss(replace(example, reply=[7, 8, 9])).item() == pytest.approx(loss.item(), abs=1e-4)
    assert heads_loss(replace(example, prompt=[1, 2, 7])).item() != pytest.approx(loss.item(), abs=1e-4)
    loss.backward()
    assert all(weight.grad.abs().sum() > 0 for weight in with_heads.heads.parameters())
    assert all(w.grad.abs().sum() > 1e-4 for name, w in model.named_parameters() if "lora_B" in name)


def test_policy_gradient_finds_the_best_rewarded_sentence():
    torch.manual_seed(0)
    logits, rewards = torch.zeros(3, requires_grad=True), torch.tensor([0.6, 0.9, 0.7])
    optimizer = torch.optim.SGD([logits], 0.5)
    for _ in range(60):
        policy = torch.distributions.Categorical(logits=logits)
        chosen = policy.sample((8,))
        optimizer.zero_grad()
        policy_gradient_loss(policy.log_prob(chosen), rewards[chosen]).backward()
        optimizer.step()
    assert logits.softmax(0)[1] > 0.9


def test_the_curriculum_starts_on_pseudo_labels_alone():
    assert 1 == pseudo_label_share(0) > pseudo_label_share(0.5) > pseudo_label_share(1) > 0


@pytest.mark.real_weights
def test_linking_picks_the_article_behind_a_reply_among_those_already_published(tmp_path):
    articles = [
        ("2024-01-05", "In Arden the council closed the mayor's office, and the bridge is open."),
        ("2024-01-06", "After a long meeting on a wet Tuesday night, the mayor closed the Arden bridge."),
        ("2025-03-01", "The mayor closed the Arden bridge."),
    ]
    corpus = tmp_path / "news.jsonl"
    corpus.write_text("".join(json.dumps({"date": date, "text": text}) + "\n" for date, text in articles))
    ingest([corpus], tmp_path / "kb")
    model = load_language_model(str(SHIPPED_WEIGHTS / "generator"))
    row = Row((), "What happened in Arden?", "The mayor closed the Arden bridge.", date="2024-02-01")
    with KnowledgeBase(tmp_path / "kb") as knowledge_base:
        assert link(row, knowledge_base, model).knowledge == (articles[1][1],)
        assert not link(replace(row, reply="I have no idea, sorry."), knowledge_base, model).knowledge


def test_linking_to_an_empty_knowledge_base_is_refused(tmp_path):
    with pytest.raises(UserError, match="no passages"):
        link_rows([[]], tmp_path, "unused")
