"""What every request must pass: its Host and Origin, its credentials, and limits on size and rate."""

import time
from collections import Counter
from typing import NamedTuple
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...base import limits
from .access import LOOPBACK
from .frame import Site, Visit

STATIC = ("/style.css", "/prose.css", "/review.js", "/icon.svg")
OPEN_ROUTES = ("/health", "/sign-in", *STATIC)
PROGRAM_ROUTES = ("/api", "/mcp")
BASIC, BEARER = 'Basic realm="nexus-wiki"', 'Bearer realm="nexus-wiki"'
_PROTECTION = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "img-src 'self'; media-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}


class Refusal(NamedTuple):
    status: int
    code: str
    message: str


UNKNOWN_NAME = Refusal(421, "invalid", "This server does not answer to that name. Start it with --allow-host NAME.")
OTHER_SITE = Refusal(403, "invalid", "Requests from other sites are refused.")
TOO_MANY = Refusal(429, "unavailable", "Too many requests. Wait a second.")
TOO_LARGE = Refusal(413, "too_large", f"The request is over {limits.REQUEST_BYTES:,} bytes. Split it.")
NO_TOKEN = Refusal(401, "invalid", "Send the token as `Authorization: Bearer`.")


class Guard:
    """Lets a request through with its caller in `scope["caller"]`, or refuses it."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site, self._access = app, site, site.access
        self._second, self._requests = 0, Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        body: list[Message] = []

        async def replayed() -> Message:
            return body.pop(0) if body else await receive()

        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                message.setdefault("headers", [])
                headers = MutableHeaders(scope=message)
                for name, value in _PROTECTION.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._check_site(request) or self._check_rate(request) or self._identify(request)
        refusal = refusal or await _read_body(request, receive, body)
        answer = self._refuse(request, refusal) if refusal else self._app
        await answer(scope, replayed, protected)

    def _check_site(self, request: Request) -> Refusal | None:
        host = request.headers.get("host", "")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return UNKNOWN_NAME
        # An address cannot be rebound as a name can, and behind a token any of the machine's may be used.
        is_address = ":" in name or name.replace(".", "").isdecimal()
        if name not in self._access.hosts and not (is_address and self._access.tokens):
            return UNKNOWN_NAME
        if "origin" in request.headers and not self._is_own_origin(request.headers["origin"], host):
            return OTHER_SITE
        if request.method != "GET" and request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return OTHER_SITE
        return None

    def _is_own_origin(self, origin: str, host: str) -> bool:
        """A TLS proxy may rewrite Host, which leaves its public name in Origin alone."""
        try:
            parts = urlsplit(origin)
        except ValueError:
            return False
        return parts.netloc == host or (parts.scheme == "https" and parts.hostname in self._access.hosts - LOOPBACK)

    def _check_rate(self, request: Request) -> Refusal | None:
        second = int(time.monotonic())
        if second != self._second:
            self._second, self._requests = second, Counter()
        client = request.client.host if request.client else ""
        self._requests[client] += 1
        return TOO_MANY if self._requests[client] > self._access.rate else None

    def _identify(self, request: Request) -> Refusal | None:
        self._access.refresh()
        secret = Visit(self._site, request).signed_in_with
        who = self._access.holder(secret) or self._access.caller(request.headers.get("authorization", ""))
        request.scope["caller"] = who
        return None if who or request.scope["path"] in OPEN_ROUTES else NO_TOKEN

    def _refuse(self, request: Request, refusal: Refusal) -> Response:
        visit, is_program_route = Visit(self._site, request), request.scope["path"].startswith(PROGRAM_ROUTES)
        is_for_a_person = "text/html" in request.headers.get("accept", "") and not is_program_route
        response: Response
        if is_for_a_person and refusal is NO_TOKEN:
            return visit.show("sign_in", refusal.status, onward=visit.back)
        if is_for_a_person:
            response = visit.error(refusal.message, refusal.status)
        else:
            response = JSONResponse({"status": "error", "code": refusal.code, "error": refusal.message}, refusal.status)
        if refusal is NO_TOKEN:
            # A browser that fetches a picture would answer Basic with a prompt of its own.
            is_browser = "sec-fetch-mode" in request.headers or visit.cookie("screen")
            response.headers["www-authenticate"] = BEARER if is_program_route or is_browser else BASIC
        if refusal is TOO_MANY:
            response.headers["retry-after"] = "1"
        return response


async def _read_body(request: Request, receive: Receive, body: list[Message]) -> Refusal | None:
    """Collect the request's messages in `body`, unless they pass the limit."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > limits.REQUEST_BYTES:
        return TOO_LARGE
    size = 0
    while not body or body[-1].get("more_body"):
        body.append(await receive())
        size += len(body[-1].get("body", b""))
        if size > limits.REQUEST_BYTES:
            return TOO_LARGE
    return None
