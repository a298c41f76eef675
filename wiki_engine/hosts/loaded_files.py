"""Whether a host already reads an imported fact by itself, from the file that it came from."""

import os
import re
from pathlib import Path
from typing import Any

from ..pages.frontmatter import as_list
from ..pages.page import Page


def file_loaded_by(host: str, root: Path, page: Page) -> str:
    """The file from which the host reads a fact. Empty if there is none, as once the user has trimmed or deleted it."""
    if host not in as_list(page.props.get("loaded_by")):
        return ""
    said = _words(page.body)
    files = [mark.rpartition("#")[0] for mark in marks_in(page.props)]
    return next((file for file in files if said <= _words_in(root / os.path.expanduser(file))), "")


def marks_in(properties: dict[str, Any]) -> list[str]:
    """Where a fact was imported from, each as FILE#HASH."""
    marks = properties.get("imported")
    return [str(mark) for mark in marks] if isinstance(marks, list) else []


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _words_in(file: Path) -> set[str]:
    """With those of its folder, which opens each fact from a package's own file."""
    try:
        return _words(f"{file.parent} {file.read_text('utf-8-sig', errors='replace')}") if file.is_file() else set()
    except OSError:
        return set()
