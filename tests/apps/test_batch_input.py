import json

import openpyxl
import pytest

from knowledge import UserError
from pipeline.apps.batch.rows import BatchInput
from pipeline.conversation import Turn

FIRST, SECOND = "Who runs the café, and when?", "What do otters eat?"
OBJECTS = [{"ID": "a", "Question": FIRST}, {"ID": "b", "Question": SECOND}]
JSON_LINES = "".join(json.dumps(item, ensure_ascii=False) + "\r\n\r\n" for item in OBJECTS)
SAVED_AS = {
    "clean.csv": f'id,question\na,"{FIRST}"\nb,{SECOND}\n'.encode(),
    "european.CSV": f"Quiz night;\r\n;\r\n ID ;Question\r\na;{FIRST}\r\n;\r\nb;{SECOND}\r\n".encode("cp1252"),
    "hinted.csv": f"sep=|\nid|QUERY|notes\na|{FIRST}|\nb|{SECOND}|x".encode("utf-8-sig"),
    "one column.csv": f"Questions\r{FIRST}\r{SECOND}\r".encode(),
    "tabs.tsv": f"question\tid\n{FIRST}\ta\n{SECOND}\tb\n".encode(),
    "excel unicode.txt": f"id\tquestion\r\na\t{FIRST}\r\nb\t{SECOND}\r\n".encode("utf-16"),
    "lines.txt": f"{FIRST}\r\n\r\n  {SECOND}  ".encode("utf-16"),
    "pasted.txt": f"\x1b[32m{FIRST}\x1b[0m\n{SECOND}\n".replace(" ", "\xa0").encode(),
    "headed lines.txt": f"Question\n{FIRST}\n{SECOND}\n".encode(),
    "powershell.jsonl": JSON_LINES.encode("utf-16"),
    "notepad.jsonl.txt": JSON_LINES.encode("utf-8-sig"),
    "array.json": json.dumps(OBJECTS, indent=2).encode(),
    "strings.json": json.dumps([FIRST, SECOND]).encode(),
}


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(BatchInput(tmp_path / name, **options))


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_way_of_saving_gives_the_same_questions(tmp_path, name):
    rows = read(tmp_path, name, SAVED_AS[name])
    assert [(row.message, row.error) for row in rows] == [(FIRST, None), (SECOND, None)]
    assert [row.id for row in rows] in (["a", "b"], [1, 2])


def test_a_workbook_is_read_from_the_sheets_that_hold_questions(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet()
    for cells in (["id", "question"], [7, FIRST]):
        sheet.append(cells)
    workbook.save(tmp_path / "quiz.xlsx")
    assert [(row.id, row.message) for row in BatchInput(tmp_path / "quiz.xlsx")] == [("7", FIRST)]


def test_cells_may_hold_a_transcript_and_knowledge(tmp_path):
    said = [("user", "Otters?"), ("assistant", "Fish."), ("user", "Why?")]
    messages = json.dumps([{"role": role, "content": text} for role, text in said])
    first, second = read(tmp_path, "rows.tsv", f'messages\tknowledge\n{messages}\t["A.", "B."]\nHi\t[1] C.\n')
    assert (first.conversation.turns, first.message) == ([Turn("Otters?", "Fish.")], "Why?")
    assert (first.knowledge, second.knowledge) == (["A.", "B."], ["[1] C."])


def test_an_unknown_column_is_named_not_guessed(tmp_path):
    table = f"nr,Frage\n1,{SECOND}\n"
    with pytest.raises(UserError, match='rows.csv: .*"nr, Frage".*--question-field'):
        read(tmp_path, "rows.csv", table)
    assert read(tmp_path, "rows.csv", table, question_field="FRAGE")[0].message == SECOND


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[1]", "not a JSON object"),
        ('{"question": " ", "id": NaN}', "no question"),
        ('{"question": 7}', "must be text"),
        ('{"messages": "[{cut"}', "JSON list"),
        ('{"messages": []}', "last message"),
        ('{"question": "Why?", "knowledge": [1]}', "list of texts"),
    ],
)
def test_a_bad_row_names_its_cause(tmp_path, line, cause):
    [row] = read(tmp_path, "rows.jsonl", f"\n{line}")
    assert (row.id, row.line) == (1, 2)
    assert cause in row.error


@pytest.mark.parametrize("row", [{"question": "\x1b[0m"}, {"messages": [{"role": "user", "content": " "}]}])
def test_a_blank_last_message_is_an_error(tmp_path, row):
    (blank,) = read(tmp_path, "rows.jsonl", json.dumps(row).encode())
    assert "no text" in blank.error
