"""Whether each host's settings connect it to a wiki, and if not, what is wrong."""

import json
import re
import shutil
import tomllib
from pathlib import Path

from .table import CLIENTS, NAME, SHARED_CLAUDE_SETTINGS, Hooks, hermes_home, hooks_in, is_our_hook

CONNECTED = "connected"


def connections(root: Path) -> dict[str, str]:
    """Each client whose settings mention nexus-wiki, with "connected" or what is wrong."""
    found = {}
    for name, client in CLIENTS.items():
        for for_user in (True, False):
            file = client.file(root, for_user)
            try:
                text = file.read_text("utf-8-sig") if file.is_file() else ""
                state = _state(name, text, root, for_user) if NAME in text else ""
            except (ValueError, OSError, AttributeError, LookupError, TypeError) as error:
                found[name] = f"{file} cannot be read ({error})"
                continue
            if state == CONNECTED:
                found[name] = state
            elif state:
                option = " --user" if for_user and client.project_file else ""
                found[name] = f"{state}; run `nexus-wiki setup {name}{option}`"
    return found


def _state(name: str, text: str, root: Path, for_user: bool) -> str:
    if name == "hermes":
        return _hermes_state(text)
    client = CLIENTS[name]
    parse = tomllib.loads if client.file(root, for_user).suffix == ".toml" else json.loads
    server = parse(text).get(client.key, {}).get(NAME)
    if not server:
        return ""
    if "command" not in server:
        return CONNECTED  # over HTTP
    if not shutil.which(server["command"]):
        return f"{server['command']} is gone"
    arguments = server.get("args", [])
    named = arguments[arguments.index("--root") + 1] if "--root" in arguments else client.project_variable
    if named != client.project_variable and Path(named).resolve() != root:
        return f"it uses another wiki, {named}"
    if client.hooks is None:
        return CONNECTED
    if name == "claude-code" and not for_user and _hooked_events(root / SHARED_CLAUDE_SETTINGS):
        return f"its hooks are in {SHARED_CLAUDE_SETTINGS}, which is for committing"
    return _hooks_state(client.hooks, root, for_user)


def _hooks_state(hooks: Hooks, root: Path, for_user: bool) -> str:
    hooked = _hooked_events(hooks.file(root, for_user))
    missing = [event for event in hooks.events if event not in hooked]
    return f"hooks are missing for {', '.join(missing)}" if missing else CONNECTED


def _hooked_events(file: Path) -> set[str]:
    events = json.loads(file.read_bytes()).get("hooks", {}) if file.exists() else {}
    return {
        event
        for event, entries in events.items()
        if isinstance(entries, list) and any(is_our_hook(hook) for entry in entries for hook in hooks_in(entry))
    }


def _hermes_state(config: str) -> str:
    if not re.search(rf"^[^#\n]*\bprovider: *[\"']?{NAME}", config, re.M):
        return "another memory provider is selected"
    link = hermes_home() / "plugins" / NAME / "connection.json"
    if not link.exists():
        return "its plugin is missing"
    program = json.loads(link.read_bytes())["command"][0]
    return CONNECTED if shutil.which(program) else f"{program} is gone"
