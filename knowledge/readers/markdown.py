"""Markdown, as GitHub renders it, with the common additions of MkDocs, Pandoc, Jekyll and Obsidian."""

import bisect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import comrak

from knowledge.documents import Document, ReadContext
from knowledge.readers.decoding import read_text
from knowledge.readers.front_matter import split_front_matter
from knowledge.readers.markup import parse_html, tree_parts
from knowledge.readers.parts import Part, document_from
from knowledge.readers.trees import check_element_count

_EXTENSIONS, _RENDERING = comrak.ExtensionOptions(), comrak.RenderOptions()
_EXTENSIONS.table = _EXTENSIONS.strikethrough = _EXTENSIONS.footnotes = True
_EXTENSIONS.cjk_friendly_emphasis = True
_RENDERING.unsafe_ = True  # passes HTML through, to be read as text like the rest
_RENDERING.sourcepos = _RENDERING.hardbreaks = True  # keep the file's lines
_NEEDLESS_POSITION = re.compile(r'(<(?:td|th|br|a|em|strong|code)(?: align="\w+")?) data-sourcepos="[^"]*"')
# Properties that are kept as metadata but are no part of the text: they describe the file, or set up a site.
_UNSHOWN = re.compile(
    r"title|authors?|date|url|layout|permalink|slug|weight|draft|toc|template|cssclass(es)?|redirect.*|sidebar.*"
)
_DATED_NAME = re.compile(r"\d{4}-[01]\d-[0-3]\d\b")

# Noncharacters stand in, while the text is parsed, for signs that only look like markup.
_TIMES, _LESS_THAN, _TILDE = "\ufdd0", "\ufdd1", "\ufdd2"
_LONE_TILDE = re.compile(r"(?<![~\\])~(?!~)")
_PRODUCT = re.compile(
    r"(?<=[0-9A-Za-z])\*(?=[0-9A-Za-z])|(?<=\d)\*\*(?=\d)|(?<=\))\*(?=[\d(])|(?<=\d)\*(?=\()"
)
_BARE_TAG = re.compile(r"(?<!\\)(?<!\]\()<([A-Za-z][\w-]*)((?: [\w -]{0,80})?)>")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_NEEDS_NO_CLOSING = {"br", "hr", "wbr", "p", "li", "tr", "td", "th", "dt", "dd"}
_SWALLOWS_TEXT = {"script", "style", "title", "textarea", "iframe", "template", "select", "svg", "nav"}

_FENCED = re.compile(r"(^[ \t]*(`{3,}|~{3,})[^`\n]*\n.*?(?:^[ \t]*\2|\Z))", re.MULTILINE | re.DOTALL)
_CONTAINER = re.compile(
    r"""^(?:!!!|\?\?\?\+?|===|:::+) ?(\w*) ?(?:["[](.*)["\]])?$((?:\n(?: {4}.*)?$)*)""",
    re.MULTILINE,
)
_INLINE_ADDITIONS = re.compile(
    r"\[\[(?:[^\[\]|]*\|)?(?P<link>[^\s\[\]|][^\[\]|]*)\]\]|==(?P<marked>\w[^=]*(?<! ))=="
    r"|^\[!(?P<alert>\w+)\][+-]?|\s?\{(?:#[\w:.-]+|: [^{}]*)\}|%%[^%]+%%"
)
_DESCRIPTION = re.compile(r"([^\n]+)\n: +(.*)", re.DOTALL)
_INDENTED_HTML = re.compile(r"</?(td|th|tr|li|dd|dt|p|code)\b")


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    properties, body = split_front_matter(read_text(path, reading.options.encoding))
    metadata = {name.casefold(): value for name, value, _ in properties if value}
    parts = markdown_parts(body)
    shown = [
        Part("paragraph", _without_additions(f"{name}: {value}"), line)
        for name, value, line in properties
        if value and not _UNSHOWN.fullmatch(name.casefold())
    ]
    under_title = int(bool(parts) and parts[0].kind == "heading")  # they describe what the title names
    parts[under_title:under_title] = shown
    if dated_name := _DATED_NAME.match(path.name):  # the way of Jekyll and of daily notes
        metadata.setdefault("date", dated_name[0])
    yield document_from(parts, path, reading, metadata)


