"""Gemini CLI."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from . import host
from .host import SAVING_TOOL, TIMEOUT, Environment, Hook, Hooks, Host, Logs
from .log import MALFORMED, Json, Log, Steps, last_records, records_in, steps_of, text_of

_DELEGATING = "invoke_agent"
# Our context comes escaped, so the first closing tag is the right one. A file's content does not.
_ADDED = re.compile(
    r"<(hook_context|session_context)>.*?</\1>|--- Content from referenced files ---.*--- End of content ---", re.S
)
_EXIT_CODE = re.compile(r"^Exit Code: [1-9]", re.M)
_COMPACTED = "Got it. Thanks for the additional context!"  # what follows a summary, which stands as the user's


def _home() -> Path:
    return host.home("GEMINI_CLI_HOME", "")() / ".gemini"


def _typed(content: object) -> str:
    return _ADDED.sub("", text_of(content)).strip()


def _read_event(event: Json, env: Environment) -> Json:
    name, tool = event["hook_event_name"], event.get("tool_name")
    read: Json = {"prompt": _typed(event.get("prompt")), "last_assistant_message": event.get("prompt_response")}
    opens_with_context = str(event.get("prompt")).startswith("<hook_context>")
    read["is_headless"] = opens_with_context or host.was_started_with(env, "gemini", "-p", "--prompt")
    # On resuming, it leaves out each message that opens with our context. In a headless run that would be the prompt.
    if name == "SessionStart" and read["is_headless"]:
        read["moment"] = None  # so the brief comes after the prompt
    elif event.get("source") == "resume":
        read["source"] = "clear"
    if tool:
        read["agent_id"] = _running_subagent(Path(str(event.get("transcript_path"))))
    if tool == _DELEGATING:
        return read | {"moment": "subagent", "agent_id": read["agent_id"] or "subagent"}
    if tool == "run_shell_command":
        result = event.get("tool_response") or {}
        has_failed = _EXIT_CODE.search(str(result.get("llmContent")))
        return read | {"moment": "failure", "error": result.get("returnDisplay") if has_failed else ""}
    if name == "AfterAgent":  # its own event for a compaction comes before every request, whether or not one follows
        read["was_compacted"] = _was_just_compacted(Path(str(event.get("transcript_path"))))
    return read


def _running_subagent(log: Path) -> str:
    """A subagent's events look like its parent's, whose log meanwhile ends with the unfinished call."""
    with suppress(*MALFORMED):
        calls = [record for record in last_records(log) if "id" in record][-1]["toolCalls"]
        return " ".join(call["id"] for call in calls if call["name"] == _DELEGATING and "result" not in call)
    return ""


def _was_just_compacted(log: Path) -> bool:
    """A compaction at the start of a turn is logged before the turn's prompt."""
    with suppress(OSError):
        if _COMPACTED in (text := log.read_text("utf-8", errors="replace")):
            kinds = [step[0] for step in _read_log(list(records_in(text.split("\n")))).steps]
            prompts = [at for at, kind in enumerate(kinds) if kind == "user"]
            return "summary" in kinds[max([1, *prompts]) - 1 :]
    return False


def _output(event: Json, text: str) -> Json:
    if event.get("tool_name") == _DELEGATING:  # a subagent is told nothing but its task
        task = event["tool_input"]  # which is replaced, though its manual says merged
        return {"hookSpecificOutput": {"tool_input": task | {"prompt": f"{text}\n\n{task.get('prompt')}"}}}
    # It escapes our markup, which would then read just like the escaped text of a page.
    return host.nested_output(event, re.sub(r"&(?=[lg]t;)", "&amp;", text))


def _messages(records: list[Json]) -> dict[str, Json]:
    """A message is written again whenever it grows. What a compaction takes out of the list was still said."""
    messages: dict[str, Json] = {}
    is_copying = False  # the turns that a compaction keeps follow it under new ids
    for record in records:
        is_copying = is_copying and "id" in record
        with suppress(*MALFORMED):
            if "$rewindTo" in record:
                messages = dict(list(messages.items())[: list(messages).index(record["$rewindTo"])])
            for message in [record] if "id" in record else record.get("$set", record).get("messages", []):
                if text_of(message["content"]) == _COMPACTED:
                    messages[next(reversed(messages))]["type"], is_copying = "summary", True
                elif not is_copying:
                    messages[message["id"]] = message
    return messages


def _read_log(records: list[Json]) -> Log:
    messages = _messages(records)
    prompts = [text_of(message.get("content")) for message in messages.values() if message.get("type") == "user"]
    return Log(
        str(records[0].get("sessionId") or ""),
        steps_of(messages.values(), _follow),
        is_headless=any(prompt.startswith("<hook_context>") and _typed(prompt) for prompt in prompts),
        is_delegated=records[0].get("kind") == "subagent",
    )


def _follow(steps: Steps, message: Json) -> None:
    text, steps.when = _typed(message["content"]), (message.get("timestamp"), message["id"])
    if message["type"] == "summary":
        steps.distil("summary", text.rpartition("<state_snapshot>")[2].partition("</state_snapshot>")[0])
    steps.say("assistant" if message["type"] == "gemini" else message["type"], text)
    for call in message.get("toolCalls") or []:
        steps.call(call["id"], call["name"], call["args"])
        if call["status"] != "success":
            steps.drop(call["id"])
            continue
        output = str(call["result"][0]["functionResponse"]["response"].get("output"))
        if call["name"] == _DELEGATING:
            report = output.partition("Result:\n")[2]
            with suppress(*MALFORMED):  # most subagents answer in a form
                report = json.JSONDecoder().raw_decode(report)[0]["response"]
            steps.finish(call["id"], report)
        else:
            steps.finish(call["id"], call.get("resultDisplay"), bool(_EXIT_CODE.search(output)))


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    for mark in _home().glob("tmp/*/.project_root"):
        with suppress(OSError, ValueError):
            if host.is_within(mark.read_text("utf-8").strip(), folders):
                yield from mark.parent.glob("chats/session-*.jsonl")


HOST = Host(
    ".gemini/settings.json",
    lambda: _home() / "settings.json",
    approval="Trust the folder and its hooks when it asks.",
    program="gemini",
    hooks=Hooks(
        ".gemini/settings.json",
        lambda: _home() / "settings.json",
        {
            "SessionStart": Hook("start"),
            "BeforeAgent": Hook("prompt"),
            "BeforeTool": Hook("call", f"{_DELEGATING}|{SAVING_TOOL}"),
            "AfterTool": Hook("file", "read_file|write_file|replace|run_shell_command"),
            "PreCompress": Hook("before compaction", "manual"),
            "AfterAgent": Hook("stop"),
            "SessionEnd": Hook("end"),
        },
        _read_event,
        lambda command, hook: host.group_entry(command, hook, TIMEOUT * 1000),
        _output,
    ),
    logs=Logs(lambda record: "projectHash" in record, _read_log, _find_logs),
    instructions=("**/GEMINI.md",),
    own_instructions=lambda: [_home() / "GEMINI.md"],
)
