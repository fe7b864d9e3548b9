"""Whole turns in 8 bits and in fp32, alone and in batches."""

from pathlib import Path

import pytest

from knowledge import KnowledgeBase, ingest
from pipeline.conversation import Conversation
from pipeline.loading import load_chatbot, with_knowledge
from pipeline.runtime.batching import map_in_threads
from pipeline.settings import Settings

pytestmark = pytest.mark.real_weights

DEMO = Path(__file__).parents[2] / "pipeline" / "apps" / "demo"
# No weights were trained on the demo. None marks what it doesn't tell.
ANSWERS = {
    "How many people live in Wrenmouth?": "8,400",
    "Where did Mara Voss go to university?": "Edinburgh",
    "What job did Tobias Quill have before painting?": "cook",
    "What is the lighthouse made of?": "granite",
    "When is the best time to spot otters?": "dawn",
    "How long is the trip to Skerrow?": "40 minutes",
    "Who runs the library?": "Priya Raman",
    "What day do they pick up recycling?": "Friday",
    "Where can I walk my dog in summer?": "Pebble Cove",
    "Why was the bridge closed?": "cracks",
    "Who lost the election for mayor?": "Colin Marsh",
    "What will the bakery buy with its prize?": "oven",
    "Who scored the winner in the cup final?": "Danny Ferreira",
    "How many houses did the storm flood?": "43",
    "Who found the Roman coins?": "Elsie Tran",
    "What is the new ferry called?": "Kittiwake",
    "Who designed the Harbour Road bridge?": None,
    "What is the library's phone number?": None,
    "How deep is the harbour?": None,
    "Who wrote Hamlet?": None,
}


def outcomes(replies):
    """How many replies are right, and how many wrong."""
    spoken = [
        (reply.text, answer)
        for reply, answer in zip(replies, ANSWERS.values(), strict=True)
        if reply.citations
    ]
    right = sum(answer is not None and answer in text for text, answer in spoken)
    return right, len(spoken) - right


def test_8_bits_are_as_often_right_as_fp32_and_batches_change_no_reply(
    default_chatbot, tmp_path, monkeypatch
):
    ingest([DEMO], tmp_path / "kb")
    knowledge_base = KnowledgeBase(tmp_path / "kb")

    def replies(chatbot, threads):
        return list(map_in_threads(lambda text: chatbot.reply(Conversation(), text), ANSWERS, threads))

    fast = replies(with_knowledge(default_chatbot, knowledge_base), 1)
    monkeypatch.setenv("GROUNDCHAT_RUNTIME", "torch")
    chatbot = load_chatbot(knowledge_base, Settings())
    reference, batched = replies(chatbot, 1), replies(chatbot, 8)
    assert outcomes(reference)[0] > len(ANSWERS) / 2
    assert outcomes(fast) == pytest.approx(outcomes(reference), abs=1)  # a sample this small shows no less
    assert [reply.text for reply in batched] == [reply.text for reply in reference]
