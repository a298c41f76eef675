"""Where a wiki is. Hooks ask this before anything else is loaded, so it imports little and starts no process.

The pages and the settings are in `ROOT/.nexus`. So is what cannot be rebuilt, unless the root is in a git checkout:
then that is in a *durable* folder inside the repository, where no checkout, stash or clean reaches. A note, of which
both folders hold a copy, says that the two belong together.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from .errors import NotFoundError, WikiError

NOTE = "location.json"
HISTORY = "history.git"


class RemovedError(WikiError):
    """`.nexus` is gone, but the wiki's history is not."""


class Worktree(NamedTuple):
    top: Path
    own: Path  # git's folder for this worktree alone
    repository: Path  # and the one that all worktrees share
    is_known: bool  # to the repository. A downloaded folder could name any, to claim another project's memory.


def find_root(root: str | os.PathLike[str] | None, start: str | os.PathLike[str] = ".") -> Path:
    """The root that is named here or in the environment, or else the nearest from `start` upward."""
    named = root or os.environ.get("NEXUS_WIKI_ROOT")
    first = Path(named or start).expanduser().resolve()
    for folder in [first] if named else [first, *first.parents]:
        check_not_removed(shared := shared_root(folder))
        if (shared / ".nexus").is_dir():
            return shared
    raise NotFoundError(
        f"There is no wiki at {first}. Run `nexus-wiki init` there (`init --here` adopts existing notes), "
        "or pass --root."
    )


def check_not_removed(root: Path) -> None:
    """The folder `.nexus` proves nothing, since git cannot remove it while a server goes on writing its index."""
    is_there = any(os.path.exists(root / ".nexus" / name) for name in (NOTE, "config.toml", "wiki", HISTORY))
    if not is_there and read_note(durable := durable_folder(root)):
        raise RemovedError(
            f"The wiki at {root} has been removed, as by `git clean`, but its history is safe. "
            f"`nexus-wiki init` there brings it all back. To be rid of it for good, delete {durable}."
        )


def read_note(folder: Path) -> dict[str, str]:
    """The `root`, its `durable` folder, and a `secret` that a cloned project cannot know; or nothing."""
    try:
        note = json.loads((folder / NOTE).read_bytes())
        return {name: str(note[name]) for name in ("root", "durable", "secret")}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def durable_folder(root: Path) -> Path:
    tree = worktree_around(root)
    if not tree:
        return root / ".nexus"
    if not tree.is_known:
        return _named(tree, root)
    inner = root.relative_to(tree.top)
    shared = _named(tree, inner)
    if tree.own == tree.repository:
        return shared
    alone = _named(tree, Path("..", tree.own.name, inner))
    # A second worktree whose wiki has a history of its own keeps it, or what it remembers would be lost from sight.
    has_a_rival = (root / ".nexus" / HISTORY).exists() and (
        read_note(shared) or any((main / ".nexus").is_dir() for main in _in_main_worktree(root, tree))
    )
    return alone if has_a_rival or alone.exists() else shared


def _named(tree: Worktree, key: Path) -> Path:
    return tree.repository.joinpath("nexus-wiki", f"{crc32(os.fsencode(key.as_posix())):08x}" if key.parts else "root")


def shared_root(folder: Path) -> Path:
    """The folder itself, or its counterpart in whichever worktree of the same repository holds the wiki."""
    if _is_at_home(folder) or (folder / ".nexus" / HISTORY).exists():
        return folder
    tree = worktree_around(folder)
    if not tree:
        return folder
    durable, main = durable_folder(folder), _in_main_worktree(folder, tree)
    roots = [
        root for root in in_every_worktree(folder) if (root / ".nexus").is_dir() and durable_folder(root) == durable
    ]
    in_use = [root for root in roots if read_note(root / ".nexus") or (root / ".nexus" / HISTORY).exists()]
    return next(iter([*filter(_is_at_home, roots), *in_use, *(root for root in main if root in roots)]), folder)


def _is_at_home(root: Path) -> bool:
    """Whether the wiki was last used in this very place, and so is no copy."""
    return read_note(root / ".nexus").get("root") == str(root)


def checkout_around(folder: Path) -> Path | None:
    """The top of the git checkout that a folder is in."""
    top = str(folder)  # as text, since every operation asks several times
    while not os.path.exists(f"{top}/.git"):
        if top == (top := os.path.dirname(top) or "."):
            return None
    return Path(top)


def worktree_around(folder: Path) -> Worktree | None:
    """None also where the repository that a checkout names is gone."""
    if not (top := checkout_around(folder)):
        return None
    git = top / ".git"
    if os.path.isfile(f"{git}/HEAD") and not os.path.lexists(f"{git}/commondir") and os.path.realpath(git) == str(git):
        return Worktree(top, git, git, True)  # the usual case, at a fraction of the cost
    own = _named_in(git, "gitdir:") or git.resolve()
    repository = _named_in(own / "commondir") or own
    if not os.path.isfile(repository / "HEAD"):
        return None
    is_listed = own.parent == repository / "worktrees" and _named_in(own / "gitdir") == git
    return Worktree(top, own, repository, is_listed or repository.is_relative_to(top))


def in_every_worktree(folder: Path) -> list[Path]:
    """A folder's counterparts in the main worktree and in those that `git worktree add` made, itself among them."""
    if not (tree := worktree_around(folder)) or not tree.is_known:
        return [folder]
    links = map(_named_in, sorted(tree.repository.glob("worktrees/*/gitdir")))
    added = [link.parent / folder.relative_to(tree.top) for link in links if link]
    return list(dict.fromkeys([*_in_main_worktree(folder, tree), *added, folder]))


def _in_main_worktree(folder: Path, tree: Worktree) -> list[Path]:
    """Nothing, if the repository is bare."""
    main = worktree_around(tree.repository.parent)
    return [main.top / folder.relative_to(tree.top)] if main and main.own == tree.repository else []


def _named_in(file: Path, label: str = "") -> Path | None:
    try:
        return (file.parent / os.fsdecode(file.read_bytes()).removeprefix(label).strip()).resolve()
    except (OSError, ValueError):
        return None
