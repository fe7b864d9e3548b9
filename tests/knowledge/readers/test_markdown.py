"""Markdown and its front matter."""

import pytest


@pytest.mark.parametrize(
    "source, shown",
    [
        ("The **gate** [code](http://x.example) is `4417`.", "The gate code is 4417."),
        ("A box of 2*5*9 cm, 2**8 or 2**16, w*h*d, (1+2)*3*(4).", None),
        ("Use List<String> or --user <name>, then <title> and <the file>.", None),
        (
            "Use <script> sparingly: `<script>a</script>` runs.",
            "Use <script> sparingly: <script>a</script> runs.",
        ),
        ("It costs ~~£8~~ £9, or ~5 to ~7 <del>old</del>days.", "It costs £9, or ~5 to ~7 days."),
        ("10<sup>6</sup> litres of H<sub>2</sub>O", "10⁶ litres of H₂O"),
        (r"Stop it\. Use \(a\) and snake\_case\.<a name='x'></a>", "Stop it. Use (a) and snake_case."),
        ("See [[Plans|the plan]], [[Costs]] and ==this==%%not this%%.", "See the plan, Costs and this."),
        ("Test `[[ -f a ]]` if a == b or c == d.", "Test [[ -f a ]] if a == b or c == d."),
        ("> [!WARNING]\n> It is hot.", "Warning:\nIt is hot."),
        ('!!! note "Mind the step"\n    It is **wet**.', "Mind the step:\nIt is wet."),
        (":::tip\nRinse it.\n:::", "Tip:\nRinse it."),
        ("It \x1b[32mpassed\x1b[0m.", "It passed."),
        ("Shown.<!-- not shown -->", "Shown."),
        ("Write to <ann@example.org>.", "Write to ann@example.org."),
        ("Press ![Menu](m.png) twice.", "Press Menu twice."),
    ],
)
def test_markup_goes_and_meaning_stays(read_file, source, shown):
    assert read_file("a.md", source).texts == [shown or source]


def test_a_footnote_mark_stays_apart_from_its_figure(read_file):
    assert read_file("a.md", "It is $40[^a].\n\n[^a]: For members.").texts == [
        "It is $40[1].",
        "1. For members.",
    ]


def test_a_list_is_one_block_with_its_real_numbers_and_its_code(read_file):
    source = (
        "Do this:\n\n4. Stop it.\n1. Run:\n   ```sh\n   make\n   ```\n1. Check\n   - [x] lamp\n   - fan\n"
    )
    assert read_file("a.md", source).kinds_and_texts == [
        ("paragraph", "Do this:"),
        ("list", "4. Stop it.\n5. Run:\n\n       make\n\n6. Check\n   - [x] lamp\n   - fan"),
    ]


def test_headings_lose_their_anchors_and_code_has_none(read_file):
    source = "# Site<a name='s'></a>\n## Gates {#gates}\n```\n---\n# no heading\n:::tip\n```\n## Empty\n"
    assert [
        (one.heading, one.kind, one.text, one.first_line) for one in read_file("a.md", source).blocks
    ] == [
        ("Site > Gates", "code", "---\n# no heading\n:::tip", 4),
        ("Site > Empty", "paragraph", "Empty", 8),
    ]


def test_questions_keep_their_answers(read_file):
    source = (
        "**Can I park?**\n\nYes, at the back.\n\n**Is it free?**\nOn Sundays.\n\n"
        "<details>\n<summary>Dogs</summary>\n\nOn a *lead*.\n\n</details>\n\nIt shut. Why?\n\nNobody came."
    )
    assert [(kind, text.split()[-1]) for kind, text in read_file("a.md", source).kinds_and_texts] == [
        *(("definition", word) for word in ("back.", "Sundays.", "lead.")),
        *(("paragraph", word) for word in ("Why?", "came.")),
    ]


def test_html_goes_on_after_a_blank_line_and_code_stays_code(read_file):
    table = (
        "<table>\n  <tr>\n    <td>\n\n      Set <code>layout</code> first.\n\n    </td>\n  </tr>\n\n</table>"
    )
    assert read_file("a.md", f"{table}\n\nWrite:\n\n    <b>bold</b>\n").texts == [
        "Set layout first.",
        "Write:",
        "<b>bold</b>",
    ]


def test_every_row_of_an_html_table_has_a_line_and_none_is_lost_from_a_markdown_one(read_file):
    source = "Fees\n\n<table><tr><th>Who<th>Fee<tr><td>Ann<td>9</table>\n\n|A|B|\n|-|-|\n|`x\\|y`|2|\n"
    assert [(one.text, one.first_line) for one in read_file("a.md", source).blocks[1:]] == [
        ("Who: Ann; Fee: 9.", 3),
        ("A: x|y; B: 2.", 7),
    ]


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: 'Kiln: rules'\ndate: 2024-02-28 10:00 +0100\nauthor: Ann\nlayout: post\n"
        "keys: [a, b]\n---",
        "---\ntitle: Kiln: rules\ndate: 2024-02-28\nauthor: Ann\nlayout: post\nkeys: a, b\n---",
        "+++\ntitle = 'Kiln: rules'\ndate = 2024-02-28\nauthor = 'Ann'\nlayout = 'post'\n"
        "keys = ['a', 'b']\n+++",
    ],
)
def test_front_matter_gives_metadata_and_its_facts_stand_under_the_title(read_file, front):
    read = read_file("a.md", f"{front}\n# Kiln\nIt is hot.")
    (document,) = read.documents
    assert (document.title, document.date, document.metadata["author"]) == (
        "Kiln: rules",
        "2024-02-28",
        "Ann",
    )
    assert [(one.heading, one.text, one.first_line) for one in read.blocks] == [
        ("Kiln", "keys: a, b", 6),
        ("Kiln", "It is hot.", 9),
    ]


@pytest.mark.parametrize(
    "between",
    ["\n# Minutes\n\nPresent: Ann\n", "# Minutes\n\nPresent: Ann", "Minutes.\nPresent: Ann\nWe met."],
)
def test_text_between_two_rules_is_no_front_matter(read_file, between):
    read = read_file("a.md", f"---\n{between}\n---\nEnd.")
    stored = " ".join(f"{block.heading} {block.text}" for block in read.blocks)
    assert "Minutes" in stored and "Present: Ann" in stored and not read.documents[0].metadata


def test_aliases_in_front_matter_do_not_multiply(read_file):
    lists = "".join(f"k{n}: &k{n} [*k{n - 1}, *k{n - 1}]\n" for n in range(1, 40))
    assert read_file("a.md", f"---\nk0: &k0 [x]\n{lists}---\n").texts[-1] == "k39: x"


def test_a_date_comes_from_the_name_and_a_doubtful_one_is_named(read_file):
    assert read_file("2025-03-04-notes.md", "Met.").documents[0].date == "2025-03-04"
    assert "without its date" in read_file("a.md", "---\ndate: 01/02/2024\n---\nMet.").failures[0]
