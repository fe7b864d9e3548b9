"""What can be compared: any settings, and stages with a part taken out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from knowledge.errors import UserError
from pipeline import loading
from pipeline.chatbot import Chatbot
from pipeline.conversation import Conversation
from pipeline.settings import Settings
from pipeline.stages.evidence import Evidence, Span
from pipeline.stages.generator import Draft
from pipeline.stages.history import History
from pipeline.stages.request import Request
from pipeline.stages.verifier import Verdict

UNCHANGED = "default"
QUOTE = "quote"

_MODELS = ("generator", "selector", "history")
_SWITCHES = {"verify": "verify", "knowledge": "use_knowledge"}


@dataclass(frozen=True)
class LastMessageOnly:
    history: History

    def read(self, conversation: Conversation, message: str) -> Request:
        return self.history.read(Conversation(), message)


@dataclass(frozen=True)
class WholeHistory:
    """Search and selection get all that was said, newest first, since a model cuts its input at the end."""

    history: History

    def read(self, conversation: Conversation, message: str) -> Request:
        said = tuple(text for turn in conversation.turns[::-1] for text in (turn.reply, turn.message) if text)
        recalled = tuple((text, 1.0) for text in said)
        return replace(self.history.read(Conversation(), message), context_words=said, expansion=recalled)


class NoDraft:
    """As both generator and verifier, it makes every turn fall back on quoting its evidence."""

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        return Draft("")

    def verify(self, request: Request, evidence: Evidence, draft: Draft) -> Verdict:
        return Verdict(objection="this configuration only quotes")

    def supports(self, claim: str, spans: Sequence[Span]) -> tuple[Span, ...]:
        return ()

    def yes_or_no(self, request: Request, span: Span) -> str:
        return ""


_HISTORIES: dict[str | None, Callable[[History], History]] = {"last": LastMessageOnly, "whole": WholeHistory}


@dataclass(frozen=True)
class Configuration:
    name: str
    settings: Settings

    def load(self) -> Chatbot:
        """A chatbot without a knowledge base."""
        settings = self.settings
        stages: dict[str, Any] = {}
        if ablation := _HISTORIES.get(settings.history):
            settings = replace(settings, history=None)
        if settings.generator == QUOTE:
            stages["generator"] = stages["verifier"] = NoDraft()
            settings = replace(settings, generator=None, verify=False)
        chatbot = replace(loading.load_chatbot(None, settings), **stages)
        return replace(chatbot, history=ablation(chatbot.history)) if ablation else chatbot


def parse_configuration(text: str, base: Settings) -> Configuration:
    """`text` is "default", or changes to the base such as "history=last,verify=no"."""
    changes: dict[str, Any] = {}
    for change in [] if text == UNCHANGED else text.split(","):
        name, _, value = map(str.strip, change.partition("="))
        if name in _MODELS and value:
            changes[name] = value
        elif name in _SWITCHES and value in ("yes", "no"):
            changes[_SWITCHES[name]] = value == "yes"
        else:
            raise UserError(
                f'"{change}" is no setting; use {UNCHANGED}, generator=NAME|DIR|URL|{QUOTE}, '
                "selector=NAME|DIR, history=DIR|last|whole, verify=yes|no or knowledge=yes|no."
            )
    settings = replace(base, **changes)
    if settings.generator == QUOTE and not settings.use_knowledge:
        raise UserError(f"generator={QUOTE} has nothing to quote without knowledge.")
    return Configuration(text, settings)
