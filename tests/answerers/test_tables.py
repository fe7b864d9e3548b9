"""Questions about tables, from ingested files to the reply, with the shipped ranker."""

import csv
import json
from dataclasses import replace

import pytest

import knowledge
from pipeline.answerers import passages, tables
from pipeline.answerers.protocol import Stages, Stopwatch
from pipeline.conversation import Reply, Turn
from pipeline.stages.request import Request
from pipeline.stages.retriever.bm25 import StoredRetriever

FILES = {
    "expenses.csv": """Date,Category,Payee,Amount,Status
2026-02-27,Travel,Norline Rail,£80.00,paid
2026-03-02,Travel,Norline Rail,"£1,204.50",unpaid
2026-03-09,Energy,Voltway,£310.25,paid
2026-03-15,Travel,Skyhop,£80.00,paid
2026-03-20,Rent,Keel Estates,£900.00,unpaid
2026-04-01,Energy,Voltway,£295.75,unpaid
2026-04-11,Rent,Keel Estates,,paid
Total,,,"£2,870.50",
""",
    "boats.csv": """Boat,Length,Berth,Price,Builder
Petrel,7 m,North quay,"£14,000",Ashworth
Grey Heron,11 m,South quay,"£52,500",Callow
Little Auk,5 m,North quay,"£6,200",Ashworth
Sea Holly,9 m,East pontoon,"£31,000",Dunmore
""",
    "handbook.md": """# Club handbook

## Travel

Members may claim up to £40 a day for travel. Send each claim to the treasurer within 30 days.

## Lockers

| Locker | Width | Deposit |
|---|---|---|
| Compact | 30 cm | £10 |
| Family | 90 cm | £25 |
""",
}


class Chat:
    def __init__(self, store):
        self.stages = Stages(None, None, None, None, store, lambda passage: [], Stopwatch())
        self.turns = []

    def say(self, message, **fields):
        reply = tables.answer(Request(message, turns=tuple(self.turns), **fields), self.stages)
        if reply:
            memory = json.loads(json.dumps(reply.memory))  # as a saved conversation has it
            self.turns.append(Turn(message, reply.text, reply.citations, reply.mode, memory))
        return reply


def open_store(folder, files):
    (folder / "docs").mkdir()
    for name, text in files.items():
        (folder / "docs" / name).write_text(text, encoding="utf-8")
    knowledge.ingest(folder / "docs", folder / "kb")
    return knowledge.KnowledgeBase(folder / "kb")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with open_store(tmp_path_factory.mktemp("tables"), FILES) as opened:
        yield opened


@pytest.fixture
def chat(store):
    return Chat(store)


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("What is the price of Sea Holly?", "The Price of Sea Holly is £31,000."),
        ("How long is the Petrel?", "The Length of Petrel is 7 m."),
        ("What is the deposit for a family locker?", "The Deposit of Family is £25."),
        ("How many boats are there?", "4 rows"),
        ("How many expenses are there?", "7 rows"),
        ("How many expenses are unpaid?", "3 rows"),
        ("How many boats are longer than 6 m and cost under 20000?", "1 row "),
        ("What is the total amount?", "£2,870.50:"),
        ("What is the total amount excluding rent?", "£1,970.50:"),
        ("What is the average price?", "£25,925:"),
        ("Which boat is the cheapest?", "Little Auk:"),
        ("Which builder made the boat with the highest price?", "Callow"),
        ("Which category has the highest total amount?", "Travel:"),
        ("Which builder has the most boats?", "Ashworth:"),
        ("How many different payees are there?", "4:"),
        ("Which boats are at the North quay?", "Petrel and Little Auk:"),
        ("Which is longer, Petrel or Sea Holly?", "Sea Holly:"),
        ("What is the difference in price between Petrel and Little Auk?", "£7,800:"),
        ("What percentage of boats are at the North quay?", "50%:"),
        ("Is Petrel at the South quay?", "No: the Berth of Petrel is North quay."),
        ("Are there any boats with a price over 60000?", "No:"),
    ],
)
def test_the_value_comes_first(chat, question, opening):
    reply = chat.say(question, intent="polar" if opening.startswith(("Yes", "No:")) else "question")
    assert reply.text.startswith(opening)
    assert reply.mode == "computed" and reply.citations and len(reply.text.split()) <= 30


