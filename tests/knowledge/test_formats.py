"""Documents of each format, made here."""

import io
import random
import zipfile

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from knowledge import readers

ARTICLE = " ".join(f"Engineers found crack number {n} in the harbour bridge this week." for n in range(12))


def saved(document):
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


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


def test_markdown_html_goes_on_after_a_blank_line_and_code_stays_code(library):
    table = (
        "<table>\n  <tr>\n    <td>\n\n      Set <code>layout</code> first.\n\n    </td>\n  </tr>\n\n</table>"
    )
    library.ingest({"a.md": f"{table}\n\nWrite:\n\n    <b>bold</b>\n"})
    assert library.passages()[0].text.split() == ["Set", "layout", "first.", "Write:", "<b>bold</b>"]


def test_markdown(library):
    text = (
        "---\ntitle: 'Rules: all'\ndate: 2024-02-28 10:00 +0100\nauthor: ann\n---\n# Site\n## Gates\n"
        "The **gate** [code](http://x.example)\nis `4417`. Use List<String>.\n\n- one\n- two\n\n"
        "```\n---\n# not a heading\n```\n"
        "## Fees\n| Who | Fee |\n|--|--|\n| Ann | $10 |\n| Bo | $20 |\n## Empty\n"
    )
    library.ingest({"a.md": text})
    gates, fees, empty = library.passages()
    assert (gates.title, gates.date, gates.heading, empty.text) == (
        "Rules: all",
        "2024-02-28",
        "Site > Gates",
        "Empty",
    )
    assert (
        gates.text.startswith("The gate code\nis 4417. Use List<String>.") and fees.heading == "Site > Fees"
    )
    quotes = "is 4417", "- two", "# not a heading", "Who: Bo; Fee: $20."
    assert [cited(library, quote)[1] for quote in quotes] == ["line 9", "line 12", "line 16", "line 22"]


def test_restructured_text(library):
    text = (
        "=====\nGuide\n=====\n\n.. _gates:\n\nGates\n-----\n\nCall ``open`` or :func:`close`.\n\n"
        "===  ===\nWho  Fee\n===  ===\nAnn  10\n===  ===\n\n"
        "+-----+------+\n| Day | Note |\n+=====+======+\n| Mon | shut |\n|     | late |\n+-----+------+\n"
    )
    library.ingest({"a.rst": text})
    (passage,) = library.passages()
    assert (passage.title, passage.heading) == ("Guide", "Guide > Gates")
    quotes = "Call open or close.", "Who: Ann; Fee: 10.", "Day: Mon; Note: shut late."
    assert [cited(library, quote)[1] for quote in quotes] == ["line 10", "line 15", "line 21"]


def test_docx(library):
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Fees", 1)
    paragraph = document.add_paragraph("The fee is ")
    for change, tag, text in (("del", "delText", "$10"), ("ins", "t", "$20.")):
        paragraph._p.append(
            parse_xml(f"<w:{change} {nsdecls('w')}><w:r><w:{tag}>{text}</w:{tag}></w:r></w:{change}>")
        )
    table = document.add_table(3, 2)
    table.cell(1, 0).merge(table.cell(2, 0))
    for place, text in {(0, 0): "Site", (0, 1): "Gate", (1, 0): "North", (1, 1): "7", (2, 1): "9"}.items():
        table.cell(*place).text = text
    library.ingest({"a.docx": saved(document)})
    (passage,) = library.passages()
    assert (passage.title, passage.heading, passage.location) == ("Handbook", "Handbook > Fees", "§ Fees")
    assert passage.text.split("\n\n") == ["The fee is $20.", "Site: North; Gate: 7.", "Site: North; Gate: 9."]


def test_pptx(library):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = "Plans"
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Budget"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Costs rose."
    slide.notes_slide.notes_text_frame.text = "Say sorry."
    library.ingest({"a.pptx": saved(deck)})
    assert [(one.title, one.location, one.heading, one.text) for one in library.passages()] == [
        ("Plans", "slide 1", "Plans", "Plans"),
        ("Plans", "slide 2", "Budget", "Costs rose.\n\nSay sorry."),
    ]


def test_epub_follows_the_spine(library):
    chapter = "<html xmlns='http://www.w3.org/1999/xhtml'><head><title/></head><body><h1>{}</h1><p>{}</p></body></html>"
    members = {
        "META-INF/container.xml": "<container><rootfile full-path='b/book.opf'/></container>",
        "b/book.opf": "<package><title>Tale</title><date>2001-05-06</date><item id='a' href='a.xhtml'/>"
        "<item id='z' href='z%201.xhtml'/><itemref idref='z'/><itemref idref='a'/></package>",
        "b/a.xhtml": chapter.format("End", "It <i>ends</i>."),
        "b/z 1.xhtml": chapter.format("Start", "Zoë&nbsp;begins."),
    }
    library.ingest({"a.epub": archive(members)})
    assert [(one.title, one.date, one.heading, one.text) for one in library.passages()] == [
        ("Tale", "2001-05-06", "Start", "Zoë begins."),
        ("Tale", "2001-05-06", "End", "It ends."),
    ]


@pytest.mark.parametrize("article", [ARTICLE, "Otters swim."])
def test_html_keeps_the_article_alone(library, article):
    page = (
        "<html><head><title>Bridge</title><meta property='article:published_time' content='2026-11-03'>"
        "<script>track()</script></head><body><nav><a href='/'>Home</a></nav>"
        f"<article><h1>Bridge</h1><p>{article}</p><table><tr><th>Opened</th><td>1932</td></tr>"
        "<tr><th>Length</th><td>90 m</td></tr></table></article><footer>Cookie policy</footer></body></html>"
    )
    library.ingest({"a.html": page})
    (passage,) = library.passages()
    assert (passage.title, passage.date) == ("Bridge", "2026-11-03")
    assert passage.text.split("\n\n") == [article, "Opened: 1932.", "Length: 90 m."]


@pytest.mark.parametrize("saved_as", ["cp1251", "utf-8"])
def test_html_in_its_declared_encoding_or_saved_again(library, saved_as):
    library.ingest({"a.html": '<meta charset="windows-1251"><p>Мост закрыт.</p>'.encode(saved_as)})
    assert library.texts() == ["Мост закрыт."]


def test_html_manuals_keep_every_section(library):
    names = ["setup", "usage", "limits", "tuning", "related-errors"]
    sections = "".join(
        f"<section id='{name}'><h2>{name}</h2><p>{name}: {ARTICLE}</p></section>" for name in names
    )
    library.ingest({"a.html": f"<div>Sign in</div><main>{sections}</main>"})
    assert [passage.heading for passage in library.passages()] == names


def test_atom_named_xml_is_read_and_other_xml_is_merely_unsupported(library):
    atom = (
        "<feed xmlns='http://www.w3.org/2005/Atom'><entry><id>tag:1</id><title>A &lt; B</title>"
        "<updated>2020-01-19T05:00:00Z</updated>"
        "<content type='html'>&lt;li>Otters swim.&lt;/li></content></entry></feed>"
    )
    report = library.ingest({"a.xml": atom, "pom.xml": "<project/>"})
    assert (report.exit_status, report.unsupported) == (0, {".xml": 1})
    assert [(one.doc_id, one.title, one.date, one.text) for one in library.passages()] == [
        ("tag:1", "A < B", "2020-01-19", "Otters swim.")
    ]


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
