"""The wikis that are open together: the project's, the personal one, and any others that the user has named."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..base import caller, paths
from ..base.errors import NotFoundError, WikiError
from ..base.settings import Settings, load_settings
from ..index.queries.naming import find_place

if TYPE_CHECKING:
    from .store import Store

PROJECT, PERSONAL = "project", "personal"


class OpenWikis:
    def __init__(self, project: Store, open_store: Callable[[Settings], Store]) -> None:
        self._project = project
        self._open_store = open_store
        self._others: dict[Path, Store] = {}  # by their roots
        self._thread = threading.local()

    def begin_operation(self) -> None:
        self._thread.caught_up = set()

    @property
    def roots(self) -> dict[str, Path]:
        """The other wikis that this caller may see, by name."""
        if not caller.current.get().sees_other_wikis:
            return {}
        settings = self._project.settings
        roots = {}
        for entry in [*settings.wikis, f"{PERSONAL}={settings.personal}"]:
            name, is_named, path = entry.partition("=")
            if not is_named:
                name, path = Path(entry).name, entry
            if path:
                roots[name.strip()] = Path(path.strip()).expanduser().resolve()
        return {name: root for name, root in roots.items() if root != settings.root}

    def named(self, name: str) -> Store:
        """One of the wikis. An operation asks for it many times, and it catches up with its disk at the first."""
        if name == PROJECT:
            return self._project
        if not (root := self.roots.get(name)):
            raise NotFoundError(f"There is no wiki named '{name}'. There are: {', '.join([PROJECT, *self.roots])}.")
        if root not in self._others:
            self._others[root] = self._open(name, root)
        other, caught_up = self._others[root], getattr(self._thread, "caught_up", set[Path]())
        if root not in caught_up:
            # Its rules and facts are served in this project too, so it must be no way round this project's review.
            other.refresh(under_review=self._project.settings.review)
            other.catch_up()
            caught_up.add(root)
        return other

    def _open(self, name: str, root: Path) -> Store:
        if not (root / ".nexus").is_dir():
            raise NotFoundError(
                f"Your settings name a wiki '{name}' at {root}, but there is none. "
                f"Run `nexus-wiki --root {root} init`, or change the setting."
            )
        return self._open_store(load_settings(root))

    def name_of(self, store: Store) -> str:
        return next((name for name, root in self.roots.items() if self._others.get(root) is store), PROJECT)

    @property
    def personal(self) -> Store:
        """Where what is about the user belongs: their personal wiki if they have one, so that it is not shared."""
        return self.named(PERSONAL if PERSONAL in self.roots else PROJECT)

    def searched(self, names: Sequence[str] = ()) -> dict[str, Store]:
        """The wikis to search: those named, or all, or else this one and the personal one."""
        if list(names) == ["all"]:
            names = [PROJECT, *self.roots]
        if names:
            return {name: self.named(name) for name in names}
        usual = {PROJECT: self._project}
        if PERSONAL in self.roots:
            try:
                usual[PERSONAL] = self.named(PERSONAL)
            except NotFoundError as error:
                caller.notify(str(error))
        return usual

    def holding(self, path: str, exactly: bool = False) -> Store:
        """The one definition of which wiki a path is in. Where both could be meant, or neither, it is the project's."""
        stores = list(self.searched().values())
        if len(stores) > 1:
            self._project.catch_up()
            for holds in [_has_exactly] if exactly else [_has_exactly, _has_by_name, _once_had]:
                for store in stores:
                    with suppress(WikiError):  # the operation itself says what is wrong with a path
                        if holds(store, path):
                            return store
        return self._project

    def close(self) -> None:
        for store in self._others.values():
            store.close()


def _has_exactly(store: Store, path: str) -> bool:
    return any(os.path.lexists(store.folder / name) for name in (paths.page_path(path), paths.inner_path(path)))


def _has_by_name(store: Store, path: str) -> bool:
    return bool(find_place(store.db, store.folder, path, attachments=True))


def _once_had(store: Store, path: str) -> bool:
    return bool(store.history.commits("-n1", "--", paths.page_path(path)))
