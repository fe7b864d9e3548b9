"""The rows of XLSX sheets."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl

from knowledge.errors import UserError
from knowledge.readers.archives import check_archive
from knowledge.readers.tables import Row


def read_sheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    """The name and rows of each visible sheet. A formula gives the value that was saved with it."""
    check_archive(path, streamed=True)
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which hold no text
    with path.open("rb") as file:
        try:
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (KeyError, OSError, ValueError, SyntaxError) as error:
            raise UserError("is damaged, or is not an XLSX workbook; save it again") from error
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # many programs write a wrong size, which would cut rows off
                yield sheet.title, enumerate(([_shown(cell) for cell in row] for row in sheet.iter_rows()), 1)


def _shown(cell: Any) -> Any:
    """0.15 formatted as a percentage means 15%."""
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{cell.value * 100:.10g}%"
    return cell.value
