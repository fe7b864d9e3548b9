"""The readers' sample sections, set on the pages of a PDF."""

import io
from collections.abc import Sequence
from typing import Any

from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

_LEFT, _WIDTH, _TOP, _BOTTOM = 60, 480, 760, 70


class _Typesetter:
    def __init__(self, canvas: Canvas) -> None:
        self._canvas, self._y = canvas, _TOP

    def make_room(self, points: float) -> bool:
        """Whether that took a new page."""
        if self._y - points >= _BOTTOM:
            return False
        self.finish_page()
        return True

    def finish_page(self) -> None:
        self._canvas.setFont("Helvetica", 8)
        self._canvas.drawString(_LEFT, 810, "Known words")
        self._canvas.drawString(290, 30, str(self._canvas.getPageNumber()))
        self._canvas.showPage()
        self._y = _TOP

    def row(
        self, *cells: str, font: str = "Helvetica", size: int = 10, indent: int = 0, step: int = 13
    ) -> None:
        self.make_room(step)
        self._y -= step
        self._canvas.setFont(font, size)
        for column, cell in enumerate(cells):
            self._canvas.drawString(_LEFT + indent + 160 * column, self._y, cell)

    def wrapped(self, text: str, indent: int = 0, hanging: int = 0, step: int = 13) -> None:
        lines = simpleSplit(text, "Helvetica", 10, _WIDTH - indent - hanging)
        self.make_room(step + 13 * len(lines))
        self.row(lines[0], indent=indent, step=step)
        for line in lines[1:]:
            self.row(line, indent=indent + hanging)


def pdf(sections: Sequence[Any]) -> bytes:
    """Its pages are not compressed, so that a mutation changes what they draw."""
    file = io.BytesIO()
    canvas = Canvas(file, pageCompression=0, invariant=True)
    page = _Typesetter(canvas)
    for section in sections:
        page.make_room(260)
        page.row(section.heading, font="Helvetica-Bold", size=14, step=30)
        page.wrapped(section.paragraph, step=22)
        for number, step in enumerate(section.steps, 1):
            page.wrapped(f"{number}. {step}", hanging=12, step=18)
        page.row(section.command, font="Courier", step=22)
        page.row(section.term, step=22)
        page.wrapped(section.description, indent=24)
        page.make_room(60)
        page.row("Item", "Amount", font="Helvetica-Bold", step=26)
        for cells in section.rows:
            if page.make_room(15):
                page.row("Item", "Amount", font="Helvetica-Bold")
            page.row(*cells, step=15)
    page.finish_page()
    canvas.save()
    return file.getvalue()
