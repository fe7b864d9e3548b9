from dataclasses import replace

import pytest

from knowledge import Passage
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.request import Request

pytestmark = pytest.mark.real_weights

GAS = "A suspected gas leak led to an explosion, followed by the ten-storey building coming down."
BRIDGE = "The bridge, a steel arch, was designed by Mara Voss in 1928."


def span(text, answer="", title=""):
    return Span(Passage(1, "", title, "", "", None, None, "", text), (0, len(text)), answer)


def verify(verifier, source, draft, answer=None, complete=True):
    """By default the draft's last word counts as the answer, so that no draft is stopped for lacking it."""
    evidence = Evidence((span(source, draft.rpartition(" ")[2] if answer is None else answer),))
    return verifier.verify(Request("What happened?"), evidence, Draft(draft, complete))


@pytest.fixture
def verifier(default_chatbot):
    return default_chatbot.verifier


@pytest.fixture
def credulous(verifier):
    """Its model objects to nothing, so that each other guard is tested alone."""
    return replace(verifier, least_support=0.0, least_draft_support=0.0)


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("The fee is $1,200 a year.", "The fee is $1,200,000 a year."),
        ("The fee is $12 a year.", "The fee is £12 a year."),
        ("The fund holds $12 million.", "The fund holds $12 billion."),
        ("The trial lasts three weeks.", "The trial lasts four weeks."),
        ("The lowest reading was -12 degrees.", "The lowest reading was 12 degrees."),
        ("Ann Lee won the vote in May.", "Ann Lane won the vote."),
        ("Pass --dry-run to see the plan.", "Pass --dry to see the plan."),
        ("Set max_size to limit it.", "Set max_length to limit it."),
        ("Dogs are not allowed on the beach.", "Dogs are allowed on the beach."),
        ("The ferry doesn't carry cars.", "The ferry does carry cars."),
        ("Dogs are allowed on the beach.", "Dogs aren't allowed on the beach."),
        ("Smoking is not usually allowed in rooms.", "Smoking is allowed in rooms."),
        ("It is not open, and it is not free.", "It is open, and it is not free."),
        (GAS, "..."),
        (GAS, "A gas leak led to an explosion, and " * 30 + "the moon fell."),
    ],
)
def test_a_wrong_detail_is_stopped_whatever_the_model_thinks(credulous, source, claim):
    assert not credulous.supports(claim, [span(source)])


@pytest.mark.parametrize(
    ("source", "draft"),
    [
        ("Refunds are given if you have a receipt.", "Refunds are given."),
        ("Refunds are paid in full unless the ticket was used.", "Refunds are paid in full."),
        ("Red pills cure fever, whereas blue pills cure coughs.", "Red pills cure coughs."),
        ('A healer said "The flu is cured by onions."', "The flu is cured by onions."),
        ("The firm claimed that its pill cures flu.", "Its pill cures flu."),
        ("The driver allegedly stole the van.", "The driver stole the van."),
        ("The drug may cause headaches.", "The drug causes headaches."),
        ("Arden beat Millbrook in the final.", "Millbrook beat Arden in the final."),
        ("Adults pay £6 and children pay £2.", "Children pay £6."),
        ("The box holds a portafilter, a tamper and a milk jug.", "A tamper is a milk jug."),
        ("Gardening is relaxing.", "I am gardening."),
        (BRIDGE, "The bridge is a beautiful steel arch that everyone should see."),
        (BRIDGE, "Mara Voss designed the bridge after the old one burnt down."),
    ],
)
def test_an_unsupported_draft_or_claim_is_stopped(verifier, source, draft):
    verdict = verify(verifier, source, draft)
    assert verdict.objection == "the source doesn't entail it" and not verdict.text
    assert not verifier.supports(draft, [span(source)])


def test_a_draft_is_held_to_the_stricter_threshold(verifier):
    """The model half believes this one, and `supports` lets it through."""
    assert verify(verifier, GAS, "The building was a suspected gas leak.").objection


@pytest.mark.parametrize(
    ("source", "draft"),
    [
        (GAS, "A suspected gas leak led to an explosion."),
        (BRIDGE, "Mara Voss designed the bridge."),
        ("Entry is free, but dogs are not allowed.", "Entry is free."),
    ],
)
def test_a_supported_draft_passes(verifier, source, draft):
    assert verify(verifier, source, draft).text == draft


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("Dogs are not allowed on the beach.", "Dogs are banned from the beach."),
        ("The trial lasts three weeks and costs 1,200 euros.", "You pay €1200 for a trial of 3 weeks."),
        ("The plant was purchased by the United Nations in 2004.", "The UN bought the plant in 2004."),
        ("Refunds are given if you have a receipt.", "With a receipt, you can get a refund."),
    ],
)
def test_a_paraphrase_is_supported(verifier, source, claim):
    assert verifier.supports(claim, [span(source)])


def test_a_claim_is_tied_to_the_one_or_two_spans_that_support_it(verifier):
    silver, gold = (
        span("It costs £9 a month.", title="Silver plan"),
        span("It costs £15 a month.", title="Gold plan"),
    )
    spans = [span(GAS), silver, span(BRIDGE), gold]
    assert verifier.supports("The Gold plan is £15 a month.", spans) == (gold,)
    both = verifier.supports("The Silver plan costs £9 a month and the Gold plan costs £15.", spans)
    assert set(both) == {silver, gold}
    assert not verifier.supports("The Silver plan costs £15 a month.", spans)
    assert not verifier.supports("The Gold plan is £15 a month.", [])


def test_support_is_found_at_the_end_of_a_long_passage(verifier):
    filler = " ".join(f"Room {number} has a desk and a lamp by the window." for number in range(60))
    assert verifier.supports("Mara Voss designed the bridge.", [span(f"{filler} {BRIDGE}")])


def test_an_unfinished_draft_is_stopped(credulous):
    draft = "The bridge, a steel arch, was designed by Mara Voss"
    assert verify(credulous, BRIDGE, draft).text == draft
    assert verify(credulous, BRIDGE, draft, complete=False).objection
    assert verify(
        credulous, "Voss (an engineer) designed it.", "It was designed by Voss (an engineer"
    ).objection


def test_a_draft_must_keep_the_marked_answer(credulous):
    source, draft = "The bridge opened in 1932 after four years of work.", "The bridge opened in 1932."
    assert verify(credulous, source, draft, answer="1932").text
    assert verify(credulous, source, draft, answer="four years").objection


def test_with_no_answer_marked_a_draft_must_keep_most_of_the_evidence(credulous):
    opening = "A suspected gas leak led to an explosion"
    assert verify(credulous, GAS, f"{opening}.", answer="").objection
    assert verify(credulous, GAS, f"{opening}, followed by the building coming down.", answer="").text


def test_where_either_of_two_sentences_may_answer_a_draft_must_keep_both(credulous):
    hobbies = "She enjoyed fishing, reading history, skiing, sailing and playing tennis."
    assert verify(credulous, f"She was a Quaker. {hobbies}", hobbies, answer="").objection
    assert verify(credulous, f"She was a Quaker. {hobbies}", hobbies, answer="tennis").text


def test_a_drafts_own_yes_is_dropped_and_the_fact_kept(credulous):
    source = "The ferry does not carry cars."
    assert verify(credulous, source, "Yes, the ferry does not carry cars.").text == source
