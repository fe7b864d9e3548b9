"""What a running chat holds: its documents, its models and its conversation. It prints no replies."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from knowledge import KnowledgeBase, UserError, default_directory
from knowledge.paths import canonical, is_within
from pipeline import loading
from pipeline.apps.knowledge_choice import choose_knowledge
from pipeline.apps.saved_conversations import SavedConversation
from pipeline.apps.terminal.library import require_passages, run_ingest
from pipeline.apps.terminal.output import explain
from pipeline.conversation import Conversation, Reply
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.chatbot import Chatbot


class ModelsUnavailable(UserError):
    """No message can be answered, so the chat ends."""


class ChatState:
    def __init__(self, directory: Path | None, settings: Settings) -> None:
        self.conversation = Conversation()
        self.saved: SavedConversation | None = None
        self.last_reply: Reply | None = None
        self.knowledge_base: KnowledgeBase | None = None
        self.settings = settings
        self._directory = directory
        self._loading: Future[Chatbot] | None = None

    @property
    def name(self) -> str | None:
        return self.saved.name if self.saved else None

    def open_knowledge(self) -> None:
        self.knowledge_base = choose_knowledge(self._directory, self.settings)

    def add(self, sources: list[str], *, alone: bool = False) -> int:
        """Ingest sources and talk about them too, or about them `alone`. Returns ingest's exit status."""
        if not self.settings.use_knowledge:
            raise UserError("With --no-knowledge, documents would go unused; start again without it.")
        directory = self._directory or default_directory()
        status = run_ingest(sources, directory, summary_to_stderr=True)
        base = KnowledgeBase(directory)
        held = [source.path for source in base.sources() if source.passage_count]
        added = [root for root in map(canonical, sources) if any(is_within(path, root) for path in held)]
        if not added:
            raise UserError(f"Found no text to talk about in {', '.join(sources)}.")
        self.knowledge_base = base
        filters = self.settings.filters
        if alone or filters.sources:
            widened = replace(filters, sources=(*filters.sources, *added))
            self.settings = replace(self.settings, filters=widened)
            self._loading = None  # a chatbot's filters are fixed
        return status

    def start_loading(self) -> "Future[Chatbot]":
        """Load the models while the user types. The first time, do it at once, so that progress shows."""
        if self._loading is None and loading.is_ready(self.settings):
            loader = ThreadPoolExecutor(1)
            self._loading = loader.submit(self._load)
            loader.shutdown(wait=False)
        elif self._loading is None:
            loaded: Future[Chatbot] = Future()
            loaded.set_result(self._load())
            self._loading = loaded
        return self._loading

    def reply(self, message: str) -> Reply:
        require_passages(self.knowledge_base)
        chatbot = self.start_loading().result()
        chatbot.knowledge_base = self.knowledge_base
        self.last_reply = chatbot.reply(self.conversation, message)
        return self.last_reply

    def save(self) -> None:
        if self.saved:
            self.saved.write(self.conversation)

    def save_as(self, name: str) -> None:
        if self.name != name:
            self._hold(SavedConversation(name, must_be_new=True))
        self.save()

    def resume(self, name: str) -> None:
        """Continue the conversation of this name, or begin it."""
        if self.name != name:
            saved = SavedConversation(name)
            self.conversation, self.last_reply = saved.opened_with, None
            self._hold(saved)

    def reset(self) -> None:
        """Begin a nameless conversation. A saved one stays as it is."""
        self.conversation, self.last_reply = Conversation(), None
        self._hold(None)

    def close(self) -> None:
        self._hold(None)

    def _load(self) -> "Chatbot":
        try:
            return loading.load_chatbot(self.knowledge_base, self.settings)
        except Exception as error:
            raise ModelsUnavailable(explain(error)) from error

    def _hold(self, saved: SavedConversation | None) -> None:
        if self.saved:
            self.saved.close()
        self.saved = saved
