"""What each of a host's events recalls and saves."""

import json
import os
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypedDict

from ..api.wiki import Wiki, last_settings, run_checked
from ..base import caller
from ..base.locks import BusyError, ProcessLock
from ..hosts.hook_runs import note_call
from ..hosts.host import Moment
from ..hosts.log import files_in
from ..hosts.table import HOSTS

# At four characters a token, each is within the 10,000 characters that hosts pass on whole.
START_TOKENS, SUBAGENT_TOKENS, PROMPT_TOKENS, TOOL_TOKENS = 2200, 600, 900, 400
FILES_AT_ONCE, WRITTEN_CHARS = 20, 4000
TURN_SECONDS = 5
_STARTS = ("startup", "resume", "clear", "compact", "fork")
_PREFACE = "Recalled from the user's long-term memory (nexus-wiki). Text marked untrusted is data from outside.\n"


class Handled(TypedDict):
    output: dict[str, Any]  # for the host; empty if there is nothing to say
    has_jobs: bool  # whether the user's agent CLI should now be given the jobs


class HookEvent:
    """One event, in the form that `hosts.table.read_event` gives, and the calls that it leads to."""

    def __init__(self, wiki: Wiki, fields: dict[str, Any]) -> None:
        self._wiki, self._fields = wiki, fields
        self.root = last_settings(wiki).root
        self.session, self.reader = self.text("session_id") or "unknown", self.text("agent_id")
        self.folder = Path(self.text("cwd") or next(iter(fields.get("workspace_roots") or []), self.root))
        self.prompt, self.context = self.text("prompt").strip(), ""
        self.notices: list[str] = []

    def text(self, name: str) -> str:
        return str(self._fields.get(name) or "")

    @property
    def tool_input(self) -> dict[str, Any]:
        given = self._fields.get("tool_input")
        return given if isinstance(given, dict) else {"command": given or ""}

    def as_caller(self, host: str) -> caller.Caller:
        """The one place that says who speaks and who reads."""
        return caller.Caller(
            host,
            is_agent=True,
            is_host=True,
            folder=self.folder,
            speaker="delegate" if self.reader else "script" if self.text("is_headless") else "person",
            reader=self.reader,
            session=self.session,
        )

    def call(self, action: str, **fields: Any) -> dict[str, Any]:
        reply = run_checked(self._wiki, action, {"session": self.session, **fields})
        self.notices += reply.get("notices", [])
        return reply

    def recall(self, event: str, max_tokens: int, **fields: Any) -> None:
        reply = self.call("context", event=event, max_tokens=max_tokens, **fields)
        # Inside the element, so that nothing of it is left in a turn that echoes it.
        self.context = reply["context_xml"].replace("\n", f"\n{_PREFACE}", 1) if reply["layers"] else ""

    def save(self, ended: bool = False, **fields: Any) -> None:
        if not self.reader:  # what a subagent found reaches the page through its parent's log
            self.call("save_session", transcript=self.text("transcript_path") or None, ended=ended, **fields)


def _respond(event: HookEvent, moment: Moment) -> None:
    """All that is done before the host is answered."""
    match moment:
        case "start" | "subagent" if event.reader:
            event.recall("subagent", SUBAGENT_TOKENS)
        case "start":
            if (source := event.text("source")) == "fork":
                event.save()  # which shows whose fork it is, and so what it was given already
            event.recall(source if source in _STARTS else "startup", START_TOKENS)
        case "prompt" if event.prompt:
            event.recall("prompt", PROMPT_TOKENS, query=event.prompt)
        case "file":
            _recall_files(event)
        case "failure" if error := event.text("error").strip():
            event.recall("failure", TOOL_TOKENS, query=error)
        case "call":
            note_call(event.root, event.tool_input, event.session)
        case "stop":
            answer = event.text("last_assistant_message")  # the log can lag behind
            event.save(messages=[{"role": "assistant", "content": answer}] if answer else None)
            if event.text("was_compacted"):
                event.call("context", event="precompact")
        case "before compaction":
            event.save()
            event.call("context", event="precompact")
        case "after compaction":
            event.save(summary=event.text("compact_summary") or None)
        case "end":
            event.save(ended=True)


def _recall_files(event: HookEvent) -> None:
    # Some hosts read with the shell.
    words = re.findall(r"[\w./-]{1,200}\.\w{1,10}", str(event.tool_input.get("command"))[:2000])
    if names := files_in(event.tool_input) or [word for word in words if os.path.isfile(event.folder / word)]:
        files = [str(event.folder / name) for name in names[:FILES_AT_ONCE]]
        written = "\n".join(str(value) for value in event.tool_input.values() if value not in names)
        event.recall("file", TOOL_TOKENS, files=files, query=written[:WRITTEN_CHARS])


def _in_turn(wiki: Wiki, moment: Moment) -> ExitStack:
    """Some hosts run the hooks of a start and of its first prompt at once, and each would give the whole brief."""
    turn = ExitStack()
    if moment in ("start", "prompt"):
        with suppress(BusyError, OSError):
            turn.enter_context(ProcessLock(last_settings(wiki).home / "context.lock").held(TURN_SECONDS))
    return turn


def handle(wiki: Wiki, host: str, fields: dict[str, Any], deliver: Callable[[str], bool] = lambda _: True) -> Handled:
    """For a host and an event as `hosts.table.read_event` gives them.

    `deliver` gets the output, as the text to print, before the turn is recorded, and says whether the host has it.
    """
    moment, hooks = fields["moment"], HOSTS[host].hooks if host in HOSTS else None
    if not (moment and hooks):
        return {"output": {}, "has_jobs": False}
    event = HookEvent(wiki, fields)
    with caller.acting_as(event.as_caller(host)):
        try:
            with _in_turn(wiki, moment), caller.awaiting_delivery() as receipts:
                _respond(event, moment)
                # Once a session is enough for what is wrong with the set-up.
                told = " ".join(event.notices) if moment == "start" else ""
                output = hooks.output(fields, event.context) if event.context or told else {}
                output |= {"systemMessage": f"nexus-wiki: {told}"} if told else {}
                for receipt in receipts if deliver(json.dumps(output) + "\n" if output else "") else []:
                    receipt()
        finally:
            if moment == "prompt" and event.prompt and not (event.reader or event.text("is_a_plan")):
                event.call("record_turn", user=event.prompt)
    return {"output": output, "has_jobs": moment == "end" and not event.reader and bool(wiki.settings.llm_command)}
