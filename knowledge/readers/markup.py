"""An HTML tree to headings and blocks: for web pages, Markdown, EPUB chapters, mail and feed items."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from knowledge.readers.outline import Outline
from knowledge.readers.parts import Part, add_parts, definition_parts, list_part, one_line, ordinal
from knowledge.readers.scripts import note_mark, subscript, superscript
from knowledge.readers.tables import Cell, on_grid
from knowledge.readers.trees import parse_html

__all__ = ["UNSEEN", "add_tree", "parse_html", "plain_text", "tree_parts"]

UNSEEN = {
    *("title", "script", "style", "template", "noscript", "svg", "nav", "select", "rt", "rp"),
    *("iframe", "textarea", "del", "s", "strike", "annotation", "annotation-xml"),
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "blockquote", "pre", "hr", "figure", "figcaption"),
    *("section", "article", "main", "aside", "header", "footer", "address", "details", "summary", "center"),
    *("table", "caption", "tr", "td", "th", "body", "form", "fieldset", "legend", *_HEADINGS),
}
_ADMONITIONS = ("note", "tip", "warning", "caution", "important")
_BREAK = "\0"
_MAX_SPAN = 1000  # as in the HTML standard
_MAX_HEADER_ROWS = 10
_PERMALINKS = {"¶", "#", "§", "🔗"}
_PICTURE_FILE = re.compile(r"\.(png|jpe?g|gif|svg|webp)$", re.IGNORECASE)
_LINE_NUMBERS = re.compile(r"\b(linenos?|linenodiv|gutter|rouge-gutter)\b")


def add_tree(outline: Outline, root: Any) -> None:
    add_parts(outline, tree_parts(root))


def tree_parts(element: Any) -> list[Part]:
    """What is inside an element."""
    flow = _Flow()
    flow.add_content(element)
    return flow.finish()


def plain_text(element: Any) -> str:
    return one_line(tree_parts(element)) if len(element) else " ".join((element.text or "").split())


class _Flow:
    """Gathers running text into paragraphs, between the elements that are read whole."""

    def __init__(self) -> None:
        self._parts: list[Part] = []
        self._pieces: list[str] = []
        self._line: int | None = None

    def finish(self) -> list[Part]:
        self._end_paragraph()
        return self._parts

    def add_content(self, element: Any) -> None:
        self._line = _line(element) or self._line
        self._add_text(element.text)
        for child in element:
            self._add(child)
            self._add_text(child.tail)

    def _add_text(self, text: str | None) -> None:
        if text:
            self._pieces.append(text)

    def _add(self, element: Any) -> None:
        tag = element.tag
        if tag in UNSEEN or not isinstance(tag, str):
            return
        if tag not in _BLOCKS:
            text = _inline_text(element, self._pieces[-1] if self._pieces else "")
            self.add_content(element) if text is None else self._add_text(text)
            return
        self._end_paragraph()
        whole = _whole(element)
        if whole is None:
            self.add_content(element)
            self._end_paragraph()
        else:
            self._parts += whole

    def _end_paragraph(self) -> None:
        if not self._pieces:
            return
        lines = (" ".join(line.split()) for line in "".join(self._pieces).replace("\xad", "").split(_BREAK))
        self._pieces.clear()
        # Old pages end their paragraphs with two line breaks.
        for paragraph in "\n".join(lines).split("\n\n"):
            if paragraph := paragraph.strip():
                self._parts.append(Part("paragraph", paragraph, self._line))


def _line(element: Any) -> int | None:
    """The line of the Markdown that an element came from."""
    line = element.get("data-sourcepos", "").partition(":")[0]
    return int(line) if line.isdecimal() else None


def _inline_text(element: Any, before: str) -> str | None:
    """The text of an inline element, where that is not simply its content."""
    tag = element.tag
    if tag == "br":
        return _BREAK
    is_note = tag == "a" and "noteref" in f"{element.get('role')}{element.get('epub:type')}"
    if is_note or (tag == "a" and element.get("href", "").startswith("#")):
        label = "".join(element.itertext()).strip()
        if label in _PERMALINKS or label.startswith("↩"):
            return ""
        return note_mark(label) if label and (is_note or element.find("sup") is not None) else None
    if tag in ("sup", "sub"):
        text = _spaced_text(element)
        if tag == "sup" and text.strip() and element.find(".//a[@href]") is not None:
            return note_mark(text)
        return superscript(text, before) if tag == "sup" else subscript(text)
    if tag == "q":
        return f"“{plain_text(element)}”"
    if tag == "img":  # an icon in a sentence or a tick in a table is read by its name
        is_read = element.getparent().tag in ("p", "li", "td", "span") and not _PICTURE_FILE.search(
            element.get("alt", "")
        )
        return element.get("alt", "") if is_read else ""
    if tag == "input":
        return ("[x] " if "checked" in element.attrib else "[ ] ") * (element.get("type") == "checkbox")
    if tag == "button":  # in an FAQ, the question is the button that shows its answer
        is_title = element.getparent().tag in (*_HEADINGS, "dt") or plain_text(element).endswith("?")
        return None if is_title else ""
    return _formula(element) if tag in ("msup", "msub", "msubsup", "mfrac", "msqrt") else None


def _spaced_text(element: Any) -> str:
    raw = "".join(element.itertext())
    return " " * raw[:1].isspace() + plain_text(element) + " " * raw[-1:].isspace()


def _formula(element: Any) -> str:
    """MathML whose meaning is in its layout."""
    if element.tag == "msqrt":
        return f"√({plain_text(element)})"
    first, second, third, *_ = [*(one_line(_alone(child)) for child in element), "", "", ""]
    if element.tag == "mfrac":
        return " " + "/".join(term if term.isalnum() else f"({term})" for term in (first, second))
    return first + (superscript(second) if element.tag == "msup" else subscript(second) + superscript(third))


def _alone(element: Any) -> list[Part]:
    flow = _Flow()
    flow._add(element)
    return flow.finish()


def _whole(element: Any) -> list[Part] | None:
    """The parts of a block element that is more than a container."""
    tag = element.tag
    if tag in _HEADINGS:
        return _heading(element)
    if tag == "pre":
        return _code(element)
    if tag == "td" and _LINE_NUMBERS.search(element.get("class", "")):
        return []
    if tag not in ("ul", "ol", "dl", "details", "table"):
        return None
    if tag == "details":
        return _details(element)
    if tag == "dl":
        return list(_definitions(element))
    if next(element.iterdescendants(*_HEADINGS), None) is not None and not _is_admonition_list(element):
        return None  # it lays out sections
    return _table(element) if tag == "table" else _list(element)


def _is_admonition_list(element: Any) -> bool:
    """DocBook titles a note inside a step with a heading."""
    return element.tag != "table" and all(
        heading.getparent().get("class") in _ADMONITIONS for heading in element.iterdescendants(*_HEADINGS)
    )


def _heading(element: Any) -> list[Part]:
    first, *rest = tree_parts(element) or [Part("paragraph", "")]  # one left open holds what follows it
    if element.getparent().get("class") in _ADMONITIONS:
        return [Part("paragraph", f"{first.text}:", _line(element)), *rest]
    text = first.text.removesuffix("¶")
    return [Part("heading", text, _line(element), _HEADINGS[element.tag]), *rest]


def _code(element: Any) -> list[Part]:
    for inner in list(element.iter("br", "span", "div", "button", *UNSEEN)):
        if inner.tag not in ("span", "div") or _LINE_NUMBERS.search(inner.get("class", "")):
            inner.clear(keep_tail=True)
        if inner.tag in ("br", "div") and not (inner.tail or "").startswith("\n"):
            inner.tail = "\n" + (inner.tail or "")
    text = "".join(element.itertext()).rstrip().lstrip("\n")
    return [Part("code", text, _line(element))] if text else []


def _number(text: str | None, default: int) -> int:
    match = re.match(r"\s*-?\d{1,9}", text or "")
    return int(match[0]) if match else default


def _list(element: Any) -> list[Part]:
    _lift_items(element, ("li",), ("ul", "ol", "menu"))
    items: list[tuple[Any, list[Part]]] = []
    before = [Part("paragraph", element.text.strip(), _line(element))] if (element.text or "").strip() else []
    for child in element:
        if child.tag == "li":
            items.append((child, tree_parts(child)))
        else:  # such as a list that is nested beside its item, not in it
            (items[-1][1] if items else before).extend(_alone(child))
        if tail := " ".join((child.tail or "").split()):
            (items[-1][1] if items else before).append(Part("paragraph", tail))
    if element.tag == "ul":
        return before + list_part(("-", parts) for _, parts in items)
    step = -1 if "reversed" in element.attrib else 1
    number = _number(element.get("start"), len(items) if step < 0 else 1) - step
    numbered = []
    for item, parts in items:
        number = _number(item.get("value"), number + step)
        numbered.append((f"{ordinal(number, element.get('type', '1'))}.", parts))
    return before + list_part(numbered)


def _lift_items(element: Any, tags: tuple[str, ...], owners: tuple[str, ...]) -> None:
    """Bring back a list's items that an unclosed tag or a wrapper has swallowed."""
    items = [item for item in element.iter(*tags) if next(item.iterancestors(*owners, *UNSEEN)) is element]
    if any(item.getparent() is not element for item in items):
        element.extend(items)


