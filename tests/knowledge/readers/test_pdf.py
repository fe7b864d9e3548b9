"""What is taken from a PDF's pages: its characters, marks, fields and properties, and what is left out."""

import ctypes
import io

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from knowledge.errors import UserError
from knowledge.readers import pdf as pdf_reader


def cited(library, quote):
    passage = library.search(quote)[0]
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


def test_powers_indices_and_footnote_marks(sheet):
    sheet.runs(700, "Each flask holds 10", ("6", 4), " spores in H", ("2", -2), "O, per m", ("2", 4), ".")
    sheet.runs(
        660, "A flask costs $40.", ("1", 4), " We ship 12", ("2", 4), " of them on the 1", ("st", 4), "."
    )
    sheet.runs(90, ("1", 4), " Without tax.")
    sheet.runs(76, ("2", 4), "In winter, fewer.")
    assert sheet.texts() == [
        "Each flask holds 10⁶ spores in H₂O, per m².",
        "A flask costs $40.[1] We ship 12[2] of them on the 1st.",
        "[1] Without tax.\n[2] In winter, fewer.",
    ]


def test_letters_of_the_symbol_font(sheet):
    sheet.runs(700, "Take 50 µg, at ≤ 30 Ω.")
    assert sheet.texts()[0].replace("μ", "µ").replace("\u2126", "Ω") == "Take 50 µg, at ≤ 30 Ω."


def test_symbols_that_word_maps_to_private_characters(sheet, make_pdf):
    mapping = "1 begincodespacerange <00> <FF> endcodespacerange 1 beginbfchar <7E> <F06D> endbfchar"
    stream = f"99 0 obj\n<< /Length {len(mapping)} >>\nstream\n{mapping}\nendstream\nendobj\nxref\n"
    content = make_pdf([["Take 50 ~g."]]).replace(b"/Encoding", b"/ToUnicode 99 0 R /Encoding")
    assert sheet.texts(content.replace(b"xref\n", stream.encode(), 1)) == ["Take 50 µg."]


def test_struck_text_goes_and_underlined_text_stays(sheet):
    sheet.lines(72, 700, "The toll is 15 18 pence.")
    left, right = (
        72 + sheet.stringWidth(text, "Helvetica", 10) for text in ("The toll is ", "The toll is 15")
    )
    sheet.line(left, 703, right, 703)
    sheet.line(72, 698.5, 110, 698.5)
    sheet.lines(72, 600, "Rainfall")
    sheet.line(60, 603, 500, 603)  # a chart's grid line
    assert sheet.texts() == ["The toll is 18 pence.", "Rainfall"]


def test_text_struck_by_an_annotation_goes(sheet):
    sheet.lines(72, 700, "Dogs are banned.")
    sheet.lines(72, 670, "Dogs are welcome.")
    file, saved = pypdfium2.PdfDocument(sheet.getpdfdata()), io.BytesIO()
    page = file[0]
    mark = pypdfium2.raw.FPDFPage_CreateAnnot(page, pypdfium2.raw.FPDF_ANNOT_STRIKEOUT)
    corners = pypdfium2.raw.FS_QUADPOINTSF(70, 710, 200, 710, 70, 697, 200, 697)
    pypdfium2.raw.FPDFAnnot_AppendAttachmentPoints(mark, ctypes.byref(corners))
    pypdfium2.raw.FPDFPage_CloseAnnot(mark)
    file.save(saved)
    assert sheet.texts(saved.getvalue()) == ["Dogs are welcome."]


def test_only_text_that_can_be_seen_is_kept(sheet):
    sheet.lines(72, 700, "Plain.")
    sheet.lines(72, 660, "Blacked out.")
    sheet.rect(60, 655, 200, 16, fill=1, stroke=0)
    sheet.rect(60, 615, 200, 16, fill=1, stroke=0)
    sheet.lines(-400, 500, "Off the page.")
    sheet.lines(72, 460, "Tiny.", size=0.4)
    sheet.lines(72, 420, "Highlighted.")
    sheet.setFillColorRGB(1, 1, 0, alpha=0.4)
    sheet.rect(60, 415, 200, 16, fill=1, stroke=0)
    sheet.setFillColorRGB(1, 1, 1, alpha=1)
    sheet.lines(72, 620, "White on black.")
    sheet.lines(72, 580, "White on white.")
    sheet.setFillGray(0.8)
    sheet.drawString(72, 540, "Invisible.", mode=3)
    sheet.rotate(45)
    sheet.lines(400, 100, "DRAFT", size=60)
    assert sheet.texts() == ["Plain.", "White on black.", "Highlighted."]


