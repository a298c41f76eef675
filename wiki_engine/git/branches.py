"""The branches and the remote of the project's git, which is only read."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..base import caller
from ..base.roots import checkout_around, shared_root
from .run import NoAnswerError, ask_git

SECONDS = 2  # for one question; without an answer, nothing is claimed
_MAIN_LINES = ("heads/main", "heads/master", "heads/trunk", "remotes/origin/HEAD", "remotes/origin/main")
_MERGE_OF = r"[Mm]erge (?:branch '|remote-tracking branch '[^/]+/|pull request \S+ from [^/]+/|origin/|)"


def _lines(folder: Path, *arguments: str) -> list[str]:
    with suppress(NoAnswerError):
        return "".join(ask_git(folder, *arguments, timeout=SECONDS)).splitlines()
    return []


def current_branch(folder: Path) -> str:
    """The branch that is checked out around a folder; empty outside git, and on a detached HEAD."""
    return "".join(_lines(folder, "branch", "--show-current")) if checkout_around(folder) else ""


def is_branch_name(folder: Path, name: str) -> bool:
    return name.isprintable() and bool(_lines(folder, "check-ref-format", "--normalize", f"refs/heads/{name}"))


def own_remote(root: Path) -> str:
    """The URL or whole path of `origin`, or of the only remote; empty if there is neither."""
    names = _lines(root, "remote")
    url = "".join(_lines(root, "remote", "get-url", "--", names[0] if len(names) == 1 else "origin"))
    is_a_path = url and not re.match(r"[^/\\]{2,}:", url)
    return str(((checkout_around(root) or root) / Path(url).expanduser()).resolve()) if is_a_path else url


class Branches:
    """The project's branches as the caller's worktree has them. It keeps git's answers, so make one for a request."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._merged: dict[tuple[str, str, str], bool] = {}

    @cached_property
    def _folder(self) -> Path:
        with suppress(OSError):
            start = (caller.current.get().folder or Path.cwd()).resolve()
            return next((each for each in (start, *start.parents) if shared_root(each) == self._root), self._root)
        return self._root

    @cached_property
    def current(self) -> str:
        return current_branch(self._folder)

    @cached_property
    def commit(self) -> str:
        return "".join(_lines(self._folder, "rev-parse", "--verify", "--quiet", "HEAD"))

    @cached_property
    def _tips(self) -> dict[str, str]:
        """By each branch's name below `refs/`, those of remotes too."""
        listed = _lines(self._folder, "branch", "--all", "--format=%(refname:lstrip=1)%09%(objectname)")
        return dict(line.split("\t") for line in listed)

    def _tips_of(self, name: str) -> set[str]:
        named = re.compile(rf"(?:heads|remotes/[^/]+)/{re.escape(name)}")
        return {tip for ref, tip in self._tips.items() if named.fullmatch(ref)}

    def is_gone(self, name: str) -> bool:
        return bool(self._tips) and name != self.current and not self._tips_of(name)

    def includes(self, name: str, since: str) -> bool:
        """Whether the caller is on the branch, or it was merged here or into the main line after the commit `since`."""
        if name == self.current or self.is_merged(name, since):
            return True
        return bool(self.current) and self._took_in(f"heads/{self.current}", name, since)

    def is_merged(self, name: str, since: str) -> bool:
        return any(self._took_in(line, name, since) for line in _MAIN_LINES if line in self._tips)

    def _took_in(self, line: str, name: str, since: str) -> bool:
        if (line, name, since) not in self._merged:
            is_askable = re.fullmatch(r"[0-9a-f]{7,64}", since) and not line.endswith(f"/{name}")
            self._merged[line, name, since] = bool(is_askable) and self._has_record(f"refs/{line}", name, since)
        return self._merged[line, name, since]

    def _has_record(self, line: str, name: str, since: str) -> bool:
        """A branch without commits of its own is part of any other, so only the record of a merge counts."""
        names_it = re.compile(rf"{_MERGE_OF}{re.escape(name)}(?:[': ]|$)")
        later, tips = f"{since}..{line}", self._tips_of(name)
        for merge in _lines(self._folder, "log", "--first-parent", "--merges", "--format=%P%x09%s", later, "--"):
            parents, _, subject = merge.partition("\t")
            if names_it.match(subject) or tips.intersection(parents.split()[1:]):
                return True
        # A fast-forward leaves no commit of its own, but a line in the reflog.
        moves = (move.partition(" ") for move in _lines(self._folder, "reflog", "--format=%H %gs", line, "--"))
        reached = {commit for commit, _, said in moves if names_it.match(said)}
        return bool(reached) and not reached.isdisjoint([since, *_lines(self._folder, "rev-list", later, "--")])
