"""A turn that fails costs its own request alone."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException

from knowledge import UserError
from pipeline.apps.terminal.output import explain, tell


@contextmanager
def reported_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        tell(f"error: {explain(error)}")
        if isinstance(error, UserError):
            raise HTTPException(503, str(error)) from error
        raise HTTPException(500, "The reply failed; the server's log says why.") from error
