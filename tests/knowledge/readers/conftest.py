"""A sheet to draw a PDF on, and to read it back from."""

from typing import NamedTuple

import pytest
from reportlab.pdfgen.canvas import Canvas

from knowledge.documents import ReadContext, ReadOptions
from knowledge.readers import read_documents


class Sheet(Canvas):
    def __init__(self, path):
        super().__init__(str(path), invariant=True)
        self.path, self.reading = path, ReadContext(named=True)

    def lines(self, x, y, *lines, font="Helvetica", size=10):
        self.setFont(font, size)
        for number, line in enumerate(lines):
            self.drawString(x, y - 1.3 * size * number, line)

    def runs(self, y, *runs):
        """One line. A run is a text, or a small text and its rise."""
        x = 72
        for text, rise in ((run, 0) if isinstance(run, str) else run for run in runs):
            self.lines(x, y + rise, text, size=7 if rise else 10)
            x += self.stringWidth(text)

    def document(self, content=None):
        """What was drawn, or else the file that is given."""
        self.path.write_bytes(content or self.getpdfdata())
        (document,) = read_documents(self.path, self.reading)
        return document

    def texts(self, content=None):
        return [block.text for block in self.document(content).blocks]


@pytest.fixture
def sheet(tmp_path):
    return Sheet(tmp_path / "sheet.pdf")


class FileRead(NamedTuple):
    documents: list
    blocks: list
    warnings: list
    failures: list

    @property
    def texts(self):
        return [block.text for block in self.blocks]

    @property
    def kinds_and_texts(self):
        return [(block.kind, block.text) for block in self.blocks]


@pytest.fixture
def read_file(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        reading = ReadContext(ReadOptions(**options))
        documents = list(read_documents(path, reading))
        blocks = [block for document in documents for block in document.blocks]
        return FileRead(documents, blocks, reading.warnings, reading.failures)

    return read
