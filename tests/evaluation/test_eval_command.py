"""`groundchat eval` over the real turn, with simple stages in place of the models."""

import json
import tarfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

import cli
from knowledge.sentences import sentence_spans
from pipeline import loading
from pipeline.evaluation.suites import after_unrelated_conversations, read_suite, sample
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request

CORPUS = [
    {"id": "otters", "title": "Otters", "text": "Otters swim in rivers. They sleep a lot."},
    {"id": "cows", "title": "Cows", "text": "Cows graze on farms."},
]


class Stages:
    """Recalls the last message, selects the first sentence found, and replies with its last word."""

    def read(self, conversation, message):
        return Request(message, expansion=tuple((turn.message, 0.1) for turn in conversation.turns[-1:]))

    def select(self, request, hits):
        return Evidence((Span(hits[0].passage, sentence_spans(hits[0].passage.text)[0]),))

    def generate(self, request, evidence):
        return Draft(evidence.text.split()[-1])


def messages(*texts):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture(autouse=True)
def zoo(tmp_path, monkeypatch):
    for loader in ("load_history", "load_selector", "load_generator"):
        monkeypatch.setattr(loading, loader, lambda *_: Stages())
    monkeypatch.setattr(loading, "load_verifier", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    Path("zoo").mkdir()
    write_lines("zoo/corpus.jsonl", CORPUS)
    questions = [
        {"messages": messages("Where do cows graze?"), "answers": ["farms"], "gold_ids": ["cows"]},
        {"messages": messages("Otters?", "Sure.", "Where?"), "answers": ["rivers"], "gold_ids": ["otters"]},
        {"messages": messages("What is the capital of Peru?"), "kind": "absent"},
    ]
    write_lines("zoo/questions.jsonl", questions)


def evaluate(*arguments):
    return CliRunner().invoke(cli.app, ["eval", *arguments], catch_exceptions=False)


def figures(*arguments):
    records = map(json.loads, evaluate(*arguments, "--json").stdout.splitlines())
    return {record["configuration"]: record for record in records}


def test_ablations_stand_side_by_side():
    options = ["-c", "default", "-c", "history=last", "-c", "history=whole,generator=quote"]
    lines = evaluate("zoo", *options).stdout.splitlines()
    table = {cells[1]: cells[2:] for line in lines if (cells := line.replace("|", " ").split())[1:]}
    assert table["figure"] == options[1::2]
    assert table["right"] == table["recall_retrieved"] == ["100.0", "50.0", "100.0"]
    assert table["generated"] == ["100.0", "100.0", "0.0"]
    assert table["copied"] == ["0.0", "0.0", "100.0"]
    assert {"median_ms", "p95_ms", "select_ms"} <= set(table)


def test_replies_are_kept_for_reading():
    evaluate("zoo", "-c", "history=last", "--replies", "kept")
    records = map(json.loads, Path("kept/zoo.history=last.jsonl").read_text().splitlines())
    assert [(each["mode"], each["right"], each["expected"]) for each in records] == [
        ("generated", True, ["farms"]),
        ("abstained", False, ["rivers"]),
        ("abstained", False, []),
    ]


def test_an_unrelated_conversation_comes_first_and_misleads_the_whole_history():
    suite = read_suite(Path("zoo"))
    cows, otters, _ = after_unrelated_conversations(suite, suite).questions
    assert [(turn.message, turn.reply) for turn in cows.turns] == [("Otters?", "Sure."), ("Where?", "rivers")]
    assert [turn.message for turn in otters.turns] == ["Where do cows graze?", "Otters?"]
    assert figures("zoo", "-c", "history=whole", "--unrelated", "zoo")["history=whole"]["right"] == 50.0


def test_a_suite_may_have_files_and_a_question_its_own_source_or_knowledge():
    Path("documents").mkdir()
    for name, place in {"a": "rivers", "b": "lakes"}.items():
        Path(f"documents/{name}.md").write_text(f"Otters swim in {place}.")
    with tarfile.open("zoo/documents.tar.xz", "w:xz") as archive:
        archive.add("documents")
    Path("zoo/corpus.jsonl").unlink()
    asked = {"messages": messages("Where do otters swim?")}
    own = asked | {"knowledge": ["Otters swim in bays."], "passage": "in the bays"}
    questions = [
        asked | {"source": "documents/a.md", "all_answers": ["rivers"]},
        asked | {"source": "documents/b.md", "gold_ids": ["b.md"]},
    ]
    write_lines("zoo/questions.jsonl", [*questions, own])
    assert figures("zoo")["default"]["right"] == 100
    Path("zoo/documents.tar.xz").write_text("cut short")
    assert "cannot be unpacked" in evaluate("zoo").stderr
    Path("zoo/documents.tar.xz").unlink()
    assert "has no documents" in evaluate("zoo").stderr
    write_lines("zoo/questions.jsonl", [own])
    assert figures("zoo")["default"]["quotes_real"] == 100


def test_a_sample_is_fixed_and_in_order():
    assert sample(range(100), 10) == sorted(sample(range(100), 10)) != list(range(10))
    assert sample(range(3), 10) == sample(range(3), None) == [0, 1, 2]
    assert figures("zoo", "--limit", "2")["default"]["questions"] == 2


def test_dialogues_are_scored_beside_copying_the_gold_sentence():
    row = {
        "messages": messages("Where do otters swim?", "They swim in rivers."),
        "knowledge": [CORPUS[0]["text"]],
    }
    write_lines("rows.jsonl", [row])
    results = figures("rows.jsonl")
    model, copied = results["default"], results["gold sentence"]
    assert (model["f1"], model["knowledge_f1"], model["cites_gold"], model["declined"]) == (40, 40, 100, 0)
    assert (copied["f1"], copied["knowledge_f1"], copied["distinct_2"]) == (75, 100, 100)
    assert copied["bleu"] > model["bleu"] and "perplexity" not in model


@pytest.mark.parametrize(
    ("arguments", "question", "cause"),
    [
        (["nowhere"], None, "does not exist"),
        (["."], None, "questions.jsonl is missing"),
        (["zoo", "-c", "verify=maybe"], None, "verify=yes|no"),
        (["zoo", "-c", "generator=quote", "--no-knowledge"], None, "nothing to quote"),
        (["zoo"], {"messages": messages("Why?")}, 'line 1: an answerable question needs "answers"'),
        (["zoo"], {"messages": messages("Why?"), "answers": "So."}, '"answers" must be a list'),
    ],
)
def test_bad_input_is_named(arguments, question, cause):
    if question:
        write_lines("zoo/questions.jsonl", [question])
    result = evaluate(*arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
