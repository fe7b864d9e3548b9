import random

import pytest

from knowledge.cells import (
    ColumnType,
    cell_value,
    column_types,
    is_total_row,
    number_affixes,
    parse_cell_date,
    parse_number,
)


def type_of(*cells):
    return column_types([[cell] for cell in cells], 1)[0]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1.234,50 €", 1234.5),
        ("(300)", -300),
        ("($1,300.25)", -1300.25),
        ("12%", 12),
        ("4.2bn", 4.2e9),
        ("£1,200", 1200),
        ("-£3.5m", -3.5e6),
        ("5m", 5),
        ("12 kg", 12),
        ("1 234 567,8", 1234567.8),
        ("CHF 1'250.-", 1250),
        ("12,34,567", 1234567),
        ("−7", -7),
        ("1e3", 1000),
        ("2.5 million", 2.5e6),
        ("45-", -45),
        ("310 (est.)", 310),
    ],
)
def test_numbers_are_read_as_people_type_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    "text",
    ["", "n/a", "inf", "nan", "A12", "3-1", "1.2.3", "12 March", "2024-01-05", "1_000", "10:30", "1e999"],
)
def test_other_cells_are_not_numbers(text):
    assert parse_number(text) is None


def test_any_amount_survives_either_way_of_writing_it():
    generator = random.Random(0)
    amounts = [round(generator.uniform(-1, 1) * 10 ** generator.randint(0, 9), 2) for _ in range(300)]
    english = [f"{amount:,.2f}" for amount in amounts]
    german = [text.translate(str.maketrans(",.", ".,")) + " €" for text in english]
    for cells in english, german:
        column = type_of(*cells)
        assert [cell_value(cell, column) for cell in cells] == amounts


def test_a_column_settles_its_own_decimal_mark():
    assert cell_value("1.200", type_of("1.200", "3,5")) == 1200
    assert cell_value("1.200", type_of("1.200", "3.5")) == 1.2
    assert type_of("1,200", "3,400") == ColumnType("number")
    assert type_of("1.200 €", "3.400 €") == ColumnType("number", decimal_comma=True, ambiguous=True)


def test_a_doubtful_column_follows_its_neighbour():
    amounts, _, due, _ = column_types([["1.200", "0,5", "01/02/2024", "01/25/2024"]], 4)
    assert cell_value("1.200", amounts) == 1200
    assert (cell_value("01/02/2024", due), due.ambiguous) == ("2024-01-02", False)


@pytest.mark.parametrize(
    "text", ["2024-03-05", "2024-03-05 10:00:00", "5 March 2024", "Tue, Mar 5, 2024", "5.3.2024", "05-Mar-24"]
)
def test_dates_are_read(text):
    assert parse_cell_date(text) == "2024-03-05"


def test_the_order_of_day_and_month_is_never_guessed_silently():
    assert type_of("01/02/2024", "03/04/2024").ambiguous
    assert type_of("01/02/2024", "13/04/2024") == ColumnType("date", day_first=True)
    assert type_of("01/02/2024", "04/13/2024") == ColumnType("date", day_first=False)


def test_codes_and_addresses_are_text():
    assert type_of("01234", "90210").kind == "text"
    assert type_of("1 Ash", "2 Birch", "3 Cedar", "4 Elm", "5 Fir").kind == "text"
    assert type_of("12", "pending", "", "n/a", "7").kind == "number"


def test_units_are_kept_for_the_reply():
    assert [number_affixes(cell) for cell in ("£5m", "3 kg", "4%")] == [("£", ""), ("", " kg"), ("", "%")]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Total", "", "288"], True),
        (["", "Grand total:", "£1,200"], True),
        (["North", "Subtotal", "12"], True),
        (["North total", "", "12"], True),
        (["Total Recall", "1990", "113"], False),
        (["Total", "France", "200"], False),
        (["Summer", "", "12"], False),
    ],
)
def test_rows_of_totals_are_recognised(cells, expected):
    assert is_total_row(cells) is expected
