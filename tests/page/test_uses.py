"""The page's main uses, in a browser."""

import threading
from pathlib import Path

import openai
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from knowledge import UserError
from pipeline import loading, notebooks
from pipeline.api import Groundchat
from pipeline.apps.saved_conversations import SavedConversation, read_conversation, saved_names
from pipeline.chatbot import Chatbot
from pipeline.conversation import Conversation, Reply, Turn
from pipeline.runtime.progress import announced


def assert_accessible(page):
    violations = Axe().run(page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []


def test_a_first_visit_shows_the_download_and_offers_the_demo(serve, visit, monkeypatch):
    load, outcomes, may_end = loading.load_generator, ["offline"], threading.Event()

    def download(*arguments):
        with announced("Downloading gpt2") as activity:
            activity.done_bytes, activity.total_bytes = 120_000_000, 500_000_000
            may_end.wait(120)
        if outcomes:
            raise UserError(f"The machine is {outcomes.pop()}.")
        return load(*arguments)

    monkeypatch.setattr(loading, "load_generator", download)
    monkeypatch.setattr(loading, "is_ready", lambda settings: False)
    groundchat = Groundchat()
    groundchat.warm_up()
    visitor = visit(serve(groundchat))
    page = visitor.page
    expect(page.locator("#models")).to_contain_text("Downloading gpt2 · 120 of 500 MB")
    expect(page.get_by_role("heading", name="Talk to your documents")).to_be_visible()
    visitor.look("first-visit")
    assert_accessible(page)
    may_end.set()
    expect(page.locator("#models")).to_contain_text("The machine is offline.")
    visitor.look("failed-download")
    visitor.press("Try again")
    expect(page.locator("#models")).to_be_hidden()

    visitor.press("Try the demo")
    expect(page.locator("#welcome")).to_contain_text("all fiction")
    visitor.look("demo")
    visitor.press("When does the bridge reopen?")
    expect(page.locator(".place").first).to_contain_text("news.jsonl")
    assert groundchat.sources() == []


def test_sources_are_added_found_ticked_dated_refreshed_and_removed(serve, visit, documents, website):
    (broken := documents / "broken.pdf").write_text("not a PDF")
    (website.folder / "bees.md").write_text("---\ndate: 2024-05-01\n---\nBees need a holiday too.")
    visitor = visit(serve())
    page, listed = visitor.page, visitor.page.locator("#sources li")
    visitor.upload(documents / "handbook.md", broken)
    expect(page.locator("#report")).to_contain_text("broken.pdf: is damaged")
    expect(listed).to_have_count(1)
    visitor.look("report")

    dropped = page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["The canteen closes for a holiday in August."], "canteen.txt"));
        return transfer;
    }""")
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(listed).to_have_count(2)
    for name, outcome in [("missing.md", "404"), ("bees.md", "1 added")]:
        page.get_by_label("Web address").fill(f"{website.address}/{name}")
        visitor.press("Add")
        expect(page.locator("#report")).to_contain_text(outcome)
    expect(listed).to_have_count(3)

    page.get_by_label("Find a source").fill("HAND")
    expect(listed).to_have_count(1)
    listed.get_by_role("checkbox").check()
    expect(visitor.ask("holiday")).to_contain_text("27 days")
    visitor.press("Use all")
    page.get_by_text("Filter by date").click()
    page.get_by_label("From", exact=True).fill("2024-01-01")
    expect(visitor.ask("holiday")).to_contain_text("Bees need")
    visitor.look("filters")

    visitor.press("Refresh")
    expect(page.locator("#report")).to_contain_text("3 unchanged")
    visitor.press("Remove handbook.md")
    visitor.look("dialog")
    visitor.answer_dialog()
    expect(page.locator("#source-count")).to_have_text("2")


def test_replies_keep_their_shape_and_explain_themselves(serve, visit, office):
    visitor = visit(serve(office))
    page = visitor.page
    steps = visitor.ask("steps")
    expect(steps.locator("ol > li > .marker")).to_have_text(["1.", "2."])
    expect(steps.locator("ol ul li")).to_contain_text("Then 3*4*2 seconds.")
    expect(steps.locator(".place .badge")).to_have_text(["1", "2"])
    visitor.press("Copy code")
    assert page.evaluate("navigator.clipboard.readText()").startswith("routerctl reset \\\n    --keep x")
    expect(visitor.ask("grid").locator("td")).to_have_text(["Basic", "5", "A | B", "9"])
    visitor.look("shapes")

    expect(visitor.ask("timeline").locator(".dot")).to_have_count(3)
    bars = visitor.ask("What is the total amount for each category?").locator(".bars")
    expect(bars.locator(".label")).to_have_text(["Travel", "Equipment", "Meals"])
    widths = [bar.bounding_box()["width"] for bar in bars.locator(".fill").all()]
    assert widths[1] / widths[0] == pytest.approx(210 / 348, abs=0.01)
    visitor.look("charts")

    expect(visitor.ask("vaguely bicycles").locator(".nearest")).to_contain_text(
        "Bicycles go in the basement."
    )
    holiday = visitor.ask("How much holiday?")
    expect(holiday).to_contain_text("90% sure")
    holiday.get_by_role("button", name="Why this answer").click()
    expect(holiday.locator(".reasons")).to_contain_text("Searched for")
    visitor.look("reasons")
    page.emulate_media(color_scheme="dark")
    assert_accessible(page)


def test_a_citation_opens_at_its_place_or_says_why_not(serve, visit, office, documents):
    visitor = visit(serve(office))
    page, viewer = visitor.page, visitor.page.locator("#viewer")
    visitor.ask("How much holiday?").locator(".place").click()
    expect(viewer.locator("mark")).to_have_text("Everyone has 27 days of holiday a year.")
    expect(viewer).to_contain_text("Carry over five days")
    expect(viewer).not_to_contain_text("Bicycles")
    visitor.look("section")

    visitor.ask("What is the total amount for Travel?").locator(".place").first.click()
    expect(viewer.locator("tbody tr")).to_have_count(8)
    visitor.look("rows")
    visitor.press("New conversation")
    visitor.ask("What is the total amount for each category?").locator(".place").first.click()
    expect(viewer.locator("tbody tr")).to_have_count(11)

    citation = visitor.ask("How do I descale it?").locator(".place")
    citation.click()
    expect(viewer.locator("#page-number")).to_have_text("2 / 2")
    sheet, box = (viewer.locator(each).first.bounding_box() for each in (".sheet img", ".box"))
    # The quote was drawn at (40, 250) on a page of 400 by 500.
    assert (box["x"] - sheet["x"]) / sheet["width"] == pytest.approx(0.1, abs=0.01)
    assert (box["y"] + box["height"] - sheet["y"]) / sheet["height"] == pytest.approx(0.5, abs=0.01)
    visitor.look("pdf")
    assert_accessible(page)
    visitor.press("Previous page")
    expect(viewer.locator("#page-number")).to_have_text("1 / 2")
    expect(viewer.locator(".box")).to_have_count(0)

    pdf = documents / "kettle.pdf"
    for change, why in [
        (lambda: pdf.write_bytes(pdf.read_bytes() + b"\n"), "has changed"),
        (pdf.unlink, "moved or deleted"),
        (office.refresh, "no longer holds"),
    ]:
        change()
        citation.click()
        expect(viewer.locator(".notice")).to_contain_text(why)
        expect(viewer.locator("mark")).to_contain_text("Descale the kettle")
        expect(viewer.locator("img")).to_have_count(0)
    visitor.look("gone")


def test_a_stopped_or_failed_turn_leaves_no_trace(serve, visit, office, monkeypatch, tmp_path):
    (flag := tmp_path / "hang").touch()
    monkeypatch.setenv("SCRIPTED_HANG", str(flag))
    visitor = visit(serve(office))
    page, box = visitor.page, visitor.page.get_by_label("Message")
    visitor.ask("holiday")
    box.fill("hang")
    visitor.press("Send")
    while not flag.read_text():
        page.wait_for_timeout(10)
    visitor.look("waiting")
    visitor.press("Stop")
    expect(box).to_have_value("hang")
    box.fill("crash")
    visitor.press("Send")
    expect(page.locator("#problem")).to_contain_text("The reply failed")
    flag.unlink()
    visitor.look("failure")
    visitor.ask("bicycles")
    expect(visitor.ask("recap")).to_have_text("You said: holiday / bicycles")


def test_verified_sentences_are_streamed_to_the_page_and_to_chat_windows(serve, visit, office, monkeypatch):
    may_go_on = threading.Semaphore(0)

    def write(chatbot, conversation, message, knowledge, filters, on_sentence):
        on_sentence("First ![a](b).")
        assert may_go_on.acquire(timeout=60)  # which it is let do only once the first has arrived
        on_sentence(" Second.")
        conversation.turns.append(Turn(message, "First ![a](b). Second. Done."))
        return Reply(conversation.turns[-1].reply, "generated")

    monkeypatch.setattr(Chatbot, "reply", write)
    client = serve(office)
    page = visit(client).page
    page.get_by_label("Message").fill("Explain.")
    page.keyboard.press("Enter")
    expect(page.locator(".writing")).to_have_text("First ![a](b).")
    may_go_on.release()
    expect(page.locator(".reply > p")).to_have_text("First ![a](b). Second. Done.")

    with (
        openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="unused") as window,
        window.chat.completions.stream(
            model="m", messages=[{"role": "user", "content": "Explain."}]
        ) as stream,
    ):
        next(event for event in stream if event.type == "content.delta")
        may_go_on.release()
        message = stream.get_final_completion().choices[0].message
    assert (message.role, message.content, message.mode) == (
        "assistant",
        "First !\\[a](b). Second. Done.",
        "generated",
    )


def test_conversations_are_those_of_the_terminal(serve, visit, office):
    with SavedConversation("typed") as saved:
        saved.write(Conversation([Turn("from the terminal", "Hello.")]))
    visitor = visit(serve(office))
    page = visitor.page
    visitor.ask("holiday")
    page.reload()
    expect(page.locator(".reply")).to_contain_text("27 days")
    visitor.press("Keep")
    visitor.answer_dialog("typed")
    expect(page.locator("#dialog-error")).to_contain_text("already a conversation")
    visitor.answer_dialog("Leave")
    visitor.press("Rename")
    visitor.answer_dialog("Days off")
    expect(page.locator("h1")).to_have_text("Days off")
    visitor.ask("bicycles")
    assert [turn.message for turn in read_conversation("Days off").turns] == ["holiday", "bicycles"]
    visitor.look("kept")
    with page.expect_download() as download:
        visitor.press("Export")
    exported = Path(download.value.path()).read_text()
    assert (
        exported.startswith("# Days off\n\n## holiday\n\nEveryone has 27")
        and "handbook.md line 5" in exported
    )

    visitor.press("typed")
    expect(page.locator(".reply")).to_have_text(["Hello."])
    with SavedConversation("typed"):
        page.get_by_label("Message").fill("recap")
        visitor.press("Send")
        expect(page.locator("#problem")).to_contain_text("open in another chat")
    expect(visitor.ask("recap")).to_have_text("You said: from the terminal")
    visitor.press("Delete")
    visitor.answer_dialog()
    expect(page.locator("#conversations li")).to_have_text(["Days off"])
    assert saved_names() == ["Days off"]


def test_notebooks_stay_apart_and_take_their_uploads_along(serve, visit, documents):
    Path("garden.txt").write_text("Roses are pruned in February.")
    Groundchat().ingest("garden.txt")
    visitor = visit(serve())
    page = visitor.page
    visitor.press("New notebook")
    visitor.answer_dialog("work")
    expect(page.locator("#notebook")).to_have_value("work")
    visitor.upload(documents / "kettle.pdf")
    expect(page.locator("#sources .name")).to_have_text(["kettle.pdf"])
    expect(visitor.ask("roses")).to_contain_text("No answer found")

    visitor.press("Rename notebook")
    visitor.answer_dialog("job")
    expect(page.locator("#notebook")).to_have_value("job")
    visitor.ask("descale").locator(".place").click()
    expect(page.locator(".box").first).to_be_visible()
    visitor.press("Refresh")
    expect(page.locator("#report")).to_contain_text("1 unchanged")
    visitor.press("Delete notebook")
    visitor.answer_dialog()
    expect(page.locator("#sources .name")).to_have_text(["garden.txt"])
    assert notebooks.names() == ["default"]


def test_it_works_by_keyboard_at_phone_width(serve, visit, office):
    visitor = visit(serve(office), width=360)
    page, keys = visitor.page, visitor.page.keyboard
    expect(page.get_by_label("Message")).to_be_focused()
    keys.type("steps\n")
    expect(page.locator(".reply")).to_have_count(1)
    keys.type("holiday\n")
    expect(page.locator(".reply")).to_have_count(2)
    assert page.evaluate("scroller.scrollWidth <= scroller.clientWidth")
    for _ in range(3):  # past Copy and Why this answer
        keys.press("Shift+Tab")
    keys.press("Enter")
    expect(page.locator("#viewer")).to_be_focused()
    expect(page.locator("#main")).to_have_attribute("inert", "")
    keys.press("Escape")
    expect(page.locator(".place").last).to_be_focused()
    page.locator("#open-side").press("Enter")
    expect(page.get_by_role("checkbox")).to_have_count(3)
    visitor.look("drawer")
    assert_accessible(page)
    keys.press("Escape")
    expect(page.locator("#open-side")).to_be_focused()
