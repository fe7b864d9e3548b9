"""What a message wants, as the shipped history stage reads it."""

import json

import pytest
from safetensors.numpy import load_file, save_file

from knowledge import Filters, ingest
from pipeline.conversation import Conversation, Turn
from pipeline.loading import load_history
from pipeline.stages.history import checkpoint
from pipeline.stages.language import language_of
from pipeline.stages.request import SEARCHED
from training_data.intents import LABELS, parse

pytestmark = pytest.mark.real_weights

RINK = (
    "The Holm ice rink opens at 9 am. Skate hire costs £4.20. "
    "The coach is Petra Lind. She was born in Malmö. Hockey practice is on Thursdays."
)
PLANS = [
    {"title": "Copper plan", "text": "The Copper plan costs £12 a month."},
    {"title": "Amber plan", "text": "The Amber plan costs £19 a month."},
]


@pytest.fixture
def read(default_chatbot):
    return lambda message, *turns: default_chatbot.history.read(Conversation(list(turns)), message)


def test_messages_that_training_never_saw(read):
    labels = [json.loads(line) for line in (LABELS / "intents_held_out.jsonl").read_text().splitlines()]
    found = [
        (label["intent"], read(parse(label["message"])[0]).intent)
        for label in labels
        if label["intent"] != "correction"
    ]
    assert sum(wanted == got for wanted, got in found) > 0.85 * len(found)
    questions = [got for wanted, got in found if wanted in ("question", "polar")]
    assert sum(got in SEARCHED for got in questions) > 0.95 * len(questions)


@pytest.mark.parametrize(
    ("message", "field", "value"),
    [
        ("Compare the Amber plan and the Copper plan", "subjects", ("Amber plan", "Copper plan")),
        ("Please summarise trip_notes.md", "subjects", ("trip_notes.md",)),
        ("What's the latest on the Holm ferry?", "subjects", ("Holm ferry",)),
        ("总结一下租房合同", "subjects", ("租房合同",)),
        ("请概括露营装备", "subjects", ("露营装备",)),
        ("Who was the coach in 2018?", "period", "in 2018"),
        ("What is the fee in the 2021 rulebook?", "source_name", "2021 rulebook"),
        ("According to a.pdf, who pays?", "without_source", "who pays?"),
        ("What else does the rink offer?", "wants_new", True),
        ("What is the fee for more than 3 skaters?", "wants_new", False),
        ("Does skating burn fat? How?", "parts", ()),
        ("I am nine years old. What does skate hire cost?", "parts", ()),
        ("When I stop, my skates slip, how do I fix that?", "parts", ()),
        ("can i bring my own skates", "intent", "polar"),
        ("Is the ice real or synthetic?", "intent", "question"),
        ("Can you tell me when the rink opens?", "intent", "question"),
    ],
)
def test_what_is_read_from_a_message(read, message, field, value):
    assert getattr(read(message), field) == value


@pytest.mark.parametrize(
    "message",
    [
        "what about the Amber plan?",
        "What about Malmö?",
        "what about students",
        "How about Thursdays?",
        "and its cost?",
        "And its owner?",
        "and its length?",
        "and the joining fee?",
    ],
)
def test_an_elliptical_follow_up_stays_a_question(read, message):
    turn = Turn("How much is the Copper plan?", "The Copper plan costs £12 a month.")
    assert read(message, turn).intent == "question"


@pytest.mark.parametrize("doubt", ["Are you sure?", "where did you get that", "Which page is that on?"])
def test_a_doubt_gets_the_source_and_keeps_the_topic(talk_about, doubt):
    talk = talk_about(RINK, *PLANS)
    answer = talk("Who is the coach?")
    source = talk(doubt)
    assert "Petra Lind" in source.text and f"corpus.jsonl {answer.citations[0].location}" in source.text
    assert source.citations == answer.citations
    assert "Malmö" in talk("Where was she born?").text


def test_a_doubt_cites_nothing_after_a_refusal_or_once_the_source_is_gone(talk_about):
    talk = talk_about(RINK)
    assert talk("Are you sure?").mode == "social"
    talk("Who is the coach?")
    assert [talk(each).mode for each in ("What is the capital of Peru?", "Are you sure?")] == [
        "abstained"
    ] * 2
    talk("What does skate hire cost?")
    talk.write(PLANS)
    assert talk("Are you sure?").mode == "abstained"


