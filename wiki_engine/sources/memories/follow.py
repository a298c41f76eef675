"""Follow the instruction files that were imported, as they change. Every read checks them, so this imports little."""

import os
from pathlib import Path
from typing import NamedTuple

from ...base import caller
from ...base.errors import WikiError
from ...git.branches import callers_root
from ...index.queries.facts import imported_files
from ...index.state import Table
from ...pages.page import content_hash
from ...store.store import Store


class FollowedFile(NamedTuple):
    """As this machine last read it. A teammate's copy may be older or newer, so only its own changes count."""

    name: str  # see `noted_as`
    hash: str
    marks: str


FOLLOWED = Table("followed_files", FollowedFile)


def follow_files(project: Store) -> None:
    """A file that is gone leaves its facts as they are, so a user can move into the wiki and delete it."""
    if (who := caller.current.get()).read_only or who.is_guest:
        return
    for home in project.wikis.searched().values():
        # A name that starts at the root means another file in each project that the personal wiki serves.
        names = [name for name in imported_files(home.db) if home is project or name.startswith(("~", "/"))]
        known = {file.name: file.hash for file in home.usage.rows(FOLLOWED)} if names else {}
        root = callers_root(project.settings.root) if names else project.settings.root
        noted = {name: known.get(noted_as(home, name, _path(root, name))) for name in names}
        if changed := {name: now for name in names if (now := _hash(_path(root, name))) and now != noted[name]}:
            _follow(root, home, changed)


def noted_as(home: Store, name: str, path: Path) -> str:
    """Each further worktree has a copy of its own, which is noted by its whole path."""
    return name if path == _path(home.settings.root, name) else str(path)


def _path(root: Path, name: str) -> Path:
    return root / os.path.expanduser(name)


def _hash(file: Path) -> str:
    try:
        return content_hash(file.read_bytes()) if file.is_file() else ""
    except (OSError, ValueError):
        return ""


def _follow(root: Path, home: Store, changed: dict[str, str]) -> None:
    """A page can name any file, so only those count that a host loads."""
    from .files import is_followed, opened
    from .importer import Importer, memory_in

    memories = []
    for name, now in changed.items():
        noted = noted_as(home, name, _path(root, name))
        try:
            if not is_followed(path := _path(root, name).resolve(), root) or (file := opened(path, root)).name != name:
                home.usage.put(FOLLOWED, FollowedFile(noted, now, ""))
            elif noted == name or home.usage.rows(FOLLOWED, name=noted):
                memories.append(memory_in(home, file))
            else:  # a worktree that is seen for the first time may only be behind
                home.usage.put(FOLLOWED, FollowedFile(noted, now, "\n".join(memory_in(home, file).entries)))
        except (WikiError, OSError) as error:
            caller.notify(f"{name} has changed, but could not be read: {error}")
    try:
        with caller.acting_as(caller.Caller("nexus-wiki", folder=root)), home.db.lock():
            Importer(home, f"Follow {', '.join(changed)}", is_unasked=True).take(memories)
    except (WikiError, OSError) as error:  # the answer that was asked for must still come
        caller.notify(f"The wiki could not follow the change to {', '.join(changed)} yet: {error}")
