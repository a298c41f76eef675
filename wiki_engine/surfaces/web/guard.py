"""What every request must pass: its Host and Origin, a token, and limits on size and rate."""

import hmac
import time
from base64 import b64decode
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...pages import limits
from ...pages.caller import Caller
from ...pages.errors import InvalidError

LOOPBACK = {"127.0.0.1", "localhost", "::1"}
_PROTECTION = {
    b"content-security-policy": b"default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    b"frame-ancestors 'none'; base-uri 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
}


@dataclass(frozen=True)
class Policy:
    hosts: set[str]
    tokens: dict[str, Caller]
    rate: int
    read_only: bool

    @classmethod
    def of(cls, host: str, tokens: Iterable[str], other_hosts: Iterable[str], rate: int, read_only: bool) -> Self:
        callers = {}
        for token in tokens:
            name, _, secret = token.removesuffix(":read-only").rpartition(":")
            if len(secret) < 16:
                raise InvalidError("A token needs at least 16 characters. `openssl rand -hex 24` makes one.")
            callers[secret] = Caller(name or "token", True, read_only or token.endswith(":read-only"))
        if not callers and ({host, *other_hosts} - LOOPBACK):
            raise InvalidError("Serving beyond this machine needs a token. Pass --token, or set NEXUS_WIKI_TOKENS.")
        return cls({*LOOPBACK, host, *(name.lower() for name in other_hosts)}, callers, rate, read_only)

    def caller(self, authorization: str) -> Caller | None:
        """A browser sends the token as its password."""
        if not self.tokens:
            return Caller("", True, self.read_only)
        scheme, _, given = authorization.partition(" ")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                given = b64decode(given).decode().partition(":")[2]
        return next(
            (who for secret, who in self.tokens.items() if hmac.compare_digest(secret.encode(), given.encode())), None
        )


def _refusal(status: int, code: str, message: str, **headers: str) -> Response:
    return JSONResponse(
        {"status": "error", "code": code, "error": message},
        status,
        {k.replace("_", "-"): v for k, v in headers.items()},
    )


class Guard:
    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app, self._policy = app, policy
        self._second, self._counts = 0, dict[str, int]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), *_PROTECTION.items()]
            await send(message)

        refusal, waiting, size = self._check(scope, Headers(scope=scope)), list[Message](), 0
        while not refusal and (not waiting or waiting[-1].get("more_body")):
            waiting.append(await receive())
            if (size := size + len(waiting[-1].get("body", b""))) > limits.REQUEST_BYTES:
                refusal = self._too_large()

        async def replayed() -> Message:
            return waiting.pop(0) if waiting else await receive()

        await (refusal or self._app)(scope, replayed, protected)

    @staticmethod
    def _too_large() -> Response:
        return _refusal(413, "too_large", f"The request is over {limits.REQUEST_BYTES:,} bytes. Split it.")

    def _check(self, scope: Scope, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            name, is_foreign = (
                urlsplit(f"//{host}").hostname or "",
                origin is not None and urlsplit(origin).netloc != host,
            )
        except ValueError:
            name, is_foreign = "", True
        # An address cannot be rebound as a name can, and behind a token any of the machine's may be used.
        is_address = bool(self._policy.tokens) and (":" in name or name.replace(".", "").isdecimal())
        if name not in self._policy.hosts and not is_address:
            return _refusal(
                421, "invalid", "This server does not answer to that name. Start it with --allow-host NAME."
            )
        if is_foreign or (scope["method"] != "GET" and headers.get("sec-fetch-site") in ("cross-site", "same-site")):
            return _refusal(403, "invalid", "Requests from other sites are refused.")
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, {}
        client = (scope.get("client") or [""])[0]
        self._counts[client] = self._counts.get(client, 0) + 1
        if self._counts[client] > self._policy.rate:
            return _refusal(429, "unavailable", "Too many requests. Wait a second.", Retry_After="1")
        scope["caller"] = self._policy.caller(headers.get("authorization", ""))
        if scope["caller"] is None and scope["path"] != "/health":
            scheme = "Bearer" if scope["path"].startswith(("/api", "/mcp")) else "Basic"
            return _refusal(
                401,
                "invalid",
                "Send the token as `Authorization: Bearer`.",
                WWW_Authenticate=f'{scheme} realm="nexus-wiki"',
            )
        length = headers.get("content-length", "")
        return self._too_large() if length.isdecimal() and int(length) > limits.REQUEST_BYTES else None
