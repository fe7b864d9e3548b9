"""The understand stage: read a message against the conversation so far."""

from typing import Protocol

from pipeline.conversation import Conversation
from pipeline.stages.request import Request


class History(Protocol):
    def read(self, conversation: Conversation, message: str) -> Request: ...
