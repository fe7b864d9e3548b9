"""Markdown: the text without its markup, line for line, and the title and date from its front matter."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from knowledge.dates import parse_date
from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.decoding import read_text
from knowledge.readers.markup import parse_html, plain_text
from knowledge.readers.outline import Outline
from knowledge.readers.tables import row_fact

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(.*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_SETTING = re.compile(r"""^([\w-]+) *[:=] *["']?(.*?)["']?$""", re.MULTILINE)
_HTML_TAG = re.compile(
    r"</?(a|b|br|code|del|em|i|img|kbd|mark|p|s|small|span|strong|sub|sup|u)\b|<!--", re.IGNORECASE
)
_CONTAINER_TAG = re.compile(r"<(/?)(?:table|ul|ol|dl)\b", re.IGNORECASE)
_ENDS_CELL = re.compile(r"</(td|th|tr|li|dd)>", re.IGNORECASE)
_DATED_NAME = re.compile(r"\d{4}-[01]\d-[0-3]\d\b")
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    settings, body = _split_front_matter(read_text(path, reading.options.encoding))
    outline = Outline()
    _add_tokens(outline, _PARSER.parse(body))
    document = Document(outline.blocks(), settings.get("title") or outline.title or path.stem)
    document.url = reading.url or settings.get("url")
    if dated_name := _DATED_NAME.match(path.name):  # the way of Jekyll and of daily notes
        settings.setdefault("date", dated_name[0])
    if settings.get("date"):
        try:
            document.date = parse_date(settings["date"], reading.options.date_order)
        except UserError as error:
            reading.fail(f"was read without its date: {error}")
    yield document


def _split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The settings, and the text with blank lines in their place."""
    match = _FRONT_MATTER.match(text)
    if not match:
        return {}, text
    try:
        settings: Any = yaml.load(match[2], yaml.BaseLoader)  # builds nothing but strings and containers
    except yaml.YAMLError:
        settings = None
    if not isinstance(settings, dict):
        settings = dict(_SETTING.findall(match[2]))  # TOML, or a title with a colon and no quotes
    if not settings:
        return {}, text  # a paragraph between two rules
    strings = {key.casefold(): value for key, value in settings.items() if isinstance(value, str)}
    return strings, "\n" * match[0].count("\n") + text[match.end() :]


def _add_tokens(outline: Outline, tokens: Sequence[Token]) -> None:
    line, marker, open_elements = 1, "", 0
    columns: list[str] = []
    cells: list[str] = []
    for place, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else line
        parent = tokens[place - 1]
        if token.type == "list_item_open":
            marker = f"{token.info}{token.markup} "
        elif token.type == "inline" and parent.type == "heading_open":
            outline.heading(int(parent.tag[1]), _inline_text(token), line)
        elif token.type == "inline" and parent.tag in ("th", "td"):
            cells.append(_inline_text(token))
        elif token.type == "inline":
            outline.paragraph(marker + _inline_text(token), line)
            marker = ""
        elif token.type == "tr_close":
            if parent.tag == "th":
                columns = cells
            if parent.tag != "th" or tokens[place + 2].type == "table_close":
                outline.paragraph(row_fact(columns, cells), line)
            cells = []
        elif token.type == "html_block" or (open_elements > 0 and _is_indented_html(token)):
            open_elements += sum(-1 if closes else 1 for closes in _CONTAINER_TAG.findall(token.content))
            outline.paragraph(plain_text(parse_html(token.content)), line)
        elif token.type in ("fence", "code_block"):
            outline.paragraph(token.content.rstrip("\n"), line + (token.type == "fence"))


def _is_indented_html(token: Token) -> bool:
    """A blank line ends an HTML block, so the parser takes the indented rest of a table for code."""
    return token.type == "code_block" and bool(
        _HTML_TAG.search(token.content) or _ENDS_CELL.search(token.content)
    )


def _inline_text(token: Token) -> str:
    pieces = []
    for child in token.children or ():
        if child.type in ("softbreak", "hardbreak"):
            pieces.append("\n")
        elif child.type == "html_inline" and _HTML_TAG.match(child.content):
            # Only known tags go: <name> and List<String> are text.
            pieces.append("\n" * child.content.count("\n") or " " * child.content.lower().startswith("<br"))
        else:
            pieces.append(child.content)
    return "".join(pieces)
