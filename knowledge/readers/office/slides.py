"""PPTX: text, tables, charts, SmartArt and speaker's notes, slide by slide."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from knowledge.documents import Block, Document, ReadContext
from knowledge.readers.archives import open_archive
from knowledge.readers.office.drawings import Drawings
from knowledge.readers.office.flow import Flow, Piece, flattened
from knowledge.readers.office.package import Element, Omissions, Package, attribute, is_true
from knowledge.readers.outline import Outline

_FURNITURE = ("ftr", "hdr", "sldNum", "dt")
_TITLES = ("title", "ctrTitle")


class Deck:
    """Gathers the slides of any presentation into a document."""

    def __init__(self) -> None:
        self.omissions = Omissions()
        self._blocks: list[Block] = []
        self._title = ""
        self._count = 0

    def add(self, title: str, shapes: Iterable[Iterable[Piece]], *, hidden: bool = False) -> None:
        self._count += 1
        if hidden:
            self.omissions["hidden slide"] += 1
            return
        outline = Outline(f"slide {self._count}")
        outline.heading(1, title)
        for pieces in shapes:
            Flow(outline, bold_headings=False).extend(pieces)
        self._blocks += outline.blocks()
        self._title = outline.title if self._count == 1 else self._title

    def document(self, path: Path, reading: ReadContext, metadata: dict[str, str]) -> Document:
        reading.warnings += self.omissions.messages()
        metadata = metadata | {"pages": str(self._count)}
        return Document(self._blocks, self._title or path.stem, url=reading.url, metadata=metadata)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    with open_archive(path) as archive:
        package, deck = Package(archive), Deck()
        main, presentation = package.main("presentation", "PPTX")
        slides = _Slides(package, deck.omissions)
        for entry in presentation.iterfind("sldIdLst/sldId"):
            if part := package.target(main, entry):
                slides.add(part, deck)
            else:
                deck.omissions["missing slide"] += 1
                deck.add("", ())
        metadata = package.metadata()
    yield deck.document(path, reading, metadata)


class _Slides:
    def __init__(self, package: Package, omissions: Omissions) -> None:
        self._package, self._omissions = package, omissions
        self._templates: dict[str, Element] = {}

    def add(self, part: str, deck: Deck) -> None:
        slide = self._package.xml(part)
        drawings = Drawings(self._package, part, self._omissions)
        shapes = list(_shapes(slide.iterfind("cSld/spTree/*")))
        title = next((shape for shape in shapes if _role(shape) in _TITLES), None)
        notes = self._package.related_xml(part, "notesSlide").iter("sp")
        contents = [self._pieces(shape, part, drawings) for shape in shapes if shape is not title]
        contents += [self._pieces(shape, "", drawings) for shape in notes if _role(shape) == "body"]
        self._omissions["comment"] += len(self._package.related_xml(part, "comments"))
        heading = "" if title is None else flattened(self._pieces(title, "", drawings))
        deck.add(heading, contents, hidden=not is_true(slide.get("show", "1")))

    def _pieces(self, shape: Element, part: str, drawings: Drawings) -> Iterator[Piece]:
        for body in shape.iterfind("txBody"):
            yield from drawings.paragraphs(body, self._list_styles(shape, part))
        for data in shape.iterfind("graphic/graphicData"):
            yield from drawings.graphic(data)

    def _list_styles(self, shape: Element, part: str) -> list[Element]:
        """A placeholder takes its bullets from the slide's layout, and that from the master."""
        if _role(shape) not in ("body", "obj"):
            return []
        index, styles = attribute(shape.find("*/nvPr/ph"), "idx"), []
        for layout in self._package.related(part, "slideLayout"):
            for other in self._template(layout).iter("sp"):
                if _role(other) and attribute(other.find("*/nvPr/ph"), "idx") == index:
                    styles += other.findall("txBody/lstStyle")
            for master in self._package.related(layout, "slideMaster"):
                styles += self._template(master).findall("txStyles/bodyStyle")
        return styles

    def _template(self, part: str) -> Element:
        if part not in self._templates:
            self._templates[part] = self._package.xml(part)
        return self._templates[part]


def _shapes(shapes: Iterable[Element]) -> Iterator[Element]:
    for shape in shapes:
        if is_true(attribute(shape.find("*/cNvPr"), "hidden")) or _role(shape) in _FURNITURE:
            continue
        yield from _shapes(shape) if shape.tag == "grpSp" else (shape,)


def _role(shape: Element) -> str:
    """The kind of placeholder that a shape fills, if any."""
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else str(placeholder.get("type", "obj"))
