"""The one way in which git is run, for the history and for the project's git alike."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from ..base.errors import WikiError

ERROR_CHARS = 300  # of git's own message
# Of git's variables, only those that say how to reach a remote are passed on.
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_", "GIT_PROXY", "GIT_EXEC_PATH", "GIT_HTTP")
_ALWAYS = {
    "LC_ALL": "C",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",  # or a partial clone would ask its remote for each object that it lacks
}


class GitError(WikiError):
    """git failed. `said` is all that it printed."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


class NoAnswerError(GitError):
    """git is missing, or took too long."""


class KilledError(NoAnswerError):
    """git had no chance to remove its locks."""


@lru_cache(maxsize=1)
def _program(search_path: str | None) -> str | None:
    return shutil.which("git", path=search_path)


def run_git(
    place: Path, *arguments: str, feed: bytes = b"", timeout: float | None = None, env: Mapping[str, str] | None = None
) -> bytes:
    """Run git in a folder. Unless `env` names a repository, it is the one around that folder."""
    program = _program(os.environ.get("PATH"))
    if not program:
        raise NoAnswerError("git is not installed")
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("GIT_") or name.startswith(_INHERITED)
    }
    command = [program, "-c", "core.fsmonitor=false", *arguments]  # a downloaded project's setting could run anything
    variables = {**inherited, **_ALWAYS, **(env or {})}
    try:
        done = subprocess.run(command, input=feed, capture_output=True, env=variables, cwd=place, timeout=timeout)
    except subprocess.TimeoutExpired:
        raise NoAnswerError(f"git {arguments[0]} took more than {timeout} seconds") from None
    if done.returncode < 0:
        raise KilledError(f"git {arguments[0]} was stopped by signal {-done.returncode}")
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise GitError(f"git {arguments[0]} failed: {said[:ERROR_CHARS]}", said)
    return done.stdout


def ask_git(
    place: Path, *arguments: str, feed: bytes = b"", timeout: float | None = None, has_magic: bool = False
) -> list[str]:
    """What the project's git prints, split at NULs. Where it says no, or there is no repository, that is nothing.

    With `has_magic`, paths are git's patterns. `check-ignore` needs that even for a plain path.
    """
    env = {"GIT_LITERAL_PATHSPECS": "0"} if has_magic else {}
    try:
        printed = run_git(place, *arguments, feed=feed, timeout=timeout, env=env)
    except NoAnswerError:
        raise
    except GitError:
        return []
    except OSError as error:
        raise NoAnswerError(f"git could not be run: {error.strerror}") from error
    return [os.fsdecode(part) for part in printed.split(b"\0") if part]
