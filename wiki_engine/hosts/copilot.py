"""GitHub Copilot CLI."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .host import CONVERSATION, NAME, TIMEOUT, Environment, Hook, Hooks, Host, Logs, home, is_within, was_started_with
from .log import MALFORMED, Json, Log, Steps, first_record, steps_of

_HEADLESS = "You are running in non-interactive mode"  # in what it tells its model
_HAS_FAILED = re.compile(r"<shellId: .* exit code -?[1-9]")
_ADDED = re.compile(r'<shellId:|\n\nTool "[\w-]+" succeeded. Additional guidance from')  # the second is our context
_home = home("COPILOT_HOME", ".copilot")


def _read_event(event: Json, env: Environment) -> Json:
    """A subagent's events come as those of a second session, and the one for its start has no name."""
    session = event.get("parent_agent_id") or event.get("session_id")
    read = {
        "hook_event_name": event.get("hook_event_name") or ("SubagentStart" if "agentName" in event else ""),
        "session_id": session,
        # The log lags at a stop, and is not named at the end.
        "transcript_path": event.get("transcript_path") or str(_home(env) / f"session-state/{session}/events.jsonl"),
        "source": "clear" if event.get("source") == "resume" else "startup",  # it drops what an earlier start gave
        "is_headless": was_started_with(env, "copilot", "-p", "--prompt"),
    }
    output = str((event.get("tool_result") or {}).get("text_result_for_llm"))
    has_failed = event.get("tool_name") == "Bash" and _HAS_FAILED.search(output)
    return read | ({"moment": "failure", "error": _ADDED.split(output)[0]} if has_failed else {})


def read_log(records: list[Json]) -> Log:
    about = _about(records[0])
    told = [str(record.get("data")) for record in records if record.get("type") == "system.message"]
    return Log(
        str(about.get("sessionId") or ""),
        steps_of(records, _follow),
        branch=str(about.get("branch") or ""),
        folder=str(about.get("cwd") or ""),
        is_headless=_HEADLESS in "".join(told[:1]),
    )


def _about(record: Json) -> Json:
    with suppress(*MALFORMED):
        return {**record["data"], **(record["data"].get("context") or {})}
    return {}


def _follow(steps: Steps, record: Json) -> None:
    data, steps.when = record["data"], (record.get("timestamp"), record.get("id"))
    is_subagents = record.get("agentId") or data.get("parentToolCallId")
    match record["type"]:
        case "user.message" if not is_subagents and data.get("source") in (None, "user"):
            steps.say("user", data["content"])
        case "assistant.message" if not is_subagents:
            steps.say("assistant", data["content"])
        case "session.compaction_complete" if not is_subagents:
            steps.distil("summary", data["summaryContent"])
        case "tool.execution_start":
            steps.call(data["toolCallId"], data["toolName"], data["arguments"])
        case "tool.execution_complete" if not data["success"]:
            steps.drop(data["toolCallId"])
        case "tool.execution_complete":
            output = _ADDED.split(data["result"]["content"])[0]
            tool, asked = steps.called(data["toolCallId"])
            steps.finish(data["toolCallId"], output, bool(data.get("shellExecution", {}).get("exitCode")))
            if tool == "ask_user" and output.startswith(("User responded: ", "User selected: ")):
                steps.answer([(asked.get("question") or asked["message"], output.partition(": ")[2])])


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    files = _home().glob("session-state/*/events.jsonl")
    return (file for file in files if is_within(_about(first_record(file)).get("cwd"), folders))


HOOKS = Hooks(
    f".github/hooks/{NAME}.json",
    lambda: _home() / f"hooks/{NAME}.json",
    CONVERSATION | {"PostToolUse": Hook("file", "Read|Edit|Write|Bash|apply_patch")},
    _read_event,
    lambda command, hook: hook.entry(type="command", command=command, timeoutSec=TIMEOUT),
    lambda _, text: {"additionalContext": text},
    version=1,
    is_guest=lambda event, env: bool(env.get("COPILOT_CLI")) and "permission_mode" not in event,
)
HOST = Host(
    ".github/mcp.json",
    lambda: _home() / "mcp-config.json",
    approval="Trust the folder when it asks.",
    program="copilot",
    hooks=HOOKS,
    logs=Logs(lambda record: "data" in record and "." in str(record.get("type")), read_log, _find_logs),
    instructions=("**/AGENTS.md", ".github/copilot-instructions.md"),
    own_instructions=lambda: [_home() / "copilot-instructions.md"],
)
