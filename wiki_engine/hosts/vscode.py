"""VS Code's agent. It shares Copilot CLI's file of hooks and the format of its logs, but takes context otherwise."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from . import copilot
from .host import Host, Logs, applications, command_entry, is_within, nested_output
from .log import MALFORMED, Json

_LOGS = "GitHub.copilot-chat"


def _is_its_start(record: Json) -> bool:
    return record.get("type") == "session.start" and "vscodeVersion" in str(record.get("data"))


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    from urllib.parse import urlparse
    from urllib.request import url2pathname

    for workspace in applications().glob("Code*/User/workspaceStorage/*/workspace.json"):
        with suppress(OSError, *MALFORMED):
            address = urlparse(json.loads(workspace.read_bytes())["folder"])
            if address.scheme == "file" and is_within(url2pathname(address.path.replace("%3A", ":")), folders):
                yield from workspace.parent.glob(f"{_LOGS}/transcripts/*.jsonl")


HOST = Host(
    ".vscode/mcp.json",
    lambda: applications() / "Code/User/mcp.json",
    "servers",
    lambda command: command_entry(command) | {"type": "stdio"},
    project_variable="${workspaceFolder}",
    approval="Trust the nexus-wiki server when it first starts.",
    program="code",
    hooks=copilot.HOOKS._replace(
        read=lambda event, env: {"session_id": event.get("session_id") or event.get("sessionId")},
        output=nested_output,
        written_for="copilot",
        is_guest=lambda event, env: _LOGS.lower() in str(event.get("transcript_path")).lower(),
    ),
    logs=Logs(_is_its_start, copilot.read_log, _find_logs),
    instructions=copilot.HOST.instructions,
)