def test_the_invisible_text_of_a_scan_is_kept(sheet):
    sheet.drawImage(ImageReader(Image.new("L", (8, 8), 240)), 0, 0, 595, 842)
    sheet.setFont("Courier", 10)
    sheet.drawString(72, 700, "The weir was mended in spring.", mode=3)
    assert sheet.texts() == ["The weir was mended in spring."] and not sheet.reading.warnings


@pytest.mark.parametrize(("drawn", "shown"), [(90, 90), (180, 180), (270, 270), (90, 0), (0, 90)])
def test_rotated_pages(sheet, drawn, shown):
    sheet.translate(300, 400)
    sheet.rotate(drawn)
    sheet.lines(-100, 50, "The lock keeper opens the", "gates at six and shuts them", "again at dusk.")
    file, saved = pypdfium2.PdfDocument(sheet.getpdfdata()), io.BytesIO()
    file[0].set_rotation(shown)
    file.save(saved)
    assert sheet.texts(saved.getvalue()) == [
        "The lock keeper opens the gates at six and shuts them again at dusk."
    ]


def test_form_fields_stand_by_their_labels(sheet):
    for y, label in ((700, "Owner:"), (660, "Berth:"), (620, "PIN:")):
        sheet.lines(72, y, label)
    sheet.acroForm.textfield("Ines Varga", name="a", x=200, y=694, height=20)
    sheet.acroForm.choice(
        "n", name="b", x=200, y=654, height=20, options=[("North quay", "n"), ("South", "s")]
    )
    sheet.acroForm.textfield("9911", name="c", x=200, y=614, height=20, fieldFlags="password")
    for y, label, checked in ((580, "Water", True), (560, "Power", False)):
        sheet.acroForm.checkbox(checked, name=label, x=72, y=y - 2, size=12)
        sheet.lines(90, y, label)
    assert sheet.texts() == ["Owner: Ines Varga", "Berth: North quay", "PIN:", "- [x] Water\n- [ ] Power"]


@pytest.mark.parametrize(
    ("title", "opening", "author", "date"),
    [
        ("Minutes, 4 May 2021", "Revised 9 June 2022", "Ida", "2021-05-04"),
        ("Minutes", "Revised June 9th, 2022", "Ida", "2022-06-09"),
        ("Accounts 2019", "All is well.", "", "2019"),
        ("Minutes", "The hall was first opened to the public on 9 June 1922.", "Ida", "2023-07-08"),
        ("Minutes", "Date of birth: 9 June 1962", "", None),
        ("Minutes", "01/02/2024", "", None),
    ],
)
def test_a_date_that_is_shown_counts_before_the_stamp(sheet, title, opening, author, date):
    sheet.setTitle(title)
    sheet.setAuthor(author)
    sheet.lines(72, 700, opening)
    document = sheet.document(sheet.getpdfdata().replace(b"D:20000101", b"D:20230708"))
    assert (document.title, document.date) == (title, date)
    assert document.metadata == {"pages": "1"} | ({"author": author} if author else {})


def test_what_is_not_read_is_named(sheet):
    sheet.lines(72, 700, "See the attached list.")
    file, saved = pypdfium2.PdfDocument(sheet.getpdfdata()), io.BytesIO()
    file.new_attachment("list.csv").set_data(b"a,b")
    file.save(saved)
    sheet.document(saved.getvalue())
    assert sheet.reading.warnings == ["has attachments that were not read: list.csv"]


@pytest.mark.parametrize("limit", ["MAX_PAGES", "MAX_LINES"])
def test_limits(sheet, make_pdf, monkeypatch, limit):
    monkeypatch.setattr(pdf_reader, limit, 2)
    with pytest.raises(UserError, match="limit.*split it"):
        sheet.document(make_pdf([["One."], ["Two."], ["Three."]]))
