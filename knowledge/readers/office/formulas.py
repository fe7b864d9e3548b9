"""Values for formulas that were never calculated, as in a workbook that a script wrote."""

import functools
import io
import zipfile
from pathlib import Path

from knowledge.readers.office.package import Package
from knowledge.readers.office.sheet_xml import Stored, stored_rows

MAX_CALCULATED_BYTES = 30_000_000  # unpacked; calculating holds the whole workbook in memory


class Calculator:
    def __init__(self, path: Path, package: Package) -> None:
        self._path, self._package = path, package
        self._part = ""
        self._values: dict[tuple[int, int], Stored] = {}

    def value(self, part: str, row: int, column: int) -> Stored | None:
        """What a formula gives, or None if it can't be worked out here."""
        if part != self._part and self._calculated:
            self._part = part
            self._values = {
                (line, cell.column): cell
                for line, _, cells in stored_rows(self._calculated, part)
                for cell in cells
                if cell.is_formula and cell.kind != "e"
            }
        return self._values.get((row, column))

    @functools.cached_property
    def _calculated(self) -> Package | None:
        members = self._package.archive.infolist()
        if (
            sum(member.file_size for member in members if member.filename.endswith(".xml"))
            > MAX_CALCULATED_BYTES
        ):
            return None
        import formualizer

        try:
            result = formualizer.recalculate_xlsx_bytes(self._path.read_bytes())
        except (OSError, ValueError):  # a circular reference, or a feature that it lacks
            return None
        return Package(zipfile.ZipFile(io.BytesIO(result["bytes"])))
