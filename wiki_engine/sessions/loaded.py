"""Whether a host already reads an imported fact by itself, from the file that it came from."""

import os
import re
from pathlib import Path

from ..pages.frontmatter import as_list
from ..pages.page import Page


def is_loaded_by(host: str, root: Path, page: Page) -> bool:
    """True only while the file still says it, so a fact is injected again once the user trims or deletes the file."""
    if host not in as_list(page.props.get("loaded_by")):
        return False
    said = _words(page.body)
    files = [mark.rpartition("#")[0] for mark in _marks(page)]
    return any(said <= _words_in(root / os.path.expanduser(file)) for file in files)


def _marks(page: Page) -> list[str]:
    marks = page.props.get("imported")
    return [str(mark) for mark in marks] if isinstance(marks, list) else []


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _words_in(file: Path) -> set[str]:
    try:
        return _words(file.read_text("utf-8-sig", errors="replace")) if file.is_file() else set()
    except OSError:
        return set()
