"""The MCP server: operations as tools, pages as resources, and the prompt `learn`."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, unquote

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from ..api.tools import INSTRUCTIONS, offered, tool_schema
from ..api.wiki import OPERATIONS, Wiki, failure
from ..base import caller
from ..base.errors import InvalidError
from ..hosts.hook_runs import session_of_call

_PAGES = "wiki://page/"
_PAGE_SIZE = 200
_LEARN = types.Prompt(name="learn", description="Learn what lasts from the sessions that wait, with this model.")
_HOW_TO_ANSWER = """\
Do not print that object: pass it to the tool wiki_answer_job as `answer`, with the id {id}. While the reply has \
`sessions_waiting`, call wiki_jobs and do the next job of the kind `learn` in the same way, five jobs at most. Then \
tell me in a few lines what was learned, and how many sessions still wait."""


def build_server(wiki: Wiki, profile: str, identify: Callable[[Any], caller.Caller]) -> Server[Any]:
    """`identify` gives a request's caller; one without a name takes its client's."""

    async def process(context: Any, request: dict[str, Any], session: str = "") -> dict[str, Any]:
        who, client = identify(context), context.session.client_params
        name = who.name or (client.client_info.name if client else "agent")
        with caller.acting_as(replace(who, name=name, session=session)):
            return await anyio.to_thread.run_sync(wiki.process, request)

    async def list_tools(context: Any, _: Any) -> types.ListToolsResult:
        read_only = identify(context).read_only
        return types.ListToolsResult(
            tools=[_tool(action, profile, read_only) for action in offered(profile, read_only)]
        )

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        action = params.name.removeprefix("wiki_")
        if action in (actions := offered(profile, identify(context).read_only)):
            session = session_of_call(wiki.settings.root, params.arguments or {}) if action == "save_session" else ""
            reply = await process(context, {**(params.arguments or {}), "action": action}, session)
        else:
            known = ", ".join(f"wiki_{action}" for action in actions)
            reply = failure(InvalidError(f"There is no tool {params.name}. Use one of: {known}."))
        text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=reply["status"] == "error")

    async def answer(context: Any, **request: Any) -> dict[str, Any]:
        if (reply := await process(context, request))["status"] == "error":
            raise MCPError(types.INVALID_PARAMS, reply["error"])
        return reply

    async def list_resources(context: Any, params: types.PaginatedRequestParams | None) -> types.ListResourcesResult:
        offset = (params and params.cursor) or "0"
        reply = await answer(context, action="list", limit=_PAGE_SIZE, offset=offset)
        resources = [
            types.Resource(
                uri=_PAGES + quote(page["path"]), name=page["path"], title=page["title"], mime_type="text/markdown"
            )
            for page in reply["pages"]
        ]
        following = int(offset) + _PAGE_SIZE
        return types.ListResourcesResult(
            resources=resources, next_cursor=str(following) if following < reply["total"] else None
        )

    async def list_templates(context: Any, _: Any) -> types.ListResourceTemplatesResult:
        template = types.ResourceTemplate(uri_template=_PAGES + "{+path}", name="page", mime_type="text/markdown")
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read_resource(context: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        # `read` cuts a page to the size of a tool's result, which a resource is not held to.
        path = unquote(params.uri.removeprefix(_PAGES))
        parts = [await answer(context, action="read", path=path)]
        while lines := parts[-1].get("next_lines"):
            parts.append(await answer(context, action="read", path=parts[0]["path"], lines=lines))
        if len({part["hash"] for part in parts}) > 1:
            raise MCPError(types.INTERNAL_ERROR, f"{path} changed while it was being read. Read it again.")
        text = "".join(part["content"] for part in parts)
        page = types.TextResourceContents(uri=params.uri, text=text, mime_type="text/markdown")
        return types.ReadResourceResult(contents=[page])

    def can_learn(context: Any) -> bool:
        return "answer_job" in offered(profile, identify(context).read_only)

    async def list_prompts(context: Any, _: Any) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_LEARN] if can_learn(context) else [])

    async def get_prompt(context: Any, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if params.name != _LEARN.name or not can_learn(context):
            raise MCPError(types.INVALID_PARAMS, "The only prompt is `learn`, and it needs the tool wiki_answer_job.")
        text = "Tell me that no session waits to be learned."
        for job in (await answer(context, action="jobs", kind="learn", limit=1))["jobs"]:
            text = f"{job['prompt']}\n\n{_HOW_TO_ANSWER.format(id=job['id'])}"
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=types.TextContent(text=text))])

    server: Server[Any] = Server(
        "nexus-wiki",
        version=version("nexus-wiki"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
    )
    server.middleware.clear()  # it only traces each request, for a collector that there never is
    return server


def _tool(action: str, profile: str, read_only: bool) -> types.Tool:
    effect = "read" if read_only else OPERATIONS[action].effect
    schema = tool_schema(action, profile)
    hints = types.ToolAnnotations(open_world_hint=action in ("ingest", "sync"))
    if effect == "read":
        hints.read_only_hint = True
    else:
        hints.destructive_hint = effect == "destructive"
    return types.Tool(
        name=schema["name"], description=schema["description"], input_schema=schema["parameters"], annotations=hints
    )


def serve_stdio(wiki: Wiki, profile: str, read_only: bool) -> None:
    server = build_server(wiki, profile, lambda _: caller.Caller("", True, read_only))
    anyio.run(_serve, server, lambda: wiki.watch(upkeep=not read_only))


def serve_nothing(why: str) -> None:
    """A server without tools, for a project without a wiki."""
    print(why, file=sys.stderr)

    async def list_tools(context: Any, _: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[])

    anyio.run(_serve, Server("nexus-wiki", version=version("nexus-wiki"), on_list_tools=list_tools), lambda: None)


async def _serve(server: Server[Any], meanwhile: Callable[[], None]) -> None:
    # Only once the transport has taken standard output for itself can a noisy model not corrupt it.
    async with stdio_server() as streams, anyio.create_task_group() as tasks:
        with redirect_stdout(sys.stderr):  # or a buffered print would come out once the transport lets go
            tasks.start_soon(anyio.to_thread.run_sync, meanwhile)
            await server.run(streams[0], streams[1], server.create_initialization_options())
