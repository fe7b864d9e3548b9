"""Each promise under Safety in docs/page.md."""

import socket
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from knowledge import Filters
from knowledge.ingestion import web
from pipeline.api import Groundchat
from pipeline.apps.saved_conversations import SavedConversation
from pipeline.apps.server import library
from pipeline.conversation import Conversation, Turn
from pipeline.settings import Settings

MARKUP = '<img src=x onerror="window.ran=1"> <b>bold</b> ![a](x.png) [b](javascript:window.ran=1)'


def upload(client, name, content):
    return client.put("/api/sources", params={"name": name}, content=content)


def ask(client, message, **fields):
    """The address of the conversation, and the response."""
    talk = f"/api/talks/{client.post('/api/talks', json={}).json()['id']}"
    return talk, client.post(f"{talk}/turns", json={"message": message, **fields})


def uploads():
    return sorted(path.name for path in (Groundchat().directory / library.UPLOADS).glob("*"))


def test_text_from_documents_file_names_and_messages_stays_text(serve, visit):
    name = '<img src=x onerror="window.ran=1">.txt'
    Path(name).write_text(f"Zebras {MARKUP} graze")
    client = serve()
    visitor = visit(client)
    page = visitor.page
    visitor.upload(name)
    expect(page.locator("#sources .name")).to_have_text(name)
    reply = visitor.ask(f"zebras {MARKUP}")
    expect(page.locator(".message")).to_contain_text(MARKUP)
    expect(reply).to_contain_text("<b>bold</b>")
    reply.locator(".place").click()
    expect(page.locator("#document")).to_contain_text(MARKUP)
    assert page.locator("#main, #viewer, #sources").locator("img, b, a, script").count() == 0
    assert page.evaluate("window.ran") is None
    exported = client.get(f"{ask(client, 'zebras')[0]}/markdown").json()["markdown"]
    assert "\\<img" in exported and "<" not in exported.replace("\\<", "") and "![" not in exported


def test_the_policy_lets_no_string_become_markup_or_script(serve, visit):
    client = serve()
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    visitor = visit(client)
    assert "TrustedHTML" in visitor.page.evaluate(
        "() => { try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.message } }"
    )


def test_an_ingested_html_file_is_never_served_as_a_page(serve):
    client = serve()
    upload(
        client,
        "trap.html",
        "<p>Lions sleep all day.</p><script>window.ran=1</script>",
    )
    talk, _ = ask(client, "lions")
    view = client.get(f"{talk}/turns/0/places/0")
    assert "Lions sleep" in view.text and "window.ran" not in view.text
    assert (view.headers["content-type"], view.headers["x-content-type-options"]) == (
        "application/json",
        "nosniff",
    )
    stored = Groundchat().sources()[0].path
    for address in ("/trap.html", "/static/trap.html", f"/static/{stored.replace('/', '%2F')}", stored):
        assert client.get(address).status_code == 404


def test_another_site_cannot_read_add_or_remove(serve, browser, office, website):
    client = serve(office)
    before = client.get("/api/sources").json()
    (website.folder / "index.html").write_text("<p>Another site")
    page = browser.new_page()
    page.goto(website.address)
    outcomes = page.evaluate(
        """async ([server, id, url]) => {
            const headers = { "X-Groundchat-Page": "1", "Content-Type": "application/json" };
            const attempts = [
                ["/api/sources", {}],
                ["/api/sources", { headers }],
                ["/api/sources?name=a.txt", { method: "PUT", body: "Planted.", headers }],
                ["/api/sources", { method: "DELETE", body: JSON.stringify({ sources: [id] }), headers }],
                ["/api/sources", { method: "POST", body: JSON.stringify({ url }), mode: "no-cors" }],
                ["/api/sources/refresh", { method: "POST", mode: "no-cors" }],
                ["/v1/models", {}],
            ];
            const read = ([path, how]) => fetch(server + path, how).then((got) => got.text(), () => "");
            return Promise.all(attempts.map(read));
        }""",
        [str(client.base_url), before["sources"][0]["id"], f"{website.address}/index.html"],
    )
    page.context.close()
    assert outcomes == [""] * 7
    assert client.get("/api/sources").json() == before
    assert client.get("/api/state").json()["changes"] == 0
    # A name of the other site's own that points at this machine, and a browser that skipped its preflight.
    for headers in ({"host": "rebound.example"}, {"sec-fetch-site": "same-site"}):
        assert client.get("/api/sources", headers=headers).status_code == 403


