"""Ranking, analysis, filters and the rest of the reading interface."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from rank_bm25 import BM25Okapi

from knowledge import Filters, KnowledgeBase, UserError
from knowledge.search.analysis import terms

STORY = "The harbour bridge is to be shut until March while engineers replace its old rusty cables."
TEXTS = [
    *(
        "北京是中国的首都。",
        "서울은 크다",
        "我的猫很胖",
        "東京タワーは高い",
        "C++ came in 1985.",
        "C# came in 2000.",
    ),
    *("C came in 1972.", "Gate 7", "Gate 9", "Use v3.1 here.", "Use v3.11 here.", "Use v11.3 here."),
    *(
        "Pay INV-2024-1234.",
        "Pay INV-2024-5678.",
        "Batteries last a week.",
        "Zoë likes the café.",
        "Naive resume",
    ),
    *("Take vitamin D.", "Take vitamin A.", "The U.S. paid 1,000.", "The WHO met.", "A pear is new."),
]


def records(*rows):
    return "\n".join(json.dumps({"text": row} if isinstance(row, str) else row) for row in rows)


@pytest.fixture(scope="module")
def samples(new_library):
    library = new_library()
    library.ingest({"a.jsonl": records(*TEXTS)})
    return library


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *(("首都", "北京"), ("서울", "서울"), ("猫", "猫"), ("タワー", "東京")),
        *(("C++", "1985"), ("c#", "2000"), ("C", "1972")),
        *(("Gate 7", "7"), ("gate 9", "9"), ("v3.1", "v3.1 "), ("v3.11", "v3.11"), ("3.11", "v3.11")),
        *(("1234", "1234"), ("INV-2024-5678", "5678"), ("vitamin A", "A."), ("vitamin d", "D.")),
        *(("zoe", "Zoë"), ("cafe\u0301", "café"), ("naïve résumé", "Naive"), ("Ｚｏｅ’s", "Zoë")),
        *(("US", "U.S."), ("1000", "1,000"), ("WHO", "WHO")),
    ],
)
def test_cases_16_18_19_the_right_passage_is_first(samples, query, expected):
    assert expected in samples.search(query)[0].text


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        *(("İnönü", "inonu"), ("Diyarbakır", "DIYARBAKIR"), ("Straße", "STRASSE"), ("Việt", "viet")),
        *(("καφές", "ΚΑΦΕΣ"), ("Ἀθῆναι", "αθηναι"), ("Ёлка", "елка"), ("доро\u0301га", "дорога")),
        *(("שָׁלוֹם", "שלום"), ("أَحْمَد", "احمد"), ("10⁶", "10^6"), ("1½", "1 1/2"), ("H₂O m²", "h2o m2")),
    ],
)
def test_case_and_accents_are_ignored_in_any_script(written, typed):
    assert terms(written) == terms(typed) != []


@pytest.mark.parametrize("pair", [("мой", "мои"), ("がき", "かき"), ("कुल", "कल"), ("10⁶", "106")])
def test_a_mark_that_makes_another_word_counts(pair):
    assert terms(pair[0]) != terms(pair[1])


@pytest.mark.parametrize(
    "query", ["what's new", "note: pear", "pear (one", "-pear", "NOT AND pear", 'pear"~*\udc80']
)
def test_case_17_punctuation_is_not_syntax(samples, query):
    assert [passage.text for passage in samples.search(query)] == ["A pear is new."]


@pytest.mark.parametrize("query", ["", "???", "the of", "NOT AND", "🙂", "unheard"])
def test_case_15_a_query_without_known_words_finds_nothing(samples, query):
    assert samples.search(query) == []


def test_case_20_a_new_process_analyses_alike(samples):
    (hit,) = map(json.loads, samples.run("search", "battery", "--json", "-k", "50").stdout.splitlines())
    assert hit["text"] == "Batteries last a week." and hit["score"] > 0
    assert {"doc_id", "title", "source", "location", "date"} <= hit.keys()


def test_cases_13_14_tiny_corpora(library):
    for name, text in {"a.txt": "Otters eat fish.", "b.txt": "Cows eat grass."}.items():
        library.ingest({name: text})
        (hit,) = library.open().search("otters", 50)
        assert hit.score > 0 and hit.passage.text == "Otters eat fish."
    assert len(library.search("eat", k=10**12)) == 2
    assert library.run("search", "eat", "-k", "0").returncode == 2


def test_case_15_an_empty_knowledge_base_says_to_ingest_and_is_not_created(library):
    result = library.run("search", "otters")
    assert result.returncode == 1 and "ingest" in result.stderr
    assert library.search("otters") == [] and not library.directory.exists()


def test_ranking_agrees_with_rank_bm25(library):
    texts = [f"{'otter ' * (n % 4)}{'weir ' * (n % 7 == 0)}{'reed ' * n}" for n in range(1, 7)] + [
        "heron"
    ] * 20
    library.ingest({"a.jsonl": records(*texts)})
    reference = BM25Okapi(list(map(terms, texts)), k1=1.2).get_top_n(["otter"], texts, 5)
    assert [passage.text for passage in library.search("otter")] == [text.strip() for text in reference]


def test_weights_titles_and_idf(library):
    library.ingest(
        {"a.jsonl": records("Otters swim.", "Herons swim.", {"title": "Badgers", "text": "They dig."})}
    )
    base = library.open()
    assert base.search([("otters", 0.3), ("herons", 1.0)], 1)[0].passage.text == "Herons swim."
    assert base.search([("otters", 0.0)], 1) == []
    assert base.search("badger", 1)[0].passage.text == "They dig."
    idf = base.idf(["swim", "otter", "unheard"])
    assert 0 < idf["swim"] < idf["otter"] < idf["unheard"]


def test_case_12_dates_filter_before_the_top_k(library):
    old = [{"date": "2023-03-01", "text": f"Mayor Ann, mayor number {n}."} for n in range(40)]
    new = {"date": "2025-06-01", "text": "After a long count the mayor is Bo."}
    library.ingest({"news.jsonl": records(*old, new), "undated.txt": "The mayor has a chain."})
    result = library.run("search", "mayor", "-k", "1", "--since", "2025-01-01")
    assert "Bo" in result.stdout and "2025-06-01" in result.stdout
    assert "leaves out 1 undated document" in result.stderr
    assert len(library.search("mayor", 50, until="2023")) == 40
    assert len(library.search("mayor", since="2025-06-01", until="2025-06-01")) == 1
    for bad in ({"since": "soon"}, {"since": "2026", "until": "2025"}):
        with pytest.raises(UserError, match="--since"):
            library.search("mayor", **bad)


def test_a_tie_goes_to_the_newer(library):
    mayors = {"2023-01-01": "Ann", "2025-01-01": "Bo", "2024-01-01": "Cy"}
    library.ingest(
        {"a.jsonl": records(*({"date": day, "text": f"Mayor is {who}"} for day, who in mayors.items()))}
    )
    assert [passage.text[9:] for passage in library.search("mayor")] == ["Bo", "Cy", "Ann"]


def test_a_syndicated_story_takes_one_place(library):
    copies = [
        {"date": f"2025-01-{n % 28 + 1:02}", "title": f"Outlet {n}", "text": ["", "(Wire) "][n % 2] + STORY}
        for n in range(200)
    ]
    other = "A ferry runs all day " + "and all night " * 20 + "in place of the bridge."
    library.ingest({"a.jsonl": records(*copies, other)})
    story, rest = library.search("harbour bridge", k=3)
    assert (story.date, rest.text) == ("2025-01-28", other)


def test_passages_that_differ_in_a_figure_or_an_asked_word_are_not_copies(library):
    rows = [
        f"{STORY} Cost: 10.",
        f"{STORY} Cost: 20.",
        {"date": "2025-01-01", "text": f"{STORY} Ask Bo. Cost: 10."},
    ]
    library.ingest({"a.jsonl": records(*rows)})
    assert len(library.search("bridge")) == 2
    assert len(library.search("bridge Bo")) == 3


def test_source_filter(library):
    library.ingest({"a/x.txt": "Otters swim.", "ab/y.txt": "Otters dive."})
    for source in (library.folder / "a", "x.txt", "docs/a/x.txt"):
        assert [passage.text for passage in library.search("otters", sources=[source])] == ["Otters swim."]
    with pytest.raises(UserError, match="kb list"):
        library.search("otters", sources=["z.txt"])


def test_browsing_documents(library):
    rows = (
        {"id": "x", "title": "Étude of weirs", "date": "2020-01-01", "text": "Old."},
        {"id": "x", "text": "Twin."},
    )
    library.ingest(
        {"Report.md": "".join(f"# Part {n}\nText {n}.\n" for n in range(5)), "a.jsonl": records(*rows)}
    )
    base = library.open()
    assert (len(base), base.document_count, base.count_undated()) == (7, 3, 2)
    assert [document.date for document in base.documents(limit=2)] == ["2020-01-01", None]
    assert len(base.documents(Filters(until="2020"))) == 1
    assert base.find_documents("étude")[0].doc_id == "x" and base.find_documents("port") == []
    (report,) = base.find_documents("report.md")
    assert base.find_documents("REPORT") == [report]
    passages = base.passages_of(report, 9)
    assert base.document_passages(passages[2]) == passages and len(passages) == 5
    assert base.document_passages(passages[4], around=1) == passages[3:]


def test_an_open_knowledge_base_follows_other_processes_from_any_thread(library):
    base = KnowledgeBase(library.directory)
    for code in ("4417", "9000"):
        library.write("a.txt", f"Gate code is {code}.")
        library.run("ingest", "docs")
        with ThreadPoolExecutor(4) as threads:
            results = list(threads.map(lambda _: base.search("gate", 5), range(40)))
        assert {hit.passage.text for hits in results for hit in hits} == {f"Gate code is {code}."}


def test_document_text_cannot_act_on_the_terminal(library):
    library.ingest(
        {"a.jsonl": records({"title": "[bold]T\x1b]0;x\x07", "text": "Otters \x1b[31m[red]swim café."})}
    )
    output = library.run("search", "otters", environment={"LC_ALL": "C", "PYTHONUTF8": "0"}).stdout
    assert "[red]swim" in output and "[bold]" in output and "\x1b" not in output


@pytest.mark.parametrize("arguments", [["ingest", "docs"], ["search", "otters"], ["--help"]])
def test_torch_is_never_imported(library, arguments):
    library.ingest({"a.txt": "Otters swim."})
    imports = library.run(*arguments, environment={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "import time" in imports and "torch" not in imports
