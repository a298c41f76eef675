"""The branches and the remote of the project's git, which is only read."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base import caller
from ..base.roots import checkout_around, shared_root
from .run import NoAnswerError, ask_git

SECONDS = 2  # for one question; without an answer, nothing is claimed
LATEST = 300  # merges into one branch that are looked at
_MAIN_LINES = ("heads/main", "heads/master", "heads/trunk", "remotes/origin/HEAD", "remotes/origin/main")
_MERGE_OF = r"[Mm]erge (?:branch '|remote-tracking branch '[^/]+/|pull request \S+ from [^/]+/|origin/|)"


def _lines(folder: Path, *arguments: str) -> list[str]:
    with suppress(NoAnswerError):  # a downloaded project's settings could name a program that checks signatures
        printed = ask_git(folder, "-c", "log.showSignature=false", *arguments, timeout=SECONDS)
        return list(filter(None, "".join(printed).split("\n")))
    return []


def callers_root(root: Path) -> Path:
    """A wiki's root, or its counterpart in the worktree where the caller is working."""
    with suppress(OSError):
        start = (caller.current.get().folder or Path.cwd()).resolve()
        return next((each for each in (start, *start.parents) if shared_root(each) == root), root)
    return root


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


class _Merge(NamedTuple):
    seconds: int
    said: str
    merged: list[str]  # the commits that it took in


class Branches:
    """The project's branches as the caller's worktree has them. It keeps git's answers, so make one for a request."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._merges: dict[str, list[_Merge]] = {}

    @cached_property
    def _folder(self) -> Path:
        return callers_root(self._root)

    @cached_property
    def current(self) -> str:
        return current_branch(self._folder)

    @cached_property
    def _tips(self) -> dict[str, str]:
        """By each branch's name below `refs/`, those of remotes too."""
        shape = "--format=%(refname:lstrip=1) %(objectname)"
        return dict(
            line.split(" ") for line in _lines(self._folder, "for-each-ref", shape, "refs/heads", "refs/remotes")
        )

    def _tips_of(self, name: str) -> set[str]:
        named = re.compile(rf"(?:heads|remotes/[^/]+)/{re.escape(name)}")
        return {tip for ref, tip in self._tips.items() if named.fullmatch(ref)}

    def is_gone(self, name: str) -> bool:
        return bool(self._tips) and name != self.current and not self._tips_of(name)

    def includes(self, name: str, since: float) -> bool:
        """Whether the caller is on the branch, or it was merged here or into the main line since that time."""
        return (
            name == self.current or self._took_in(f"heads/{self.current}", name, since) or self.is_merged(name, since)
        )

    def is_apart(self, name: str, since: float) -> bool:
        """Whether it is a side branch that still exists, with work that the caller's worktree lacks."""
        if f"heads/{name}" in _MAIN_LINES or self.includes(name, since):
            return False
        return any(_lines(self._folder, "rev-list", "-1", tip, "^HEAD") for tip in self._tips_of(name))

    def is_merged(self, name: str, since: float) -> bool:
        return any(self._took_in(line, name, since) for line in _MAIN_LINES)

    def _took_in(self, line: str, name: str, since: float) -> bool:
        """A branch without commits of its own is part of any other, so only the record of a merge counts."""
        if line not in self._tips or line.endswith(f"/{name}") or f"heads/{name}" in _MAIN_LINES:
            return False
        if line not in self._merges:
            self._merges[line] = list(self._read_merges(f"refs/{line}"))
        names_it, tips = re.compile(rf"{_MERGE_OF}{re.escape(name)}(?:[': ]|$)"), self._tips_of(name)
        later = (merge for merge in self._merges[line] if merge.seconds >= int(since))
        return any(names_it.match(merge.said) or tips.intersection(merge.merged) for merge in later)

    def _read_merges(self, ref: str) -> Iterator[_Merge]:
        latest = (f"-n{LATEST}", ref, "--")
        for merge in _lines(self._folder, "log", "--first-parent", "--merges", "--format=%ct %P%x09%s", *latest):
            commits, _, subject = merge.partition("\t")
            seconds, _, *merged = commits.split()
            yield _Merge(int(seconds), subject, merged)
        # A fast-forward leaves no commit of its own, but a line in the reflog.
        for move in _lines(self._folder, "log", "--walk-reflogs", "--date=unix", "--format=%gd %gs", *latest):
            if found := re.match(r"\S+@\{(\d+)\} (.*)", move):
                yield _Merge(int(found[1]), found[2], [])
