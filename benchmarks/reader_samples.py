"""Documents with known words and figures, in every format, for the readers' tests and benchmarks.

A format is a function from sections to a file's bytes, and a row of `SAMPLES`.
"""

import io
import itertools
import json
import random
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from email.message import EmailMessage
from html import escape
from pathlib import Path
from typing import NamedTuple

import office_samples
import page_samples

from knowledge.documents import Block, ReadContext
from knowledge.readers import read_documents

COLUMNS = ("Item", "Amount")
_STEMS = ("otter", "harbour", "café", "Zoë", "gauge", "naïve", "timber", "Straße", "lantern", "ferry")
_FIGURES = ("£{}.50", "{}%", "{}*4*2", "-{}.25", "{},000", "{}µg", "{}°C", "€{}", "{}/7", "{}&8", "v{}.10")


class Section(NamedTuple):
    heading: str
    paragraph: str
    steps: Sequence[str]
    command: str
    term: str
    description: str
    rows: Sequence[tuple[str, str]]  # under COLUMNS

    def texts(self) -> list[str]:
        cells = itertools.chain(*self.rows)
        return [self.heading, self.paragraph, *self.steps, self.command, self.term, self.description, *cells]


Sections = Sequence[Section]


class Sample(NamedTuple):
    write: Callable[[Sections], bytes]  # every text of every section, in the order of `Section.texts`
    kinds: str = ""  # the kinds of block that the reader must find in it
    own_parser: bool = True  # False where a library does all the parsing


def make_sections(seed: int, count: int, rows: int = 3) -> list[Section]:
    """No word or figure occurs twice, so one that is lost, doubled or moved shows."""
    chance, serials = random.Random(seed), itertools.count(100)

    def word() -> str:
        return f"{chance.choice(_STEMS)}{next(serials)}"

    def figure() -> str:
        return chance.choice(_FIGURES).format(next(serials))

    def phrase(most: int) -> str:
        more = (chance.choice((word, word, word, figure))() for _ in range(chance.randint(1, most)))
        return " ".join([word(), *more])

    return [
        Section(
            f"{word()} {word()}",
            f"{phrase(40)} {word()}.",
            [phrase(8) for _ in range(chance.randint(2, 4))],
            f"{word()} --{word()}",
            word(),
            f"{phrase(12)} {word()}.",
            [(word(), figure()) for _ in range(rows)],
        )
        for _ in range(count)
    ]


def known_words(texts: Sequence[str]) -> list[str]:
    """The words and figures that `make_sections` made, as they stand in some texts."""
    return [word.rstrip(".;:") for text in texts for word in text.split() if re.search(r"\d{3}", word)]


def read_blocks(path: Path) -> Iterator[Block]:
    for document in read_documents(path, ReadContext(named=True)):
        yield from document.blocks


def _lines(sections: Sections) -> list[str]:
    return [text for section in sections for text in section.texts()]


def _each(sections: Sections, write: Callable[[Section], Sequence[str]]) -> str:
    return "".join(f"{block}\n\n" for section in sections for block in write(section))


def plain(sections: Sections) -> bytes:
    return "\n\n".join(_lines(sections)).encode()


def markdown(sections: Sections) -> bytes:
    return _each(
        sections,
        lambda section: [
            f"## {section.heading}",
            "**{}** {}".format(*section.paragraph.split(" ", 1)),
            "\n".join(f"1. [{step}](https://example.org/)" for step in section.steps),
            f"```sh\n{section.command}\n```",
            f"`{section.term}`\n: {section.description}",
            "\n".join("| {} | {} |".format(*row) for row in [COLUMNS, ("---", "---"), *section.rows]),
        ],
    ).encode()


def restructured(sections: Sections) -> bytes:
    border = ("=" * 20, "=" * 20)
    return _each(
        sections,
        lambda section: [
            f"{section.heading}\n{'-' * 40}",
            "**{}** {}".format(*section.paragraph.split(" ", 1)),
            "\n".join(f"#. `{step} <https://example.org/>`_" for step in section.steps),
            f".. code-block:: sh\n   :linenos:\n\n   {section.command}",
            f"``{section.term}``\n    {section.description}",
            "\n".join("{:20}  {}".format(*row) for row in [border, COLUMNS, border, *section.rows, border]),
        ],
    ).encode()


def asciidoc(sections: Sections) -> bytes:
    return _each(
        sections,
        lambda section: [
            f"[[top]]\n== {section.heading}\n:site: https://example.org/",
            "*{}* {}".format(*section.paragraph.split(" ", 1)),
            "\n".join(f". {{site}}[{step}]" for step in section.steps),
            f"[source,sh]\n----\n{section.command}\n----",
            f"`{section.term}`::\n  {section.description}",
            "\n".join(["|===", *("|{} |{}".format(*row) for row in [COLUMNS, *section.rows]), "|==="]),
        ],
    ).encode()


