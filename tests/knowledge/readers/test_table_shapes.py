"""Tables as people lay them out, which every format reads through the same code."""

import json

import pytest

from knowledge.readers.tables import Cell, on_grid
from tests.knowledge.readers.office_files import Read

SHAPES = {
    "no header": ("Oar,4,2025-01-02\nFid,6,2025-01-09", ["Oar; 4; 2025-01-02.", "Fid; 6; 2025-01-09."]),
    "no header, two columns": ("Oar,£4\nFid,£6", ["Oar: £4.", "Fid: £6."]),
    "years name columns": ("Farm,2024,2025\nHolm,1999,2010", ["Farm: Holm; 2024: 1999; 2025: 2010."]),
    "sizes name columns": ("Item,10,20\nBolt,4,5", ["Item: Bolt; 10: 4; 20: 5."]),
    "words alone": (
        "Bird,Song\nWren,trill\nOwl,hoot",
        ["Bird: Wren; Song: trill.", "Bird: Owl; Song: hoot."],
    ),
    "names and values": (
        "Boat,Sea Pink\nOwner,Ida Rowe\nLength,9 m",
        ["Boat: Sea Pink.", "Owner: Ida Rowe.", "Length: 9 m."],
    ),
    "names with colons": ("Hull:,oak\nMast:,pine", ["Hull: oak.", "Mast: pine."]),
    "names under a header": ("Field,Value\nOwner,Ida", ["Field: Owner; Value: Ida."]),
    "groups": (
        ",Oats,,Rye,\nFarm,Sown,Cut,Sown,Cut\nHolm,1,2,3,4",
        ["Farm: Holm; Oats Sown: 1; Oats Cut: 2; Rye Sown: 3; Rye Cut: 4."],
    ),
    "preamble": (
        "Made by,Ida\nBoat,Pier,Fee\nPink,East,4\nTern,West,5",
        ["Made by; Ida", "Boat: Pink; Pier: East; Fee: 4.", "Boat: Tern; Pier: West; Fee: 5."],
    ),
    "a gap": ("Boat,Fee\nPink,4\n\nTern,n/a", ["Boat: Pink; Fee: 4.", "Boat: Tern; Fee: n/a."]),
    "two tables": (
        "Boat,Fee\nPink,4\n\nPier,Depth,Length\nEast,2,30",
        ["Boat: Pink; Fee: 4.", "Pier: East; Depth: 2; Length: 30."],
    ),
    "sentences": (
        "Boats are hauled out in November.\nMasts stay up.",
        ["Boats are hauled out in November.", "Masts stay up."],
    ),
    "units": ("Boat,Length,Fee\n,(m),£\nSea\xa0Pink,9,4", ["Boat: Sea Pink; Length (m): 9; Fee £: 4."]),
    "header alone": ("Boat,Fee", ["Boat; Fee"]),
    "a cell too many": ("Boat,Fee\nPink,4,late", ["Boat: Pink; Fee: 4; late."]),
    "stray quote": (
        'Part,Size\nHose,"long\nClip,small\nRule,6"',
        ['Part: Hose; Size: "long.', "Part: Clip; Size: small.", 'Part: Rule; Size: 6".'],
    ),
    "stray quote beside good ones": (
        'Part,Size\n"Hose, red","long\nClip,small',
        ['Part: Hose, red; Size: "long.', "Part: Clip; Size: small."],
    ),
    "lines of an address": (
        'Name,Address\nIda,"Mill Lane\nHolm, Kent"',
        ["Name: Ida; Address: Mill Lane Holm, Kent."],
    ),
    "stray quote among tabs": (
        'Part\tSize\n"Hose\tlong\nClip\tso-called small"',
        ['Part: "Hose; Size: long.', 'Part: Clip; Size: so-called small".'],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(tmp_path, shape):
    content, texts = SHAPES[shape]
    read = Read(tmp_path / "a.csv", content)
    assert read.texts == texts
    assert all(len(block.cells) == len(block.table.columns) for block in read.blocks if block.table)


def test_a_header_that_returns_opens_a_table_only_under_a_new_title(tmp_path):
    parts = [
        f"{title}\nBoat,Fee\nPink,{fee}\n" for title, fee in (("Spring", 1), ("Page 2", 2), ("Autumn", 3))
    ]
    rows = [block for block in Read(tmp_path / "a.csv", "\n".join(parts)).blocks if block.table]
    assert [row.table.name for row in rows] == ["Spring", "Spring", "Autumn"] and rows[0].table is rows[
        1
    ].table


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_dated_rows_are_documents_of_one_table(tmp_path, name):
    rows = [
        {"Date": f"2025-03-0{n}", "Notes": "Rope and tar for the autumn refit of both ferries", "Cost": n}
        for n in (1, 2)
    ]
    lines = (
        map(json.dumps, rows)
        if name == "a.jsonl"
        else (",".join(map(str, row)) for row in (rows[0], *map(dict.values, rows)))
    )
    read = Read(tmp_path / name, "\n".join(lines))
    first, second = read.blocks
    assert [document.date for document in read.documents] == ["2025-03-01", "2025-03-02"]
    assert (
        first.table is second.table
        and first.table.columns == ("Date", "Notes", "Cost")
        and second.cells[2] == "2"
    )


def test_a_ledger_with_a_text_column_and_unclear_dates_is_still_a_table(tmp_path):
    read = Read(
        tmp_path / "a.csv", "Date,Text,Amount\n01/02/2025,Paid to the chandler for rope and tar and nails,40"
    )
    assert read.blocks[0].cells[::2] == ["01/02/2025", "40"] and "--date-order" in read.notes


def test_nested_json_fields_are_columns(tmp_path):
    read = Read(tmp_path / "a.json", json.dumps([{"name": "Ida"}, {"name": "Bo", "home": {"town": "Holm"}}]))
    assert read.blocks[0].table.columns == ("name", "home town")
    assert [block.cells for block in read.blocks] == [["Ida", ""], ["Bo", "Holm"]]


def test_every_list_in_a_json_object_is_a_table_and_its_other_fields_are_kept(tmp_path):
    club = {"name": "Holm", "boats": [{"hull": "oak"}], "piers": [{"depth": 2}, {"depth": 3}]}
    read = Read(tmp_path / "a.json", json.dumps(club, indent=1))
    assert [(block.heading, block.location, block.text) for block in read.blocks] == [
        ("boats", "line 4", "hull: oak."),
        ("piers", "line 9", "depth: 2."),
        ("piers", "line 12", "depth: 3."),
        ("", "line 1", "name: Holm."),
    ]
    keyed = Read(tmp_path / "a.json", json.dumps({"oak": {"age": 90}, "elm": {"age": 40}}))
    assert keyed.texts == ["key: oak; age: 90.", "key: elm; age: 40."]


def test_spans_fill_the_grid():
    rows = [[Cell("a", down=2), Cell("b"), Cell("c", 2, 2)], [Cell("d")], [Cell("e")]]
    assert list(on_grid(rows)) == [["a", "b", "c", "c"], ["a", "d", "c", "c"], ["e"]]
