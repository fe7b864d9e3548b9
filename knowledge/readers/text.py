"""Plain text, and markup that was saved under its name."""

import re
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Block, Document, ReadContext
from knowledge.readers.decoding import read_text

_OPENING_CHARACTERS = 4000
# Lines that nobody writes but in AsciiDoc, which many manuals, git's among them, keep in .txt files.
_ASCIIDOC = re.compile(
    r"\n(?:\[(?:source,[\w ,-]+|verse|synopsis)\]|:toc:.*|(?:include|ifn?def)::\S+\[.*\])\n"
)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    text = read_text(path, reading.options.encoding)
    if path.name.endswith(".rst.txt"):  # as Sphinx saves a page's source
        from knowledge.readers import restructured

        yield restructured.read_document(text, path, reading)
    elif _ASCIIDOC.search(text, 0, _OPENING_CHARACTERS):
        from knowledge.readers import asciidoc

        yield asciidoc.read_document(text, path, reading)
    else:
        yield Document([Block(text, first_line=1)], title=path.stem, url=reading.url)
