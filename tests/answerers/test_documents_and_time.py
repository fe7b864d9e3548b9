"""Questions about a whole document and about time, with the request already understood."""

import datetime
import json

import pytest

from knowledge import Filters, KnowledgeBase, ingest
from pipeline.answerers.weekdays import with_weekdays_dated
from pipeline.chatbot import Chatbot
from pipeline.conversation import Conversation
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.periods import resolve_period
from pipeline.stages.request import Request
from pipeline.stages.retriever.bm25 import StoredRetriever

TODAY = datetime.date(2026, 3, 11)  # a Wednesday
REPORT = """# Moss on the north wall

By Edda Quill

Moss now covers a third of the north wall of the abbey. It was first noticed by a gardener on a wet day.

## Causes

A broken gutter keeps the north wall wet, and moss thrives there. It has been leaking for some time now.

## Remedy

Mending the gutter and brushing the wall should clear the moss by autumn.

## References

Quill, E. wrote on moss, the north wall, the gutter and the abbey in an earlier note.
"""


class Understood:
    """Reads every message as told, and takes each hit whole for its answer."""

    def __init__(self, intent, fields):
        self.intent, self.fields = intent, fields

    def read(self, conversation, message):
        return Request(message, self.intent, language="xx", **self.fields)

    def select(self, request, hits):
        return Evidence(tuple(Span(hit.passage, (0, len(hit.passage.text))) for hit in hits))


@pytest.fixture
def ask(tmp_path):
    def ask(files, intent, message="?", filters=None, **fields):
        (tmp_path / "docs").mkdir(exist_ok=True)
        for name, text in files.items():
            (tmp_path / "docs" / name).write_text(text)
        ingest([tmp_path / "docs"], tmp_path / "kb")
        stage = Understood(intent, fields)
        with KnowledgeBase(tmp_path / "kb") as base:
            chatbot = Chatbot(stage, StoredRetriever(base), stage, None, None, base, today=TODAY)
            return chatbot.reply(Conversation(), message, filters=filters)

    return ask


def test_a_summary_has_each_sections_point_in_order_and_no_references(ask):
    reply = ask({"moss.md": REPORT}, "summary")
    assert [line.split()[1] for line in reply.text.splitlines()] == ["Moss", "A", "Mending"]
    assert [each.location for each in reply.citations] == ["line 5", "line 9", "line 13"]


@pytest.mark.parametrize("subjects", [("remedy",), ("remedy", "moss.md")])
def test_a_section_is_summarised_alone(ask, subjects):
    reply = ask({"moss.md": REPORT, "bells.md": "The bells ring at six."}, "summary", subjects=subjects)
    assert reply.text == "- Mending the gutter and brushing the wall should clear the moss by autumn."


def test_among_several_documents_it_asks_which(ask):
    reply = ask({"moss.md": REPORT, "bells.md": "The bells ring at six."}, "summary")
    assert reply.text.startswith("Which document") and not reply.citations


@pytest.mark.parametrize(
    ("intent", "text"),
    [
        ("author", "Moss on the north wall is by Edda Quill."),
        ("document_date", "Moss on the north wall is dated 2024-05."),
        ("document_length", "Moss on the north wall has about 76 words."),
        ("contents", "Moss on the north wall:\n\n- Causes\n- Remedy\n- References"),
    ],
)
def test_facts_about_a_document(ask, intent, text):
    assert ask({"moss_2024-05.md": REPORT}, intent).text == text


def test_an_author_is_never_guessed_and_another_works_author_is_searched_for(ask):
    files = {"notes.md": "By noon the fog had gone.\n\nIvo Tarn wrote Skylark."}
    assert ask(files, "author").mode == "abstained"
    assert "Ivo Tarn" in ask(files, "author", "Who wrote Skylark?", subjects=("Skylark",)).text


def test_documents_that_mention_a_subject_are_listed_once_each(ask):
    files = {"moss.md": REPORT, "bells.md": "Bells ring. A gutter drips on them.", "hens.md": "Hens lay."}
    reply = ask(files, "mentions", subjects=("gutter",))
    assert reply.text.startswith("2 documents mention gutter:") and "“A gutter drips on them.”" in reply.text
    assert ask(files, "mentions", subjects=("geese",)).mode == "abstained"