def test_a_sum_shows_its_working(chat):
    reply = chat.say("What did we spend on travel in March?")
    assert (
        reply.text == "£1,284.50: the sum of Amount where Category is Travel and Date is in March (2 rows)."
    )
    assert ["Norline" in each.quote for each in reply.citations] == [True, False]
    assert "sum(v3)" in reply.trace.program and "?" in reply.trace.program


def test_blank_cells_are_mentioned(chat):
    assert "1 blank" in chat.say("What is the total amount for rent?").text


def test_groups_come_with_figures_for_a_chart(chat):
    reply = chat.say("Total amount by category")
    assert reply.figures == (("Travel", 1364.5), ("Rent", 900), ("Energy", 606))
    assert "- Energy: £606.00" in reply.text.splitlines()


def test_top_rows_are_listed_in_order(chat):
    lines = chat.say("Show the top 2 boats by price").text.splitlines()
    assert lines[1:] == ["- Grey Heron: £52,500", "- Sea Holly: £31,000"]


def test_follow_ups_keep_the_row_and_the_column(chat):
    chat.say("What is the length of Petrel?")
    assert "11 m" in chat.say("What about Grey Heron?").text
    assert "£52,500" in chat.say("And its price?").text
    chat.say("Which boat is the cheapest?")
    assert "Ashworth" in chat.say("And its builder?").text


def test_follow_ups_keep_the_filter_until_a_new_question(chat):
    chat.say("What is the total amount for travel?")
    assert chat.say("What about Energy?").text.startswith("£606.00")
    assert chat.say("only the unpaid ones").text.startswith("£295.75")
    assert chat.say("How many expenses are paid?").text.startswith("4 rows")


def test_list_them_means_rows_only_after_a_question_about_rows(chat):
    assert chat.say("List them", intent="catalogue") is None
    chat.say("How many boats are at the North quay?")
    assert chat.say("List them", intent="catalogue").text.startswith("Petrel and Little Auk:")


def test_a_plain_transcript_is_read_again(chat):
    chat.turns = [Turn("What is the length of Petrel?", "7 m"), Turn("What about Sea Holly?", "9 m")]
    assert "£31,000" in chat.say("And its price?").text


@pytest.mark.parametrize(
    "question",
    [
        "How do I claim for travel?",
        "How many days do I have to send a claim?",
        "Who is the treasurer?",
        "What is the capital of Peru?",
        "?!",
    ],
)
def test_other_questions_are_left_to_the_search(chat, question):
    assert chat.say(question) is None


@pytest.mark.parametrize(
    "question",
    ["What is the total amount for Quarrymead?", "What is the standard deviation of the price?"],
)
def test_what_cannot_be_computed_is_declined(chat, question):
    reply = chat.say(question)
    assert reply.mode == "abstained" and "columns" in reply.text


def test_prose_may_answer_what_no_program_does_but_a_row_may_not(chat, store, monkeypatch):
    def quote_best(request, stages):
        return Reply(" ".join(hit.passage.text for hit in stages.retriever.retrieve(request)), "quoted")

    monkeypatch.setattr(passages, "answer", quote_best)
    chat.stages = replace(chat.stages, retriever=StoredRetriever(store))
    text = chat.say("What is the standard deviation of the amount for travel?").text
    assert "treasurer" in text and "Norline" not in text


