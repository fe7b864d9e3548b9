"""Checks on the zip archives that Office, OpenDocument and EPUB files are."""

import contextlib
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from knowledge.errors import UserError
from knowledge.readers import MAX_MARKUP_BYTES, extension

MAX_UNPACKED_BYTES = 500_000_000
_MARKUP = (".xml", ".xhtml", ".html", ".htm", ".opf")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # the container of encrypted Office files, and of those before 2007


def check_archive(path: Path, *, streamed: bool = False) -> None:
    """Refuse an encrypted or oversized archive without unpacking it."""
    with path.open("rb") as file:
        if file.read(4) == _COMPOUND_FILE:
            raise UserError("is encrypted, or in the format of Office 2003; save a copy without a password")
        try:
            members = zipfile.ZipFile(file).infolist()
        except zipfile.BadZipFile:
            raise UserError(f"is damaged, or is not {path.suffix[1:].upper()}; save it again") from None
    if any(member.flag_bits & 1 for member in members):
        raise UserError("is encrypted; save a copy without a password")
    # zipfile never unpacks more than a member's stated size, so the sum can be trusted.
    _check_unpacked("unpacks", sum(member.file_size for member in members), MAX_UNPACKED_BYTES)
    if not streamed:
        markup = sum(member.file_size for member in members if extension(member.filename) in _MARKUP)
        _check_unpacked("has text that unpacks", markup, MAX_MARKUP_BYTES)


def _check_unpacked(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"{what} to {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB; split it")


@contextlib.contextmanager
def open_archive(path: Path, *, streamed: bool = False) -> Iterator[zipfile.ZipFile]:
    """A checked archive. Damage that is met while reading it is explained."""
    check_archive(path, streamed=streamed)
    with explained_damage(), zipfile.ZipFile(path) as archive:
        yield archive


@contextlib.contextmanager
def explained_damage() -> Iterator[None]:
    import lxml.etree

    try:
        yield
    except (lxml.etree.XMLSyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"is damaged ({' '.join(str(error).split())[:120]}); save it again") from None


def parse_xml(content: bytes) -> Any:
    """Parse a member of an archive, without letting it pull in other files through entities."""
    import lxml.etree

    return lxml.etree.fromstring(content, lxml.etree.XMLParser(resolve_entities=False))


def stream_xml(file: IO[bytes], *tags: str) -> Iterator[Any]:
    """The elements with these tags, each of which is dropped once the next is asked for."""
    import lxml.etree

    with explained_damage():
        for _, element in lxml.etree.iterparse(
            file, tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True
        ):
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
