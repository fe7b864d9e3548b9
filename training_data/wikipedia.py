"""The prose of a Wikipedia dump, section by section. Labels point into it by offset: keep it stable."""

import bz2
import re
from collections.abc import Iterator
from pathlib import Path

import mwparserfromhell
from lxml import etree
from mwparserfromhell.nodes import Template
from mwparserfromhell.wikicode import Wikicode

LEAST_PARAGRAPH_WORDS = 15

_APPENDIX = re.compile(r"See also|References|Notes|Further reading|External links|Bibliography|Sources")
_FOOTNOTE = re.compile(r"<ref[^>]*/>|<ref.*?</ref>|<!--.*?-->", re.DOTALL)
_GAP = re.compile(r" ?\([\s,;]*\)|(?<=\()[\s,;]+")  # where a template stood


def sections(dump: Path) -> Iterator[tuple[str, str, str]]:
    """Each section's article title, heading and text."""
    with bz2.open(dump) as file:
        pages = etree.parse(file).findall("{*}page")
    for page in pages:
        article = mwparserfromhell.parse(_FOOTNOTE.sub("", page.findtext(".//{*}text")), skip_style_tags=True)
        headings: list[str] = []
        for section in article.get_sections(flat=True, include_lead=True):
            for heading in section.filter_headings(recursive=False):
                headings[heading.level - 2 :] = [heading.title.strip_code().replace("''", "").strip()]
                section.remove(heading)
            if not (headings and _APPENDIX.match(headings[0])) and (text := _prose(section)):
                yield page.findtext("{*}title"), " > ".join(headings), text


def _prose(section: Wikicode) -> str:
    for node in section.filter(recursive=False):
        if str(node).startswith(("[[File:", "[[Image:", "[[Category:", "{|", "<gallery")):
            section.remove(node, recursive=False)
        elif isinstance(node, Template) and str(node).lower().startswith("{{convert|"):
            section.replace(node, " ".join(map(str, node.params[:2])), recursive=False)
    lines = (" ".join(re.sub("'{2,}", "", line).split()) for line in section.strip_code().split("\n"))
    return "\n\n".join(_GAP.sub("", line) for line in lines if len(line.split()) >= LEAST_PARAGRAPH_WORDS)