EDITIONS = {
    "b_rules_2022.txt": "Dogs must be leashed. The gate fee is 4 euros. Fires are banned.",
    "a_rules_2025.txt": "Dogs must be leashed. The gate fee is 6 euros. Drones need a permit.",
}


def test_changes_run_from_the_older_edition_to_the_newer(ask):
    assert ask(EDITIONS, "changes").text.splitlines()[2:] == [
        "- “The gate fee is 4 euros.” is now “The gate fee is 6 euros.”",
        "- Added: “Drones need a permit.”",
        "- Removed: “Fires are banned.”",
    ]


@pytest.mark.parametrize(("period", "fee"), [("", "6 euros"), ("in 2022", "4 euros"), ("in 1999", "6 euros")])
def test_the_newer_edition_answers_unless_the_older_is_named(ask, period, fee):
    assert fee in ask(EDITIONS, "question", f"gate fee {period}", period=period).text


STORIES = [
    ("2026-01-20", "The Lenn weir was damaged by a flood on Sunday."),
    ("2026-01-21", "The Lenn weir was damaged by a flood, officials said."),
    ("2026-03-04", "The Lenn weir was damaged by a flood. Divers have now begun to mend the Lenn weir."),
    ("2026-03-05", "The bakery on Quay Street has won a county prize."),
]
NEWS = {"news.jsonl": "\n".join(json.dumps({"date": date, "text": text}) for date, text in STORIES)}


def test_a_timeline_is_dated_and_repeats_nothing(ask):
    assert ask(NEWS, "timeline", subjects=("Lenn weir",)).text.splitlines() == [
        "- 2026-01-20: The Lenn weir was damaged by a flood on Sunday (2026-01-18).",
        "- 2026-03-04: Divers have now begun to mend the Lenn weir.",
    ]


def test_a_period_narrows_a_timeline_but_never_widens_the_filters(ask):
    dates = lambda reply: [each.date for each in reply.citations]  # noqa: E731
    assert dates(ask(NEWS, "timeline", period="last week")) == ["2026-03-04", "2026-03-05"]
    assert dates(ask(NEWS, "timeline", period="last week", filters=Filters(until="2026-03-04"))) == [
        "2026-03-04"
    ]
    assert ask(NEWS, "timeline", subjects=("weir",), period="yesterday").mode == "abstained"


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("in the past 3 days", "2026-03-08", "2026-03-11"),
        ("two months ago", "2026-01-01", "2026-01-31"),
        ("on Monday", "2026-03-09", "2026-03-09"),
        ("last Wednesday", "2026-03-04", "2026-03-04"),
        ("in 2023", "2023-01-01", "2023-12-31"),
        ("in November", "2025-11-01", "2025-11-30"),
        ("on 2 February 2024", "2024-02-02", "2024-02-02"),
        ("since February", "2026-02-01", "9999-12-31"),
        ("before 2020", "0001-01-01", "2019-12-31"),
        ("between March and May 2021", "2021-03-01", "2021-05-31"),
    ],
)
def test_periods(words, first, last):
    assert tuple(map(str, resolve_period(words, TODAY))) == (first, last)


@pytest.mark.parametrize("words", ["in winter", "at 5", "", "after 9999", "before 0001"])
def test_words_that_name_no_period(words):
    assert resolve_period(words, TODAY) is None


@pytest.mark.parametrize(
    ("text", "dated"),
    [
        ("It will open on Friday.", "It will open on Friday (2026-03-13)."),
        ("It opened on Friday.", "It opened on Friday (2026-03-06)."),
        ("It opened on Friday, 2 May.", "It opened on Friday, 2 May."),
        ("It opens on Fridays.", "It opens on Fridays."),
        ("Bins are emptied on Friday.", "Bins are emptied on Friday."),
    ],
)
def test_a_weekday_is_dated_by_its_article(text, dated):
    assert with_weekdays_dated(text, str(TODAY)) == dated
