"""The changes that connect a client: its MCP server and its hooks."""

import os
import shlex
import subprocess
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ...hosts.table import CLIENTS, NAME, SHARED_CLAUDE_SETTINGS, Hooks, hooks_in, is_our_hook
from .files import Edits, edited, program, read
from .repository import Repository


@dataclass
class Connection:
    """One client, connected to the wiki at `root`, or with `for_user` to whichever project it works in."""

    name: str
    root: Path
    for_user: bool
    shared_files: list[Path] = field(default_factory=list)  # those of its edits that the team will commit

    def edits(self, undo: bool) -> Edits:
        client = CLIENTS[self.name]
        files = [client.file(self.root, self.for_user)]
        if client.hooks:
            files.append(client.hooks.file(self.root, self.for_user))
        repository = Repository.around(self.root) if client.project_file and not self.for_user else None
        edits: Edits = {}
        for file in dict.fromkeys(files):
            # A file that the team shares must name nothing on this machine.
            is_shared = repository is not None and self._is_shared(file, repository)
            command = [NAME] if is_shared else self._command()
            edits[file] = edited(file, partial(self._connect, file, None if undo else command))
            if is_shared:
                self.shared_files.append(file)
        if self.name == "claude-code" and not self.for_user:
            earlier = self.root / SHARED_CLAUDE_SETTINGS
            if NAME in read(earlier) or "wiki_engine" in read(earlier):
                edits[earlier] = edited(earlier, _remove_hooks)
        if repository:
            personal = [file for file in files if file not in self.shared_files]
            edits |= repository.ignoring(files, [] if undo else personal)
        return edits

    def _is_shared(self, file: Path, repository: Repository) -> bool:
        if ".local." in file.name:
            return False
        holds_more_than_ours = bool(edited(file, partial(self._connect, file, None)))
        return repository.tracks(file) or (holds_more_than_ours and not repository.ignores(file))

    def _command(self) -> list[str]:
        follows_the_project = self.for_user and CLIENTS[self.name].project_file
        return program() if follows_the_project else [*program(), "--root", str(self.root)]

    def _connect(self, file: Path, command: list[str] | None, settings: Any) -> None:
        """Put into one file's content what belongs there. Without a command, take it out."""
        client = CLIENTS[self.name]
        if file == client.file(self.root, self.for_user):
            if command:
                _set_server(settings, client.key, self._server(command))
            else:
                _remove_server(settings, client.key)
        if client.hooks and file == client.hooks.file(self.root, self.for_user):
            if command:
                _set_hooks(settings, client.hooks, _one_line([*command, "hook", "--host", self.name]))
            else:
                _remove_hooks(settings)

    def _server(self, command: list[str]) -> dict[str, Any]:
        executable, *arguments = command
        variable = CLIENTS[self.name].project_variable
        if variable and "--root" not in arguments:
            arguments += ["--root", variable]
        server = {"command": executable, "args": [*arguments, "mcp"]}
        return server | {"type": "stdio"} if self.name == "vscode" else server


def _one_line(command: list[str]) -> str:
    if os.name == "nt":  # some hosts use bash there, and some do not; both take this
        return subprocess.list2cmdline([word.replace("\\", "/") for word in command])
    return shlex.join(command)


def _set_server(settings: Any, key: str, server: dict[str, Any]) -> None:
    servers = settings.setdefault(key, {})
    held = dict(servers.get(NAME, {}))
    arguments = list(held.get("args", []))
    if "mcp" in arguments:  # options that the user added stay
        server["args"] += arguments[arguments.index("mcp") + 1 :]
    if held != held | server:
        servers[NAME] = held | server


def _remove_server(settings: Any, key: str) -> None:
    if NAME in settings.get(key, {}):
        del settings[key][NAME]
        if not settings[key]:
            del settings[key]


def _set_hooks(settings: Any, hooks: Hooks, command: str) -> None:
    if hooks.version:
        settings.setdefault("version", hooks.version)
    events = settings.setdefault("hooks", {})
    for event, hook in hooks.events.items():
        entry, entries = hooks.entry(command, hook), events.get(event, [])
        if entry not in entries:
            events[event] = [*_without_ours(entries), entry]


def _remove_hooks(settings: Any) -> None:
    events = settings.get("hooks", {})
    for event, entries in list(events.items()):
        if isinstance(entries, list) and (others := _without_ours(entries)) != entries:
            events[event] = others
            if not others:
                del events[event]
    if "hooks" in settings and not events:
        del settings["hooks"]
        if list(settings) == ["version"]:
            del settings["version"]


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        others = [hook for hook in hooks_in(entry) if not is_our_hook(hook)]
        if others == hooks_in(entry):
            kept.append(entry)
        elif others:
            kept.append(entry | {"hooks": others})
    return kept
