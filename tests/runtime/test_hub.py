import json
import shutil
import socket
from pathlib import Path

import pytest
from huggingface_hub import constants
from tokenizers import Tokenizer, models, pre_tokenizers

from knowledge.errors import UserError
from pipeline.runtime import hub, machine
from pipeline.runtime.onnx.exported import is_cached
from pipeline.runtime.torch.models import load_torch_model


@pytest.fixture(autouse=True)
def hub_cache(tmp_path, monkeypatch):
    """An empty Hugging Face cache, in offline mode."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return tmp_path / "hub"


@pytest.fixture
def folder(tiny_model, tmp_path):
    return Path(shutil.copytree(tiny_model("gpt2"), tmp_path / "model"))


def test_a_cached_model_needs_no_connection(folder, hub_cache, monkeypatch):
    repository = hub_cache / "models--someone--tiny"
    snapshot = shutil.copytree(folder, repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    for opener in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, opener, lambda *_, **__: pytest.fail("tried to connect"))
    assert hub.fetch("someone/tiny") == snapshot
    assert load_torch_model("someone/tiny", "generation").name_or_path == "someone/tiny"


def test_a_missing_model_is_one_line_with_the_fix(capsys):
    assert not is_cached("openai-community/gpt2", "generation")
    with pytest.raises(UserError, match=r"^.*openai-community/gpt2.*`groundchat download`\.$"):
        hub.fetch("openai-community/gpt2")
    assert capsys.readouterr().err == ""


def test_a_half_downloaded_model_is_an_error_and_not_a_blank_tokenizer(folder, hub_cache):
    (folder / "tokenizer.json").unlink()
    (folder / "vocab.json").write_text("{}")  # of no use without its merges
    with pytest.raises(UserError, match="tokenizer.*has none"):
        hub.load_tokenizer(str(folder))
    name = "openai-community/gpt2"
    shutil.copytree(
        folder, hub_cache / "models--openai-community--gpt2/snapshots" / hub.PINNED_REVISIONS[name]
    )
    assert not hub.is_downloaded(name)
    with pytest.raises(UserError, match="groundchat download"):
        hub.load_tokenizer(name)


def test_cuda_is_used_only_on_request(monkeypatch):
    monkeypatch.setattr(machine, "_has_cuda", lambda: True)
    assert machine.runtime_name() == "onnx"
    monkeypatch.setenv("GROUNDCHAT_RUNTIME", "cuda")
    assert machine.runtime_name() == "cuda"
    monkeypatch.setattr(machine, "_has_cuda", lambda: False)
    with pytest.raises(UserError, match="no CUDA device"):
        machine.runtime_name()


def test_a_mistyped_folder_is_named():
    with pytest.raises(UserError, match="no model folder .* ./no/such/folder"):
        hub.fetch("./no/such/folder")


def test_pickled_weights_are_not_a_model(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors"):
        hub.fetch(str(folder))


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_file_is_a_user_error(folder, file):
    (folder / file).write_text("{oops")
    with pytest.raises(UserError, match="^Can't .*$"):
        load_torch_model(str(folder), "generation")
        hub.load_tokenizer(str(folder))


def test_an_adapter_that_is_its_own_base_is_refused(folder):
    (folder / "adapter_config.json").write_text(json.dumps({"base_model_name_or_path": str(folder)}))
    (folder / "adapter_model.safetensors").touch()
    with pytest.raises(UserError, match="its own base"):
        hub.fingerprint(str(folder))


def test_the_fingerprint_follows_the_weights_and_not_the_place(folder, tiny_model):
    assert hub.fingerprint(str(folder)) == hub.fingerprint(tiny_model("gpt2"))
    (folder / "model.safetensors").write_bytes(b"retrained")
    assert hub.fingerprint(str(folder)) != hub.fingerprint(tiny_model("gpt2"))


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_special_tokens_in_text_stay_text_and_nothing_is_cut(folder, kind):
    if kind == "unigram":
        saved = Tokenizer(models.Unigram([(piece, -1.0) for piece in ["?", "[SEP]", *"▁[SEP]ab"]], unk_id=0))
        saved.pre_tokenizer = pre_tokenizers.Metaspace()
        saved.add_special_tokens(["[SEP]"])
        saved.save(str(folder / "tokenizer.json"))
    tokenizer = hub.load_tokenizer(str(folder))
    tokens = tokenizer.encode("a [SEP] b").tokens
    assert "[SEP]" not in tokens and tokens[-1] == "b"


@pytest.mark.parametrize(
    ("variable", "read"),
    [("GROUNDCHAT_THREADS", machine.thread_count), ("GROUNDCHAT_RUNTIME", machine.runtime_name)],
)
def test_a_bad_setting_is_named(monkeypatch, variable, read):
    monkeypatch.setenv(variable, "0")
    with pytest.raises(UserError, match=variable):
        read()


@pytest.mark.parametrize(
    ("own", "openmp", "threads"), [("5", "3", 5), ("", "3", 3), ("", "3,2", 3), ("", "0", 1), ("", "all", 1)]
)
def test_threads_follow_openmp_unless_set(monkeypatch, own, openmp, threads):
    monkeypatch.setattr(machine, "MOST_USEFUL_THREADS", 1)
    monkeypatch.setenv("GROUNDCHAT_THREADS", own)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    assert machine.thread_count() == threads


def test_a_download_shows_one_bar_and_none_outlives_it(capsys):
    with hub._progress_bars(shown=True) as bar:
        bars = [
            bar(desc=desc, total=9) for desc in ("Downloading bytes", "Reconstructing", "Fetching 1 files")
        ]
        assert [not each.disable for each in bars] == [False, True, False]
    assert all(each.disable for each in bars)
    assert capsys.readouterr().err.endswith("\r")
