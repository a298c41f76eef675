"""The changes that connect a host: its MCP server and its hooks."""

import json
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...base.roots import worktree_around
from ...git.run import ask_git
from ...hosts.connections import command_of, without_our_hooks
from ...hosts.host import NAME, PLUGINS, Edits, Hook, Hooks, Host, settings_text
from ...hosts.log import Json
from ...hosts.table import HOSTS
from .files import edited, program

USUAL_TOOLS = "default"


@dataclass
class Connection:
    """One host, connected to the wiki at `root`, or with `for_user` to whichever project it works in."""

    name: str
    root: Path
    for_user: bool
    tools: str = USUAL_TOOLS
    shared_files: list[Path] = field(default_factory=list)  # those of its edits that the team will commit

    @property
    def host(self) -> Host:
        return HOSTS[self.name]

    def edits(self, undo: bool) -> Edits:
        hooks = self.host.hooks
        files = [self.host.file(self.root, self.for_user)]
        if hooks and not (undo and self._are_needed_by_another(hooks)):
            files.append(hooks.file(self.root, self.for_user))
        tree = worktree_around(self.root) if self.host.project_file and not self.for_user else None
        edits: Edits = {}
        for file in dict.fromkeys(files):
            command = program()
            if tree:
                exclusions, rule = tree.repository / "info/exclude", _exclusion(file.relative_to(tree.top))
                listed = edits.get(exclusions, settings_text(exclusions)) or ""
                if self._is_shared(file, rule in listed):  # then it must name nothing on this machine
                    command = [NAME]
                    self.shared_files.append(file)
                if undo or command == [NAME]:
                    edits[exclusions] = listed.replace(rule, "")
                elif rule not in listed:
                    edits[exclusions] = listed + ("\n" if listed[-1:].strip() else "") + rule
            edits[file] = self._edited(file, None if undo else command)
        return edits

    def _are_needed_by_another(self, hooks: Hooks) -> bool:
        sharing = (host for host in HOSTS.values() if host.hooks and host.hooks.project_file == hooks.project_file)
        others = (host.file(self.root, self.for_user) for host in sharing if host is not self.host)
        return any(NAME in settings_text(file) for file in others)

    def _is_shared(self, file: Path, is_excluded_by_us: bool) -> bool:
        """Whether git has a file, or will have for what else it holds."""
        if ".local." in file.name:
            return False
        others = re.sub(r'"\$schema": *"[^"]*"|[{}\s\ufeff]', "", self._edited(file, None) or "")  # a host may add that
        is_ignored = not is_excluded_by_us and ask_git(self.root, "check-ignore", "--", str(file), has_magic=True)
        return bool(ask_git(self.root, "ls-files", "--", str(file)) or (others and not is_ignored))

    def _edited(self, file: Path, command: list[str] | None) -> str | None:
        """A file with what belongs there. Without a command, with that taken out."""
        host, hooks = self.host, self.host.hooks
        holds_hooks = hooks and file == hooks.file(self.root, self.for_user)
        if hooks and holds_hooks and hooks.plugin:
            shipped = settings_text(PLUGINS / hooks.plugin)
            return shipped.replace(json.dumps([NAME]), json.dumps(command)) if command else None

        def change(settings: Any) -> None:
            if file == host.file(self.root, self.for_user):
                _put(settings, host.key, NAME, command and self._server(settings.get(host.key, {}), command))
            if hooks and holds_hooks and command:
                _set_hooks(settings, hooks, [*command, "hook", "--host", hooks.written_for or self.name])
            elif holds_hooks:
                _remove_hooks(settings)

        return edited(file, change)

    def _server(self, servers: Any, command: list[str]) -> Json:
        """A host that has a project open finds the wiki from there, so that the project can be moved or copied."""
        held = dict(servers.get(NAME, {}))
        words = command_of(held)
        options = words[words.index("mcp") + 1 :] if "mcp" in words else []  # those that the user added stay
        if self.tools != USUAL_TOOLS and not any(option.startswith("--tools") for option in options):
            options += ["--tools", self.tools]
        root = self.host.project_variable if self.host.project_file else str(self.root)
        return held | self.host.server([*command, *(["--root", root] if root else []), "mcp", *options])


def _exclusion(path: Path) -> str:
    pattern = re.sub(r"([\\*?\[])", r"\\\1", path.as_posix())
    return f"# nexus-wiki: names paths on this machine\n/{pattern}\n"


def hook_entry(hooks: Hooks, command: list[str], hook: Hook) -> Json:
    shell = "sh" if os.name != "nt" else "powershell" if hooks.has_powershell else "git bash"
    return hooks.entry(one_line([*command, "--detach"] if hook.moment == "end" else command, shell), hook)


def one_line(command: list[str], shell: str) -> str:
    words = command if shell == "sh" else [word.replace("\\", "/") for word in command]
    if shell != "powershell":
        return shlex.join(words)
    # PowerShell takes curly quotes for straight ones, and a quoted first word for a mere string.
    doubled = [re.sub("(['‘’‚‛])", r"\1\1", word) for word in words]
    line = " ".join(word if re.fullmatch(r"[\w:/.-]+", word) else f"'{word}'" for word in doubled)
    return f"& {line}" if line.startswith("'") else line


def _put(settings: Any, key: str, name: str, value: Any) -> None:
    """Set an entry of a table. An empty value takes it out, and the table too if it held nothing else."""
    table = settings.get(key, {})
    if value and value != table.get(name):
        settings.setdefault(key, {})[name] = value
    elif not value and name in table:
        del table[name]
        if not table:
            del settings[key]


def _set_hooks(settings: Any, hooks: Hooks, command: list[str]) -> None:
    if hooks.version:
        settings.setdefault("version", hooks.version)
    for event, hook in hooks.events.items():
        entry, entries = hook_entry(hooks, command, hook), settings.get("hooks", {}).get(event, [])
        if entry not in entries:
            _put(settings, "hooks", event, [*without_our_hooks(entries), entry])


def _remove_hooks(settings: Any) -> None:
    for event, entries in list(settings.get("hooks", {}).items()):
        if isinstance(entries, list) and (others := without_our_hooks(entries)) != entries:
            _put(settings, "hooks", event, others)
            if list(settings) == ["version"]:
                del settings["version"]
