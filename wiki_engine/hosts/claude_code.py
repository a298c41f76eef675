"""Claude Code."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..base.roots import checkout_around
from .host import CONVERSATION, Environment, Hook, Hooks, Host, Logs, home, is_within
from .log import MALFORMED, Json, Log, Steps, blocks, records_in, steps_of, text_of

PROJECT_FOLDER = "CLAUDE_PROJECT_DIR"  # given to hooks and to servers, which it may start elsewhere
_HEADLESS = "sdk-cli"
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)\b")  # how CLAUDE.md takes in another file
_NOT_RUN = re.compile(r"The user (?:doesn't want|rejected)|\[Request interrupted|<tool_use_error>|Permission to use")
_REFUSAL = re.compile(r"The user (?:doesn't want|rejected).*?the user said:\s*(.*?)(?:\n\nNote: The user's .*)?", re.S)
_PLAN = re.compile(
    r"Implement the following plan:\s*(.*?)(?:\s*If you need specific details from before exiting plan mode.*?)?"
    r"(?:\nUser feedback on this plan: (.*))?",
    re.S,
)
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}  # the last is the user's own
_home = home("CLAUDE_CONFIG_DIR", ".claude")


def _read_event(event: Json, env: Environment) -> Json:
    prompt, fields = str(event.get("prompt")).strip(), {"is_headless": env.get("CLAUDE_CODE_ENTRYPOINT") == _HEADLESS}
    if prompt.startswith("<task-notification>"):
        return fields | {"prompt": ""}
    return fields | {"is_a_plan": bool(_PLAN.fullmatch(prompt))}


def _read_log(records: list[Json]) -> Log:
    live = _without_abandoned([record for record in records if "message" in record or "uuid" in record])
    session = next((record["sessionId"] for record in reversed(live) if record.get("sessionId")), "")
    own = [record for record in live if _is_own(record, session)]
    ids = {None, *(str(record.get("uuid")) for record in own)}
    named = [r for r in records if str(r.get("type")) in _TITLES and (r.get("leafUuid") and str(r["leafUuid"])) in ids]
    titles = [record.get(key) for kind, key in _TITLES.items() for record in named if record["type"] == kind]
    branches = [record["gitBranch"] for record in own if record.get("gitBranch") not in (None, "", "HEAD")]
    return Log(
        str(session),
        steps_of(live, lambda steps, record: _follow(steps, record, session)),
        branch=str(branches[-1]) if branches else "",
        folder=next((str(record["cwd"]) for record in own if record.get("cwd")), ""),
        title=str(titles[-1] or "") if titles else "",
        is_headless={str(record.get("entrypoint")) for record in own if _is_prompt(record)} == {_HEADLESS},
    )


def _without_abandoned(records: list[Json]) -> list[Json]:
    """Going back to an earlier prompt starts a new branch. So do tools that run at once, but those branches count."""
    places: dict[str, int] = {}
    nodes: list[tuple[Json, int]] = []  # with the place of its parent; -1 for none
    for record in records:
        id = str(record.get("uuid") or len(nodes))
        if id in places or record.get("isSidechain"):
            continue
        parent = record.get("parentUuid", "unknown") or record.get("logicalParentUuid")
        is_root = not parent and record.get("type") != "system"
        nodes.append((record, -1 if is_root else places.get(str(parent), len(nodes) - 1)))
        places[id] = len(nodes) - 1
    spoken = (at for at, (record, _) in enumerate(nodes) if _is_prompt(record) or record.get("type") == "assistant")
    leaf = at = max(spoken, default=-1)
    trunk, abandoned = set(), set()
    while at >= 0:
        trunk.add(at)
        at = nodes[at][1]
    for at, (record, parent) in enumerate(nodes[:leaf]):
        if at not in trunk and (parent in abandoned or _is_prompt(record)):
            abandoned.add(at)
    return [record for at, (record, _) in enumerate(nodes) if at not in abandoned]


def _is_own(record: Json, session: str) -> bool:
    return bool(record.get("sessionId", session) == session and not record.get("forkedFrom"))


def _is_prompt(record: Json) -> bool:
    with suppress(*MALFORMED):
        is_hosts = record.get("isMeta") or record.get("isCompactSummary")
        return record["type"] == "user" and not is_hosts and not blocks(record["message"]["content"], "tool_result")
    return False


def _follow(steps: Steps, record: Json, session: str) -> None:
    steps.when = record.get("timestamp"), record.get("uuid")
    if not _is_own(record, session):
        if plan := _PLAN.fullmatch(text_of(record["message"]["content"])):
            steps.distil("plan", plan[1])  # what this session was started to carry out
        return
    match record:
        case {"type": "attachment", "attachment": {"type": "queued_command"} as queued} if not queued.get("isMeta"):
            _prompt(steps, queued, text_of(queued["prompt"]))
        case {"isCompactSummary": True}:
            steps.distil("summary", _summary(text_of(record["message"]["content"])))
        case {"isMeta": True} | {"isApiErrorMessage": True}:
            pass
        case {"type": "assistant", "message": {"content": content}}:
            steps.message("assistant", content)
        case {"type": "user", "message": {"content": content}}:
            for result in blocks(content, "tool_result"):
                _result(steps, result, record.get("toolUseResult"))
            _prompt(steps, record, text_of(content))


def _prompt(steps: Steps, record: Json, text: str) -> None:
    is_a_persons = (record.get("origin") or {}).get("kind") in (None, "human", "user")
    if text.lstrip().startswith("<task-notification>"):
        steps.distil("report", text.partition("<result>")[2].rpartition("</result>")[0])
    elif plan := _PLAN.fullmatch(text):
        steps.distil("plan", plan[1])
        steps.say("user", plan[2], is_dialog=True)
    elif is_a_persons and record.get("commandMode", "prompt") == "prompt":
        steps.say("user", text)


def _result(steps: Steps, result: Json, details: object) -> None:
    call, output, has_failed = result["tool_use_id"], text_of(result.get("content")), bool(result.get("is_error"))
    details = details if isinstance(details, dict) else {}
    tool, arguments = steps.called(call)
    refusal = _REFUSAL.fullmatch(output) if has_failed else None
    if refusal and not refusal[1].startswith("The user wants to clarify these questions."):
        steps.say("user", refusal[1], is_dialog=True)
    # A plan that is to be carried out in a new session is refused too, but without words.
    if not refusal and (tool == "exitplanmode" or "isAgent" in details):
        steps.distil("plan", arguments.get("plan") or details.get("plan"))
    if "questions" in details:
        steps.answer(details["answers"].items())
    if (has_failed and _NOT_RUN.match(output)) or details.get("backgroundTaskId"):
        steps.drop(call)
    else:  # a subagent's report comes with a frame, and one in the background only later
        steps.finish(call, details.get("content") if "agentId" in details else output, has_failed)


def _summary(text: str) -> str:
    text = re.sub(r"\A.*?^Summary:|\AThis session is being continued[^\n]*", "", text, count=1, flags=re.S | re.M)
    text = re.sub(r"<system-reminder>.*?</system-reminder>", "", text, flags=re.S)
    return re.split(r"\n(?:If you need specific details from before|(?:Please c|C)ontinue the conversation)", text)[0]


def _folder_for(project: Path) -> Path:
    return _home() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))[:200]


def _find_logs(folders: list[Path]) -> Iterator[Path]:
    """A folder's name loses its punctuation and is cut short, so only the log tells /a/b-c from /a/b/c."""
    for folder in folders:
        for file in (_home() / "projects").glob(f"{_folder_for(folder).name}*/*.jsonl"):
            with suppress(OSError), file.open(encoding="utf-8", errors="replace") as lines:
                opening = next((record for record in islice(records_in(lines), 200) if "cwd" in record), {})
                if is_within(opening.get("cwd"), folders) and not opening.get("isSidechain"):
                    yield file


