"""Web pages: the article, without menus and footers."""

import copy
import logging
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from charset_normalizer.utils import any_specified_encoding

from knowledge.documents import Document, ReadContext
from knowledge.readers.decoding import read_text
from knowledge.readers.markup import add_tree, parse_html
from knowledge.readers.outline import Outline

with warnings.catch_warnings(action="ignore"):  # urllib3 warns of SOCKS proxies, which are not used
    import trafilatura

_AS_HTML = {"list": "ul", "item": "li", "row": "tr", "cell": "td", "quote": "blockquote", "lb": "br"}
_AS_BROWSERS_READ = {"utf_8": None, "latin_1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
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


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    tree = parse_html(read_text(path, reading.options.encoding or _declared_encoding(path.read_bytes())))
    metadata = _metadata(tree, reading.url)
    for element in tree.xpath(_FURNITURE):
        element.drop_tree()
    outline = Outline()
    add_tree(outline, _article(tree))
    title = (metadata.title or outline.title or path.stem).rstrip("¶ ")  # a heading's permalink
    yield Document(outline.blocks(), title, metadata.date, reading.url or metadata.url)


def _declared_encoding(page: bytes) -> str | None:
    """The page's own word for its encoding. Pages saved again as UTF-8 often keep their old declaration."""
    try:
        page.decode()
    except UnicodeError:
        declared = any_specified_encoding(page)
        return _AS_BROWSERS_READ.get(declared or "", declared)
    return None


def _metadata(tree: Any, url: str | None) -> Any:
    page = copy.deepcopy(tree)
    # A date in a table, a quotation or a comment is not the page's own.
    for element in page.xpath(".//table | .//cite | .//blockquote | .//comment()"):
        element.drop_tree()
    return trafilatura.extract_metadata(page, url, date_config=dict(_DATE_SEARCH))


def _article(tree: Any) -> Any:
    if _length(tree) < _SHORT_PAGE_CHARACTERS:
        return tree
    extracted: Any = trafilatura.bare_extraction(tree, include_comments=False)
    if extracted is None:
        return tree
    # trafilatura drops whole sections of a manual for a word in their id, such as "related". Where it kept
    # most of a main part with many sections, there was no boilerplate to speak of, so take all of that part.
    main = tree.xpath("//main | //*[@role='main']")
    has_sections = len(main) == 1 and len(main[0].xpath(".//section/h2 | .//section/h3")) >= 3
    if has_sections and _length(extracted.body) > 0.7 * _length(main[0]):
        return main[0]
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


def _length(element: Any) -> int:
    """How many characters of text a reader would see."""
    texts = element.xpath(".//text()[not(parent::script or parent::style)]")
    return len("".join("".join(texts).split()))
