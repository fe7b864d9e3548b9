"""The generate stage, served by an OpenAI-compatible server such as llama.cpp, Ollama or vLLM."""

import json
import math
import os
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import SplitResult, urlsplit

import openai

from knowledge.errors import UserError
from pipeline.runtime.addresses import is_loopback
from pipeline.runtime.disclosure import disclose
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import ContextOverflow, Draft, Messages
from pipeline.stages.generator.prompted import instructions
from pipeline.stages.generator.thinking import WithoutThinking
from pipeline.stages.request import Request
from pipeline.stages.words import one_line

KEY_VARIABLE = "GROUNDCHAT_GENERATOR_KEY"
TIMEOUT_VARIABLE = "GROUNDCHAT_GENERATOR_TIMEOUT"
DEFAULT_TIMEOUT_SECONDS = 60
MAX_TOKENS = 768
MAX_TOKENS_WITH_THINKING = 8192
RETRIES = 2  # the client waits as long as Retry-After says
MODELS_LISTED = 8

# Servers share no code for it. These are OpenAI's, vLLM's, llama.cpp's and others' words.
_OVERFLOW = re.compile(r"context[ _](length|size|window)|(prompt|input) is too long", re.IGNORECASE)
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


class RemoteGenerator:
    """`url` is the API's base. Where the server has several models, `#NAME` at its end picks one."""

    def __init__(self, url: str) -> None:
        address = _parse(url)
        self._base = f"{address.scheme}://{address.netloc}{address.path.rstrip('/') or '/v1'}"
        self._key, self._timeout = _read_key(), _read_timeout()
        self._refused: frozenset[str] = frozenset()  # parameters that this model doesn't take
        disclose(url)
        self._client = openai.OpenAI(
            base_url=self._base,
            api_key="set by _send_only_our_headers",
            timeout=self._timeout,
            max_retries=RETRIES,
            http_client=openai.DefaultHttpxClient(
                # The documents go to the named server alone: to no redirect, and from loopback to no proxy.
                follow_redirects=False,
                trust_env=not is_loopback(address.hostname or ""),
                event_hooks={"request": [self._send_only_our_headers]},
            ),
        )
        self._model = self._choose_model(address.fragment)

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        pieces: list[str] = []
        is_whole = self.write(instructions(request, evidence), pieces.append)
        return Draft(one_line("".join(pieces)), is_whole)

    def write(self, messages: Messages, hear: Callable[[str], None]) -> bool:
        # The larger limit comes second, since vLLM refuses one that the context can't hold.
        for limit in (MAX_TOKENS, MAX_TOKENS_WITH_THINKING):
            speak, ending = WithoutThinking(hear), None
            with closing(self._complete(messages, limit)) as pieces:
                for text, finish_reason in pieces:
                    speak(text)
                    ending = finish_reason or ending
            if speak.has_spoken or ending != "length":
                break
        return ending not in (None, "length", "content_filter")

    def _complete(self, messages: Messages, limit: int) -> Generator[tuple[str, str | None], None, None]:
        """Pieces of text, each with the reason for finishing, if any. Reasoning fields are passed over."""
        with self._explained_errors():
            answer = self._send(messages, limit)
            if isinstance(answer, openai.Stream):
                with answer:
                    if "event-stream" in answer.response.headers.get("content-type", ""):
                        for chunk in answer:
                            for choice in chunk.choices or ():
                                yield _text(getattr(choice.delta, "content", None)), choice.finish_reason
                        return
                    body = json.loads(answer.response.read())  # not every server streams when asked to
            else:
                body = answer.to_dict()
            whole = body["choices"][0]
            yield _text(whole["message"].get("content")), whole.get("finish_reason") or "stop"

    def _send(self, messages: Any, limit: int) -> Any:
        """Reasoning models refuse some parameters by name. Each is asked for once."""
        while True:
            wanted = {"max_tokens": limit, "temperature": 0, "stream": True}
            options: dict[str, Any] = {name: wanted[name] for name in wanted if name not in self._refused}
            if "max_tokens" in self._refused:
                options["max_completion_tokens"] = MAX_TOKENS_WITH_THINKING
            try:
                return self._client.chat.completions.create(model=self._model, messages=messages, **options)
            except openai.BadRequestError as error:
                named = {name for name in wanted if name in options and re.search(rf"\b{name}\b", str(error))}
                if not named or _OVERFLOW.search(str(error)):
                    raise
                self._refused |= named

    def _choose_model(self, named: str) -> str:
        """Asks even where a model is named, so that a wrong address or key fails before the first message."""
        with self._explained_errors():
            try:
                offered = [str(model.id) for model in self._client.models.list().data]
            except openai.NotFoundError:
                if named:  # not every server lists its models
                    return named
                raise
        if named or len(offered) == 1:
            return named or offered[0]
        raise UserError(
            f"The generator at {self._base} offers {', '.join(offered[:MODELS_LISTED]) or 'no model'}; "
            f"choose a model with --generator '{self._base}#NAME'."
        )

    def _send_only_our_headers(self, request: Any) -> None:
        """The client adds whatever OPENAI_* variables hold, and that is meant for OpenAI alone."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    @contextmanager
    def _explained_errors(self) -> Iterator[None]:
        try:
            yield
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError) as error:
            # Not chained, since a server may repeat the key in its complaint.
            kind = ContextOverflow if _overflows(error) else UserError
            raise kind(f"The generator at {self._base} {self._describe(error)}.") from None

    def _describe(self, error: Exception) -> str:
        if isinstance(error, openai.APITimeoutError):
            return f"didn't answer within {self._timeout:g} s; to wait longer, set {TIMEOUT_VARIABLE}"
        if isinstance(error, openai.APIConnectionError):
            return f"can't be reached ({self._quote(error.__cause__)}); start it, or check the address"
        if type(error) is openai.APIError:  # an error within a stream
            return f"broke off ({self._quote(error.message)}); see its log"
        if not isinstance(error, openai.APIStatusError):
            return "didn't answer as OpenAI's API does; check the address, which usually ends in /v1"
        if error.status_code in (401, 403):
            problem = "refused the key" if self._key else "wants a key"
            return f"{problem} (HTTP {error.status_code}); put its key in {KEY_VARIABLE}"
        complaint = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        fix = "check the address and the model's name" if error.status_code < 405 else "see its log"
        fix = "wait, or check your quota" if error.status_code == 429 else fix
        return f"failed with HTTP {error.status_code} ({self._quote(complaint)}); {fix}"

    def _quote(self, complaint: object) -> str:
        text = one_line(str(complaint or "no reason given"))
        return (text.replace(self._key, "[key]") if self._key else text)[:200]


def _text(content: object) -> str:
    return content if isinstance(content, str) else ""


def _overflows(error: Exception) -> bool:
    return isinstance(error, openai.APIError) and (
        getattr(error, "status_code", None) == 413 or bool(_OVERFLOW.search(f"{error} {error.body}"))
    )


def _parse(url: str) -> SplitResult:
    """No message repeats the URL, which may hold a secret."""
    try:
        address = urlsplit(url)
        is_whole = address.hostname and address.port != 0
    except ValueError:
        is_whole = False
    if not is_whole:
        raise UserError("The generator's URL is malformed; write it like http://127.0.0.1:8080/v1.")
    if "@" in address.netloc or address.query:
        raise UserError(f"The generator's URL can't hold a password or a query; put a key in {KEY_VARIABLE}.")
    return address


def _read_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):  # the HTTP library's own complaint would show it
        raise UserError(f"{KEY_VARIABLE} holds a line break or a character that isn't ASCII; set it again.")
    return key


def _read_timeout() -> float:
    asked = os.environ.get(TIMEOUT_VARIABLE) or DEFAULT_TIMEOUT_SECONDS
    try:
        if 0 < float(asked) < math.inf:
            return float(asked)
    except ValueError:
        pass
    raise UserError(f"{TIMEOUT_VARIABLE} is {asked!r}. Set it to a number of seconds, above 0.")
