"""Links that do not arrive: which are really broken, what they may have meant, and when that is beyond doubt."""

import os
import posixpath
import re
from collections import defaultdict
from difflib import get_close_matches
from functools import cached_property

from ..base import paths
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
_IN_ANY_FOLDER = ("index", "_index", "readme", "overview")  # names that mean nothing without their folder


def keeps_its_links(page: Record) -> bool:
    """The links of an ingested text or a transcript belong to where it came from."""
    return "origin" not in page.props and "session" not in page.props


class LinkChecker:
    def __init__(self, store: Store) -> None:
        self._db, self._settings = store.db, store.settings
        self.left_out = LeftOutFiles(Selection(store.settings.root, store.folder))
        self._anchors: dict[str, list[str] | None] = {}
        self._missing_anchors = 0

    def is_broken(self, link: LinkRow) -> bool:
        """A link is whole if it reaches a file that is left out, a folder, or a file of the surrounding project."""
        if not link.written or link.target is not None:
            return False
        if self._is_on_disk(link):
            return False
        return not self.left_out.entries or self.left_out.meant_by(link.written, link.source) is None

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
        meant = self._called.get(link.name) or self._nearest(link)
        return None if meant == link.source else meant

    @property
    def _called(self) -> dict[str, str]:
        """A file for each name, alias and title."""

        def collect() -> dict[str, str]:
            called = dict(sorted(all_files(self._db), key=lambda file: -len(file[1])))
            called |= {paths.key(title): path for path, title in titles(self._db).items()}
            return called | {alias: path for path, alias in aliases(self._db)}

        return self._db.memo("called", collect)

    def _nearest(self, link: LinkRow) -> str | None:
        known: dict[str, str | None] = self._db.memo("nearest names", dict)
        if link.name not in known and len(known) < SUGGESTIONS and not names_attachment(link.written):
            # A name with another date or version is another page, however alike the two are spelled.
            numbers = re.findall(r"\d+", link.name)
            files = self._by_initial[link.name[:1]]
            names = {name: path for name, path in files if re.findall(r"\d+", name) == numbers}
            near = get_close_matches(link.name, names, 1, NEAR_NAME)
            known[link.name] = names[near[0]] if near else None
        return known.get(link.name)

    @cached_property
    def _by_initial(self) -> dict[str, list[tuple[str, str]]]:
        files = defaultdict(list)
        for name, path in all_files(self._db):
            files[name[:1]].append((name, path))
        return files

    def sure_target(self, link: LinkRow) -> str | None:
        """The page that a broken link must mean: the one with that alias, or its namesake if its folder is gone.

        An attachment is never repaired, since many folders have a `title.png` of their own.
        """
        if names_attachment(link.written):
            return None
        if "/" not in link.written:
            candidates = page_paths(self._db, where.with_property("aliases", link.name))
        elif self._folder_is_gone(link) and self._is_named_alone(link):
            candidates = files_named(self._db, link.name)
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
        if page not in self._anchors:
            self._anchors[page] = anchors(self._db, page)
        known = self._anchors[page]
        wanted = link.anchor.lower() if link.anchor[0] == "^" else anchor_key(link.anchor.rpartition("#")[2])
        if not known or not wanted or wanted in known or anchor_key(link.anchor) in known:
            return None
        self._missing_anchors += 1
        close = get_close_matches(wanted, known, 1, NEAR_HEADING) if self._missing_anchors <= SUGGESTIONS else []
        hint = f"; did you mean #{close[0]}?" if close else ""
        return f"{link.target or 'this page'} has no #{link.anchor}{hint}"

    def equally_near(self, link: LinkRow) -> list[str]:
        """The files that a link could mean, unless one of them is nearer to it than the rest."""
        if not link.rivals:
            return []
        known: dict[tuple[str, str], list[str]] = self._db.memo("equally near", dict)
        place = (posixpath.dirname(link.source), link.written)
        if place not in known:
            found = matches(link.written, link.source, files_named(self._db, link.name))
            nearest = shared_folders(found[0], link.source) if found else 0
            known[place] = [file for file in found if shared_folders(file, link.source) == nearest]
        return known[place] if len(known[place]) > 1 else []
