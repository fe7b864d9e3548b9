"""The parts of a turn that need no model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from knowledge import Passage, UserError
from pipeline.conversation import Turn, split_transcript
from pipeline.runtime import formats
from pipeline.stages import browsing
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Evidence, shorten
from pipeline.stages.history.word_memory import SLOTS, WordMemory
from pipeline.stages.language import is_english
from pipeline.stages.request import MAX_MESSAGE_BYTES, fit_message, is_polar
from pipeline.stages.retriever.bm25 import InlineRetriever
from pipeline.stages.words import count_words

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@seeded
@given(st.text(), st.integers(1, 200))
def test_any_message_fits_and_a_cut_is_reported(text, copies):
    fitted, warnings = fit_message(text * copies)
    assert len(fitted.encode()) <= MAX_MESSAGE_BYTES
    assert warnings or fitted.split() == (text * copies).split()


@seeded
@given(st.lists(st.integers(1, 12), min_size=1, max_size=20), st.data())
def test_a_shortened_quote_keeps_its_answer(clause_lengths, data):
    clauses = [" ".join([f"w{index}"] * length) for index, length in enumerate(clause_lengths)]
    text, answer = ", ".join(clauses) + ".", data.draw(st.sampled_from(clauses))
    keep = (text.index(answer), text.index(answer) + len(answer))
    start, end = shorten(text, (0, len(text)), keep)
    assert start <= keep[0] and keep[1] <= end
    assert count_words(text[start:end]) <= MAX_QUOTE_WORDS


@seeded
@given(st.lists(st.lists(st.integers(0, 300), max_size=30), min_size=1, max_size=12))
def test_the_memory_is_bounded_and_holds_the_last_message(turns):
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    memory = WordMemory()
    for numbers in turns:
        words = [f"word{number}" for number in numbers]
        _, memory = memory.advance(Turn(" ".join(words), ""), tokenizer)
        remembered = [word.text for word in memory.words]
        assert len(set(remembered)) == len(remembered) <= SLOTS
        assert set(words) <= set(remembered)


@pytest.mark.parametrize(
    ("answer", "rival", "key_words"),
    [("Brill", "Arden", "Arden and then to Brill"), ("Brill", "", "Brill"), ("", "Arden", "")],
)
def test_the_generator_is_shown_the_answer_together_with_its_rival(answer, rival, key_words):
    text = "It went to Arden and then to Brill in May."
    passage = Passage(0, "", "", "", "", None, None, "", text)
    assert Evidence(passage, (0, len(text)), answer, rival).key_words == key_words


def test_inline_knowledge_is_ranked_even_in_a_pool_of_two():
    hits = InlineRetriever(["Cows eat grass.", "Otters eat fish."]).retrieve([("otters", 1.0)])
    assert hits[0].passage.text == "Otters eat fish." and hits[0].score > hits[1].score > 0


@pytest.mark.parametrize(
    ("message", "topic"),
    [
        ("What's the latest on the bridge?", "the bridge"),
        ("any news about Storm Edda", "Storm Edda"),
        ("what's new?", ""),
        ("What is the latest version of Python?", None),
        ("What's new in Python 3.11?", None),
    ],
)
def test_requests_for_news(message, topic):
    assert browsing.latest_request(message) == topic


def test_questions_that_yes_or_no_answers():
    assert all(map(is_polar, ["Is it open?", "Thanks. Can I bring a dog?", "and does it sail on Sundays"]))
    assert not any(map(is_polar, ["Who is she?", "Can you tell me when it opens?", "Is it red or blue?"]))


@pytest.mark.parametrize(
    ("location", "after", "goes_on"),
    [
        ("§ Borrowing", "Late books cost money.", True),
        ("line 3", "Note: late books cost money.", True),
        ("row 2", "Late books cost money.", False),
        ("line 3", "Member: Ann; Books: 4.", False),
    ],
)
def test_more_crosses_passages_but_not_table_rows(location, after, goes_on):
    texts = ["Members may take twelve books.", after]
    retriever = InlineRetriever([])
    retriever.passages = [Passage(1, "", "", "", location, None, None, "", text) for text in texts]
    last = Turn("How many books?", texts[0])
    following = browsing.next_unheard(last, [last], retriever)
    assert (following and following.text) == (texts[1] if goes_on else None)


def test_only_a_request_for_more_bars_what_was_said():
    assert browsing.wants_something_new("Can you tell me more about the ferry?")
    assert not browsing.wants_something_new("What is the fee for more than 3 bags?")


@pytest.mark.parametrize("kind", [formats.GENERATOR, formats.SELECTOR, formats.HISTORY])
def test_a_newer_or_damaged_checkpoint_is_refused(kind, tmp_path):
    for content, cause in [('{"format": 99}', "newer"), ("{}", "damaged"), ("[", "damaged")]:
        (tmp_path / kind.file).write_text(content)
        with pytest.raises(UserError, match=cause):
            kind.read(tmp_path)


def test_languages():
    assert all(
        map(
            is_english,
            [
                "Who was Léon de la Barre?",
                "parking",
                "Visit El Dorado, Los Angeles",
                "What does 東京 mean?",
                "",
            ],
        )
    )
    assert not any(
        map(is_english, ["北京在哪里", "Wer hat die Brücke gebaut?", "¿Dónde está el puente?", "Кто это?"])
    )


def test_a_transcript_must_end_with_the_user():
    user, assistant = {"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}
    conversation, message = split_transcript([assistant, user, user, assistant, user])
    assert (conversation.turns, message) == ([Turn("", "b"), Turn("a", ""), Turn("a", "b")], "a")
    with pytest.raises(UserError, match="last message"):
        split_transcript([user, assistant])
