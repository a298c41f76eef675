"""Links that do not arrive: which are really broken, what they may have meant, and when that is beyond doubt."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache, cached_property, partial

from ..base import dates, paths
from ..index import where
from ..index.queries import links
from ..index.queries.files import all_files, files_named, files_under
from ..index.queries.links import LinkRow
from ..index.queries.records import Record, aliases, anchors, page_paths, titles
from ..index.scan import LeftOutFiles
from ..pages.links import anchor_key, has_extension, matches, names_attachment, shared_folders, wikilink
from ..pages.selection import Selection
from ..store.store import Store

SUGGESTIONS = 300  # searching for a near name is slow, so only this many names, and as many headings, get one
NEAR_NAME, NEAR_HEADING = 0.8, 0.6  # difflib's ratio
_NEAR_NAMES = 50  # that are looked through for one that is no other member of a series
_NUMBER, _VERSION = re.compile(r"\d{1,18}"), re.compile(r"(?<=\d)[a-z]\b")  # `4o` is not `4`
_PLACE_IN_SERIES = re.compile(
    rf"\b(?:[a-z]|[ivx]+|[a-z]+day|{'|'.join(f'{month[:3]}(?:{month[3:]})?' for month in dates.MONTHS).lower()})\b"
)
_IN_ANY_FOLDER = ("index", "_index", "readme", "overview")  # names that mean nothing without their folder


def keeps_its_links(page: Record) -> bool:
    """The links of an ingested text or a transcript belong to where it came from."""
    return "origin" not in page.props and "session" not in page.props


class LinkChecker:
    def __init__(self, store: Store) -> None:
        self._db, self._settings = store.db, store.settings
        self.left_out = LeftOutFiles(Selection(store.settings.root, store.folder))
        self._anchors = cache(partial(anchors, store.db))
        self._files_named = cache(partial(files_named, store.db))
        self._nearest: dict[str, str] = {}
        self._missing_anchors = 0

    def is_broken(self, link: LinkRow) -> bool:
        """A link is whole if it reaches a file that is left out, a folder, or a file of the surrounding project."""
        if not link.written or link.target is not None:
            return False
        is_left_out = self.left_out.entries and self.left_out.meant_by(link.written, link.source) is not None
        return not is_left_out and not self._is_on_disk(link)

    def _is_on_disk(self, link: LinkRow) -> bool:
        """Only a folder, or a path through `..` or a dot-folder, can be there and yet unknown to a scan."""
        written = link.written
        if not (written.startswith(".") or ("/" in written and ("/." in written or not has_extension(written)))):
            return False
        file = os.path.normpath(f"{self._settings.folder}/{posixpath.dirname(link.source)}/{written}")
        return file.startswith(f"{self._settings.root}{os.sep}") and os.path.exists(file)

    def explained(self, link: LinkRow) -> str:
        """A broken link in words, with what it may have meant."""
        meant = self.meant(link)
        return f"[[{link.written}]] leads nowhere" + (f"; did you mean {wikilink(meant)}?" if meant else "")

    def meant(self, link: LinkRow) -> str | None:
        meant = self._called.get(link.name)
        if not meant and not names_attachment(link.written):
            if link.name not in self._nearest and len(self._nearest) < SUGGESTIONS:
                self._nearest[link.name] = _misspelled(link.name, self._by_initial[link.name[:1]], NEAR_NAME)
            meant = self._called.get(self._nearest.get(link.name, ""))
        return None if meant == link.source else meant

    @cached_property
    def _called(self) -> dict[str, str]:
        """A file for each name, alias and title."""

        def collect() -> dict[str, str]:
            called = dict(sorted(all_files(self._db), key=lambda file: -len(file[1])))
            called |= {paths.key(title): path for path, title in titles(self._db).items() if title}
            return called | {alias: path for path, alias in aliases(self._db)}

        return self._db.memo("called", collect)

    @cached_property
    def _by_initial(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for name, _ in all_files(self._db):
            names[name[:1]].add(name)
        return names

    def sure_target(self, link: LinkRow) -> str | None:
        """The page that a broken link must mean: the one with that alias, or its namesake if its folder is gone.

        An attachment is never repaired, since many folders have a `title.png` of their own.
        """
        if names_attachment(link.written):
            return None
        if "/" not in link.written:
            candidates = page_paths(self._db, where.with_property("aliases", link.name))
        elif self._folder_is_gone(link) and self._is_named_alone(link):
            candidates = self._files_named(link.name)
        else:
            return None
        if len(candidates) != 1 or candidates[0] == link.source:
            return None
        return None if self.missing_anchor(link._replace(target=candidates[0])) else candidates[0]

    def _folder_is_gone(self, link: LinkRow) -> bool:
        """Where the folder is still there, the page may as well have been deleted from it, or never written."""
        written = posixpath.dirname(link.written).strip("/")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(link.source), written))
        if beside == "." or beside.startswith("..") or not written:
            return False
        return not files_under(self._db, written) and not files_under(self._db, beside)

    def _is_named_alone(self, link: LinkRow) -> bool:
        """Links to `a/setup` and `b/setup` show that there were two."""
        broken = [other for other in links.links_named(self._db, [link.name]) if other.target is None]
        folders = {paths.key(posixpath.basename(posixpath.dirname(other.written))) for other in broken}
        return link.name not in _IN_ANY_FOLDER and len(folders) == 1

    def missing_anchor(self, link: LinkRow) -> str | None:
        """In words, that the page which a link reaches lacks the heading or block that it names."""
        page = link.target if link.written else link.source
        if not link.anchor or page is None or not paths.is_page(page):
            return None
        known = self._anchors(page)
        wanted = link.anchor.lower() if link.anchor[0] == "^" else anchor_key(link.anchor.rpartition("#")[2])
        if not known or not wanted or wanted in known or anchor_key(link.anchor) in known:
            return None
        self._missing_anchors += 1
        close = _misspelled(wanted, known, NEAR_HEADING) if self._missing_anchors <= SUGGESTIONS else ""
        hint = f"; did you mean #{close}?" if close else ""
        return f"{link.target or 'this page'} has no #{link.anchor}{hint}"

    def equally_near(self, link: LinkRow) -> list[str]:
        """The files that a link could mean, unless one of them is nearer to it than the rest."""
        found = matches(link.written, link.source, self._files_named(link.name)) if link.rivals else []
        nearest = [file for file in found if shared_folders(file, link.source) == shared_folders(found[0], link.source)]
        return nearest if len(nearest) > 1 else []


def _misspelled(name: str, known: Iterable[str], least: float) -> str:
    """The known name that this one is nearly, if any. Another date or version is another thing, however alike."""
    near = get_close_matches(name, list(known), _NEAR_NAMES, least)
    return next((other for other in near if not _are_two_of_a_series(name, other)), "")


def _are_two_of_a_series(one: str, other: str) -> bool:
    """They have other numbers, or each has a month, a weekday or a letter that the other lacks."""
    if [*map(int, _NUMBER.findall(one))] != [*map(int, _NUMBER.findall(other))]:
        return True
    ours, theirs = set(_PLACE_IN_SERIES.findall(one)), set(_PLACE_IN_SERIES.findall(other))
    return bool(ours - theirs and theirs - ours) or _VERSION.findall(one) != _VERSION.findall(other)
