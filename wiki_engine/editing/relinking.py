"""Respell links so that, once some files have moved, each leads where it did."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

from ..base import paths
from ..pages.links import Link, link_name, matches, retarget, without_md
from ..pages.obsidian import boards
from ..pages.page import Page


class Relinker:
    """`moves` maps old paths to new ones, of which a merge's exists already. `folder` is a moved folder's pair.

    With `only_stranded`, a link that still reaches some file is left as it is.
    """

    def __init__(
        self,
        files: Iterable[str],
        moves: Mapping[str, str],
        folder: tuple[str, str] | None = None,
        only_stranded: bool = False,
    ) -> None:
        self._moves, self._folder, self._only_stranded = moves, folder, only_stranded
        self._before: dict[str, set[str]] = defaultdict(set)
        self._after: dict[str, set[str]] = defaultdict(set)
        for file in files:
            moved = moves.get(file, file)
            self._before[link_name(file)].add(file)
            self._after[link_name(moved)].add(moved)

    def text_of(self, file: Page) -> str:
        """The text that a page, canvas or base needs at its new place."""
        if boards.is_canvas(file.path):
            return boards.rewrite_canvas(file.text, self._new_path, partial(self._card, file.path))
        if boards.is_base(file.path):
            return self._base(file.path, file.text)
        text = self._respelled(file.path, file.text, file.links)
        return boards.rewrite_base_blocks(text, partial(self._base, file.path))

    def _card(self, source: str, markdown: str) -> str:
        return self._respelled(source, markdown, boards.card_links(markdown))

    def _base(self, source: str, text: str) -> str:
        return boards.rewrite_base_paths(self._respelled(source, text, boards.base_links(text)), self._whole_path)

    def _new_path(self, file: str) -> str:
        return self._moves.get(file, file)

    def _whole_path(self, path: str) -> str:
        """A base may also name a folder."""
        if self._folder and paths.is_within(path, self._folder[0]):
            return self._folder[1] + path.removeprefix(self._folder[0])
        return self._new_path(path)

    def _respelled(self, source: str, text: str, links: Iterable[Link]) -> str:
        spellings = {link: self._spelling(source, link) for link in links if link.target}
        return retarget(text, {link: new for link, new in spellings.items() if new != link.target})

    def _spelling(self, source: str, link: Link) -> str:
        """The form nearest to the written one that reaches the same file, and with no more rivals than it had."""
        meant = matches(link.target, source, self._before[link_name(link.target)])
        if not meant or (self._only_stranded and matches(link.target, source, self._after[link_name(link.target)])):
            return link.target
        new_source, new_target = self._new_path(source), self._new_path(meant[0])
        whole = new_target if paths.is_page(link.target) else without_md(new_target)
        if _is_relative(link, source, meant[0]) and (new_source, new_target) != (source, meant[0]):
            forms = _relative_forms(link.target, new_source, whole)
        else:
            forms = [link.target, *_named_forms(link.target, meant[0], whole)]
        for form in forms:
            found = matches(form, new_source, self._after[link_name(form)])
            if found[:1] == [new_target] and len(found) <= len(meant):
                return form
        return whole


def _is_relative(link: Link, source: str, target: str) -> bool:
    if link.target.startswith(("./", "../")):
        return True
    beside_source = posixpath.join(posixpath.dirname(source), link.target)
    return link.style not in ("wiki", "quoted") and _are_same(beside_source, target)


def _relative_forms(written: str, source: str, whole: str) -> list[str]:
    relative = posixpath.relpath(f"/{whole}", f"/{posixpath.dirname(source)}")
    if relative.startswith("../"):
        return [relative]
    return [f"./{relative}"] if written.startswith("./") else [relative, f"./{relative}"]


def _named_forms(written: str, old_target: str, whole: str) -> list[str]:
    """A link by whole path stays one. Any other keeps its number of folders, if that is enough."""
    if written.startswith("/"):
        return [f"/{whole}"]
    if "/" in written and _are_same(written, old_target):
        return [whole]
    return ["/".join(whole.split("/")[-written.count("/") - 1 :]), whole]


def _are_same(one: str, other: str) -> bool:
    return without_md(paths.key(one)) == without_md(paths.key(other))
