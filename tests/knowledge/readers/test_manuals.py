"""reStructuredText and AsciiDoc."""

import pytest

from knowledge.errors import UserError


@pytest.mark.parametrize(
    "source, shown",
    [
        ("Call ``a*b*`` or :func:`~close`, *now*, on 3*4*2.", ["Call a*b* or close, now, on 3*4*2."]),
        (r"10\ :sup:`6` of H\ :sub:`2`\ O, by :pep:`8`", ["10⁶ of H₂O, by PEP 8"]),
        ("It is $40 [1]_.\n\n.. [1] For members.", ["It is $40[1].", "[1] For members."]),
        ("Ask |us|.\n\n.. |us| replace:: Ann\n.. a comment\n   that goes on\n\n.. _top:", ["Ask Ann."]),
        ("Run::\n\n    make *a*\n\n>>> 1\n1", ["Run:", "make *a*", ">>> 1\n1"]),
        (".. warning::\n\n   It is hot.\n\n.. toctree::\n\n   setup", ["Warning: It is hot."]),
        (".. versionadded:: 3.2\n   The flag.", ["Added in version 3.2: The flag."]),
        (".. class:: Box(*a, **b)\n   :noindex:\n\n   A box.", ["Box(*a, **b)\n\n\nA box."]),
        ("-q, --quiet  Say less.\n-v           Say more.", ["-q, --quiet\nSay less.", "-v\nSay more."]),
        ("3. Stop\n   it.\n#. Run\n\n   * a\n   * b", ["3. Stop\n   it.\n4. Run\n\n   - a\n   - b"]),
        (
            ".. list-table::\n   :header-rows: 1\n\n   * - Who\n     - Fee\n   * - Ann\n     - 9",
            ["Who: Ann; Fee: 9."],
        ),
        ('.. csv-table::\n   :header: Who, Fee\n\n   Ann, "1,200"', ["Who: Ann; Fee: 1,200."]),
        (
            "===  ===\nWho  Fee\n===  ===\nAnn  10\n\nBo   20\n===  ===",
            ["Who: Ann; Fee: 10.", "Who: Bo; Fee: 20."],
        ),
        (
            "+-----+------+\n| Day | Fee  |\n+=====+======+\n| Mon | 10   |\n|     | late |\n|     +------+\n"
            "|     | 20   |\n+-----+------+\n| Shut daily |\n+-----+------+",
            ["Day: Mon; Fee: 10 late.", "Day: Mon; Fee: 20.", "Shut daily"],
        ),
    ],
)
def test_restructured_text(read_file, source, shown):
    assert read_file("a.rst", source).texts == shown


@pytest.mark.parametrize(
    "source, shown",
    [
        (
            "*Bold*, _it_, `a*b*`, 3*4*2, C++ and C++, a_b_c, it's Ann's",
            ["Bold, it, a*b*, 3*4*2, C++ and C++, a_b_c, it's Ann's"],
        ),
        ("10^6^ of H~2~O for [.line-through]#£8# £9.footnote:[Or less.]", ["10⁶ of H₂O for  £9. (Or less.)"]),
        ("Use HEAD~2..HEAD~1, HEAD^..HEAD^ or 1+2+3.", ["Use HEAD~2..HEAD~1, HEAD^..HEAD^ or 1+2+3."]),
        (
            ":n: 7\n\nPort {n}, {unset}, kbd:[F1], <<a,see>>, linkgit:git[1]",
            ["Port 7, {unset}, F1, see, git(1)"],
        ),
        (":a:\nifdef::a[]\nIn.\nendif::[]\nifndef::a[]\nOut.\nendif::[]\nifdef::a[Too.]", ["In.\nToo."]),
        ("// no\n////\nno\n////\n[NOTE]\n====\nIt is hot.\n====", ["Note: It is hot."]),
        (".Set up\n[source,sh]\n----\n// {a} *b*\n----", ["Set up", "// {a} *b*"]),
        (
            "[start=3]\n. Stop\n.. Wait\n. Run\n+\n----\nmake\n----",
            ["3. Stop\n   a. Wait\n4. Run\n\n\n       make"],
        ),
        ("-q::\n--quiet::\n\tSay less.\n+\nTruly.\n\nDone.", ["-q, --quiet\nSay less.\n\nTruly.", "Done."]),
        ("Call std::sort() now.", ["Call std::sort() now."]),
        (
            '[cols="1,1"]\n|===\n|Day |Fee\n\n.2+|Mon\n|10\n\n|20\n|===',
            ["Day: Mon; Fee: 10.", "Day: Mon; Fee: 20."],
        ),
        (",===\nWho,Fee\nAnn,9\n,===", ["Who: Ann; Fee: 9."]),
    ],
)
def test_asciidoc(read_file, source, shown):
    assert read_file("a.adoc", source).texts == shown


@pytest.mark.parametrize(
    "name, source",
    [
        ("a.rst", "=====\nGuide\n=====\n\nGates\n-----\n\nShut.\n\n.. include:: /etc/passwd"),
        ("a.rst.txt", "Guide\n#####\n\nGates\n=====\n\nShut.\n\n.. include:: b.rst"),
        ("a.adoc", "= Guide\n\n== Gates\n\nShut.\n\ninclude::/etc/passwd[]"),
        ("a.txt", "Guide\n=====\n\nGates\n-----\nShut.\n\ninclude::b.txt[]\n"),
    ],
)
def test_headings_nest_and_includes_are_named_but_not_followed(read_file, name, source):
    read = read_file(name, source)
    assert [(one.heading, one.text) for one in read.blocks] == [("Guide > Gates", "Shut.")]
    assert read.documents[0].title == "Guide" and "includes other files" in read.warnings[0]


@pytest.mark.parametrize(
    "name, source",
    [
        ("a.rst", "Guide\n=====\n\n:Author: Ann Lee\n:Date: 2024-05-06"),
        ("a.adoc", "= Guide\nAnn Lee <ann@example.org>\n:revdate: 2024-05-06\n\nShut."),
    ],
)
def test_author_and_date(read_file, name, source):
    (document,) = read_file(name, source).documents
    assert (document.metadata["author"], document.date) == ("Ann Lee", "2024-05-06")


def test_endless_nesting_is_refused_and_attributes_do_not_multiply(read_file):
    with pytest.raises(UserError, match="nested more than 50 deep"):
        read_file("a.rst", "- " * 500 + "a")
    assert len(read_file("a.adoc", ":a: x\n" + ":a: {a}{a}\n" * 60 + "\n{a}").texts[0]) == 1000
