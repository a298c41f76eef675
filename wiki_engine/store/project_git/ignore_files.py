"""Keep private pages, and the wiki's working files, out of the project's git.

They are named twice, in places that no commit holds. The repository's `info/exclude` counts on every branch. A
.gitignore in each of the wiki's own folders, which ignores itself too, outranks the project's own patterns and is there
before `git init`. Its patterns stand below a line that tells the wiki to disregard them.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path

from ...base.caller import notify
from ...base.roots import Worktree, worktree_around
from ...base.saving import save_whole
from ...base.settings import Settings
from ...pages.kinds import FOLDER_TYPES
from ...pages.patterns import GIT_ONLY, GitPatterns, steps
from ...pages.selection import IGNORE_FILE

# The two forms of .nexus/.gitignore
UNTRACKED = b"# `nexus-wiki init --tracked` lets git track the settings, and the pages that are not private.\n*\n"
TRACKED = b"/*\n!/.gitignore\n!/config.toml\n!/wiki/\n!/templates/\n.nexus-*\n"
_WHOLE_FOLDERS = ("sessions", "user")
_OUR_BLOCK = re.compile(r"(?s)# (nexus-wiki/\S+): start.*?# \1: end")
Edit = tuple[Path, bytes]  # a file with its new text; an empty one is deleted


def is_tracked(settings: Settings) -> bool:
    """Whether the project's git is meant to see the pages that are not private."""
    if settings.is_adopted:
        return settings.is_in_git
    return _read(settings.home / IGNORE_FILE).replace(b"\r", b"") != UNTRACKED


def keep_from_git(settings: Settings, private: Callable[[], Iterable[str]], lock: AbstractContextManager[None]) -> None:
    """Have git ignore just these pages. Mostly it does already, and then the lock is not taken."""
    try:
        if any(_edits(settings, private())):
            with lock:
                for file, text in _edits(settings, private()):
                    if text:
                        file.parent.mkdir(exist_ok=True)
                        save_whole(file, text)
                    else:
                        file.unlink()
    except OSError as error:
        notify(f"{error.filename} could not be updated ({error.strerror}), so git may see private pages.")


def _edits(settings: Settings, private: Iterable[str]) -> Iterator[Edit]:
    # In an adopted vault such a folder may also hold the user's own notes, which git should see.
    whole = _WHOLE_FOLDERS if settings.private_from_git and not settings.is_adopted else ()
    named = sorted(path for path in private if path.partition("/")[0] not in whole) if settings.private_from_git else []
    patterns = [*(f"/{folder}/*" for folder in whole), *(f"/{_escaped(path)}" for path in named)]
    if tree := worktree_around(settings.root):
        yield from _exclude(settings, tree, patterns)
    for folder in (*FOLDER_TYPES, "projects", "user"):
        own = [pattern.removeprefix(f"/{folder}") for pattern in patterns if pattern.startswith(f"/{folder}/")]
        yield from _ignore_in(settings.folder / folder, own, can_add=not tree)


def _exclude(settings: Settings, tree: Worktree, patterns: list[str]) -> Iterator[Edit]:
    """Our lines come first, so that a person's own have the last word."""
    home, folder = (
        "".join(f"/{_escaped(name)}" for name in place.relative_to(tree.top).parts)
        for place in (settings.home, settings.folder)
    )
    lines = [line.replace("/", f"{home}/", 1) for line in TRACKED.decode().split()]
    lines += [folder + pattern for pattern in patterns]
    first, last = (f"# nexus-wiki/{settings.durable.name}: {end}\n".encode() for end in ("start", "end"))
    block = first + "\n".join([*lines, ""]).encode(errors="surrogateescape") + last
    file = tree.repository / "info" / "exclude"
    if block not in (old := _read(file)):
        yield file, block + re.sub(b"(?s)%s.*?%s" % (re.escape(first), re.escape(last)), b"", old)


def own_exclusions(settings: Settings) -> Callable[[str], bool]:
    """Tells the files of an adopted vault that a person's own lines in `info/exclude` keep from git."""
    if not (settings.is_adopted and (tree := worktree_around(settings.root))):
        return lambda path: False
    text = _read(tree.repository / "info" / "exclude").decode("utf-8-sig", "replace")
    patterns = GitPatterns(tuple(_OUR_BLOCK.sub("", text).splitlines()), ignores_case=True)
    above = "".join(f"{name}/" for name in settings.folder.relative_to(tree.top).parts)
    return lambda path: any(patterns.decide(above + entry) for _, entry in steps(path))


def _ignore_in(folder: Path, patterns: list[str], can_add: bool) -> Iterator[Edit]:
    """Whatever a person wrote above our line stays. Their own file, which git may track, is left as it is."""
    file = folder / IGNORE_FILE
    if not folder.is_dir() or folder.is_symlink() or file.is_symlink():
        return
    old = _read(file)
    new, marker, _ = old.partition(GIT_ONLY.encode())
    if patterns and (marker or not old or can_add):
        gap = b"\n" if new and not new.endswith(b"\n") else b""
        new += gap + "\n".join([GIT_ONLY, f"/{IGNORE_FILE}", *patterns, ""]).encode()
    if new != old:
        yield file, new


def _escaped(path: str) -> str:
    return re.sub(r"[\\*?\[]", r"\\\g<0>", path).replace("\n", "?")


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
