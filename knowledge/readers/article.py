"""Finding a web page's own text among its menus, advertisements and comments.

trafilatura says where the article is. Its own copy of the text has lost numbering, definitions, spans and
powers, and at times whole sections, so the page's tree is pruned instead.
"""

import copy
import logging
import re
import warnings
from collections import Counter
from typing import Any

import lxml.etree
import lxml.html

from knowledge.readers.markup import UNSEEN
from knowledge.readers.trees import drop

with warnings.catch_warnings(action="ignore"):  # urllib3 warns of SOCKS proxies, which are not used
    import trafilatura

logging.getLogger("trafilatura").setLevel(logging.CRITICAL)

# What the page itself marks as no part of its text.
_FURNITURE_ROLES = {"navigation", "contentinfo", "search", "dialog", "menu", "menubar"}
_FURNITURE_NAMES = {"mw-editsection", "headerlink", "navheader", "navfooter", "docnav", "sr-only"}
_CLUTTER = re.compile(
    r"(?<![a-z])(ads?|advert\w*|share|sharing|social|promo|related|newsletter|cookies?|comments?|sidebar"
    r"|breadcrumbs?|footer|visually-hidden|off-screen)(?![a-z])"
)
_CONTAINERS = {"div", "ul", "aside", "header", "section", "form", "td", "dl", "center"}
_READ_WHOLE = {"li", "dd", "pre", "p", "details"}
_SHORT_PAGE_CHARACTERS = 500  # on less than this, trafilatura finds nothing
_LONG_PAGE_ELEMENTS = 6000  # its time grows with the square of their number, and such a page is no news item
_LONG_PAGE_CHARACTERS = 300_000
_PROSE_CHARACTERS = 80
_PROBE = 12  # characters that identify a run of text


def find_article(tree: Any) -> Any:
    """The element that holds the page's own text, with what does not belong emptied out."""
    title = tree.findtext(".//title") or ""
    _drop_furniture(tree)
    mains = tree.xpath("//*[self::main or @role='main']")
    main = mains[0] if len(mains) == 1 and _squeezed("".join(mains[0].itertext())) else None
    length = len(_squeezed("".join(tree.itertext())))
    is_long = length > _LONG_PAGE_CHARACTERS or tree.xpath("count(//*)") > _LONG_PAGE_ELEMENTS
    if length < _SHORT_PAGE_CHARACTERS or is_long:
        return tree if main is None else main
    sizes = _Sizes(tree, _extracted_text(tree))
    if not sizes.extracted[tree]:
        return tree if main is None else main
    root = _from_headline(_holder(tree, sizes, main), title, sizes)
    _drop_clutter(root, sizes)
    return root


def as_page(tree: Any) -> Any:
    """A copy of a tree, of the classes that trafilatura needs."""
    page = lxml.html.Element("html")
    page.extend(copy.deepcopy(tree))
    return page


def _drop_furniture(tree: Any) -> None:
    for element in tree.xpath("/*/*//*[@role or @class]"):
        names = element.get("class", "").split()
        if element.get("role") in _FURNITURE_ROLES or not _FURNITURE_NAMES.isdisjoint(names):
            drop(element)
    for element in list(tree.iter("footer", "header", "aside", *UNSEEN)):
        parent = element.getparent()
        if parent is None or element.tag in ("del", "s", "strike"):
            continue
        is_of_page = parent.tag == "body" and element.find(".//h1") is None
        if element.tag in UNSEEN or is_of_page or (element.tag == "footer" and parent.tag != "blockquote"):
            drop(element)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _extracted_text(tree: Any) -> str:
    extracted: Any = trafilatura.bare_extraction(as_page(tree), include_comments=False)
    return "" if extracted is None else _squeezed("".join(extracted.body.itertext()))


