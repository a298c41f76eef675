"""Which wiki a host means, whether its settings connect it to that, and if not, what is wrong."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base.errors import NotFoundError, WikiError
from ..base.roots import RemovedError, find_root, shared_root
from .host import NAME, PARENT, Hooks, Host, settings_text
from .log import MALFORMED, Json
from .table import HOSTS, USUAL_HOST, project_folder, read_event

CONNECTED = "connected"


def connections(root: Path) -> dict[str, str]:
    """Each host whose settings mention nexus-wiki, with "connected" or what is wrong."""
    found = {}
    for name, host in HOSTS.items():
        for for_user in (True, False):
            file = host.file(root, for_user)
            option = " --user" if for_user and host.project_file else ""
            try:
                if NAME in _text(file) and (state := _state(host, root, for_user)):
                    found[name] = state if state == CONNECTED else f"{state}; run `nexus-wiki setup {name}{option}`"
            except (OSError, WikiError, *MALFORMED) as error:
                found[name] = f"{file} cannot be read ({error})"
    return found


def read_request(request: Json) -> tuple[Path | None, str, Json]:
    """Given what a hook was run with: the wiki, if the project has one, the host and its event."""
    env = request["env"] | {PARENT: request["parent"]}
    host, event = read_event(request["host"] or USUAL_HOST, json.loads(request["stdin"]), env)
    try:
        return root_for_host(request["root"], os.path.join(request["cwd"], project_folder(event, env))), host, event
    except NotFoundError:
        return None, host, event
    except RemovedError as error:
        return None, host, event | {"removed": str(error)}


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
    missing = [event for event in hooks.events if without_our_hooks(hooked.get(event, [])) == hooked.get(event, [])]
    return f"hooks are missing for {', '.join(missing)}" if missing else CONNECTED


def command_of(entry: dict[str, Any]) -> list[str]:
    """The words of a server's or a hook's command, however its host has them written."""
    command = entry.get("command", [])
    return [str(word) for word in (*(command if isinstance(command, list) else [command]), *entry.get("args", []))]


def without_our_hooks(entries: list[Any]) -> list[Any]:
    """An item in an event's list is a group of hooks for some hosts, and a hook itself for others."""
    kept = []
    for entry in entries:
        if not (isinstance(entry, dict) and entry.get("hooks")):
            kept += [] if _is_our_hook(entry) else [entry]
        elif others := without_our_hooks(entry["hooks"]):
            kept.append(entry | {"hooks": others})
    return kept


def _is_our_hook(hook: Any) -> bool:
    command = " ".join(command_of(hook)) if isinstance(hook, dict) else ""
    return (NAME in command or "wiki_engine" in command) and command.partition(" --host ")[0].endswith(" hook")
