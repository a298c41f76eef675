"""Whether a host already reads an imported fact by itself, from the file that it came from."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..pages.page import Page
from .table import hosts_loading

DELETED = "deleted from "  # and a file's name: the `status_reason` of a fact that went with its line


class LoadedFiles:
    """It keeps what it has read, so make one for each request."""

    def __init__(self, host: str, root: Path) -> None:
        self._host, self._root = host, root
        self._words: dict[str, set[str]] = {}

    def holding(self, page: Page) -> str:
        """The file from which the host reads a fact. Empty if there is none, as once the user has deleted it."""
        if page.prop("status_reason").startswith(DELETED):
            return ""
        files = [mark.rpartition("#")[0] for mark in marks_in(page.props)]
        return next((file for file in files if _words(page.body) <= self._words_in(file)), "")

    def _words_in(self, name: str) -> set[str]:
        """With those of its folder, which opens each fact from a package's own file."""
        if name not in self._words:
            self._words[name] = set()
            with suppress(OSError, ValueError):
                file = (self._root / os.path.expanduser(name)).resolve()
                if file.is_file() and self._host in hosts_loading(file, self._root):
                    self._words[name] = _words(f"{file.parent} {file.read_text('utf-8-sig', errors='replace')}")
        return self._words[name]


def marks_in(properties: dict[str, Any]) -> list[str]:
    """Where a fact was imported from, each as FILE#HASH."""
    marks = properties.get("imported")
    return [str(mark) for mark in marks] if isinstance(marks, list) else []


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
