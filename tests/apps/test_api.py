import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import pipeline
from pipeline import Filters, Groundchat, Settings, UserError

ROOT = Path(__file__).parents[2]


@pytest.fixture
def loads(scripted_stages, tmp_path, monkeypatch):
    """Counts the loads of the models."""
    (log := tmp_path / "loads").touch()
    monkeypatch.setenv("SCRIPTED_LOADS", str(log))
    return lambda: len(log.read_text().split())


def test_ingest_search_and_converse(tmp_path, loads):
    bees = tmp_path / "bees.txt"
    bees.write_text("Bees make honey.")
    with Groundchat(tmp_path / "kb", Settings(verify=False)) as groundchat:
        assert groundchat.ingest(bees).added == 1
        assert [hit.passage.text for hit in groundchat.search("honey")] == ["Bees make honey."]
        assert groundchat.search("honey", filters=Filters(since="2020")) == []
        assert loads() == 0

        chat = groundchat.chat()
        assert chat.send("bees?").citations[0].quote == "Bees make honey."
        assert groundchat.ask("recap").text == "You said: "
        assert chat.send("recap").text == "You said: bees?"
        assert chat.send("ants?", knowledge="Ants farm.").text == "Ants farm."
        with pytest.raises(UserError, match="empty"):
            chat.send(" ")
        groundchat.remove(bees)
        assert chat.send("bees?").mode == "abstained"
    assert loads() == 1


def test_filters_for_one_call(animals, scripted_stages):
    groundchat = Groundchat(settings=Settings(filters=Filters(since="2025")))
    chat = groundchat.chat()
    assert chat.send("Who eats grass?", filters=Filters()).text == "Cows eat grass."
    assert chat.send("Who eats grass?").text == "Otters eat fish."
    assert groundchat.ask("Who eats grass?", filters={"until": "2025-02"}).mode == "abstained"


def test_threads_and_notebooks_share_one_copy_of_the_models(animals, loads, tmp_path):
    (tmp_path / "bees.txt").write_text("Bees eat pollen.")
    home, steps = Groundchat(), []
    work = home.open(notebook="work")
    work.ingest(tmp_path / "bees.txt", progress=steps.append)
    assert (
        steps and work.refresh().unchanged == 1 and [each.source for each in work.sources()] == ["bees.txt"]
    )
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda groundchat: groundchat.ask("Who eats fish?").text, [home, work] * 4)
    assert list(replies) == ["Otters eat fish.", "Bees eat pollen."] * 4
    assert (loads(), home.notebook, work.notebook) == (1, "default", "work")


def test_warming_up_reports_a_failure_and_can_be_tried_again(scripted_stages, monkeypatch):
    groundchat = Groundchat()
    assert groundchat.model_status.state == "not loaded"
    monkeypatch.setenv("SCRIPTED_MODELS", "missing")
    assert groundchat.warm_up().exception() is groundchat.model_status.error
    assert groundchat.model_status.state == "failed"
    monkeypatch.delenv("SCRIPTED_MODELS")
    assert groundchat.warm_up().result() is groundchat.chatbot and groundchat.model_status.state == "ready"


def test_it_shares_the_knowledge_base_of_the_commands(animals):
    assert Groundchat().search("otters")[0].passage.doc_id == "otters"


def test_importing_it_loads_no_model_library():
    code = "import sys; from pipeline import *; Groundchat(); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "pipeline.api" in modules
    assert not {"torch", "onnxruntime", "openai", "typer"} & set(modules)
    assert not hasattr(pipeline, "Unknown")


@pytest.mark.real_weights
def test_the_example_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "converse.py"))
    _, opened, height, otters = capsys.readouterr().out.split("\n> ")
    assert "1832" in opened and "17 metres" in height and "(abstained)" in otters
