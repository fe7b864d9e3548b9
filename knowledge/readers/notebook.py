"""Jupyter notebooks: their prose, their code and what it printed."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from knowledge.documents import Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.decoding import read_text
from knowledge.readers.markdown import markdown_parts
from knowledge.readers.markup import parse_html, tree_parts
from knowledge.readers.outline import Outline
from knowledge.readers.parts import Part, add_parts


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    try:
        notebook = json.loads(read_text(path, reading.options.encoding))
    except json.JSONDecodeError as error:
        raise UserError(f"is a damaged notebook: line {error.lineno} is not JSON") from None
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    if not isinstance(cells, list):
        raise UserError("is not a notebook of format 4; open it in Jupyter and save it again")
    outline = Outline()
    for number, cell in enumerate(cells, 1):
        outline.location = f"cell {number}"
        try:
            add_parts(outline, list(map(_without_lines, _cell_parts(cell))))
        except (AttributeError, TypeError):
            reading.fail(f"cell {number} is damaged")
    yield Document(outline.blocks(), outline.title or path.stem, url=reading.url)


def _cell_parts(cell: Mapping[str, Any]) -> Iterator[Part]:
    source = "".join(cell.get("source", ""))
    if cell.get("cell_type") == "markdown":
        yield from markdown_parts(source)
        return
    yield Part("code", source.strip("\n"))
    for output in cell.get("outputs", ()):
        data = {
            kind: "".join(text) for kind, text in output.get("data", {}).items() if kind.startswith("text/")
        }
        if "text/html" in data:
            yield from tree_parts(parse_html(data["text/html"]))
        elif "text/markdown" in data:
            yield from markdown_parts(data["text/markdown"])
        elif "evalue" in output:
            yield Part("code", f"{output.get('ename')}: {output['evalue']}")
        elif not any(kind.startswith("image/") for kind in output.get("data", {})):  # "<Figure size 640x480>"
            yield Part("code", (data.get("text/plain") or "".join(output.get("text", ""))).strip("\n"))


def _without_lines(part: Part) -> Part:
    """A line within a cell is no line of the file."""
    return part._replace(line=None, rows=[(None, cells) for _, cells in part.rows])