def test_filters_choose_between_tables(tmp_path):
    files = {f"sales-{year}.csv": f"Shop,Revenue\nHigh Street,{year}\nHarbour,1\n" for year in (2024, 2025)}
    with open_store(tmp_path, files) as store:
        only = knowledge.Filters([tmp_path / "docs" / "sales-2025.csv"])
        assert Chat(store).say("What is the total revenue?", filters=only).text.startswith("2,026:")
        assert " in sales" in Chat(store).say("What is the total revenue?").text


def test_doubts_about_cells_are_stated(tmp_path):
    rows = "Item;Bought;Cost\nDesk;01/02/2025;1.200,50 €\nLamp;03/04/2025;49,50 €\nRug;02/02/2025;$10\n"
    with open_store(tmp_path, {"purchases.csv": rows}) as store:
        assert "were not converted" in Chat(store).say("What is the total cost?").text
        assert "day first" in Chat(store).say("How many items were bought in February 2025?").text


def test_a_column_of_yes_and_no_is_asked_about_by_its_name(tmp_path):
    rows = "Flat,Rent,Balcony\nAlder,900,yes\nBirch,700,no\nCedar,800,yes\nDamson,950,yes\n"
    with open_store(tmp_path, {"flats.csv": rows}) as store:
        assert Chat(store).say("How many flats have a balcony?").text.startswith("3 rows")
        assert Chat(store).say("How many flats don't have a balcony?").text.startswith("1 row")


def test_words_of_cells_and_headers_never_become_sql(tmp_path):
    rows = 'Name,"Fee"" FROM rows; --"\nRobert\'); DROP TABLE rows; --,5\nO\'Neil,7\n'
    with open_store(tmp_path, {"fees.csv": rows}) as store:
        reply = Chat(store).say("What is the fee of Robert'); DROP TABLE rows; --?")
        assert reply.text.endswith(" is 5.")
        assert not any("DROP" in line.partition("  -- ")[0] for line in reply.trace.program.splitlines())


def test_a_long_table_is_computed_whole_from_a_small_sample(tmp_path):
    rows = [
        (f"T{n}", f"Depot {'ABC'[n % 3]}x", f"Marsh {n % 997} Farm" if n % 2 else "Town", n % 7)
        for n in range(6000)
    ]
    rows[4321] = ("T4321", "Depot Bx", "Zephyrine", 1234)
    with (tmp_path / "loads.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Ticket", "Depot", "Customer", "Weight"), *rows])
    with open_store(tmp_path, {"loads.csv": (tmp_path / "loads.csv").read_text()}) as store:
        total = sum(row[3] for row in rows if "Marsh" in row[2])
        assert "1234" in Chat(store).say("What is the weight for Zephyrine?").text
        assert Chat(store).say("What is the weight of ticket T5003?").text.endswith(f" is {5003 % 7}.")
        reader = tables.TableReader(store, store.tables(), knowledge.Filters(), None)
        (reading,), _ = reader.read("What is the total weight for customer Marsh?", None)
        assert reading.run()[1].figure == total and len(reading.sample.ids) < 2100


def test_a_knowledge_base_without_tables_is_not_read(tmp_path, monkeypatch):
    monkeypatch.delattr(tables, "TableReader")
    with open_store(tmp_path, {"note.txt": "The total is twelve."}) as store:
        assert Chat(store).say("What is the total?") is None


def test_a_table_within_a_manual_leaves_other_questions_to_the_search(tmp_path):
    notes = "".join(f"## Part {n}\n\nThe office explains part {n} here.\n\n" for n in range(4))
    limits = "| Resource | Limit |\n|---|---|\n| Maximum boats per member | 2 |\n| Maximum guests | 6 |\n"
    with open_store(tmp_path, {"rules.md": f"# Rules\n\n{notes}## Quotas\n\n{limits}"}) as store:
        assert (
            Chat(store).say("What is the maximum number of guests aboard during a regatta weekend?") is None
        )
        assert "8" in Chat(store).say("What is the total Limit?").text
