import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from pipeline.runtime.onnx import export_cache
from pipeline.runtime.onnx.exported import OnnxFunction, load_exported
from pipeline.runtime.onnx.quantization import quantize_weight

VALUES = np.random.default_rng(0).normal(size=(40, 64)).astype(np.float32)
VALUES[:, 3] *= 300  # One loud channel, as in GPT-2 and RoBERTa.


class Projection(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.linear = torch.nn.Linear(64, 32)
        self.linear.weight.data[:, 3] /= 300

    def forward(self, values, unused):
        return self.linear(values), values.sum(dim=1)


@pytest.fixture
def exports(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDCHAT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "exports"


@pytest.fixture
def load(tmp_path, exports):
    """Load the projection, keyed on a file with the given text. `load.builds` counts cache misses."""

    def build():
        load.builds += 1
        return Projection(), {"values": VALUES[:30], "unused": np.zeros(1)}, {"values": {0: "rows"}}

    def load(weights="first"):
        if not (tmp_path / weights).exists():
            (tmp_path / weights).write_text(weights)
        return load_exported([tmp_path / weights], build)

    load.builds = 0
    return load


def assert_works(function):
    projected, sums = function(VALUES[30:], unused=np.zeros(1))
    np.testing.assert_allclose(
        projected, Projection()(torch.tensor(VALUES[30:]), None)[0].detach(), atol=0.05
    )
    assert sums.shape == (10,)


def test_a_loud_channel_survives_8_bits(load, in_torch):
    assert isinstance(load(), OnnxFunction)
    assert_works(load())
    assert_works(in_torch(load))


def test_a_loud_token_leaves_the_others_their_precision(exports):
    values = VALUES.clip(-3, 3)
    values[0] *= 1000
    function = load_exported([], lambda: (Projection(), {"values": values, "unused": np.zeros(1)}, {}))
    expected = Projection()(torch.tensor(values), None)[0].detach().numpy()
    assert np.abs(function(values, np.zeros(1))[0] - expected)[1:].mean() < 0.05


def test_weights_cannot_saturate_the_avx2_kernel():
    weight = np.random.default_rng(0).uniform(-1, 1, size=(65, 200)).astype(np.float32)
    integers, scales = quantize_weight(weight)
    assert 255 * np.abs(integers[:-1:2].astype(int) + integers[1::2]).max() < 2**15
    np.testing.assert_allclose(integers * scales, weight, atol=1 / 127)


def test_an_export_is_keyed_on_the_weights_and_the_exporter(load, monkeypatch):
    load(), load()
    assert load.builds == 1
    load("second")
    monkeypatch.setattr(export_cache, "EXPORTER_VERSION", -1)
    load()
    assert load.builds == 3


def test_simultaneous_loads_export_once(load, tmp_path):
    (tmp_path / "first").write_text("first")
    with ThreadPoolExecutor(3) as pool:
        for function in pool.map(load, ["first"] * 3):
            assert_works(function)
    assert load.builds == 1


@pytest.mark.parametrize("file", ["main.onnx", "main.data", "manifest.json"])
@pytest.mark.parametrize("damage", ["deleted", "cut short", "overwritten"])
def test_a_damaged_export_is_rebuilt(load, exports, file, damage):
    load()
    (path,) = exports.glob(f"*/{file}")
    content = path.read_bytes()
    path.unlink()
    if damage != "deleted":
        path.write_bytes(content[:20] if damage == "cut short" else content[::-1])
    assert_works(load())
    assert load.builds == 2


def test_a_copied_cache_is_still_good(load, exports):
    load()
    for file in exports.glob("*/*"):
        os.utime(file, (0, 0))
    load()
    assert load.builds == 1


def test_old_exports_and_leftovers_are_removed(load, exports, monkeypatch):
    load()
    os.utime(next(exports.glob("*/")), (0, 0))
    (exports / "killed.partial").mkdir()
    load("second"), load("third")
    assert len(list(exports.glob("*/"))) == 2
    monkeypatch.setattr(export_cache, "MOST_BYTES", 1)
    load("fourth")
    assert len(list(exports.glob("*/"))) == 1


def test_torch_serves_when_the_cache_cannot_be_written(load, exports, capsys):
    exports.parent.write_text("a file where the folder should be")
    assert_works(load())
    assert "in torch" in capsys.readouterr().err


def test_the_process_that_chats_never_imports_torch(tiny_model, exports):
    script = f"""
import sys
from pipeline.runtime.decoding import DecodingOptions, decode
from pipeline.runtime.language_models import load_language_model
assert decode(load_language_model({tiny_model("gpt2")!r}), [[5]], DecodingOptions())[0].tokens
assert not {{"torch", "transformers", "httpx"}} & set(sys.modules)
"""
    for lines_of_progress in (1, 0):
        run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
        assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (0, "", lines_of_progress), (
            run.stderr
        )
