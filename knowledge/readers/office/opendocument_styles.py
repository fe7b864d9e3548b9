"""What OpenDocument's styles make of text, and how they number lists (OpenDocument 1.3, parts 16 and 20)."""

import re
from collections.abc import Iterable

from knowledge.readers.office.counters import numeral
from knowledge.readers.office.flow import Shift
from knowledge.readers.office.package import Element, attribute, number

Properties = dict[str, str]

_MAX_INHERITANCE = 30  # styles may be based on each other in a circle
_KEPT = ("text-line-through-style", "display", "text-position", "font-weight", "font-name", "visibility")
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}
_LEVELS = 10


class Styles:
    def __init__(self) -> None:
        self._styles: dict[tuple[str, str], Properties] = {}
        self._resolved: dict[tuple[str, str], Properties] = {}
        self._lists: dict[str, dict[int, Element]] = {}

    def learn(self, groups: Iterable[Element]) -> None:
        """Take in <office:styles> and <office:automatic-styles> elements."""
        for style in (style for group in groups for style in group):
            name = attribute(style, "name")
            if style.tag in ("list-style", "outline-style"):
                levels = {number(attribute(level, "level")): level for level in style}
                self._lists["" if style.tag == "outline-style" else name] = levels
            elif style.tag == "style":
                own = {key: value for group in style for key in _KEPT if (value := attribute(group, key))}
                own |= {
                    key: value
                    for key in ("parent-style-name", "list-style-name")
                    if (value := attribute(style, key))
                }
                if style.getparent().tag == "styles":  # the others are made up for one use
                    own["name"] = attribute(style, "display-name") or name
                self._styles[attribute(style, "family"), name] = own

    def of(self, element: Element, family: str) -> Properties:
        return self.named(attribute(element, "style-name"), family)

    def named(self, name: str, family: str) -> Properties:
        """A style's properties, with those that it inherits."""
        key = family, name
        if key not in self._resolved:
            found: Properties = {}
            for _ in range(_MAX_INHERITANCE):
                style = self._styles.get((family, name), {})
                found, name = style | found, style.get("parent-style-name", "")
            self._resolved[key] = found
        return self._resolved[key]

    def marker(self, list_style: str, counts: list[int], start: int | None = None) -> str:
        """Count one more at the last level of `counts`, where 0 means not begun, and show the result.

        The list style "" is that of headings.
        """
        levels, depth = self._lists.get(list_style, {}), len(counts)
        for place in range(depth):
            counts[place] = (
                counts[place] + (place == depth - 1)
                if counts[place]
                else number(attribute(levels.get(place + 1), "start-value"), 1)
            )
        counts[-1] = counts[-1] if start is None else start
        level = levels.get(depth)
        if level is None or level.tag in ("list-level-style-bullet", "list-level-style-image"):
            return "-" if list_style else ""
        shown = min(max(number(attribute(level, "display-levels"), 1), 1), depth, _LEVELS)
        labels = [
            numeral(counts[place], _NUMERALS.get(attribute(levels.get(place + 1), "num-format"), "decimal"))
            for place in range(depth - shown, depth)
        ]
        label = ".".join(filter(None, labels))
        return (
            f"{attribute(level, 'num-prefix')}{label}{attribute(level, 'num-suffix')}".strip()
            if label
            else ""
        )


def shift(properties: Properties) -> Shift:
    position = properties.get("text-position", "")
    if position.startswith(("sub", "-")):
        return "lowered"
    return "raised" if re.match("super|[1-9]", position) else ""
