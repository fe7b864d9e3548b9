"""Bytes to text: Unicode, in which a byte that is not UTF-8 means what it does in Windows-1252."""

import codecs
import contextlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from knowledge.errors import UserError

_SAMPLE_BYTES = 1 << 16
_STRAY_BYTES = "groundchat-windows-1252"
# Pages and mail that name one of these use its superset (WHATWG Encoding Standard, section 4.2).
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_DECLARATION = re.compile(rb"""<(?:meta|\?xml)[^<>]*(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_CONTROL = re.compile(r"[\x00-\x07\x0e-\x1a\x1c-\x1f]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_STRAY = re.compile(r"[\udc80-\udcff]")
_STRAY_WORD = re.compile(r"([\udc80-\udcff])(?!\1)[\udc80-\udcff]{2,}")

codecs.register_error(
    _STRAY_BYTES,
    lambda error: (error.object[error.start : error.end].decode("cp1252", "replace"), error.end),  # type: ignore[union-attr]
)


def check_encoding(encoding: str) -> None:
    if not known_encoding(encoding):
        raise UserError(f"{encoding!r} is not an encoding; try one such as utf-8, cp1252 or gb18030.")


def known_encoding(label: str | None) -> str | None:
    """The codec for a label, if there is one."""
    try:
        "".encode(label or "")
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(label or "").name
    return _SUPERSETS.get(name, name)


@contextlib.contextmanager
def open_text(path: str | Path, encoding: str | None = None, errors: str | None = None) -> Iterator[TextIO]:
    """Open a file to be streamed as text, with any line ends read as newlines and without its BOM."""
    with io.BufferedReader(io.FileIO(path), _SAMPLE_BYTES) as file:
        codec, usual_errors = _codec(file.peek(_SAMPLE_BYTES), encoding)
        with explained_decoding(codec):
            yield io.TextIOWrapper(file, codec, errors or usual_errors)


def decode(content: bytes, encoding: str | None = None, errors: str | None = None) -> str:
    codec, usual_errors = _codec(content[:_SAMPLE_BYTES], encoding)
    with explained_decoding(codec):
        return io.TextIOWrapper(io.BytesIO(content), codec, errors or usual_errors).read().replace("\0", " ")


def decode_markup(content: bytes, encoding: str | None = None) -> str:
    """HTML or XML. A file saved again as UTF-8 often keeps its old declaration, which then does not count."""
    declared = _DECLARATION.search(content, 0, 8192)
    if declared and not encoding and content.decode(errors="ignore").encode() != content:
        encoding = known_encoding(declared[1].decode())
    return decode_stated(content, encoding)


def decode_stated(content: bytes, label: str | None) -> str:
    """As browsers and mail programs do: an unknown label is passed over, and a bad byte costs only itself."""
    encoding = known_encoding(label)
    return decode(content, encoding, None if encoding in (None, "utf-8") else "replace")


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(path.read_bytes(), encoding)


@contextlib.contextmanager
def explained_decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        name = encoding.removesuffix("-sig")
        raise UserError(f"is not valid {name} text; name its encoding with --encoding") from None


def _codec(sample: bytes, encoding: str | None) -> tuple[str, str]:
    """The codec and its error handler."""
    if encoding:
        check_encoding(encoding)
    codec = known_encoding(encoding) or json.detect_encoding(sample)  # UTF-8, 16 or 32, by its first bytes
    if codec not in ("utf-8", "utf-8-sig"):
        return codec, "strict"
    text = sample.decode(errors="surrogateescape")
    if text.isascii() and not _CONTROL.search(text):
        return "utf-8", _STRAY_BYTES
    strays = len(_STRAY.findall(text))
    # Western text has its accents one by one. Whole words of them are in some other script.
    in_words = sum(len(word[0]) for word in _STRAY_WORD.finditer(text))
    if in_words > max(7, strays / 3) or len(_CONTROL.findall(text)) > max(3, len(text) / 20):
        raise UserError("is not text, or is in an uncommon encoding; if it is text, pass --encoding")
    # In Windows-1252, "é »" happens to be valid UTF-8.
    return "cp1252" if strays > 2 * (
        len(_NOT_ASCII.findall(text)) - strays
    ) + 1 else "utf-8-sig", _STRAY_BYTES
