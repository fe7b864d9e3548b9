"""Word files, as Word would show them."""

import docx
import pytest

from knowledge import UserError
from tests.knowledge.readers.office_files import Read, saved, strict, word_file


@pytest.fixture
def read(tmp_path):
    return lambda body, **parts: Read(tmp_path / "a.docx", word_file(body, **parts))


def run(text, style=""):
    return f"<w:r><w:rPr>{style}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*runs, style=""):
    return f"<w:p><w:pPr>{style}</w:pPr>{''.join(one if one[:1] == '<' else run(one) for one in runs)}</w:p>"


def value(name, text):
    return f'<w:{name} w:val="{text}"/>'


def style(name, content=""):
    return f'<w:style w:styleId="{name}">{value("name", name)}{content}</w:style>'


def item(text, list_id, depth=0, extra=""):
    return paragraph(text, style=f"<w:numPr>{value('ilvl', depth)}{value('numId', list_id)}</w:numPr>{extra}")


def definition(list_id, *levels):
    """Each level is (numerals, template, other XML)."""
    content = "".join(
        f'<w:lvl w:ilvl="{depth}">{value("start", 1)}{value("numFmt", numerals)}'
        f"{value('lvlText', template)}{other}</w:lvl>"
        for depth, (numerals, template, other) in enumerate(levels)
    )
    return f'<w:abstractNum w:abstractNumId="{list_id}">{content}</w:abstractNum>{instance(list_id, list_id)}'


def instance(list_id, of, overrides=""):
    return f'<w:num w:numId="{list_id}">{value("abstractNumId", of)}{overrides}</w:num>'


def cell(content, properties=""):
    return (
        f"<w:tc><w:tcPr>{properties}</w:tcPr>"
        f"{content if content[:4] in ('<w:p', '<w:t') else paragraph(content)}</w:tc>"
    )


