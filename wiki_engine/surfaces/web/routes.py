"""Which screen answers each address of the web page."""

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from .frame import FOLDER, Site, Visit
from .screens import acting, graph, health, history, page, review, search, sessions, signing_in

STATIC = ("style.css", "prose.css", "review.js", "icon.svg")


def page_routes(site: Site) -> list[Route]:
    return [
        site.route("/", search.home),
        site.route("/page/{path:path}", page.page),
        site.route("/file/{path:path}", page.attachment),
        site.route("/history", history.history),
        site.route("/history/{path:path}", history.history),
        site.route("/sessions", sessions.sessions),
        site.route("/next-session", sessions.next_session),
        site.route("/review", review.review),
        site.route("/graph", graph.graph),
        site.route("/health-report", health.Health()),
        site.route("/act", acting.act, ["POST"]),
        site.route("/sign-in", signing_in.sign_in, ["GET", "POST"]),
        site.route("/sign-out", signing_in.sign_out, ["POST"]),
        *(site.route(f"/{name}", _static) for name in STATIC),
    ]


def _static(visit: Visit) -> Response:
    name = visit.request.scope["path"].lstrip("/")
    return FileResponse(FOLDER / "static" / name, headers={"cache-control": "no-cache"})
