"""One process for MCP over HTTP, the JSON endpoint and the web page."""

import socket
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ...api.wiki import OPERATIONS, Wiki
from ...pages import caller, limits
from ...pages.errors import WikiError
from ..json_lines import as_json
from ..mcp_server import build_server
from .access import Policy, Tickets
from .guard import Guard, Refusal, challenge
from .views import Views

STATUS_CODES = {
    "invalid": 400,
    "not_found": 404,
    "conflict": 409,
    "too_large": 413,
    "unavailable": 503,
    "internal": 500,
}
WORKERS = 2  # Python runs one thread at a time; more would only queue for it, each with a connection's memory


def openapi() -> dict[str, Any]:
    requests = {}
    for action, operation in OPERATIONS.items():
        if operation.audience != "people":
            schema = operation.schema()
            properties = {"action": {"const": action}, **schema["properties"]}
            required = ["action", *schema.get("required", [])]
            requests[action] = schema | {
                "description": operation.description,
                "properties": properties,
                "required": required,
            }
    fields = {"status": {"enum": ["ok", "error"]}, "code": {"enum": list(STATUS_CODES)}, "error": {"type": "string"}}
    reply = {"application/json": {"schema": {"type": "object", "properties": fields, "required": ["status"]}}}
    body = {"oneOf": [{"$ref": f"#/components/schemas/{action}"} for action in requests]}
    process = {
        "operationId": "process",
        "summary": "Run one action",
        "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
        "responses": {
            "200": {"description": "The reply", "content": reply},
            "default": {"description": "An error", "content": reply},
        },
    }
    health = {"operationId": "health", "security": [], "responses": {"200": {"description": "The server is up"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "nexus-wiki", "version": version("nexus-wiki")},
        "paths": {"/api": {"post": process}, "/health": {"get": health}},
        "components": {"schemas": requests, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
        "security": [{"token": []}, {}],
    }


def build_app(wiki: Wiki, policy: Policy, profile: str) -> Guard:
    readers, others = anyio.CapacityLimiter(WORKERS), anyio.CapacityLimiter(8)

    async def api(request: Request) -> Response:
        who, body = request.scope["caller"], await request.body()
        with caller.acting_as(replace(who, name=who.name or request.headers.get("x-actor") or "http")):
            # A slow download or sync must not take the place of a recall.
            reply = await anyio.to_thread.run_sync(
                wiki.process, body, limiter=readers if b'"recall"' in body[:200] else others
            )
        return Response(as_json(reply), STATUS_CODES.get(reply.get("code", ""), 200), media_type="application/json")

    routes = [
        Route("/api", api, methods=["POST"]),
        Route("/health", lambda _: JSONResponse({"status": "ok"})),
        Route("/openapi.json", lambda _: JSONResponse(openapi())),
        *Views(wiki, policy).routes(),
    ]
    app = build_server(wiki, profile, lambda context: context.request.scope["caller"]).streamable_http_app(
        json_response=True,
        max_request_body_size=limits.REQUEST_BYTES,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # the guard's job
        custom_starlette_routes=routes,
    )
    return Guard(app, policy, Tickets(), _explain)


def _explain(_: Request, refusal: Refusal) -> Response:
    return Response(refusal.message, refusal.status, {"www-authenticate": challenge("Basic")}, "text/plain")


def run_server(wiki: Wiki, host: str, port: int, policy: Policy, profile: str) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise WikiError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    print(f"Serving {address} (MCP at /mcp, JSON at /api); Ctrl-C stops.", flush=True)
    wiki.watch(upkeep=not policy.read_only)
    config = uvicorn.Config(
        build_app(wiki, policy, profile), log_level="warning", ws="none", timeout_graceful_shutdown=3
    )
    uvicorn.Server(config).run([listener])
