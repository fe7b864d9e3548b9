"""An HTML tree to headings and paragraphs, for web pages, EPUB chapters and feed items."""

from typing import Any

import lxml.etree
import lxml.html

from knowledge.readers.outline import Outline
from knowledge.readers.tables import row_fact, table_facts

_SKIPPED = {"head", "script", "style", "template", "noscript", "svg", "nav", "button", "select", "rt"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "blockquote", "pre", "hr", "figure", "figcaption"),
    *("section", "article", "main", "aside", "header", "footer", "address", "details", "summary"),
    *("table", "caption", "tr", "td", "th", "body", *_HEADINGS),
}


def parse_html(html: str) -> Any:
    """A tree for a page or a fragment, however broken."""
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    tree = lxml.etree.fromstring(html.encode(errors="replace"), parser) if html.strip() else None
    return lxml.html.Element("html") if tree is None else tree


def add_tree(outline: Outline, root: Any) -> None:
    pieces: list[str] = []

    def end_paragraph() -> None:
        lines = (" ".join(line.split()) for line in "".join(pieces).split("\0"))
        outline.paragraph("\n".join(lines).strip())
        pieces.clear()

    walker = lxml.etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walker:
        if element.tag in _BLOCKS:
            end_paragraph()
        if event != "start":
            pieces.append(element.tail or "")
        elif element.tag in _SKIPPED or _add_whole(outline, element):
            walker.skip_subtree()
        else:
            pieces.append("\0" if element.tag == "br" else element.text or "")
    end_paragraph()


def plain_text(element: Any) -> str:
    outline = Outline()
    holder = lxml.html.Element("div")
    holder.text = element.text
    holder.extend(list(element))
    add_tree(outline, holder)
    return " ".join(" ".join(section.text for section in outline.blocks()).split())


def _add_whole(outline: Outline, element: Any) -> bool:
    """Add an element that is read as one piece, and say whether it was one."""
    if element.tag in _HEADINGS:
        outline.heading(_HEADINGS[element.tag], plain_text(element).removesuffix("¶"))
    elif element.tag == "pre":
        outline.paragraph("".join(element.itertext()))
    elif element.tag == "table" and _holds_data(element):
        for caption in element.findall("caption"):
            outline.paragraph(plain_text(caption))
        for fact in _table_facts([row.xpath("td | th") for row in element.findall(".//tr")]):
            outline.paragraph(fact)
    else:
        return False
    return True


def _table_facts(rows: list[list[Any]]) -> list[str]:
    texts = [[plain_text(cell) for cell in row] for row in rows]
    first_pair = next((row for row in rows if len(row) > 1), [])
    if [cell.tag for cell in first_pair] == ["th", "td"]:  # an infobox, with its names down the side
        return [row_fact(row[:-1], row[-1:]) if row[1:] and row[-1] else row_fact([], row) for row in texts]
    return table_facts(texts)


def _holds_data(table: Any) -> bool:
    """Old pages use tables for layout, and those hold headings or other tables."""
    return table.find(".//tr") is not None and next(table.iterdescendants("table", *_HEADINGS), None) is None
