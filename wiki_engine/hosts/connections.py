"""Whether each host's settings connect it to a wiki, and if not, what is wrong."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.errors import WikiError
from ..base.roots import find_root, shared_root
from .host import NAME, Hooks, Host, settings_text
from .log import MALFORMED
from .table import HOSTS

CONNECTED = "connected"


def connections(root: Path) -> dict[str, str]:
    """Each host whose settings mention nexus-wiki, with "connected" or what is wrong."""
    found = {}
    for name, host in HOSTS.items():
        for for_user in (True, False):
            file = host.file(root, for_user)
            try:
                state = _state(host, root, for_user) if NAME in _text(file) else ""
            except (OSError, WikiError, *MALFORMED) as error:
                found[name] = f"{file} cannot be read ({error})"
                continue
            if state == CONNECTED:
                found[name] = state
            elif state:
                option = " --user" if for_user and host.project_file else ""
                found[name] = f"{state}; run `nexus-wiki setup {name}{option}`"
    return found


def root_for_host(named: str | None, project: str) -> Path:
    """The wiki for a hook or a server. Settings that have moved with their project may still name its old place."""
    if named and not os.path.isdir(named):
        with suppress(WikiError, OSError):
            root = find_root(None, project)
            rows = [row for host in HOSTS.values() for row in (host, host.hooks) if row and row.project_file]
            if any(json.dumps(named, ensure_ascii=False)[1:-1] in _text(row.file(root, False)) for row in rows):
                return root
    return find_root(named, project)


def _text(file: Path) -> str:
    return settings_text(file).removeprefix("\ufeff")


def _state(host: Host, root: Path, for_user: bool) -> str:
    import tomllib

    file = host.file(root, for_user)
    if host.provider:
        return host.provider.problem(_text(file)) or CONNECTED
    server = (tomllib.loads if file.suffix == ".toml" else json.loads)(_text(file)).get(host.key, {}).get(NAME)
    if not server:
        return ""
    if "command" not in server:
        return CONNECTED  # over HTTP
    program, *arguments = command_of(server)
    if not shutil.which(program):
        return f"{program} is gone"
    named = arguments[arguments.index("--root") + 1] if "--root" in arguments else host.project_variable
    if named != host.project_variable and Path(named).resolve() != shared_root(root):
        return f"it uses another wiki, {named}" if os.path.isdir(named) else f"it names {named}, which is gone"
    return _hooks_state(host.hooks, root, for_user) if host.hooks else CONNECTED


def _hooks_state(hooks: Hooks, root: Path, for_user: bool) -> str:
    if hooks.plugin:
        return CONNECTED if hooks.file(root, for_user).is_file() else "its plugin is missing"
    hooked = json.loads(_text(hooks.file(root, for_user)) or "{}").get("hooks", {})
    missing = [
        event
        for event in hooks.events
        if not any(is_our_hook(hook) for entry in hooked.get(event, []) for hook in hooks_in(entry))
    ]
    return f"hooks are missing for {', '.join(missing)}" if missing else CONNECTED


def command_of(entry: dict[str, Any]) -> list[str]:
    """The words of a server's or a hook's command, however its host has them written."""
    command = entry.get("command", [])
    return [str(word) for word in (*(command if isinstance(command, list) else [command]), *entry.get("args", []))]


def is_our_hook(hook: Any) -> bool:
    command = " ".join(command_of(hook)) if isinstance(hook, dict) else ""
    return (NAME in command or "wiki_engine" in command) and command.partition(" --host ")[0].endswith(" hook")


def hooks_in(entry: Any) -> list[Any]:
    """An item in an event's list is a group of hooks for some hosts, and a hook itself for others."""
    return list(entry.get("hooks", [entry]))
