"""How far a span reaches and how it is shown, with a selector that marks what the test tells it to."""

from dataclasses import dataclass

import pytest

from knowledge import KnowledgeBase, ingest
from knowledge.blocks import plain_blocks
from pipeline.chatbot import Chatbot
from pipeline.conversation import Conversation
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request
from pipeline.stages.retriever.bm25 import StoredRetriever
from pipeline.stages.selector.structure import complete_blocks
from pipeline.stages.units import units_of
from pipeline.stages.verifier import Verdict


@dataclass
class Marks:
    """Every stage but retrieval. It marks each unit that holds a phrase, with the answer given for it."""

    answers: dict
    probability: float = 0.9
    subjects: tuple = ()

    def read(self, conversation, message):
        return Request(message, "comparison" if self.subjects else "question", subjects=self.subjects)

    def select(self, request, hits):
        return Evidence(
            tuple(
                Span(
                    hit.passage,
                    complete_blocks(hit.passage, unit, bool(answer)),
                    answer,
                    "",
                    self.probability,
                )
                for phrase, answer in self.answers.items()
                for hit in hits
                for unit in units_of(hit.passage)
                if phrase in hit.passage.text[slice(*unit)]
            )
        )

    def generate(self, request, evidence):
        return Draft(f"Worded: {evidence.text}")

    def verify(self, request, evidence, draft):
        return Verdict(draft.text)


@pytest.fixture
def ask(tmp_path):
    def ask(files, message, marks):
        (tmp_path / "docs").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "docs" / name).write_text(text)
        ingest([tmp_path / "docs"], tmp_path / "kb")
        with KnowledgeBase(tmp_path / "kb") as base:
            return Chatbot(marks, StoredRetriever(base), marks, marks, marks, base).reply(
                Conversation(), message
            )

    return ask


STEPS = "Drain the pump before winter.\n\n1. Shut the valve.\n2. Open the plug.\n3. Tilt the pump."


@pytest.mark.parametrize("name", ["pump.md", "pump.txt"])
@pytest.mark.parametrize("phrase", ["Drain", "Open the plug"])
def test_a_lead_in_or_one_step_brings_all_the_steps(ask, name, phrase):
    reply = ask({name: f"The pump is green. {STEPS}\n\nIt is sold in May."}, "pump", Marks({phrase: ""}))
    assert (reply.text, reply.mode) == (STEPS, "quoted")


@pytest.mark.parametrize("name", ["pump.md", "pump.txt"])
@pytest.mark.parametrize("step", [1, 20, 40])
def test_steps_that_fill_several_passages_come_whole(ask, name, step):
    steps = [f"{n}. Turn pump screw number {n} by a quarter, then wait." for n in range(1, 41)]
    reply = ask({name: "Tune the pump:\n\n" + "\n".join(steps)}, "pump", Marks({f"number {step} ": ""}))
    assert [line for line in reply.text.splitlines() if line[:1].isdigit()] == steps
    assert len(reply.citations) > 1


def test_code_keeps_its_lines_and_cannot_close_its_own_fence(ask):
    text = "Flush the pump with this.\n\n````\npumpctl stop\n  echo ```\npumpctl flush\n````\n\nThat is all."
    reply = ask({"pump.md": text}, "pump", Marks({"Flush": ""}))
    assert reply.text == text.removesuffix("\n\nThat is all.")


@pytest.mark.parametrize("above", ["## Not insured", "The pump cover leaves out:"])
def test_one_item_comes_with_what_gives_it_its_sense(ask, above):
    text = f"# Pump cover\n\n{above}\n\n- Rust\n- Frost damage\n- Theft"
    reply = ask({"cover.md": text}, "frost", Marks({"Frost": ""}))
    assert reply.text == f"{above.strip('#: ')}:\n\n- Frost damage"


def test_a_question_in_a_list_of_questions_comes_with_its_own_answer(ask):
    text = (
        "Is the pump loud?\nOnly at first.\n\nIs the pump heavy?\nNo. It weighs a kilo.\n\nIs it red?\nYes."
    )
    reply = ask({"faq.txt": text}, "heavy", Marks({"heavy": ""}))
    assert reply.text == "Is the pump heavy?\nNo. It weighs a kilo."


