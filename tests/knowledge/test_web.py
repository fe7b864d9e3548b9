"""Pages and feeds by URL, from a server on this machine."""

import contextlib
import gzip
import threading

import pytest

import knowledge
from knowledge.ingestion import web

ARTICLE = "<nav>Home</nav><h1>Bridge</h1><p>The bridge shuts until March for new cables.</p>"


def test_feed_items_accumulate_once_each(library, site, make_feed):
    first, second = ("1", "Bridge", "<p>It shuts.</p>", "/a"), ("2", "Otters return", "", "/b")
    for items in ([first], [second, first], [second], [], [("1", "Bridge", "It reopens.", "/a")]):
        site.pages["/feed"] = "text/html", make_feed(*items)
        assert not knowledge.ingest([f"{site.url}/feed"], library.directory).failures
    assert [(one.text, one.date, one.url) for one in library.passages()] == [
        ("Otters return", "2026-11-03", f"{site.url}/b"),
        ("It reopens.", "2026-11-03", f"{site.url}/a"),
    ]
    del site.pages["/feed"]
    assert "404" in knowledge.refresh(library.directory).failures[0].message and len(library.texts()) == 2
    knowledge.remove([f"{site.url}/feed"], library.directory)
    assert library.texts() == []


def test_links_are_followed_once_and_failed_ones_tried_again(library, site, make_feed):
    items = ("1", "Bridge", "Teaser.", f"{site.url}/a"), ("2", "Late", "Soon.", f"{site.url}/b")
    site.pages = {"/feed": ("application/rss+xml", make_feed(*items)), "/a": ("text/html", ARTICLE)}
    result = library.run("ingest", f"{site.url}/feed", "--follow-links")
    assert result.returncode == 3 and "404" in result.stderr
    assert library.texts() == ["The bridge shuts until March for new cables.", "Soon."]
    site.pages["/b"] = "text/plain; charset=koi8-r", "Мост закрыт до марта.".encode("koi8-r")
    assert knowledge.refresh(library.directory).exit_status == 0
    assert library.texts()[1] == "Мост закрыт до марта." and site.requests.count("/a") == 1


def test_a_public_feed_may_not_link_to_a_private_address(site, tmp_path, monkeypatch):
    monkeypatch.setattr(web, "_is_private", lambda host: host == "127.0.0.1")
    with pytest.raises(knowledge.UserError, match="private address"):
        web.download(f"{site.url}/a", tmp_path, linked_from="https://news.example/feed")
    assert site.requests == []


def test_pages_and_files_by_url(library, site, make_pdf):
    site.pages = {"/a": ("text/html", ARTICLE), "/get": ("application/pdf", make_pdf([["Otters swim."]]))}
    site.pages["/logo"] = "image/png", "x"
    report = knowledge.ingest([site.url + path for path in site.pages], library.directory)
    assert "image/png" in report.failures[0].message
    page, pdf = library.passages()
    assert (page.title, page.url, pdf.location) == ("Bridge", f"{site.url}/a", "p.1")
    refreshed = knowledge.refresh(library.directory)
    assert (refreshed.unchanged, refreshed.exit_status) == (2, 0)  # the one that never worked is forgotten


def test_slow_and_oversized_downloads_are_cut_off(library, site, monkeypatch):
    monkeypatch.setattr(web, "SILENCE_SECONDS", 1.0)
    monkeypatch.setattr(web, "TOTAL_SECONDS", 1.5)
    monkeypatch.setattr(web, "MAX_DOWNLOAD_BYTES", 100_000)
    done = threading.Event()

    def drip(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        with contextlib.suppress(OSError):
            while not done.wait(0.05):
                request.wfile.write(b"x")

    def packed(request):
        request.wfile.write(
            b"HTTP/1.0 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(10**6))
        )

    site.pages = {"/silent": lambda request: done.wait(60), "/drip": drip, "/packed": packed}
    report = knowledge.ingest([site.url + path for path in site.pages], library.directory)
    done.set()
    silent, dripping, large = (note.message for note in report.failures)
    assert "timed out" in silent and "timed out" in dripping and "over the limit" in large


def test_a_password_in_a_url_is_never_cited(library, site, make_feed):
    feed = make_feed(("1", "Bridge", "It shuts.", "/a"))
    site.pages = {"/feed": ("application/rss+xml", feed), "/page": ("text/html", ARTICLE)}
    signed_in = site.url.replace("//", "//me:hunter2@")
    assert knowledge.ingest([f"{signed_in}/feed", f"{signed_in}/page"], library.directory).added == 2
    assert [passage.url for passage in library.passages()] == [f"{site.url}/a", f"{site.url}/page"]
    assert "hunter2" not in repr((library.passages(), library.search("bridge"), library.open().documents()))
    assert len(library.search("bridge", sources=[f"{site.url}/page"])) == 1
    assert knowledge.refresh(library.directory).unchanged == 2
    assert knowledge.remove([f"{site.url}/page"], library.directory).removed == 1
