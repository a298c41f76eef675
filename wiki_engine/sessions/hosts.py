"""Where each agent host keeps its settings, and whether they connect it to a wiki."""

import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

NAME = "nexus-wiki"
HOOKS = {"SessionStart": 15, "UserPromptSubmit": 15, "PreCompact": 30, "PostCompact": 30, "Stop": 30, "SessionEnd": 30}


class Client(NamedTuple):
    project_file: str | None
    user_file: Callable[[], Path]
    key: str = "mcpServers"

    def file(self, root: Path, for_user: bool) -> Path:
        return self.user_file() if for_user or not self.project_file else root / self.project_file


def claude_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def hermes_home() -> Path:
    default = Path(os.environ["LOCALAPPDATA"], "hermes") if os.name == "nt" else Path.home() / ".hermes"
    return Path(os.environ.get("HERMES_HOME") or default)


def _applications() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return Path(os.environ.get("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME") or Path.home() / ".config")


CLIENTS = {
    "claude-code": Client(
        ".mcp.json", lambda: Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    ),
    "claude-desktop": Client(None, lambda: _applications() / "Claude/claude_desktop_config.json"),
    "cursor": Client(".cursor/mcp.json", lambda: Path.home() / ".cursor/mcp.json"),
    "vscode": Client(".vscode/mcp.json", lambda: _applications() / "Code/User/mcp.json", "servers"),
    "codex": Client(
        ".codex/config.toml",
        lambda: Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml"),
        "mcp_servers",
    ),
    "hermes": Client(None, lambda: hermes_home() / "config.yaml", "memory"),
}


def hooks_file(root: Path, for_user: bool) -> Path:
    return (claude_home() if for_user else root / ".claude") / "settings.json"


def is_our_hook(hook: Any) -> bool:
    words = [str(hook.get("command")), *map(str, hook.get("args", []))] if isinstance(hook, dict) else [""]
    return words[-1].endswith("hook") and any(NAME in word or word == "wiki_engine" for word in words)


def connections(root: Path) -> dict[str, str]:
    """Each client whose settings mention nexus-wiki, with "connected" or what is wrong."""
    found = {}
    for name, client in CLIENTS.items():
        for for_user in (True, False):
            file = client.file(root, for_user)
            try:
                if (
                    file.is_file()
                    and NAME in (text := file.read_text("utf-8-sig"))
                    and (state := _state(name, file, text, root, for_user))
                ):
                    found[name] = state if state == "connected" else f"{state}; run `nexus-wiki setup {name}`"
            except (ValueError, OSError, AttributeError, LookupError, TypeError) as error:
                found[name] = f"{file} cannot be read ({error})"
    return found


def _state(name: str, file: Path, text: str, root: Path, for_user: bool) -> str:
    if name == "hermes":
        if not re.search(rf"^[^#\n]*\bprovider: *[\"']?{NAME}", text, re.M):
            return "another memory provider is selected"
        if not (link := hermes_home() / "plugins" / NAME / "connection.json").exists():
            return "its plugin is missing"
        program = json.loads(link.read_bytes())["command"][0]
        return "connected" if shutil.which(program) else f"{program} is gone"
    entry = (tomllib.loads if file.suffix == ".toml" else json.loads)(text).get(CLIENTS[name].key, {}).get(NAME)
    if not entry or "command" not in entry:
        return "connected" if entry else ""
    if not shutil.which(entry["command"]):
        return f"{entry['command']} is gone"
    arguments = entry.get("args", [])
    if "--root" in arguments and Path(other := arguments[arguments.index("--root") + 1]).resolve() != root:
        return f"it uses another wiki, {other}"
    if name == "claude-code":
        hooks = json.loads(file.read_bytes()).get("hooks", {}) if (file := hooks_file(root, for_user)).exists() else {}
        hooked = {
            event
            for event, groups in hooks.items()
            for group in groups
            if any(map(is_our_hook, group.get("hooks", [])))
        }
        if missing := [event for event in HOOKS if event not in hooked]:
            return f"hooks are missing for {', '.join(missing)}"
    return "connected"
