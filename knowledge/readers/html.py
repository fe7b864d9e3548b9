"""Web pages: the article, without menus and footers."""

import copy
import logging
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knowledge.documents import Document, Reading
from knowledge.readers.decoding import read_text
from knowledge.readers.markup import add_tree, parse_html
from knowledge.readers.outline import Outline

with warnings.catch_warnings(action="ignore"):  # urllib3 warns of SOCKS proxies, which are not used
    import trafilatura

_AS_HTML = {"list": "ul", "item": "li", "row": "tr", "cell": "td", "quote": "blockquote", "lb": "br"}
# What the page itself marks as no part of the text, and the markers of footnotes.
_FURNITURE = (
    "//nav | //footer | //*[@role='navigation'] | //body/header[not(.//h1)] | //body/aside"
    " | //sup[a[starts-with(@href, '#')]] | //*[@class='mw-editsection' or @class='headerlink']"
)
_LEGAL_NOTICE = re.compile(r"\s*(copyright\s*(©|\(c\)|\d{4})|©)", re.IGNORECASE)
_SHORT_PAGE_CHARACTERS = 500  # on less than this, trafilatura runs paragraphs together or finds nothing
# A wider search takes any date on the page, such as the year of its copyright line.
_DATE_SEARCH = {"extensive_search": False, "original_date": True}

logging.getLogger("trafilatura").setLevel(logging.CRITICAL)


def read(path: Path, reading: Reading) -> Iterator[Document]:
    encoding = reading.options.encoding
    page = read_text(path, encoding) if encoding else trafilatura.utils.decode_file(path.read_bytes())
    tree = parse_html(page)
    metadata = _metadata(tree, reading.url)
    for element in tree.xpath(_FURNITURE):
        element.drop_tree()
    outline = Outline()
    add_tree(outline, _article(tree))
    title = metadata.title or outline.title or path.stem
    yield Document(outline.sections(), title, metadata.date, reading.url or metadata.url)


def _metadata(tree: Any, url: str | None) -> Any:
    page = copy.deepcopy(tree)
    # A date in a table, a quotation or a comment is not the page's own.
    for element in page.xpath(".//table | .//cite | .//blockquote | .//comment()"):
        element.drop_tree()
    return trafilatura.extract_metadata(page, url, date_config=dict(_DATE_SEARCH))


def _article(tree: Any) -> Any:
    if len("".join(tree.text_content().split())) < _SHORT_PAGE_CHARACTERS:
        return tree
    extracted: Any = trafilatura.bare_extraction(tree, include_comments=False)
    if extracted is None:
        return tree
    for element in extracted.body.iter():
        if element.tag == "head":
            element.tag = element.get("rend", "h2")
        elif element.tag == "code" and element.getparent() is extracted.body:
            element.tag = "pre"
        elif element.tag == "cell" and element.get("role") == "head":
            element.tag = "th"
        else:
            element.tag = _AS_HTML.get(element.tag, element.tag)
    for last in extracted.body[1:][-1:]:
        if last.tag == "p" and _LEGAL_NOTICE.match("".join(last.itertext())):
            extracted.body.remove(last)
    return extracted.body