def table(*rows):
    cells = (
        "".join(one if one.startswith(("<w:tc>", "<w:trPr")) else cell(one) for one in row) for row in rows
    )
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def field(kind, content=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{content}</w:fldChar></w:r>'


RAISED, LOWERED = value("vertAlign", "superscript"), value("vertAlign", "subscript")


@pytest.mark.parametrize("save_as", [bytes, strict])
def test_a_handbook_keeps_its_structure(tmp_path, save_as):
    document = docx.Document()
    document.core_properties.author = "Ida Rowe"
    document.add_heading("Handbook", 0)
    document.add_heading("Kiln", 1)
    document.add_paragraph("To fire it:")
    for step in ("Shut the door.", "Turn the dial."):
        document.add_paragraph(step, "List Number")
    document.add_paragraph("Gloves", "List Bullet")
    for line in ("if hot:", "", "    wait()"):
        document.add_paragraph().add_run(line).font.name = "Consolas"
    document.add_paragraph().add_run("Glazes").bold = True
    document.add_paragraph("May I bring my own?")
    document.add_paragraph("Only without lead.")
    read = Read(tmp_path / "a.docx", save_as(saved(document)))
    assert read.kinds == [
        ("paragraph", "To fire it:"),
        ("list", "1. Shut the door.\n2. Turn the dial.\n- Gloves"),
        ("code", "if hot:\n\n    wait()"),
        ("definition", "May I bring my own?\nOnly without lead."),
    ]
    assert (read.blocks[-1].heading, read.blocks[0].location) == ("Handbook > Kiln > Glazes", "§ Kiln")
    assert (read.documents[0].title, read.documents[0].metadata) == ("Handbook", {"author": "Ida Rowe"})


def test_automatic_numbers_count_restart_and_come_from_styles(read):
    numbering = (
        definition(
            1,
            ("upperRoman", "Article %1", ""),
            ("decimal", "%1.%2", "<w:isLgl/>"),
            ("lowerLetter", "(%3)", ""),
        )
        + definition(2, ("decimal", "%1.", ""))
        + instance(3, 2)
        + instance(4, 2, f'<w:lvlOverride w:ilvl="0">{value("startOverride", 7)}</w:lvlOverride>')
    )
    styles = style("heading 1", f"<w:pPr><w:numPr>{value('numId', 1)}</w:numPr></w:pPr>") + style(
        "Clause", value("basedOn", "heading 1")
    )
    clause = value("pStyle", "Clause")
    body = [
        paragraph("Rent", style=clause),
        *(
            item(text, 1, depth)
            for text, depth in (("Due", 1), ("cash", 2), ("card", 2), ("Late", 1), ("fine", 2))
        ),
        paragraph("Keys", style=clause),
        item("Two sets", 1, 1),
        item(f"<w:del>{run('Gone')}</w:del>", 2, extra="<w:rPr><w:del/></w:rPr>"),
        *(
            item(text, list_id)
            for text, list_id in (("One", 2), ("Two", 3), ("Seven", 4), ("Eight", 4), ("None", 0))
        ),
    ]
    found = read("".join(body), numbering=numbering, styles=styles)
    assert [(block.heading, block.text) for block in found.blocks] == [
        ("Article I Rent", "1.1 Due\n  (a) cash\n  (b) card\n1.2 Late\n  (a) fine"),
        ("Article II Keys", "  2.1 Two sets\n1. One\n2. Two\n7. Seven\n8. Eight"),
        ("Article II Keys", "None"),
    ]


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (["10", run("-", RAISED), run("6", RAISED), " g of CO", run("2", LOWERED)], "10⁻⁶ g of CO₂"),
        (["It is $15.", run("3", RAISED), " On the 2", run("nd", RAISED)], "It is $15.[3] On the 2nd"),
        (["5 m", run("2", value("rStyle", "Up")), " or 2", run("8", value("position", 8))], "5 m² or 2⁸"),
        (["20 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "m"], "20 µm"),
        (["8 ", run("W \uf0b1", '<w:rFonts w:ascii="Symbol"/>'), " 1"], "8 Ω ± 1"),
        (["Paid ", '<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>'], "Paid ✓"),
        (
            ["Fee ", run("£8 ", "<w:strike/>"), run("£7 ", "<w:dstrike/>"), run("£9", value("strike", 0))],
            "Fee £9",
        ),
        (["A ", run("secret ", "<w:vanish/>"), run("aside ", value("rStyle", "Quiet")), "note"], "A note"),
        (
            ["Is ", f"<w:del>{run('4')}</w:del><w:moveFrom>{run('5')}</w:moveFrom><w:ins>{run('6')}</w:ins>"],
            "Is 6",
        ),
        (
            [
                field("begin"),
                field("begin"),
                field("separate"),
                "inner",
                field("end"),
                field("separate"),
                "Result",
                field("end"),
            ],
            "Result",
        ),
        (
            [
                "Insured ",
                field("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"),
                field("end"),
            ],
            "Insured ☒",
        ),
        (
            [
                "Name:",
                f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
                f"<w:sdtContent>{run('Click')}</w:sdtContent></w:sdt>",
            ],
            "Name:",
        ),
    ],
)
def test_runs(read, runs, shown):
    styles = style("Up", f"<w:rPr>{RAISED}</w:rPr>") + style("Quiet", "<w:rPr><w:vanish/></w:rPr>")
    assert read(paragraph(*runs), styles=styles).texts == [shown]


def math(name, **parts):
    content = "".join(
        f"<m:{part}>{xml if xml[:1] == '<' else term(xml)}</m:{part}>" for part, xml in parts.items()
    )
    return f"<m:{name}>{content}</m:{name}>"


def term(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("equation", "shown"),
    [
        (math("f", num="a+b", den="2c"), "(a+b)/(2c)"),
        (term("2") + math("f", num="1", den="8"), "2 1/8"),
        (math("f", num="1", den="2") + term("m") + math("sSup", e="v", sup="2"), "1/2 mv²"),
        (math("sSup", e="e", sup="k") + term("t"), "e^k t"),
        (math("rad", deg="3", e="x+1"), "³√(x+1)"),
        (term("2") + math("d", e="x-1"), "2(x-1)"),
        (math("nary", naryPr='<m:chr m:val="∑"/>', sub="1", sup="n", e="x"), "∑₁ⁿ x"),
    ],
)
def test_equations(read, equation, shown):
    assert read(paragraph(f"<m:oMathPara><m:oMath>{equation}</m:oMath></m:oMathPara>")).texts == [shown]


def test_notes_and_text_boxes_follow_their_paragraph(read):
    box = f"<w:txbxContent>{paragraph('Mind the step.')}</w:txbxContent>"
    choices = (
        f"<mc:Choice><w:drawing><a:graphicData>{box}</a:graphicData></w:drawing>"
        f"</mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    )
    body = paragraph("Tickets cost 12", '<w:r><w:footnoteReference w:id="5"/></w:r>') + paragraph(
        "Doors open.", f"<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r>"
    )
    notes = "".join(
        f'<w:footnote w:id="{n}">{paragraph(text)}</w:footnote>'
        for n, text in ((4, "Unused."), (5, "Cash only."))
    )
    assert read(body, footnotes=notes).texts == [
        "Tickets cost 12[1]",
        "[1] Cash only.",
        "Doors open.",
        "Mind the step.",
    ]


def test_smart_art_is_a_list_in_the_order_of_its_outline(read):
    points = '<d:pt modelId="0" type="doc"/>' + "".join(
        f'<d:pt modelId="{name}"><d:prSet phldr="{int(name == "Blank")}'
        f'"/><d:t><a:p><a:r><a:t>{name}</a:t></a:r></a:p></d:t></d:pt>'
        for name in ("Bake", "Flour", "Blank", "Mix")
    )
    links = "".join(
        f'<d:cxn srcId="{above}" destId="{below}" srcOrd="{place}"/>'
        for above, below, place in ((0, "Bake", 1), (0, "Mix", 0), ("Mix", "Flour", 0), (0, "Blank", 2))
    )
    body = paragraph(
        '<w:r><w:drawing><a:graphicData><d:relIds r:dm="diagramData"/></a:graphicData></w:drawing></w:r>'
    )
    assert read(body, diagramData=f"<d:ptLst>{points}</d:ptLst><d:cxnLst>{links}</d:cxnLst>").kinds == [
        ("list", "- Mix\n  - Flour\n- Bake")
    ]
    assert "1 diagram" in read(body).notes


@pytest.mark.parametrize(
    "chunk",
    [
        ("part.docx", word_file(paragraph("Café at 9."))),
        ("part.html", "<html><body><p>Café at 9.</p></body></html>"),
        ("part.txt", "Café at 9."),
        (
            "part.mht",
            "Content-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: "
            "quoted-printable\n\n<p>Caf=C3=A9 at 9.</p>",
        ),
    ],
    ids=lambda chunk: chunk[0],
)
def test_embedded_chunks_are_read_in_place(read, chunk):
    body = f'{paragraph("Before.")}<w:altChunk r:id="aFChunk"/>{paragraph("After.")}'
    assert read(body, chunk=chunk).texts == ["Before.", "Café at 9.", "After."]


def test_what_is_left_out_is_named(read):
    body = (
        paragraph("Kept", run("old", "<w:strike/>"), "<w:r><w:object><w:OLEObject/></w:object></w:r>")
        + '<w:altChunk r:id="aFChunk"/>'
    )
    found = read(body, chunk=("part.bin", b"\0\1"), comments="<w:comment/><w:comment/>")
    assert (
        found.notes
        == "was read without 2 comments, 1 struck-out phrase, 1 embedded object, 1 embedded document"
    )


def test_a_part_that_is_shown_again_and_again_counts_towards_the_limit(read):
    chunk = "part.docx", word_file(" " * 6_000_000)
    with pytest.raises(UserError, match="limit of 50 MB"):
        read('<w:altChunk r:id="aFChunk"/>' * 9, chunk=chunk)


def test_table_cells_lie_on_the_grid(read):
    down, below, wide = value("vMerge", "restart"), "<w:vMerge/>", value("gridSpan", 2)
    body = paragraph("Ferries", style=value("pStyle", "Caption")) + table(
        [cell("Pier", down), cell("Fare", wide)],
        [cell("", below), "Adult", "Child"],
        [cell("East", down), "4", "2"],
        [cell("", below), cell("free", wide)],
        ["<w:trPr><w:del/></w:trPr>", "Gone", "1", "1"],
        [f"<w:trPr>{value('gridBefore', 2)}</w:trPr>", "3"],
    )
    rows = read(body).blocks[1:]
    assert [row.cells for row in rows] == [["East", "4", "2"], ["East", "free", "free"], ["", "", "3"]]
    assert (rows[0].table.name, rows[0].text) == ("Ferries", "Pier: East; Fare Adult: 4; Fare Child: 2.")


def test_bold_type_shows_which_way_a_table_runs_and_a_frame_is_no_table(read):
    bold = {text: run(text, "<w:b/>") for text in ("Soil", "Light", "Loam")}
    assert read(table([bold["Soil"], "Loam"], [bold["Light"], "Shade"])).texts == [
        "Soil: Loam.",
        "Light: Shade.",
    ]
    assert read(table([bold["Soil"], bold["Light"]], ["Loam", "Shade"])).texts == [
        "Soil: Loam; Light: Shade."
    ]
    assert read(table([paragraph("Warning.") + paragraph("Hot.")])).texts == ["Warning.", "Hot."]
