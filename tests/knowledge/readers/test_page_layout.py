"""How the text on pages becomes blocks: columns, margins, headings, lists, code and tables."""

import io
import itertools
import random
import textwrap

import pytest
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle

FERRY = (
    "The ferry leaves the north quay at seven in the morning and calls at both of the islands before it turns"
    " for home. Tickets are sold on board, and a bicycle travels free of charge on any day of the week."
)
MARKET = (
    "The market is held in the old corn hall on the first and third day of every month except in the winter."
    " Stalls must be booked a week ahead with the clerk, who also lends out tables to those who need them."
)
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
BOLD_HEADER = [("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]


def built(*flowables):
    file = io.BytesIO()
    platypus.SimpleDocTemplate(file).build(list(flowables))
    return file.getvalue()


def paragraph(text, **style):
    return platypus.Paragraph(text, ParagraphStyle("body", **{"spaceAfter": 8} | style))


@pytest.mark.parametrize("by_rows", [True, False])
@pytest.mark.parametrize("count", [2, 3])
def test_a_paragraph_runs_through_the_columns_under_a_title(sheet, by_rows, count):
    text = f"{FERRY} {MARKET}"
    lines = textwrap.wrap(text, 96 // count)
    depth = -(-len(lines) // count)
    sheet.lines(50, 760, "News from the harbour and from the town", size=20)
    places = [divmod(number, depth) for number in range(len(lines))]
    for column, row in sorted(places, key=lambda place: place[::-1] if by_rows else place):
        sheet.lines(50 + 500 // count * column, 720 - 13 * row, lines[column * depth + row])
    sheet.lines(
        50, 560, "Printed by the parish council, which takes no responsibility for the times given above."
    )
    document = sheet.document()
    assert [block.text for block in document.blocks][0] == text and len(document.blocks) == 2
    assert document.title == "News from the harbour and from the town"


def test_a_sentence_goes_on_overleaf_past_footnotes_and_running_text(sheet):
    lines = textwrap.wrap(f"{FERRY} {MARKET}", 70)
    for number, part in enumerate((lines[:1], lines[1:4], lines[4:]), 1):
        sheet.lines(
            72, 815, "Harbour Board", "Notices, second series", "Destroy earlier copies of it", size=8
        )
        sheet.lines(72, 750, *part)
        sheet.lines(72, 200, f"Footnote {'ABC'[number - 1]} is small.", size=7)
        sheet.lines(72, 30, f"Printed on Monday, sheet {number + 8}", size=8)
        sheet.saveState()
        sheet.rotate(90)
        sheet.lines(100, -30, "clerk on desk 12 with proofs", size=6)
        sheet.restoreState()
        sheet.showPage()
    blocks = [block for block in sheet.document().blocks if "Footnote" not in block.text]
    assert " ".join(block.text for block in blocks) == f"{FERRY} {MARKET}"
    assert [(block.location, block.text.split()[1]) for block in blocks] == [
        ("p.1", "ferry"),
        ("p.2", "are"),
        ("p.3", "must"),
    ]


def test_body_text_between_larger_lines_is_no_footnote(sheet):
    texts = ["void open_gate (struct lock *upper)", FERRY[:120] + ".", "void shut_gate (struct lock *upper)"]
    for number, text in enumerate(texts):
        x, size = (72, 8) if number == 1 else (350, 9)
        sheet.lines(x, 700 - 30 * number, text, size=size)
    assert sheet.texts() == texts


@pytest.mark.parametrize(("x", "every"), [(45, 1), (45, 2), (480, 1)])
def test_line_numbers_go(sheet, x, every):
    for number, line in enumerate(textwrap.wrap(f"{FERRY} {MARKET}", 70), 1):
        sheet.lines(x, 700 - 14 * number, "" if number % every else str(number))
        sheet.lines(80, 700 - 14 * number, line)
    assert sheet.texts() == [f"{FERRY} {MARKET}"]


@pytest.mark.parametrize(("x", "size"), [(30, 7), (470, 7), (470, 10)])
def test_a_margin_note_follows_the_text(sheet, x, size):
    for number, line in enumerate(textwrap.wrap(FERRY, 60)):
        sheet.lines(120, 700 - 13 * number, line)
        sheet.lines(x, 700 - 13 * number, {1: "Hours and", 2: "fares"}.get(number, ""), size=size)
    assert " ".join(sheet.texts()) == f"{FERRY} Hours and fares"


def test_headings_lists_code_and_definitions(sheet):
    bold = {"fontName": "Helvetica-Bold"}
    content = built(
        paragraph("Pump guide", fontSize=22, leading=28, **bold),
        paragraph("Care", fontSize=15, leading=20, **bold),
        paragraph(FERRY),
        paragraph("Draining", **bold),
        paragraph("Do this:"),
        platypus.ListFlowable([paragraph(MARKET), paragraph("Open the tap.")], bulletFormat="%s.", start=4),
        platypus.Preformatted(
            "if full:\n    drain --all", ParagraphStyle("code", fontName="Courier", spaceAfter=9)
        ),
        paragraph("Storage", fontSize=15, leading=20, **bold),
        platypus.ListFlowable([paragraph("dry"), paragraph("Upright")], bulletType="bullet"),
        paragraph("Frost plug", spaceAfter=0),
        paragraph("Lets the ice out.", leftIndent=24),
    )
    document = sheet.document(content)
    assert document.title == "Pump guide"
    assert [(block.heading, block.kind, block.text) for block in document.blocks[1:]] == [
        ("Care", "paragraph", FERRY),
        ("Care > Draining", "paragraph", "Do this:"),
        ("Care > Draining", "list", f"4. {MARKET}\n5. Open the tap."),
        ("Care > Draining", "code", "if full:\n    drain --all"),
        ("Storage", "list", "- dry\n- Upright"),
        ("Storage", "definition", "Frost plug\nLets the ice out."),
    ]


def test_bookmarks_name_headings_in_plain_type(sheet):
    for level, (title, text) in enumerate(
        (("Boats", "All must be insured."), ("Dinghies", "Keep them tied."))
    ):
        sheet.lines(72, 700, f"{'1.1'[: 1 + 2 * level]} {title}", text)
        sheet.bookmarkPage(title)
        sheet.addOutlineEntry(title, title, level)
        sheet.showPage()
    assert [(block.heading, block.location, block.text) for block in sheet.document().blocks] == [
        ("1 Boats", "p.1", "All must be insured."),
        ("1 Boats > 1.1 Dinghies", "p.2", "Keep them tied."),
    ]


@pytest.mark.parametrize("style", [GRID, [], [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")]])
def test_a_table_with_wrapped_and_empty_cells(sheet, style):
    rows = [
        ["Fault", "Remedy", "Cost"],
        [
            "The lamp blinks and the pump does not start at all",
            "Empty the tank and push it back until it clicks",
            "",
        ],
        ["No power", "Change the fuse", "3"],
        [
            "A loud noise comes from the back of the case",
            "Wash the filter in warm water and leave it to dry",
            "12",
        ],
    ]
    table = platypus.Table([[paragraph(cell) for cell in row] for row in rows], [150, 150, 60], style=style)
    before, *found, after = sheet.document(
        built(paragraph(FERRY), table, paragraph(MARKET, spaceBefore=8))
    ).blocks
    assert (before.text, after.text) == (FERRY, MARKET)
    assert [list(found[0].table.columns), *(list(block.cells) for block in found)] == rows


def test_merged_cells(sheet):
    style = [*GRID, ("SPAN", (0, 0), (0, 1)), ("SPAN", (0, 2), (0, 3))]
    rows = [["Route", "Fare", ""], ["", "Adult", "Child"], ["Islands", "9", "4"], ["", "11", "5"]]
    assert sheet.texts(built(platypus.Table(rows, style=[*style, ("SPAN", (1, 0), (2, 0))]))) == [
        "Route: Islands; Fare Adult: 9; Fare Child: 4.",
        "Route: Islands; Fare Adult: 11; Fare Child: 5.",
    ]


def test_a_statement_rules_only_its_columns(sheet):
    rows = [["Payee", "Out", "In"], ["Baker", "4.10", ""], ["Wages", "", "900.00"], ["Grocer", "17.25", ""]]
    style = [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEAFTER", (0, 0), (-1, -1), 1, "black")]
    table = platypus.Table(rows, style=[*style, ("LINEBELOW", (0, 0), (-1, 0), 1, "black")])
    assert [list(block.cells) for block in sheet.document(built(table)).blocks] == rows[1:]


@pytest.mark.parametrize(("style", "repeats", "count"), list(itertools.product([GRID, []], [0, 1], [38, 90])))
def test_a_table_goes_on_overleaf(sheet, style, repeats, count):
    rows = [[f"Bolt {number}", str(7 * number), f"{number}.50"] for number in range(count)]
    right = [("ALIGN", (1, 0), (-1, -1), "RIGHT")]
    table = platypus.Table(
        [["Part", "Stock", "Price"], *rows], 90, style=style + BOLD_HEADER + right, repeatRows=repeats
    )
    blocks = sheet.document(built(table)).blocks
    assert [list(block.cells) for block in blocks] == rows
    assert len({block.table for block in blocks}) == 1 and blocks[0].table.columns == (
        "Part",
        "Stock",
        "Price",
    )
    assert (blocks[0].location, blocks[-1].location) == ("p.1", "p.2" if count < 50 else "p.3")


@pytest.mark.parametrize("seed", range(6))
def test_words_and_figures_come_back_in_order_from_any_columns(sheet, seed):
    chance, serials = random.Random(seed), itertools.count()
    forms = ("heron{}", "weir{}", "barge{}", "towpath{}", "café{}", "lock{}", "£{}.50", "{}%")

    def sentence():
        words = [chance.choice(forms).format(next(serials)) for _ in range(chance.randint(4, 25))]
        return f"The {' '.join(words)} end."

    texts = [" ".join(sentence() for _ in range(chance.randint(1, 6))) for _ in range(30)]
    count, size, file = 1 + seed % 3, chance.choice((9, 10, 12)), io.BytesIO()
    frames = [platypus.Frame(40 + 510 / count * n, 60, 510 / count - 6, 700) for n in range(count)]
    pages = platypus.PageTemplate(
        frames=frames, onPage=lambda on, file: on.drawString(290, 30, f"- {file.page} -")
    )
    style = {"fontSize": size, "leading": 1.25 * size, "alignment": 4 * (seed % 2)}
    platypus.BaseDocTemplate(file, pageTemplates=[pages]).build([paragraph(text, **style) for text in texts])
    blocks = sheet.document(file.getvalue()).blocks
    assert " ".join(block.text for block in blocks).split() == " ".join(texts).split()
    assert all(block.kind == "paragraph" and block.text.endswith("end.") for block in blocks)
