"""HTML to a tree that holds what a browser would show."""

import re
from typing import Any

import lxml.etree

from knowledge.errors import UserError

MAX_ELEMENTS = 2_000_000  # tags, or in Markdown lines and cells; each takes up to 1 kB of memory

_USUAL_DEPTH = 50
_MAX_DEPTH = 100
_TOO_DEEP = lxml.etree.XPath("boolean(" + "/*" * _MAX_DEPTH + ")")
_WRAPPERS = {"div", "font", "span", "center", "b", "i", "u", "a", "em", "strong", "small", "big", "section"}
_PAGE_END = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)  # browsers read on after these
_NAME = re.compile(r"[a-z][a-z0-9-]*")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")  # in output pasted from a terminal
# lxml parses control characters, but refuses them in any text that is then changed.
_NOT_XML = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[1-8]|1[124-9]|2[0-9]|3[01]|[xX]0*1?[0-8bcefBCEF]);"
)

_CLASS_RULE = re.compile(r"(?<![^{},;\s])(?:span|div|p)?\.([\w-]+)\s*\{([^{}]*)\}")
_CONDITIONAL_RULES = re.compile(r"@[^{};@]*\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}|/\*.*?(?:\*/|\Z)", re.DOTALL)
_STYLE_TAGS = {
    "template": re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE),
    "del": re.compile(r"text-decoration[\w-]*\s*:[^;]{0,40}line-through", re.IGNORECASE),
    "sup": re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE),
    "sub": re.compile(r"vertical-align\s*:\s*sub", re.IGNORECASE),
}
_OPENS_ON_A_CLICK = re.compile(r"answer|accordion|collaps|faq|panel|\btab|until-found", re.IGNORECASE)


def parse_html(html: str) -> Any:
    """A tree for a page or a fragment, however broken."""
    check_element_count(html.count("<") - html.count("</"))
    content = _PAGE_END.sub(b"", _NOT_XML.sub(" ", _COLOUR.sub("", html)).encode(errors="replace"))
    tree = _parse(content) if content.strip() else None
    if tree is None:
        return lxml.etree.Element("html")
    if _TOO_DEEP(tree):
        tree = _parse(content, _ShallowTree())
    _apply_styles(tree)
    return tree


def check_element_count(count: int) -> None:
    if count > MAX_ELEMENTS:
        raise UserError(f"has about {count:,} elements, over the limit of {MAX_ELEMENTS:,}; split it")


def drop(element: Any) -> None:
    """Empty an element in its place, and keep the text that follows it."""
    element.clear(keep_tail=True)


def _parse(content: bytes, target: Any = None) -> Any:
    options: dict[str, Any] = {"remove_comments": True, "remove_pis": True, "collect_ids": False}
    parser = lxml.etree.HTMLParser(encoding="utf-8", huge_tree=True, target=target, **options)
    return lxml.etree.fromstring(content, parser)


class _ShallowTree:
    """Builds a page that never closes its tags, which libxml2 would cut short: deep tags close at once."""

    def __init__(self) -> None:
        self._builder = lxml.etree.TreeBuilder()
        self._open: list[str | None] = []
        self._depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag if _NAME.fullmatch(tag) else "span"
        valid = {name: _NOT_XML.sub("", text) for name, text in attributes.items() if _NAME.fullmatch(name)}
        self._builder.start(tag, valid)
        nests = self._depth < (_USUAL_DEPTH if tag in _WRAPPERS else _MAX_DEPTH)
        nests = nests or tag in ("script", "style")
        self._open.append(tag if nests else None)
        self._depth += nests
        if not nests:
            self._builder.end(tag)

    def end(self, _: str) -> None:
        if tag := self._open.pop():
            self._depth -= 1
            self._builder.end(tag)

    def data(self, text: str) -> None:
        self._builder.data(_NOT_XML.sub("", text))

    def close(self) -> Any:
        while self._open:
            self.end("")
        return self._builder.close()


def _apply_styles(tree: Any) -> None:
    """Give text that a style hides, strikes, raises or lowers the tag that says so."""
    sheet = _CONDITIONAL_RULES.sub("", "\n".join(style.text or "" for style in tree.iter("style")))
    by_class = {
        rule[1]: rule[2]
        for rule in _CLASS_RULE.finditer(sheet)
        if sheet[max(0, rule.start() - 80) : rule.start()].rstrip()[-1:] in "},"  # not within another element
    }
    controlled = set(" ".join(tree.xpath("//*/@aria-controls")).split())
    for element in tree.xpath(f"/*/*//*[@style or @hidden{' or @class' if by_class else ''}]"):
        rules = [by_class.get(name, "") for name in element.get("class", "").split()]
        style = ";".join([*rules, element.get("style", ""), "display:none" * ("hidden" in element.attrib)])
        tag = next((tag for tag, pattern in _STYLE_TAGS.items() if pattern.search(style)), None)
        names = " ".join(element.get(name, "") for name in ("class", "id", "role", "hidden"))
        if tag == "template" and (element.get("id") in controlled or _OPENS_ON_A_CLICK.search(names)):
            continue
        if tag in ("template", "del") and element.tag in ("td", "th", "li"):
            element.text = None  # it keeps its column or its number
            del element[:]
        elif tag in ("template", "del") or (tag and element.tag in _WRAPPERS and element.tag != "div"):
            element.tag = tag
