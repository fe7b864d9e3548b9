"""Conversations with the shipped weights."""

import json
import random
from dataclasses import replace

import pytest

from knowledge import Filters, Passage
from pipeline.conversation import Conversation, split_transcript
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.generator.gpt2 import ban_early_stop, encode_reply

pytestmark = pytest.mark.real_weights

MARA = {
    "title": "Mara Voss",
    "text": "Mara Voss is a Danish sculptor. She was born in 1961 in Aarhus. Her works are made of glass. "
    "She teaches at the Royal Academy.",
}
IVO = {"title": "Ivo Brandt", "text": "Ivo Brandt is a German chemist. He was born in 1948 in Bremen."}
OTTERS = {"title": "Otters", "text": "Otters eat fish and crabs. They live along rivers and coasts."}
BRIDGE = "The Arden bridge opened in 1932."
LIGHTHOUSE = "Port Ellen Lighthouse opened in 1832."


class Says:
    def __init__(self, text):
        self.text = text

    def generate(self, request, evidence):
        return Draft(self.text)


@pytest.mark.parametrize("others", [[], ["Cows eat grass."]])
@pytest.mark.parametrize("message", ["otters", "What do otters eat?"])
def test_a_tiny_corpus_answers(talk_about, others, message):
    talk = talk_about("Otters eat fish.", *others)
    hits = talk.chatbot.knowledge_base.search("otters", 50)
    assert [hit.passage.text for hit in hits] == ["Otters eat fish."] and hits[0].score > 0
    assert "fish" in talk(message).text


@pytest.mark.parametrize("message", ["", "???", "the of", "🙂"])
def test_a_message_without_words_cites_nothing(talk_about, message):
    reply = talk_about(BRIDGE)(message)
    assert reply.mode in ("abstained", "social") and not reply.citations


@pytest.mark.parametrize(
    "padding", ["I walked by the river all day. " * 430, "word " * 3000, "🙂" * 400 + " "]
)
def test_a_huge_message_is_cut_and_still_answered(talk_about, padding):
    reply = talk_about(BRIDGE, OTTERS)(padding + "When did the Arden bridge open?")
    assert "1932" in reply.text
    assert "cut" in reply.to_json()["warnings"][0]


def test_a_passage_of_many_tokens_fits_every_model(talk_about):
    reply = talk_about("The Arden bridge opened in 1932 " + "§¶ " * 180)("When did the Arden bridge open?")
    assert "1932" in reply.text


def test_a_name_and_year_stay_whole_after_sixty_turns(talk_about):
    talk = talk_about(MARA, OTTERS, LIGHTHOUSE)
    for message in ["Who is Mara Voss?", "What do otters eat?", "thanks"] * 20:
        talk(message)
    reply = talk("When did Port Ellen Lighthouse open?")
    assert reply.mode == "generated"
    assert "Port Ellen Lighthouse" in reply.text and "1832" in reply.text


def test_more_never_repeats_and_says_when_nothing_is_left(talk_about):
    talk = talk_about(MARA, IVO)
    replies = [talk("What nationality is Mara Voss?")] + [talk("Tell me more.") for _ in range(6)]
    said = [reply.text for reply in replies if reply.citations]
    assert len(said) == len(set(said)) == 4
    assert all("nothing more" in reply.text for reply in replies[4:])


@pytest.mark.parametrize("message", ["Capital of Peru?", "Who designed the Arden bridge?"])
def test_what_the_sources_do_not_tell_is_declined(talk_about, message):
    reply = talk_about(BRIDGE)(message)
    assert (reply.mode, reply.citations) == ("abstained", ())


def test_a_changed_number_is_withdrawn_and_never_shown(talk_about):
    reply = talk_about(BRIDGE, generator=Says("The Arden bridge opened in 1923."))(
        "When did the Arden bridge open?"
    )
    assert (reply.mode, reply.text) == ("quoted", BRIDGE)
    assert "1923" not in repr(reply.trace)


