from dataclasses import replace

import pytest

from pipeline.conversation import Candidate, Citation, Reply, Trace
from pipeline.evaluation.rightness import Outcome, holds
from pipeline.evaluation.scoring import latency, recall_by_stage, score
from pipeline.evaluation.suites import Question

TEXTS = {"otters": "Otters eat\nfish. They live in holts.", "cows": "Cows eat grass."}
FOOD = Question(1, (), "Food?", gold_ids=("otters",), answers=("the fish",))
TALK = Question(2, (), "Home?", gold_ids=("otters",), references=("No idea.", "They live in the holts."))
STEPS = Question(5, (), "How?", passage="Open the lid and press the red button.", max_words=8)
BOTH = Question(6, (), "Who?", all_answers=("Ann", "Bo"))
POLAR = Question(7, (), "Meat?", gold_ids=("otters",), verdict="no")
WHERE = Question(8, (), "Where?", gold_ids=("guide/otters.md",))
DECLINED = Reply("Fish are not in the sources.", "abstained")


def said(text, quote="Otters eat fish.", doc_id="otters", mode="generated"):
    return Reply(text, mode, (Citation(doc_id, "", "corpus", "line 1", None, quote),))


def test_figures_of_a_small_suite():
    outcomes = [
        Outcome(FOOD, said("Fish.")),
        Outcome(FOOD, said("Cows eat grass.", "Cows eat grass.", "cows", "quoted")),
        Outcome(FOOD, DECLINED),
        Outcome(TALK, said("In holts.", "They live in holts.")),
        Outcome(Question(3, (), "Peru?", "absent"), DECLINED),
        Outcome(Question(4, (), "Age?", "near"), said("Ten long years.", "An invented quote.")),
    ]
    assert score(outcomes, TEXTS) == {
        "questions": 6,
        "right": 50.0,
        "wrong": 33.3,
        "declined_absent": 100.0,
        "declined_near": 0.0,
        "cites_gold": 50.0,
        "f1": 66.7,
        "quotes_real": 75.0,
        "generated": 75.0,
        "copied": 25.0,
        "mean_words": 2.2,
        "quote_words": 3.2,
    }


@pytest.mark.parametrize(
    ("question", "reply", "is_right"),
    [
        (FOOD, said("fish " * 60), True),
        (FOOD, said("fish " * 61), False),
        (FOOD, said("fish " + "鱼" * 118), True),
        (FOOD, Reply("Fish.", "generated"), False),
        (TALK, said("In holts.", doc_id="cows"), False),
        (TALK, said("Somewhere wet."), False),
        (replace(TALK, least_f1=0.9), said("In holts."), False),
        (STEPS, said("Press the red button."), True),
        (STEPS, said("Press the button."), False),
        (STEPS, said("Open the lid and then press the red button."), False),
        (BOTH, said("Bo and Ann.", mode="computed"), True),
        (BOTH, said("Ann."), False),
        (POLAR, said("No, fish."), True),
        (POLAR, said("No otter does."), False),
        (POLAR, said("Yes."), False),
        (WHERE, said("Here.", doc_id="documents/guide/otters.md"), True),
        (WHERE, said("Here.", doc_id="misguide/otters.md"), False),
    ],
)
def test_a_right_reply_is_short_cited_and_answers(question, reply, is_right):
    assert Outcome(question, reply).is_right == is_right


@pytest.mark.parametrize(
    ("text", "part", "expected"),
    [
        ("Starfish.", "fish", False),
        ("In １９３２!", "1932", True),
        ("首都是北京。", "北京", True),
        ("Vitamin A", "A", True),
        ("Anything", "?", False),
    ],
)
def test_answers_match_as_whole_words(text, part, expected):
    assert holds(text, part) == expected


def test_the_gold_document_without_a_verdict_is_neither_right_nor_wrong():
    replies = [said("Otters eat fish."), said("Yes."), said("Cows eat grass.", doc_id="cows")]
    assert [Outcome(POLAR, reply).is_wrong for reply in replies] == [False, True, True]


def test_recall_shows_where_the_answer_was_lost():
    weighed = Reply("", "abstained", trace=Trace(candidates=(Candidate("", "Otters eat fish.", 1, -3),)))
    outcomes = [
        Outcome(FOOD, DECLINED, ("cows",)),
        Outcome(FOOD, DECLINED, ("cows", "otters")),
        Outcome(FOOD, weighed, ("otters",)),
        Outcome(TALK, said("Hm.")),
    ]
    assert list(recall_by_stage(outcomes, TEXTS).values()) == [75.0, 50.0, 25.0]


def test_latency():
    stages = dict.fromkeys(("history", "retrieve", "select", "generate", "verify"), 2.0)
    figures = latency([Reply("", "social", timings_ms=stages | {"total": n}) for n in range(100, -1, -1)])
    assert (figures["select_ms"], figures["median_ms"], figures["p95_ms"]) == (2.0, 50, 95)
