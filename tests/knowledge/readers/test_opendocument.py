"""OpenDocument texts, sheets and slides, as LibreOffice would show them."""

import pytest

from knowledge import UserError
from tests.knowledge.readers.office_files import ODF, Read, open_file


def style(name, family, properties):
    return (
        f'<style:style style:name="{name}" style:family="{family}'
        f'"><style:text-properties {properties}/></style:style>'
    )


def span(name, text):
    return f'<text:span text:style-name="{name}">{text}</text:span>'


def items(*contents, attributes=""):
    return (
        f"<text:list {attributes}>"
        f"{''.join(f'<text:list-item>{one}</text:list-item>' for one in contents)}</text:list>"
    )


def p(text):
    return f"<text:p>{text}</text:p>"


def cell(text, attributes=""):
    return f"<table:table-cell {attributes}>{text and p(text)}</table:table-cell>"


def row(*cells, attributes=""):
    return (
        f"<table:table-row {attributes}>"
        f"{''.join(one if one[:6] == '<table' else cell(one) for one in cells)}</table:table-row>"
    )


STYLES = (
    style("up", "text", 'style:text-position="super 58%"')
    + style("cut", "text", 'style:text-line-through-style="solid"')
    + style("cut", "table-cell", 'style:text-line-through-style="solid"')
    + style("greek", "text", 'style:font-name="Symbol1"')
    + style("unseen", "text", 'text:display="none"')
    + style("unseen", "table", 'table:display="false"')
    + style("unseen", "drawing-page", 'presentation:visibility="hidden"')
)
COVERED = "<table:covered-table-cell/>"
MERGED = row("Pier", "Berths") + row(cell("East", 'table:number-rows-spanned="2"'), "4") + row(COVERED, "6")


def test_text(tmp_path):
    numbering = (
        '<text:outline-style><text:outline-level-style text:level="1" '
        'style:num-format="I" style:num-suffix="."/></text:outline-style>'
        '<text:list-style style:name="steps"><text:list-level-style-number '
        'text:level="1" style:num-format="1" style:num-suffix="."/>'
        '<text:list-level-style-number text:level="2" '
        'style:num-format="a" text:display-levels="2"/></text:list-style>'
    )
    note = (
        f"<text:note><text:note-citation>1</text:note-citation>"
        f"<text:note-body>{p('Roughly.')}</text:note-body></text:note>"
    )
    formula = '<draw:frame><draw:object xlink:href="./Object 1"><text:p/></draw:object></draw:frame>'
    steps = 'text:style-name="steps"'
    body = (
        f"<text:tracked-changes>{p('Deleted.')}</text:tracked-changes><text:h>Mill</text:h>"
        + p(
            f"It grinds{span('cut', ' 5')}{span('unseen', ' 6')}<text:s/>"
            f"10{span('up', '3')} {span('greek', 'm')}g{note} in {formula} hour."
        )
        + items(p("Open") + items(p("slowly")), attributes=steps)
        + p(f"Then<office:annotation>{p('Check this.')}</office:annotation>:")
        + items(p("Shut"), attributes=f'{steps} text:continue-numbering="true"')
        + f"<table:table>{MERGED}</table:table>"
    )
    others = {
        "Object 1/content.xml": "<math><semantics><mfrac><mn>1</mn><mn>2</mn></mfrac>"
        "<annotation>1 over 2</annotation></semantics></math>",
        "meta.xml": f"<office:document-meta {ODF}><office:meta><meta:initial-creator>"
        f"Ida</meta:initial-creator></office:meta></office:document-meta>",
    }
    read = Read(tmp_path / "a.odt", open_file("text", body, STYLES, numbering, others))
    assert read.kinds == [
        ("paragraph", "It grinds 10³ µg[1] in 1/2 hour."),
        ("paragraph", "[1] Roughly."),
        ("list", "1. Open\n  1.a slowly"),
        ("paragraph", "Then:"),
        ("list", "2. Shut"),
        ("row", "Pier: East; Berths: 4."),
        ("row", "Pier: East; Berths: 6."),
    ]
    assert (read.blocks[0].heading, read.documents[0].metadata) == ("I. Mill", {"author": "Ida"})
    assert read.notes == "was read without 1 struck-out phrase, 1 hidden phrase, 1 comment"


def test_sheets(tmp_path):
    rest = cell("", 'table:number-columns-repeated="16000"')
    costs = (
        row("Due", "Net", "Gross", rest)
        + row(
            cell("09.03.25", 'office:value-type="date" office:date-value="2025-03-09"'),
            cell("3,33 €", 'office:value="3.333" table:number-columns-repeated="2"'),
        )
        + row("2025-04-01", "1", "1", attributes='table:visibility="collapse"')
        + row("2025-05-01", cell("7", 'table:style-name="cut"'), cell("", 'table:formula="of:=1+1"'))
        + row(rest, attributes='table:number-rows-repeated="1048000"')
    )
    sheets = (("Costs", "", costs), ("Scratch", "unseen", MERGED), ("Piers", "", MERGED))
    body = "".join(
        f'<table:table table:name="{name}" table:style-name="{look}">{rows}</table:table>'
        for name, look, rows in sheets
    )
    read = Read(tmp_path / "a.ods", open_file("spreadsheet", body, STYLES))
    assert [(block.location, block.text) for block in read.blocks] == [
        ("Costs row 2", "Due: 2025-03-09; Net: 3,33 €; Gross: 3,33 €."),
        ("Costs row 4", "Due: 2025-05-01."),
        ("Piers row 2", "Pier: East; Berths: 4."),
        ("Piers row 3", "Pier: East; Berths: 6."),
    ]
    assert read.blocks[0].cells[1].exact == 3.333
    assert all(
        part in read.notes
        for part in ("1 hidden row", "1 struck", "1 uncalculated formula", "1 hidden sheet")
    )


def test_slides(tmp_path):
    def frame(role, content):
        return (
            f'<draw:frame presentation:class="{role}"><draw:text-box>{content}</draw:text-box></draw:frame>'
        )

    shapes = (
        frame("title", p("Plans"))
        + frame("outline", items(p("Dig"), p("Sow")))
        + frame("footer", p("Page 2"))
    )
    body = (
        f'<draw:page draw:style-name="unseen">{shapes}</draw:page><draw:page>{shapes}'
        f"<presentation:notes>{frame('notes', p('Smile.'))}</presentation:notes></draw:page>"
    )
    read = Read(tmp_path / "a.odp", open_file("presentation", body, STYLES))
    assert [(block.location, block.heading, block.text) for block in read.blocks] == [
        ("slide 2", "Plans", "- Dig\n- Sow"),
        ("slide 2", "Plans", "Smile."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.odt", open_file("text", "", others={"META-INF/manifest.xml": "<encryption-data/>"}), "encrypted"),
        ("a.odt", open_file("spreadsheet", ""), "right extension"),
        (
            "a.ods",
            open_file(
                "spreadsheet",
                f"""<table:table>{row("a", attributes='table:number-rows-repeated="999999999"')}"""
                f"""</table:table>""",
            ),
            "limit",
        ),
    ],
    ids=["encrypted", "renamed", "endless"],
)
def test_refusals(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        Read(tmp_path / name, content)
