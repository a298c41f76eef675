"""Cursor."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .host import SAVING_TOOL, TIMEOUT, Environment, Hook, Hooks, Host, Logs
from .log import MALFORMED, Json, Log, Steps, blocks, steps_of, text_of


def _home() -> Path:
    return Path.home() / ".cursor"


def _read_event(event: Json, env: Environment) -> Json:
    session = event.get("conversation_id") or event.get("session_id")
    read = {"session_id": session, "last_assistant_message": event.get("text")}
    with suppress(*MALFORMED):
        if event["tool_name"] == "Shell" and (result := json.loads(event["tool_output"]))["exitCode"]:
            return read | {"moment": "failure", "error": result.get("stderr") or result.get("stdout")}
    return read


def _follow(steps: Steps, record: Json) -> None:
    """Its log holds neither times nor the results of tools. What was typed stands between the host's additions."""
    content = record["message"]["content"]
    typed = re.search(r"<user_query>\s*(.*?)\s*</user_query>", text_of(content), re.S)
    steps.message(record["role"], typed[1] if typed and record["role"] == "user" else content)
    for call in blocks(content, "tool_use"):
        if call["name"] == "CreatePlan":
            steps.distil("plan", call["input"]["plan"])


def _read_log(records: list[Json]) -> Log:
    return Log("", steps_of(records, _follow))


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    for folder in folders:
        name = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
        for pattern in ("*.jsonl", "*/*.jsonl"):  # those of subagents lie deeper
            yield from (_home() / "projects" / name / "agent-transcripts").glob(pattern)


HOST = Host(
    ".cursor/mcp.json",
    lambda: _home() / "mcp.json",
    project_variable="${workspaceFolder}",
    approval="Switch the nexus-wiki server on in its MCP settings.",
    program="cursor",
    hooks=Hooks(
        ".cursor/hooks.json",
        lambda: _home() / "hooks.json",
        {
            "sessionStart": Hook("start"),
            "beforeSubmitPrompt": Hook("prompt"),
            "preToolUse": Hook("call", SAVING_TOOL),
            "postToolUse": Hook("file", "Read|Write|Shell"),
            "afterAgentResponse": Hook("stop"),
            "preCompact": Hook("before compaction"),
            "sessionEnd": Hook("end"),
        },
        _read_event,
        lambda command, hook: hook.entry(command=command, timeout=TIMEOUT),
        lambda _, text: {"additional_context": text},
        version=1,
        is_guest=lambda event, env: "cursor_version" in event,
    ),
    logs=Logs(lambda record: "role" in record and "message" in record, _read_log, _find_logs),
    instructions=("**/AGENTS.md", ".cursorrules", ".cursor/rules/**/*.mdc", ".cursor/rules/**/*.md"),
)
