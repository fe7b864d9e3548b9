"""From a message to the passages that the ranker sees."""

import pytest

from knowledge import KnowledgeBase, ingest
from knowledge.search.analysis import terms
from pipeline.loading import load_meaning
from pipeline.stages.request import Request
from pipeline.stages.retriever.bm25 import PASSAGES, StoredRetriever, search_terms
from pipeline.stages.retriever.related_words import MOST_WORDS, related_words
from pipeline.stages.selector.shortlist import shortlist

OPENING = "Skerrow is a small island of granite and heather that lies nine miles off the northern coast."


@pytest.fixture
def long_document(tmp_path):
    """Every section names the subject, and the numbered ones do so most often."""
    sections = [f"## Walk {n}\n\nSkerrow walk {n} starts at Skerrow post {n}." for n in range(PASSAGES + 10)]
    sections.append(
        "## Climate\n\nOn Skerrow the summers are cool, and gales are common in Skerrow's winter."
    )
    sections.append("## Fares\n\nChildren travel free.")
    (tmp_path / "guide.md").write_text("\n\n".join(["# Skerrow", OPENING, *sections]))
    ingest([tmp_path / "guide.md"], tmp_path / "kb")
    with KnowledgeBase(tmp_path / "kb") as knowledge_base:
        yield StoredRetriever(knowledge_base)


def first_listed(retriever, message):
    request = Request(message)
    return shortlist(load_meaning(), message, retriever.retrieve(request))[0].hit.passage


@pytest.mark.real_weights
def test_a_question_about_the_whole_subject_finds_the_opening(long_document):
    by_bm25 = long_document.knowledge_base.search("Skerrow", PASSAGES)
    assert all(hit.passage.text != OPENING for hit in by_bm25)
    assert first_listed(long_document, "What is Skerrow?").text == OPENING


@pytest.mark.real_weights
def test_a_heading_is_found_by_its_meaning(long_document):
    assert first_listed(long_document, "What's the weather like on Skerrow?").heading.endswith("Climate")


def test_a_passage_with_no_word_in_common_is_found_through_related_words(long_document):
    assert long_document.knowledge_base.search("Do kids pay?") == []
    assert long_document.retrieve(Request("Do kids pay?"))[0].passage.text == "Children travel free."


def test_related_words_are_few_new_and_lighter_than_the_message():
    message = "Which big company won the prize for cheap food, fast cars and warm houses for kids?"
    related = related_words(message)
    found = [terms(word)[0] for word, _ in related]
    assert len(set(found)) == len(found) == MOST_WORDS and set(found).isdisjoint(terms(message))
    assert all(0 < weight < 0.5 for _, weight in related)


def test_another_language_gets_no_english_words():
    assert related_words("war") and len(search_terms(Request("Wer war der Erbauer?", language="de"))) == 1
