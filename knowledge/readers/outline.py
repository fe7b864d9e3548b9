"""Gathers a document's headings and paragraphs into sections."""

from knowledge.documents import Section

_MAX_HEADING_CHARACTERS = 200


class Outline:
    """Give every block its line to have passages cite lines; otherwise they cite `location`, or a heading."""

    def __init__(self, location: str = "") -> None:
        self.title = ""  # the document's first heading, if nothing came before it
        self._location = location
        self._sections: list[Section] = []
        self._headings: dict[int, str] = {}
        self._bare_heading: tuple[int, str, int | None] | None = None
        self._pieces: list[str] = []
        self._first_line: int | None = None
        self._line = 0

    def heading(self, level: int, text: str, line: int | None = None) -> None:
        text = " ".join(text.split())
        if not text or len(text) > _MAX_HEADING_CHARACTERS:
            self.paragraph(text, line)
            return
        self._close(level)
        if not self._sections and not self.title:
            self.title = text
        self._headings = {above: name for above, name in self._headings.items() if above < level}
        self._headings[level] = text
        self._bare_heading = (level, text, line)

    def paragraph(self, text: str, line: int | None = None) -> None:
        if not text.strip():
            return
        if not self._pieces:
            self._first_line = line
        else:
            # Pad with the file's own line breaks, so that counting them gives any word's line.
            self._pieces.append("\n\n" if line is None else "\n" * (line - self._line) or " ")
        self._pieces.append(text)
        self._line = (line or 0) + text.count("\n")
        self._bare_heading = None

    def move_to(self, location: str) -> None:
        """Begin a new page, under the same headings."""
        self._close(0)
        self._location = location

    def sections(self) -> list[Section]:
        self._close(0)
        return self._sections

    def _close(self, next_level: int) -> None:
        if self._bare_heading and self._bare_heading[0] >= next_level:
            self.paragraph(*self._bare_heading[1:])  # with nothing under it, it would be lost
        if self._pieces:
            names = list(self._headings.values())
            location = self._location or (f"§ {names[-1]}" if names and self._first_line is None else "")
            self._sections.append(
                Section("".join(self._pieces), location, " > ".join(names), self._first_line)
            )
            self._pieces = []
