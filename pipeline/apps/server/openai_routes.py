"""The turn behind OpenAI's chat API. No conversation is kept: each request brings its own."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException

from pipeline.api import Groundchat
from pipeline.apps.server.bodies import error_record, json_response, read_json
from pipeline.apps.server.chat_completions import (
    MODEL_NAME,
    CompletionEvents,
    completion,
    event,
    parse_request,
)
from pipeline.apps.server.chores import chore_reply
from pipeline.apps.server.turns import Turns
from pipeline.conversation import Reply

_EVENTS = "text/event-stream"


def openai_routes(groundchat: Groundchat, turns: Turns) -> APIRouter:
    routes = APIRouter()
    model = {"id": MODEL_NAME, "object": "model", "created": 0, "owned_by": MODEL_NAME}

    @routes.get("/models")
    async def list_models() -> Response:
        return json_response({"object": "list", "data": [model]})

    @routes.get(f"/models/{MODEL_NAME}")
    async def describe_model() -> Response:
        return json_response(model)

    @routes.post("/chat/completions")
    async def complete(request: Request) -> Response:
        asked = parse_request(await read_json(request))
        first: str | Reply | None = chore_reply([(each.role, each.text) for each in asked.spoken])
        if first is None:
            conversation, message = asked.transcript()
            outcomes = turns.run(groundchat.chat(conversation), message, stream=bool(asked.stream))
            first = await anext(outcomes)  # before the headers, so that a failure can have its status
        events = CompletionEvents(asked)
        if isinstance(first, str):
            return StreamingResponse(_as_they_come(events, first, outcomes), media_type=_EVENTS)
        if asked.stream:
            return Response(events.ending(first), media_type=_EVENTS)
        return json_response(completion(asked, first))

    return routes


async def _as_they_come(
    events: CompletionEvents, first: str, outcomes: AsyncIterator[str | Reply]
) -> AsyncIterator[str]:
    yield events.piece(first)
    try:
        async for outcome in outcomes:
            yield events.piece(outcome) if isinstance(outcome, str) else events.ending(outcome)
    except HTTPException as error:
        yield event(error_record(error.status_code, error.detail))