def test_a_doubt_finds_the_source_of_a_transcript_without_citations(talk_about):
    conversation = Conversation([Turn("Who is the coach?", "The coach is Petra Lind.")])
    reply = talk_about(RINK).chatbot.reply(conversation, "Where is that from?")
    assert reply.citations[0].quote == "The coach is Petra Lind."


@pytest.mark.parametrize(
    ("message", "answers"),
    [
        ("When does the rink open? What does skate hire cost?", ["9 am", "4.20"]),
        ("Who is the coach and where was she born?", ["Petra Lind", "Malmö"]),
    ],
)
def test_two_questions_get_two_answers(talk_about, message, answers):
    text = talk_about(RINK, "Ivo Brandt is a chemist. He was born in Bremen.")(message).text
    assert all(answer in text for answer in answers)


def test_a_correction_asks_the_question_again(talk_about):
    talk = talk_about(RINK, *PLANS)
    assert "12" in talk("How much is the Copper plan?").text
    reply = talk("no, I meant the Amber plan")
    assert "19" in reply.text and reply.trace.query == "How much is the Amber plan?"


def test_a_named_file_alone_answers_but_never_past_the_filters(talk_about, tmp_path):
    folder = tmp_path / "offers"
    folder.mkdir()
    (folder / "first.md").write_text("The rent is £800 a month. The keys are handed over on 2 May.")
    (folder / "lease_2024.md").write_text("The rent is £950 a month. The keys are handed over on 9 June.")
    talk = talk_about(RINK)
    ingest([folder], talk.directory)
    assert "800" in talk("What is the rent in first.md?").text
    assert "9 June" in talk("According to the 2024 lease, when are the keys handed over?").text
    only_first = Filters(sources=[folder / "first.md"])
    reply = talk.chatbot.reply(Conversation(), "What is the rent in lease_2024.md?", filters=only_first)
    assert "950" not in reply.text


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Danke!", "Gern"),
        ("merci beaucoup", "Avec plaisir"),
        ("谢谢", "不客气"),
        ("ありがとう", "どういたしまして"),
    ],
)
def test_small_talk_is_answered_in_its_language(talk_about, message, reply):
    assert talk_about(RINK)(message).text.startswith(reply)


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["Solve y = w + z", "kubectl rollout undo", "Mara Voss", "Who was Léon de la Barre?", ""]),
        ("en", ["helo wen is the meting", "Visit El Dorado, Los Angeles", "What does 東京 mean?", "🙂\n"]),
        ("en", ["Does lieu time expire?", "lieu entitlement", "How do I make crème brûlée?", "How much?"]),
        ("en", ["When is Día de los Muertos?", "Is the menu à la carte?", "do you serve alcohol"]),
        ("fr", ["Comment installer le client ?", "Qui a écrit The Lord of the Rings ?"]),
        ("zh", ["北京在哪里", "继续"]),
        ("ja", ["東京はどこですか"]),
        ("de", ["Wer hat die Brücke gebaut?", "Kann ich im Home Office arbeiten?"]),
        ("es", ["¿Dónde está el puente?", "que hora es"]),
        ("ru", ["Кто это?"]),
    ],
)
def test_languages(language, texts):
    assert {language_of(text) for text in texts} == {language}


def test_a_checkpoint_of_version_1_keeps_its_weights_and_gains_the_tagger(tmp_path, monkeypatch, read):
    monkeypatch.setenv("GROUNDCHAT_RUNTIME", "torch")
    config, weights = (
        checkpoint.network_config(checkpoint.SHIPPED),
        load_file(checkpoint.SHIPPED / "history.safetensors"),
    )
    config["network"]["acts"] = 10
    (tmp_path / "history.json").write_text(json.dumps({"format": 1, **config, "social_words": "hi"}))
    never_leans = weights["link_head.2.bias"] - 30
    old = weights | {"act_head.0.bias": never_leans, "link_head.2.bias": never_leans}
    save_file(old, tmp_path / "history.safetensors")
    history, turn = load_history(tmp_path), Turn("Who is Petra Lind?", "Petra Lind is a coach.")
    assert history.read(Conversation(), "Summarise the report").intent == "summary"
    assert read("Where was she born?", turn).context_words
    assert not history.read(Conversation([turn]), "Where was she born?").context_words
