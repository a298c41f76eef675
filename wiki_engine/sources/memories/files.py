"""Where other tools keep their memories, and in which format."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...base import limits
from ...base.errors import InvalidError, WikiError
from ...hosts.claude_code import taken_in_by
from ...hosts.table import HOSTS, hosts_loading
from ...pages.page import content_hash
from ...privacy.private_tags import without_private
from ..ingest.convert import decoded
from . import formats
from .formats import Entry
from .instructions import pieces

MOST_ENTRIES = 20_000
SEARCH_DEPTH = 3  # folders below the root in which a package's own CLAUDE.md or AGENTS.md is looked for
_NOT_THE_PROJECTS = ("node_modules", "venv", "vendor", "site-packages", "dist", "build", "target")


class Format(NamedTuple):
    name: str
    read: Callable[[str, Path], Iterator[Entry]]
    author: str  # what a fact's source begins with, which decides how far it is trusted


CLAUDE_MD, AGENTS_MD, GEMINI_MD, COPILOT, CURSOR, MARKDOWN = (
    Format(name, formats.instructions, "user")
    for name in ("claude-md", "agents-md", "gemini-md", "copilot-instructions", "cursor-rules", "markdown")
)
AUTO_MEMORY = Format("claude-auto-memory", formats.auto_memory, "agent")
HERMES = Format("hermes", formats.hermes, "agent")
MCP_MEMORY = Format("mcp-memory", formats.knowledge_graph, "agent")
MEM0 = Format("mem0", formats.mem0, "agent")

_BY_NAME = {
    "claude.md": CLAUDE_MD, "claude.local.md": CLAUDE_MD, "agents.md": AGENTS_MD, "gemini.md": GEMINI_MD,
    "copilot-instructions.md": COPILOT, ".cursorrules": CURSOR, "user.md": HERMES,
}  # fmt: skip
_GLOBS = [*dict.fromkeys(glob for host in HOSTS.values() for glob in host.instructions), "memory.jsonl", "mem0*.json"]
_IN_ANY_FOLDER = [glob.removeprefix("**/") for glob in _GLOBS if glob.startswith("**/")]
SUFFIXES = (".md", ".mdc", ".markdown", ".jsonl", ".json")


class MemoryFile(NamedTuple):
    path: Path
    name: str  # relative to the root, or else to the user's home
    format: Format
    text: str
    hosts: tuple[str, ...]
    hash: str

    @property
    def source(self) -> str:
        return f"{self.format.author}:{self.name}"

    @property
    def is_instructions(self) -> bool:
        """People keep such a file true. A model's notes lose lines for want of room, and an export may be a part."""
        return self.format.author == "user"

    @property
    def scope(self) -> str:
        """The folder of the project that its instructions are for, if not the whole."""
        folder = PurePosixPath(self.name).parent
        is_nested = self.path.name in _IN_ANY_FOLDER and folder.parts and folder.parts[0][0] not in "~/."
        return str(folder) if is_nested else ""

    def entries(self) -> list[Entry]:
        entries = [entry for entry in self.format.read(self.text, self.path) if without_private(entry.said).strip()]
        limits.refuse_past(MOST_ENTRIES, len(entries), "It", "memories")
        if scope := self.scope:
            entries = [entry._replace(context=(scope, *entry.context), files=(f"{scope}/**",)) for entry in entries]
        return [entry._replace(said=piece) for entry in entries for piece in pieces(entry.said)]


def opened(path: Path, root: Path) -> MemoryFile:
    limits.refuse_past(limits.DOWNLOAD_BYTES, path.stat().st_size, "It", "bytes")
    text = decoded(data := path.read_bytes())
    format = _format(path, text)
    if format not in (MCP_MEMORY, MEM0):
        text = without_private(text)  # before it is cut up, since a private part can span several statements
    return MemoryFile(path, shown_name(path, root), format, text, hosts_loading(path, root), content_hash(data))


