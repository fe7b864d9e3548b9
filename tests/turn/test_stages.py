"""The parts of a turn that need no model."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

from knowledge import Passage, UserError
from pipeline.answerers import more
from pipeline.answerers.protocol import Stages
from pipeline.conversation import Turn, split_transcript
from pipeline.runtime import formats
from pipeline.stages.evidence import MAX_QUOTE_WORDS, Span, shorten
from pipeline.stages.history.word_memory import SLOTS, WordMemory
from pipeline.stages.request import MAX_MESSAGE_BYTES, Request, fit_message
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
    assert Span(passage, (0, len(text)), answer, rival).key_words == key_words


def test_inline_knowledge_is_ranked_even_in_a_pool_of_two():
    hits = InlineRetriever(["Cows eat grass.", "Otters eat fish."]).retrieve(Request("otters"))
    assert hits[0].passage.text == "Otters eat fish." and hits[0].score > hits[1].score > 0


@pytest.mark.parametrize(("kind", "goes_on"), [("paragraph", True), ("row", False)])
def test_more_crosses_passages_but_not_table_rows(kind, goes_on):
    texts = ["Members may take twelve books.", "Late books cost money."]
    retriever = InlineRetriever(texts)
    first, second = (Passage(1, "", "", "", "", None, None, "", text) for text in texts)
    section = [first, replace(second, layout=(second.blocks[0]._replace(kind=kind),))]
    retriever.passages = section
    stages = Stages(retriever, None, None, None, None, lambda passage: section, None)
    reply = more.answer(Request("more", "more", turns=(Turn("How many books?", texts[0]),)), stages)
    assert (reply.text == texts[1]) == goes_on


@pytest.mark.parametrize("kind", [formats.GENERATOR, formats.SELECTOR, formats.HISTORY, formats.TAGGER])
def test_a_newer_or_damaged_checkpoint_is_refused(kind, tmp_path):
    for content, cause in [('{"format": 99}', "newer"), ("{}", "damaged"), ("[", "damaged")]:
        (tmp_path / kind.file).write_text(content)
        with pytest.raises(UserError, match=cause):
            kind.read(tmp_path)


def test_a_transcript_must_end_with_the_user():
    user, assistant = {"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}
    conversation, message = split_transcript([assistant, user, user, assistant, user])
    assert (conversation.turns, message) == ([Turn("", "b"), Turn("a", ""), Turn("a", "b")], "a")
    with pytest.raises(UserError, match="last message"):
        split_transcript([user, assistant])
