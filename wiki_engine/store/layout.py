"""Make a folder a wiki, and keep what cannot be rebuilt where it belongs: see `base/roots.py`."""

import json
import os
import shutil
from contextlib import nullcontext, suppress
from pathlib import Path

from ..base.caller import notify
from ..base.errors import ConflictError, WikiError
from ..base.roots import HISTORY, NOTE, checkout_around, durable_folder, read_note, shared_root
from ..base.saving import save_whole
from ..base.settings import COPIES, FORMAT, Settings, load_settings
from ..git.project import ProjectGit
from ..index.database import Database
from ..pages import templates
from ..pages.kinds import FOLDER_TYPES
from .journal import move_file
from .project_git.ignore_files import TRACKED, UNTRACKED, keep_from_git

_DURABLE = (HISTORY, "journal", "unsaved", "migrated", "state.*", COPIES)
_OWN_FILES = ("config.toml", ".gitignore", "templates/*")
# An empty folder among the pages. Git neither shows nor commits one, but `clean` and `stash -u` remove it.
_CANARY = ".git-clean-check"


def lay_out(root: Path, here: bool, tracked: bool) -> bool:
    """Create what is missing. Returns whether the wiki is new."""
    root = shared_root(root)
    home, durable = root / ".nexus", durable_folder(root)
    home.mkdir(parents=True, exist_ok=True)
    is_known = durable != home and bool(read_note(durable))
    config, ignore_file = home / "config.toml", home / ".gitignore"
    if is_known and not (read_note(home) and config.exists()):
        _put_back_own_files(home, durable / COPIES)
    is_new = not is_known and not config.exists()
    if is_new:
        text = templates.render(home, "config.toml", format=FORMAT, pages="." if here else ".nexus/wiki")
        config.write_bytes(text.encode())
    if tracked and (not ignore_file.exists() or ignore_file.read_bytes() == UNTRACKED):
        save_whole(ignore_file, TRACKED)
    elif not is_known and not ignore_file.exists():
        save_whole(ignore_file, TRACKED if ProjectGit(home).tracked else UNTRACKED)
    settings = load_settings(root)
    folder = settings.folder
    if here and folder != root:
        raise ConflictError(
            f"{root} is already a wiki, with its pages in {folder}. Change `pages` in {config} instead."
        )
    if not folder.exists():
        for name in (*FOLDER_TYPES, "projects", "user"):
            (folder / name).mkdir(parents=True)
        for path in () if is_known else ("index.md", "log.md", "user/profile.md"):
            (folder / path).write_bytes(templates.render(home, Path(path).name).encode())
        if not is_known:
            keep_from_git(settings, list, nullcontext())
    return is_new


def copy_own_files(home: Path, durable: Path) -> None:
    """The settings and templates are in no history, and `git clean` can remove them."""
    for file in (file for pattern in _OWN_FILES for file in home.glob(pattern)):
        copy = durable / COPIES / file.relative_to(home)
        if file.is_file() and file.resolve() == file and (not copy.exists() or copy.read_bytes() != file.read_bytes()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            save_whole(copy, file.read_bytes())


def _put_back_own_files(home: Path, copies: Path) -> None:
    names = [copy.relative_to(copies).as_posix() for pattern in _OWN_FILES for copy in copies.glob(pattern)]
    missing = {name for name in names if not (home / name).exists()}
    is_ignored = ".gitignore" in missing and (copies / ".gitignore").read_bytes() == UNTRACKED
    for name in missing if is_ignored else missing - ProjectGit(home).in_the_way(missing):
        (home / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(copies / name, home / name)


# Noticing `git clean`


def is_swept(settings: Settings) -> bool:
    """Whether the project's git may have removed files that it does not track, since the pages were last committed."""
    return settings.is_in_git and not os.path.lexists(settings.folder / _CANARY)


def watch_for_sweeps(settings: Settings) -> None:
    with suppress(OSError):  # a folder that cannot be written to cannot be cleaned either
        (settings.folder / _CANARY).mkdir()


# Moving the durable folder


def settle(root: Path, db: Database) -> Path:
    """Bring what cannot be rebuilt to the durable folder, which is returned.

    It has to move after an upgrade, after `git init`, and when the root has moved within or out of a repository.
    The notes are written last, so the next call finishes a move that was cut short.
    """
    home, durable = root / ".nexus", durable_folder(root)
    if not _is_settled(root, durable):
        with db.lock():
            if not _is_settled(root, durable):
                _move_in(home, durable)
    return durable


def _is_settled(root: Path, durable: Path) -> bool:
    note = read_note(root / ".nexus")
    if durable == root / ".nexus":
        return not note
    return note == read_note(durable) and (note.get("root"), note.get("durable")) == (str(root), str(durable))


def _move_in(home: Path, durable: Path) -> None:
    root, note = home.parent, read_note(home)
    former = _former_folder(root, note, durable)
    is_in_use = durable != home and bool(read_note(durable))
    if note and not (former or is_in_use or (home / HISTORY).exists()):
        if durable == home and (top := checkout_around(root)) and (top / ".git").is_file():
            raise WikiError(f"The repository of {top}, which holds the history, has moved. Run `git worktree repair`.")
        notify(f"The history was kept in {note['durable']}, and has not come along. A new one starts.")
    if former and is_in_use and (former / HISTORY).exists():  # of a wiki that was in this place before
        durable.rename(durable.with_name(f"{durable.name}-{os.urandom(4).hex()}"))
    durable.mkdir(parents=True, exist_ok=True)
    source = former or home
    if source != durable and (former or not is_in_use):
        for item in [item for pattern in _DURABLE for item in source.glob(pattern) if not item.is_symlink()]:
            _move_whole(item, durable / item.name)
    if durable == home:
        (home / NOTE).unlink()
    else:
        if not note:  # it was among the files that git ignores, so `git clean -X` may have taken pages too
            with suppress(OSError):
                (load_settings(root).folder / _CANARY).rmdir()
        text = json.dumps({"root": str(root), "durable": str(durable), "secret": os.urandom(16).hex()})
        for folder in (durable, home):
            save_whole(folder / NOTE, text.encode())
    if former:
        (former / NOTE).unlink()
        with suppress(OSError):
            former.rmdir()


def _former_folder(root: Path, note: dict[str, str], durable: Path) -> Path | None:
    """The durable folder that a wiki had before it moved. A copy of a wiki has no claim on it."""
    if not note or (note["root"] != str(root) and read_note(Path(note["root"], ".nexus")) == note):
        return None
    former = Path(note["durable"])
    return former if former not in (durable, root / ".nexus") and read_note(former) == note else None


def _move_whole(source: Path, target: Path) -> None:
    """Between file systems, a folder goes file by file, so each file is whole in one place or the other."""
    if source.is_symlink():
        source.unlink()
    elif source.is_file():
        move_file(source, target)
    else:
        try:
            source.rename(target)
        except OSError:
            target.mkdir(exist_ok=True)
            for item in list(source.iterdir()):
                _move_whole(item, target / item.name)
            source.rmdir()
