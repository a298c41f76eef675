"""Exchange pages with a git remote. Git moves the commits; merging is ours, so no marker ever reaches a page."""

import os
import re
from pathlib import Path

from ..pages import caller, limits, paths
from ..pages.errors import InvalidError, WikiError
from ..pages.frontmatter import set_properties
from ..pages.links import wikilink
from ..pages.merge import merge_bytes
from ..pages.page import Page, content_hash
from ..pages.settings import user_config
from ..pages.structure import GENERATED
from ..store.change import Change
from ..store.history import BRANCH, GitError, History
from ..store.store import Reply, Store
from ..upkeep.checks import Survey, findings
from . import lists

SECONDS, TRIES = 300, 5


def sync(store: Store, remote: str | None = None) -> Reply:
    """Fetch, merge and push the pages through a git remote. In a true conflict both texts stay, as two pages.

    Args:
        remote: A git URL or path, of a repository for this wiki alone. It is remembered.
    """
    if remote and caller.current.get().is_agent:
        raise InvalidError("Only a person can choose the remote. Ask the user to run `nexus-wiki sync REMOTE` once.")
    url, history = _spelled(remote) if remote else remembered_remote(store), store.history
    if not url:
        raise InvalidError("This wiki has no remote yet. Give one: nexus-wiki sync URL.")
    store.catch_up(thorough=True)
    pulled: set[str] = set()
    for attempt in range(1, TRIES + 1):
        theirs = _fetch(history, url)
        if remote:
            _note_file(store).parent.mkdir(parents=True, exist_ok=True)
            _note_file(store).write_text(url, "utf-8")
        if theirs:
            pulled |= _merge(store, theirs)
        ours = history.resolve(BRANCH)[0] or ""
        if theirs and history.merge_base(ours, theirs) != theirs:
            raise WikiError(
                "The remote's pages are saved here, but could not be committed. Sync again once git is free."
            )
        try:
            if ours != theirs:
                history.git("push", "--quiet", "--", url, f"{ours}:{BRANCH}", timeout=SECONDS)
            break
        except GitError as error:
            if attempt == TRIES or not re.search(
                "fetch first|non-fast-forward|cannot lock ref|failed to update", str(error)
            ):
                raise GitError(f"The remote's changes are merged here, but it refused ours: {error}") from error
    before, after = _pages(history, theirs), _pages(history, ours)
    found = findings(Survey(store), ["contradiction"]) if pulled else []
    return {
        "pulled": sorted(pulled),
        "pushed": sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path)),
        "conflicts": [{"path": f.path, "other": f.other} for f in found if {f.path, f.other} & pulled],
    }


def _note_file(store: Store) -> Path:
    """Among the user's own settings, since a cloned project must not choose where pages are sent."""
    return (
        user_config().with_name("remotes")
        / f"{paths.slug(store.settings.root.name)}-{content_hash(bytes(store.settings.root))}"
    )


def remembered_remote(store: Store) -> str:
    return file.read_text("utf-8").strip() if (file := _note_file(store)).exists() else ""


def _spelled(remote: str) -> str:
    if re.match(r"-|\w+::|\s*$", remote) or not remote.isprintable():
        raise InvalidError(f"'{remote}' is not a git URL or path.")
    is_url = "://" in remote or re.match(r"[^/\\]{2,}:", remote)
    return remote if is_url else os.path.abspath(os.path.expanduser(remote))


def _fetch(history: History, url: str) -> str | None:
    """The remote's head, or None if it is still empty. The wiki is not locked meanwhile."""
    try:
        history.git(
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-auto-gc",
            "--no-recurse-submodules",
            "--",
            url,
            BRANCH,
            timeout=SECONDS,
        )
    except GitError as error:
        if "couldn't find remote ref" in str(error):
            return None
        raise GitError(f"The remote could not be reached, and nothing changed here: {error}") from error
    return history.resolve("FETCH_HEAD")[0]


def _pages(history: History, commit: str | None) -> dict[str, tuple[str, int]]:
    """The blob and size of each page in a commit. Links, submodules and hidden or escaping paths are not pages."""
    found = {}
    for entry in history.git("ls-tree", "-r", "-z", "-l", commit).split(b"\0")[:-1] if commit else ():
        about, _, name = entry.partition(b"\t")
        mode, _, blob, size = about.decode().split()
        try:
            if mode.startswith("100") and paths.is_page(path := name.decode()) and paths.inner_path(path) == path:
                found[path] = (blob, int(size))
        except (InvalidError, UnicodeDecodeError):
            continue
    return found


def _merge(store: Store, theirs: str) -> set[str]:
    history = store.history
    with store.change("Sync: merge the remote's changes") as change:
        store.commit_waiting()
        ours = history.resolve(BRANCH)[0]
        if (common := ours and history.merge_base(ours, theirs)) == theirs:
            return set()
        base, remote = _pages(history, common), _pages(history, theirs)
        differing = sorted(path for path in base.keys() | remote.keys() if base.get(path) != remote.get(path))
        for path in differing:
            limits.refuse_past(limits.PAGE_BYTES, remote.get(path, ("", 0))[1], f"The remote's {path}", "bytes")
        blobs = history.contents(*(side.get(path, ("missing",))[0] for path in differing for side in (base, remote)))
        are_merged = [
            _merge_page(change, path, old, new)
            for path, old, new in zip(differing, blobs[::2], blobs[1::2], strict=True)
        ]
        for path in (path for path, is_merged in zip(differing, are_merged, strict=True) if is_merged):
            if "<!-- nexus:list -->" in change.page(path).text and re.fullmatch(lists.LISTING, path):
                lists.refresh(store, change, path)
        change.merged = theirs
        return {
            path
            for path, data in change.files.items()
            if change.before[path] != (data if data is None else content_hash(data))
        }


def _merge_page(change: Change, path: str, base: bytes | None, theirs: bytes | None) -> bool:
    """Returns whether both sides had changed the page."""
    page = change.get(path)
    ours = page.data if page else None
    if theirs is None:
        if ours == base:  # else an edit outlives a deletion
            change.delete(path)
        return False
    if page is None or ours in (base, theirs):
        change.write(path, theirs)
        return False
    is_record = page.type == "session" or path.rpartition("/")[2] in ("log.md", "todos.md")
    merged = merge_bytes(base and _typed(base), _typed(page.data), _typed(theirs), union=is_record)
    if merged is None:
        copy = Page(f"{path[:-3]} (conflict {content_hash(theirs)[:6]}).md", theirs)
        is_editable = copy.is_utf8 and not copy.header.problem
        change.write(copy.path, set_properties(copy.text, {"conflict_of": wikilink(path)}) if is_editable else theirs)
    else:
        change.write(path, merged)
    return True


def _typed(data: bytes) -> bytes:
    """A page without its generated entries, which are made again rather than merged."""
    lines = data.splitlines(keepends=True)
    return b"".join(
        line for line in lines if b"<!-- auto -->" not in line or not GENERATED.match(line.decode(errors="replace"))
    )