def test_follow_ups_topic_changes_and_thanks(talk_about):
    talk = talk_about(MARA, IVO, OTTERS)
    assert "sculptor" in talk("Who is Mara Voss?").text
    born = talk("When was she born?")
    assert "1961" in born.text and "Voss" in born.trace.query
    assert "fish" in talk("What do otters eat?").text
    assert "rivers" in talk("Where do they live?").text
    thanks = talk("thanks")
    assert (thanks.mode, thanks.citations, thanks.timings_ms["retrieve"]) == ("social", (), 0)


def test_small_talk_does_not_lose_the_topic(talk_about):
    talk = talk_about(MARA, IVO)
    talk("Who is Ivo Brandt?")
    assert talk("wow, thanks, that's really helpful").mode == "social"
    assert "Bremen" in talk("Where was he born?").text


def test_a_transcript_gets_the_reply_that_chat_gave(talk_about):
    talk, messages = talk_about(MARA, IVO, OTTERS), []
    for message in [
        "hi",
        "Who is Ivo Brandt?",
        "When was he born?",
        "Tell me more.",
        "And Mara Voss?",
        "Where?",
    ]:
        messages.append({"role": "user", "content": message})
        afresh = talk.chatbot.reply(*split_transcript(json.loads(json.dumps(messages))))
        turn_by_turn = talk(message)
        assert replace(afresh, timings_ms={}) == replace(turn_by_turn, timings_ms={})
        citations = turn_by_turn.to_json()["citations"]
        messages.append({"role": "assistant", "content": turn_by_turn.text, "citations": citations})


def test_a_removed_document_is_not_cited_again(talk_about):
    talk = talk_about("Gate code is 4417. It changes in May.", OTTERS)
    assert "4417" in talk("What is the gate code?").text
    talk.write([OTTERS])
    assert [talk(message).mode for message in ("Tell me more.", "What is the gate code?")] == [
        "abstained"
    ] * 2


def test_a_remark_is_met_with_the_given_knowledge_but_a_request_may_still_be_declined(default_chatbot):
    knowledge = ["Sourdough is leavened by wild yeast."]
    messages = ["My grandmother used to bake every Sunday.", "Tell me the price of a loaf in Leeds."]
    replies = [default_chatbot.reply(Conversation(), message, knowledge) for message in messages]
    assert [bool(reply.citations) for reply in replies] == [True, False]


def test_the_newer_source_wins_unless_filtered_out(talk_about):
    talk = talk_about(
        {"date": "2023-04-01", "text": "The mayor of Arden is Ann Lee."},
        {"date": "2025-04-01", "text": "The mayor of Arden is Bo Chen."},
    )
    reply = talk("Who is the mayor of Arden?")
    assert "Bo Chen" in reply.text and reply.citations[0].date == "2025-04-01"
    earlier = talk.chatbot.reply(Conversation(), "Who is the mayor of Arden?", filters=Filters(until="2024"))
    assert "Ann Lee" in earlier.text and "Bo Chen" not in earlier.text


@pytest.mark.parametrize("message", ["jazz", "I love jazz", "Let's talk about jazz.", "what is jazz"])
def test_naming_a_subject_brings_a_fact_about_it(talk_about, message):
    reply = talk_about(MARA, OTTERS, "Jazz is a style of music that began in New Orleans.")(message)
    assert reply.citations[0].quote.startswith("Jazz is")


def test_a_reply_reads_on_to_an_answer_at_the_end_of_a_long_sentence(talk_about):
    tokenizer = talk_about(BRIDGE).chatbot.generator.model.tokenizer
    text = "The U.S. fair ran from May until June, with the theme of light."
    evidence = Evidence((Span(Passage(0, "", "", "", "", None, None, "", text), (0, len(text)), "light"),))
    bans = ban_early_stop(tokenizer, evidence)
    assert tokenizer.decode(bans(encode_reply(tokenizer, "The fair ran from May until June"))) == "."
    assert not bans(encode_reply(tokenizer, "The U.S"))
    assert not bans(encode_reply(tokenizer, "Its theme was light from May until June"))


