"""groundchat from Python: ingest, search and converse. Models load at the first message."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from knowledge import Filters, Hit, IngestReport, KnowledgeBase, UserError, default_directory, ingest, remove
from pipeline.conversation import Conversation, Reply
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.chatbot import Chatbot


class Groundchat:
    """A knowledge base and the models that talk about it. Threads may share one.

    Without a `directory`, this is the knowledge base that the commands use without `--kb`.
    """

    def __init__(self, directory: str | Path | None = None, settings: Settings | None = None) -> None:
        self.knowledge_base = KnowledgeBase(directory or default_directory())
        self.settings = settings or Settings()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.knowledge_base.close()

    def ingest(
        self,
        *sources: str | Path,
        text_field: str | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        follow_links: bool | None = None,
    ) -> IngestReport:
        """Add files, folders or URLs, or bring them up to date. The report lists what couldn't be read."""
        return ingest(
            sources,
            self.knowledge_base.directory,
            text_field=text_field,
            encoding=encoding,
            date_order=date_order,
            follow_links=follow_links,
        )

    def remove(self, *sources: str | Path) -> IngestReport:
        """Forget sources. The files themselves stay."""
        return remove(sources, self.knowledge_base.directory)

    def search(self, query: str, k: int = 5, filters: Filters | None = None) -> list[Hit]:
        """The passages that match best, best first. `filters` replace those of the settings."""
        return self.knowledge_base.search(query, k, filters or self.settings.filters)

    def chat(self) -> "Chat":
        """A new conversation. It costs nothing, since all of them share the models."""
        return Chat(self)

    def ask(
        self, message: str, knowledge: Sequence[str] | None = None, filters: Filters | None = None
    ) -> Reply:
        """Answer a message that has no conversation before it."""
        return self.chat().send(message, knowledge, filters)

    @cached_property
    def chatbot(self) -> "Chatbot":
        """The stages of a turn. Assign a `dataclasses.replace` of it to swap one."""
        from pipeline import loading

        return loading.load_chatbot(self.knowledge_base, self.settings)


@dataclass
class Chat:
    """One conversation, for one thread at a time."""

    groundchat: Groundchat
    conversation: Conversation = field(default_factory=Conversation)

    def send(
        self, message: str, knowledge: Sequence[str] | None = None, filters: Filters | None = None
    ) -> Reply:
        """Answer, and remember the turn. Texts given as `knowledge` replace the knowledge base for it."""
        if not message.strip():
            raise UserError("The message is empty; send a question.")
        texts = [knowledge] if isinstance(knowledge, str) else knowledge
        return self.groundchat.chatbot.reply(
            self.conversation, message, texts, filters or self.groundchat.settings.filters
        )
