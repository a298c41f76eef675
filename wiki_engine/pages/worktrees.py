"""The git repository around a folder, read from git's files so that finding a wiki starts no process."""

import os
from pathlib import Path


def checkout_around(folder: Path) -> Path | None:
    """The top of the git checkout that a folder is in."""
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), None)


def in_main_worktree(folder: Path) -> Path | None:
    """For a folder in a worktree made by `git worktree add`, the same folder in the main checkout."""
    top = checkout_around(folder)
    if not top or not (top / ".git").is_file():
        return None
    try:
        own = _named_in(top / ".git", "gitdir:")
        common = _named_in(own / "commondir")
        # The repository must know this worktree, or a downloaded folder could claim another project's memory.
        is_known = own.parent == common / "worktrees" and _named_in(own / "gitdir") == top / ".git"
    except (OSError, ValueError):
        return None  # a submodule, or a worktree whose repository is gone
    return common.parent / folder.relative_to(top) if is_known and common.name == ".git" else None


def _named_in(file: Path, label: str = "") -> Path:
    return (file.parent / os.fsdecode(file.read_bytes()).removeprefix(label).strip()).resolve()
