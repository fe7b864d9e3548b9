import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from knowledge import KnowledgeBase, ingest
from pipeline.conversation import Conversation
from pipeline.loading import load_chatbot
from pipeline.settings import Settings
from pipeline.stages.retriever.bm25 import StoredRetriever


@pytest.fixture(scope="session")
def default_chatbot():
    return load_chatbot(None, Settings())


class Talk:
    """A conversation with the shipped models about some documents."""

    def __init__(self, chatbot, folder, documents):
        self.corpus, self.directory = folder / "corpus.jsonl", folder / "kb"
        self.write(documents)
        base = KnowledgeBase(self.directory)
        self.chatbot = replace(chatbot, knowledge_base=base, retriever=StoredRetriever(base))
        self.conversation = Conversation()

    def write(self, documents):
        records = [{"text": each} if isinstance(each, str) else each for each in documents]
        self.corpus.write_text("".join(json.dumps(record) + "\n" for record in records))
        ingest([self.corpus], self.directory)

    def __call__(self, message):
        return self.chatbot.reply(self.conversation, message)


@pytest.fixture
def talk_about(default_chatbot, tmp_path):
    return lambda *documents, **stages: Talk(replace(default_chatbot, **stages), tmp_path, documents)


@pytest.fixture
def command(default_chatbot, tmp_path):
    """The installed command, once the models are ready."""

    def run(*arguments, stdin=""):
        program = Path(sys.executable).with_name("groundchat")
        return subprocess.run(
            [program, *arguments], input=stdin, capture_output=True, text=True, cwd=tmp_path
        )

    return run
