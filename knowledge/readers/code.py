"""Source code, as written, under the name of the function or class that it belongs to."""

import re
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Block, Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers import UnsupportedFile
from knowledge.readers.decoding import read_text

_MINIFIED_LINE_CHARACTERS = 500
_TOP_LEVEL = re.compile(r"(?<=\n\n)(?=[^\s})\]])")  # an unindented line after a blank one
_DEFINITION = re.compile(
    r"^(?:(?:export|default|public|private|internal|abstract|final|static|async|pub|data|sealed) ){0,4}"
    r"(?:def|class|function|func(?: \([^()\n]*\))?|fn|fun|struct|enum|interface|trait|module|type|sub) +(\w+)"
    r"|^(?:[\w*&:<>]+ ){0,5}[*&]?([\w:]+) ?\([^;\n]{0,200}\)\s{0,2}\{",
    re.MULTILINE,
)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    try:
        text = read_text(path, reading.options.encoding)
    except UserError as error:  # a video may be named .ts
        raise UnsupportedFile(str(error)) from None
    if len(text) > _MINIFIED_LINE_CHARACTERS * (text.count("\n") + 1):
        raise UnsupportedFile("is minified or generated code, which is not read")
    yield Document(list(_blocks(text)), path.name, url=reading.url)


def _blocks(text: str) -> Iterator[Block]:
    line = 1
    for piece in _TOP_LEVEL.split(text):
        code = piece.lstrip("\n")
        if code.strip():
            defined = _DEFINITION.search(code)
            name = (defined[1] or defined[2]) if defined else ""
            yield Block(code.rstrip(), heading=name, first_line=line + len(piece) - len(code), kind="code")
        line += piece.count("\n")
