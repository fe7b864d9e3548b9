"""Rich Text Format."""

import pytest

FONTS = r"{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}{\f2\fcharset2 Symbol;}{\f3\fcharset128 Mincho;}}"


def rtf(body):
    return rf"{{\rtf1\ansi\ansicpg1252{FONTS}{{\colortbl;\red0;}}{{\*\generator Pen;}}{body}}}"


@pytest.mark.parametrize(
    "body, shown",
    [
        (r"\'805 \{a\} \ldblquote x\rdblquote\par b", ["€5 {a} “x”", "b"]),
        (r"{\f1 \'cc\'ee\'f1\'f2} 50 {\f2 m}g {\f3 \'93\'8c}", ["Мост 50 μg 東"]),
        (r"\u937?\u-10179\'3f\u-8638?{\uc0\u233}a{\uc2\u233\'3f\'3f}", ["Ω🙂éaé"]),
        (r"10{\super -}{\super 7} H{\sub 2}O", ["10⁻⁷ H₂O"]),
        (r"Now {\strike 8 }\v 7 \v0 {\deleted 6 }9", ["Now 9"]),
        (r"$40.{\super\chftn{\footnote\pard\chftn For members.}} Pay.", ["$40.[1] Pay.", "[1] For members."]),
        (r"{\header Page 1\par}{\pict\bin3 }}}}{\field{\*\fldinst HYPERLINK x}{\fldrslt Shown}}", ["Shown"]),
        (r"{\listtext 3.\tab}A\par\ilvl1{\listtext\f2\'b7}B\par\pard End", ["3. A\n  - B", "End"]),
        (
            r"\trowd\intbl Day\cell Fee\cell\row\intbl Mon\cell 1\par 0\cell\row"
            r"\trowd\clvmrg\cellx1\cellx2\intbl\cell 20\cell\row\pard End",
            ["Day: Mon; Fee: 1 0.", "Day: Mon; Fee: 20.", "End"],
        ),
    ],
)
def test_what_a_word_processor_shows(read_file, body, shown):
    assert read_file("a.rtf", rtf(body)).texts == shown


def test_headings_title_and_author(read_file):
    head = r"{\stylesheet{Normal;}{\s1\b heading 1;}}{\info{\title Rules}{\author Ann}{\operator Bo}}"
    read = read_file("a.rtf", rtf(head + r"\s1 Fees\par\pard None.\par"))
    assert [(one.location, one.text) for one in read.blocks] == [("§ Fees", "None.")]
    assert (read.documents[0].title, read.documents[0].metadata["author"]) == ("Rules", "Ann")


def test_a_file_cut_short_says_so(read_file):
    read = read_file("a.rtf", rtf(r"Kept.\par Half")[:-1])
    assert read.texts == ["Kept.", "Half"] and "cut short" in read.warnings[0]
