"""PPTX: text, tables, charts and speaker's notes, slide by slide."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from knowledge.documents import Block, Document, ReadContext
from knowledge.readers.archives import check_archive
from knowledge.readers.outline import Outline
from knowledge.readers.tables import table_facts

_FURNITURE = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER, PP_PLACEHOLDER.DATE)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    check_archive(path)
    sections: list[Block] = []
    title = ""
    for number, slide in enumerate(pptx.Presentation(str(path)).slides, 1):
        outline = Outline(f"slide {number}")
        heading = slide.shapes.title
        if heading is not None and heading.has_text_frame:
            outline.heading(1, heading.text)
        for paragraph in _paragraphs(shape for shape in slide.shapes if shape != heading):
            outline.paragraph(paragraph)
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
            outline.paragraph(slide.notes_slide.notes_text_frame.text)
        sections += outline.blocks()
        title = outline.title if number == 1 else title
    yield Document(sections, title or path.stem, url=reading.url)


def _paragraphs(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _paragraphs(shape.shapes)
        elif shape.is_placeholder and shape.placeholder_format.type in _FURNITURE:
            continue
        elif shape.has_text_frame:
            yield from (paragraph.text for paragraph in shape.text_frame.paragraphs)
        elif getattr(shape, "has_table", False):
            yield from table_facts([cell.text for cell in row.cells] for row in shape.table.rows)
        elif getattr(shape, "has_chart", False):
            yield from _chart_facts(shape.chart)


def _chart_facts(chart: Any) -> Iterator[str]:
    if chart.has_title and chart.chart_title.has_text_frame:
        yield chart.chart_title.text_frame.text
    try:
        plots = [
            (list(plot.categories), [(line.name, line.values) for line in plot.series])
            for plot in chart.plots
        ]
    except (ValueError, NotImplementedError):
        return  # a kind of chart that python-pptx does not know
    for categories, series in plots:
        rows = zip(categories, *(values for _, values in series), strict=False)
        if categories:
            yield from table_facts([["Category", *(name for name, _ in series)], *rows])