def _memory_folder(root: Path) -> Path:
    """A project's shared settings cannot move it, as they cannot for Claude Code."""
    for settings in (root / ".claude/settings.local.json", _home() / "settings.json"):
        with suppress(OSError, *MALFORMED):
            return Path(json.loads(settings.read_bytes())["autoMemoryDirectory"]).expanduser()
    return _folder_for(checkout_around(root) or root) / "memory"


def taken_in_by(claude_md: Path) -> list[Path]:
    """The files that are loaded through a CLAUDE.md: what it is a link to, and what it imports."""
    names = _IMPORT.findall(claude_md.read_text("utf-8-sig", errors="replace")) if claude_md.is_file() else []
    return [file.resolve() for file in (claude_md, *(claude_md.parent / name for name in names)) if file.is_file()]


def _also_loads(root: Path) -> list[Path]:
    """Of its memories it loads the list, and the notes beside that only on demand."""
    own = [file for name in ("CLAUDE.md", ".claude/CLAUDE.md") for file in taken_in_by(root / name)]
    return [*(own or [root / "AGENTS.md"]), _memory_folder(root) / "MEMORY.md"]


def _confinement(given: list[str]) -> list[str]:
    model = [] if any(word.startswith("--model") for word in given) else ["--model", "haiku"]
    settings = {"disableAllHooks": True, "autoMemoryEnabled": False, "env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}
    flags = ["--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]
    return [*model, "--tools", "", "--settings", json.dumps(settings), *flags]


HOST = Host(
    ".mcp.json",
    lambda: home("CLAUDE_CONFIG_DIR", "")() / ".claude.json",
    approval="Approve the nexus-wiki server when it asks, and allow its tools (mcp__nexus-wiki).",
    program="claude",
    hooks=Hooks(
        ".claude/settings.local.json",
        lambda: _home() / "settings.json",
        CONVERSATION
        | {
            "PostToolUse": Hook("file", "Read|Edit|Write|MultiEdit|NotebookEdit"),
            "PostToolUseFailure": Hook("failure", "Bash"),
            "PostCompact": Hook("after compaction"),
        },
        _read_event,
        has_powershell=False,
    ),
    logs=Logs(
        lambda record: record.get("type") in ("user", "assistant") and "message" in record, _read_log, _find_logs
    ),
    instructions=("**/CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md"),
    own_instructions=lambda: [_home() / "CLAUDE.md", *sorted(_home().glob("rules/**/*.md"))],
    also_loads=_also_loads,
    memories=lambda root: sorted(_memory_folder(root).glob("*.md")),
    skills=lambda: _home() / "skills",
    job_command="claude -p",
    confinement=_confinement,
)
