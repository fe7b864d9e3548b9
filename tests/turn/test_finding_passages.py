"""From a message to the passages that the ranker sees."""

from types import SimpleNamespace

import pytest

from knowledge import Filters, KnowledgeBase, ingest
from knowledge.search.analysis import terms
from pipeline.answerers.passages import find_evidence
from pipeline.answerers.protocol import Stages, Stopwatch
from pipeline.loading import load_meaning
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.request import Request
from pipeline.stages.retriever import across_languages
from pipeline.stages.retriever.abbreviations import definitions
from pipeline.stages.retriever.bm25 import PASSAGES, InlineRetriever, StoredRetriever, search_terms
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


CLUB = [
    "Our terms are annual berth charge (ABC), the Winter Storage Fee (WSF) and CPR (crane permit request).",
    "The ABC is due in April. The fuel bill is due monthly.",
    "The Winter Storage Fee is set by the treasurer, Ines Miller.",
    "A crane permit request takes two days. Accommodation at Thornbeck Quay needs a licence.",
    "The WSF is 90 pounds. Each trailer for rent gets a ticket. Use the flag --colour for mast4.",
]


@pytest.fixture
def stored(tmp_path):
    def store(**files):
        for name, paragraphs in files.items():
            sections = (f"## {number}\n\n{text}" for number, text in enumerate(paragraphs))
            (tmp_path / f"{name}.md").write_text("\n\n".join(sections), encoding="utf-8")
        ingest([tmp_path / f"{name}.md" for name in files], tmp_path / "kb")
        return StoredRetriever(base)

    with KnowledgeBase(tmp_path / "kb") as base:
        yield store


@pytest.fixture(params=["stored", "inline"])
def club(request, stored):
    return stored(club=CLUB) if request.param == "stored" else InlineRetriever(CLUB)


def test_a_typo_gives_way_to_the_documents_word(club):
    for typed, meant in [
        ("Who is the traesurer?", "Who is the treasurer?"),
        ("Acomodation needs whcih licnce?", "Accommodation needs which licence?"),
        ("Do trailors get a tickett?", "Do trailers get a ticket?"),
        ("Where is Thronbeck Quay?", "Where is Thornbeck Quay?"),
    ]:
        assert club.reword(Request(typed)).message == meant
    carried = club.reword(Request("Who is she?", context_words=("traesurer",)))
    assert carried.query == "Who is she? (treasurer)"


def test_accents_are_restored(stored):
    retriever = stored(trip=["Flights go to İzmir and Málaga.", "Το λιμάνι κλείνει νωρίς."])
    assert retriever.reword(Request("izmir or MALAGA?")).message == "İzmir or Málaga?"
    assert (
        retriever.reword(Request("ποτε κλεινει το λιμανι", language="el")).message == "ποτε κλείνει το λιμάνι"
    )


def test_words_names_and_codes_that_are_merely_absent_stay(club):
    for message in [
        *("Is there a wicket?", "Who is the trawler for?", "Who pays the fule?", "Why arent we?"),
        *("Who is Ines Mailler2?", "Who is Ines Millor?", "who is ines millor", "Who is Mr Tickett?"),
        *("Where is Thornback Quay?", "What is --colur?", "What is `tickett`?", "Open tickett.txt"),
    ]:
        assert club.reword(Request(message)) == Request(message)


def test_an_abbreviation_takes_the_form_of_the_passage_that_answers(club):
    for typed, meant in [
        ("When is the annual berth charge due?", "When is the ABC due?"),
        ("Who sets the WSF?", "Who sets the Winter Storage Fee?"),
        ("How many days does a cpr take?", "How many days does a crane permit request take?"),
        ("When is the ABC due?", "When is the ABC due?"),
        ("What does ABC stand for?", "What does ABC stand for?"),
    ]:
        assert club.reword(Request(typed)).message == meant


def test_search_looks_for_both_forms(club):
    found = [hit.passage.text for hit in club.retrieve(club.reword(Request("WSF")))[:3]]
    assert CLUB[2] in found and CLUB[4] in found


def test_an_abbreviation_with_two_meanings_stays(stored):
    retriever = stored(club=CLUB, aid=["We teach cardiopulmonary resuscitation (CPR)."])
    assert retriever.reword(Request("How many days does a CPR take?")).message.endswith("CPR take?")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pages use hypertext markup\nlanguage (HTML).", [("HTML", "hypertext markup language")]),
        ("We set service level targets (SLTs) yearly.", [("SLT", "service level targets")]),
        ("MoD: Ministry of Defence, in London", [("MoD", "Ministry of Defence")]),
        ("RPM stands for revolutions per minute here.", [("RPM", "revolutions per minute")]),
        ("Prices rose in Leeds (UK). NB: bring cash.", []),
        ("a" * 140 + " (AAAAAAAB)", []),
    ],
)
def test_definitions_are_found(text, expected):
    assert list(definitions(text)) == expected


SPANISH = [f"El autobús número {n} sale de la plaza mayor cada {n + 5} minutos." for n in range(40)]
SPANISH.insert(25, "Los perros no pueden entrar en la playa durante el verano.")


def test_english_documents_need_no_multilingual_model(stored, monkeypatch):
    monkeypatch.setattr(across_languages, "hub", None)
    retriever = stored(club=[*CLUB[:4], "Los perros no pueden entrar en la playa."])
    assert retriever.retrieve_foreign(Request("Are dogs allowed?")) == []
    assert InlineRetriever(CLUB).retrieve_foreign(Request("Are dogs allowed?")) == []


def test_foreign_passages_follow_ingests_and_filters(stored, tmp_path):
    retriever, request = stored(club=CLUB), Request("Are dogs allowed?")
    assert retriever.retrieve_foreign(request) == []
    stored(pueblo=SPANISH[24:27])
    assert [hit.passage.text for hit in retriever.retrieve_foreign(request)] == SPANISH[24:27]
    assert len(retriever.retrieve_foreign(Request("¿Quién es la tesorera?", language="es"))) == len(CLUB)
    for filters in (Filters([tmp_path / "club.md"]), Filters(since="2020")):
        assert retriever.retrieve_foreign(Request(request.message, filters=filters)) == []


@pytest.mark.real_weights
def test_an_english_question_is_answered_from_a_long_spanish_document(talk_about):
    reply = talk_about(*SPANISH)("Can dogs go on the beach in summer?")
    assert SPANISH[25] in reply.text


@pytest.mark.parametrize("answered", ["Is the trailer due?", "Is the trailor due?"])
def test_a_reworded_question_that_finds_nothing_is_tried_as_typed(answered):
    asked = []

    def select(request, hits):
        asked.append(request.message)
        return Evidence((Span(hits[0].passage, (0, 5), probability=float(request.message == answered)),))

    given = InlineRetriever(CLUB)
    stages = Stages(given, SimpleNamespace(select=select), None, None, None, given.surroundings, Stopwatch())
    assert find_evidence(Request("Is the trailor due?"), stages).probability == 1
    assert (asked[0], asked[-1]) == ("Is the trailer due?", answered)
