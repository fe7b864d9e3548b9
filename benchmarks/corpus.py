"""Build large corpora from Debian's dictionaries and manuals. Needs apt-get and dpkg-deb.

A record is a window of 60 words. Windows start every 20 words, so neighbours overlap by two thirds; that is
how this much text makes a million of them. A smaller corpus is an even sample of the largest.
"""

import gzip
import html
import itertools
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import orjson

PACKAGES = [
    *("dict-gcide", "dict-wn", "dict-foldoc", "dict-jargon", "openjdk-17-doc", "linux-doc-6.1"),
    *("python3.11-doc", "erlang-doc", "perl-doc", "postgresql-doc-15", "libboost1.74-doc", "debian-handbook"),
]
FULL_SIZE = 1_000_000
WINDOW_WORDS, STRIDE_WORDS = 60, 20
_PARAGRAPH = re.compile(r"<p\b[^>]*>(.*?)</p>|<div class=\"(?:block|para)\">(.*?)</div>", re.DOTALL)
_TAG = re.compile(r"<[^>]*>")


def corpus_file(folder: Path, size: int) -> Path:
    """A JSON Lines file of `size` records, built in `folder` unless it is there already."""
    path = folder / f"corpus-{size}.jsonl"
    if path.exists():
        return path
    unfinished = path.with_suffix(".part")
    folder.mkdir(parents=True, exist_ok=True)
    with unfinished.open("wb") as file:
        if size == FULL_SIZE:
            lines = _records(_unpacked(folder / "debs"))
        else:
            lines = itertools.islice(_lines(corpus_file(folder, FULL_SIZE)), 0, None, FULL_SIZE // size)
        written = sum(1 for line in itertools.islice(lines, size) if file.write(line))
    if written < size:
        raise SystemExit(f"The packages gave only {written:,} records, not {size:,}.")
    return unfinished.rename(path)


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def _unpacked(folder: Path) -> Path:
    root = folder / "x"
    if not root.exists():
        folder.mkdir(exist_ok=True)
        subprocess.run(["apt-get", "download", *PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", package, root], check=True)
    return root


def _records(root: Path) -> Iterator[bytes]:
    numbers = itertools.count()
    for text in _texts(root):
        words = text.split()
        for start in range(0, len(words) - WINDOW_WORDS + 1, STRIDE_WORDS):
            record = {"id": str(next(numbers)), "text": " ".join(words[start : start + WINDOW_WORDS])}
            yield orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def _texts(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*.dict.dz")):
        yield gzip.decompress(path.read_bytes()).decode(errors="replace")
    for path in sorted(root.rglob("*.pod")):
        yield path.read_text(errors="replace")
    for path in sorted(root.rglob("*.html")):
        if path.is_file():
            paragraphs = map("".join, _PARAGRAPH.findall(path.read_text(errors="replace")))
            yield html.unescape(_TAG.sub("", " ".join(paragraphs)))
