"""groundchat from Python, and the one door for every app. Models load at the first message."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import knowledge
from knowledge import Filters, Hit, IngestReport, KnowledgeBase, Progress, SourceSummary, UserError
from pipeline import notebooks
from pipeline.conversation import Conversation, OnSentence, Reply
from pipeline.filters import parse_filters
from pipeline.runtime.progress import Activity, activities, in_background
from pipeline.settings import Settings

if TYPE_CHECKING:
    from pipeline.chatbot import Chatbot

AnyFilters = Filters | Mapping[str, Any] | None


class ModelStatus(NamedTuple):
    state: Literal["not loaded", "loading", "ready", "failed"]
    activities: tuple[Activity, ...] = ()  # a first run's downloads and exports
    error: Exception | None = None


class Groundchat:
    """A knowledge base and the models that talk about it. Threads may share one.

    Without a `directory` or `notebook`, this is the knowledge base that the commands use by default.
    """

    def __init__(
        self,
        directory: str | Path | None = None,
        settings: Settings | None = None,
        *,
        notebook: str | None = None,
    ) -> None:
        if directory and notebook is not None:
            raise UserError("Name either a knowledge base's folder or a notebook, not both.")
        folder = directory or notebooks.directory(notebooks.DEFAULT if notebook is None else notebook)
        self.directory = Path(folder).expanduser().absolute()
        self.settings = settings or Settings()
        self._knowledge_base: KnowledgeBase | None = None
        self._chatbot: Chatbot | None = None
        self._models_of = self
        self._warming: Future[Chatbot] | None = None
        self._lock, self._loading = threading.Lock(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._knowledge_base is not None:
            self._knowledge_base.close()

    def open(self, directory: str | Path | None = None, *, notebook: str | None = None) -> "Groundchat":
        """Another knowledge base, with the same settings and the same copy of the models."""
        other = Groundchat(directory, self.settings, notebook=notebook)
        other._models_of = self._models_of
        return other

    @property
    def notebook(self) -> str | None:
        """None for a folder that is no notebook."""
        return notebooks.name_of(self.directory)

    @property
    def knowledge_base(self) -> KnowledgeBase:
        """Opened at first use, so that `ingest` can mend one that is too damaged to open."""
        with self._lock:
            if self._knowledge_base is None:
                self._knowledge_base = KnowledgeBase(self.directory)
            return self._knowledge_base

    def ingest(
        self,
        *sources: str | Path,
        text_field: str | None = None,
        encoding: str | None = None,
        date_order: str | None = None,
        follow_links: bool | None = None,
        progress: Callable[[Progress], None] | None = None,
    ) -> IngestReport:
        """Add files, folders or URLs, or bring them up to date. The report lists what couldn't be read."""
        return knowledge.ingest(
            sources,
            self.directory,
            text_field=text_field,
            encoding=encoding,
            date_order=date_order,
            follow_links=follow_links,
            progress=progress,
        )

    def refresh(self, *, progress: Callable[[Progress], None] | None = None) -> IngestReport:
        """Ingest again everything that was ingested before."""
        return knowledge.refresh(self.directory, progress=progress)

    def remove(self, *sources: str | Path) -> IngestReport:
        """Forget sources. The files themselves stay."""
        return knowledge.remove(sources, self.directory)

    def sources(self) -> list[SourceSummary]:
        """Every ingested file and URL, including those that could not be read."""
        return self.knowledge_base.sources()

    def search(self, query: str, k: int = 5, filters: AnyFilters = None) -> list[Hit]:
        """The passages that match best, best first."""
        return self.knowledge_base.search(query, k, self.filters_for(filters))

    def filters_for(self, filters: AnyFilters) -> Filters:
        """`Filters` replace those of the settings. A mapping replaces only the keys that it has."""
        if filters is None:
            return self.settings.filters
        return filters if isinstance(filters, Filters) else parse_filters(filters, self.settings.filters)

    def chat(self, conversation: Conversation | None = None) -> "Chat":
        """A new conversation, or one to continue. It costs nothing, since all of them share the models."""
        return Chat(self, conversation or Conversation())

    def ask(self, message: str, knowledge: Sequence[str] | None = None, filters: AnyFilters = None) -> Reply:
        """Answer a message that has no conversation before it."""
        return self.chat().send(message, knowledge, filters)

    @property
    def chatbot(self) -> "Chatbot":
        """The stages of a turn. Assign a `dataclasses.replace` of it to swap one."""
        from pipeline import loading

        with self._loading:  # threads that ask together wait for one copy
            if self._chatbot is None and self._models_of is self:
                self._chatbot = loading.load_chatbot(self.knowledge_base, self.settings)
            elif self._chatbot is None:
                self._chatbot = loading.with_knowledge(self._models_of.chatbot, self.knowledge_base)
            return self._chatbot

    @chatbot.setter
    def chatbot(self, chatbot: "Chatbot") -> None:
        self._chatbot = chatbot

    def warm_up(self) -> "Future[Chatbot]":
        """Start loading the models in the background. After a failure, this tries again."""
        owner = self._models_of
        with owner._lock:
            if owner._warming is None or (owner._warming.done() and owner._warming.exception()):
                owner._warming = in_background(lambda: owner.chatbot, abandon_at_exit=not self.loads_quickly)
            return owner._warming

    @property
    def loads_quickly(self) -> bool:
        """Whether the models are sure to load with no download and no export."""
        from pipeline import loading

        return self._models_of._chatbot is not None or loading.is_ready(self.settings)

    @property
    def model_status(self) -> ModelStatus:
        owner = self._models_of
        if owner._chatbot is not None:
            return ModelStatus("ready")
        warming = owner._warming
        if owner._loading.locked() or (warming and not warming.done()):
            return ModelStatus("loading", activities())
        error = warming.exception() if warming else None
        return (
            ModelStatus("failed", error=error) if isinstance(error, Exception) else ModelStatus("not loaded")
        )


@dataclass
class Chat:
    """One conversation, for one thread at a time."""

    groundchat: Groundchat
    conversation: Conversation = field(default_factory=Conversation)

    def send(
        self,
        message: str,
        knowledge: Sequence[str] | None = None,
        filters: AnyFilters = None,
        on_sentence: OnSentence | None = None,
    ) -> Reply:
        """Answer, and remember the turn. Texts given as `knowledge` replace the knowledge base for it.

        `on_sentence` hears a large model's sentences as they pass the verifier. Other replies come whole.
        """
        if not message.strip():
            raise UserError("The message is empty; send a question.")
        texts = [knowledge] if isinstance(knowledge, str) else knowledge
        chosen = self.groundchat.filters_for(filters)
        return self.groundchat.chatbot.reply(self.conversation, message, texts, chosen, on_sentence)
