"""Yes/no questions, with a selector that marks what the test tells it to."""

from dataclasses import dataclass

import pytest

from knowledge import KnowledgeBase, ingest
from pipeline.chatbot import Chatbot
from pipeline.conversation import Conversation
from pipeline.settings import SHIPPED_WEIGHTS
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.request import Request
from pipeline.stages.retriever.bm25 import StoredRetriever
from pipeline.stages.verifier.entailment import load_verifier

FERRY = "# Ferry\n\nThe ferry sails at noon.\n\nIt was built for cars. Cars are banned now. Bicycles go free."
WARRANTY = (
    "# Warranty\n\n## Covered\n\n- Broken hinges\n\n## Not covered\n\n- Scratches\n- Damage from sand\n"
)


@dataclass
class Marks:
    """Reads every message as a yes/no question, and selects one phrase."""

    phrase: str
    probability: float

    def read(self, conversation, message):
        return Request(message, "polar")

    def select(self, request, hits):
        places = [(hit.passage, hit.passage.text.find(self.phrase)) for hit in hits]
        passage, start = next(place for place in places if place[1] >= 0)
        return Evidence((Span(passage, (start, start + len(self.phrase)), probability=self.probability),))


@dataclass
class Says:
    """A verifier whose verdict is that of the first of its phrases in the text."""

    verdicts: dict

    def yes_or_no(self, request, span):
        return next((word for phrase, word in self.verdicts.items() if phrase in span.text), "")


@pytest.fixture
def ask(tmp_path):
    def run(verifier, document, question, phrase, probability=0.9):
        (tmp_path / "notes.md").write_text(document)
        ingest([tmp_path / "notes.md"], tmp_path / "kb")
        base, marks = KnowledgeBase(tmp_path / "kb"), Marks(phrase, probability)
        return Chatbot(marks, StoredRetriever(base), marks, None, verifier, base).reply(
            Conversation(), question
        )

    return run


@pytest.fixture(scope="module")
def shipped():
    return load_verifier(SHIPPED_WEIGHTS / "verifier")


def test_the_verdict_comes_first_and_the_evidence_alone_follows(ask):
    reply = ask(Says({"Bicycles": "yes"}), FERRY, "Are bicycles free?", "Bicycles go free.")
    assert reply.text == "Yes. Bicycles go free."
    assert [citation.quote for citation in reply.citations] == ["Bicycles go free."]


def test_a_rule_comes_with_the_sentence_that_may_hold_its_exception(ask):
    rule = "Guests may use the gym."
    reply = ask(Says({"Guests": "yes"}), f"{rule} It shuts in August.", "Can guests use the gym?", rule)
    assert reply.text == f"Yes. {rule} It shuts in August."


def test_a_neighbour_that_decides_the_verdict_is_shown(ask):
    reply = ask(Says({"banned": "no"}), FERRY, "Does it take cars as well as bicycles?", "Bicycles go free.")
    assert reply.text == "No. Cars are banned now. Bicycles go free."


def test_of_a_long_paragraph_only_the_part_that_decides_is_shown(ask):
    history = " ".join(f"The harbour was dredged again in {year}." for year in range(1990, 2000))
    paragraph = f"{history} The harbour has no fuel."
    reply = ask(Says({"no fuel": "no"}), paragraph, "Is there fuel in the harbour?", paragraph)
    assert reply.text == "No. The harbour has no fuel."


def test_without_a_sure_verdict_the_evidence_stands_alone(ask):
    assert (
        ask(Says({}), FERRY, "Is the ferry late?", "The ferry sails at noon.").text
        == "The ferry sails at noon."
    )


def test_unlikely_evidence_gets_no_verdict(ask):
    reply = ask(
        Says({"ferry": "yes"}), FERRY, "Is the ferry red?", "The ferry sails at noon.", probability=0.01
    )
    assert reply.mode == "abstained" and reply.nearest


def test_a_sources_own_verdict_is_not_said_twice(ask):
    reply = ask(
        Says({"No": "no"}),
        "Is it heated?\n\nNo, the pool is cold.",
        "Is the pool heated?",
        "No, the pool is cold.",
    )
    assert reply.text == "No, the pool is cold."


@pytest.mark.real_weights
@pytest.mark.parametrize(
    ("document", "question", "phrase", "opening"),
    [
        (FERRY, "can i take my car on the ferry", "Cars are banned now.", "No. "),
        (FERRY, "Do I have to pay for a bicycle?", "Bicycles go free.", "No. "),
        (FERRY, "Is there a midday ferry?", "The ferry sails at noon.", "Yes. "),
        (FERRY, "Does the ferry have a cafe?", "The ferry sails at noon.", "The ferry"),
        (WARRANTY, "Is sand damage covered?", "- Damage from sand", "No.\n\nNot covered"),
        (WARRANTY, "Will you fix a broken hinge?", "- Broken hinges", "Yes.\n\nCovered"),
    ],
)
def test_the_shipped_model_reads_the_evidence_with_its_heading(
    ask, shipped, document, question, phrase, opening
):
    assert ask(shipped, document, question, phrase).text.startswith(opening)
