"""What the page calls. These routes are the page's own, and may change with it."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import asdict
from typing import Annotated, Any

import anyio
import anyio.to_process
from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, NonNegativeInt
from starlette.exceptions import HTTPException

from knowledge import UserError
from pipeline.apps.output import explain, json_line, printable, printable_line, tell
from pipeline.apps.saved_conversations import saved_names
from pipeline.apps.server import pdf_pages
from pipeline.apps.server.bodies import chunks_of, error_record, json_response, parse, read_json
from pipeline.apps.server.library import MAX_UPLOAD_BYTES, without_folders
from pipeline.apps.server.replies import as_markdown, talk_record
from pipeline.apps.server.shelf import DEMO, Shelf
from pipeline.apps.server.talks import Talks
from pipeline.apps.server.turns import Turns
from pipeline.apps.server.viewer import PdfPlace, view_of
from pipeline.apps.side_knowledge import DEMO_QUESTIONS

_DRAWING_SECONDS = 20


class Fields(BaseModel):
    """All that the page ever sends as JSON."""

    name: str = ""
    url: str = ""
    message: str = ""
    sources: list[str] = []
    since: str = ""
    until: str = ""
    turns_shown: NonNegativeInt = 0


async def _fields(request: Request) -> Fields:
    return parse(Fields, await read_json(request))


Given = Annotated[Fields, Depends(_fields)]


def notebook_routes(shelf: Shelf) -> APIRouter:
    routes = APIRouter()

    @routes.get("/state")
    def state(notebook: str = "") -> Response:
        library, models = shelf.library(notebook), shelf.served.model_status
        progress = library.progress
        record = {
            "notebook": notebook or shelf.served_name,
            "notebooks": list(shelf.titles().items()),
            "is_confined": shelf.is_confined,
            "is_fixed": library.is_fixed,
            "documents": library.groundchat.knowledge_base.document_count,
            "changes": library.changes,
            "progress": progress and progress._asdict(),
            "questions": DEMO_QUESTIONS if notebook == DEMO else [],
            "max_upload_bytes": MAX_UPLOAD_BYTES,
            "is_verified": shelf.served.settings.use_knowledge and shelf.served.settings.verify,
            "models": {
                "state": models.state,
                "activities": [asdict(activity) for activity in models.activities],
                "error": models.error and without_folders(explain(models.error)),
            },
        }
        return json_response(record)

    @routes.post("/models")
    def load_models() -> None:
        shelf.served.warm_up()

    @routes.post("/notebooks")
    def create(given: Given) -> None:
        shelf.create(given.name)

    @routes.put("/notebooks")
    def rename(notebook: str, given: Given) -> None:
        shelf.rename(notebook, given.name)

    @routes.delete("/notebooks")
    def delete(notebook: str) -> None:
        shelf.delete(notebook)

    return routes


def source_routes(shelf: Shelf) -> APIRouter:
    routes = APIRouter()

    @routes.get("/sources")
    def listing(notebook: str = "", words: str = "", limit: int = 100) -> Response:
        return json_response(shelf.library(notebook).listing(words, limit))

    @routes.post("/sources")
    def add_url(given: Given, notebook: str = "") -> Response:
        return json_response(shelf.library(notebook).add_url(given.url.strip()))

    @routes.put("/sources")
    async def upload(request: Request, name: str, notebook: str = "") -> Response:
        size = request.headers.get("content-length", "")
        if not size.isdecimal() or "transfer-encoding" in request.headers:
            raise HTTPException(411, "An upload must state its size, in Content-Length.")
        library = await run_sync(shelf.library, notebook)
        with library.receiving(name, int(size)) as draft:
            async with await anyio.open_file(draft, "wb") as file:
                async for chunk in chunks_of(request):
                    await file.write(chunk)
            return json_response(await run_sync(library.add_upload, name, draft))

    @routes.post("/sources/refresh")
    def refresh(notebook: str = "") -> Response:
        return json_response(shelf.library(notebook).refresh())

    @routes.delete("/sources")
    def remove(given: Given, notebook: str = "") -> Response:
        return json_response(shelf.library(notebook).remove(given.sources))

    return routes


def talk_routes(shelf: Shelf, turns: Turns) -> APIRouter:
    routes, talks, drawing = APIRouter(), Talks(), anyio.CapacityLimiter(1)

    @routes.get("/conversations")
    def conversations() -> Response:
        return json_response({"names": [] if shelf.is_confined else saved_names()})

    @routes.post("/talks")
    def begin(given: Given) -> Response:
        if given.name:
            shelf.check_not_confined()
        return json_response(talk_record(talks.begin(given.name or None)))

    @routes.get("/talks/{talk_id}")
    def recall(talk_id: str) -> Response:
        return json_response(talk_record(talks[talk_id]))

    @routes.put("/talks/{talk_id}")
    def keep(talk_id: str, given: Given) -> None:
        shelf.check_not_confined()
        talks[talk_id].keep_as(given.name)

    @routes.delete("/talks/{talk_id}")
    def delete(talk_id: str) -> None:
        talks[talk_id].delete()

    @routes.get("/talks/{talk_id}/markdown")
    def export(talk_id: str) -> Response:
        return json_response({"markdown": as_markdown(talks[talk_id])})

    @routes.post("/talks/{talk_id}/turns")
    async def send(request: Request, talk_id: str, given: Given, notebook: str = "") -> Response:
        """Lines of JSON: any pieces of the reply, and then the turn or an error."""
        talk, message = talks[talk_id], printable_line(given.message)
        if not message:
            raise UserError("The message is empty; send a question.")
        library = await run_sync(shelf.library, notebook)
        filters = await run_sync(library.filters, given.sources, given.since, given.until)
        chat = library.groundchat.chat(await run_sync(talk.draft))

        async def records() -> AsyncIterator[dict[str, Any]]:
            try:
                async for outcome in turns.run(chat, message, filters):
                    if isinstance(outcome, str):
                        yield {"piece": printable(outcome)}
                    elif not await request.is_disconnected():  # after Stop, the turn never happened
                        await run_sync(talk.accept, chat.conversation, outcome)
                        yield talk_record(talk, min(given.turns_shown, len(talk.conversation.turns) - 1))
            except HTTPException as error:
                yield error_record(error.status_code, without_folders(error.detail))
            except (UserError, OSError) as error:
                yield error_record(500, without_folders(explain(error)))

        lines = (f"{json_line(record)}\n" async for record in records())
        return StreamingResponse(lines, media_type="application/x-ndjson")

    @routes.get("/talks/{talk_id}/turns/{turn}/places/{place}")
    async def show(
        talk_id: str, turn: int, place: int, notebook: str = "", page: int | None = None
    ) -> Response:
        view, pdf = await run_sync(
            lambda: view_of(shelf.library(notebook), talks[talk_id].reply(turn), place)
        )
        return json_response(view | (await draw(pdf, page) if pdf else {}))

    @routes.post("/viewer")
    async def prepare_to_draw() -> None:
        with contextlib.suppress(Exception):  # `draw` will report it
            await anyio.to_process.run_sync(pdf_pages.prepare, limiter=drawing)

    async def draw(pdf: PdfPlace, page: int | None) -> dict[str, Any]:
        try:
            with anyio.fail_after(_DRAWING_SECONDS):
                arguments = (pdf.path, pdf.page, pdf.quote, page)
                drawn = await anyio.to_process.run_sync(
                    pdf_pages.draw_page, *arguments, cancellable=True, limiter=drawing
                )
        except Exception as error:  # a PDF can crash or hang its renderer
            tell(f"error: drawing a page: {explain(error)}")
            return {"note": "The page could not be drawn, so this is its stored text."}
        return {"page": drawn}

    return routes