def test_commands_in_a_definition_keep_their_lines(ask):
    page = "<dl><dt>Flush the pump</dt><dd><pre>pumpctl stop\npumpctl flush</pre></dd></dl>"
    reply = ask({"pump.html": page}, "flush", Marks({"Flush": ""}))
    assert [line.strip() for line in reply.text.splitlines()] == [
        "Flush the pump",
        "pumpctl stop",
        "pumpctl flush",
    ]


def test_only_a_single_sentence_is_worded(ask):
    reply = ask({"pump.md": f"The pump weighs 4 kg. {STEPS}"}, "pump", Marks({"weighs": "4 kg"}))
    assert (reply.text, reply.mode) == ("Worded: The pump weighs 4 kg.", "generated")


def test_a_quoted_pronoun_comes_with_what_it_refers_to(ask):
    text = "The sump pump is under the stairs. It is drained like so:\n\n    pumpctl drain"
    assert ask({"pump.md": text}, "drained", Marks({"drained": ""})).text.startswith("The sump pump is under")


def test_a_refusal_shows_the_nearest_places_once_each(ask):
    files = {f"{n}.md": f"Pump {n} is green. Pump {n} is {'very ' * n}old." for n in range(5)}
    record = ask(files, "pump", Marks({"Pump": ""}, probability=0.1)).to_json()
    assert (record["mode"], record["citations"], record["confidence"]) == ("abstained", [], 0.1)
    assert len({place["source"] for place in record["nearest"]}) == len(record["nearest"]) == 3


PLANS = {
    "a.md": "# Tarn Basic\n\nThe monthly fee is 9 euros.",
    "b.md": "# Tarn Plus\n\nThe monthly fee is 14 euros. Roaming costs 2 euros a day.",
}


def test_a_named_subject_never_gets_its_siblings_figure(ask):
    marks = Marks({"Roaming": "2 euros"})
    assert ask(PLANS, "What does roaming cost on Tarn Basic?", marks).mode == "abstained"
    assert "2 euros" in ask(PLANS, "What does roaming cost on Tarn Plus?", marks).text


def test_a_question_that_fits_several_subjects_says_which_is_whose(ask):
    reply = ask(PLANS, "What is the monthly fee?", Marks({"is 9": "9 euros", "is 14": "14 euros"}))
    assert reply.text == "Tarn Basic: Worded: The monthly fee is 9 euros.\n\nTarn Plus: 14 euros."
    assert len(reply.citations) == 2


def test_where_sources_disagree_the_newer_comes_first_and_the_other_is_named(ask):
    records = [
        '{"title": "Old list", "date": "2021-01-01", "text": "The mooring fee is 9 euros."}',
        '{"title": "New list", "date": "2026-01-01", "text": "The mooring fee is 14 euros."}',
    ]
    reply = ask(
        {"fees.jsonl": "\n".join(records)}, "mooring fee", Marks({"is 9": "9 euros", "is 14": "14 euros"})
    )
    newer, older = reply.text.split("\n\n")
    assert newer.startswith("New list (2026-01-01)") and "14" in newer
    assert older == "Old list (2021-01-01): 9 euros."


def test_a_comparison_quotes_both_sides(ask):
    marks = Marks({"monthly fee": ""}, subjects=("Tarn Basic", "Tarn Plus"))
    reply = ask(PLANS, "How do the fees of Tarn Basic and Tarn Plus compare?", marks)
    assert reply.text == "Tarn Basic: The monthly fee is 9 euros.\n\nTarn Plus: The monthly fee is 14 euros."


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("It was built in\n1903. Then it burnt.", ["paragraph"]),
        ("Bring:\n- a hat\n- a map\n\n- a coat", ["paragraph", "list"]),
        ("Bring:\n\nhat\nmap\ncoat", ["paragraph", "list"]),
        ("Run this.\n\n    make\n\n    make test\n\nDone.", ["paragraph", "code", "paragraph"]),
        ("Is it far?\nNo.\nIs it steep?\nA little.", ["definition", "definition"]),
    ],
)
def test_blocks_are_found_in_plain_text(text, kinds):
    blocks = plain_blocks(text)
    assert [block.kind for block in blocks] == kinds
    assert " ".join(text[block.start : block.end] for block in blocks).split() == text.split()
