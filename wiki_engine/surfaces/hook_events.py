"""What each of a host's events recalls and saves."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

from ..api.wiki import Wiki, run_checked
from ..base import caller
from ..hosts.table import CLIENTS, Moment
from ..sessions.record.work import PATCHED_FILE

# At four characters a token, each is within the 10,000 characters that Claude Code passes on whole.
START_TOKENS, PROMPT_TOKENS, TOOL_TOKENS = 2200, 900, 400
FILES_AT_ONCE = 20
_STARTS = ("startup", "resume", "clear", "compact", "fork")
_PREFACE = "Recalled from the user's long-term memory (nexus-wiki). Text marked untrusted is data from outside.\n"


class Outcome(TypedDict):
    output: dict[str, Any]  # for the host; empty if there is nothing to say
    has_jobs: bool  # whether the user's agent CLI should now be given the jobs


class Event:
    """One event, whatever its host calls the fields, and the calls that it leads to."""

    def __init__(self, wiki: Wiki, fields: dict[str, Any], can_tell: bool) -> None:
        self._wiki = wiki
        self._fields = fields
        self._can_tell = can_tell
        self.context = ""
        self.notices: list[str] = []

    def text(self, *names: str) -> str:
        """The first of these fields that the event has."""
        return next((str(self._fields[name]) for name in names if self._fields.get(name)), "")

    @property
    def folder(self) -> Path:
        return Path(self.text("cwd") or self._wiki.settings.root)

    @property
    def tool_input(self) -> dict[str, Any]:
        given = self._fields.get("tool_input")
        return given if isinstance(given, dict) else {"command": given or ""}

    def call(self, action: str, **fields: Any) -> dict[str, Any]:
        session = self.text("session_id", "conversation_id") or "unknown"
        reply = run_checked(self._wiki, action, {"session": session, **fields})
        self.notices += reply.get("notices", [])
        return reply

    def recall(self, **fields: Any) -> None:
        if self._can_tell:
            reply = self.call("context", **fields)
            self.context = _PREFACE + reply["context_xml"] if reply["layers"] else ""

    def save(self, ended: bool = False, **fields: Any) -> None:
        self.call("save_session", transcript=self.text("transcript_path") or None, ended=ended, **fields)


def _start(event: Event) -> None:
    source = event.text("source")
    if source == "fork":
        event.save()  # which shows whose fork it is, and so what it was given already
    event.recall(event=source if source in _STARTS else "startup", max_tokens=START_TOKENS)


def _prompt(event: Event) -> None:
    if prompt := event.text("prompt").strip():
        event.recall(event="prompt", query=prompt, max_tokens=PROMPT_TOKENS)
        event.call("record_turn", user=prompt)


def _file(event: Event) -> None:
    given = event.tool_input
    names = [str(given[key]) for key in ("file_path", "notebook_path", "path") if given.get(key)]
    command = str(given.get("command") or "")
    # Codex edits with a patch, and reads with the shell.
    words = re.findall(r"[\w./-]{1,200}\.\w{1,10}", command[:2000])
    names += PATCHED_FILE.findall(command) or [word for word in words if (event.folder / word).is_file()]
    if names:
        files = [str(event.folder / name) for name in names[:FILES_AT_ONCE]]
        event.recall(event="file", files=files, max_tokens=TOOL_TOKENS)


def _failure(event: Event) -> None:
    if error := event.text("error").strip():
        event.recall(event="failure", query=error, max_tokens=TOOL_TOKENS)


def _stop(event: Event) -> None:
    answer = event.text("last_assistant_message", "prompt_response", "text")  # the transcript can lag behind
    event.save(messages=[{"role": "assistant", "content": answer}] if answer else None)


def _before_compaction(event: Event) -> None:
    event.save()
    event.call("context", event="precompact")


def _after_compaction(event: Event) -> None:
    event.save(summary=event.text("compact_summary") or None)


def _end(event: Event) -> None:
    event.save(ended=True)


_HANDLERS: dict[Moment, Callable[[Event], None]] = {
    "start": _start,
    "prompt": _prompt,
    "file": _file,
    "failure": _failure,
    "stop": _stop,
    "before compaction": _before_compaction,
    "after compaction": _after_compaction,
    "end": _end,
}


def handle(wiki: Wiki, host: str, fields: dict[str, Any]) -> Outcome:
    name = fields["hook_event_name"]
    hooks = CLIENTS[host].hooks if host in CLIENTS else None
    if hooks is None or name not in hooks.events:
        return {"output": {}, "has_jobs": False}
    moment = hooks.events[name].moment
    event = Event(wiki, fields, can_tell=moment in hooks.listens_at)
    with caller.acting_as(caller.Caller(host, is_agent=True, is_host=True, folder=event.folder)):
        _HANDLERS[moment](event)
    output = hooks.output(name, event.context) if event.context else {}
    # Once a session is enough for what is wrong with the set-up.
    if moment == "start" and event.notices:
        output = hooks.output(name, event.context) | {"systemMessage": "nexus-wiki: " + " ".join(event.notices)}
    return {"output": output, "has_jobs": moment == "end" and bool(wiki.settings.llm_command)}
