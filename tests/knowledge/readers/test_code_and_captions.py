"""Notebooks, source code and subtitles."""

import json

import pytest

from knowledge.errors import UserError


def test_a_notebook_has_its_prose_code_and_results(read_file):
    table = "<table><thead><tr><th>Who<th>Fee</thead><tr><td>Ann<td>9</table>"
    outputs = [
        {"output_type": "stream", "text": ["0.93\n"]},
        {"data": {"text/html": table, "text/plain": "Who Fee"}},
        {"data": {"image/png": "iVBOR", "text/plain": "<Figure>"}},
        {"ename": "KeyError", "evalue": "'a'", "traceback": ["..."]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Fit\n"]},
        {"cell_type": "code", "source": ["fit()\n", "show()"], "outputs": outputs},
        None,
    ]
    read = read_file("a.ipynb", json.dumps({"cells": cells}))
    assert read.texts == ["fit()\nshow()", "0.93", "Who: Ann; Fee: 9.", "KeyError: 'a'"]
    assert {(one.location, one.heading) for one in read.blocks} == {("cell 2", "Fit")}
    assert read.failures == ["cell 3 is damaged"]
    with pytest.raises(UserError, match="format 4"):
        read_file("a.ipynb", '{"worksheets": []}')


@pytest.mark.parametrize(
    "name, definition",
    [
        ("a.py", "@cache\ndef charge(n):\n    a = 1\n\n    return a"),
        ("a.go", "// It bills.\nfunc (s *Shop) charge(n int) {\n\n}"),
        ("a.c", "static int charge(int n)\n{\n\n    return 1;\n}"),
        ("a.ts", "export async function charge(n) {\n}"),
    ],
)
def test_code_stands_under_its_name(read_file, name, definition):
    blocks = read_file(name, f"top\n\n\n{definition}\n").blocks
    assert [(one.heading, one.text, one.first_line) for one in blocks] == [
        ("", "top", 1),
        ("charge", definition, 4),
    ]


def test_minified_code_and_a_video_are_merely_unsupported(library):
    report = library.ingest({"a.js": "var a=1;" * 500, "b.ts": bytes(range(256)) * 9, "c.sh": "make"})
    assert (report.exit_status, report.unsupported, library.texts()) == (0, {".js": 1, ".ts": 1}, ["make"])


def test_subtitles_run_on_across_cues_and_are_cited_by_time(read_file):
    captions = (
        "1\r\n00:00:01,000 --> 00:00:03,000\r\n{\\an8}<i>The kiln takes</i>\r\n"
        "2\r\n00:00:03,000 --> 00:00:05,000\r\n12\r\nhours.\r\n\r\n"
        "3\r\n01:02:03,000 --> 01:02:05,000\r\nDone."
    )
    assert [block[:2] for block in read_file("a.srt", captions).blocks] == [
        ("The kiln takes 12 hours.", "at 0:00:01"),
        ("Done.", "at 1:02:03"),
    ]


def test_webvtt_keeps_speakers_and_drops_notes_and_rolled_lines(read_file):
    captions = (
        "WEBVTT\n\nNOTE not said\n\nintro\n00:01.000 --> 00:02.000 line:0\n<v Ann>Salt &amp; pepper first\n\n"
        "00:02.000 --> 00:03.000\n<v Ann>Salt &amp; pepper first\nthen <00:02.500><c>oil</c>.\n\n"
        "00:03.000 --> 00:04.000\n<v Bo>Yes.</v>\n"
    )
    assert read_file("a.vtt", captions).texts == ["Ann: Salt & pepper first then oil.", "Bo: Yes."]
