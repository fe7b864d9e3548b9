"""Which paragraphs are headings: those that bookmarks name, and those in larger or bolder type."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from knowledge.readers.layout.paragraphs import Body, Paragraph
from knowledge.readers.layout.unruled import LEADER

_MAX_LINES = 3
_MAX_CHARACTERS = 160
_NUMBERING = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.? ")
_LABEL = re.compile(r"(?i:chapter|part|appendix|section|article) (?:\d+|[IVXLC]+|[A-Z])\b[.:]?")
_LEADING_LABEL = re.compile(rf"^(?:{_LABEL.pattern}|[A-Z\d]{{1,2}}(?:\.\d+)*\.?|[IVX]+\.)\s+")
_NUMBERED_CAPITALS = re.compile(r"(?:[IVX]{1,5}\.|\d{1,2}(?:\.\d+)*\.?) [A-Z][A-Z ,&’'-]{4,60}")
_CAPTION = re.compile(
    r"(?:Table|Figure|Fig\.|Listing|Example|Algorithm) (?:[A-Z]?\d|[IVX]+\b)", re.IGNORECASE
)
_CONTENTS = re.compile(r"(?:table of )?contents", re.IGNORECASE)
_ADMONITION = re.compile(r"note|tip|warning|caution|important|danger", re.IGNORECASE)


class Bookmark(NamedTuple):
    page: int
    level: int
    title: str


class _Style(NamedTuple):
    """Sorts from the highest heading to the lowest."""

    negative_size: int
    is_light: bool
    depth: int  # of its numbering
    is_lower_case: bool


def is_caption(paragraph: Paragraph) -> bool:
    return bool(_CAPTION.match(paragraph.lines[0].text))


def with_headings(paragraphs: list[Paragraph], bookmarks: Sequence[Bookmark], body: Body) -> list[Paragraph]:
    paragraphs = list(_bookmarked(_with_labels_joined(paragraphs, body), bookmarks))
    known: dict[_Style, Counter[int]] = defaultdict(Counter)
    for paragraph in paragraphs:
        if paragraph.kind == "heading":
            known[_style(paragraph)][paragraph.level] += 1
    levels = {style: counts.most_common(1)[0][0] for style, counts in known.items()}
    found = [
        paragraph
        for paragraph, following in itertools.zip_longest(paragraphs, paragraphs[1:])
        if _stands_out(paragraph, body) and not _runs_on(paragraph, following)
    ]
    found = _without_cover_lines(found, known)
    deepest = max(levels.values(), default=0)
    for rank, style in enumerate(sorted(set(map(_style, found)) - set(known)), 1):
        # It is as high as the highest bookmarked heading that it outdoes.
        levels[style] = min((levels[other] for other in known if style < other), default=deepest + rank)
    for paragraph in found:
        paragraph.kind, paragraph.level = "heading", levels[_style(paragraph)]
    for paragraph in paragraphs:
        if paragraph.kind == "heading" and _CONTENTS.fullmatch(paragraph.text):
            paragraph.level = max(levels.values())  # however large, it heads no chapters
    return paragraphs


def _with_labels_joined(paragraphs: list[Paragraph], body: Body) -> Iterator[Paragraph]:
    """ "Chapter 2" is often set on a line of its own, over the chapter's name."""
    label = None
    for paragraph in paragraphs:
        if label and label.page == paragraph.page and _stands_out(paragraph, body):
            paragraph.lines[:0] = label.lines
        elif label:
            yield label
        label = paragraph if _LABEL.fullmatch(paragraph.text) else None
        if not label:
            yield paragraph
    if label:
        yield label


def _bookmarked(paragraphs: Iterator[Paragraph], bookmarks: Sequence[Bookmark]) -> Iterator[Paragraph]:
    wanted: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for bookmark in bookmarks:
        if key := _key(bookmark.title):
            wanted[bookmark.page][key].append(bookmark.level)
    for paragraph in paragraphs:
        levels = wanted.get(paragraph.page) if paragraph.kind != "table" else None
        for count in range(min(_MAX_LINES, len(paragraph.lines)) if levels else 0, 0, -1):
            lines = paragraph.lines[:count]
            if levels and (named := levels.get(_key(" ".join(line.text for line in lines)))):
                yield Paragraph("heading", lines, paragraph.page, level=named.pop(0))
                del paragraph.lines[:count]
                break
        if paragraph.lines:
            yield paragraph


def _key(title: str) -> str:
    return "".join(filter(str.isalpha, _LEADING_LABEL.sub("", title.strip()))).casefold()


def _stands_out(paragraph: Paragraph, body: Body) -> bool:
    if paragraph.kind not in ("paragraph", "item") or len(paragraph.lines) > _MAX_LINES:
        return False
    text, line = paragraph.text, paragraph.lines[-1]
    is_large = line.size > 1.14 * body.size
    is_bold = all(line.bold for line in paragraph.lines) and not body.bold and line.size > 0.88 * body.size
    if (
        not (is_large or is_bold or _NUMBERED_CAPITALS.fullmatch(text))
        or len(text) > _MAX_CHARACTERS
        or sum(map(str.isalpha, text)) < 2
    ):
        return False
    if LEADER.search(text) or is_caption(paragraph) or _ADMONITION.fullmatch(text) or not text[0].isalnum():
        return False
    if is_large:
        return not text.endswith((",", ";")) and not (text.endswith(".") and text.count(" ") > 5)
    return not text.endswith((".", ",", ";", ":", "!")) and not text[0].islower() and ": " not in text[-12:]


def _runs_on(paragraph: Paragraph, following: Paragraph | None) -> bool:
    """Whether it is the opening line of a sentence, or an entry of the contents with its page."""
    if not paragraph.is_full:
        return False
    line = paragraph.lines[-1]
    is_entry = line.text[-1].isdecimal() and line.width > 0.75 * line.size * len(line.text)
    return is_entry or bool(
        following and following.kind == "paragraph" and following.lines[0].text[0].islower()
    )


def _without_cover_lines(found: list[Paragraph], bookmarked: Iterable[_Style]) -> list[Paragraph]:
    """The authors and the date under a title are in a type that no heading on a later page has."""
    later = [_style(paragraph) for paragraph in found if paragraph.page > 1] + list(bookmarked)
    sizes = {style[:2] for style in later}
    title = min(found, key=_style, default=None)
    return [p for p in found if len(later) < 3 or p is title or _style(p)[:2] in sizes]


def _style(paragraph: Paragraph) -> _Style:
    line, numbering = paragraph.lines[-1], _NUMBERING.match(paragraph.lines[0].text)
    depth = numbering[1].count(".") if numbering else 0
    return _Style(-round(line.size), not line.bold, depth, not line.text.isupper() or bool(numbering))
