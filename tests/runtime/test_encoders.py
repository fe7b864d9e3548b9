import numpy as np
import pytest

from pipeline.runtime.encoders import load_encoder
from pipeline.runtime.onnx.exported import is_cached

PAIRS = [
    ("Who?", "Otters eat fish."),
    ("When did it open?", "In 1932, after ten years of work."),
    ("a", "b"),
] * 2


@pytest.fixture(
    params=[("bert", "classification"), ("roberta", "reading"), ("deberta", "classification")], ids=str
)
def model(request, tiny_model):
    architecture, task = request.param
    return tiny_model(architecture), task


def test_8_bit_logits_are_close_to_fp32(model, in_torch, capsys):
    fast, reference = load_encoder(*model), in_torch(load_encoder, *model)
    assert is_cached(*model) and "in torch" not in capsys.readouterr().err
    encodings = fast.tokenizer.encode_batch(PAIRS)
    for encoding, logits, expected in zip(encodings, fast(encodings), reference(encodings), strict=True):
        assert logits.shape == ((len(encoding), 3) if model[1] == "reading" else (2,))
        np.testing.assert_allclose(logits, expected, atol=0.1)


def test_an_input_scores_alike_alone_and_among_others(model, in_torch, monkeypatch):
    monkeypatch.setenv("GROUNDCHAT_THREADS", "2")
    for encoder, tolerance in [(load_encoder(*model), 0), (in_torch(load_encoder, *model), 1e-4)]:
        encodings = encoder.tokenizer.encode_batch(PAIRS)
        for encoding, logits in zip(encodings, encoder(encodings), strict=True):
            np.testing.assert_allclose(logits, encoder([encoding])[0], atol=tolerance, rtol=0)
        assert encoder([]) == []


def test_max_tokens_is_the_longest_input_that_runs(model):
    encoder = load_encoder(*model)
    encoding = encoder.tokenizer.encode("Why?", "word " * 50)
    with pytest.raises(ValueError, match=f"1 to {encoder.max_tokens} tokens"):
        encoder([encoding])
    encoding.truncate(encoder.max_tokens)
    assert np.isfinite(encoder([encoding])[0]).all()


def test_labels_come_from_the_config(tiny_model):
    assert load_encoder(tiny_model("bert"), "classification").labels == ["no", "yes"]