def test_the_page_cannot_name_a_path_or_read_outside_the_knowledge_base(serve, office, documents, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("The combination is 4711.")
    client = serve(office)
    for url in (str(secret), "secret.txt", secret.as_uri(), f" {secret}"):
        assert client.post("/api/sources", json={"url": url}).status_code == 400
    for path in (str(documents), str(documents / "handbook.md")):
        assert ask(client, "holiday", sources=[path])[1].status_code == 400
        assert client.request("DELETE", "/api/sources", json={"sources": [path]}).status_code == 400
    for name in (str(tmp_path), "../knowledge", ".."):
        assert client.get("/api/sources", params={"notebook": name}).status_code == 410
        assert client.post("/api/notebooks", json={"name": name}).status_code == 400
        assert client.delete("/api/notebooks", params={"notebook": name}).status_code == 400
        assert client.post("/api/talks", json={"name": name}).status_code == 400
    assert client.get("/static/..%2Fapp.py").status_code == 404
    for name in ("../../secret.txt", str(secret), "..\\secret.txt"):
        upload(client, name, "Overwritten.")
    assert (uploads(), secret.read_text()) == (["secret.txt"], "The combination is 4711.")

    talk, reply = ask(client, "descale")
    (documents / "kettle.pdf").unlink()
    (documents / "kettle.pdf").symlink_to(secret)
    view = client.get(f"{talk}/turns/0/places/0")
    assert "page" not in view.json() and "4711" not in view.text
    removed = client.request(
        "DELETE", "/api/sources", json={"sources": [library.source_id(str(documents / "handbook.md"))]}
    )
    assert "office: still has" in removed.text
    for response in (reply, view, removed, client.get("/api/sources"), client.get("/api/state")):
        assert str(tmp_path.parent) not in response.text


def test_a_shared_server_asks_for_the_key(serve, visit, office):
    client = serve(office, key="sesame")
    for path in ("/api/state", "/api/sources", "/api/conversations", "/v1/models"):
        assert client.get(path, headers={"authorization": ""}).status_code == 401
    visitor = visit(client)
    visitor.answer_dialog("guess")
    expect(visitor.page.locator("#dialog-error")).to_contain_text("wrong")
    visitor.look("key")
    visitor.answer_dialog("sesame")
    expect(visitor.page.locator("#sources li")).to_have_count(3)
    expect(visitor.ask("holiday")).to_contain_text("27 days")


@pytest.mark.parametrize("name_looks_public", [False, True])
def test_a_shared_server_fetches_no_private_address(serve, website, monkeypatch, name_looks_public):
    (website.folder / "inner.txt").write_text("For staff only.")
    if name_looks_public:  # as a name does that resolves otherwise the second time
        is_private = web._is_private
        monkeypatch.setattr(web, "_is_private", lambda host: host != "localhost" and is_private(host))
    url = f"http://localhost:{website.server_port}/inner.txt"
    [failure] = serve(key="sesame").post("/api/sources", json={"url": url}).json()["failures"]
    assert "private address" in failure and website.asked == []


def test_sharing_one_knowledge_base_or_source_shows_no_other(serve, office, documents):
    with SavedConversation("diary") as saved:
        saved.write(Conversation([Turn("Private.", "Yes.")]))
    Groundchat("public").ingest(documents / "expenses.csv")
    shared = serve(Groundchat("public"), key="sesame", was_named=True)
    narrowed = serve(Groundchat(settings=Settings(filters=Filters(documents / "expenses.csv"))))
    handbook = library.source_id(str(documents / "handbook.md"))
    for client in (shared, narrowed):
        assert client.get("/api/sources").json()["total"] == 1
        assert "27 days" not in ask(client, "holiday")[1].text
        assert ask(client, "holiday", sources=[handbook])[1].status_code == 400
        assert client.get("/api/conversations").json() == {"names": []}
        assert client.post("/api/talks", json={"name": "diary"}).status_code == 403
        assert client.delete("/api/notebooks", params={"notebook": "default"}).status_code == 403
    assert shared.get("/api/sources", params={"notebook": "default"}).status_code == 410
    assert upload(narrowed, "a.txt", "More.").status_code == 403


def test_an_upload_past_the_limit_is_refused_before_it_is_stored(serve):
    client = serve()
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(
            b"PUT /api/sources?name=big.txt HTTP/1.1\r\nHost: localhost\r\nX-Groundchat-Page: 1\r\n"
            b"Content-Length: %d\r\n\r\n" % (library.MAX_UPLOAD_BYTES + 1)
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")  # though not a byte of it was sent
    assert (
        upload(client, "endless.txt", iter([b"Of no stated size."])).status_code
        == httpx.codes.LENGTH_REQUIRED
    )
    assert not Groundchat().directory.exists()


def test_removing_an_upload_deletes_it_and_no_file_of_the_users(serve, office, documents):
    client = serve(office)
    pdf = (documents / "kettle.pdf").read_bytes()
    assert upload(client, "manual.pdf", pdf).json()["added"] == 1
    for name in ("manual.pdf", "other.pdf"):
        assert upload(client, name, "not a PDF").json()["failures"]
    assert uploads() == ["manual.pdf"]
    assert (office.directory / library.UPLOADS / "manual.pdf").read_bytes() == pdf
    ids = [source["id"] for source in client.get("/api/sources").json()["sources"]]
    assert client.request("DELETE", "/api/sources", json={"sources": ids}).json()["removed"] == 4
    assert (uploads(), len(list(documents.iterdir()))) == ([], 3)
