"""A plan: pages as they would be, before anything is written."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from ..base import limits, paths
from ..base.errors import ConflictError, InvalidError, NotFoundError
from ..pages.frontmatter import set_properties
from ..pages.page import Page, content_hash
from ..pages.selection import Reason, Selection
from .journal import disk_hash, safe_file


def read_page(folder: Path, path: str) -> Page | None:
    file = safe_file(folder, path)
    if file.is_dir():
        raise InvalidError(f"'{path}' is a folder. Name a page.")
    try:
        limits.refuse_past(limits.PAGE_BYTES, file.stat().st_size, path, "bytes")
        return Page(path, file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None


def missing_page(path: str) -> NotFoundError:
    return NotFoundError(f"There is no page {path}. Find its path with `recall` or `list`.")


class Plan:
    def __init__(self, root: Path, folder: Path) -> None:
        self.files: dict[str, bytes | None] = {}  # what each file will hold; None deletes it
        self.pages: dict[str, Page | None] = {}  # the same for the files that are pages, parsed
        self.before: dict[str, str | None] = {}  # the hash of each file that was read or written, on disk
        self.merged = ""  # a second parent for the commit
        self._root = root
        self._folder = folder
        self._originals: dict[str, Page | None] = {}
        self._deleted: dict[str, str] = {}  # by their keys
        self._listings: dict[str, tuple[list[str], frozenset[str]]] = {}

    def get(self, path: str) -> Page | None:
        """A page as it will be."""
        if path in self.pages:
            return self.pages[path]
        page = read_page(self._folder, path)
        self.before.setdefault(path, page.hash if page else None)
        self._originals.setdefault(path, page)
        return page

    def page(self, path: str) -> Page:
        if page := self.get(path):
            return page
        raise missing_page(path)

    def original(self, path: str) -> Page | None:
        """A page as it is on disk, however large."""
        if path not in self._originals:
            file = safe_file(self._folder, path)
            self._originals[path] = Page(path, file.read_bytes()) if file.is_file() else None
        return self._originals[path]

    def differs(self, path: str) -> bool:
        """Whether a file is planned to be other than it is on disk."""
        if path not in self.files:
            return False
        data = self.files[path]
        if self.before[path] != (None if data is None else content_hash(data)):
            return True
        # A case-blind disk shows a file under its new spelling already.
        return data is not None and paths.key(path) in self._deleted and self._deleted[paths.key(path)] != path

    def changed_files(self) -> dict[str, bytes | None]:
        return {path: data for path, data in self.files.items() if self.differs(path)}

    def moves(self) -> dict[str, str]:
        """Where each new page comes from, if a page that says the same is being deleted."""
        deleted = [self.original(path) for path, page in self.pages.items() if page is None]
        origins = {page.words: page.path for page in deleted if page}
        new_pages = [page for path, page in self.pages.items() if origins and page and self.before[path] is None]
        return {page.path: origins[page.words] for page in new_pages if page.words in origins}

    def moved_attachments(self) -> dict[str, str]:
        """Where each file that is no page goes, if one with its content is being written."""
        others = {path: data for path, data in self.files.items() if not paths.is_page(path)}
        targets = defaultdict(list)
        for path in sorted(others, reverse=True):
            if (data := others[path]) is not None:
                targets[content_hash(data)].append(path)
        moves = {}
        for path in sorted(others):
            if others[path] is None and (twins := targets[self.before[path] or ""]):
                moves[path] = twins.pop()
        return moves

    def raw(self, path: str) -> bytes:
        """Any file's content, however large, as for moving it."""
        data = safe_file(self._folder, path).read_bytes()
        self.before.setdefault(path, content_hash(data))
        return data

    def write(self, path: str, content: str | bytes) -> Page:
        page = Page(path, content.encode() if isinstance(content, str) else content)
        if paths.is_page(path):
            limits.refuse_past(limits.PAGE_BYTES, len(page.data), path, "bytes")
        self._plan(path, page)
        return page

    def delete(self, path: str) -> None:
        self._plan(path, None)

    def _plan(self, path: str, page: Page | None) -> None:
        if path not in self.before:
            self.before[path] = disk_hash(safe_file(self._folder, path))
        if path not in self.files and (reason := self.why_left_out(path)):
            raise InvalidError(
                f"{path} is left out of the wiki because {reason}. "
                "Choose another path, or take it back with a pattern that starts with `!` in the setting `exclude`."
            )
        self.files[path] = page.data if page else None
        if page is None:
            self._deleted[paths.key(path)] = path
        if paths.is_page(path):
            self.pages[path] = page

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self._root, self._folder)

    def why_left_out(self, path: str) -> Reason | None:
        """Why no change may write or delete this file; None if one may."""
        return self._selection.why_left_out(path)

    def set(self, path: str, /, **properties: Any) -> Page:
        return self.write(path, set_properties(self.page(path).editable, properties))

    def discard(self) -> None:
        """Plan nothing after all, as at the end of a dry run."""
        self.files.clear()
        self.pages.clear()

    def check_new(self, path: str) -> None:
        """Refuse a name that another system would reject, or confuse with one that exists."""
        paths.check_portable(path)
        if (twin := self.spelled(path)) != path:
            raise ConflictError(
                f"'{path}' differs from an existing name only in letter case or accents' encoding. "
                f"Use '{twin}', or another name."
            )

    def spelled(self, path: str) -> str:
        """A path with each of its names as the disk has it, where a case-blind disk would take them for the same."""
        found = ""
        for name in path.split("/"):
            names, keys = self._listing(found)
            if paths.key(name) in keys and name not in names:
                name = next(other for other in names if paths.key(other) == paths.key(name))
            found = f"{found}/{name}" if found else name
        return found

    def _listing(self, folder: str) -> tuple[list[str], frozenset[str]]:
        """The names in a folder, and their keys. One call makes all of those, since there may be thousands."""
        if folder not in self._listings:
            names = os.listdir(place) if (place := self._folder / folder).is_dir() else []
            self._listings[folder] = names, frozenset(paths.key("/".join(names)).split("/"))
        return self._listings[folder]

    def free_path(self, folder: str, title: str) -> str:
        """A path for a new page, readable and not yet taken."""
        name, folder = paths.slug(title), self.spelled(folder)
        path, number = f"{folder}/{name}.md", 1
        while path in self.files or paths.key(path.rpartition("/")[2]) in self._listing(folder)[1]:
            number += 1
            path = f"{folder}/{name}-{number}.md"
        return path
