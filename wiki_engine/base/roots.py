"""Where a wiki is. Hooks ask this before anything else is loaded, so it imports little and starts no process."""

import os
from pathlib import Path

from .errors import NotFoundError


def find_root(root: str | os.PathLike[str] | None, start: str | os.PathLike[str] = ".") -> Path:
    """The root that is named here or in the environment, or else the nearest from `start` upward."""
    named = root or os.environ.get("NEXUS_WIKI_ROOT")
    first = Path(named or start).expanduser().resolve()
    for folder in [first] if named else [first, *first.parents]:
        if ((shared := shared_root(folder)) / ".nexus").is_dir():
            return shared
    raise NotFoundError(
        f"There is no wiki at {first}. Run `nexus-wiki init` there (`init --here` adopts existing notes), "
        "or pass --root."
    )


def shared_root(folder: Path) -> Path:
    """The folder itself or, in a second git worktree, its counterpart in the main one if that holds a wiki.

    A worktree whose wiki has a history of its own keeps it, or what it remembers would be lost from sight.
    """
    if (folder / ".nexus" / "history.git").exists():
        return folder
    counterpart = _in_main_worktree(folder)
    return counterpart if counterpart and (counterpart / ".nexus").is_dir() else folder


def checkout_around(folder: Path) -> Path | None:
    """The top of the git checkout that a folder is in."""
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), None)


def _in_main_worktree(folder: Path) -> Path | None:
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
