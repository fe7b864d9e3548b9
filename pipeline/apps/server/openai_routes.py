"""The turn behind OpenAI's chat API. No conversation is kept: each request brings its own."""

import anyio
from fastapi import APIRouter, Request, Response

from pipeline.api import Groundchat
from pipeline.apps.server.bodies import json_response, read_json
from pipeline.apps.server.chat_completions import MODEL_NAME, completion, completion_events, parse_request
from pipeline.apps.server.chores import chore_reply
from pipeline.apps.server.failures import reported_failure


def openai_routes(groundchat: Groundchat, turns: anyio.CapacityLimiter) -> APIRouter:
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
        return await anyio.to_thread.run_sync(_answer, groundchat, await read_json(request), limiter=turns)

    return routes


def _answer(groundchat: Groundchat, body: bytes) -> Response:
    request = parse_request(body)
    reply = chore_reply([(each.role, each.text) for each in request.spoken])
    if reply is None:
        conversation, message = request.transcript()
        with reported_failure():
            reply = groundchat.chat(conversation).send(message)
    if request.stream:
        return Response("".join(completion_events(request, reply)), media_type="text/event-stream")
    return json_response(completion(request, reply))