def shown_name(path: Path, root: Path) -> str:
    """A name that means the same file on a teammate's machine, where there is one."""
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    if path.is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return path.as_posix()


def _format(path: Path, text: str) -> Format:
    name, suffix = path.name.lower(), path.suffix.lower()
    if suffix in (".json", ".jsonl"):  # the MCP server once named its lines memory.json
        is_graph = suffix == ".jsonl" or re.match(r'\s*\{\s*"type": ?"(?:entity|relation)"', text)
        return MCP_MEMORY if is_graph else MEM0
    if path.parent.name == "memories" or re.search(r"^§$", text, re.M):
        return HERMES
    if path.parent.name == "memory":
        return AUTO_MEMORY
    if name in _BY_NAME:
        return _BY_NAME[name]
    if suffix == ".mdc" or "/.cursor/rules/" in path.as_posix():
        return CURSOR
    if "/.claude/rules/" in path.as_posix():
        return CLAUDE_MD
    if suffix not in (*SUFFIXES, ".txt"):
        raise InvalidError("It is not a memory file: those are markdown, the MCP server's lines, or mem0's JSON.")
    return AUTO_MEMORY if (path.parent / "MEMORY.md").is_file() else MARKDOWN


def with_imports(file: Path) -> list[Path]:
    """A file, and those in or below its folder that it imports."""
    taken_in = taken_in_by(file) if file.name.lower() in _BY_NAME else []
    return list(dict.fromkeys([file, *(other for other in taken_in if other.is_relative_to(file.parent))]))


def in_project(root: Path) -> list[Path]:
    """Links are followed, but not out of the project: a cloned one could point them anywhere."""
    placed = [file for glob in _GLOBS if not glob.startswith("**/") for file in sorted(root.glob(glob))]
    files = [*_instruction_files(root), *placed]
    real = [other for file in files if file.is_file() for other in with_imports(file.resolve())]
    return [file for file in dict.fromkeys(real) if file.is_relative_to(root)]


def instructions_in(root: Path) -> list[str]:
    """What the project's instruction files say, a statement at a time."""
    said = []
    for path in in_project(root):
        with suppress(WikiError, OSError):
            if (file := opened(path, root)).is_instructions:
                said += [entry.said for entry in file.entries()]
    return said


def in_folder(folder: Path) -> list[Path]:
    """A project's memory files, or else all that a folder of memories holds."""
    if folder.name not in ("memory", "memories", "rules") and (own := in_project(folder)):
        return own
    inner = next((folder / name for name in ("memory", "memories", "rules") if (folder / name).is_dir()), folder)
    files = sorted(file for file in inner.glob("**/*" if inner.name == "rules" else "*") if file.suffix in SUFFIXES)
    return [file for file in files if file.is_file() and not file.is_symlink()]


def _instruction_files(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        is_deepest = len(Path(folder).relative_to(root).parts) == SEARCH_DEPTH
        inner[:] = [] if is_deepest else sorted(name for name in inner if _is_the_projects(Path(folder, name)))
        yield from (Path(folder, name) for name in _IN_ANY_FOLDER if name in names)


def _is_the_projects(folder: Path) -> bool:
    return not (folder.name.startswith(".") or folder.name in _NOT_THE_PROJECTS or (folder / ".nexus").is_dir())


def about_the_user() -> list[Path]:
    """The files that follow the user into every project."""
    return [file.resolve() for host in HOSTS.values() for file in host.own_instructions() if file.is_file()]


def notes_of_hosts(root: Path) -> list[Path]:
    """What hosts' models have noted for themselves."""
    return [file.resolve() for host in HOSTS.values() for file in host.memories(root)]


def is_followed(path: Path, root: Path) -> bool:
    """Whether it is a file of instructions that a host loads, in the project or for this user."""
    is_in_place = path.is_relative_to(root) or path in about_the_user()
    return is_in_place and bool(hosts_loading(path, root)) and opened(path, root).is_instructions