def markdown_parts(text: str) -> list[Part]:
    check_element_count(text.count("|") + text.count("\n"))
    text = _LONE_TILDE.sub(_TILDE, _protect_signs(_open_containers(text)))
    html = _NEEDLESS_POSITION.sub(r"\1", comrak.render_markdown(text, _EXTENSIONS, None, _RENDERING))
    tree = parse_html(html.replace(_TIMES, "*").replace(_LESS_THAN, "&lt;").replace(_TILDE, "~"))
    del html
    _mend_tree(tree, text.split("\n"))
    return list(_with_descriptions(tree_parts(tree)))


def _protect_signs(text: str) -> str:
    """3*4*2 has no emphasis in it, and List<String> no tag."""
    closed = {name.lower() for name in _CLOSING_TAG.findall(text)} | _NEEDS_NO_CLOSING

    def protect(tag: re.Match[str]) -> str:
        name, opens_line = tag[1].lower(), text[tag.start() - 1 : tag.start()] in ("", "\n")
        is_markup = name in closed and (opens_line or name not in _SWALLOWS_TEXT)
        return tag[0] if is_markup else _LESS_THAN + tag[0][1:]

    return _PRODUCT.sub(lambda signs: _TIMES * len(signs[0]), _BARE_TAG.sub(protect, text))


def _open_containers(text: str) -> str:
    """Put the label of a note or a tab in place of its marker, and unindent what it holds."""

    def label(marker: re.Match[str]) -> str:
        name = marker[2] or marker[1].capitalize()
        return f"{name}:" if name and not name.endswith(("?", ":")) else name

    fences = [fence.span() for fence in _FENCED.finditer(text)]

    def is_fenced(place: int) -> bool:
        before = bisect.bisect(fences, (place,))
        return before > 0 and place < fences[before - 1][1]

    def opened(marker: re.Match[str]) -> str:
        is_marker = marker[1] or marker[2] or marker[0].startswith(":")
        if is_fenced(marker.start()) or not is_marker:
            return marker[0]
        return label(marker) + textwrap.dedent(marker[3])

    return _CONTAINER.sub(opened, text)


def _mend_tree(tree: Any, lines: list[str]) -> None:
    last_line = 0
    for element in list(tree.iterfind("body/*")):  # raw HTML has no line of its own
        position = re.fullmatch(r"\d+:\d+-(\d+):\d+", element.get("data-sourcepos", ""))
        if position:
            last_line = int(position[1])
        else:
            while last_line < len(lines) and not lines[last_line].strip():
                last_line += 1
            for inner in (element, *element.iter("tr", "li", "dt", "p", "summary")):
                if "data-sourcepos" not in inner.attrib:
                    inner.set("data-sourcepos", f"{min(last_line + 1, len(lines))}:")
    for code in list(tree.iterfind(".//pre[@data-sourcepos]")):
        line = int(code.get("data-sourcepos").partition(":")[0])
        content = "".join(code.itertext())
        if re.search("```|~~~", "".join(lines[line - 1 : line])):
            code.set("data-sourcepos", f"{line + 1}:")
        elif _is_in_raw_html(code) and (_INDENTED_HTML.search(content) or code.getparent().tag != "li"):
            # A blank line ends an HTML block, so the parser takes the indented rest of a table for code.
            code.clear(keep_tail=True)
            code.tag = "div"
            code.extend(parse_html(content))
    for text in tree.xpath(
        "//text()[contains(., '[') or contains(., '{') or contains(., '==') or contains(., '%%')]"
    ):
        holder = text.getparent()
        if not any(
            outer.tag in ("code", "pre") for outer in (*[holder] * text.is_text, *holder.iterancestors())
        ):
            setattr(holder, "text" if text.is_text else "tail", _without_additions(text))


def _is_in_raw_html(element: Any) -> bool:
    parent = element.getparent()
    return parent.tag in ("td", "th", "tr", "tbody", "li", "dd") and "-" not in parent.get(
        "data-sourcepos", ""
    )


def _without_additions(text: str) -> str:
    return _INLINE_ADDITIONS.sub(
        lambda match: (
            match["link"] or match["marked"] or (f"{match['alert'].title()}:" if match["alert"] else "")
        ),
        text,
    )


def _with_descriptions(parts: list[Part]) -> Iterator[Part]:
    """A line that opens with a colon describes the term above it."""
    for part in parts:
        match = _DESCRIPTION.fullmatch(part.text) if part.kind == "paragraph" else None
        yield Part("definition", f"{match[1]}\n{match[2]}", part.line) if match else part
