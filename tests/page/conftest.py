"""The real server and real ingestion behind Debian's Chromium. Only the models are scripted."""

import contextlib
import http.server
import os
import runpy
import shutil
import socket
import threading
from pathlib import Path

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from reportlab.pdfgen.canvas import Canvas

from pipeline import loading
from pipeline.answerers import tables
from pipeline.api import Groundchat
from pipeline.apps.server.access import PAGE_HEADER, Access
from pipeline.apps.server.app import build_app
from pipeline.apps.server.shelf import Shelf
from pipeline.conversation import Reply, Trace

HANDBOOK = """# Staff handbook

## Leave

Everyone has 27 days of holiday a year. Ask your manager two weeks ahead.

- Carry over five days at most.
- Sick days are counted apart.

## Parking

Bicycles go in the basement.
"""
EXPENSES = "Item,Category,Amount\n" + "".join(
    f"{item},{category},{amount}\n"
    for item, category, amount in [
        *((f"Train {number}", "Travel", 40 + number) for number in range(8)),
        ("Lunch", "Meals", 18),
        ("Dinner", "Meals", 52),
        ("Monitor", "Equipment", 210),
    ]
)
TIMELINE = "The bridge:\n- 2024-03-01: It closes.\n- June 2024: Work begins.\n- 2025-09-12: It reopens."


def more_answers(request, stages):
    if request.message == "timeline":
        return Reply(TIMELINE, "quoted", trace=Trace(confidence=0.8))
    if request.message == "grid":
        return Reply("| Plan | Price |\n|---|---|\n| Basic | 5 |\n| A \\| B | 9 |", "quoted")
    return tables.answer(request, stages) if "amount" in request.message.lower() else None


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop, which other tests need
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "the page's tests need Chromium: apt-get install chromium"
    expect.set_options(timeout=30_000)
    with (
        sync_playwright() as playwright,
        contextlib.closing(playwright.chromium.launch(executable_path=program)) as browser,
    ):
        yield browser


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Starts a server, and returns a client that calls it as the page does."""
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[1] / "apps" / "scripted.py"))["swap_stages"](
        monkeypatch.setattr
    )
    loading.ANSWERERS["question"].append(more_answers)

    def start(groundchat=None, key="", **options):
        groundchat, access = groundchat or Groundchat(), Access(key)
        shelf = running.enter_context(
            contextlib.closing(Shelf(groundchat, is_shared=access.is_shared, **options))
        )
        listener = running.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = uvicorn.Server(uvicorn.Config(build_app(shelf, access), log_level="warning", ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        running.callback(thread.join, 10)
        running.callback(setattr, server, "should_exit", True)
        headers = {PAGE_HEADER: "1"} | ({"authorization": f"Bearer {key}"} if key else {})
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        return running.enter_context(
            httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60)
        )

    with contextlib.ExitStack() as running:
        yield start


class Visitor:
    """Someone at the page. Any script error, breach of the policy or request elsewhere is noted."""

    def __init__(self, page, address):
        self.page, self.faults = page, []
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and self.faults.append(line.text))
        allowed = (address, "data:", f"blob:{address}")
        page.on("request", lambda request: request.url.startswith(allowed) or self.faults.append(request.url))
        page.goto(address)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def ask(self, message):
        """Returns the reply's element."""
        earlier = self.page.locator(".reply").count()
        self.page.get_by_label("Message").fill(message)
        self.page.keyboard.press("Enter")
        expect(self.page.locator(".reply")).to_have_count(earlier + 1)
        return self.page.locator(".reply").last

    def answer_dialog(self, text=None):
        if text is not None:
            self.page.locator("#dialog-input").fill(text)
        self.page.locator("#dialog-confirm").click()

    def upload(self, *paths):
        expect(self.page.locator("#limit")).to_contain_text("MB")
        self.page.locator("#files").set_input_files(paths)

    def look(self, state):
        """With PAGE_SCREENSHOTS=DIR, saves this state at both widths, in light and dark."""
        if not (folder := os.environ.get("PAGE_SCREENSHOTS")):
            return
        size = self.page.viewport_size
        for width, height in [(1280, 760), (390, 760)]:
            self.page.set_viewport_size({"width": width, "height": height})
            for scheme in ("dark", "light"):
                self.page.emulate_media(color_scheme=scheme)
                self.page.screenshot(path=Path(folder) / f"{state}-{width}-{scheme}.png")
        self.page.set_viewport_size(size)


@pytest.fixture
def visit(browser, serve):
    visitors = []

    def start(client, width=1280):
        context = browser.new_context(
            viewport={"width": width, "height": 760}, permissions=["clipboard-read", "clipboard-write"]
        )
        visitors.append(Visitor(context.new_page(), str(client.base_url)))
        return visitors[-1]

    yield start
    for visitor in visitors:
        visitor.page.context.close()
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def documents(tmp_path):
    folder = tmp_path / "office"
    folder.mkdir()
    (folder / "handbook.md").write_text(HANDBOOK)
    (folder / "expenses.csv").write_text(EXPENSES)
    pdf = Canvas(str(folder / "kettle.pdf"), pagesize=(400, 500))
    pdf.drawString(40, 440, "Fill the jug to the line before you switch it on.")
    pdf.showPage()
    pdf.setFont("Helvetica-Bold", 18)
    pdf.drawString(40, 400, "Cleaning")
    pdf.setFont("Helvetica", 12)
    pdf.drawString(40, 250, "Descale the kettle with vinegar once a month, or more")
    pdf.drawString(40, 236, "often where the water is hard. Rinse it twice afterwards.")
    pdf.save()
    return folder


@pytest.fixture
def office(documents):
    """The default notebook, holding `documents`."""
    groundchat = Groundchat()
    groundchat.ingest(documents)
    return groundchat


@pytest.fixture
def website(tmp_path):
    """A site of the test's own. It serves `.folder` at `.address`, and lists what it was `.asked` for."""

    class Files(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=site.folder)

        def log_request(self, *_):
            site.asked.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Files) as site:
        site.folder, site.address, site.asked = tmp_path / "site", f"http://127.0.0.1:{site.server_port}", []
        site.folder.mkdir()
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield site
        site.shutdown()
