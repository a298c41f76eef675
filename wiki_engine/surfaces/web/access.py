"""Who may call the server, with which rights, and which browsers are signed in."""

import hmac
import secrets
from base64 import b64decode
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar
from urllib.parse import urlsplit

from ...base.caller import Caller, log
from ...base.errors import InvalidError, WikiError

LOOPBACK = {"127.0.0.1", "localhost", "::1"}
SHORTEST_SECRET = 16
MOST_TICKETS = 1000
_RIGHTS = ("read-only", "person", "private")
_FORM = "[NAME:]SECRET[:person|:private][:read-only]"

T = TypeVar("T")


@dataclass
class Access:
    hosts: set[str]
    tokens: dict[str, Caller]
    rate: int
    read_only: bool
    current_tokens: Callable[[], Iterable[str]] | None = None  # where they can change while the server runs

    @classmethod
    def of(cls, host: str, tokens: Iterable[str], other_hosts: Iterable[str], rate: int, read_only: bool) -> Self:
        callers, hosts = _callers(tokens, read_only), {host, *map(_host_name, other_hosts)}
        if not callers and hosts - LOOPBACK:
            raise InvalidError("Serving beyond this machine needs a token. Pass --token, or set NEXUS_WIKI_TOKENS.")
        return cls(hosts | LOOPBACK, callers, rate, read_only)

    def refresh(self) -> None:
        """A server whose last token is taken away is left with one that nobody has, rather than open to all."""
        try:
            callers = _callers(self.current_tokens(), self.read_only) if self.current_tokens else self.tokens
        except WikiError as error:
            log.warning("The tokens stay as they were: %s", error)
        else:
            nobodys = {secrets.token_hex(): Caller("nobody", is_agent=True, read_only=True)}
            self.tokens = callers or (nobodys if self.tokens else {})

    def caller(self, authorization: str) -> Caller | None:
        """Whom an Authorization header stands for. In Basic credentials, the token is the password."""
        if not self.tokens:
            return Caller("", is_agent=True, read_only=self.read_only)
        scheme, _, credentials = authorization.partition(" ")
        if scheme.lower() != "basic":
            return self.holder(credentials)
        try:
            return self.holder(b64decode(credentials).decode().partition(":")[2])
        except ValueError:
            return None

    def holder(self, given: str) -> Caller | None:
        """Whom a token's secret stands for."""
        for secret, who in self.tokens.items():
            if hmac.compare_digest(secret.encode(), given.encode()):
                return who
        return None

    def at_the_page(self, who: Caller) -> Caller:
        """The caller of the web page's forms. A token has the same rights here as on every other route.

        Without tokens the server listens on loopback alone, where whoever holds the browser is the owner.
        """
        if who.is_agent and self.tokens:
            return replace(who, sees_other_wikis=False)
        return replace(who, name=f"{who.name or 'user'} (web)", is_agent=False, sees_other_wikis=False)


def _callers(tokens: Iterable[str], is_server_read_only: bool) -> dict[str, Caller]:
    callers: dict[str, Caller] = {}
    for token in tokens:
        secret, who = _read_token(token, is_server_read_only)
        if callers.setdefault(secret, who) != who:
            raise InvalidError("Two tokens have the same secret. Give each a secret of its own.")
    return callers


def _read_token(token: str, is_server_read_only: bool) -> tuple[str, Caller]:
    """A token's secret and its caller, who is a guest unless the token says that it is the owner's or their agent's."""
    parts, rights = token.strip().split(":"), set[str]()
    while len(parts) > 1 and parts[-1].lower() in _RIGHTS:
        rights.add(parts.pop().lower())
    secret = parts.pop()
    if len(secret) < SHORTEST_SECRET:
        raise InvalidError(
            f"A token is {_FORM}, and its secret needs at least {SHORTEST_SECRET} characters. "
            "`openssl rand -hex 24` makes one."
        )
    is_guest = rights.isdisjoint(("person", "private"))
    return secret, Caller(
        name=":".join(parts) or "token",
        is_agent="person" not in rights,
        read_only=is_server_read_only or "read-only" in rights,
        sees_other_wikis=not is_guest,
        is_guest=is_guest,
    )


def _host_name(written: str) -> str:
    """The name alone, where a port or a whole address was given."""
    if written.count(":") > 1 and "[" not in written and "/" not in written:
        return written.lower()  # a bare IPv6 address
    try:
        return urlsplit(written if "//" in written else f"//{written}").hostname or ""
    except ValueError:
        raise InvalidError(f"'{written}' is not a host name. Give one such as wiki.example.org.") from None


class Tickets(Generic[T]):
    """Values kept in memory under keys that cannot be guessed. Past a limit, the oldest is dropped."""

    def __init__(self) -> None:
        self._values: dict[str, T] = {}

    def issue(self, value: T) -> str:
        ticket = secrets.token_urlsafe(24)
        self._values[ticket] = value
        for oldest in list(self._values)[:-MOST_TICKETS]:
            self._values.pop(oldest, None)
        return ticket

    def get(self, ticket: str) -> T | None:
        return self._values.get(ticket)

    def take(self, ticket: str) -> T | None:
        return self._values.pop(ticket, None)
