"""The hosts, and the questions that are asked of them all."""

import os
import re
import shutil
from pathlib import Path
from typing import Literal

from . import claude_code, claude_desktop, codex, copilot, cursor, gemini, hermes, opencode, vscode
from .host import SAVING_TOOL, Environment
from .log import Json

HOSTS = {
    "claude-code": claude_code.HOST,
    "claude-desktop": claude_desktop.HOST,
    "codex": codex.HOST,
    "cursor": cursor.HOST,
    "vscode": vscode.HOST,  # before Copilot CLI, since only its own marks tell it from that
    "copilot": copilot.HOST,
    "gemini": gemini.HOST,
    "opencode": opencode.HOST,
    "hermes": hermes.HOST,
}
SkillHost = Literal["hermes", "claude-code"]  # those with a folder of `skills`
USUAL_HOST = "claude-code"  # that of a hook which names none


def read_event(named: str, fields: Json, env: Environment) -> tuple[str, Json]:
    """The host that runs a hook, and its event in the common form. `moment` is None for an event that we ignore."""
    name = named
    if named in (USUAL_HOST, "copilot"):  # other hosts run the hooks in these two's files as well
        name = next((name for name, host in HOSTS.items() if host.hooks and host.hooks.is_guest(fields, env)), named)
    hooks = HOSTS[name].hooks if name in HOSTS else None
    event = fields | (hooks.read(fields, env) if hooks else {})
    hook = hooks.events.get(event["hook_event_name"]) if hooks else None
    moment = hook and event.get("moment", hook.moment)
    if moment == "call" and not re.fullmatch(SAVING_TOOL, str(event.get("tool_name"))):
        moment = None  # some hosts ignore a hook's matcher
    return name, event | {"moment": moment}


def project_folder(event: Json, env: Environment) -> str:
    """Where a host has its project open. The agent may have gone elsewhere since."""
    candidates = [env.get(claude_code.PROJECT_FOLDER), *(event.get("workspace_roots") or []), event.get("cwd")]
    return next((folder for folder in candidates if folder and os.path.isdir(folder)), ".")


def installed() -> list[str]:
    """The hosts whose program is on the PATH, or whose own folder of settings is there."""
    files = {name: host.user_file() for name, host in HOSTS.items()}
    marks = {name: file if file.parent == Path.home() else file.parent for name, file in files.items()}
    return [name for name, host in HOSTS.items() if shutil.which(host.program) or marks[name].exists()]


def confinement(program: str, arguments: list[str]) -> list[str]:
    """A job's prompt holds text from anywhere, so a host gets no tools, no hooks and no saved session for it."""
    return next((host.confinement(arguments) for host in HOSTS.values() if host.program == program), [])


def hosts_loading(path: Path, root: Path) -> tuple[str, ...]:
    """The hosts that load a file without being asked. A copy outside its usual place is loaded by none."""
    inside = path.relative_to(root).as_posix() if path.is_relative_to(root) else ""
    return tuple(
        name
        for name, host in HOSTS.items()
        if any(_matches(inside, glob) for glob in host.instructions)
        or path in (file.resolve() for file in (*host.own_instructions(), *host.also_loads(root)))
    )


def is_instructions(path: str, host: str = "") -> bool:
    """Whether a host, or any host, reads a file of a project by itself. Some take a local variant of it as well."""
    plain = re.sub(r"\.(?:local|override)(?=\.md$)", "", path, flags=re.I)
    return any(_matches(plain, glob) for name, row in HOSTS.items() if host in ("", name) for glob in row.instructions)


def _matches(path: str, glob: str) -> bool:
    return bool(re.fullmatch(re.escape(glob).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]+"), path, re.I))
