import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import pipeline
from pipeline import Filters, Groundchat, Settings, UserError, loading

ROOT = Path(__file__).parents[2]


@pytest.fixture
def loads(monkeypatch):
    """The settings of each load of the models, which are scripted."""
    scripted, loads = runpy.run_path(str(Path(__file__).with_name("scripted.py"))), []

    def load_chatbot(knowledge_base, settings):
        loads.append(settings)
        return scripted["ScriptedChatbot"](knowledge_base, settings)

    monkeypatch.setattr(loading, "load_chatbot", load_chatbot)
    return loads


def test_ingest_search_and_converse(tmp_path, loads):
    bees = tmp_path / "bees.txt"
    bees.write_text("Bees make honey.")
    with Groundchat(tmp_path / "kb", Settings(verify=False)) as groundchat:
        assert groundchat.ingest(bees).added == 1
        assert [hit.passage.text for hit in groundchat.search("honey")] == ["Bees make honey."]
        assert groundchat.search("honey", filters=Filters(since="2020")) == []
        assert loads == []

        chat = groundchat.chat()
        assert chat.send("bees?").citations[0].quote == "Bees make honey."
        assert groundchat.ask("recap").text == "You said: "
        assert chat.send("recap").text == "You said: bees?"
        assert chat.send("ants?", knowledge="Ants farm.").text == "Ants farm."
        with pytest.raises(UserError, match="empty"):
            chat.send(" ")
        groundchat.remove(bees)
        assert chat.send("bees?").mode == "abstained"
    assert loads == [Settings(verify=False)]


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
