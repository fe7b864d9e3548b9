"""Plain text."""

from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Document, ReadContext, Section
from knowledge.readers.decoding import read_text


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    text = read_text(path, reading.options.encoding)
    yield Document([Section(text, first_line=1)], title=path.stem, url=reading.url)
