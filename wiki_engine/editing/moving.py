"""Move a page or folder, and keep every link leading where it did."""

import posixpath
import re
from collections import defaultdict
from urllib.parse import quote

from ..index.files import all_files, files_under
from ..index.links import links_from, links_named
from ..pages import paths
from ..pages.errors import ConflictError, InvalidError
from ..pages.links import Link, link_name, matches
from ..pages.page import Page
from ..store.change import Change
from ..store.journal import safe_file
from ..store.store import Reply, Store
from . import lists


def move(store: Store, path: str, to: str, *, reason: str | None = None) -> Reply:
    """Rename or move a page or a folder, and rewrite every link to it, in one commit.

    Args:
        path: The page or folder.
        to: Its new path; ending in / it is a folder to move into.
        reason: Why, for the history.
    """
    with store.change("") as change:
        old, new, moves = _plan(store, change, path, to)
        names = {link_name(name) for pair in moves.items() for name in pair}
        naming = {link.source for link in links_named(store.db, names)}
        linking = sorted(naming | {source for source in moves if links_from(store.db, source)})
        before: dict[str, list[str]] = defaultdict(list)
        after: dict[str, list[str]] = defaultdict(list)
        for name, file in all_files(store.db):
            before[name].append(file)
            after[link_name(moves[file]) if file in moves else name].append(moves.get(file, file))
        texts = {source: text for source in linking if (text := _relinked(change.page(source), moves, before, after))}
        for source, target in moves.items():
            change.write(target, texts.get(source) or change.raw(source))
            change.delete(source)
        for source in texts.keys() - moves.keys():
            change.write(source, texts[source])
        for listing in set(lists.existing(store)) - moves.keys():
            lists.refresh(store, change, listing)
        change.reason = reason or f"Move {old} to {new}"
    for source, target in moves.items():
        store.usage.move(source, target)
    return {"path": new, "moved": len(moves), "rewritten": sorted(moves.get(source, source) for source in texts)}


def _plan(store: Store, change: Change, path: str, to: str) -> tuple[str, str, dict[str, str]]:
    old, new = paths.inner_path(path), paths.inner_path(to)
    is_folder = safe_file(store.folder, old).is_dir() and not (
        path[-1] not in "/\\" and (store.folder / f"{old}.md").exists()
    )
    old = old if is_folder else change.page(paths.page_path(path)).path
    if to[-1] in "/\\":
        new = f"{new}/{posixpath.basename(old)}"
    if is_folder:
        if f"{new}/".startswith(f"{old}/"):
            raise InvalidError("A folder cannot move into itself. Choose another place.")
        inside = files_under(store.db, old)
        moves = {file: new + file[len(old) :] for file in inside}
    else:
        moves = {old: (new := paths.page_path(new))}
    if re.search(r"[#|^\[\]]|%%", new):
        raise InvalidError(f"Links cannot reach '{new}'. Avoid # | ^ [ ] and %% in names.")
    if paths.key(new) != paths.key(old):
        change.check_new(new)
    for source, target in moves.items():
        file = safe_file(store.folder, target)
        if source == target or (file.exists() and not file.samefile(store.folder / source)):
            raise ConflictError(f"{target} exists. Choose another name, or move or delete that first.")
    return old, new, moves


def _relinked(
    page: Page, moves: dict[str, str], before: dict[str, list[str]], after: dict[str, list[str]]
) -> str | None:
    """The page's text, if any of its links would lead elsewhere, or become ambiguous, once the files have moved."""
    source, spellings = moves.get(page.path, page.path), {}
    for link in page.links:
        if not link.target or not (was := matches(link.target, page.path, before[link_name(link.target)])):
            continue
        target = moves.get(was[0], was[0])

        def reaches(written: str, target: str = target, rivals: int = len(was)) -> bool:
            found = matches(written, source, after[link_name(written)])
            return found[:1] == [target] and len(found) <= rivals

        folder = posixpath.dirname(page.path)
        is_relative = link.target.startswith(("./", "../")) or (
            link.style != "wiki"
            and paths.key(posixpath.join(folder, link.target)).removesuffix(".md")
            == paths.key(was[0]).removesuffix(".md")
        )
        spelled = target if paths.is_page(link.target) or not paths.is_page(target) else target[:-3]
        relative = posixpath.relpath(f"/{spelled}", f"/{posixpath.dirname(source)}")
        if is_relative and (target != was[0] or source != page.path):
            forms = [f"./{relative}"] * (link.target.startswith("./") and relative[0] != ".") + [
                relative,
                f"./{relative}",
            ]
        elif reaches(link.target):
            continue
        else:
            is_whole = (
                paths.key(link.target.lstrip("/")).removesuffix(".md") == paths.key(was[0]).removesuffix(".md")
                and "/" in link.target
            )
            short = "/".join(spelled.split("/")[-link.target.count("/") - 1 :])
            forms = ["/" * link.target.startswith("/") + spelled] if is_whole else [short, spelled]
        if (form := next(filter(reaches, forms), spelled)) != link.target:
            spellings[link] = form
    return retarget(page, spellings) if spellings else None


def retarget(page: Page, spellings: dict[Link, str], keep_words: bool = False) -> str:
    """The text with these links' targets replaced, each in its own style. `keep_words` keeps the old as a label."""
    text = page.editable
    for link, target in sorted(spellings.items(), key=lambda item: -item[0].start):
        rest = text[link.end :]
        if link.style == "url":
            target = re.sub(r"[ %()#<>]", lambda character: quote(character[0]), target)
        elif link.style == "wiki" and keep_words and "|" not in (tail := rest[: rest.index("]]")]):
            in_table = text[text.rfind("\n", 0, link.start) + 1] == "|"
            rest = tail + "\\" * in_table + f"|{link.target}" + rest[len(tail) :]
        if link.prop and text[: link.start].rstrip("[!").endswith("'"):
            target = target.replace("'", "''")
        text = text[: link.start] + target + rest
    return text