class _Sizes:
    """The characters in each element: all, those in links, and those that trafilatura extracted."""

    def __init__(self, tree: Any, extracted: str) -> None:
        probes = {extracted[start : start + _PROBE] for start in range(len(extracted))}
        self.total: Counter[Any] = Counter()
        self.linked: Counter[Any] = Counter()
        self.extracted: Counter[Any] = Counter()
        for _, element in lxml.etree.iterwalk(tree):  # children first
            for text in map(_squeezed, filter(None, [element.text, *(child.tail for child in element)])):
                self.total[element] += len(text)
                if len(text) >= _PROBE and text[:_PROBE] in probes and text[-_PROBE:] in probes:
                    self.extracted[element] += len(text)
            if element.tag == "a" and element.get("href"):
                self.linked[element], self.extracted[element] = self.total[element], 0
            for sizes in (self.total, self.linked, self.extracted):
                sizes[element.getparent()] += sizes[element]


def _holder(tree: Any, sizes: _Sizes, main: Any) -> Any:
    """The smallest element that holds the extracted text and the sections beside it."""
    root = tree
    while len(root):
        child = max(root, key=sizes.extracted.__getitem__)
        kin = [other for other in root if (other.tag, other.get("class")) == (child.tag, child.get("class"))]
        is_section = any(other is not child and other.xpath("boolean(.//h2 | .//h3)") for other in kin)
        is_section = is_section and (child.get("class") or child.tag in ("section", "article"))
        is_most = sizes.extracted[child] >= 0.95 * sizes.extracted[root]
        if not is_most or is_section or child.tag in (*_READ_WHOLE, "ul", "ol", "dl", "table", "blockquote"):
            break
        root = child
    declared = next(
        (outer for outer in root.iterancestors() if outer.tag == "article" or outer is main), None
    )
    return root if declared is None or root.tag == "article" or root is main else declared


def _from_headline(root: Any, title: str, sizes: _Sizes) -> Any:
    """Begin at the headline: what stands above it goes, and a first paragraph set apart below it comes in."""
    headlines = root.xpath(".//h1[normalize-space()]") or root.xpath("preceding::h1[normalize-space()][1]")
    if not headlines:
        return root
    title = _squeezed(title)
    headline = next((one for one in headlines if _squeezed("".join(one.itertext())) in title), headlines[0])
    around_root = {root, *root.iterancestors()}
    common = next(outer for outer in headline.iterancestors() if outer in around_root)
    for element in _beside(root, common, preceding=False):
        element.clear()
    above = _beside(headline, common, preceding=True)
    is_prose = (
        sizes.extracted[inner] >= _PROSE_CHARACTERS for outer in above for inner in outer.iter("p", "pre")
    )
    if common is not root or not any(is_prose):
        for element in above:
            drop(element)
    return common


def _beside(element: Any, outermost: Any, *, preceding: bool) -> list[Any]:
    """All within `outermost` that comes before an element, or after it."""
    found: list[Any] = []
    while element is not outermost:
        found += element.itersiblings(preceding=preceding)
        element = element.getparent()
    return found


def _drop_clutter(element: Any, sizes: _Sizes) -> None:
    for child in element:
        is_unextracted = sizes.extracted[child] <= 0.2 * sizes.total[child]
        if is_unextracted and child.find(".//h1") is None and _is_clutter(child, sizes):
            drop(child)
        elif child.tag not in _READ_WHOLE and not (child.tag == "table" and child.find(".//th") is not None):
            _drop_clutter(child, sizes)


def _is_clutter(element: Any, sizes: _Sizes) -> bool:
    if _CLUTTER.search(element.get("class", "").lower()) or element.get("id") in ("comments", "footer"):
        return element.find(".//pre") is None
    if element.tag not in _CONTAINERS or sizes.linked[element] <= 0.6 * sizes.total[element]:
        return False
    # Links that the text introduces belong to it, and so does a link in a heading or a short table cell.
    lead_in = element.getprevious()
    is_introduced = lead_in is not None and "".join(lead_in.itertext()).rstrip().endswith(":")
    links = len(element.findall(".//a[@href]"))
    return not is_introduced and links > (3 if element.tag == "td" else 1)
