"""Bytes to text."""

import codecs
import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from knowledge.errors import UserError

_SAMPLE_BYTES = 1 << 20
# Offered every code page, the detector misreads short Western texts. Others need --encoding.
_NARROW = ["cp1252", "utf_16"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError:
        raise UserError(
            f"{encoding!r} is not an encoding; try one such as utf-8, cp1252 or gb18030."
        ) from None


@contextlib.contextmanager
def open_text(path: str | Path, encoding: str | None = None, errors: str = "strict") -> Iterator[TextIO]:
    """Open a file to be streamed as text, with any line ends read as newlines and without its BOM."""
    with io.BufferedReader(io.FileIO(path), _SAMPLE_BYTES) as file:
        encoding = encoding or _detect(file.peek(_SAMPLE_BYTES))
        check_encoding(encoding)
        name = codecs.lookup(encoding).name
        with explained_decoding(name):
            yield io.TextIOWrapper(file, "utf-8-sig" if name == "utf-8" else name, errors)


@contextlib.contextmanager
def explained_decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        name = encoding.removesuffix("-sig")
        raise UserError(f"is not valid {name} text; name its encoding with --encoding") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return file.read().replace("\0", " ")


def _detect(sample: bytes) -> str:
    # UTF-8 is the default, and not the detector's to overrule: it takes text rich in symbols for cp1252.
    is_wide = sample.count(0) * 8 > len(sample)  # UTF-16 and UTF-32 are full of zero bytes
    with contextlib.suppress(UnicodeError):
        if not is_wide:
            codecs.utf_8_decode(sample, "strict", len(sample) < _SAMPLE_BYTES)
            return "utf-8"
    import charset_normalizer

    best = charset_normalizer.from_bytes(sample, cp_isolation=_WIDE if is_wide else _NARROW).best()
    if best is None:
        raise UserError("is not text, or is in an uncommon encoding; if it is text, pass --encoding")
    return best.encoding
