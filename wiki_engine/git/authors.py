"""How a commit says who made it and why.

The *committer* is the actor as the wiki knows it: an agent's name, `user` for a command, `person` for an edit by
hand, or `git` for what the project's git did. The *author* is the same, but for a person it is who git says they are.
"""

import os
import re
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ..base.caller import NAME_CHARS
from .run import GitError, run_git

WIKI_EMAIL = "nexus-wiki@localhost"  # of every committer, and of an author that is an agent
PERSONS_EMAIL = "person@localhost"  # where git knows none
GITS_EMAIL = "git@localhost"
BY_HAND = "person"
BY_GIT = "git"  # the project's
REASON_CHARS = 10_000
TRUSTED_SECONDS = 60
_NAMELESS = ("user", BY_HAND, "web")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Author(NamedTuple):
    name: str
    email: str


def author_of(actor: str, is_agent: bool, project: Path) -> Author:
    if is_agent:
        return Author(git_name(actor), WIKI_EMAIL)
    if actor == BY_GIT:
        return Author(BY_GIT, GITS_EMAIL)
    known = _configured_user(project, _settings_state(project))
    name = known.get("user.name") if actor in _NAMELESS else None
    email = git_name(known.get("user.email") or PERSONS_EMAIL)
    return Author(git_name(name or actor), PERSONS_EMAIL if email == WIKI_EMAIL else email)


def _settings_state(project: Path) -> tuple[object, ...]:
    """Changes when git's usual files of settings do, and every minute for any others. Asking git costs a process."""
    home = Path.home()
    files = [home / ".gitconfig", Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git", "config")]
    files += [folder / ".git" / "config" for folder in (project, *project.parents)]
    changed = [(file, file.stat().st_mtime_ns) for file in files if os.path.isfile(file)]
    variables = [item for item in os.environ.items() if item[0].startswith("GIT_CONFIG_")]
    return (*changed, *variables, time.monotonic() // TRUSTED_SECONDS)


@lru_cache(maxsize=8)
def _configured_user(project: Path, settings_state: object) -> dict[str, str]:
    """From the user's git settings, and those of a repository around the project."""
    try:
        entries = run_git(project, "config", "-z", "--get-regexp", r"^user\.(name|email)$").decode(errors="replace")
    except GitError:  # which is also how git says that neither is set
        return {}
    return {name: value.strip() for name, _, value in (entry.partition("\n") for entry in entries.split("\0"))}


def git_name(name: str) -> str:
    """A name without what git would refuse or strip."""
    return re.sub("[<>]", "", _CONTROL.sub("", name)).strip(" .,:;\"'\\")[:NAME_CHARS] or "unknown"


def subject_line(reason: str) -> str:
    """A reason on one line. A control character is spelled out, so that nothing is lost and no terminal obeys it."""
    line = re.sub(r"[ \t\r\n]+", " ", reason).strip(" ")[:REASON_CHARS]
    return _CONTROL.sub(lambda character: f"\\x{ord(character[0]):02x}", line)
