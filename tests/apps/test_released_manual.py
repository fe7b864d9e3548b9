"""Every Python example in the manual of release 0.1.0, word for word. Programs like them must still run."""

import re
from pathlib import Path

import pytest

from knowledge import default_directory, ingest

FIRST_STEPS = """
from pipeline import Groundchat

groundchat = Groundchat("my-kb")
groundchat.ingest("notes/", "handbook.pdf")
hits = groundchat.search("lighthouse")
chat = groundchat.chat()
reply = chat.send("When did the lighthouse open?")
"""
SETTINGS = """
from pipeline import Filters, Groundchat, Settings

settings = Settings(generator="google/flan-t5-base", filters=Filters(since="2026-01-01"))
groundchat = Groundchat(settings=settings)
"""
SWAPPING_A_STAGE = """
from dataclasses import replace

from pipeline.stages.generator import Draft


class AnswerOnly:
    def generate(self, reading, evidence):
        return Draft(evidence.answer or evidence.text)


groundchat.chatbot = replace(groundchat.chatbot, generator=AnswerOnly())
"""
KNOWLEDGE_BASE = """
import knowledge

report = knowledge.ingest(["handbook"], "kb")
with knowledge.KnowledgeBase("kb") as base:
    for hit in base.search("bridge repairs", 3, knowledge.Filters(since="2026")):
        print(hit.passage.source, hit.passage.location, hit.passage.text)
"""
ATTENTION = """
import torch
from pipeline.models.attention import AdditiveAttention, Encoded

attention = AdditiveAttention(query_width=64, source_width=128, hidden_width=32)
memory = attention.memorise(Encoded(torch.randn(2, 9, 128), torch.ones(2, 9, dtype=torch.bool)))
context = attention(torch.randn(2, 64), memory)  # (2, 128)
"""
OPENAI_CLIENT = """
from openai import OpenAI

client = OpenAI(base_url="http://127.0.0.1:8000/v1", api_key="unused")
messages = [{"role": "user", "content": "When does the bridge reopen?"}]
message = client.chat.completions.create(model="groundchat", messages=messages).choices[0].message
print(message.content, message.citations)
"""

# PDF readers rebuild the missing table of offsets.
HANDBOOK = b"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 65>> stream
BT /F1 12 Tf 72 600 Td (The lighthouse opened in 1832.) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF"""


def run(example, **names):
    exec(example, names)
    return names


@pytest.mark.real_weights
def test_first_steps_and_swapping_a_stage(groundchat):
    Path("notes").mkdir()
    Path("notes/ferry.txt").write_text("The ferry leaves at noon.")
    Path("handbook.pdf").write_bytes(HANDBOOK)
    names = run(FIRST_STEPS)
    assert names["hits"][0].passage.source == "handbook.pdf" and "1832" in names["reply"].text
    swapped = run(SWAPPING_A_STAGE, groundchat=names["groundchat"])
    assert isinstance(names["groundchat"].chatbot.generator, swapped["AnswerOnly"])
    assert "1832" in names["groundchat"].ask("When did the lighthouse open?").text


def test_settings():
    assert run(SETTINGS)["groundchat"].settings.filters.since == "2026-01-01"


def test_knowledge_base(groundchat, capsys):
    Path("handbook").mkdir()
    Path("handbook/news.jsonl").write_text('{"date": "2026-11-03", "text": "Bridge repairs begin."}')
    run(KNOWLEDGE_BASE)
    assert capsys.readouterr().out == "handbook/news.jsonl line 1 Bridge repairs begin.\n"


def test_attention():
    assert run(ATTENTION)["context"].shape == (2, 128)


def test_openai_client(groundchat):
    Path("news.txt").write_text("The bridge will reopen in March.")
    ingest(["news.txt"], default_directory())
    with groundchat.start("serve", "--port", "0") as server:
        try:
            said = next(line for line in server.stderr if "http://127.0.0.1:" in line)
            address = re.search(r"127\.0\.0\.1:\d+", said)[0]  # in place of a port that may be someone else's
            message = run(OPENAI_CLIENT.replace("127.0.0.1:8000", address))["message"]
        finally:
            server.terminate()
    assert "March" in message.content and message.citations[0]["source"] == "news.txt"
