"""Where other tools keep their memories, and which hosts load each file without being asked."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...base import limits
from ...base.errors import InvalidError, WikiError
from ...base.phrases import first_few
from ...hosts.table import claude_home, hermes_home
from ...privacy.private_tags import without_private
from ..ingest.convert import decoded
from . import formats as memory_formats
from .formats import Entry
from .instructions import pieces

MOST_ENTRIES = 20_000
NAMED_IN_HINT = 4
SEARCH_DEPTH = 3  # folders below the root in which a package's own CLAUDE.md or AGENTS.md is looked for
_NOT_THE_PROJECTS = ("node_modules", "venv", "vendor", "site-packages", "dist", "build", "target")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)\b")  # how CLAUDE.md takes in another file


class Format(NamedTuple):
    name: str
    read: Callable[[str, Path], Iterator[Entry]]
    author: str  # what a fact's source begins with, which decides how far it is trusted
    hosts: tuple[str, ...] = ()


CLAUDE_MD = Format("claude-md", memory_formats.instructions, "user", ("claude-code",))
AGENTS_MD = Format("agents-md", memory_formats.instructions, "user", ("codex", "copilot", "cursor", "vscode"))
GEMINI_MD = Format("gemini-md", memory_formats.instructions, "user", ("gemini",))
COPILOT = Format("copilot-instructions", memory_formats.instructions, "user", ("copilot", "vscode"))
CURSOR = Format("cursor-rules", memory_formats.instructions, "user", ("cursor",))
MARKDOWN = Format("markdown", memory_formats.instructions, "user")
AUTO_MEMORY = Format("claude-auto-memory", memory_formats.auto_memory, "agent")
HERMES = Format("hermes", memory_formats.hermes, "agent", ("hermes",))
MCP_MEMORY = Format("mcp-memory", memory_formats.knowledge_graph, "agent")
MEM0 = Format("mem0", memory_formats.mem0, "agent")

_BY_NAME = {
    "claude.md": CLAUDE_MD, "claude.local.md": CLAUDE_MD, "agents.md": AGENTS_MD, "gemini.md": GEMINI_MD,
    "copilot-instructions.md": COPILOT, ".cursorrules": CURSOR, "user.md": HERMES,
}  # fmt: skip
_IN_PROJECT = (
    "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md", "GEMINI.md", ".github/copilot-instructions.md",
    ".cursorrules", ".cursor/rules/**/*.mdc", ".cursor/rules/**/*.md", "memory.jsonl", "mem0*.json",
)  # fmt: skip
SUFFIXES = (".md", ".mdc", ".markdown", ".jsonl", ".json")


class MemoryFile(NamedTuple):
    path: Path
    name: str  # relative to the root, or else to the user's home
    format: Format
    text: str
    hosts: tuple[str, ...]

    @property
    def scope(self) -> str:
        """The folder of the project that its instructions are for, if not the whole."""
        folder = PurePosixPath(self.name).parent
        is_nested = self.format in (CLAUDE_MD, AGENTS_MD) and folder.parts and folder.parts[0][0] not in "~/."
        return str(folder) if is_nested else ""

    def entries(self) -> list[Entry]:
        entries = [entry for entry in self.format.read(self.text, self.path) if without_private(entry.said).strip()]
        limits.refuse_past(MOST_ENTRIES, len(entries), "It", "memories")
        if scope := self.scope:
            entries = [entry._replace(context=(scope, *entry.context), files=(f"{scope}/**",)) for entry in entries]
        return [entry._replace(said=piece) for entry in entries for piece in pieces(entry.said)]


def opened(path: Path, root: Path) -> MemoryFile:
    limits.refuse_past(limits.DOWNLOAD_BYTES, path.stat().st_size, "It", "bytes")
    text = decoded(path.read_bytes())
    format = _format(path, text)
    if format not in (MCP_MEMORY, MEM0):
        text = without_private(text)  # before it is cut up, since a private part can span several statements
    return MemoryFile(path, shown_name(path, root), format, text, _hosts(path, root, format))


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


def _hosts(path: Path, root: Path, format: Format) -> tuple[str, ...]:
    """A copy that lies anywhere but in its host's own place is loaded by nobody."""
    if path == (_auto_memory_folder(root) / "MEMORY.md").resolve():  # the notes beside it are read only on demand
        return ("claude-code",)
    if path.parent == _codex_home().resolve():
        return ("codex",)
    homes = [root, claude_home().resolve(), hermes_home().resolve()]
    hosts = format.hosts if any(path.is_relative_to(home) for home in homes) else ()
    if "claude-code" not in hosts and path in _taken_in_by(root / "CLAUDE.md"):
        return (*hosts, "claude-code")
    return hosts


def _taken_in_by(claude_md: Path) -> list[Path]:
    """The files that Claude Code loads through a CLAUDE.md: what it is a link to, and what it imports."""
    if not claude_md.is_file():
        return []
    names = _IMPORT.findall(claude_md.read_text("utf-8-sig", errors="replace"))
    files = [claude_md, *(claude_md.parent / name for name in names)]
    return [file.resolve() for file in files if file.is_file()]


def _codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _auto_memory_folder(root: Path) -> Path:
    return claude_home() / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory"


def with_imports(file: Path) -> list[Path]:
    """A file, and those in or below its folder that it imports."""
    taken_in = _taken_in_by(file) if file.name.lower() in _BY_NAME else []
    return list(dict.fromkeys([file, *(other for other in taken_in if other.is_relative_to(file.parent))]))


def in_project(root: Path) -> list[Path]:
    """Links are followed, but not out of the project: a cloned one could point them anywhere."""
    files = [*_instruction_files(root), *(file for pattern in _IN_PROJECT for file in sorted(root.glob(pattern)))]
    real = [other for file in files if file.is_file() for other in with_imports(file.resolve())]
    return [file for file in dict.fromkeys(real) if file.is_relative_to(root)]


def instructions_in(root: Path) -> list[str]:
    """What the project's instruction files say, a statement at a time."""
    said = []
    for path in in_project(root):
        with suppress(WikiError, OSError):
            if (file := opened(path, root)).format.author == "user":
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
        yield from (Path(folder, name) for name in ("CLAUDE.md", "AGENTS.md") if name in names)


def _is_the_projects(folder: Path) -> bool:
    return not (folder.name.startswith(".") or folder.name in _NOT_THE_PROJECTS or (folder / ".nexus").is_dir())


def about_the_user() -> list[Path]:
    """The files that follow the user into every project."""
    memories = hermes_home() / "memories"
    files = [claude_home() / "CLAUDE.md", _codex_home() / "AGENTS.md", memories / "MEMORY.md", memories / "USER.md"]
    return [file.resolve() for file in files if file.is_file()]


def in_home(root: Path) -> list[Path]:
    return [*(file.resolve() for file in sorted(_auto_memory_folder(root).glob("*.md"))), *about_the_user()]


def import_hint(root: Path) -> str:
    """A sentence for `init` and `setup` about the memories that could move in; empty if there are none."""
    folder = _auto_memory_folder(root).resolve()
    places = [folder if file.parent == folder else file for file in [*in_project(root), *in_home(root)]]
    names = list(dict.fromkeys(shown_name(place, root) for place in places))
    if not names:
        return ""
    return (
        f"Found the memory of other tools: {first_few(names, NAMED_IN_HINT)}. "
        "`nexus-wiki import-memory all --dry-run` shows what could move in."
    )
