"""One FastAPI app: the page at /, what it calls under /api, and OpenAI's chat API under /v1."""

import contextlib
import os
import socket
import threading
import webbrowser
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from knowledge import UserError
from pipeline.api import Groundchat
from pipeline.apps.output import explain, tell
from pipeline.apps.server.access import Access, BrowserRules, check_comes_from_page
from pipeline.apps.server.bodies import error_record, json_response
from pipeline.apps.server.library import without_folders
from pipeline.apps.server.openai_routes import openai_routes
from pipeline.apps.server.page_routes import notebook_routes, source_routes, talk_routes
from pipeline.apps.server.shelf import Shelf
from pipeline.apps.server.turns import Turns
from pipeline.apps.terminal.library import check_filters, lacks_passages
from pipeline.runtime.addresses import is_loopback

KEY_VARIABLE = "GROUNDCHAT_SERVE_KEY"

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def run_server(
    groundchat: Groundchat,
    *,
    host: str,
    port: int,
    was_named: bool = False,
    watch: bool = False,
    open_page: bool = False,
) -> None:
    """Serve until stopped. `was_named` says that the user chose the knowledge base."""
    access = Access(os.environ.get(KEY_VARIABLE, "").strip(), local_only=is_loopback(host))
    if not access.key and not access.local_only:
        raise UserError(f"Other machines could read your documents at {host}; set a key in {KEY_VARIABLE}.")
    check_filters(groundchat)
    if lacks_passages(groundchat):
        tell("The knowledge base is empty. Add to it on the page, or with `groundchat ingest PATH`.")
    with (
        _listen(host, port) as listener,  # before the models load, so that a taken port fails at once
        contextlib.closing(
            Shelf(groundchat, is_shared=access.is_shared, was_named=was_named, watch=watch)
        ) as shelf,
    ):
        config = uvicorn.Config(build_app(shelf, access), log_level="warning", ws="none")
        server, port = uvicorn.Server(config), listener.getsockname()[1]
        page = _address({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)

        def announce(loading: Future[Any]) -> None:
            if not (error := loading.exception()):
                tell(f"Serving at {_address(host, port)}v1")
            elif open_page and isinstance(error, Exception):  # the page says why, and offers to try again
                tell(f"error: {explain(error)}")
            else:
                server.should_exit = True

        tell(f"The page is at {page}")
        loading = groundchat.warm_up()  # meanwhile the page shows how far a download has come
        loading.add_done_callback(announce)
        if open_page:
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        server.run([listener])
        if loading.done() and not open_page:
            loading.result()


def build_app(shelf: Shelf, access: Access) -> FastAPI:
    app = FastAPI(
        dependencies=[Depends(access.check_host)],
        exception_handlers=dict.fromkeys(
            (HTTPException, RequestValidationError, UserError, OSError), _error_response
        ),
        openapi_url=None,
        redirect_slashes=False,
    )
    app.add_middleware(BrowserRules)
    turns, needs_key = Turns(), Depends(access.check_key)
    app.include_router(openai_routes(shelf.served, turns), prefix="/v1", dependencies=[needs_key])
    for routes in (notebook_routes(shelf), source_routes(shelf), talk_routes(shelf, turns)):
        app.include_router(routes, prefix="/api", dependencies=[Depends(check_comes_from_page), needs_key])

    # The only files that are ever served. They hold nothing of the user's, so they need no key.
    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES}

    @app.get("/static/{name}")
    async def static_file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name].read_bytes(), media_type=_MEDIA_TYPES[files[name].suffix])

    @app.get("/")
    async def page() -> Response:
        return await static_file("index.html")

    return app


async def _error_response(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        error = UserError(f"{problem['loc'][-1]}: {problem['msg']}")
    if not isinstance(error, HTTPException):
        error = HTTPException(400 if isinstance(error, UserError) else 500, without_folders(explain(error)))
    message = error.detail
    if error.status_code == 404:
        message = "Not found. This server has a page at /, /v1/models and /v1/chat/completions."
    return json_response(error_record(error.status_code, message), error.status_code, error.headers)


def _address(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/"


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
