"""Plain text."""

from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Block, Document, ReadContext
from knowledge.readers.decoding import read_text


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    text = read_text(path, reading.options.encoding)
    yield Document([Block(text, first_line=1)], title=path.stem, url=reading.url)
