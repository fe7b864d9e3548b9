"""JSON in and out, and errors in OpenAI's shape."""

import re
from collections.abc import AsyncIterator, Mapping
from typing import Any, TypeVar

from fastapi import Request, Response
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from knowledge import UserError
from pipeline.apps.output import json_line

MAX_BODY_BYTES = 2**20  # not counting attachments, which are dropped as they arrive
MAX_BYTES_WITH_ATTACHMENTS = 2**28

_ATTACHMENT = re.compile(rb'(;base64,|"data": ?"(?=[A-Za-z0-9+/=\\]*+(?:"|\Z)))(?:[A-Za-z0-9+/=]++|\\/)*+')
_LONGEST_OPENING = 16

Model = TypeVar("Model", bound=BaseModel)


async def chunks_of(request: Request) -> AsyncIterator[bytes]:
    try:
        async for chunk in request.stream():
            yield chunk
    except ClientDisconnect as error:
        raise HTTPException(400, "The request was cut short.") from error


async def read_json(request: Request) -> bytes:
    """The body, less the content of pictures and other files, which a chat window sends again each turn."""
    # Any web page may post a form to this machine, but not JSON.
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    body, received = bytearray(), 0
    async for chunk in chunks_of(request):  # counted as it comes, since a length need not be declared
        received += len(chunk)
        # An attachment that goes on in this chunk has left its opening at the end of the body.
        body[-_LONGEST_OPENING:] = _ATTACHMENT.sub(rb"\1", body[-_LONGEST_OPENING:] + chunk)
        for size, limit in ((len(body), MAX_BODY_BYTES), (received, MAX_BYTES_WITH_ATTACHMENTS)):
            if size > limit:
                raise HTTPException(413, f"The request is over {limit:,} bytes; send fewer messages.")
    return bytes(body)


def parse(model: type[Model], body: bytes) -> Model:
    try:
        return model.model_validate_json(body)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UserError(f"{'.'.join(map(str, problem['loc'])) or 'the body'}: {problem['msg']}") from error


def json_response(
    record: Mapping[str, Any], status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(json_line(record), status, headers, "application/json")


def error_record(status: int, message: str) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = "invalid_api_key" if status == 401 else None
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
