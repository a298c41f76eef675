"""Codex."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..base.errors import WikiError
from . import host
from .host import CONVERSATION, TIMEOUT, Environment, Hook, Hooks, Host, Logs, command_entry, group_entry, is_within
from .log import MALFORMED, Json, Log, Steps, first_record, last_records, steps_of, text_of

END_SECONDS = 3  # it warns of a hook that asks for more
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (\d+)$", re.M)
_REPLY = re.compile(r"<(send_user_message_question_reply)>(.*)</\1>", re.S)
_FEATURES = "shell_tool view_image multi_agent apps plugins hooks image_generation browser_use computer_use goals"
_CHEAP_MODELS = ("-luna", "-mini")
_home = host.home("CODEX_HOME", ".codex")


def _about(record: Json) -> Json:
    """What the first record of a log says of its session."""
    payload = record.get("payload")
    return payload if isinstance(payload, dict) and record.get("type") == "session_meta" else {}


def _read_event(event: Json, env: Environment) -> Json:
    log = Path(str(event.get("transcript_path")))
    read: Json = {"is_headless": _about(first_record(log)).get("source") == "exec"}
    if _REPLY.match(str(event.get("prompt"))):  # it is read from the log, with its question
        return read | {"prompt": ""}
    for record in last_records(log) if event.get("tool_name") == "Bash" else []:  # only the log has the exit code
        with suppress(*MALFORMED):
            if (item := record["payload"]["item"])["id"] == event["tool_use_id"] and item["exit_code"]:
                return read | {"moment": "failure", "error": event["tool_response"]}
    return read


def _read_log(records: list[Json]) -> Log:
    """Its events hold what was typed; the model's input, which it logs too, has the host's additions mixed in."""
    about = _about(records[0])
    git = about.get("git")
    return Log(
        str(about.get("id") or ""),
        steps_of(_without_undone(records), _follow),
        branch=str(git.get("branch") or "") if isinstance(git, dict) else "",
        folder=str(about.get("cwd") or ""),
        is_headless=about.get("source") == "exec",
        is_delegated=isinstance(about.get("source"), dict),
    )


def _without_undone(records: list[Json]) -> list[Json]:
    exchanges: list[list[Json]] = [[]]
    for record in records:
        with suppress(*MALFORMED):
            if record["payload"].get("type") == "task_started":
                exchanges.append([])
            elif record["payload"].get("type") == "thread_rolled_back":
                del exchanges[max(len(exchanges) - record["payload"]["num_turns"], 1) :]
            exchanges[-1].append(record)
    return [record for exchange in exchanges for record in exchange]


def _follow(steps: Steps, record: Json) -> None:
    payload, time = record["payload"], record.get("timestamp")
    steps.when = time, payload.get("call_id") or payload.get("item", {}).get("id") or time
    match record["type"], payload.get("type"):
        case "compacted", _:
            steps.distil("summary", re.sub(r"\AAnother language model started[^\n]*", "", payload["message"]))
        case "event_msg", "user_message" | "agent_message":
            steps.say("user" if payload["type"] == "user_message" else "assistant", payload["message"])
        case "event_msg", "item_completed":
            _item(steps, payload["item"])
        case "response_item", "message" if (text := text_of(payload["content"])).startswith("<subagent_notification>"):
            steps.distil("report", json.loads(text[text.index("{") : text.rindex("}") + 1])["status"]["completed"])
        case "response_item", "agent_message" if "Message Type: FINAL_ANSWER" in (text := text_of(payload["content"])):
            steps.distil("report", text.partition("Payload:\n")[2])
        case "response_item", "function_call":
            steps.call(payload["call_id"], payload["name"], json.loads(payload["arguments"]))
        case "response_item", "custom_tool_call":
            steps.call(payload["call_id"], payload["name"], payload["input"])
        case "response_item", "function_call_output" | "custom_tool_call_output":
            call, output = payload["call_id"], text_of(payload["output"])
            if output.startswith('{"answers"'):
                questions = {asked["id"]: asked["question"] for asked in steps.called(call)[1]["questions"]}
                steps.answer((questions[id], given["answers"]) for id, given in json.loads(output)["answers"].items())
            elif ended := _EXIT_CODE.search(output):
                steps.finish(call, output.partition("Output:\n")[2], ended[1] != "0")
            elif output.startswith(("apply_patch verification failed", "patch rejected")):
                steps.drop(call)


def _item(steps: Steps, item: Json) -> None:
    match item["type"]:
        case "UserMessage" if reply := _REPLY.fullmatch(text_of(item["content"]).strip()):
            steps.answer((given["question"], given["answer"]) for given in json.loads(reply[2]))
        case "UserMessage" | "AgentMessage":
            steps.say("user" if item["type"] == "UserMessage" else "assistant", item["content"])
        case "Plan":
            steps.distil("plan", item["text"])
        case "CommandExecution" if item["exit_code"] is not None:
            steps.call(item["id"], "shell", {"command": item["command"]})
            steps.finish(item["id"], item.get("aggregated_output"), item["exit_code"] != 0)
        case "FileChange" if item.get("status") == "completed":
            for file in item["changes"]:
                steps.call(item["id"], "edit", {"path": file})


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    for file in _home().glob("*sessions/**/rollout-*.jsonl"):
        about = _about(first_record(file))
        if is_within(about.get("cwd"), folders) and not isinstance(about.get("source"), dict):
            yield file


def _confinement(given: list[str]) -> list[str]:
    """Its tool for editing files cannot be taken away, but the sandbox refuses every edit. Nor can its AGENTS.md."""
    import tomllib

    file = _home() / "config.toml"
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig")) if file.exists() else {}
    except ValueError as error:
        raise WikiError(f"{file} is not valid TOML: {error}. Mend it.") from None
    overrides = ['web_search="disabled"', 'approval_policy="never"', "agents.enabled=false"]
    overrides += [f"features.{feature}=false" for feature in _FEATURES.split()]
    # A server can only be left out by its name, and a name with a dot cannot stand in a dotted key.
    servers = ", ".join(f"{json.dumps(name)}={{enabled=false}}" for name in settings.get("mcp_servers", {}))
    overrides += [f"mcp_servers={{{servers}}}"] if servers else []
    flags = ["--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"]
    if not any(word.startswith(("-m", "--model", "model")) for word in given):
        overrides.append('model_reasoning_effort="low"')
        flags += [] if "model_provider" in settings else _cheap_model()
    return [*flags, *(word for override in overrides for word in ("--config", override))]


def _cheap_model() -> list[str]:
    """From those that the account was last offered, since names come and go."""
    with suppress(OSError, *MALFORMED):
        offered = [model["slug"] for model in json.loads((_home() / "models_cache.json").read_bytes())["models"]]
        return ["--model", max(name for name in offered if name.endswith(_CHEAP_MODELS))]
    return []


HOST = Host(
    ".codex/config.toml",
    lambda: _home() / "config.toml",
    "mcp_servers",
    lambda command: command_entry(command) | {"startup_timeout_sec": 60},  # or a busy machine's session has no tools
    approval="Trust the project when it asks, then trust the hooks under /hooks.",
    program="codex",
    hooks=Hooks(
        ".codex/hooks.json",
        lambda: _home() / "hooks.json",
        CONVERSATION | {"PostToolUse": Hook("file", "apply_patch|Bash"), "PostCompact": Hook("after compaction")},
        _read_event,
        lambda command, hook: group_entry(command, hook, END_SECONDS if hook.moment == "end" else TIMEOUT),
    ),
    logs=Logs(lambda record: "payload" in record, _read_log, _find_logs),
    instructions=("**/AGENTS.md",),
    own_instructions=lambda: [_home() / "AGENTS.md"],
    memories=lambda root: sorted(_home().glob("memories/*.md")),
    job_command="codex exec",
    confinement=_confinement,
)
