"""OpenCode. It has plugins in place of hooks, and keeps its sessions in one database.

A session's log is named by the database's path with the session's id after it.
"""

import json
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from .host import NAME, Environment, Hook, Hooks, Host, Logs, home, is_within
from .log import MALFORMED, Json, Log, Steps

_PARTS = """
    select message.id, message.data, part.data from message join part on part.message_id = message.id
    where message.session_id = ? order by message.time_created, message.id, part.id
"""


def _settings() -> Path:
    return home("XDG_CONFIG_HOME", ".config") / "opencode"


def _rows(database: Path, query: str, *values: str) -> list[Any]:
    import sqlite3

    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(query, values).fetchall()
    return []


def _databases(data: Path) -> list[Path]:
    """Each channel of releases has one."""
    return sorted(data.glob("opencode/opencode*.db"))


def _read_event(event: Json, env: Environment) -> Json:
    data = Path(env.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    session = str(event.get("session_id"))
    holding = (file for file in _databases(data) if _rows(file, "select 1 from session where id = ?", session))
    return {"transcript_path": next((str(file / session) for file in holding), None)}


def _load(log: Path) -> list[Json]:
    columns = "id, parent_id, directory, title, permission, revert"
    found = log.parent.is_file() and _rows(log.parent, f"select {columns} from session where id = ?", log.name)
    if not found:
        return []
    records = [{"opencode_session": dict(zip(columns.split(", "), found[0], strict=True))}]
    for id, message, part in _rows(log.parent, _PARTS, log.name):
        with suppress(*MALFORMED):
            records.append({"id": id, "message": json.loads(message), "part": json.loads(part)})
    return records


def _read_log(records: list[Json]) -> Log:
    steps, session = Steps(), records[0]["opencode_session"]
    undone = json.loads(session["revert"] or "{}").get("messageID")  # kept until the next prompt
    for record in records[1:]:
        if record["id"] == undone:
            break
        with suppress(*MALFORMED):
            _follow(steps, record["id"], record["message"], record["part"])
    rules = json.loads(session["permission"] or "[]")
    return Log(
        session["id"],
        steps.gathered(),
        folder=session["directory"],
        title="" if session["title"].startswith("New session - ") else session["title"],
        is_headless={"permission": "question", "pattern": "*", "action": "deny"} in rules,
        is_delegated=bool(session["parent_id"]),
    )


def _follow(steps: Steps, id: str, message: Json, part: Json) -> None:
    when = message["time"]["created"] / 1000, id
    if part["type"] == "text" and message.get("summary") is True:
        steps.distil("summary", part["text"])
    elif part["type"] == "text" and not (part.get("synthetic") or part.get("ignored")):
        steps.say(message["role"], part["text"], *when)
    elif part["type"] == "tool" and (state := part["state"])["status"] == "completed":
        about, output = state.get("metadata") or {}, state["output"]
        report = re.search(r"<task_result>(.*)</task_result>", output, re.S)
        steps.call(part["callID"], part["tool"], state["input"])
        steps.finish(part["callID"], report[1] if report else about.get("output"), bool(about.get("exit")))
        if part["tool"] == "question":
            pairs = zip(state["input"]["questions"], about["answers"], strict=False)
            answers = [f"{asked['question']} -> {', '.join(given)}" for asked, given in pairs if given]
            steps.say("user", "\n".join(answers), *when, is_dialog=True)
    elif part["type"] == "tool" and part["state"]["error"].startswith("The user rejected permission"):
        steps.say("user", part["state"]["error"].partition("the following feedback: ")[2], *when, is_dialog=True)


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    for database in _databases(home("XDG_DATA_HOME", ".local/share")):
        sessions = _rows(database, "select id, directory from session where parent_id is null order by time_created")
        yield from (database / id for id, folder in sessions if is_within(folder, folders))


HOST = Host(
    "opencode.json",
    lambda: _settings() / "opencode.json",
    "mcp",
    lambda command: {"type": "local", "command": command},
    program="opencode",
    hooks=Hooks(
        f".opencode/plugins/{NAME}.js",
        lambda: _settings() / f"plugins/{NAME}.js",
        {
            "start": Hook("start"),
            "prompt": Hook("prompt"),
            "call": Hook("call"),
            "file": Hook("file"),
            "failure": Hook("failure"),
            "stop": Hook("stop"),
            "compacting": Hook("before compaction"),
            "end": Hook("end"),
        },
        _read_event,
        output=lambda _, text: {"context": text},
        plugin="opencode.js",
    ),
    logs=Logs(lambda record: "opencode_session" in record, _read_log, _find_logs, _load),
    instructions=("**/AGENTS.md",),
    own_instructions=lambda: [_settings() / "AGENTS.md"],
    also_loads=lambda root: [] if (root / "AGENTS.md").exists() else [root / "CLAUDE.md"],
)
