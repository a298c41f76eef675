"""Patterns that name files: those of .gitignore, and those of Obsidian's settings."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from .caller import notify

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# In a .gitignore, the patterns below this line keep files from git but leave them in the wiki.
GIT_ONLY = "# nexus-wiki: the files below stay in the wiki"


class Patterns(Protocol):
    @property
    def lines(self) -> tuple[str, ...]: ...

    def decide(self, path: str) -> bool | None:
        """True if the path is matched, False if it is expressly taken back in, None if nothing is said of it."""


@dataclass(frozen=True)
class GitPatterns:
    """Patterns as in a .gitignore that lies in the folder `prefix`."""

    lines: tuple[str, ...]
    prefix: str = ""
    ignores_case: bool = False

    def decide(self, path: str) -> bool | None:
        if not self.lines:
            return None
        return self._compiled.check_file(self._comparable(path.removeprefix(self.prefix))).include

    @cached_property
    def _compiled(self) -> "GitIgnoreSpec":
        return _compile(tuple(map(self._comparable, self.lines)))

    def _comparable(self, text: str) -> str:
        return unicodedata.normalize("NFC", text.lower() if self.ignores_case else text)


@lru_cache(maxsize=256)
def _compile(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns = []
    for line in lines:
        with suppress(ValueError, re.error):  # git, too, passes over a pattern that it cannot read
            patterns.append(GitIgnoreSpecPattern(line))
    return GitIgnoreSpec(patterns, backend="simple")


def matches_any(patterns: Iterable[str], path: str) -> bool:
    """Whether a setting's patterns match a path, in any letter case."""
    return bool(GitPatterns(tuple(patterns), ignores_case=True).decide(path))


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


def obsidian_filters(vault: Path) -> ObsidianFilters:
    """What Obsidian calls "Excluded files"."""
    filters = _obsidian_setting(vault, "app.json", "userIgnoreFilters")
    texts = [item.strip() for item in filters if isinstance(item, str)] if isinstance(filters, list) else []
    return ObsidianFilters(tuple(text for text in texts if text))


def template_folders(vault: Path) -> ObsidianFilters:
    """The folders of Obsidian's own Templates plugin, and of Templater."""
    named = (
        _obsidian_setting(vault, "templates.json", "folder"),
        _obsidian_setting(vault, "plugins/templater-obsidian/data.json", "templates_folder"),
    )
    folders = [name.strip("/ ") for name in named if isinstance(name, str)]
    return ObsidianFilters(tuple(f"{folder}/" for folder in dict.fromkeys(folders) if folder))


def _obsidian_setting(vault: Path, file: str, name: str) -> Any:
    try:
        with open(f"{vault}/.obsidian/{file}", "rb") as handle:
            settings = json.load(handle)
    except (OSError, ValueError):
        return None
    return settings.get(name) if isinstance(settings, dict) else None
