"""A scratch library to ingest into, files of every format, and a local web server."""

import contextlib
import errno
import http.server
import os
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import knowledge
from knowledge.storage import view

GROUNDCHAT = Path(sys.executable).with_name("groundchat")


class Library:
    """A folder of documents and its knowledge base."""

    def __init__(self, root):
        self.folder, self.directory = root / "docs", root / "kb"
        self.folder.mkdir(parents=True)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ingest(self, files=None, **options):
        for name, content in (files or {}).items():
            self.write(name, content)
        return knowledge.ingest([self.folder], self.directory, **options)

    def load_format_1(self, moved_to="/tmp/library"):
        """Restore what the first release wrote, for sources that lay in /tmp/library."""
        self.directory.mkdir()
        dump = Path(__file__).with_name("format_1").joinpath("knowledge.sql").read_text()
        with contextlib.closing(sqlite3.connect(self.directory / "knowledge.sqlite")) as connection:
            connection.executescript(dump.replace("/tmp/library", moved_to))

    def open(self):
        return knowledge.KnowledgeBase(self.directory)

    def passages(self):
        with self.open() as base:
            return list(base.export())

    def texts(self):
        return [passage.text for passage in self.passages()]

    def search(self, query, k=10, **filters):
        with self.open() as base:
            return [hit.passage for hit in base.search(query, k, knowledge.Filters(**filters))]

    def command(self, *arguments):
        return [str(GROUNDCHAT), *map(str, arguments), "--kb", str(self.directory)]

    def run(self, *arguments, environment=None, **options):
        """Run the real command from the folder above the documents."""
        result = subprocess.run(
            self.command(*arguments),
            cwd=self.folder.parent,
            env=os.environ | {"GROUNDCHAT_HOME": str(self.folder.parent / "home")} | (environment or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            **options,
        )
        assert "Traceback" not in result.stderr
        return result


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


@pytest.fixture(scope="session")
def new_library(tmp_path_factory):
    return lambda: Library(tmp_path_factory.mktemp("library"))


@pytest.fixture
def make_pdf():
    return _pdf


def _pdf(pages, *, encrypted=False):
    """A page is a list of lines or of (height, line); an empty one gets a picture. "¤" draws "ffi"."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [164 /ffi] >> >>",
    ]
    for lines in pages:
        placed = [line if isinstance(line, tuple) else (600 - 14 * n, line) for n, line in enumerate(lines)]
        stream = " ".join(f"BT /F 11 Tf 72 {height} Td ({line}) Tj ET" for height, line in placed)
        stream = stream or "q 600 0 0 700 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"
        resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>")
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = (
        f"/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    )
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {lock if encrypted else ''} >>"
    return f"{body}{table}{trailer}\nstartxref\n{len(body)}\n%%EOF".encode("latin-1")


@pytest.fixture
def make_feed():
    def feed(*items):
        """Each item is (guid, title, description, link)."""
        entries = "".join(
            f"<item><guid isPermaLink='false'>{guid}</guid><title>{title}</title><link>{link}</link>"
            f"<pubDate>Tue, 03 Nov 2026 10:00:00 GMT</pubDate>"
            f"<description><![CDATA[{text}]]></description></item>"
            for guid, title, text, link in items
        )
        return (
            f"<?xml version='1.0'?><rss version='2.0'><channel><title>News</title>{entries}</channel></rss>"
        )

    return feed


class Site(http.server.ThreadingHTTPServer):
    """`pages` maps a path to (content type, body), or to a function that answers the request itself."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages, self.requests = {}, []


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        page = self.server.pages.get(self.path)
        if page is None:
            self.send_error(404)
        elif callable(page):
            page(self)
        else:
            self.send_response(200)
            self.send_header("Content-Type", page[0])
            self.end_headers()
            self.wfile.write(page[1].encode() if isinstance(page[1], str) else page[1])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def forbid_writing(monkeypatch):
    """Call it to make this process one that may only read. Tests may run as root, whom no mode stops."""

    def refuse(*arguments):
        raise PermissionError(errno.EACCES, "Permission denied")

    def forbid():
        monkeypatch.setattr(os, "access", lambda path, mode, **options: not mode & os.W_OK)
        monkeypatch.setattr(view, "writer_lock", refuse)

    return forbid
