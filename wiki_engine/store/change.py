"""A change being planned: pages as they would be, before anything is written."""

import os
from pathlib import Path
from typing import Any

from ..pages import limits, paths
from ..pages.errors import ConflictError, InvalidError, NotFoundError
from ..pages.frontmatter import set_properties
from ..pages.page import Page, content_hash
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


class Change:
    def __init__(self, folder: Path, reason: str) -> None:
        self.reason = reason
        self.files: dict[str, bytes | None] = {}
        self.before: dict[str, str | None] = {}
        self.merged = ""  # a second parent for the commit
        self.later = False  # whether the commit can wait for others like it
        self.version: str | None = None  # the commit, once made
        self._folder = folder
        self._listings: dict[str, dict[str, str]] = {}

    def get(self, path: str) -> Page | None:
        if path in self.files:
            return None if (data := self.files[path]) is None else Page(path, data)
        page = read_page(self._folder, path)
        self.before.setdefault(path, page.hash if page else None)
        return page

    def page(self, path: str) -> Page:
        if page := self.get(path):
            return page
        raise NotFoundError(f"There is no page {path}. Find its path with `recall` or `list`.")

    def raw(self, path: str) -> bytes:
        """Any file's content, however large, as for moving it."""
        data = safe_file(self._folder, path).read_bytes()
        self.before.setdefault(path, content_hash(data))
        return data

    def write(self, path: str, content: str | bytes) -> Page:
        data = content.encode() if isinstance(content, str) else content
        if paths.is_page(path):
            limits.refuse_past(limits.PAGE_BYTES, len(data), path, "bytes")
        self._stage(path, data)
        return Page(path, data)

    def delete(self, path: str) -> None:
        self._stage(path, None)

    def _stage(self, path: str, data: bytes | None) -> None:
        if path not in self.before:
            self.before[path] = disk_hash(safe_file(self._folder, path))
        self.files[path] = data

    def set(self, path: str, **properties: Any) -> Page:
        return self.write(path, set_properties(self.page(path).editable, properties))

    def check_new(self, path: str) -> None:
        """Refuse a name that another system would reject, or confuse with one that exists."""
        paths.check_portable(path)
        parts = path.split("/")
        for depth, part in enumerate(parts):
            folder = "/".join(parts[:depth])
            if (twin := self._names(folder).get(paths.key(part), part)) != part:
                raise ConflictError(
                    f"'{part}' differs from the existing '{twin}' only in letter case or accents' encoding. "
                    f"Use '{'/'.join([*parts[:depth], twin, *parts[depth + 1 :]])}', or another name."
                )

    def _names(self, folder: str) -> dict[str, str]:
        if folder not in self._listings:
            names = os.listdir(place) if (place := self._folder / folder).is_dir() else []
            self._listings[folder] = {paths.key(name): name for name in names}
        return self._listings[folder]

    def free_path(self, folder: str, title: str) -> str:
        """A path for a new page, readable and not yet taken."""
        name = paths.slug(title)
        candidates = (f"{folder}/{name}{f'-{number}' if number > 1 else ''}.md" for number in range(1, 10**9))
        return next(path for path in candidates if path not in self.files and not os.path.lexists(self._folder / path))
