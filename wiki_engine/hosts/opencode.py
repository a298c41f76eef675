"""OpenCode. It has plugins in place of hooks, and keeps its sessions in one database.

A session's log is named by the database's path with the session's id after it.
"""

import json
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from .host import NAME, Environment, Hook, Hooks, Host, Logs, Moment, home, is_within
from .log import Json, Log, Steps, steps_of

_PARTS = """
    select message.id, message.data, part.data from message join part on part.message_id = message.id
    where message.session_id = ? order by message.time_created, message.id, part.id
"""
_EVENTS: tuple[Moment, ...] = ("start", "prompt", "call", "file", "failure", "stop", "end")  # as its plugin names them
_config, _data = home("XDG_CONFIG_HOME", ".config"), home("XDG_DATA_HOME", ".local/share")


def _rows(database: Path, query: str, *values: str) -> list[Any]:
    import sqlite3

    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(query, values).fetchall()
    return []


def _databases(data: Path) -> list[Path]:
    """Each channel of releases has one."""
    return sorted(data.glob("opencode/opencode*.db"))


def _read_event(event: Json, env: Environment) -> Json:
    session = str(event.get("session_id"))
    holding = (db for db in _databases(_data(env)) if _rows(db, "select 1 from session where id = ?", session))
    return {"transcript_path": next((str(db / session) for db in holding), None)}


def _load(log: Path) -> list[Json]:
    columns = "id, parent_id, directory, title, permission, revert"
    found = log.parent.is_file() and _rows(log.parent, f"select {columns} from session where id = ?", log.name)
    if not found:
        return []
    parts = [{"id": id, "message": message, "part": part} for id, message, part in _rows(log.parent, _PARTS, log.name)]
    return [{"opencode_session": dict(zip(columns.split(", "), found[0], strict=True))}, *parts]


def _read_log(records: list[Json]) -> Log:
    session = records[0]["opencode_session"]
    undone = json.loads(session["revert"] or "{}").get("messageID")  # kept until the next prompt
    rules = json.loads(session["permission"] or "[]")
    return Log(
        session["id"],
        steps_of(takewhile(lambda record: record["id"] != undone, records[1:]), _follow),
        folder=session["directory"],
        title="" if session["title"].startswith("New session - ") else session["title"],
        is_headless={"permission": "question", "pattern": "*", "action": "deny"} in rules,
        is_delegated=bool(session["parent_id"]),
    )


def _follow(steps: Steps, record: Json) -> None:
    message, part = json.loads(record["message"]), json.loads(record["part"])
    steps.when = message["time"]["created"] / 1000, record["id"]
    if part["type"] == "text" and message.get("summary") is True:
        steps.distil("summary", part["text"])
    elif part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")):
        steps.say(message["role"], part["text"])
    elif part["type"] == "tool" and (state := part["state"])["status"] == "completed":
        about, output = state.get("metadata") or {}, state["output"]
        report = re.search(r"<task_result>(.*)</task_result>", output, re.S)
        steps.call(part["callID"], part["tool"], state["input"])
        steps.finish(part["callID"], report[1] if report else about.get("output"), bool(about.get("exit")))
        if part["tool"] == "question":
            questions = [asked["question"] for asked in state["input"]["questions"]]
            steps.answer(zip(questions, about["answers"], strict=False))
    elif part["type"] == "tool" and part["state"]["error"].startswith("The user rejected permission"):
        steps.say("user", part["state"]["error"].partition("the following feedback: ")[2], is_dialog=True)


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    for database in _databases(_data()):
        sessions = _rows(database, "select id, directory from session where parent_id is null order by time_created")
        yield from (database / id for id, folder in sessions if is_within(folder, folders))


HOST = Host(
    "opencode.json",
    lambda: _config() / "opencode/opencode.json",
    "mcp",
    lambda command: {"type": "local", "command": command},
    program="opencode",
    hooks=Hooks(
        f".opencode/plugins/{NAME}.js",
        lambda: _config() / f"opencode/plugins/{NAME}.js",
        {name: Hook(name) for name in _EVENTS} | {"compacting": Hook("before compaction")},
        _read_event,
        output=lambda _, text: {"context": text},
        plugin="opencode.js",
    ),
    logs=Logs(lambda record: "opencode_session" in record, _read_log, _find_logs, _load),
    instructions=("**/AGENTS.md",),
    own_instructions=lambda: [_config() / "opencode/AGENTS.md"],
    also_loads=lambda root: [] if (root / "AGENTS.md").exists() else [root / "CLAUDE.md"],
)
