"""Read the logs that Claude Code, Codex and Copilot CLI keep of a session.

Each is JSON, a record a line, in a format that is not stable. A record becomes messages in the form of the Messages
API, with their `time` and `id`. One that makes no sense is skipped.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from ..base import dates, limits
from ..base.roots import checkout_around
from ..pages.page import content_hash
from .log import MALFORMED, Json, Log, Spoke, records_in
from .log import Message as Message
from .table import HOSTS

OPENING_BYTES = 1024  # enough to tell a log from another that has taken its place

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (\d+)$", re.M)


class Position(NamedTuple):
    """How far a log has been read."""

    offset: int = 0
    opening: str = ""  # the hash of its first bytes


class Reading(NamedTuple):
    messages: list[Message]
    position: Position
    is_from_start: bool


class OldLog(NamedTuple):
    session: str
    when: datetime | None
    messages: list[Message]


def read_on(file: Path, position: Position) -> Reading:
    """The messages past a position. A last line that is only half written is left for the next reading."""
    with file.open("rb") as log:
        opening = log.read(OPENING_BYTES)
        size = file.stat().st_size
        is_same = position.offset <= size and content_hash(opening[: position.offset]) == position.opening
        start = offset = position.offset if is_same else 0
        limits.refuse_past(limits.INGEST_BYTES, size - start, f"What is new in {file}", "bytes")
        log.seek(start)
        messages: list[Message] = []
        for line in log:
            record = _parsed(line.decode("utf-8-sig", "replace"))
            if record is None and not line.endswith(b"\n"):
                break
            messages += _messages(record or {})
            offset += len(line)
    return Reading(messages, Position(offset, content_hash(opening[:offset])), start == 0)


def old_whole_log(text: str) -> OldLog | None:
    """The conversation in a log's text; None if the text is no such log."""
    messages = [message for line in text.split("\n") for message in _messages(_parsed(line) or {})]
    said = [message for message in messages if message["role"] != "system"]
    if not said:
        return None
    named = next((message["session"] for message in messages if message.get("session")), None)
    opening = _says(said[0]["role"], said[0]["content"])
    began = dates.seconds(said[0]["time"])
    when = datetime.fromtimestamp(began, UTC) if began else None
    return OldLog(str(named or content_hash(str(opening).encode())), when, said)


def _parsed(line: str) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError):
        record = json.loads(line, strict=False)
        return record if isinstance(record, dict) else {}
    return None


def _messages(record: dict[str, Any]) -> list[Message]:
    if "payload" in record:
        read = _codex
    elif "." in str(record.get("type")):
        read = _copilot
    else:
        read = _claude_code
    about = {"time": record.get("timestamp"), "id": record.get("uuid") or record.get("id")}
    try:
        return [about | message for message in read(record)]
    except (LookupError, TypeError, AttributeError, ValueError):
        return []


def _says(role: str, content: Any) -> Message:
    return {"role": role, "content": content}


def _calls(call: str, tool: str, arguments: Any) -> Message:
    return _says("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": arguments}])


def _returns(call: str, output: str, has_failed: bool) -> Message:
    return _says("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": has_failed}])