def test_a_table_is_asked_in_other_words_than_its_header(talk_about):
    rows = [
        "Club: Gulls; Cups: 3; Est.: 1902.",
        "Club: Terns; Cups: 11; Est.: 1888.",
        "Club: Puffins; Cups: 0.",
    ]
    talk = talk_about(*({"title": "clubs", "text": row} for row in rows))
    assert "11" in talk("How many cups have the Terns won?").text
    assert "1888" in talk("When were they founded?").text


def test_what_a_colon_announces_is_kept(talk_about):
    reply = talk_about("To restart the printer server, run this command:\n\nprintd --restart")(
        "How do I restart the printer server?"
    )
    assert "printd --restart" in reply.text


def test_listing_summarising_and_the_latest(talk_about):
    talk = talk_about(
        MARA,
        {
            "title": "Bridge shuts",
            "date": "2026-01-05",
            "text": "The Arden bridge shut on Monday for repairs.",
        },
        {
            "title": "Bridge reopens",
            "date": "2026-03-09",
            "text": "The Arden bridge has reopened to all traffic.",
        },
    )
    assert "3 documents: Bridge reopens; Bridge shuts; Mara Voss" in talk("what do you have?").text
    assert talk("summarise Mara Voss").citations[0].quote == "Mara Voss is a Danish sculptor."
    assert not talk.chatbot.reply(Conversation(), "What's the latest on it?").citations
    news = talk("What's the latest on the Arden bridge?")
    assert [citation.date for citation in news.citations] == ["2026-01-05", "2026-03-09"]


def test_inline_knowledge_replaces_retrieval(talk_about):
    chatbot = talk_about(BRIDGE).chatbot
    reply = chatbot.reply(
        Conversation(), "When did the Arden bridge open?", ["The Arden bridge opened in 1888."]
    )
    assert "1888" in reply.text
    assert chatbot.reply(Conversation(), "When did the Arden bridge open?", []).mode == "abstained"


def test_chinese_is_quoted_followed_and_declined_in_chinese(talk_about):
    talk = talk_about(
        {"title": "林小舟", "text": "林小舟是一位画家。她于1961年出生在杭州。"},
        {"title": "王大河", "text": "王大河是一位化学家。他于1948年出生在成都。"},
    )
    assert talk("你好").text.startswith("你好")
    assert "化学家" in talk("王大河是谁？").text
    born = talk("他是哪一年出生的？")
    assert born.mode == "quoted" and "1948" in born.text
    assert talk("秘鲁的首都是哪里？").text == "资料里没有找到答案。"


def test_odd_text_never_breaks_a_turn_and_quotes_stay_verbatim(talk_about):
    chance = random.Random(0)
    pieces = [
        "bridge",
        "Otters",
        "it",
        "what is",
        "summarise",
        "latest on",
        "more",
        "1,200",
        "[SEP]",
        "{",
        "}",
    ]
    pieces += [
        "</s>",
        "\\1",
        "(",
        "“",
        ":",
        ". ",
        "? ",
        "\n",
        "\n\n- ",
        "\t",
        "é",
        "🙂",
        "\u200b",
        "x" * 300,
        "İ",
    ]
    scramble = lambda most: " ".join(chance.choices(pieces, k=chance.randint(1, most)))  # noqa: E731
    documents = [
        {"title": scramble(3), "date": "2026-01-01", "text": f"bridge {scramble(40)}"} for _ in range(12)
    ]
    talk = talk_about(*documents)
    replies = [talk(scramble(5)) for _ in range(60)]
    replies += [talk.chatbot.reply(talk.conversation, scramble(5), [scramble(9), ""]) for _ in range(20)]
    citations = [citation for reply in replies for citation in reply.citations]
    assert all(reply.text for reply in replies)
    assert citations and all(citation.quote and citation.quote in citation.passage for citation in citations)
