"""Put nexus-wiki into a client's settings, or take it out, and keep the rest."""

import json
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from difflib import unified_diff
from pathlib import Path
from typing import Any

import tomlkit

from ..api.tools import INSTRUCTIONS, offered, tool_schema
from ..pages import edit
from ..pages.errors import InvalidError
from ..pages.frontmatter import line_end, read_header, set_properties
from ..sessions.hosts import CLIENTS, HOOKS, NAME, hermes_home, hooks_file, is_our_hook

Edits = dict[Path, str | None]  # each file's new text; None removes it


def _read(file: Path) -> str:
    try:
        return file.read_bytes().decode() if file.exists() else ""
    except UnicodeDecodeError:
        raise InvalidError(f"{file} is not UTF-8, so it was left alone. Save it as UTF-8.") from None


def _program() -> list[str]:
    """By its full path: desktop clients do not start with the shell's PATH."""
    script = shutil.which(NAME, path=str(Path(sys.executable).parent))
    return [script] if script else [sys.executable, "-m", "wiki_engine"]


def plan(client: str, root: Path | None, for_user: bool, undo: bool) -> Edits:
    if client == "hermes" or root is None:
        edits = _hermes(root, undo)
    else:
        program, *arguments = [*_program(), "--root", str(root)]
        file, key = CLIENTS[client].file(root, for_user), CLIENTS[client].key
        entry = {"command": program, "args": [*arguments, "mcp"]} | ({"type": "stdio"} if client == "vscode" else {})
        edits = {file: _edited(file, lambda settings: _set_server(settings, key, None if undo else entry))}
        if client == "claude-code":
            hook = None if undo else {"type": "command", "command": program, "args": [*arguments, "hook"]}
            file = hooks_file(root, for_user)
            edits[file] = _edited(file, lambda settings: _set_hooks(settings, hook))
    return {file: text for file, text in edits.items() if (text or "") != _read(file)}


def _edited(file: Path, change: Callable[[Any], None]) -> str | None:
    text, is_toml = _read(file), file.suffix == ".toml"
    bare = text.removeprefix("\ufeff")
    try:
        settings = tomlkit.parse(bare) if is_toml else json.loads(bare.strip() or "{}")
        before = json.dumps(settings, default=str)
        change(settings)
    except (ValueError, AttributeError, TypeError) as error:
        change(wanted := dict[str, Any]())
        advice = (
            f"Add this by hand, or mend the file:\n{json.dumps(wanted, indent=2)}"
            if wanted
            else f"Remove {NAME} from it by hand."
        )
        raise InvalidError(f"{file} has comments or a mistake ({error}), so it was left alone. {advice}") from None
    if json.dumps(settings, default=str) == before:
        return text
    indent = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else 2
    new = tomlkit.dumps(settings) if is_toml else json.dumps(settings, indent=indent, ensure_ascii=False)
    return None if new.strip() in ("", "{}") else text[: len(text) - len(bare)] + edit.like(text, new.rstrip() + "\n")


def _set_server(settings: Any, key: str, entry: dict[str, Any] | None) -> None:
    if entry:
        servers = settings.setdefault(key, {})
        held = dict(servers.get(NAME, {}))
        # Options that the user added after `mcp` stay.
        own = list(held.get("args", []))
        entry["args"] += own[own.index("mcp") + 1 :] if "mcp" in own else []
        if held != held | entry:
            servers[NAME] = held | entry
    elif NAME in settings.get(key, {}):
        del settings[key][NAME]
        if not settings[key]:
            del settings[key]


def _set_hooks(settings: Any, hook: dict[str, Any] | None) -> None:
    hooks = settings.setdefault("hooks", {})
    for event, timeout in HOOKS.items():
        groups = hooks.get(event, [])
        wanted = [{"matcher": "", "hooks": [hook | {"timeout": timeout}]}] if hook else []
        if not wanted or wanted[0] not in groups:
            others = [group | {"hooks": [h for h in group.get("hooks", []) if not is_our_hook(h)]} for group in groups]
            hooks[event] = [group for group in others if group["hooks"]] + wanted
        if not hooks[event]:
            del hooks[event]
    if not hooks:
        del settings["hooks"]


