"""Fetching pages and feeds, within limits of time and size."""

import codecs
import ipaddress
import re
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx

from knowledge import readers
from knowledge.errors import UserError
from knowledge.readers.decoding import known_encoding

MAX_DOWNLOAD_BYTES = 50_000_000
SILENCE_SECONDS = 15.0
TOTAL_SECONDS = 60.0

_OFFICE = "application/vnd.openxmlformats-officedocument"
_EXTENSIONS = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/json": ".json",
    "application/x-ndjson": ".jsonl",
    "text/csv": ".csv",
    "text/markdown": ".md",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
}
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_LOGIN_ADDRESS = re.compile(
    r"(?:^|[/.]|/wp-|service)(?:log[_-]?[io]n|sign[_-]?[io]n|sso|saml2?|oauth2?|authorize)(?:$|[/.;])",
    re.IGNORECASE,
)
_PASSWORD_FIELD = re.compile(rb"""<input\b[^<>]*\btype\s*=\s*["']?password""", re.IGNORECASE)
# Servers label feeds in many ways, so the first element decides.
_FEED_START = re.compile(rb"[^<]*(?:<[?!][^>]*>\s*)*<(?:rss|feed|rdf:RDF)\b")

_PUBLIC_ONLY = ContextVar("public_only", default=False)


@contextmanager
def public_addresses_only() -> Iterator[None]:
    """For fetching on behalf of someone elsewhere, who must not reach this machine or its network."""
    token = _PUBLIC_ONLY.set(True)
    try:
        yield
    finally:
        _PUBLIC_ONLY.reset(token)


class Download(NamedTuple):
    path: Path  # named so as to tell its format
    charset: str | None  # as the server states it
    conditions: dict[str, str]  # the headers that ask for it again only if it has changed


def download(
    url: str, folder: Path, conditions: Mapping[str, str] | None = None, *, linked_from: str | None = None
) -> Download | None:
    """Save the URL in `folder`. None if it has not changed since the download that gave the `conditions`.

    A link found on a public site, `linked_from`, may not lead into the user's own network.
    """
    deadline = time.monotonic() + TOTAL_SECONDS
    public_only = linked_from is not None and not _is_private(urlsplit(linked_from).hostname or "")

    def check_host(request: httpx.Request) -> None:
        if _PUBLIC_ONLY.get():
            _keep_public(request, "leads to a private address, which a shared server does not fetch")
        elif public_only:
            _keep_public(request, "leads from a public site to a private address, so it was not fetched")

    try:
        with (
            httpx.Client(
                timeout=SILENCE_SECONDS,
                follow_redirects=True,
                max_redirects=10,
                headers={"User-Agent": "groundchat"},
                event_hooks={"request": [check_host]},
            ) as client,
            client.stream("GET", url, headers=conditions) as response,
        ):
            if conditions and response.status_code == httpx.codes.NOT_MODIFIED:
                return None
            content = _content(response, deadline)
    except httpx.TimeoutException:
        raise UserError(f"timed out after {SILENCE_SECONDS:g} seconds of silence; try again later") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError) as error:
        raise UserError(f"could not be fetched ({error}); check the address and the network") from None
    if _is_login_page(response, content):
        page = f"{response.url.host}{response.url.path}"
        raise UserError(
            f"leads to a login page ({page}); save the page from your browser, and ingest the file"
        )
    name = PurePosixPath(response.url.path)
    stem = re.sub(r"[^\w -]", "_", name.stem or response.url.host)[:60]
    path = folder / (stem + _extension(response, name, content))
    path.write_bytes(content)
    stated = {condition: response.headers.get(header, "") for header, condition in _CONDITIONS.items()}
    usable = {condition: value for condition, value in stated.items() if value and value.isascii()}
    # In browsers too, a byte order mark outranks the header.
    has_mark = content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return Download(path, None if has_mark else known_encoding(response.charset_encoding), usable)


def _keep_public(request: httpx.Request, refusal: str) -> None:
    """Check the name, and then the connection, since a name may resolve otherwise the second time."""
    is_direct = False  # rather than through a proxy, whose own address may well be private

    def check_peer(event: str, details: dict[str, Any]) -> None:
        nonlocal is_direct
        if event == "connection.connect_tcp.started":
            is_direct = details["host"] == request.url.raw_host.decode()
        elif event == "connection.connect_tcp.complete" and is_direct:
            stream = details["return_value"]
            if _is_private(stream.get_extra_info("server_addr")[0]):
                stream.close()
                raise UserError(refusal)

    if _is_private(request.url.host):
        raise UserError(refusal)
    request.extensions = {**request.extensions, "trace": check_peer}


def _is_login_page(response: httpx.Response, content: bytes) -> bool:
    """Whether a redirect led to a page named as a login, or a temporary one to a password field."""
    if not response.history:
        return False
    asked, given = (f"{url.host}{url.path}".rstrip("/") for url in (response.history[0].url, response.url))
    if asked == given or _LOGIN_ADDRESS.search(asked):
        return False
    is_temporary = any(step.status_code not in (301, 308) for step in response.history)
    return bool(_LOGIN_ADDRESS.search(given) or (is_temporary and _PASSWORD_FIELD.search(content)))


def _content(response: httpx.Response, deadline: float) -> bytes:
    if not response.is_success:
        raise UserError(
            f"the server answered {response.status_code} {response.reason_phrase}; check the address"
        )
    too_large = UserError(
        f"is over the limit of {MAX_DOWNLOAD_BYTES / 1e6:g} MB for a URL; download it first"
    )
    stated = response.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > MAX_DOWNLOAD_BYTES:
        raise too_large
    content = bytearray()
    for chunk in response.iter_bytes():
        content += chunk
        if len(content) > MAX_DOWNLOAD_BYTES:
            raise too_large
        if time.monotonic() > deadline:
            raise UserError(f"timed out: it took over {TOTAL_SECONDS:g} seconds; download it first")
    if not content.strip():
        raise UserError(
            f"the server answered {response.status_code} {response.reason_phrase}, with nothing in it"
        )
    return bytes(content)


def _extension(response: httpx.Response, name: PurePosixPath, content: bytes) -> str:
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if _FEED_START.match(content[:2000]) or media_type.endswith(("rss+xml", "atom+xml")):
        return ".rss"
    if media_type in _EXTENSIONS:
        return _EXTENSIONS[media_type]
    if readers.is_supported(name.name):
        return name.suffix
    if media_type in ("text/plain", ""):
        return ".html" if content.lstrip().startswith(b"<") else ".txt"
    raise UserError(f"is {media_type}, which is not supported")


def _is_private(host: str) -> bool:
    try:
        return any(not ipaddress.ip_address(info[4][0]).is_global for info in socket.getaddrinfo(host, None))
    except (OSError, ValueError):
        return False  # only a proxy knows the name, or nobody does
