"""What Word's styles and numbering definitions make of a paragraph or run (ECMA-376, 17.7 and 17.9)."""

import re
from collections import defaultdict
from typing import NamedTuple

from knowledge.readers.office.counters import numeral
from knowledge.readers.office.package import Element, attribute, is_on, number

Properties = dict[str, str]  # by element name; a switch that is on has "", or "1" and the like

_LEVELS = 9
_MAX_INHERITANCE = 30  # styles may be based on each other in a circle
_KEPT = frozenset(
    [
        "b",
        "vanish",
        "strike",
        "dstrike",
        "vertAlign",
        "position",
        "rStyle",
        "pStyle",
        "outlineLvl",
        "numId",
        "ilvl",
    ]
)


def own_properties(group: Element | None) -> Properties:
    """The properties that matter here in a <w:pPr> or <w:rPr>."""
    found = {}
    for child in () if group is None else group:
        if child.tag in _KEPT:
            found[child.tag] = attribute(child)
        elif child.tag == "rFonts" and (font := attribute(child, "ascii") or attribute(child, "asciiTheme")):
            found["font"] = font
        elif child.tag == "numPr":
            found |= own_properties(child)
    return found


def is_set(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off")


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in root.iterfind("style")}
        self._resolved: dict[str, Properties] = {}

    def __getitem__(self, style_id: str) -> Properties:
        """A style's properties with those that it inherits, and its "name"."""
        if style_id not in self._resolved:
            style = self._styles.get(style_id)
            found = {"name": style_id if style is None else attribute(style.find("name"))}
            for _ in range(_MAX_INHERITANCE):
                if style is None:
                    break
                inherited = own_properties(style.find("pPr")) | own_properties(style.find("rPr"))
                if attribute(style, "default") in ("1", "true"):
                    inherited.pop("font", None)  # a typewriter font for the whole document marks no code
                if level := re.fullmatch(r"heading ?([1-9])", attribute(style.find("name")), re.IGNORECASE):
                    inherited.setdefault("outlineLvl", str(int(level[1]) - 1))
                found = inherited | found
                style = self._styles.get(attribute(style.find("basedOn")))
            self._resolved[style_id] = found
        return self._resolved[style_id]


class _Level(NamedTuple):
    start: int = 1
    style: str = "decimal"
    template: str = ""  # such as "%1.%2."
    is_legal: bool = False  # shows the levels above in digits
    restarts_after: int = _LEVELS  # the deepest level, from 1, that makes it begin again
    paragraph_style: str = ""


class Numbering:
    """Counts numbered paragraphs in document order. Lists that share a definition share its count."""

    def __init__(self, root: Element) -> None:
        definitions = {attribute(one, "abstractNumId"): one for one in root.iterfind("abstractNum")}
        by_style = {attribute(one.find("styleLink")): name for name, one in definitions.items()}
        levels = {name: _levels(one) for name, one in definitions.items()}
        self._lists: dict[str, tuple[str, dict[int, _Level]]] = {}
        self._restarts: dict[str, dict[int, int]] = defaultdict(dict)
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        for instance in root.iterfind("num"):
            list_id, name = attribute(instance, "numId"), attribute(instance.find("abstractNumId"))
            if name in definitions and (link := attribute(definitions[name].find("numStyleLink"))):
                name = by_style.get(link, name)
            own = dict(levels.get(name, {}))
            for override in instance.iterfind("lvlOverride"):
                own |= _levels(override)
                if (start := override.find("startOverride")) is not None:
                    depth = number(attribute(override, "ilvl"))
                    self._restarts[list_id][depth] = number(attribute(start))
                    own[depth] = own.get(depth, _Level())._replace(start=number(attribute(start)))
            self._lists[list_id] = name, own

    def next_marker(self, properties: Properties) -> tuple[str, int]:
        """The number or bullet of the next paragraph with these properties, and its depth."""
        list_id = properties.get("numId", "")
        name, levels = self._lists.get(list_id, ("", {}))
        style = properties.get("pStyle")
        linked = next((depth for depth, level in levels.items() if level.paragraph_style == style), 0)
        depth = number(properties.get("ilvl"), linked)
        if depth not in levels or not 0 <= depth < _LEVELS:
            return "", 0
        level, counts = levels[depth], self._counts[name]
        if self._restarts[list_id].pop(depth, None) is not None:
            counts.pop(depth, None)
        counts[depth] = counts[depth] + 1 if depth in counts else level.start
        for other in range(_LEVELS):
            if other < depth:
                counts.setdefault(other, levels.get(other, _Level()).start)
            elif other > depth and depth < levels.get(other, _Level()).restarts_after:
                counts.pop(other, None)
        if level.style == "bullet":
            return "-", depth

        def shown(match: re.Match[str]) -> str:
            above = levels.get(int(match[1]) - 1, _Level())
            style = "decimal" if level.is_legal and above.style != "decimalZero" else above.style
            return numeral(counts.get(int(match[1]) - 1, above.start), style)

        return re.sub(r"%([1-9])", shown, level.template[:100]).strip(), depth


def _levels(definition: Element) -> dict[int, _Level]:
    return {
        number(attribute(level, "ilvl")): _Level(
            number(attribute(level.find("start"))),
            attribute(level.find("numFmt"), default="decimal"),
            attribute(level.find("lvlText")),
            is_on(level.find("isLgl")),
            number(attribute(level.find("lvlRestart")), _LEVELS),
            attribute(level.find("pStyle")),
        )
        for level in definition.iterfind("lvl")
    }
