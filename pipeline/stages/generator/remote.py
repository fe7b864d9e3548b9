"""The generate stage, served by an OpenAI-compatible server such as llama.cpp, Ollama or vLLM."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast
from urllib.parse import SplitResult, urlsplit

import openai

from knowledge.errors import UserError
from pipeline.runtime.addresses import is_loopback
from pipeline.stages.evidence import Evidence
from pipeline.stages.generator import Draft
from pipeline.stages.generator.prompted import instructions
from pipeline.stages.request import Request
from pipeline.stages.words import one_line

KEY_VARIABLE = "GROUNDCHAT_GENERATOR_KEY"
TIMEOUT_VARIABLE = "GROUNDCHAT_GENERATOR_TIMEOUT"
DEFAULT_TIMEOUT_SECONDS = 60
MAX_TOKENS = 256  # a sentence, and room for a little thinking before it
MODELS_LISTED = 8

_THINKING = re.compile(r"\s*<think>.*?(</think>|$)", re.DOTALL)
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}


class RemoteGenerator:
    """`url` is the API's base. Where the server has several models, `#NAME` at its end picks one."""

    def __init__(self, url: str) -> None:
        address = _parse(url)
        self._base = f"{address.scheme}://{address.netloc}{address.path.rstrip('/') or '/v1'}"
        self._key, self._timeout = _read_key(), _read_timeout()
        self._client = openai.OpenAI(
            base_url=self._base,
            api_key="set by _send_only_our_headers",
            timeout=self._timeout,
            max_retries=1,
            http_client=openai.DefaultHttpxClient(
                # The documents go to the named server alone: to no redirect, and from loopback to no proxy.
                follow_redirects=False,
                trust_env=not is_loopback(address.hostname or ""),
                event_hooks={"request": [self._send_only_our_headers]},
            ),
        )
        self._model = self._choose_model(address.fragment)

    def generate(self, request: Request, evidence: Evidence | None) -> Draft:
        with self._explained_errors():
            completion = self._client.chat.completions.create(
                model=self._model,
                messages=cast(Any, instructions(request, evidence)),
                temperature=0,
                max_tokens=MAX_TOKENS,
            )
            choice = completion.choices[0]
            text = _THINKING.sub("", choice.message.content or "", count=1)
        return Draft(one_line(text), complete=choice.finish_reason != "length")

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
            raise UserError(f"The generator at {self._base} {self._describe(error)}.") from None

    def _describe(self, error: Exception) -> str:
        if isinstance(error, openai.APITimeoutError):
            return f"didn't answer within {self._timeout:g} s; to wait longer, set {TIMEOUT_VARIABLE}"
        if isinstance(error, openai.APIConnectionError):
            return f"can't be reached ({self._quote(error.__cause__)}); start it, or check the address"
        if not isinstance(error, openai.APIStatusError):
            return "didn't answer as OpenAI's API does; check the address, which usually ends in /v1"
        if error.status_code in (401, 403):
            problem = "refused the key" if self._key else "wants a key"
            return f"{problem} (HTTP {error.status_code}); put its key in {KEY_VARIABLE}"
        complaint = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        fix = "check the address and the model's name" if error.status_code < 405 else "see its log"
        return f"failed with HTTP {error.status_code} ({self._quote(complaint)}); {fix}"

    def _quote(self, complaint: object) -> str:
        text = one_line(str(complaint or "no reason given"))
        return (text.replace(self._key, "[key]") if self._key else text)[:200]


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
