"""SubRip and WebVTT subtitles, as running text that is cited by its time."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from knowledge.documents import Block, Document, ReadContext
from knowledge.errors import UserError
from knowledge.readers.decoding import read_text

# A cue's text runs to a blank line or to the next cue.
_CUE = re.compile(
    r"^[ \t]*(?:(\d{1,3}):)?(\d\d):(\d\d)[.,]\d+ *-->.*\n((?:(?!(?:\d+\n)?.{0,15}-->).+\n?)*)", re.MULTILINE
)
_VOICE = re.compile(r"<v(?:\.[\w.]*)? ([^<>]*)>")
_STYLING = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt)(?:[. ][^<>]*)?>|<[\d:.]{5,}>|\{\\[^{}]*\}")
_PARAGRAPH_CHARACTERS = 300  # about 20 seconds of speech
_PAUSE_SECONDS = 15


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    text = read_text(path, reading.options.encoding)
    if not _CUE.search(text) and text.strip() not in ("", "WEBVTT"):
        raise UserError("is not subtitles: it has no line of times, such as 00:01:02,000 --> 00:01:04,000")
    yield Document(list(_paragraphs(text)), path.stem, url=reading.url)


def _paragraphs(text: str) -> Iterator[Block]:
    said, start, last_second, speaker = "", 0, 0, ""
    for second, voice, line in _lines(text):
        is_full = len(said) > _PARAGRAPH_CHARACTERS * (1 if said.endswith((".", "?", "!", "。")) else 2)
        if said and (is_full or voice != speaker or second - last_second > _PAUSE_SECONDS):
            yield _block(said, start)
            said = ""
        if not said:
            said, start, speaker = f"{voice}:" if voice else "", second, voice
        said, last_second = f"{said} {line}", second
    if said:
        yield _block(said, start)


def _lines(text: str) -> Iterator[tuple[int, str, str]]:
    """Each line with its second and its speaker."""
    last_line = ""
    for cue in _CUE.finditer(text):
        second = int(cue[1] or 0) * 3600 + int(cue[2]) * 60 + int(cue[3])
        voice = ""
        for marked in cue[4].split("\n"):
            voice = named[1].strip() if (named := _VOICE.search(marked)) else voice
            line = " ".join(html.unescape(_STYLING.sub("", marked)).split())
            if line and (line != last_line or len(line) < 12):  # rolling captions show each line twice
                last_line = line
                yield second, voice, line


def _block(said: str, second: int) -> Block:
    return Block(
        said.strip(), f"at {second // 3600}:{second // 60 % 60:02}:{second % 60:02}", kind="paragraph"
    )