def _definitions(element: Any) -> Iterator[Part]:
    terms: list[str] = []
    description: list[Part] = []
    if text := " ".join((element.text or "").split()):
        yield Part("paragraph", text)
    line = None
    _lift_items(element, ("dt", "dd"), ("dl",))
    for child in element:
        if child.tag == "dt":
            if description:
                yield from definition_parts(", ".join(terms), line, description)
                terms, description = [], []
            terms += filter(None, [plain_text(child).removesuffix("¶")])
            line = _line(child)
        else:
            description += _alone(child)
        if tail := " ".join((child.tail or "").split()):
            description.append(Part("paragraph", tail))
    yield from definition_parts(", ".join(terms), line, description)


def _details(element: Any) -> list[Part]:
    parts = tree_parts(element)
    if element.find("summary") is None or not parts or parts[0].kind != "paragraph":
        return parts
    return definition_parts(parts[0].text, parts[0].line, parts[1:])


def _table(table: Any) -> list[Part] | None:
    """Old pages use tables for layout, and those hold other tables or have one row."""
    rows = [row for row in table.iter("tr") if next(row.iterancestors("table", *UNSEEN)) is table]
    has_header = any(row.find("th") is not None for row in rows[:3])
    if not rows or (not has_header and next(table.iterdescendants("table", "pre"), None) is not None):
        return None
    if len(rows) == 1 or all(len(row) < 2 and row.find("*[@colspan]") is None for row in rows):
        return None
    caption = " ".join(plain_text(caption) for caption in table.findall("caption"))
    rows.sort(key=lambda row: {"thead": 0, "tfoot": 2}.get(row.getparent().tag, 1))
    grid = on_grid([_cell(cell, len(rows)) for cell in _own_cells(row)] for row in rows)
    numbered = list(zip(map(_line, rows), grid, strict=True))
    header_rows = _header_rows(rows[:_MAX_HEADER_ROWS])
    return [Part("table", caption, _line(table), rows=numbered, header_rows=header_rows)]


def _own_cells(row: Any) -> list[Any]:
    if all(child.tag in ("td", "th") for child in row):
        return list(row)
    return [cell for cell in row.iter("td", "th") if next(cell.iterancestors("tr")) is row]


def _cell(cell: Any, row_count: int) -> Cell:
    if not cell.keys():
        return Cell(plain_text(cell))
    across, down = _number(cell.get("colspan"), 1), _number(cell.get("rowspan"), 1) or row_count
    return Cell(plain_text(cell), min(max(across, 1), _MAX_SPAN), min(max(down, 1), row_count))


def _header_rows(rows: list[Any]) -> int | None:
    """How many rows the page marks as the header, or None if it does not say."""
    cells = list(map(_own_cells, rows))
    first_pair = next((row for row in cells if len(row) > 1), [])
    if [cell.tag for cell in first_pair] == ["th", "td"] and plain_text(first_pair[0]):
        return 0  # an infobox, with its names down the side
    marked = (
        row.getparent().tag == "thead" or all(cell.tag == "th" for cell in own)
        for row, own in zip(rows, cells, strict=True)
    )
    count = sum(1 for _ in itertools.takewhile(bool, marked))
    return count if count and any(map(plain_text, itertools.chain(*cells[:count]))) else None
