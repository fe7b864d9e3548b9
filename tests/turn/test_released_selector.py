"""A selector of format 1 had no membership head and no probes, and weighed other signals."""

import json
import shutil

import pytest
from safetensors.numpy import load_file, save_file

from pipeline.loading import load_selector
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.stages.request import Request
from pipeline.stages.retriever.bm25 import InlineRetriever


@pytest.mark.real_weights
def test_a_selector_of_format_1_opens_and_selects(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDCHAT_RUNTIME", "torch")  # spares the export
    folder = shutil.copytree(SHIPPED_WEIGHTS / "selector", tmp_path / "old")
    weights, config = folder / "reader/adapter_model.safetensors", folder / "reader/adapter_config.json"
    save_file({name: each for name, each in load_file(weights).items() if "membership" not in name}, weights)
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"modules_to_save": None, "exclude_modules": None})
    )
    (folder / "calibration.json").write_text('{"format": 1, "weights": {"bias": -1, "sentence_gap": 0.5}}')

    request = Request("When did the Ilkley bridge open?")
    hits = InlineRetriever(["Ilkley has a moor. The Ilkley bridge opened in 1950. It is grey."]).retrieve(
        request
    )
    evidence = load_selector(str(folder)).select(request, hits)
    assert (evidence.text, evidence.answer) == ("The Ilkley bridge opened in 1950.", "1950")
    assert evidence.probability > 0.5
