import pytest

from knowledge import Passage
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request

pytestmark = pytest.mark.real_weights

GAS = "A suspected gas leak led to an explosion, followed by the ten-storey building coming down."


@pytest.fixture
def verify(default_chatbot):
    def run(source, draft, message="What happened?", answer="", complete=True):
        evidence = Evidence(Passage(1, "", "", "", "", None, None, "", source), (0, len(source)), answer)
        return default_chatbot.verifier.verify(Request(message), evidence, Draft(draft, complete))

    return run


@pytest.mark.parametrize(
    ("source", "draft"),
    [
        ("The fee is $1,200 a year.", "The fee is $1,200,000 a year."),
        ("The fee is $12 a year.", "The fee is £12 a year."),
        ("The lowest reading was -12 degrees.", "The lowest reading was 12 degrees."),
        ("Ann Lee won the vote in May.", "Ann Lane won the vote."),
        ("Dogs are not allowed on the beach.", "Dogs are allowed on the beach."),
        ("The ferry doesn't carry cars.", "The ferry carries cars."),
        ("Dogs are allowed on the beach.", "Dogs aren't allowed on the beach."),
        ("Smoking is not usually allowed in rooms.", "Smoking is allowed in rooms."),
        ("It is not open, and it is not free.", "It is open, and it is not free."),
        ("Refunds are given if you have a receipt.", "Refunds are given."),
        ("Red pills cure fever, whereas blue pills cure coughs.", "Red pills cure coughs."),
        ('A healer said "The flu is cured by onions."', "The flu is cured by onions."),
        ("The firm claimed that its pill cures flu.", "Its pill cures flu."),
        ("The driver allegedly stole the van.", "The driver stole the van."),
        ("Refunds are paid in full unless the ticket was used.", "Refunds are paid in full."),
        ("Arden beat Millbrook in the final.", "Millbrook beat Arden in the final."),
        ("Adults pay £6 and children pay £2.", "Children pay £6."),
        (GAS, "The building was a suspected gas leak."),
        ("Gardening is relaxing.", "I am gardening."),
        (GAS, ""),
    ],
)
def test_an_unsupported_draft_is_stopped(verify, source, draft):
    verdict = verify(source, draft, answer=draft.rpartition(" ")[2])  # so that it isn't stopped for that
    assert verdict.objection and not verdict.text


@pytest.mark.parametrize(
    ("source", "draft"),
    [
        (GAS, "A suspected gas leak led to an explosion."),
        ("The bridge, a steel arch, was designed by Mara Voss in 1928.", "Mara Voss designed the bridge."),
        ("Entry is free, but dogs are not allowed.", "Entry is free."),
    ],
)
def test_a_supported_draft_passes(verify, source, draft):
    assert verify(source, draft, answer=draft.split()[-1]).text == draft


def test_a_draft_must_be_whole_and_keep_the_answer(verify):
    source = "The bridge opened in 1932 after four years of work."
    assert verify(source, "The bridge opened in 1932.", answer="four years").objection
    assert verify(source, "The bridge opened in 1932", complete=False).objection


def test_with_no_answer_marked_a_draft_must_keep_most_of_the_evidence(verify):
    assert verify(GAS, "A suspected gas leak led to an explosion.").objection
    assert verify(GAS, "A suspected gas leak led to an explosion, followed by the building coming down.").text


def test_where_either_of_two_sentences_may_answer_a_draft_must_keep_both(verify):
    hobbies = "She enjoyed fishing, reading history, skiing, sailing and playing tennis."
    assert verify(f"She was a Quaker. {hobbies}", hobbies, "What was she like?").objection
    assert verify(f"She was a Quaker. {hobbies}", hobbies, "What did she play?", answer="tennis").text


def test_a_wrong_yes_is_dropped_and_the_fact_kept(verify):
    source, message = "The ferry does not carry cars.", "Does the ferry carry cars?"
    assert verify(source, "Yes, the ferry does not carry cars.", message).text == source
    assert verify(source, "No, the ferry does not carry cars.", message).text.startswith("No, ")