def _hermes(root: Path | None, undo: bool) -> Edits:
    home = hermes_home()
    plugin, config, shipped = home / "plugins" / NAME, home / "config.yaml", Path(__file__).with_name("hermes_plugin")
    text = _read(config)
    provider, _ = _provider(text, config)
    earlier = (
        provider if provider != NAME else json.loads(_read(plugin / "connection.json") or "{}").get("earlier_provider")
    )
    if undo:
        removed: Edits = dict.fromkeys(plugin / name for name in ("__init__.py", "plugin.yaml", "connection.json"))
        removed[home / f"{NAME}.json"] = None
        return removed | ({config: _provider(text, config)[1](earlier) or None} if provider == NAME else {})
    tools = [tool_schema(action, "default") for action in offered("default")]
    connection = {"command": _program(), "earlier_provider": earlier, "instructions": INSTRUCTIONS, "tools": tools}
    edits: Edits = {plugin / name: _read(shipped / name) for name in ("__init__.py", "plugin.yaml")}
    edits |= {plugin / "connection.json": json.dumps(connection, indent=1), config: _provider(text, config)[1](NAME)}
    return edits | ({home / f"{NAME}.json": json.dumps({"root": str(root)})} if root else {})


def _provider(text: str, file: Path) -> tuple[str | None, Callable[[str | None], str]]:
    """`memory.provider` in a YAML text, and a function that sets it, made from the editor of frontmatter."""
    eol = line_end(text)
    lead = re.match(r"\ufeff?(?:---\r?\n)?", text)[0]  # type: ignore[index]
    fence = f"---{eol}"

    def edited(yaml: str, changes: dict[str, Any]) -> str:
        # A first key keeps a text that opens with a comment from being taken for prose.
        indent = found[0] if (found := re.search(r"^ *(?=[^#\s])", yaml, re.M)) else ""
        opening = f"{fence}{indent}_: 0{eol}"
        return set_properties(f"{opening}{yaml}{fence}", changes)[len(opening) : -len(fence)]

    body = text[len(lead) :] + eol * (not text.endswith("\n") and text != lead)
    header = read_header(whole := f"{fence}_: 0{eol}{body}{fence}")
    if header.problem:
        raise InvalidError(f"{file} could not be read, so it was left alone. Set memory.provider to {NAME} by hand.")
    node = header.entries["memory"][1] if "memory" in header.entries else None
    memory = node.value if node and isinstance(node.value, dict) else {}

    def with_provider(name: str | None) -> str:
        rest = {
            key: value for key, value in (memory | {"provider": name}).items() if key != "provider" or name is not None
        }
        if not node:
            return f"{lead}{body}memory:{eol}  provider: {name}{eol}"
        if not node.block or not rest:
            return lead + edited(body, {"memory": rest or None})
        offset = len(f"{fence}_: 0{eol}")
        start, end = whole.rfind("\n", 0, node.start) + 1 - offset, whole.index("\n", node.end - 1) + 1 - offset
        return lead + body[:start] + edited(body[start:end], {"provider": name}) + body[end:]

    return memory.get("provider"), with_provider


def preview(edits: Edits) -> str:
    diffs = (
        [f"+++ {file} (a file of the plugin)\n"] if file.parent.name == NAME and text
        else unified_diff(_read(file).splitlines(True), (text or "").splitlines(True), str(file), str(file))
        for file, text in edits.items()
    )  # fmt: skip
    return "".join(line for diff in diffs for line in diff)


def apply(edits: Edits) -> None:
    for file, text in edits.items():
        file = file.resolve()  # settings are often links into a repository of dotfiles
        if text is None:
            file.unlink()
            if file.parent.name == NAME:
                shutil.rmtree(file.with_name("__pycache__"), ignore_errors=True)
            with suppress(OSError):
                file.parent.rmdir()
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f".{file.name}.new")
        draft.touch()
        with suppress(FileNotFoundError):
            shutil.copymode(file, draft)
        draft.write_bytes(text.encode())
        draft.replace(file)
