"""Who may use the server, and what a browser may do with its responses."""

import hmac
from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.runtime.addresses import is_loopback

PAGE_HEADER = "x-groundchat-page"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"  # so that no string can ever become markup
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Access:
    key: str = ""
    local_only: bool = True

    @property
    def is_shared(self) -> bool:
        """Whether requests may come from other machines. On loopback, a key suggests a proxy in front."""
        return bool(self.key) or not self.local_only

    async def check_host(self, request: Request) -> None:
        # A web page can point a name of its own at 127.0.0.1, and would then be able to read the replies.
        if self.local_only and not _names_this_machine(request.headers.get("host", "")):
            raise HTTPException(403, "The Host header must name this machine, as 127.0.0.1 or localhost.")

    async def check_key(self, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_right = scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), self.key.encode())
        if self.key and not is_right:
            raise HTTPException(401, "The API key is missing or wrong.", {"WWW-Authenticate": "Bearer"})


async def check_comes_from_page(request: Request) -> None:
    """A browser lets another site add a header only with leave from this server, which it never gives."""
    if (
        PAGE_HEADER not in request.headers
        or request.headers.get("sec-fetch-site", "same-origin") != "same-origin"
    ):
        raise HTTPException(403, "Only groundchat's own page may ask for this.")


class BrowserRules:
    """Adds the security headers to every response."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_rules(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        await self._app(scope, receive, send_with_rules)


def _names_this_machine(host_header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False
