import contextlib
import time

from knowledge.storage.writer import writer_lock
from pipeline.api import Groundchat
from pipeline.apps import watching

FEED = "<rss><channel><item><guid>{0}</guid><description>{0} came.</description></item></channel></rss>"


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_folders_and_files_are_followed(office, documents, tmp_path):
    (documents / "early.txt").write_text("Walruses came before the watch began.")
    with contextlib.closing(watching.Watcher(office, print)):
        eventually(lambda: office.search("walruses"))
        with writer_lock(office.directory, 30):  # another writer only delays it
            (documents / "inner").mkdir()
            (documents / "inner" / "new.txt").write_text("Puffins nest here.")
            (documents / "handbook.md").unlink()
        eventually(lambda: office.search("puffins") and not office.search("holiday"))

        (single := tmp_path / "single.txt").write_text("Newts swim.")
        office.ingest(single)
        for animal in ("Toads", "Frogs"):  # saved as editors do
            (draft := tmp_path / "draft").write_text(f"{animal} swim.")
            draft.replace(single)
            eventually(lambda: office.search(animal))  # noqa: B023
        single.unlink()
        eventually(lambda: not office.search("frogs"))


def test_a_server_fetches_feeds_on_a_timer(serve, website, monkeypatch):
    monkeypatch.setattr(watching, "URL_SECONDS", 0.1)
    feed, groundchat = website.folder / "town.rss", Groundchat()
    feed.write_text(FEED.format("Jugglers"))
    client = serve(groundchat, watch=True)
    client.post("/api/sources", json={"url": f"{website.address}/town.rss"})
    feed.write_text(FEED.format("Acrobats"))
    eventually(lambda: feed.touch() or groundchat.search("acrobats"))
