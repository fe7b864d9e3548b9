"""The parts of an Office Open XML file, and the relationships between them (ECMA-376, part 2)."""

import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

import lxml.etree

from knowledge.errors import UserError
from knowledge.readers import MAX_MARKUP_BYTES
from knowledge.readers.archives import parse_xml

Element = Any  # of lxml

_PROPERTIES = {"creator": "author", "lastModifiedBy": "last edited by", "description": "description"}
_PROPERTIES |= {name: name for name in ("title", "subject", "keywords", "created", "modified")}
# What the libraries that scripts write with leave in these properties.
_LEFT_BY_LIBRARIES = re.compile(
    r"(?:generated \w+ )?(?:python-\w+|openpyxl)|Steve Canny|2013-12-23T23:15:00Z|2013-01-27T09:1.*"
)


class Relation(NamedTuple):
    kind: str
    part: str


@dataclass
class Allowance:
    """How much more markup may be parsed. A part that is embedded, or shown many times, counts each time."""

    left: int = MAX_MARKUP_BYTES

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise UserError(f"has text over the limit of {MAX_MARKUP_BYTES / 1e6:,.0f} MB; split it")


class Package:
    """Elements are matched by local name throughout, so that the strict format reads like the usual one."""

    def __init__(self, archive: zipfile.ZipFile, allowance: Allowance | None = None) -> None:
        self.archive = archive
        self.allowance = allowance or Allowance()
        self._members = {unquote(member.filename).lower(): member for member in archive.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}

    def member(self, part: str) -> zipfile.ZipInfo:
        if part.lower() not in self._members:
            raise UserError(f"is damaged: its part {part[:80]} is missing; save it again")
        return self._members[part.lower()]

    def read(self, part: str) -> bytes:
        member = self.member(part)
        self.allowance.spend(member.file_size)
        return self.archive.read(member)

    def xml(self, part: str) -> Element:
        return without_namespaces(parse_xml(self.read(part)))

    def main(self, root_name: str, format_name: str) -> tuple[str, Element]:
        """The name and content of the part that all others hang from."""
        for part in self.related("", "officeDocument"):
            if (root := self.xml(part)).tag == root_name:
                return part, root
        raise UserError(f"is damaged, or is not {format_name}; save it again")

    def relations(self, part: str) -> dict[str, Relation]:
        """The parts that this one refers to, by id. Links that lead out of the file are never followed."""
        if part not in self._relations:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            self._relations[part] = {
                link.get("Id"): Relation(
                    link.get("Type", "").rpartition("/")[2],
                    posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip(
                        "/"
                    ),
                )
                for link in (self.xml(listing) if listing.lower() in self._members else ())
                if link.get("TargetMode") != "External"
            }
        return self._relations[part]

    def related(self, part: str, kind: str) -> list[str]:
        links = self.relations(part).values()
        return [link.part for link in links if link.kind == kind and link.part.lower() in self._members]

    def related_xml(self, part: str, kind: str) -> Element:
        """The related part of a kind, or an empty element if there is none."""
        return next(map(self.xml, self.related(part, kind)), lxml.etree.Element(kind))

    def target(self, part: str, element: Element, name: str = "id") -> str | None:
        """The part that an element's attribute r:`name` refers to."""
        ids = (value for key, value in element.items() if key.endswith(f"relationships}}{name}"))
        link = self.relations(part).get(next(ids, ""))
        return link.part if link and link.part.lower() in self._members else None

    def metadata(self) -> dict[str, str]:
        properties = self.related_xml("", "core-properties")
        return named_properties((_PROPERTIES.get(field.tag, ""), field.text) for field in properties)


def named_properties(fields: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """The filled properties of a file, with its dates as days."""
    return {
        name: text.strip()[: 10 if name in ("created", "modified") else None]
        for name, text in fields
        if name and text and text.strip() and not _LEFT_BY_LIBRARIES.fullmatch(text)
    }


def without_namespaces(root: Element) -> Element:
    """Leave each element its local name, and keep one of each pair of alternatives."""
    lxml.etree.strip_elements(root, lxml.etree.Comment, lxml.etree.PI, lxml.etree.Entity, with_tail=False)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for alternatives in list(root.iter("AlternateContent")):
        # The first choice is the richest, but may be of a kind that has its words only in the fallback.
        with_words = (choice for choice in alternatives if next(choice.iter("t"), None) is not None)
        alternatives[:] = [next(with_words, alternatives[0])] if len(alternatives) else []
    lxml.etree.strip_tags(root, "AlternateContent", "Choice", "Fallback")
    return root


def attribute(element: Element | None, name: str = "val", default: str = "") -> str:
    """An attribute by its local name."""
    for key, value in () if element is None else element.items():
        if key.endswith(name) and key[-len(name) - 1 : -len(name)] in ("", "}"):
            return str(value)
    return default


def number(text: str | None, default: int = 0) -> int:
    try:
        return int(text or "")
    except ValueError:
        return default


def is_on(element: Element | None) -> bool:
    """Whether a switch such as <w:strike/> is there and not turned off."""
    return element is not None and attribute(element) not in ("0", "false", "off")


def is_true(text: str | None) -> bool:
    return text in ("1", "true")


def outermost(parent: Element, *tags: str) -> Iterator[Element]:
    for child in parent:
        if child.tag in tags:
            yield child
        elif len(child):
            yield from outermost(child, *tags)


class Omissions(Counter[str]):
    """What a reader left out, counted by kind: "hidden row"."""

    def messages(self) -> list[str]:
        counts = [f"{count:,} {kind}{'s' * (count > 1)}" for kind, count in self.items() if count]
        return [f"was read without {', '.join(counts)}"] if counts else []
