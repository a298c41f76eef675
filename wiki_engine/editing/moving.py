"""Move or merge a page, or move an attachment or a folder, and keep every link leading where it did."""

import posixpath
from typing import NamedTuple

from ..base import caller, paths
from ..base.errors import ConflictError, InvalidError
from ..base.replies import Reply
from ..index.queries import links
from ..index.queries.files import all_files, files_under
from ..index.queries.naming import find_place
from ..pages.audience import is_private
from ..pages.links import can_be_linked, link_name
from ..pages.obsidian import boards
from ..pages.page import Page
from ..store.change import Change
from ..store.journal import safe_file
from ..store.store import Store
from . import lists
from .merging import folded, with_one_entry
from .relinking import Relinker


class MoveReply(Reply):
    path: str
    moved: int
    rewritten: list[str]
    pages: list[str]
    dry_run: bool
    version: str | None


class _Plan(NamedTuple):
    old: str
    new: str
    moves: dict[str, str]  # each file's path, before and after
    is_folder: bool = False


def move(
    store: Store, path: str, to: str, *, merge: bool = False, dry_run: bool = False, reason: str | None = None
) -> MoveReply:
    """Rename or move a page, an attachment or a folder, and rewrite every link to it, in one commit.

    Args:
        path: The page, attachment or folder.
        to: Its new path; ending in / it is a folder to move into.
        merge: Fold the page into the existing page `to`, which gains its text and its name as an alias.
        dry_run: Only say what would change.
        reason: Why, for the history.
    """
    with store.change("") as change:
        plan = _plan_merge(store, change, path, to) if merge else _plan_move(store, change, path, to)
        texts = _relinked_texts(store, change, plan)
        for source, text in texts.items():
            change.write(source, text)
        if merge:
            change.write(plan.new, folded(change.page(plan.new), change.page(plan.old)))
            for source in filter(paths.is_page, texts.keys() - {plan.old}):
                change.write(source, with_one_entry(change.page(source), change.page(plan.new)))
        else:
            for source, target in plan.moves.items():
                change.write(target, texts.get(source) or change.raw(source))
        for source, target in plan.moves.items():
            _keep_private(change, source, target)
            change.delete(source)
        for listing in set(lists.existing(store)) - plan.moves.keys():
            lists.refresh(store, change, listing)
        change.reason = reason or (f"Merge {plan.old} into {plan.new}" if merge else f"Move {plan.old} to {plan.new}")
        touched = sorted(change.changed_files())
        if dry_run:
            change.discard()
    if not dry_run and not merge:
        for source, target in plan.moves.items():
            store.usage.move(source, target)
        if (
            plan.is_folder
            and paths.key(plan.old) != paths.key(plan.new)
            and any(file.is_file() for file in (store.folder / plan.old).rglob("*"))
        ):
            caller.notify(f"Files that are left out of the wiki stay behind in {plan.old}/.")
    return {
        "path": plan.new,
        "moved": len(plan.moves),
        "rewritten": sorted({plan.moves.get(source, source) for source in texts}),
        "pages": touched,
        "dry_run": dry_run,
        "version": change.version,
    }


def _keep_private(change: Change, source: str, target: str) -> None:
    """A page may have been private by its place alone, and only `share` makes one the project's."""
    was_private = paths.is_page(source) and (old := change.original(source)) and is_private(old)
    if was_private and not is_private(change.page(target)):
        change.set(target, scope="personal")
        caller.notify(f"{target} is private, as {source} was. `share` makes it the project's.")


def _plan_merge(store: Store, change: Change, path: str, to: str) -> _Plan:
    gone, kept = store.record(path), store.record(to)
    if gone.path == kept.path:
        raise InvalidError(f"Both names mean {kept.path}. Name another page to merge it into.")
    for page in (gone, kept):
        if not paths.is_page(page.path) or not change.page(page.path).is_utf8:
            raise InvalidError(f"{page.path} is not a markdown page in UTF-8, so it cannot be merged.")
        if not store.current().holds(page):
            raise ConflictError(f"{page.path} is not current, so a merge would mix what is believed with what is not.")
    return _Plan(gone.path, kept.path, {gone.path: kept.path})


def _plan_move(store: Store, change: Change, path: str, to: str) -> _Plan:
    folder = _folder_named(store, path)
    old = folder or find_place(store.db, store.folder, path, attachments=True).path
    is_into_folder = to == "." or to.rstrip().endswith(("/", "\\"))
    new = paths.inner_path(to.rstrip() + "/" + posixpath.basename(old) if is_into_folder else to)
    if folder is None:
        new = _with_extension_of(old, new)
        plan = _Plan(old, new, {old: new})
    elif paths.is_within(new, old):
        raise InvalidError("A folder cannot move into itself. Choose another place.")
    else:
        plan = _Plan(old, new, {file: new + file.removeprefix(old) for file in files_under(store.db, old)}, True)
    _check_destination(store, change, plan)
    return plan


def _folder_named(store: Store, path: str) -> str | None:
    """Where a page and a folder share a name, the folder is meant only with a final slash."""
    try:
        folder = store.draft().spelled(paths.inner_path(path))
    except InvalidError:
        return None  # it may still name a page
    is_page_too = not path.endswith(("/", "\\")) and (store.folder / f"{folder}.md").exists()
    return folder if safe_file(store.folder, folder).is_dir() and not is_page_too else None


def _with_extension_of(old: str, new: str) -> str:
    if paths.is_page(old):
        return paths.page_path(new)
    if paths.is_page(new):
        raise InvalidError(f"{old} is an attachment, and cannot become a page. Keep its extension, or `ingest` it.")
    return new if posixpath.splitext(new)[1][1:2].isalpha() else new + posixpath.splitext(old)[1]


def _check_destination(store: Store, change: Change, plan: _Plan) -> None:
    if not can_be_linked(plan.new):
        raise InvalidError(f"Links cannot reach '{plan.new}'. Avoid # | ^ [ ] and %% in names.")
    if paths.key(plan.new) != paths.key(plan.old):
        change.check_new(plan.new)
    elif posixpath.dirname(plan.new) != posixpath.dirname(plan.old):  # the folder would have two spellings
        change.check_new(posixpath.dirname(plan.new))
    for source, target in plan.moves.items():
        file = safe_file(store.folder, target)
        if source == target or (file.exists() and not file.samefile(store.folder / source)):
            can_merge = source != target and paths.is_page(target) and not plan.is_folder
            otherwise = "set `merge` to make the two one page" if can_merge else "move or delete that first"
            raise ConflictError(f"{target} exists. Choose another name, or {otherwise}.")


def _relinked_texts(store: Store, change: Change, plan: _Plan) -> dict[str, str]:
    """By its old path, the new text of each file whose links would lead elsewhere, or become ambiguous."""
    db = store.db
    files = [file for _, file in all_files(db)]
    names = {link_name(name) for pair in plan.moves.items() for name in pair}
    linking = {link.source for link in links.links_named(db, names)}
    linking.update(source for source in plan.moves if links.links_from(db, source))
    linking.update(links.pages_with_bases(db))
    linking.update(file for file in files if boards.is_canvas(file) or boards.is_base(file))
    relinker = Relinker(files, plan.moves, (plan.old, plan.new) if plan.is_folder else None)
    texts = {}
    for source in sorted(linking):
        file = Page(source, change.raw(source))
        text = relinker.text_of(file)
        if text == file.text:
            continue
        if not file.is_utf8:
            raise InvalidError(f"{source} is not UTF-8, so mending its links would garble it. Save it as UTF-8 first.")
        texts[source] = text
    return texts
