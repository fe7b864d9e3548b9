"""Sentences, passages and dates."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge import UserError
from knowledge.dates import parse_date
from knowledge.documents import Block
from knowledge.sentences import MAX_SENTENCE_CHARACTERS, sentence_spans
from knowledge.storage.splitting import PASSAGE_BYTES, split_blocks

PIECES = [
    "word",
    " ",
    "Dr. X",
    ". ",
    "\n",
    "\n\n",
    "- ",
    "1. ",
    "北京。",
    "🙂",
    '"',
    "(",
    "\t",
    "x" * 700,
    "A b c. " * 60,
]
prose = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


@pytest.mark.parametrize(
    "expected",
    [
        ["J. K. Rowling joined the U.S. Army band.", "Dr. Lee did not."],
        ["The bridge was\nclosed by the\nCouncil.", "It reopens."],
        ["It opens on March\n12.", "Nobody came."],
        ["Heading\n\n", "Bring these:\n", "- a hat\n", "- a coat"],
        ["Steps\n", "1. Open it\n", "2. Close it"],
        ["北京是中国的首都。", "我的猫很胖！", "好"],
        ["It is 3.5 km 🙂 away.", "Really?"],
    ],
)
def test_sentences(expected):
    text = "".join(part if part.endswith("\n") else f"{part} " for part in expected)
    assert [text[start:end] for start, end in sentence_spans(text)] == [part.strip() for part in expected]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(prose)
def test_sentences_are_trimmed_capped_and_complete(text):
    sentences = [text[start:end] for start, end in sentence_spans(text)]
    assert all(0 < len(one) <= MAX_SENTENCE_CHARACTERS and one == one.strip() for one in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(prose)
def test_passages_are_verbatim_complete_and_on_their_lines(text):
    passages = list(split_blocks([Block(text, first_line=1)]))
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(text.split())
    for passage in passages:
        assert passage.text in text
        assert passage.text.split("\n")[0] in text.split("\n")[passage.first_line - 1]


def test_a_paragraph_of_150_words_stays_whole_and_a_longer_one_breaks_at_sentences():
    paragraph = "Otters eat fish and frogs. " * 30
    assert len(list(split_blocks([Block(paragraph)]))) == 1
    passages = split_blocks([Block(paragraph * 4)])
    assert all(passage.text.endswith("frogs.") and len(passage.text) <= PASSAGE_BYTES for passage in passages)


def test_case_9_huge_cells_and_lines_give_bounded_passages(library):
    library.ingest(
        {"a.csv": f"id,text\n1,{'filler ' * 30_000}Pin is 77.\n", "b.txt": "word " * 1_000_000 + "zebra"}
    )
    assert max(map(len, library.texts())) <= PASSAGE_BYTES
    assert library.search("pin")[0].text.endswith("Pin is 77.")
    assert library.search("zebra")[0].text.endswith("zebra")


def test_case_10_a_list_of_numbers_does_not_hang(library):
    library.write("a.txt", "See...[101 202 303 404 505 606 707 808 909 110 120] " * 200)
    assert library.run("ingest", "docs").returncode == 0


@pytest.mark.parametrize(
    "spelling",
    [
        *("2024-02-28", "2024-02-28T23:30:00-05:00", "2024/2/28", "20240228", "28.02.2024", "28/02/2024"),
        *("2/28/24", "February 28th, 2024", "28-Feb-24", "Wed, 28 Feb 2024 10:00:00 GMT", "2024年2月28日"),
        *("45350", "1709114400", "1709114400000"),
    ],
)
def test_date_spellings(spelling):
    assert parse_date(spelling) == "2024-02-28"


def test_dates_are_never_guessed():
    assert (parse_date("March 2024"), parse_date("2024")) == ("2024-03", "2024")
    assert (parse_date("01/02/2024", "dmy"), parse_date("01/02/2024", "mdy")) == ("2024-02-01", "2024-01-02")
    assert parse_date("2024/01/02", "dmy") == "2024-01-02"
    with pytest.raises(UserError, match="--date-order"):
        parse_date("01/02/2024")
    for text in ("Monday", "soon", "March 3", "2024-13-45", "9" * 30):
        with pytest.raises(UserError, match="not a date"):
            parse_date(text)
