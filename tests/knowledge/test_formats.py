"""Documents of each format, made here."""

import io
import random
import zipfile

import pytest

from knowledge import readers


def archive(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, text in members.items():
            file.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    "kind", ["txt", "md", "csv", "json", "jsonl", "pdf", "docx", "pptx", "xlsx", "epub", "rss", "html"]
)
def test_case_2_random_bytes_are_named_and_stop_nothing(library, kind):
    files = {"a.txt": "Otters swim.", f"b.{kind}": random.Random(2).randbytes(4000), "c.txt": "Cows graze."}
    report = library.ingest(files)
    assert [note.source for note in report.failures] == [f"docs/b.{kind}"] and report.exit_status == 3
    assert library.texts() == ["Otters swim.", "Cows graze."]


def test_limits_and_encrypted_office_files_are_refused_unread(library):
    with library.write("huge.txt", "").open("wb") as file:
        file.truncate(readers.MAX_FILE_BYTES + 1)
    bomb = archive({"word/document.xml": b" " * (readers.MAX_MARKUP_BYTES + 1)})
    report = library.ingest({"bomb.docx": bomb, "locked.xlsx": b"\xd0\xcf\x11\xe0" + bytes(600)})
    bomb, huge, locked = (note.message for note in report.failures)
    assert "limit of 50 MB" in bomb and "limit of 200 MB" in huge and "encrypted" in locked
