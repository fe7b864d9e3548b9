"""PowerPoint files, as the audience and the speaker would see them."""

import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml import parse_xml

from tests.knowledge.readers.office_files import OOXML, Read, saved, strict


def add_slide(deck, title, layout=5):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    slide.shapes.title.text = title
    return slide


@pytest.mark.parametrize("save_as", [bytes, strict])
def test_slides_keep_their_numbers_lists_and_notes(tmp_path, save_as):
    deck = pptx.Presentation()
    add_slide(deck, "Plans")
    add_slide(deck, "Draft").element.set("show", "0")
    slide = add_slide(deck, "Budget", layout=1)
    slide.placeholders[1].text = "Costs\nRent\nPower"
    for paragraph in slide.placeholders[1].text_frame.paragraphs[1:]:
        paragraph.level = 1
        paragraph._p.pPr.append(parse_xml(f'<a:buAutoNum {OOXML} type="alphaLcParenR"/>'))
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Costs rose."
    unseen = slide.shapes.add_textbox(0, 0, 9, 9)
    unseen.text = "Off the slide."
    unseen.element.nvSpPr.cNvPr.set("hidden", "1")
    slide.notes_slide.notes_text_frame.text = "Say sorry."
    read = Read(tmp_path / "a.pptx", save_as(saved(deck)))
    assert [(block.location, block.heading, block.kind, block.text) for block in read.blocks] == [
        ("slide 1", "Plans", "paragraph", "Plans"),
        ("slide 3", "Budget", "list", "- Costs\n  a) Rent\n  b) Power"),
        ("slide 3", "Budget", "paragraph", "Costs rose."),
        ("slide 3", "Budget", "paragraph", "Say sorry."),
    ]
    assert (read.documents[0].title, read.documents[0].metadata["pages"]) == ("Plans", "3")
    assert read.notes == "was read without 1 hidden slide"


def test_raised_struck_and_symbol_text_and_equations(tmp_path):
    deck = pptx.Presentation()
    paragraph = add_slide(deck, "Dose").shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]._p
    runs = [
        ("10", "<a:rPr/>"),
        ("4", '<a:rPr baseline="30000"/>'),
        (" or 9", '<a:rPr strike="sngStrike"/>'),
        (" \uf06dg in ", '<a:rPr><a:sym typeface="Symbol"/></a:rPr>'),
    ]
    for text, style in runs:
        paragraph.append(parse_xml(f'<a:r {OOXML}>{style}<a:t xml:space="preserve">{text}</a:t></a:r>'))
    fraction = "<m:f><m:num><m:r><m:t>2</m:t></m:r></m:num><m:den><m:r><m:t>3</m:t></m:r></m:den></m:f>"
    paragraph.append(parse_xml(f"<a:m {OOXML}><m:oMath>{fraction}</m:oMath></a:m>"))
    assert Read(tmp_path / "a.pptx", saved(deck)).texts == ["10⁴ µg in 2/3"]


def test_merged_cells_and_chart_data(tmp_path):
    deck = pptx.Presentation()
    shapes = add_slide(deck, "Yield").shapes
    table = shapes.add_table(3, 2, 0, 0, 99, 99).table
    table.cell(1, 0).merge(table.cell(2, 0))
    for place, text in {(0, 0): "Farm", (0, 1): "Acres", (1, 0): "North", (1, 1): "7", (2, 1): "9"}.items():
        table.cell(*place).text = text
    data = CategoryChartData(number_format="0%")
    data.categories = ["Oats", "Rye"]
    data.add_series("Share", [0.25, 0.75])
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, data)
    assert Read(tmp_path / "a.pptx", saved(deck)).texts == [
        "Farm: North; Acres: 7.",
        "Farm: North; Acres: 9.",
        "Category: Oats; Share: 25%.",
        "Category: Rye; Share: 75%.",
    ]
