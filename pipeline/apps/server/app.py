"""The turn behind OpenAI's chat API. The server keeps no conversation: each request brings its own."""

import hmac
import os
import socket
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import anyio
import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from knowledge import UserError
from pipeline.api import Groundchat
from pipeline.apps.server.chat_completions import MODEL_NAME, completion, completion_events, parse_request
from pipeline.apps.terminal.library import check_filters, lacks_passages
from pipeline.apps.terminal.output import explain, json_line, tell
from pipeline.runtime.addresses import is_loopback

KEY_VARIABLE = "GROUNDCHAT_SERVE_KEY"
MAX_BODY_BYTES = 2**20
TURNS_AT_ONCE = 4  # the rest wait, which bounds the memory


def run_server(groundchat: Groundchat, *, host: str, port: int) -> None:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not key and not is_loopback(host):
        raise UserError(f"Other machines could read your documents at {host}; set a key in {KEY_VARIABLE}.")
    check_filters(groundchat)
    if lacks_passages(groundchat):
        tell("The knowledge base is empty. What you add with `groundchat ingest PATH` is served at once.")
    with _listen(host, port) as listener:  # before the models load, so that a taken port fails at once
        groundchat.warm_up().result()
        app = build_app(groundchat, key=key, local_only=is_loopback(host))
        tell(f"Serving at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/v1")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])


def build_app(groundchat: Groundchat, *, key: str = "", local_only: bool = True) -> FastAPI:
    async def admit(request: Request) -> None:
        # A web page can point a name of its own at 127.0.0.1, and would then be able to read the replies.
        if local_only and not _names_this_machine(request.headers.get("host", "")):
            raise HTTPException(403, "The Host header must name this machine, as 127.0.0.1 or localhost.")
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if key and not (scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), key.encode())):
            raise HTTPException(401, "The API key is missing or wrong.", {"WWW-Authenticate": "Bearer"})

    app = FastAPI(
        dependencies=[Depends(admit)],
        exception_handlers={HTTPException: _error_response},
        openapi_url=None,
        redirect_slashes=False,
    )
    turns = anyio.CapacityLimiter(TURNS_AT_ONCE)
    model = {"id": MODEL_NAME, "object": "model", "created": 0, "owned_by": MODEL_NAME}

    @app.get("/v1/models")
    async def list_models() -> Response:
        return _json_response({"object": "list", "data": [model]})

    @app.get(f"/v1/models/{MODEL_NAME}")
    async def describe_model() -> Response:
        return _json_response(model)

    @app.post("/v1/chat/completions")
    async def complete(request: Request) -> Response:
        return await anyio.to_thread.run_sync(_answer, groundchat, await _read_body(request), limiter=turns)

    return app


def _answer(groundchat: Groundchat, body: bytes) -> Response:
    try:
        request = parse_request(body)
        conversation, message = request.transcript()
    except UserError as error:
        raise HTTPException(400, str(error)) from error
    try:
        reply = groundchat.chat(conversation).send(message)
    except Exception as error:  # one turn's failure is that request's alone
        tell(f"error: {explain(error)}")
        if isinstance(error, UserError):
            raise HTTPException(503, str(error)) from error
        raise HTTPException(500, "The reply failed; the server's log says why.") from error
    if request.stream:
        return Response("".join(completion_events(reply)), media_type="text/event-stream")
    return _json_response(completion(reply))


async def _read_body(request: Request) -> bytes:
    # Any web page may post a form to this machine, but not JSON.
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    body = bytearray()
    try:
        async for chunk in request.stream():  # counted as it comes, since a length need not be declared
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise HTTPException(
                    413, f"The request is over {MAX_BODY_BYTES:,} bytes; send fewer messages."
                )
    except ClientDisconnect as error:
        raise HTTPException(400, "The request was cut short.") from error
    return bytes(body)


async def _error_response(request: Request, error: HTTPException) -> Response:
    status = error.status_code
    message = error.detail
    if status == 404:
        message = "Not found. This server has /v1/models and /v1/chat/completions."
    kind = "server_error" if status >= 500 else "invalid_request_error"
    details = {
        "message": message,
        "type": kind,
        "param": None,
        "code": "invalid_api_key" if status == 401 else None,
    }
    return _json_response({"error": details}, status, error.headers)


def _json_response(
    record: Mapping[str, Any], status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(json_line(record), status, headers, "application/json")


def _names_this_machine(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        reason = explain(error).partition(" (")[0]
        raise UserError(
            f"Can't listen on {host} port {port}: {reason}; choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, each reply's body waits for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
