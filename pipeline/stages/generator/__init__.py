"""The generate stage: say the evidence as a reply to the message."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from knowledge.errors import UserError
from pipeline.stages.evidence import Evidence
from pipeline.stages.request import Request

Messages = list[dict[str, str]]

EARLIER_CHARACTERS = 400


@dataclass(frozen=True)
class Draft:
    """A reply that nobody may see before the verifier has."""

    text: str
    complete: bool = True  # False if a length limit cut it short


class Generator(Protocol):
    def generate(self, request: Request, evidence: Evidence | None) -> Draft: ...


class ContextOverflow(UserError):
    """The prompt is too long for the model."""


@runtime_checkable
class Writer(Protocol):
    """A generator that follows instructions, and so may read several passages and write several sentences."""

    def write(self, messages: Messages, hear: Callable[[str], None]) -> bool:
        """Hand the unchecked reply to `hear` as it grows. False if it was cut short."""


def earlier_messages(request: Request) -> Messages:
    return [
        {"role": role, "content": text[:EARLIER_CHARACTERS]}
        for turn in request.recent_turns
        if turn.message and turn.reply  # templates insist that the roles alternate
        for role, text in (("user", turn.message), ("assistant", turn.reply))
    ]
