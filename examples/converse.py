"""Ingest a document, search it and talk about it: `python examples/converse.py`."""

import tempfile
from pathlib import Path

from pipeline import Groundchat

NOTES = """# Port Ellen Lighthouse

Port Ellen Lighthouse opened in 1832. It is 17 metres tall. Visitors can climb it on Sundays.
"""

with tempfile.TemporaryDirectory() as folder, Groundchat(Path(folder, "knowledge")) as groundchat:
    notes = Path(folder, "lighthouse.md")
    notes.write_text(NOTES, encoding="utf-8")
    groundchat.ingest(notes)

    for hit in groundchat.search("lighthouse"):
        print(f"found: {hit.passage.title}, {hit.passage.location}")

    chat = groundchat.chat()
    for message in ("When did Port Ellen Lighthouse open?", "How tall is it?", "What do otters eat?"):
        reply = chat.send(message)
        print(f"\n> {message}\n{reply.text} ({reply.mode})")
        for citation in reply.citations:
            print(f'  "{citation.quote}" {citation.source}, {citation.location}')
