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


def cited(library, quote):
    """The source and location that a quote would be given."""
    (passage,) = [passage for passage in library.passages() if quote in passage.text]
    return passage.source, passage.location_at(passage.text.index(quote))


def test_cases_3_11_pages_and_lines(library, make_pdf):
    pdf = make_pdf([["Welcome."], ["Nothing here."], ["The gate code is 4417."]])
    library.ingest({"REPORT.PDF": pdf, "a.txt": "First line.\r\n\r\nA wrapped\r\nline. Otters swim."})
    assert cited(library, "The gate code is 4417.") == ("docs/REPORT.PDF", "p.3")
    assert cited(library, "Otters swim.") == ("docs/a.txt", "line 4")


def test_case_4_scanned_and_encrypted_pdfs(library, make_pdf):
    library.write("mixed.pdf", make_pdf([["Otters swim."], []]))
    library.write("scan.pdf", make_pdf([[]]))
    library.write("locked.pdf", make_pdf([["Secret."]], encrypted=True))
    result = library.run("ingest", "docs")
    assert result.returncode == 3 and library.texts() == ["Otters swim."]
    for message in ("mixed.pdf: page 2 has no text", "locked.pdf: is encrypted", "scan.pdf: has no text"):
        assert message in result.stderr


def test_case_5_ligatures_and_broken_words(library, make_pdf):
    lines = ["Free o¤ce parking is permit-", "ted for well-known guests, and for well-", "known staff."]
    library.ingest({"a.pdf": make_pdf([lines]), "b.txt": "The oﬃce is shut."})
    first, second = library.search("office permitted")
    assert first.text == "Free office parking is permitted for well-known guests, and for well-known staff."
    assert second.source == "docs/b.txt"


def test_running_headers_go_and_repeated_body_text_stays(library, make_pdf):
    pages = [
        [(750, "Acme Annual Report"), (700, f"Invoice {1000 + n}"), "Same words.", (30, f"Page {n} of 3")]
        for n in (1, 2, 3)
    ]
    library.ingest({"a.pdf": make_pdf(pages)})
    assert [" ".join(text.split()) for text in library.texts()] == [
        f"Invoice {n} Same words." for n in (1001, 1002, 1003)
    ]


def test_a_chapter_name_at_the_edge_is_a_running_header(library, make_pdf):
    library.ingest({"a.pdf": make_pdf([[(760, f"Chapter {'ABCD'[n // 3]}"), "Body."] for n in range(12)])})
    assert library.texts() == ["Body."] * 12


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
