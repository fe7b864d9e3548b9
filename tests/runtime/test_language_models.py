import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from pipeline.runtime.decoding import DecodingOptions, decode
from pipeline.runtime.language_models import load_language_model
from pipeline.runtime.onnx.language_model import OnnxLanguageModel
from pipeline.runtime.torch.models import load_torch_model

PROMPTS = [[5], [9, 8, 7], list(range(10, 90))]
GREEDY = DecodingOptions(max_new_tokens=12)


@pytest.fixture(params=["gpt2", "llama"])
def name(request, tiny_model):
    return tiny_model(request.param)


@pytest.fixture
def reference(name, in_torch):
    return in_torch(load_language_model, name)


@pytest.fixture
def fast(name):
    model = load_language_model(name)
    assert isinstance(model, OnnxLanguageModel)
    return model


def tokens_of(replies):
    return [each.tokens for each in replies]


def uncached_log_probability(model, prompt, reply):
    tokens = reply.tokens + [0] * reply.ended
    with torch.no_grad():
        logits = model(torch.tensor([prompt + tokens[:-1]])).logits[0, len(prompt) - 1 :]
    return logits.log_softmax(dim=-1)[range(len(tokens)), tokens].sum().item()


def test_greedy_and_a_beam_of_one_equal_generate_in_transformers(name, reference):
    expected = load_torch_model(name, "generation").generate(torch.tensor([PROMPTS[1]]), max_new_tokens=12)
    assert (
        decode(reference, [PROMPTS[1]], replace(GREEDY, beam_width=1))[0].tokens == expected[0, 3:].tolist()
    )


@pytest.mark.parametrize("change", [{}, {"beam_width": 3}, {"temperature": 1}])
def test_a_row_decodes_alike_alone_and_in_a_batch(reference, fast, change):
    options = replace(GREEDY, **change)
    alone = [decode(reference, [prompt], options)[0] for prompt in PROMPTS]
    assert tokens_of(decode(reference, PROMPTS, options)) == tokens_of(alone)
    assert decode(fast, PROMPTS, options) == [decode(fast, [prompt], options)[0] for prompt in PROMPTS]


def half_right_drafts(replies):
    return [[reply.tokens[:4] + [3, 3] + reply.tokens[5:]] for reply in replies]


def test_drafting_gives_the_same_text_as_plain_greedy_in_fp32(reference):
    plain = decode(reference, PROMPTS, GREEDY)
    assert tokens_of(decode(reference, PROMPTS, GREEDY, half_right_drafts(plain))) == tokens_of(plain)


@pytest.mark.parametrize("beam_width", [1, 3])
def test_cached_steps_score_a_reply_as_one_fp32_pass_does(name, reference, fast, beam_width):
    """Long enough to outgrow the cache, with drafts to rewind or beams to copy, up to the last position."""
    whole = load_torch_model(name, "generation")
    options = DecodingOptions(max_new_tokens=50, beam_width=beam_width)
    for model, tolerance in [(reference, 0.0001), (fast, 0.01)]:
        drafts = half_right_drafts(decode(model, PROMPTS, GREEDY))
        replies = decode(model, PROMPTS, options, drafts)
        assert len(PROMPTS[2] + replies[2].tokens) == model.max_tokens
        for prompt, reply in zip(PROMPTS, replies, strict=True):
            expected = uncached_log_probability(whole, prompt, reply)
            assert reply.log_probability == pytest.approx(expected, rel=tolerance)


def test_restricted_logits_are_the_full_ones_at_those_tokens(reference, fast):
    vocabulary = np.array([0, 17, 40, 200])
    for model in (reference, fast):
        state, first = model.start([PROMPTS[1]] * 2, [None, vocabulary])
        (full, restricted), _ = model.step(state, [[token, 4] for token in first])
        np.testing.assert_allclose(restricted, full[:, vocabulary], atol=0.06)


def test_several_threads_can_share_a_model(fast):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda prompt: decode(fast, [prompt], GREEDY)[0], PROMPTS * 4))
    assert replies == decode(fast, PROMPTS, GREEDY) * 4


def test_a_half_precision_adapter_is_merged_before_export(tiny_model, tmp_path):
    from peft import LoraConfig, get_peft_model

    base = tiny_model("gpt2")
    torch.manual_seed(0)
    config = LoraConfig(target_modules=["c_attn"], fan_in_fan_out=True, init_lora_weights=False)
    tuned = get_peft_model(load_torch_model(base, "generation"), config).eval()
    tuned.half().save_pretrained(tmp_path)
    assert json.loads((tmp_path / "adapter_config.json").read_text())["base_model_name_or_path"] == base

    (reply,) = decode(load_language_model(str(tmp_path)), [PROMPTS[1]], GREEDY)
    assert reply.log_probability == pytest.approx(
        uncached_log_probability(tuned.float(), PROMPTS[1], reply), rel=0.01
    )
    assert reply.tokens != decode(load_language_model(base), [PROMPTS[1]], GREEDY)[0].tokens


def test_a_model_that_cannot_be_exported_runs_in_torch(tiny_model, capsys):
    for attempts in (1, 0):
        model = load_language_model(tiny_model("mistral"))
        messages = capsys.readouterr().err
        assert "in torch" in messages and "sliding window" in messages
        assert messages.count("Preparing") == attempts
        assert decode(model, [PROMPTS[1]], GREEDY)[0].tokens
