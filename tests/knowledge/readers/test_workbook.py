"""Excel workbooks, as Excel would show them."""

import datetime
import pickle

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from knowledge.cells import parse_number
from knowledge.readers.office.number_formats import shown_number
from knowledge.readers.records import read_records
from knowledge.rounding import exact_number
from tests.knowledge.readers.office_files import Read, rewritten, saved, strict

EPOCH = datetime.datetime(1899, 12, 30)


def sheet_of(*rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


@pytest.fixture
def read(tmp_path):
    return lambda sheet, change=bytes: Read(tmp_path / "a.xlsx", change(saved(sheet.parent)))


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.07, "0%_)", "7%"),
        (7, r"0\%", "7%"),
        (7, '0.0" %"', "7.0 %"),
        (-0.256, "0.0%;(0.0%)", "(25.6%)"),
        (2480.5, '"£"#,##0.00', "£2,480.50"),
        (2480.5, r"#,##0.00\ [$€-40C]", "2,480.50 €"),
        (-3, "[$CHF] 0", "-CHF 3"),
        (-5, r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)', "$(5.00)"),
        (-5, "0;[Red]0", "-5"),
        (0, '0;-0;"nil"', "nil"),
        (501, "00000", "00501"),
        (2025550143, "[<=9999999]###-####;(###) ###-####", "(202) 555-0143"),
        (42, '"INV-"0000', "INV-0042"),
        (2.675, "0.00", "2.68"),
        (1_250_000, '#,##0.0,,"M"', "1.3M"),
        (2.5, 'General" kg"', "2.5 kg"),
        (3, '0 "days"', "3 days"),
        (1.75, "# ?/?", "1 3/4"),
        (0.00012345, "0.00E+00", "1.23E-04"),
        (9, ";;;", ""),
        (45350, "d/m/yy", "2024-02-28"),
        (45350, "[$-409]mmm-yy;@", "2024-02"),
        (45350, "dddd", "Wednesday"),
        (45350.75, "dd.mm.yyyy hh:mm", "2024-02-28 18:00"),
        (0.395833333333, "h:mm AM/PM", "09:30"),
        (1.5, "[h]:mm", "36:00"),
        (1e9, "yyyy-mm-dd", "1000000000"),
    ],
)
def test_number_formats(value, code, shown):
    assert shown_number(value, code, EPOCH) == shown


def test_a_rounded_cell_still_gives_its_whole_number():
    cells = [
        shown_number(*pair, EPOCH) for pair in ((10 / 3, "£0.00"), (0.12345, "0%"), (1_250_400, "#,##0,"))
    ]
    numbers = [exact_number(cell, parse_number(cell)) for cell in pickle.loads(pickle.dumps(cells))]
    assert cells == ["£3.33", "12%", "1,250"] and numbers == pytest.approx([10 / 3, 12.345, 1250])


@pytest.mark.parametrize("save_as", [bytes, strict])
@pytest.mark.parametrize("epoch", [EPOCH, datetime.datetime(1904, 1, 1)])
def test_cells_of_each_kind(read, save_as, epoch):
    area = CellRichText(
        "10", TextBlock(InlineFont(vertAlign="superscript"), "3"), TextBlock(InlineFont(strike=True), " or 5")
    )
    sheet = sheet_of(
        ["Lot", "Sold", "Price", "Area", "Paid"], ["Elm", datetime.date(2025, 3, 9), 1200, area, True]
    )
    sheet["C2"].number_format, sheet.parent.epoch = "$#,##0", epoch
    assert read(sheet, save_as).texts == ["Lot: Elm; Sold: 2025-03-09; Price: $1,200; Area: 10³; Paid: TRUE."]


@pytest.mark.parametrize("placeholder", ["<v></v>", "<v>0</v>"])
def test_formulas_that_were_never_calculated_are_worked_out_or_named(read, placeholder):
    sheet = sheet_of(
        ["Item", "Count", "Lost", "Cost"], ["Rope", 3, 0, "=B2*7"], ["Sail", 1, 0, "=MYMACRO(B3)"]
    )
    found = read(
        sheet,
        lambda file: rewritten(
            file, lambda xml: xml.replace("<v></v>", placeholder).replace("<v/>", placeholder)
        ),
    )
    assert found.texts == ["Item: Rope; Count: 3; Lost: 0; Cost: 21.", "Item: Sail; Count: 1; Lost: 0."]
    assert "formulas without values (1, from Sheet row 3)" in found.notes


def test_a_circular_formula_is_named(read):
    found = read(sheet_of(["Item", "Cost"], ["Rope", "=B2+1"], ["Sail", 4]))
    assert found.texts == ["Item: Rope.", "Item: Sail; Cost: 4."] and "Sheet row 2" in found.notes


def test_hidden_and_struck_cells_are_left_out_and_named_but_a_batch_keeps_them(read, tmp_path):
    sheet = sheet_of(
        ["Item", "Margin", "Cost"], *([name, 9, n] for n, name in enumerate(["Oar", "Old", "Cut", "Fid"]))
    )
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
    sheet["A4"].font = sheet["C4"].font = Font(strike=True)
    sheet.row_dimensions.group(5, 5, hidden=True)
    sheet.parent.create_sheet("Scratch").sheet_state = "hidden"
    found = read(sheet)
    assert found.texts == ["Item: Oar; Cost: 0.", "Item: Fid; Cost: 3."]
    assert (
        found.notes == "was read without 1 hidden row, 2 struck-out phrases, 1 hidden column, 1 hidden sheet"
    )
    assert [record.fields["item"] for record in read_records(tmp_path / "a.xlsx")] == [
        "Oar",
        "Old",
        "Cut",
        "Fid",
    ]


def test_rows_that_a_filter_hides_are_still_in_the_table(read):
    sheet = sheet_of(["Item", "Cost"], ["Oar", 1], ["Fid", 2])
    sheet.auto_filter.ref, sheet.row_dimensions[3].hidden = "A1:B3", True
    assert len(read(sheet).texts) == 1  # buttons alone filter nothing
    sheet.auto_filter.add_filter_column(0, ["Oar"])
    assert len(read(sheet).texts) == 2


def test_merged_titles_headers_and_cells(read):
    sheet = sheet_of(
        ["Harvest"],
        ["Farm", "Field", "Oats"],
        [None, None, 2024, 2025],
        ["Holm", "A", 5, 6],
        [None, "B", 7, 8],
        ["Fallow"],
    )
    for area in ("A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5", "A6:D6"):
        sheet.merge_cells(area)
    assert read(sheet).kinds == [
        ("paragraph", "Harvest"),
        ("row", "Farm: Holm; Field: A; Oats 2024: 5; Oats 2025: 6."),
        ("row", "Farm: Holm; Field: B; Oats 2024: 7; Oats 2025: 8."),
        ("paragraph", "Fallow"),
    ]
