"""DrawingML, which all Office formats share: text in shapes, tables, charts and SmartArt."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from knowledge.readers.grid import Cell, on_grid
from knowledge.readers.office.counters import numeral
from knowledge.readers.office.equations import office_equation
from knowledge.readers.office.flow import Grid, Paragraph, Piece, Run, Shift, flattened, is_monospaced, plain
from knowledge.readers.office.number_formats import shown_number
from knowledge.readers.office.package import Element, Omissions, Package, attribute, is_true, number
from knowledge.readers.office.symbols import is_symbol_font, shown_symbols

_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_BULLETS = ("buNone", "buChar", "buBlip", "buAutoNum")
_EPOCH = datetime.datetime(1899, 12, 30)


class Drawings:
    """Reads the drawings in one part of a package."""

    def __init__(self, package: Package, part: str, omissions: Omissions) -> None:
        self._package, self._part, self._omissions = package, part, omissions

    def paragraphs(self, body: Element, inherited: Sequence[Element] = ()) -> Iterator[Paragraph]:
        """The text of a shape. `inherited` are the list styles that give it bullets, nearest first."""
        styles = [*body.iterfind("lstStyle"), *inherited]
        counts: dict[int, tuple[object, int]] = {}  # for each depth, the kind of numbering and its count
        for paragraph in body.iterfind("p"):
            runs = list(self._runs(paragraph))
            if not any(node.text for node in paragraph.iter("t")):
                continue
            depth = min(max(number(attribute(paragraph.find("pPr"), "lvl")), 0), 8)
            levels = [paragraph.find("pPr"), *(style.find(f"lvl{depth + 1}pPr") for style in styles)]
            bullet = next(
                (one for level in levels if level is not None for one in level if one.tag in _BULLETS), None
            )
            kind, count = counts.get(depth, (None, 0))
            counts = {above: held for above, held in counts.items() if above < depth}
            marker = "" if bullet is None or bullet.tag == "buNone" else "-"
            if bullet is not None and bullet.tag == "buAutoNum":
                scheme, start = bullet.get("type", ""), number(bullet.get("startAt"), 1)
                counts[depth] = (scheme, start), count + 1 if kind == (scheme, start) else start
                label = numeral(counts[depth][1], _NUMERALS.get(scheme[:7], "decimal"))
                marker = (
                    f"({label})" if "ParenBoth" in scheme else label + (")" if "Paren" in scheme else ".")
                )
            yield Paragraph(runs, marker, depth)

    def graphic(self, data: Element) -> Iterator[Piece]:
        """What a <graphicData> element shows, other than shapes and pictures."""
        for child in data:
            if child.tag == "tbl":
                yield self._table(child)
            elif child.tag == "oleObj":
                self._omissions["embedded object"] += 1
            elif child.tag in ("chart", "relIds"):
                part = self._package.target(self._part, child, "id" if child.tag == "chart" else "dm")
                read = self._chart if child.tag == "chart" else self._smart_art
                pieces = list(read(self._package.xml(part))) if part else []
                self._omissions["chart" if child.tag == "chart" else "diagram"] += not pieces
                yield from pieces

    def _runs(self, paragraph: Element) -> Iterator[Run]:
        for node in paragraph:
            if node.tag == "br":
                yield Run("\n")
            elif node.tag in ("m", "oMath", "oMathPara"):
                yield Run(office_equation(node))
            elif node.tag in ("r", "fld"):
                text, style = node.findtext("t") or "", node.find("rPr")
                if style is None:
                    yield Run(text)
                elif style.get("strike", "noStrike") != "noStrike":
                    self._omissions["struck-out phrase"] += bool(text.strip())
                else:
                    yield self._styled(text, style)

    def _styled(self, text: str, style: Element) -> Run:
        font, symbols = (attribute(style.find(name), "typeface") for name in ("latin", "sym"))
        if is_symbol_font(font):
            text = shown_symbols(text, font, self._omissions)
        elif symbols:
            text = shown_symbols(text, symbols, self._omissions, private_only=True)
        baseline = number(style.get("baseline", "").rstrip("%"))
        shift: Shift = "raised" if baseline > 0 else "lowered" if baseline < 0 else ""
        return Run(text, shift, is_true(style.get("b")), is_monospaced(font))

    def _text(self, bodies: Sequence[Element]) -> str:
        return flattened(paragraph for body in bodies for paragraph in self.paragraphs(body))

    def _table(self, table: Element) -> Grid:
        rows = (
            [
                Cell(
                    self._text(cell.findall("txBody")),
                    number(cell.get("gridSpan"), 1),
                    number(cell.get("rowSpan"), 1),
                )
                for cell in row.iterfind("tc")
                if not is_true(cell.get("hMerge")) and not is_true(cell.get("vMerge"))
            ]
            for row in table.iterfind("tr")
        )
        return Grid(list(on_grid(rows)))  # PowerPoint marks every first row as a header, so that says nothing

    def _smart_art(self, model: Element) -> Iterator[Paragraph]:
        """The diagram's points as a nested list, in the order of its text pane."""
        points = {point.get("modelId"): point for point in model.iterfind("ptLst/pt")}
        children = defaultdict(list)
        for link in sorted(model.iterfind("cxnLst/cxn"), key=lambda link: number(link.get("srcOrd"))):
            if link.get("type", "parOf") == "parOf":
                children[link.get("srcId")].append(link.get("destId"))
        linked = {child for ids in children.values() for child in ids}
        tops = sorted(points, key=lambda name: (name in linked, points[name].get("type") != "doc"))
        pending = [(name, 0) for name in reversed(tops)]
        while pending:
            name, depth = pending.pop()
            if (point := points.pop(name, None)) is None:
                continue
            is_shown = point.get("type") != "pres" and not is_true(attribute(point.find("prSet"), "phldr"))
            text = self._text(point.findall("t")) if is_shown else ""
            if text:
                yield plain(text, "-", min(depth, 8))
            pending += [(child, depth + bool(text)) for child in reversed(children[name])]

    def _chart(self, chart: Element) -> Iterator[Piece]:
        """The chart's titles, and its saved data as a table."""
        title = self._text(chart.findall("chart/title/tx/rich"))
        if title:
            yield plain(title)
        axes = {
            axis.tag: self._text(axis.findall("title/tx/rich"))
            for axis in chart.iter("catAx", "dateAx", "valAx")
        }
        names = [axes.get("catAx") or axes.get("dateAx") or "Category"]
        rows: dict[tuple[int, str], dict[int, str]] = defaultdict(dict)
        for series in chart.iter("ser"):
            labels = _points(series.findall("cat") or series.findall("xVal"))
            for place, value in _points(series.findall("val") or series.findall("yVal")).items():
                rows[place, labels.get(place, str(place + 1))][len(names)] = value
            name = " ".join(node.text or "" for node in series.iterfind("tx//v")) or "Value"
            names.append(f"{name} ({axes['valAx']})" if axes.get("valAx", name) not in ("", name) else name)
        self._package.allowance.spend(len(rows) * len(names))
        body = [
            [label, *(values.get(at, "") for at in range(1, len(names)))]
            for (_, label), values in rows.items()
        ]
        if body:
            yield Grid([names, *body], 1, title)


def _points(sources: Sequence[Element]) -> dict[int, str]:
    """A series' labels or values by their place. Labels of several levels are joined, outermost first."""
    points: dict[int, str] = {}
    for source in sources:
        code = source.findtext(".//formatCode")
        for point in source.iter("pt"):
            place, text = number(point.get("idx")), point.findtext("v") or ""
            if code and re.fullmatch(r"-?\d+\.?\d*(?:[eE][-+]?\d\d?)?", text):
                text = shown_number(float(text), point.get("formatCode", code), _EPOCH)
            points[place] = f"{text} {points[place]}" if place in points else text
    return points
