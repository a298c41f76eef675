"""Hermes Agent, which takes a memory provider in place of a server and hooks: a plugin, and a line of its config."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

from ..base.errors import InvalidError
from .host import NAME, PLUGINS, Edits, Host, Provider, home, settings_text
from .log import Json


def _home() -> Path:
    return home("HERMES_HOME", f"{os.environ['LOCALAPPDATA']}/hermes" if os.name == "nt" else ".hermes")()


def _link() -> Path:
    """What the plugin is told by `setup`."""
    return _home() / "plugins" / NAME / "connection.json"


def _problem(config: str) -> str:
    if not re.search(rf"^[^#\n]*\bprovider: *[\"']?{NAME}", config, re.M):
        return "another memory provider is selected"
    if not _link().exists():
        return "its plugin is missing"
    program = json.loads(_link().read_bytes())["command"][0]
    return "" if shutil.which(program) else f"{program} is gone"


def _edits(root: Path | None, connection: Json | None) -> Edits:
    config, chosen_root = _Config(_home() / "config.yaml"), _home() / f"{NAME}.json"
    earlier = config.provider
    if earlier == NAME:
        earlier = json.loads(settings_text(_link()) or "{}").get("earlier_provider")
    names = ("__init__.py", "plugin.yaml")
    edits: Edits = {_link().with_name(name): settings_text(PLUGINS / "hermes_plugin" / name) for name in names}
    if not connection:
        restored = {config.file: config.with_provider(earlier) or None} if config.provider == NAME else {}
        return dict.fromkeys([chosen_root, *edits, _link()]) | restored
    edits[_link()] = json.dumps(connection | {"earlier_provider": earlier}, indent=1)
    edits[config.file] = config.with_provider(NAME)
    return edits | ({chosen_root: json.dumps({"root": str(root)})} if root else {})


class _Config:
    """Hermes's YAML, read and edited as if it were a page's frontmatter, which keeps its comments and spelling."""

    def __init__(self, file: Path) -> None:
        from ..pages.frontmatter import line_end, read_header

        self.file = file
        text = settings_text(file)
        self._eol = line_end(text)
        self._yaml = re.sub(r"\A\ufeff?(?:---\r?\n)?", "", text)
        self._lead = text[: len(text) - len(self._yaml)]
        if self._yaml and not self._yaml.endswith("\n"):
            self._yaml += self._eol
        opening, closing = self._fences(self._yaml)
        header = read_header(opening + self._yaml + closing)
        if header.problem:
            raise InvalidError(
                f"{file} could not be read, so it was left alone. Set memory.provider to {NAME} by hand."
            )
        self._offset = len(opening)
        self._node = header.entries["memory"][1] if "memory" in header.entries else None
        self._memory = self._node.value if self._node and isinstance(self._node.value, dict) else {}
        self.provider: str | None = self._memory.get("provider")

    def with_provider(self, name: str | None) -> str:
        yaml, eol = self._yaml, self._eol
        if self._node is None:
            return f"{self._lead}{yaml}memory:{eol}  provider: {name}{eol}"
        memory = self._memory | {"provider": name}
        if name is None:
            del memory["provider"]
        if not self._node.block or not memory:
            return self._lead + self._set(yaml, "memory", memory or None)
        start = yaml.rfind("\n", 0, self._node.start - self._offset) + 1
        end = yaml.index("\n", self._node.end - self._offset - 1) + 1
        return self._lead + yaml[:start] + self._set(yaml[start:end], "provider", name) + yaml[end:]

    def _fences(self, yaml: str) -> tuple[str, str]:
        """A first key keeps a text that opens with a comment from being taken for prose."""
        indented = re.search(r"^ *(?=[^#\s])", yaml, re.M)
        fence = f"---{self._eol}"
        return f"{fence}{indented[0] if indented else ''}_: 0{self._eol}", fence

    def _set(self, yaml: str, key: str, value: Any) -> str:
        from ..pages.frontmatter import set_properties

        opening, closing = self._fences(yaml)
        return set_properties(opening + yaml + closing, {key: value})[len(opening) : -len(closing)]


HOST = Host(
    None,
    lambda: _home() / "config.yaml",
    "memory",
    program="hermes",
    own_instructions=lambda: [_home() / "memories" / name for name in ("MEMORY.md", "USER.md")],
    skills=lambda: _home() / "skills",
    is_chat=True,
    provider=Provider(_problem, _edits),
)
