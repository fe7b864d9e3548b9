"""How soon the page is usable, shows a reply and opens a cited PDF page, in Chromium with the real models.

python benchmarks/page_speed.py [--sources 10000] [--runs 9]
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import BrowserContext, sync_playwright
from reportlab.pdfgen.canvas import Canvas

from knowledge import default_directory, ingest

QUESTION = "How often should I descale the kettle?"
FACT = "Descale the kettle with vinegar once a month."

# Notes the time of the first painted frame in which each element is there.
WATCH = """
window.seen = {};
const wanted = { usable: "#welcome:not([hidden])", listed: "#sources li", reply: ".reply", page: ".box" };
new MutationObserver(() => {
  for (const [name, selector] of Object.entries(wanted)) {
    if (!document.querySelector(selector)) continue;
    delete wanted[name];
    Promise.resolve(document.querySelector(".sheet img")?.decode()).then(() =>
      requestAnimationFrame(() => setTimeout(() => (seen[name] = performance.now()))));
  }
}).observe(document, { subtree: true, childList: true, attributes: true });
addEventListener("keydown", (event) => (seen.sent = event.timeStamp), true);
addEventListener("click", (event) => (seen.clicked = event.timeStamp), true);
"""


def write_sources(folder: Path, count: int) -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(3, 8))) for _ in range(5000)]

    def sentence() -> str:
        return " ".join(chance.choices(words, k=12)).capitalize() + "."

    folder.mkdir()
    for number in range(count - 1):
        (folder / f"note-{number}.txt").write_text(" ".join(sentence() for _ in range(4)))
    manual = Canvas(str(folder / "manual.pdf"))
    for page in range(40):
        for line in range(48):
            manual.drawString(50, 790 - 15 * line, FACT if (page, line) == (20, 30) else sentence())
        manual.showPage()
    manual.save()


def visit(browser: BrowserContext, address: str) -> dict[str, float]:
    """Milliseconds, in a new tab. The server lets nothing be cached."""
    page = browser.new_page()
    page.add_init_script(WATCH)
    time.sleep(1.5)  # for the new tab's process to settle
    page.goto(address)
    page.wait_for_function("() => seen.usable && seen.listed")
    page.fill("#message", QUESTION)
    time.sleep(0.5)  # typing
    page.keyboard.press("Enter")
    page.wait_for_function("() => seen.reply")
    talk = page.evaluate("JSON.parse(sessionStorage.talk).id")
    record = page.request.get(f"{address}api/talks/{talk}", headers={"X-Groundchat-Page": "1"}).json()
    time.sleep(1)  # reading the reply
    page.locator(".place").first.click()
    page.wait_for_function("() => seen.page")
    seen = page.evaluate("seen")
    page.close()
    return {
        "usable": seen["usable"],
        "sources listed": seen["listed"],
        "reply, less the turn": seen["reply"] - seen["sent"] - record["turns"][0]["why"]["timings"]["total"],
        "PDF page": seen["page"] - seen["clicked"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, default=10)
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ["GROUNDCHAT_HOME"] = home
        write_sources(Path(home, "notes"), options.sources)
        ingest([Path(home, "notes")], default_directory())
        command = [sys.executable, "-m", "cli", "serve", "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                ready = next(line for line in server.stderr if line.startswith("Serving at "))
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
                browser.new_page()  # keeps the window open
                time.sleep(5)  # a new window is busy with itself
                runs = [visit(browser, ready.split()[-1].removesuffix("v1")) for _ in range(options.runs)]
            finally:
                server.terminate()
    print(f"{options.sources:,} sources, load average {os.getloadavg()[0]:.1f}")
    for name in runs[0]:
        times = [run[name] for run in runs]
        print(
            f"{name}: median {statistics.median(times):.0f} ms, first {times[0]:.0f}, worst {max(times):.0f}"
        )


if __name__ == "__main__":
    main()
