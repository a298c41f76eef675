"""One process for MCP over HTTP, the JSON endpoint and the web page."""

import signal
import socket
import sys
from dataclasses import replace

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from ...api.openapi import openapi
from ...api.wiki import Wiki
from ...base import caller, limits
from ...base.errors import WikiError
from ..json_lines import as_json
from ..mcp_server import build_server
from .access import Access
from .frame import FOLDER, STATUS_CODES, Site, Visit, compile_templates
from .guard import STATIC, Guard
from .screens import acting, graph, health, history, page, review, search, sessions, signing_in

RECALL_THREADS = 2  # Python runs one thread at a time; more would only queue for it, each with a connection's memory
OTHER_THREADS = 8
_ACTION_BYTES = 200  # how far into a request its action is looked for


def build_app(wiki: Wiki, access: Access, profile: str) -> Guard:
    site = Site(wiki, access)
    recalls, others = anyio.CapacityLimiter(RECALL_THREADS), anyio.CapacityLimiter(OTHER_THREADS)

    async def api(request: Request) -> Response:
        who, body = request.scope["caller"], await request.body()
        # A slow download or sync must not take the place of a recall.
        limiter = recalls if b'"recall"' in body[:_ACTION_BYTES] else others
        with caller.acting_as(replace(who, name=who.name or request.headers.get("x-actor") or "http")):
            reply = await anyio.to_thread.run_sync(wiki.process, body, limiter=limiter)
        return Response(as_json(reply), STATUS_CODES.get(reply.get("code", ""), 200), media_type="application/json")

    def no_route(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        response = Visit(site, request).error(f"{error.detail}: {request.scope['path']}", error.status_code)
        response.headers.update(error.headers or {})
        return response

    routes = [
        Route("/api", api, methods=["POST"]),
        Route("/health", lambda _: JSONResponse({"status": "ok"})),
        Route("/openapi.json", lambda _: JSONResponse(openapi())),
        site.route("/", search.home),
        site.route("/page/{path:path}", page.page),
        site.route("/file/{path:path}", page.attachment),
        site.route("/history", history.history),
        site.route("/history/{path:path}", history.history),
        site.route("/sessions", sessions.sessions),
        site.route("/next-session", sessions.next_session),
        site.route("/review", review.review),
        site.route("/graph", graph.graph),
        site.route("/health-report", health.screen()),
        site.route("/act", acting.act, ["POST"]),
        site.route("/sign-in", signing_in.sign_in, ["GET", "POST"]),
        site.route("/sign-out", signing_in.sign_out, ["POST"]),
        *(site.route(address, _static) for address in STATIC),
    ]
    app = build_server(wiki, profile, lambda context: context.request.scope["caller"]).streamable_http_app(
        json_response=True,
        max_request_body_size=limits.REQUEST_BYTES,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # the guard's job
        custom_starlette_routes=routes,
    )
    app.add_exception_handler(HTTPException, no_route)
    return Guard(app, site)


def _static(visit: Visit) -> Response:
    return FileResponse(f"{FOLDER}/static{visit.request.scope['path']}", headers={"cache-control": "no-cache"})


def run_server(wiki: Wiki, host: str, port: int, access: Access, profile: str) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise WikiError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    compile_templates()
    name = f"[{host}]" if ":" in host else host
    address = f"http://{name}:{listener.getsockname()[1]}"
    print(f"Serving {address} (MCP at /mcp, JSON at /api); Ctrl-C stops.", flush=True)
    wiki.watch(upkeep=not access.read_only)
    config = uvicorn.Config(
        build_app(wiki, access, profile), log_level="warning", ws="none", timeout_graceful_shutdown=3
    )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the wiki is closed, as after Ctrl-C
    uvicorn.Server(config).run([listener])
