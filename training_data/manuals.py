"""Sections of public manuals, and training rows from the model-written questions about them.

Unpack each Debian 12 package (`apt-get download`, `dpkg-deb -x`) into FOLDER/debian/PACKAGE:

    gnome-user-docs    43.0-2            CC BY-SA 3.0
    debian-faq         11.1              its own notice: copies and changes allowed under the same notice
    debian-handbook    11.20220922       GPL 2 or later, or CC BY-SA 3.0
    postgresql-doc-15  15.20-0+deb12u1   PostgreSQL License

labels/manual_questions.jsonl points into the sections by offset. The pages are therefore parsed here and
not by the product's readers, which are free to change how they lay text out.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

QUESTIONS = Path(__file__).parent / "labels" / "manual_questions.jsonl"
# Key prefix: title, pages.
MANUALS = {
    "gnome": ("GNOME Help", "gnome-user-docs/usr/share/help/C/gnome-help/*.page"),
    "gnome-admin": ("GNOME Administration", "gnome-user-docs/usr/share/help/C/system-admin-guide/*.page"),
    "faq": ("The Debian FAQ", "debian-faq/usr/share/doc/debian/FAQ/*.en.html"),
    "handbook": ("The Debian Administrator's Handbook", "debian-handbook/usr/share/doc/*/html/en-US/*.html"),
    "postgresql": ("PostgreSQL Documentation", "postgresql-doc-15/usr/share/doc/*/html/*.html"),
}
NOT_FOUND = "I couldn't find that in the sources."
REPLY_WORDS = 40

_SECTION = re.compile(r"page|section|chapter|appendix|preface|refentry|(ref)?sect\d")
_SKIPPED = {"info", "comment", "links", "media", "toc", "titlepage", "figure", "footnotes", "footnote"}
_LISTS = {"steps": True, "ol": True, "list": False, "ul": False}  # Whether the items are numbered.
_BLOCKS = {"p", "div", "pre", "screen", "dl", "dt", "dd", "table", "tbody", "thead", "tr", "item", "title"}
_BLOCKS |= {"note", "terms", "example", "listing", "if", "choose", "when", "else", "h3", "h4", *_LISTS}
_SECTION_NUMBER = re.compile(r"^(Chapter |Appendix )?[A-Z\d]\d*(\.\d+)*\. ")


class Section(NamedTuple):
    key: str
    title: str
    heading: str
    text: str


def sections(folder: Path) -> Iterator[Section]:
    """Every section with text of its own, in page order."""
    for name, (title, pattern) in MANUALS.items():
        for path in sorted((folder / "debian").glob(pattern)):
            root = etree.parse(path, etree.XMLParser(remove_comments=True, recover=True)).getroot()
            for number, element in enumerate(filter(_is_section, root.iter(etree.Element))):
                outline = [*reversed(list(filter(_is_section, element.iterancestors()))), element]
                if text := "\n\n".join(_blocks(element)):
                    heading = " > ".join(filter(None, map(_heading, outline)))
                    yield Section(f"{name}:{path.stem}:{number}", title, heading, text)


def manual_rows(folder: Path) -> Iterator[dict[str, Any]]:
    """One row for each labelled turn. They have no written replies, so they train the selector alone."""
    known = {section.key: section for section in sections(folder)}
    for line in QUESTIONS.read_text(encoding="utf-8").splitlines():
        conversation = json.loads(line)
        history: list[str] = []
        for turn in conversation["turns"]:
            section = known[turn.get("document", conversation["document"])]
            evidence = section.text[slice(*turn["evidence"])] if "evidence" in turn else ""
            messages = [*history, turn["message"], ""]
            yield {
                "messages": [
                    {"role": "assistant" if index % 2 else "user", "content": content}
                    for index, content in enumerate(messages)
                ],
                "title": section.title,
                "heading": section.heading,
                "knowledge": [section.text],
                "evidence": evidence,
                "answer": turn.get("answer", ""),
                "standalone": turn.get("standalone", turn["message"]),
            } | ({"verdict": turn["verdict"]} if "verdict" in turn else {})
            history += [turn["message"], " ".join(evidence.split()[:REPLY_WORDS]) or NOT_FOUND]


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _kind(element: Any) -> str:
    """Mallard names a part by its tag; DocBook's HTML names it by a div's class."""
    return element.get("class", "") if _tag(element) == "div" else _tag(element)


def _is_section(element: Any) -> bool:
    return bool(_SECTION.fullmatch(_kind(element)))


def _heading(section: Any) -> str:
    titles = section.xpath(
        "*[local-name()='title' or local-name()='h2' or local-name()='h3']"
        "|*[@class='titlepage']//*[@class='title']|*[@class='refnamediv']/*[local-name()='h2']"
    )
    return _SECTION_NUMBER.sub("", " ".join(_inline(titles[0]).split())) if titles else ""


def _inline(element: Any) -> str:
    if _tag(element) in ("keyseq", "guiseq") and len(element):
        return ("+" if _tag(element) == "keyseq" else " > ").join(map(_inline, element))
    return (element.text or "") + "".join(_inline(child) + (child.tail or "") for child in element)


def _is_block(part: Any) -> bool:
    if isinstance(part, str):
        return False
    listing = _tag(part) == "code" and not part.get("class") and _tag(part.getparent()) != "p"
    return listing or _tag(part) in _BLOCKS or _kind(part) in _SKIPPED or _is_section(part)


def _blocks(element: Any) -> Iterator[str]:
    """The paragraphs, lists and code blocks inside an element, leaving out its heading and subsections."""
    parts = [element.text or ""]
    for child in element:
        is_heading = _is_section(element) and _tag(child) in ("title", "h2", "h3")
        parts += [child.tail or ""] if is_heading else [child, child.tail or ""]
    for is_block, run in groupby(parts, _is_block):
        if is_block:
            yield from (block for part in run for block in _block(part) if block.strip())
        elif words := "".join(part if isinstance(part, str) else _inline(part) for part in run).split():
            yield " ".join(words)


def _block(element: Any) -> Iterator[str]:
    tag = _tag(element)
    if _kind(element) in _SKIPPED or _is_section(element):
        return
    if tag in ("pre", "screen", "code"):
        yield "\n".join(f"    {line}".rstrip() for line in _inline(element).strip("\n").rstrip().splitlines())
    elif tag in _LISTS:
        yield from (" ".join(_blocks(child)) for child in element if _tag(child) == "title")
        items = [_one_line(child) for child in element if _tag(child) in ("item", "li")]
        yield "\n".join(f"{n}. {item}" if _LISTS[tag] else f"- {item}" for n, item in enumerate(items, 1))
    elif tag == "tr":
        yield " | ".join(filter(None, map(_one_line, element)))
    else:
        yield from _blocks(element)


def _one_line(element: Any) -> str:
    return " ".join(" ".join(_blocks(element)).split())
