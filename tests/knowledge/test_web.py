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
    site.pages["/logo"] = "audio/mpeg", "x"
    report = knowledge.ingest([site.url + path for path in site.pages], library.directory)
    assert "audio/mpeg" in report.failures[0].message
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


def answer(status, body=b"", **headers):
    def respond(request):
        request.send_response(status)
        for name, value in headers.items():
            request.send_header(name.replace("_", "-"), value)
        request.end_headers()
        request.wfile.write(body)

    return respond


def test_no_command_prints_a_password_or_a_token(library, site, make_feed):
    feed = make_feed(("1", "Bridge", "It shuts.", "/gone?access_token=hunter2&amp;page=2"))
    site.pages = {
        "/feed?token=hunter2": ("application/rss+xml", feed),
        "/a?api_key=hunter2": ("text/html", ARTICLE),
    }
    signed_in = site.url.replace("//", "//me:hunter2@")
    urls = [signed_in + path for path in (*site.pages, "/none?sig=hunter2")]
    results = [
        library.run("ingest", *urls, "--follow-links"),
        library.run("kb", "list"),
        library.run("kb", "export"),
    ]
    shown = "".join(result.stdout + result.stderr for result in results)
    assert "hunter2" not in shown and "/gone?access_token=hidden&page=2" in shown
    progress = []
    report = knowledge.refresh(library.directory, progress=progress.append)
    assert "hunter2" not in repr((report, progress, library.open().sources(), library.open().documents()))
    for use, url in [
        (knowledge.ingest, signed_in.replace("2@", "2#/@")),
        (knowledge.remove, f"{signed_in}/x"),
    ]:
        with pytest.raises(knowledge.UserError) as error:
            use([url], library.directory)
        assert "hunter" not in str(error.value)
    assert knowledge.remove([f"{site.url}/feed?token=hidden"], library.directory).removed == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (answer(204), "204 No Content"),
        (answer(200), "nothing in it"),
        (answer(302, Location="/users/sign_in?next=/a"), "login page"),
        (answer(303, Location="/door"), "login page"),
    ],
)
def test_an_empty_reply_or_a_login_page_does_not_replace_a_page(library, site, reply, cause):
    site.pages = {
        "/a": ("text/html", ARTICLE),
        "/users/sign_in?next=/a": ("text/html", "<p>Welcome back.</p>"),
        "/door": ("text/html", "<p>Who are you?</p><form><input name=p type='password'></form>"),
    }
    knowledge.ingest(f"{site.url}/a", library.directory)
    before, site.pages["/a"] = library.texts(), reply
    (failure,) = knowledge.refresh(library.directory).failures
    assert cause in failure.message and "kb remove" in failure.message and library.texts() == before


def test_a_page_that_has_moved_is_read_despite_a_login_box(library, site):
    site.pages = {"/a": answer(301, Location="/b"), "/b": ("text/html", f"<input type=password>{ARTICLE}")}
    assert knowledge.ingest(f"{site.url}/a", library.directory).added == 1


@pytest.mark.parametrize(
    ("header", "condition"), [("ETag", "If-None-Match"), ("Last_Modified", "If-Modified-Since")]
)
def test_a_refresh_asks_only_for_changes(library, site, make_feed, monkeypatch, header, condition):
    statuses = []

    def serve(request):
        statuses.append(304 if request.headers[condition] == "v1" else 200)
        body = make_feed(("1", "Bridge", "It shuts.", "/a")) * (statuses[-1] == 200)
        answer(statuses[-1], body.encode(), **{header: "v1"})(request)

    site.pages["/feed"] = serve
    knowledge.ingest(f"{site.url}/feed", library.directory)
    assert knowledge.refresh(library.directory).unchanged == 1
    monkeypatch.setattr(knowledge.readers, "reader_version", lambda path: "improved")
    knowledge.refresh(library.directory)
    assert statuses == [200, 304, 200] and library.texts() == ["It shuts."]


@pytest.mark.parametrize(
    ("charset", "codec"),
    [("iso-8859-1", "cp1252"), ("us-ascii", "cp1252"), ("latin1", "utf-8-sig"), ("none", "utf-8")],
)
def test_charsets_follow_the_rules_of_the_web(library, site, make_feed, charset, codec):
    text = "It costs €5 – “cheap”."
    site.pages = {
        "/a": (f"text/html; charset={charset}", f"<p>{text}</p>".encode(codec)),
        "/b": (f"text/plain; charset={charset}", text.encode(codec)),
        "/c": (f"text/xml; charset={charset}", make_feed(("1", "Fee", text, "/a")).encode(codec)),
    }
    knowledge.ingest([site.url + path for path in site.pages], library.directory)
    assert library.texts() == [text] * 3
