"""Follow the instruction files that were imported, as they change. Every read checks them, so this imports little."""

import os
from pathlib import Path
from typing import NamedTuple

from ...base import caller
from ...base.errors import WikiError
from ...index.queries.facts import imported_files
from ...index.state import Table
from ...pages.page import content_hash
from ...store.store import Store


class FollowedFile(NamedTuple):
    """As this machine last read it. A teammate's copy may be older or newer, so only its own changes count."""

    name: str
    hash: str
    marks: str


FOLLOWED = Table("followed_files", FollowedFile)


def follow_files(project: Store) -> None:
    """A file that is gone leaves its facts as they are, so a user can move into the wiki and delete it."""
    if caller.current.get().read_only:
        return
    for home in project.wikis.searched().values():
        # A name that starts at the root means another file in each project that the personal wiki serves.
        names = [name for name in imported_files(home.db) if home is project or name.startswith(("~", "/"))]
        known = {file.name: file.hash for file in home.usage.rows(FOLLOWED)} if names else {}
        hashes = {name: _hash(_path(project.settings.root, name)) for name in names}
        if changed := {name: now for name, now in hashes.items() if now and now != known.get(name)}:
            _follow(project.settings.root, home, changed)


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
        try:
            if is_followed(path := _path(root, name).resolve(), root) and (file := opened(path, root)).name == name:
                memories.append(memory_in(home, file))
            else:
                home.usage.put(FOLLOWED, FollowedFile(name, now, ""))
        except (WikiError, OSError) as error:
            caller.notify(f"{name} has changed, but could not be read: {error}")
    try:
        with caller.acting_as(caller.Caller("nexus-wiki")), home.db.lock():
            Importer(home, f"Follow {', '.join(changed)}", is_unasked=True).take(memories)
    except (WikiError, OSError) as error:  # the answer that was asked for must still come
        caller.notify(f"The wiki could not follow the change to {', '.join(changed)} yet: {error}")
