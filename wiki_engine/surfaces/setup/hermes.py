"""The changes that make nexus-wiki Hermes's memory provider: a plugin folder, and one line of its config.yaml."""

import json
import re
from pathlib import Path
from typing import Any

from ...api.tools import INSTRUCTIONS, offered, tool_schema
from ...base.errors import InvalidError
from ...hosts.hermes import hermes_home
from ...hosts.host import NAME
from ...pages.frontmatter import line_end, read_header, set_properties
from .files import Edits, program, read

_SHIPPED = Path(__file__).parents[1] / "hermes_plugin"
_SHIPPED_FILES = ("__init__.py", "plugin.yaml")


def edits(root: Path | None, tools: str, undo: bool) -> Edits:
    home = hermes_home()
    plugin, chosen_root = home / "plugins" / NAME, home / f"{NAME}.json"
    config = _Config(home / "config.yaml")
    earlier = config.provider
    if earlier == NAME:
        earlier = json.loads(read(plugin / "connection.json") or "{}").get("earlier_provider")
    changes: Edits
    if undo:
        changes = dict.fromkeys([chosen_root, *(plugin / name for name in (*_SHIPPED_FILES, "connection.json"))])
        if config.provider == NAME:
            changes[config.file] = config.with_provider(earlier) or None
        return changes
    schemas = [tool_schema(action, tools) for action in offered(tools)]
    connection = {"command": program(), "earlier_provider": earlier, "instructions": INSTRUCTIONS, "tools": schemas}
    changes = {plugin / name: read(_SHIPPED / name) for name in _SHIPPED_FILES}
    changes[plugin / "connection.json"] = json.dumps(connection, indent=1)
    changes[config.file] = config.with_provider(NAME)
    if root:
        changes[chosen_root] = json.dumps({"root": str(root)})
    return changes


class _Config:
    """Hermes's YAML, read and edited as if it were a page's frontmatter, which keeps its comments and spelling."""

    def __init__(self, file: Path) -> None:
        self.file = file
        text = read(file)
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
        opening, closing = self._fences(yaml)
        return set_properties(opening + yaml + closing, {key: value})[len(opening) : -len(closing)]
