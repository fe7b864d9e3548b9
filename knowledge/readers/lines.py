"""A cursor over the lines of a text, for formats whose structure is in their lines."""

import textwrap
from collections.abc import Callable

from knowledge.errors import UserError
from knowledge.readers.parts import Part

MAX_NESTING = 50


class Lines:
    def __init__(self, lines: list[str], first_number: int = 1, depth: int = 0) -> None:
        if depth > MAX_NESTING:
            raise UserError(f"is nested more than {MAX_NESTING} deep at line {first_number}")
        self._lines, self._first_number, self._depth = lines, first_number, depth
        self._place = 0

    @classmethod
    def of(cls, text: str) -> "Lines":
        return cls([line.expandtabs().rstrip() for line in text.split("\n")])

    def __bool__(self) -> bool:
        return self._place < len(self._lines)

    @property
    def number(self) -> int:
        """The next line's number in the file."""
        return self._first_number + self._place

    def peek(self, ahead: int = 0) -> str:
        place = self._place + ahead
        return self._lines[place] if place < len(self._lines) else ""

    def take(self, count: int = 1) -> str:
        """Move past some lines, and return the first."""
        line = self.peek()
        self._place += count
        return line

    def put_back(self, line: str) -> None:
        """Have `line` read next, in place of the one just taken."""
        self._place -= 1
        self._lines[self._place] = line

    def take_while(self, belongs: Callable[[str], object]) -> list[str]:
        start = self._place
        while self and belongs(self._lines[self._place]):
            self._place += 1
        return self._lines[start : self._place]

    def skip_blanks(self) -> bool:
        """Whether any line is left after them."""
        self.take_while(lambda line: not line)
        return bool(self)

    def take_until(self, delimiter: str) -> "Lines":
        number = self.number
        inner = self.take_while(lambda line: line != delimiter)
        self.take()
        return Lines(inner, number, self._depth + 1)

    def take_indented(self, marker_width: int | None = None) -> "Lines":
        """The indented lines ahead, unindented, after the rest of a line that opens with a marker."""
        number = self.number
        first = [] if marker_width is None else [self.take()[marker_width:]]
        rest = self.take_while(lambda line: not line or line[0] == " ")
        indent = min((len(line) - len(line.lstrip(" ")) for line in rest if line), default=0)
        if marker_width and first[0] and not first[0].endswith("::") and rest[:1] != [""]:
            indent = min(indent, marker_width)
        return Lines(first + [line[indent:] for line in rest], number, self._depth + 1)

    def as_code(self) -> Part:
        """All the lines that are left."""
        self.skip_blanks()
        number = self.number
        return Part("code", textwrap.dedent("\n".join(self.take_while(lambda _: True))).rstrip(), number)
