"""Which files on disk a caller may take into the wiki."""

import os
from pathlib import Path

from ..base import caller
from ..base.errors import InvalidError
from ..base.settings import Settings
from ..git.branches import callers_root


def resolved(settings: Settings, name: str) -> Path:
    """An agent's relative path starts at its worktree's root, and a person's where they stand."""
    if "\0" in name or not name.strip():
        raise InvalidError("The path is empty, or holds a NUL character. Give a file or a folder.")
    base = callers_root(settings.root) if caller.current.get().is_agent else Path.cwd()
    return (base / os.path.expanduser(name)).resolve()


def is_hidden(path: Path, folder: Path) -> bool:
    return any(part.startswith(".") for part in path.relative_to(folder).parts)


def is_allowed(settings: Settings, path: Path) -> bool:
    """An agent reaches only the root and the folders that the user allowed, and no hidden file in them."""
    if not caller.current.get().is_agent:
        return True
    roots = [settings.root, callers_root(settings.root)]
    folders = [*roots, *(Path(name).expanduser().resolve() for name in settings.ingest_folders)]
    return any(path.is_relative_to(folder) and not is_hidden(path, folder) for folder in folders)


def out_of_reach(name: str) -> InvalidError:
    return InvalidError(
        f"{name} is hidden or outside the project. The user can add its folder to ingest_folders, or run this command."
    )
