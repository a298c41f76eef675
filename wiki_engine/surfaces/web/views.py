"""The web page: each view calls operations and fills a template. Editing stays in the user's editor."""

import hmac
import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import anyio
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from ...api.wiki import Wiki
from ...index.database import IN, listed
from ...pages import caller
from ...pages.errors import NotFoundError, WikiError
from ...pages.links import plain
from ...pages.page import Page
from ...store.store import Reply
from ..render import highlighted, warnings
from .access import Policy
from .checking import Checks
from .markup import draw_graph, page_url, render_page

# What a button may do, and what to say when it is done.
ACTIONS = {
    "promote": "Promoted.",
    "reject": "Rejected.",
    "settle": "Settled.",
    "relate": "Noted.",
    "confirm": "Confirmed.",
    "forget": "Forgotten. Its page can bring it back.",
    "rollback": "Restored.",
    "undo": "Undone.",
}
GRAPH_PAGES = 32
_HERE = Path(__file__).parent


class Views:
    def __init__(self, wiki: Wiki, policy: Policy) -> None:
        self._wiki, self._db, self._policy = wiki, wiki._store.db, policy
        self._checks = Checks(wiki)
        self._form_token = secrets.token_urlsafe(24)  # only our own pages can read it, so only they can post
        self._templates = Environment(
            loader=FileSystemLoader(_HERE / "templates"), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        self._templates.filters |= {"url": page_url, "plain": _bare, "marked": _marked, "warnings": warnings}
        self._templates.globals |= {"form_token": self._form_token, "name": wiki._store.settings.root.name}

    def routes(self) -> list[Route]:
        views = {
            "/": self.search,
            "/page/{path:path}": self.page,
            "/history/{path:path}": self.history,
            "/review": self.review,
            "/graph": self.graph,
            "/health-report": self.health,
        }
        return [
            *(Route(path, self._served(view)) for path, view in views.items()),
            Route("/act", self.act, methods=["POST"]),
            Route("/style.css", lambda _: FileResponse(_HERE / "style.css")),
        ]

    def _html(self, request: Request, view: str, values: Reply, status: int = 200) -> Response:
        here = (
            quote(request.scope["path"])
            + "?"
            + urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "done"])
        )
        shared = {
            "view": view,
            "here": here,
            "done": ACTIONS.get(request.query_params.get("done", "")),
            "can_act": not request.scope["caller"].read_only,
        }
        return HTMLResponse(self._templates.get_template(f"{view}.html").render(shared | values), status)

    def _served(self, view: Callable[[Reply], Reply]) -> Callable[[Request], Response]:
        def serve(request: Request) -> Response:
            asked = {name: value for name, value in request.query_params.items() if value} | request.path_params
            try:
                with caller.acting_as(caller.Caller("web", read_only=True, sees_other_wikis=False)):
                    return self._html(request, view.__name__, view(asked))
            except WikiError as error:
                return self._html(
                    request, "error", {"message": str(error)}, 404 if isinstance(error, NotFoundError) else 400
                )

        return serve

    async def act(self, request: Request) -> Response:
        form = {name: str(value) for name, value in (await request.form()).items()}
        back, who = form.pop("back", "/"), request.scope["caller"]
        if (
            not hmac.compare_digest(form.pop("token", "").encode(), self._form_token.encode())
            or form.get("action") not in ACTIONS
        ):
            return self._html(
                request, "error", {"message": "This form is out of date. Go back, reload, and try again."}, 403
            )
        with caller.acting_as(self._policy.at_the_page(who)):
            reply = await anyio.to_thread.run_sync(self._wiki.process, form)
        if reply["status"] == "error":
            return self._html(
                request, "error", {"message": reply["error"]}, 409 if reply["code"] == "conflict" else 400
            )
        back = back if back[:1] == "/" and back[1:2] not in "/\\" else "/?"
        return RedirectResponse(f"{back}{'&' if '?' in back else '?'}done={form['action']}", 303)

    def search(self, asked: Reply) -> Reply:
        filters: Any = {name: asked[name] for name in ("type", "tags", "folder", "project", "since") if name in asked}
        if query := asked.get("q", "").strip():
            found = self._wiki.recall(
                query, limit=20, per_page=2, include_inactive="all" in asked, wikis="project", **filters
            )
        else:
            found = self._wiki.list(order="newest", limit=30, **filters)
        types = self._db.memo(
            "types", lambda: self._db.column("select type from pages group by 1 order by count(*) desc limit 30")
        )
        return found | {"asked": asked, "query": query, "types": types, "is_filtered": bool(filters) or "all" in asked}

    def page(self, asked: Reply) -> Reply:
        read = self._wiki.read(asked["path"])
        path = read["path"]
        page = Page(path, read["content"].encode())
        targets = dict(self._db.rows("select written, target from links where source = ?", path))
        # Generated lists make no edges, and carry whole paths.
        targets = {written: f"{written}.md" for written in page.listed} | targets
        heading = next(iter(page.structure.headings), None)
        body = page.body
        if heading and plain(heading.text) == page.title and heading.level == 1:  # the template shows the title
            body = page.text[page.header.body : heading.start] + page.text[heading.end :]
        links = self._wiki.links(path)
        shown = {
            name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            for name, value in read["frontmatter"].items()
        }
        return read | {
            "title": page.title,
            "type": page.type,
            "links": links,
            "body": render_page(body, targets),
            "is_statement": page.title == page.statement.removesuffix(".") or page.title.endswith("…"),
            "properties": {name: render_page(value, targets, inline=True) for name, value in shown.items()},
            "titles": self._titles([edge["path"] for edge in links["incoming"]]),
            "provenance": self._wiki.provenance(path),
            "lineage": self._wiki.lineage(path),
        }

    def history(self, asked: Reply) -> Reply:
        return self._wiki.history(asked["path"], diff=True)

    def review(self, asked: Reply) -> Reply:
        waiting = self._wiki.review(limit=30)
        return waiting | {"titles": self._titles([edge[end] for edge in waiting["edges"] for end in ("path", "to")])}

    def graph(self, asked: Reply) -> Reply:
        if "path" in asked:
            links = self._wiki.links(asked["path"])
            centre = links["path"]
            pages = list(dict.fromkeys([centre, *(edge["path"] for edge in links["outgoing"] + links["incoming"])]))
        else:
            self._wiki.list(limit=1)  # catches up
            sql = """select path from (select source as path, target as other from links
                union select target, source from links)
                where other is not null and path in (select path from pages)
                group by 1 order by count(*) desc, 1 limit ?"""
            centre, pages = None, self._db.memo("hubs", lambda: self._db.column(sql, GRAPH_PAGES))
        titles = self._titles(pages[: GRAPH_PAGES + 1])
        sql = (
            f"select distinct source, target, relation from links where source {IN} "
            f"and target {IN} and source != target"
        )
        edges = [tuple(edge) for edge in self._db.rows(sql, listed(titles), listed(titles)) if edge[2] != "unrelated"]
        return draw_graph(titles, edges, centre) | {
            "centre": centre,
            "title": titles.get(centre or ""),
            "more": len(pages) - len(titles),
        }

    def health(self, asked: Reply) -> Reply:
        status = self._wiki.status()
        checked = self._checks.latest((self._db.get("generation"), self._wiki._store.clock().date()))
        return {"status": status} | checked | self._wiki.history(limit=15)

    def _titles(self, paths: list[str]) -> dict[str, str]:
        sql = f"select path, title from pages where path {IN}"
        return {path: _bare(title) for path, title in self._db.rows(sql, listed(paths))}


def _bare(text: str) -> str:
    """A passage without the marks of its links, emphasis and code."""
    return re.sub(r"\*\*|`+", "", plain(text))


def _marked(text: str, query: str) -> Markup:
    return Markup(highlighted(text, query, lambda word: f"<mark>{escape(word)}</mark>", lambda rest: str(escape(rest))))
