"""Corpus files, saved in the ways that people save them."""

import csv
import datetime
import io
import json

import openpyxl
import pytest

import knowledge
from knowledge.readers.records import read_records

HEADER = ["id", "title", "date", "text"]
ROWS = [
    ["a", "Bridge", "2026-11-23", 'It shuts; the café, says “Zoë”, stays.\nSee "notes".'],
    ["b", "Otters", "2024-02-28", "Otters eat fish."],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", end)


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def with_dates(*dates):
    return [HEADER, *([*row[:2], date, row[3]] for row, date in zip(ROWS, dates, strict=True))]


CLEAN = delimited([HEADER, *ROWS])
VARIANTS = {
    "clean.csv": CLEAN,
    "semicolons.csv": delimited([HEADER, *ROWS], ";"),
    "hint.csv": "sep=|\n" + delimited([HEADER, *ROWS], "|"),
    "tabs.TSV": delimited([HEADER, *ROWS], "\t").encode("utf-16"),
    "windows.csv": delimited([HEADER, *ROWS], end="\r\n").encode("cp1252"),
    "mac.csv": delimited([HEADER, *ROWS], end="\r").encode("utf-8-sig"),
    "header-case.csv": delimited([["ID", " Title ", "Published At", "TEXT"], *ROWS]),
    "title-rows.csv": delimited(
        [["Export"], ["Made by", "Ann"], [], HEADER, ROWS[0], [""] * 4, HEADER, ROWS[1]]
    ),
    "dates.csv": delimited(with_dates("23.11.2026", "Feb 28, 2024")),
    "sheet.xlsx": workbook([["Export"], [], *with_dates(datetime.datetime(2026, 11, 23), 45350)]),
    "lines.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, OBJECTS)),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "array.jsonl": json.dumps(OBJECTS, indent=1),
    "envelope.json": json.dumps({"status": "ok", "articles": OBJECTS}),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_way_of_saving_gives_the_same_passages(library, name):
    report = library.ingest({name: VARIANTS[name]})
    assert not report.failures and not report.warnings
    assert [[one.doc_id, one.title, one.date, one.text] for one in library.passages()] == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-8-sig", "utf-8"])
def test_case_1_encodings(library, encoding):
    text = "© 2020 Acme. The sign says “closed”, and it’s true."
    library.ingest({"a.txt": text.encode(encoding)})
    assert library.texts() == [text]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_longer_than_the_sample_or_rich_in_symbols(library, encoding):
    library.ingest({"a.txt": ("北京。" * 200_000).encode(encoding), "b.txt": "2×1030 ██"})
    assert "".join(library.texts()) == "北京。" * 200_000 + "2×1030 ██"


def test_an_uncommon_encoding_asks_for_its_name_which_is_remembered(library):
    text = "名前,住所\n佐藤太郎,東京\n三木英子,大阪\n"
    assert "--encoding" in library.ingest({"a.csv": text.encode("cp932")}).failures[0].message
    library.ingest(encoding="cp932")
    assert not library.ingest({"a.csv": f"{text}高橋淳,名古屋\n".encode("cp932")}).failures
    assert library.search("名古屋")[0].text == "名前: 高橋淳; 住所: 名古屋."
    with pytest.raises(knowledge.UserError, match="not an encoding"):
        library.ingest(encoding="klingon")


def test_an_ambiguous_date_is_named_and_its_text_kept(library):
    library.write("a.csv", "date,text\n01/02/2024,Otters swim.\n")
    result = library.run("ingest", "docs")
    assert result.returncode == 3 and all(
        part in result.stderr for part in ("line 2", "01/02/2024", "--date-order")
    )
    assert library.passages()[0].date is None
    assert library.run("ingest", "docs", "--date-order", "dmy").returncode == 0
    assert library.passages()[0].date == "2024-02-01"


def test_a_bad_line_costs_only_itself(library):
    lines = b'{"text": "One."}\n{oops\n{"text": null}\n[1]\n{"text": "Two \\ud83d.", "score": NaN}\n'
    report = library.ingest({"a.jsonl": lines})
    assert [note.message[:6] for note in report.failures] == ["line 2", "line 3", "line 4"]
    assert [one.location for one in library.passages()] == ["line 1", "line 5"]
    assert library.ingest().failures == report.failures  # still said when the file is not read again


def test_a_stray_quote_or_separator_costs_no_other_row(library):
    path = library.write("a.csv", 'id,text\n1,"Open\n2,"Two\nlines"\n3,a,b\n4,"Hi" she said\n')
    rows = [(record.line, record.fields.get("text"), bool(record.error)) for record in read_records(path)]
    assert rows == [
        (2, '"Open', False),
        (3, "Two\nlines", False),
        (5, None, True),
        (6, '"Hi" she said', False),
    ]


def test_one_column_keeps_its_commas(library):
    path = library.write("a.csv", "My list\nQuestion\nWell, who?\nYes, but why?\n")
    assert [record.fields for record in read_records(path)] == [
        {"question": "Well, who?"},
        {"question": "Yes, but why?"},
    ]


def test_json_records_know_their_lines(library):
    path = library.write("a.json", '{"rows": [\n{"Text": "a"},\n\n{"text":\n"b"}, 3]}')
    assert [(record.line, record.fields) for record in read_records(path)] == [
        (2, {"text": "a"}),
        (4, {"text": "b"}),
        (5, {}),
    ]


def test_text_field(library):
    story = " ".join(["Otters swim."] * 20)
    path = library.write("a.jsonl", json.dumps({"story": story, "desk": "nature"}))
    assert "--text-field" in library.ingest().warnings[0].message
    assert library.texts() == [f"story: {story}; desk: nature."]
    library.ingest(text_field="Story")
    assert library.texts() == [story]
    report = knowledge.ingest([path], library.directory.with_name("other"), text_field="stroy")
    assert report.exit_status == 1 and "story, desk" in report.failures[0].message


def test_rows_read_as_facts(library):
    cups = [["Cups"], ["Team", "Wins"], ["Blues", 1], [], ["Rink", "Seats"], ["North", 2.5]]
    library.ingest(
        {"cars.csv": "Car,,Sale,\nModel,Body,Price,Stock\nT,saloon,900,4\n", "cups.xlsx": workbook(cups)}
    )
    facts = {passage.text: passage.location for passage in library.passages()}
    assert facts["Car Model: T; Car Body: saloon; Sale Price: 900; Sale Stock: 4."] == "line 3"
    assert facts["Team: Blues; Wins: 1."] == "Sheet row 3"
    assert facts["Rink: North; Seats: 2.5."] == "Sheet row 6"
