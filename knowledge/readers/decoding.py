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
_LIKELY_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError:
        raise UserError(
            f"{encoding!r} is not an encoding; try one such as utf-8, cp1252 or gb18030."
        ) from None


@contextlib.contextmanager
def open_text(path: str | Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a file to be streamed as text, with any line ends read as newlines and without its BOM."""
    with io.BufferedReader(io.FileIO(path), _SAMPLE_BYTES) as file:
        encoding = encoding or _detect(file.peek(_SAMPLE_BYTES))
        check_encoding(encoding)
        name = codecs.lookup(encoding).name
        try:
            yield io.TextIOWrapper(file, "utf-8-sig" if name == "utf-8" else name)
        except UnicodeError:
            raise UserError(f"is not valid {name} text; name its encoding with --encoding") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    with open_text(path, encoding) as file:
        return file.read()


def _detect(sample: bytes) -> str:
    import charset_normalizer

    if len(sample) >= _SAMPLE_BYTES:
        sample = sample[: (sample.rfind(b"\n") + 1) or None]  # not in the middle of a character
    best = charset_normalizer.from_bytes(sample, cp_isolation=_LIKELY_ENCODINGS).best()
    if best is None:
        raise UserError("is not text, or is in an uncommon encoding; if it is text, pass --encoding")
    return "utf-8" if best.encoding == "ascii" else best.encoding
