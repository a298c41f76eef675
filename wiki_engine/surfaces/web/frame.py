"""What every view shares: the site, one visit to it, and how a view becomes a route."""

import hmac
import math
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import anyio
from jinja2 import Environment, FileSystemLoader
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from ...api.wiki import Wiki, failure, last_settings
from ...base import caller, limits
from ...base.caller import Caller
from ...base.errors import NotFoundError, WikiError
from ...base.phrases import counted
from ...pages.links import plain
from ...store.policy import is_under_review
from . import urls, words
from .access import Access, Tickets

FOLDER = Path(__file__).parent
STATUS_CODES = {
    "invalid": 400,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "unavailable": 503,
    "internal": 500,
}
_LAST_PAGE = 100_000  # a bound on a typed page number


class Banner(NamedTuple):
    """What was just done. It is shown once."""

    text: str
    version: str = ""  # to undo it
    notices: Sequence[str] = ()
    seen: Mapping[str, str] = {}  # the hash of each page that it names


@dataclass(frozen=True)
class Paging:
    number: int
    size: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    def count(self, total: int) -> int:
        return max(math.ceil(total / self.size), 1)


@dataclass(frozen=True)
class Site:
    wiki: Wiki
    access: Access
    sign_ins: Tickets[str] = field(default_factory=Tickets)  # the secret of each, which may be revoked
    banners: Tickets[Banner] = field(default_factory=Tickets)
    form_token: str = field(default_factory=secrets.token_urlsafe)  # only our own pages can read it, and so post

    def route(self, path: str, view: "Callable[[Visit], Response]", methods: Sequence[str] = ("GET",)) -> Route:
        async def endpoint(request: Request) -> Response:
            form = await request.form(max_files=0, max_fields=10_000, max_part_size=limits.REQUEST_BYTES)
            return await anyio.to_thread.run_sync(Visit(self, request, form).answer, view)

        return Route(path, endpoint, methods=list(methods))


class Visit:
    """One request for the web page."""

    def __init__(self, site: Site, request: Request, form: FormData | None = None) -> None:
        self.site, self.wiki, self.request, self.form = site, site.wiki, request, form or FormData()
        self.known: Caller | None = request.scope.get("caller")  # nobody, before signing in
        self.who = site.access.at_the_page(self.known) if self.known else Caller("", is_agent=True, read_only=True)

    def answer(self, view: "Callable[[Visit], Response]") -> Response:
        with caller.acting_as(self.who):
            try:
                return view(self)
            except Exception as error:
                failed = failure(error)
                return self.error(words.without_commands(failed["error"]), STATUS_CODES[failed["code"]])

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def posted(self, name: str) -> str:
        return str(self.form.get(name, ""))

    @property
    def path(self) -> str:
        """The page or file that the address names."""
        return str(self.request.path_params.get("path", ""))

    @property
    def has_form_token(self) -> bool:
        return hmac.compare_digest(self.posted("token").encode(), self.site.form_token.encode())

    @property
    def signed_in_with(self) -> str:
        """The secret that was given on the sign-in page; empty where the browser sends credentials each time."""
        return self.site.sign_ins.get(self.cookie("sign-in")) or ""

    def paging(self, size: int) -> Paging:
        asked = self.asked("page")[:9]
        return Paging(min(max(int(asked), 1), _LAST_PAGE) if asked.isdecimal() else 1, size)

    def here(self, **changed: object) -> str:
        """This address, with some of its query changed."""
        query = {**self.request.query_params, "done": "", **changed}
        return urls.with_query(quote(self.request.scope["path"]), **query)

    @property
    def back(self) -> str:
        """Where a form on this screen returns to."""
        return urls.local(self.posted("back")) if self.request.method == "POST" else self.here()

    def _cookie_name(self, purpose: str) -> str:
        """A browser shares cookies among the ports of a host, so each server names its own."""
        port = self.request.headers.get("host", "").rpartition(":")[2]
        return f"nexus-{purpose}-{port}" if port.isascii() and port.isdigit() else f"nexus-{purpose}"

    def cookie(self, purpose: str) -> str:
        return self.request.cookies.get(self._cookie_name(purpose), "")

    def set_cookie(self, response: Response, purpose: str, value: str, seconds: int | None = None) -> None:
        is_tls = self.request.scope["scheme"] == "https" or self.request.headers.get("origin", "").startswith("https:")
        response.set_cookie(self._cookie_name(purpose), value, seconds, secure=is_tls, httponly=True)

    def page_at(self, path: Any) -> Mapping[str, Any]:
        """The file at this very path, and never another of its name. Empty for one that is gone."""
        try:
            read = self.wiki.read(path, display=True)
        except NotFoundError:
            return {}
        except WikiError:
            return {"hash": "unread"}
        return read if read["path"] == path else {}

    def hashes(self, *paths: Any) -> dict[str, str]:
        """What a form takes as `seen`."""
        return {path: self.page_at(path).get("hash", "") for path in paths if path}

    def title_of(self, path: Any) -> str:
        return words.bare(self.page_at(path).get("title", str(path)))

    def objection(self, needs_person: bool = False) -> str:
        """Why this visitor is not offered a button; empty if they are. The operation still has the last word."""
        if self.who.read_only:
            return words.READ_ONLY
        if is_under_review(last_settings(self.wiki), self.who) or (needs_person and self.who.is_agent):
            return words.FOR_A_PERSON
        return ""

    def show(self, template: str, status: int = 200, /, **values: Any) -> Response:
        shared = {
            "visit": self,
            "name": last_settings(self.wiki).root.name if self.known else "",
            "banner": self.site.banners.take(self.asked("done")),
        }
        html = _templates.get_template(f"{template}.html").render(shared | values)
        # Back must fetch the screen again, or it would show old banners and half-changed filters. Chromium keeps even
        # a no-store page in memory, unless a cookie has changed since.
        response = HTMLResponse(html, status, {"cache-control": "no-store"})
        self.set_cookie(response, "screen", secrets.token_hex(4))
        return response

    def error(self, message: str, status: int, **values: Any) -> Response:
        return self.show("error", status, message=message, status=status, **values)

    def redirect(self, address: str, banner: Banner | None = None) -> Response:
        if banner:
            address, mark, anchor = address.partition("#")
            address = f"{address}{'&' if '?' in address else '?'}done={self.site.banners.issue(banner)}{mark}{anchor}"
        return RedirectResponse(address, 303)


def compile_templates() -> None:
    """Ahead of the first visit, which would otherwise wait for it."""
    for name in _templates.list_templates():
        _templates.get_template(name)


_templates = Environment(
    loader=FileSystemLoader(FOLDER / "templates"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.globals |= {"words": words, "with_query": urls.with_query}
_templates.tests["day"] = re.compile(r"(\d{4}-\d\d-\d\d)?").fullmatch
_templates.filters |= {
    "url": urls.page_url,
    "history_url": urls.history_url,
    "plain": plain,
    "bare": words.bare,
    "visibly": words.visibly,
    "local_time": words.local_time,
    "counted": counted,
    "figure": "{:,}".format,
}
