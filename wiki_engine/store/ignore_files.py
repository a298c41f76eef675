"""Keep transcripts and facts about the user out of a git repository that surrounds the wiki.

Each of their folders gets a .gitignore that also ignores itself, so not even their names are committed.
Its patterns stand below a line that tells the wiki to disregard them, so they remain pages, with history.
"""

import re
from pathlib import Path

from ..base.caller import notify
from ..base.saving import save_whole
from ..base.settings import Settings
from ..index.database import Database
from ..index.queries.overview import private_pages
from ..pages.patterns import GIT_ONLY
from ..pages.selection import IGNORE_FILE

WHOLE_FOLDERS = ("sessions", "user")
FOLDERS = (*WHOLE_FOLDERS, "facts")


def keep_from_git(settings: Settings, db: Database) -> None:
    """Make the .gitignore files say what `private_from_git` asks for. Call it whenever pages have come or gone."""
    wanted = private_pages(db) if settings.private_from_git else []
    top = settings.folder
    for name in FOLDERS:
        # In an adopted vault a folder of that name may also hold the user's own notes, which git should see.
        if settings.private_from_git and name in WHOLE_FOLDERS and not settings.is_adopted:
            patterns = ["*"]
        else:
            patterns = [_pattern(path.removeprefix(name)) for path in wanted if path.startswith(f"{name}/")]
        _set_patterns(top / name, patterns)


def keep_folders_from_git(settings: Settings) -> None:
    """The same for a wiki that has just been laid out, and has no index yet."""
    if settings.private_from_git:
        for name in WHOLE_FOLDERS:
            _set_patterns(settings.folder / name, ["*"])


def _pattern(path: str) -> str:
    return re.sub(r"[\\*?\[]", r"\\\g<0>", path).replace("\n", "?")


def _set_patterns(folder: Path, patterns: list[str]) -> None:
    """Whatever the user wrote above our line stays."""
    file = folder / IGNORE_FILE
    if not folder.is_dir() or folder.is_symlink() or file.is_symlink():
        return
    try:
        old = file.read_bytes() if file.exists() else b""
        own, marker, _ = old.partition(GIT_ONLY.encode())
        new = own
        if patterns:
            gap = b"\n" if own and not own.endswith(b"\n") else b""
            new += gap + "\n".join([GIT_ONLY, f"/{IGNORE_FILE}", *patterns, ""]).encode()
        if marker and not new:
            file.unlink()
        elif new != old:
            save_whole(file, new)
    except OSError as error:
        notify(f"{file} could not be updated ({error.strerror}), so git may see private pages.")
