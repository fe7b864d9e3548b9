"""Gathers what a reader finds into blocks under their headings."""

from collections.abc import Sequence

from knowledge.blocks import BlockKind
from knowledge.documents import Block, Table

_MAX_HEADING_CHARACTERS = 200


class Outline:
    """Give every block its line to have passages cite lines; otherwise they cite `location`, or a heading."""

    def __init__(self, location: str = "") -> None:
        self.title = ""  # the document's first heading, if nothing came before it
        self.location = location
        self._blocks: list[Block] = []
        self._headings: dict[int, str] = {}
        self._path = ""
        self._bare_heading: tuple[int, str, int | None] | None = None

    def heading(self, level: int, text: str, line: int | None = None) -> None:
        text = " ".join(text.split())
        if not text or len(text) > _MAX_HEADING_CHARACTERS:
            self.paragraph(text, line)
            return
        self._keep_bare_heading(level)
        if not self._blocks and not self.title:
            self.title = text
        self._headings = {above: name for above, name in self._headings.items() if above < level}
        self._headings[level] = text
        self._path = " > ".join(self._headings.values())
        self._bare_heading = (level, text, line)

    def paragraph(self, text: str, line: int | None = None) -> None:
        self.add("paragraph", text, line)

    def add(
        self,
        kind: BlockKind,
        text: str,
        line: int | None = None,
        table: Table | None = None,
        cells: Sequence[str] = (),
    ) -> None:
        if not text.strip():
            return
        location = self.location
        if not location and line is None and self._headings:
            location = f"§ {next(reversed(self._headings.values()))}"
        self._blocks.append(Block(text, location, self._path, line, kind, table, cells))
        self._bare_heading = None

    def move_to(self, location: str) -> None:
        """Begin a new page, under the same headings."""
        self._keep_bare_heading(0)
        self.location = location

    def blocks(self) -> list[Block]:
        self._keep_bare_heading(0)
        return self._blocks

    def _keep_bare_heading(self, next_level: int) -> None:
        """A heading with nothing under it would be lost."""
        if self._bare_heading and self._bare_heading[0] >= next_level:
            self.paragraph(*self._bare_heading[1:])
