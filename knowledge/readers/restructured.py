"""reStructuredText: headings and tables by their rules, and the rest line for line with less markup.

docutils would stop at every Sphinx directive, and would run `include`.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from knowledge.documents import Document, ReadContext
from knowledge.readers.decoding import read_text
from knowledge.readers.outline import Outline
from knowledge.readers.tables import row_fact

_RULE = re.compile(r"""([=\-~^"'`#*+_:.])\1{2,}\s*""")
_SIMPLE_BORDER = re.compile(r"\s*=+( +=+)+\s*")
_GRID_BORDER = re.compile(r"\s*\+([-=]+\+)+\s*")
_TARGET = re.compile(r"\s*\.\. _[^:]+:.*")
_DIRECTIVE = re.compile(r"^(\s*)\.\. [\w:-]+::")
_INLINE = re.compile(r"``(.+?)``|(?::[\w:-]{1,30}:)?`[~!]?([^`<]+?)(?: ?<[^`>]*>)?`_{0,2}|\*\*(\S.*?)\*\*")


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    lines = read_text(path, reading.options.encoding).split("\n")
    outline = Outline()
    styles: dict[
        tuple[str, bool], int
    ] = {}  # a heading's level is the order in which its rule first appeared
    index = 0
    while index < len(lines):
        line, below = lines[index], "".join(lines[index + 1 : index + 2])
        if _SIMPLE_BORDER.fullmatch(line) or _GRID_BORDER.fullmatch(line):
            index = _add_table(outline, lines, index)
            continue
        if _RULE.fullmatch(line) or _TARGET.fullmatch(line):
            pass
        elif line.strip() and _RULE.fullmatch(below):
            style = below[0], index > 0 and lines[index - 1] == below
            outline.heading(styles.setdefault(style, len(styles)), _plain(line), index + 1)
        else:
            outline.paragraph(_plain(line), index + 1)
        index += 1
    yield Document(outline.blocks(), outline.title or path.stem, url=reading.url)


def _add_table(outline: Outline, lines: list[str], top: int) -> int:
    """Add the table whose border is at `top`, and return the index of the line after it."""
    is_grid = "+" in lines[top]
    starts = [match.start() for match in re.finditer("[-=]+", lines[top])]
    rows: list[tuple[int, list[str]]] = []
    index, after_border = top + 1, True
    while index < len(lines) and lines[index].strip():
        line = lines[index]
        index += 1
        if not line.strip(" +-="):
            after_border = True
            continue
        cells = [line[start:end].strip(" |") for start, end in pairwise([0, *starts[1:], len(line)])]
        if after_border or (cells[0] and not is_grid):
            rows.append((index, cells))
        else:
            rows[-1][1][:] = map(" ".join, zip(rows[-1][1], cells, strict=True))
        after_border = False
    columns = [name.strip() for name in rows.pop(0)[1]] if len(rows) > 1 else []
    for number, cells in rows:
        outline.paragraph(_plain(row_fact(columns, cells)), number)
    return index


def _plain(line: str) -> str:
    return _INLINE.sub(lambda match: match[1] or match[2] or match[3], _DIRECTIVE.sub(r"\1", line))
