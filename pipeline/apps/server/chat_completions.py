"""OpenAI's chat completion format: requests to conversations, and replies to completions."""

import re
import time
import uuid
from typing import Any, Literal

from pydantic import BaseModel

from knowledge import UserError
from pipeline.apps.output import json_line, printable, printable_line
from pipeline.apps.server.bodies import parse
from pipeline.apps.terminal.display import source_label
from pipeline.conversation import Citation, Conversation, Reply, split_transcript

MODEL_NAME = "groundchat"
MOST_TURNS = 100  # each request brings its whole history, and every turn of it costs time

# Loose about white space, which chat windows trim and convert.
_SOURCE_LINES = re.compile(r"\nSources:\s*\n(?:- “[^\n]*\s*)+\Z")
_WORD_WITH_SPACE = re.compile(r"\S+\s*|\s+")


class Part(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: str
    content: str | list[Part] | None = None
    citations: list[Citation] | None = None
    tool_calls: Any = None
    function_call: Any = None

    @property
    def text(self) -> str:
        """Pictures and other parts without text are passed over."""
        content = self.content or ""
        return content if isinstance(content, str) else "\n".join(part.text for part in content)

    @property
    def is_about_tools(self) -> bool:
        return self.role in ("tool", "function") or bool(self.tool_calls or self.function_call)

    def to_json(self) -> dict[str, Any]:
        """As `split_transcript` wants it."""
        # Cleaned as chat cleans what is typed, so that a transcript gets the same reply in both.
        text = _without_sources(self.text) if self.role == "assistant" else printable_line(self.text)
        return {"role": self.role, "content": text, "citations": [c.to_json() for c in self.citations or ()]}


class StreamOptions(BaseModel):
    include_usage: bool | None = False


class CompletionRequest(BaseModel):
    """Other fields, such as `model` and `temperature`, are accepted and change nothing."""

    messages: list[Message]
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = 1

    @property
    def spoken(self) -> list[Message]:
        return [message for message in self.messages if not message.is_about_tools]

    def transcript(self) -> tuple[Conversation, str]:
        earlier, message = split_transcript(each.to_json() for each in self.spoken)
        if not message:
            raise UserError("the last message holds no text")
        return Conversation(earlier.turns[-MOST_TURNS:]), message


def parse_request(body: bytes) -> CompletionRequest:
    return parse(CompletionRequest, body)


def text_with_sources(reply: Reply) -> str:
    lines = [
        f"- “{printable_line(citation.quote)}” ({source_label(citation)})" for citation in reply.citations
    ]
    text = "\n".join([printable(reply.text), "", "Sources:", *lines]) if lines else printable(reply.text)
    return _without_pictures(text)


def _without_pictures(text: str) -> str:
    """A chat window would fetch a Markdown picture from wherever a document points it."""
    return text.replace("![", "!\\[")


def _without_sources(text: str) -> str:
    body, heading, lines = text.rpartition("\nSources:")
    return (body if _SOURCE_LINES.match(heading + lines) else text).strip()


def completion(request: CompletionRequest, reply: Reply) -> dict[str, Any]:
    message = {"role": "assistant", "content": text_with_sources(reply), **_grounding(reply)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return _envelope("chat.completion") | {"choices": [choice], "usage": _usage(request, reply)}


class CompletionEvents:
    """One streamed completion. Its text is verified by now, and is cut only at spaces."""

    def __init__(self, request: CompletionRequest) -> None:
        self._request = request
        self._wants_usage = bool(request.stream_options and request.stream_options.include_usage)
        self._envelope = _envelope("chat.completion.chunk") | ({"usage": None} if self._wants_usage else {})
        self._role = {"role": "assistant"}  # said once
        self._characters_sent = 0

    def piece(self, text: str) -> str:
        """The events for the next part of the reply's text."""
        return self._words(_without_pictures(printable(text)))

    def ending(self, reply: Reply) -> str:
        """The events for all that has not been sent."""
        events = [
            self._delta({"content": "", **_grounding(reply)}),
            self._words(text_with_sources(reply)[self._characters_sent :]),
            self._delta({}, "stop"),
        ]
        if self._wants_usage:
            events.append(event(self._envelope | {"choices": [], "usage": _usage(self._request, reply)}))
        return "".join([*events, "data: [DONE]\n\n"])

    def _words(self, text: str) -> str:
        self._characters_sent += len(text)
        return "".join(self._delta({"content": word}) for word in _WORD_WITH_SPACE.findall(text))

    def _delta(self, delta: dict[str, Any], finish_reason: str | None = None) -> str:
        choice = {"index": 0, "delta": self._role | delta, "finish_reason": finish_reason}
        self._role = {}
        return event(self._envelope | {"choices": [choice]})


def event(record: dict[str, Any]) -> str:
    return f"data: {json_line(record)}\n\n"


def _usage(request: CompletionRequest, reply: Reply) -> dict[str, int]:
    """In words, since the stages share no tokenizer."""
    read = sum(len(message.text.split()) for message in request.spoken)
    written = len(text_with_sources(reply).split())
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _grounding(reply: Reply) -> dict[str, Any]:
    return {name: value for name, value in reply.to_json().items() if name not in ("reply", "timings_ms")}


def _envelope(kind: str) -> dict[str, Any]:
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": kind,
        "created": int(time.time()),
        "model": MODEL_NAME,
    }
