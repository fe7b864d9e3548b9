import json

import pytest
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

from knowledge import UserError
from pipeline.runtime.hub import load_tokenizer
from pipeline.settings import ENTAILMENT_MODEL, RANKER_BASE
from pipeline.stages.verifier.entailment import load_verifier
from pipeline.training.options import TrainingOptions
from pipeline.training.recipes import train
from pipeline.training.verifier import LABELS, Example, fit_thresholds


@pytest.fixture
def rows(tmp_path):
    def row(town, reply, **labels):
        messages = [
            {"role": "user", "content": f"Has {town} a mill?"},
            {"role": "assistant", "content": reply},
        ]
        return json.dumps({"messages": messages, "title": town, "knowledge": f"{town} has a mill."} | labels)

    lines = [
        line
        for town in ("Arden", "Brill", "Corve")
        for line in (row(town, "", verdict="yes"), row(town, "It has a mill.", candidates=["It has a moat."]))
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    return tmp_path / "rows.jsonl"


@pytest.mark.real_weights
def test_training_leaves_a_verifier_that_loads_with_its_thresholds(rows, tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDCHAT_RUNTIME", "torch")  # spares an export
    tokenizer, base = load_tokenizer(ENTAILMENT_MODEL), tmp_path / "tiny"
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 3, "num_attention_heads": 1}
    config = DebertaV2Config(**sizes, pooler_hidden_size=8, id2label=dict(enumerate(LABELS)))
    DebertaV2ForSequenceClassification(config).save_pretrained(base)
    tokenizer.save(str(base / "tokenizer.json"))
    train("verifier", rows, tmp_path / "out", TrainingOptions(max_steps=1, start_from=str(base)))
    assert 0.5 <= load_verifier(tmp_path / "out").least_support <= 1


@pytest.mark.real_weights
def test_a_base_that_is_no_entailment_model_is_refused(rows, tmp_path):
    with pytest.raises(UserError, match="not an entailment model"):
        train("verifier", rows, tmp_path / "out", TrainingOptions(start_from=RANKER_BASE))


def test_a_verdict_needs_the_confidence_at_which_verdicts_were_right():
    def judged(label, yes):
        return Example(None, (label,), True), {"entailment": yes, "contradiction": 1 - yes, "neutral": 0.0}

    cases = [judged("entailment", 0.9), judged("contradiction", 0.2), judged("contradiction", 0.7)]
    assert fit_thresholds(cases)["least_verdict"] == 0.8