def _claude_code(record: dict[str, Any]) -> Iterator[Message]:
    if any(record.get(flag) for flag in ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")):
        return
    session = {"session": record.get("sessionId")}
    if record["type"] == "assistant" or (record["type"] == "user" and _is_from_a_person(record)):
        yield _says(record["type"], record["message"]["content"]) | session
    elif record["type"] == "attachment":
        queued = record["attachment"]
        is_typed = queued["type"] == "queued_command" and queued.get("commandMode", "prompt") == "prompt"
        if is_typed and _is_from_a_person(queued) and not queued.get("isMeta"):
            yield _says("user", queued["prompt"]) | session


def _is_from_a_person(record: dict[str, Any]) -> bool:
    return (record.get("origin") or {}).get("kind") in (None, "human", "user")


def _codex(record: dict[str, Any]) -> Iterator[Message]:
    """Its events hold what was typed; the model's input, which it logs too, has the host's additions mixed in."""
    payload = record["payload"]
    match record["type"], payload.get("type"):
        case "session_meta", _:
            yield _says("system", "") | {"session": payload["id"]}
        case "event_msg", "user_message":
            yield _says("user", payload["message"]) | {"id": record.get("timestamp")}
        case "event_msg", "agent_message":
            yield _says("assistant", payload["message"])
        case "event_msg", "item_completed":
            yield from _codex_item(payload["item"])
        case "response_item", "function_call":
            yield _calls(payload["call_id"], payload["name"], json.loads(payload["arguments"]))
        case "response_item", "custom_tool_call":
            yield _calls(payload["call_id"], payload["name"], {"input": payload["input"]})
        case "response_item", "function_call_output" | "custom_tool_call_output":
            if ended := _EXIT_CODE.search(payload["output"]):
                yield _returns(payload["call_id"], payload["output"].partition("Output:\n")[2], ended[1] != "0")


def _codex_item(item: dict[str, Any]) -> Iterator[Message]:
    match item["type"]:
        case "UserMessage" | "AgentMessage":
            texts = [part["text"] for part in item["content"] if "text" in part]
            yield _says("user" if item["type"] == "UserMessage" else "assistant", texts) | {"id": item["id"]}
        case "CommandExecution":
            yield _calls(item["id"], "shell", {"command": item["command"]})
            yield _returns(item["id"], item.get("aggregated_output") or "", item["exit_code"] != 0)


def _copilot(record: dict[str, Any]) -> Iterator[Message]:
    data = record["data"]
    is_subagents = record.get("agentId") or data.get("parentToolCallId")
    match record["type"]:
        case "session.start":
            yield _says("system", "") | {"session": data["sessionId"]}
        case "user.message" if not is_subagents and data.get("source") in (None, "user"):
            yield _says("user", data["content"])
        case "assistant.message" if not is_subagents:
            yield _says("assistant", data["content"])
        case "tool.execution_start":
            yield _calls(data["toolCallId"], data["toolName"], data["arguments"])
        case "tool.execution_complete" if data["success"]:
            output = data["result"]["content"].partition("<shellId:")[0]
            yield _returns(data["toolCallId"], output, bool(data.get("shellExecution", {}).get("exitCode")))


def read_log(path: Path) -> Log | None:
    """A session as its host logged it; None if there is no such log, or nothing in it yet."""
    if not path.is_file():
        return _read([record for host in HOSTS.values() if host.logs for record in host.logs.load(path)], path.name)
    limits.refuse_past(limits.INGEST_BYTES, path.stat().st_size, str(path), "bytes")
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
        log = _read(list(records_in(lines)), path.stem)
    if log and not log.began:  # the file's own time is the nearest there is
        time = path.stat().st_mtime
        return log._replace(steps=[step._replace(time=time) if isinstance(step, Spoke) else step for step in log.steps])
    return log


def whole_log(text: str) -> Log | None:
    return _read(list(records_in(text.split("\n"))), "")


def _read(records: list[Json], name: str) -> Log | None:
    """`name` is for a session whose log does not hold its id."""
    readers = (
        (host, row.logs) for record in records for host, row in HOSTS.items() if row.logs and row.logs.wrote(record)
    )
    host, logs = next(readers, ("", None))
    with suppress(*MALFORMED):
        if logs and (log := logs.read(records)).steps:
            return log._replace(host=host, session=log.session or name or content_hash(str(log.steps[0]).encode()))
    return None


def logs_of_project(root: Path) -> list[Path]:
    """The logs that hosts have kept of sessions in a project and its worktrees, the oldest first."""
    folders = [root, *_in_worktrees(root)]
    found = [path for host in HOSTS.values() if host.logs for path in host.logs.find(folders)]
    return sorted(dict.fromkeys(found), key=last_written)


def last_written(log: Path) -> float:
    """A log that is no file of its own has the time of what holds it."""
    with suppress(OSError):
        return (log if log.is_file() else log.parent).stat().st_mtime
    return 0


def _in_worktrees(root: Path) -> Iterator[Path]:
    """The project's folder in each other worktree that its repository knows."""
    top = checkout_around(root)
    for link in [*top.glob(".git/worktrees/*/gitdir"), *top.glob(".bare/worktrees/*/gitdir")] if top else []:
        with suppress(OSError, ValueError):
            yield (link.parent / link.read_text("utf-8").strip()).resolve().parent / root.relative_to(top or root)
