"""Patterns that name files: those of .gitignore, and those of Obsidian's settings."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..base.caller import notify

# In a .gitignore, the patterns below this line keep files from git but leave them in the wiki.
GIT_ONLY = "# nexus-wiki: the files below stay in the wiki"


@dataclass(frozen=True)
class GitPatterns:
    """Patterns as in a .gitignore that lies in the folder `prefix`."""

    lines: tuple[str, ...]
    prefix: str = ""
    ignores_case: bool = False

    def decide(self, path: str) -> bool | None:
        """As in git, the last pattern that matches the entry itself decides. Its folders have been asked before.

        True if the path is matched, False if it is expressly taken back in, None if nothing is said of it.
        """
        entry = self._comparable(path.removeprefix(self.prefix).removesuffix("/"))
        for pattern in reversed(self._compiled):
            if pattern.is_for_folders and not path.endswith("/"):
                continue
            # pathspec's one named group marks a match of a folder above the entry.
            if (found := pattern.regex.search(entry)) and not found.lastgroup:
                return pattern.leaves_out
        return None

    @cached_property
    def _compiled(self) -> list["_Compiled"]:
        return _compile(tuple(map(self._comparable, self.lines))) if self.lines else []

    def _comparable(self, text: str) -> str:
        return unicodedata.normalize("NFC", text.lower() if self.ignores_case else text)


class _Compiled(NamedTuple):
    regex: re.Pattern[str]
    is_for_folders: bool
    leaves_out: bool


@lru_cache(maxsize=256)
def _compile(lines: tuple[str, ...]) -> list[_Compiled]:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    compiled = []
    for line in lines:
        is_for_folders = line.rstrip().endswith("/")
        with suppress(ValueError, re.error):  # git, too, passes over a pattern that it cannot read
            source, leaves_out = GitIgnoreSpecPattern.pattern_to_regex(line.rstrip()[:-1] if is_for_folders else line)
            if source:
                compiled.append(_Compiled(re.compile(source, re.S), is_for_folders, bool(leaves_out)))
    return compiled


def steps(path: str) -> Iterator[tuple[str, str]]:
    """The way down to a path: each folder, with the entry in it that leads on. A folder's path ends in `/`."""
    prefix = ""
    for name in re.findall(r"[^/]+/?", path):
        yield prefix, prefix + name
        prefix += name


def matches_any(patterns: Iterable[str], path: str) -> bool:
    """Whether a setting's patterns match a path or a folder above it, in any letter case."""
    compiled = GitPatterns(tuple(patterns), ignores_case=True)
    return any(compiled.decide(entry) for _, entry in steps(path))


def read_gitignore(file: Path) -> tuple[str, ...]:
    try:
        text = file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    except PermissionError:
        return ("*",)  # what it hides is unknown, and a wrong guess could send private notes
    except OSError:
        return ()
    lines = text.partition(GIT_ONLY)[0].split("\n")
    return tuple(line for line in lines if line.strip() and not line.startswith("#"))


@dataclass(frozen=True)
class ObsidianFilters:
    """Each is the start of a path, or a regular expression between slashes. Letter case is ignored."""

    lines: tuple[str, ...]

    def decide(self, path: str) -> bool | None:
        composed = unicodedata.normalize("NFC", path)
        return True if any(pattern.search(composed) for pattern in self._compiled) else None

    @cached_property
    def _compiled(self) -> list[re.Pattern[str]]:
        patterns = []
        for line in self.lines:
            is_regex = len(line) > 2 and line[0] == line[-1] == "/"
            source = line[1:-1] if is_regex else "^" + re.escape(line)
            try:
                patterns.append(re.compile(unicodedata.normalize("NFC", source), re.I))
            except re.error as error:
                notify(f"Obsidian's excluded-files pattern {line} is not understood ({error}). Use `exclude` for it.")
        return patterns


Patterns = GitPatterns | ObsidianFilters


def obsidian_filters(vault: Path) -> ObsidianFilters:
    """What Obsidian calls "Excluded files"."""
    filters = _obsidian_setting(vault, "app.json", "userIgnoreFilters")
    texts = [item.strip() for item in filters if isinstance(item, str)] if isinstance(filters, list) else []
    return ObsidianFilters(tuple(text for text in texts if text))


def template_pages(vault: Path) -> ObsidianFilters:
    """A base that is kept among the templates is none."""
    return ObsidianFilters(tuple(rf"/^{re.escape(folder)}/.*\.md$/" for folder in template_folders(vault)))


def template_folders(vault: Path) -> list[str]:
    """Those of Obsidian's Templates plugin, and of Templater."""
    named = (
        _obsidian_setting(vault, "templates.json", "folder"),
        _obsidian_setting(vault, "plugins/templater-obsidian/data.json", "templates_folder"),
    )
    folders = [name.strip("/ ") for name in named if isinstance(name, str)]
    return [folder for folder in dict.fromkeys(folders) if folder]


def _obsidian_setting(vault: Path, file: str, name: str) -> Any:
    try:
        with open(f"{vault}/.obsidian/{file}", "rb") as handle:
            settings = json.load(handle)
    except (OSError, ValueError):
        return None
    return settings.get(name) if isinstance(settings, dict) else None
