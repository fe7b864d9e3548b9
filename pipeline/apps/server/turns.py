"""Running turns on threads, a few at once, and hearing their sentences as they are verified."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable

import anyio
from starlette.exceptions import HTTPException

from knowledge import Filters, UserError
from pipeline.api import Chat
from pipeline.apps.output import explain, tell
from pipeline.conversation import Reply

TURNS_AT_ONCE = 4  # the rest wait, which bounds the memory


class _Abandoned(BaseException):
    """Ends a turn whose listener has left, so that a large model stops writing."""


class Turns:
    def __init__(self) -> None:
        self._limiter = anyio.CapacityLimiter(TURNS_AT_ONCE)
        self._running: set[asyncio.Task[None]] = set()  # the event loop would not keep them alive

    async def run(
        self, chat: Chat, message: str, filters: Filters | None = None, *, stream: bool = True
    ) -> AsyncGenerator[str | Reply]:
        """The opening pieces of the reply's text, if a large model writes it, and then the reply."""
        loop, heard = asyncio.get_running_loop(), asyncio.Queue[str | Reply | Exception]()
        has_left = False

        def pass_on(piece: str) -> None:
            if has_left:
                raise _Abandoned
            if stream:
                loop.call_soon_threadsafe(heard.put_nowait, piece)

        async def take(turn: Callable[[], Reply]) -> None:
            try:
                with contextlib.suppress(_Abandoned):
                    heard.put_nowait(await anyio.to_thread.run_sync(turn, limiter=self._limiter))
            except Exception as error:  # one turn's failure is that request's alone
                tell(f"error: {explain(error)}")
                heard.put_nowait(error)

        self._running.add(task := loop.create_task(take(lambda: chat.send(message, None, filters, pass_on))))
        task.add_done_callback(self._running.discard)
        try:
            while isinstance(outcome := await heard.get(), str):
                yield outcome
        finally:
            has_left = True
        if isinstance(outcome, UserError):
            raise HTTPException(503, str(outcome)) from outcome
        if isinstance(outcome, Exception):
            raise HTTPException(500, "The reply failed; the server's log says why.") from outcome
        yield outcome
