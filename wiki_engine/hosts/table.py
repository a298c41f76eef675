"""The agent hosts, a row each: where one keeps its settings, and how its hooks are written and answered."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

NAME = "nexus-wiki"
Moment = Literal["start", "prompt", "file", "failure", "stop", "before compaction", "after compaction", "end"]
WHILE_WORKING: tuple[Moment, ...] = ("start", "prompt", "file", "failure")
RECALL_TIMEOUT, SAVE_TIMEOUT = 15, 30  # seconds that a host is asked to wait


class Hook(NamedTuple):
    moment: Moment
    matcher: str = ""  # the tools that it is for

    @property
    def seconds(self) -> int:
        return RECALL_TIMEOUT if self.moment in WHILE_WORKING else SAVE_TIMEOUT


class Hooks(NamedTuple):
    project_file: str
    user_file: Callable[[], Path]
    events: dict[str, Hook]
    entry: Callable[[str, Hook], dict[str, Any]]  # one item in an event's list, given the command
    output: Callable[[str, str], dict[str, Any]]  # what adds text to the context, given the event's name
    listens_at: tuple[Moment, ...] = WHILE_WORKING  # when the host takes such text
    version: int | None = None  # of the file's format, where the host wants one

    def file(self, root: Path, for_user: bool) -> Path:
        return self.user_file() if for_user else root / self.project_file


class Client(NamedTuple):
    project_file: str | None
    user_file: Callable[[], Path]
    key: str = "mcpServers"
    hooks: Hooks | None = None
    project_variable: str = ""  # how its settings name the open project, if it starts servers elsewhere
    approval: str = ""  # what the user must still do there

    def file(self, root: Path, for_user: bool) -> Path:
        return self.user_file() if for_user or not self.project_file else root / self.project_file


def _home(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual)


def claude_home() -> Path:
    return _home("CLAUDE_CONFIG_DIR", ".claude")


def hermes_home() -> Path:
    default = Path(os.environ["LOCALAPPDATA"], "hermes") if os.name == "nt" else Path.home() / ".hermes"
    return Path(os.environ.get("HERMES_HOME") or default)


def _applications() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _home("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME", ".config")


def _group(command: str, hook: Hook, timeout: int) -> dict[str, Any]:
    """Other hosts read Claude Code's files too. They refuse an empty matcher and drop `args`, so it has neither."""
    matcher = {"matcher": hook.matcher} if hook.matcher else {}
    return matcher | {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}


def _claude_entry(command: str, hook: Hook) -> dict[str, Any]:
    return _group(command, hook, hook.seconds)


def _claude_output(event: str, text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


_CONVERSATION = {
    "SessionStart": Hook("start"),
    "UserPromptSubmit": Hook("prompt"),
    "PreCompact": Hook("before compaction"),
    "Stop": Hook("stop"),
    "SessionEnd": Hook("end"),
}
HOOKS = _CONVERSATION | {
    "PostToolUse": Hook("file", "Read|Edit|Write|MultiEdit|NotebookEdit"),
    "PostToolUseFailure": Hook("failure", "Bash"),
    "PostCompact": Hook("after compaction"),
}

CLIENTS = {
    "claude-code": Client(
        ".mcp.json",
        lambda: _home("CLAUDE_CONFIG_DIR", "") / ".claude.json",
        hooks=Hooks(
            ".claude/settings.local.json", lambda: claude_home() / "settings.json", HOOKS, _claude_entry, _claude_output
        ),
        approval="Approve the nexus-wiki server when it asks, and allow its tools (mcp__nexus-wiki).",
    ),
    "claude-desktop": Client(None, lambda: _applications() / "Claude/claude_desktop_config.json"),
    "codex": Client(
        ".codex/config.toml",
        lambda: _home("CODEX_HOME", ".codex") / "config.toml",
        "mcp_servers",
        Hooks(
            ".codex/hooks.json",
            lambda: _home("CODEX_HOME", ".codex") / "hooks.json",
            _CONVERSATION | {"PostToolUse": Hook("file", "apply_patch|Bash"), "PostCompact": Hook("after compaction")},
            _claude_entry,
            _claude_output,
        ),
        approval="Trust the project when it asks, then trust the hooks under /hooks.",
    ),
    "copilot": Client(
        ".github/mcp.json",
        lambda: _home("COPILOT_HOME", ".copilot") / "mcp-config.json",
        hooks=Hooks(
            f".github/hooks/{NAME}.json",
            lambda: _home("COPILOT_HOME", ".copilot") / f"hooks/{NAME}.json",
            _CONVERSATION | {"PostToolUse": Hook("file")},
            lambda command, hook: {"type": "command", "command": command, "timeoutSec": hook.seconds},
            lambda _, text: {"additionalContext": text},
            version=1,
        ),
        approval="Trust the folder when it asks.",
    ),
    "cursor": Client(
        ".cursor/mcp.json",
        lambda: Path.home() / ".cursor/mcp.json",
        hooks=Hooks(
            ".cursor/hooks.json",
            lambda: Path.home() / ".cursor/hooks.json",
            {
                "sessionStart": Hook("start"),
                "beforeSubmitPrompt": Hook("prompt"),
                "afterAgentResponse": Hook("stop"),
                "preCompact": Hook("before compaction"),
                "sessionEnd": Hook("end"),
            },
            lambda command, hook: {"command": command, "timeout": hook.seconds},
            lambda _, text: {"additional_context": text},
            listens_at=("start",),
            version=1,
        ),
        project_variable="${workspaceFolder}",
        approval="Switch the nexus-wiki server on in its MCP settings.",
    ),
    "gemini": Client(
        ".gemini/settings.json",
        lambda: Path.home() / ".gemini/settings.json",
        hooks=Hooks(
            ".gemini/settings.json",
            lambda: Path.home() / ".gemini/settings.json",
            {
                "SessionStart": Hook("start"),
                "BeforeAgent": Hook("prompt"),
                "AfterTool": Hook("file", "read_file|write_file|replace"),
                "AfterAgent": Hook("stop"),
                "SessionEnd": Hook("end"),
            },
            lambda command, hook: _group(command, hook, hook.seconds * 1000),
            _claude_output,
        ),
        approval="Trust the folder and its hooks when it asks.",
    ),
    "vscode": Client(
        ".vscode/mcp.json",
        lambda: _applications() / "Code/User/mcp.json",
        "servers",
        project_variable="${workspaceFolder}",
        approval="Trust the nexus-wiki server when it first starts.",
    ),
    "hermes": Client(None, lambda: hermes_home() / "config.yaml", "memory"),
}
SHARED_CLAUDE_SETTINGS = ".claude/settings.json"  # a team commits it, and the first release wrote its hooks there


def is_our_hook(hook: Any) -> bool:
    if not isinstance(hook, dict):
        return False
    command = " ".join([str(hook.get("command")), *map(str, hook.get("args", []))])
    is_our_program = NAME in command or "wiki_engine" in command
    return is_our_program and command.partition(" --host ")[0].endswith(" hook")


def hooks_in(entry: Any) -> list[Any]:
    """An item in an event's list is a group of hooks for some hosts, and a hook itself for others."""
    return list(entry.get("hooks", [entry]))