def _tags(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _body(sections: Sections) -> str:
    return _each(
        sections,
        lambda section: [
            _tags("h2", [section.heading]) + _tags("p", [section.paragraph]),
            f"<ol>{_tags('li', section.steps)}</ol>{_tags('pre', [section.command])}",
            f"<dl>{_tags('dt', [section.term])}{_tags('dd', [section.description])}</dl>",
            f"<table><tr>{_tags('th', COLUMNS)}</tr>",
            "\n".join(f"<tr>{_tags('td', row)}</tr>" for row in section.rows) + "</table>",
        ],
    )


def html(sections: Sections) -> bytes:
    head = "<head><title>Guide</title><style>.old { display: none }</style></head>"
    return f"<html>{head}<body><nav>Home 999</nav><div>{_body(sections)}</div></body></html>".encode()


def epub(sections: Sections) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as book:
        book.writestr("META-INF/container.xml", "<container><rootfile full-path='book.opf'/></container>")
        book.writestr("book.opf", "<package><item id='a' href='a.xhtml'/><itemref idref='a'/></package>")
        book.writestr("a.xhtml", html(sections))
    return content.getvalue()


def feed(sections: Sections) -> bytes:
    items = (f"<item><title>News</title>{_tags('description', [_body([one])])}</item>" for one in sections)
    return f"<rss version='2.0'><channel>{''.join(items)}</channel></rss>".encode()


def mail(sections: Sections) -> bytes:
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë <zoe@example.org>", "Notes"
    message.set_content("This message needs a program that shows HTML.")
    message.add_alternative(_body(sections[:1]), subtype="html", cte="quoted-printable")
    message.add_attachment(plain(sections[1:]), "text", "plain", filename="rest.txt")
    return message.as_bytes()


def mailbox(sections: Sections) -> bytes:
    head = "From zoe@example.org Tue Mar  3 09:12:00 2026\nSubject: Notes\nContent-Type: text/html\n\n"
    return "".join(head + _body([section]) for section in sections).encode()


def rtf(sections: Sections) -> bytes:
    text = _each(
        sections,
        lambda section: [
            rf"\pard\outlinelevel1 {{\b {section.heading}}}\par\pard {section.paragraph}\par",
            *(rf"{{\listtext {number}.\tab}}{step}\par" for number, step in enumerate(section.steps, 1)),
            *(rf"{text}\par" for text in (section.command, section.term, section.description)),
            *(r"\trowd\intbl {}\cell {}\cell\row".format(*row) for row in [COLUMNS, *section.rows]),
        ],
    )
    escaped = re.sub(r"[^\0-\x7f]", lambda character: rf"\u{ord(character[0])}?", text)
    return rf"{{\rtf1\ansi{{\fonttbl{{\f0 Arial;}}}}{escaped}}}".encode()


def notebook(sections: Sections) -> bytes:
    cells = [{"cell_type": "markdown", "source": [markdown([section]).decode()]} for section in sections]
    return json.dumps({"nbformat": 4, "cells": cells}).encode()


def subtitles(sections: Sections) -> bytes:
    times = (f"{n // 3600 % 100:02}:{n // 60 % 60:02}:{n % 60:02},000" for n in itertools.count())
    cues = enumerate(zip(_lines(sections), itertools.pairwise(times), strict=False), 1)
    return "".join(f"{n}\n{start} --> {end}\n<i>{text}</i>\n\n" for n, (text, (start, end)) in cues).encode()


def code(sections: Sections) -> bytes:
    return _each(sections, lambda one: ["def run():" + "".join(f"\n    # {t}" for t in one.texts())]).encode()


_EVERY_KIND = "paragraph list code definition row"
SAMPLES = {
    ".txt": Sample(plain, "text"),
    ".md": Sample(markdown, _EVERY_KIND),
    ".rst": Sample(restructured, _EVERY_KIND),
    ".adoc": Sample(asciidoc, _EVERY_KIND),
    ".html": Sample(html, _EVERY_KIND),
    ".epub": Sample(epub, _EVERY_KIND, own_parser=False),
    ".rss": Sample(feed, _EVERY_KIND, own_parser=False),
    ".eml": Sample(mail, _EVERY_KIND),
    ".mbox": Sample(mailbox, _EVERY_KIND),
    ".pdf": Sample(page_samples.pdf, _EVERY_KIND),
    ".rtf": Sample(rtf, "paragraph list row"),
    ".ipynb": Sample(notebook, _EVERY_KIND),
    ".srt": Sample(subtitles, "paragraph"),
    ".py": Sample(code, "code"),
    ".docx": Sample(office_samples.word, "paragraph list code row"),
    ".pptx": Sample(office_samples.slides, "paragraph list row"),
    ".xlsx": Sample(office_samples.workbook, "row"),
    ".odt": Sample(office_samples.open_text, "paragraph list row"),
    ".odp": Sample(office_samples.open_slides, "paragraph list row"),
    ".ods": Sample(office_samples.open_sheets, "row"),
    ".csv": Sample(office_samples.delimited(","), "row"),
    ".tsv": Sample(office_samples.delimited("\t"), "row"),
    ".json": Sample(office_samples.json_array, "row"),
    ".jsonl": Sample(office_samples.json_lines, "row"),
}
