"""What a running chat holds: its documents and its conversation. It prints no replies."""

from contextlib import ExitStack
from dataclasses import replace

from knowledge import Filters, UserError
from knowledge.paths import canonical, is_within, without_credentials
from pipeline.api import Groundchat
from pipeline.apps.output import explain
from pipeline.apps.saved_conversations import SavedConversation, remove_abandoned_drafts
from pipeline.apps.side_knowledge import open_demo, open_scratch, remove_abandoned_scratch
from pipeline.apps.terminal.library import progress_bar, require_passages, run_ingest
from pipeline.conversation import Conversation, OnSentence, Reply


class ModelsUnavailable(UserError):
    """No message can be answered, so the chat ends."""


class ChatState:
    def __init__(self, own: Groundchat) -> None:
        self.conversation = Conversation()
        self.saved: SavedConversation | None = None
        self.last_reply: Reply | None = None
        self.groundchat = own  # what the talk is about: this, the demo, or a scratch knowledge base
        self.filters: Filters = own.settings.filters
        self.is_demo = False
        self._own = own
        self._opened = ExitStack()
        remove_abandoned_drafts()
        remove_abandoned_scratch()

    @property
    def name(self) -> str | None:
        return self.saved.name if self.saved else None

    def use_demo(self) -> None:
        self.groundchat = self._opened.enter_context(open_demo(self._own))
        self.is_demo = True

    def talk_about(self, sources: list[str], *, keep: bool) -> int:
        """Talk about these alone. Unless told to `keep` them, the user's knowledge base never sees them."""
        if not keep:
            self.groundchat = self._opened.enter_context(open_scratch(self._own))
        status, added = self._ingest(self.groundchat, sources)
        self._include(added)
        return status

    def add(self, sources: list[str]) -> None:
        """Add sources to the user's knowledge base, and talk about them too."""
        _, added = self._ingest(self._own, sources)
        if self.is_demo:
            self.groundchat, self.is_demo = self._own, False
        elif self.groundchat is not self._own:
            with progress_bar() as progress:
                self.groundchat.ingest(*sources, progress=progress)
        if self.filters.sources:
            self._include(added)

    def start_loading(self) -> None:
        """Load the models while the user types. The first time, wait for them, so that progress shows."""
        if self.groundchat.loads_quickly:
            self.groundchat.warm_up()
        else:
            self._wait_for_models()

    def reply(self, message: str, on_sentence: OnSentence | None = None) -> Reply:
        require_passages(self.groundchat)
        self._wait_for_models()
        self.last_reply = self.groundchat.chat(self.conversation).send(
            message, None, self.filters, on_sentence
        )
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
        self._opened.close()

    def _ingest(self, target: Groundchat, sources: list[str]) -> tuple[int, list[str]]:
        """Ingest's exit status, and those of the sources that hold any text."""
        if not target.settings.use_knowledge:
            raise UserError("With --no-knowledge, documents would go unused; start again without it.")
        holder = "The knowledge base" if target is self._own else "This chat"
        status = run_ingest(target, sources, summary_to_stderr=True, holder=holder)
        held = [source.path for source in target.sources() if source.passage_count]
        roots = (without_credentials(canonical(source)) for source in sources)
        added = [root for root in roots if any(is_within(path, root) for path in held)]
        if not added:
            raise UserError(f"Found no text to talk about in {', '.join(map(without_credentials, sources))}.")
        return status, added

    def _include(self, sources: list[str]) -> None:
        self.filters = replace(self.filters, sources=tuple(dict.fromkeys((*self.filters.sources, *sources))))

    def _wait_for_models(self) -> None:
        try:
            self.groundchat.warm_up().result()
        except Exception as error:
            raise ModelsUnavailable(explain(error)) from error

    def _hold(self, saved: SavedConversation | None) -> None:
        if self.saved:
            self.saved.close()
        self.saved = saved
