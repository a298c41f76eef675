"""What must not reach a remote: private pages, their names in other pages, and secrets."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..base import paths
from ..git.log import FileChange, with_moves
from ..git.repository import Repository, Tree
from ..pages.audience import follows_its_sources, is_private
from ..pages.edit import without_entries
from ..pages.frontmatter import set_properties
from ..pages.kinds import KINDS, RELATIONS
from ..pages.page import Page
from ..privacy.mask import screen
from .travel import Travel

_EDGES = (*RELATIONS, "unrelated", "replaces", "derived_from")
_GOES_WITH = {"derived_from": "quote", "replaces": "replaces_hash"}  # these tell of the pages that the edge names


@dataclass
class Screen:
    """Judges each version of a file on its way out. What the remote's own version says already is no secret to it."""

    repository: Repository
    travel: Travel
    ours: Tree
    theirs: Tree
    _hidden: set[str] = field(default_factory=set)
    _held: dict[str, str] = field(default_factory=dict)

    def stays(self, path: str) -> bool:
        """Whether no version of this file may be sent."""
        return path in self._hidden or self.travel.is_barred(path) or self.travel.is_private(path)

    def read_remote_versions(self, files: set[str]) -> None:
        """Of many files in one go, before they are `cleaned`."""
        wanted = {path: self.theirs[path].blob for path in files & self.theirs.keys() if paths.is_page(path)}
        blobs = self.repository.blobs(*wanted.values())
        self._held |= {path: (blobs[blob] or b"").decode(errors="replace") for path, blob in wanted.items()}

    def hide_private(self, texts: Mapping[str, bytes]) -> set[str]:
        """Those of these pages that may be private though the index cannot tell, as their source is gone."""
        pages, before = [Page(*each) for each in texts.items()], set(self._hidden)
        while found := {page.path for page in pages if page.path not in self._hidden and self._is_private(page)}:
            self._hidden |= found
        return self._hidden - before

    def follow(self, unsent: list[list[FileChange]]) -> None:
        """A page that ended private, or in a private place, is so under every name that it had. Newest come first."""
        self.read_remote_versions({each.path for changes in unsent for each in changes} - self._held.keys())
        deleted = [each for changes in unsent for each in changes if not each.new and paths.is_page(each.path)]
        last_texts = self.repository.blobs(*(each.old for each in deleted))
        self._hidden.update(
            each.path
            for each in deleted
            if each.path not in self.ours and self._is_private(Page(each.path, last_texts[each.old] or b""))
        )
        for changes in unsent:
            if staying := {each.path for each in changes if self.stays(each.path)}:
                moves = with_moves(self.repository, changes)
                self._hidden.update(move.moved_from for move in moves if move.moved_from and move.path in staying)

    def cleaned(self, path: str, data: bytes) -> bytes | None:
        """One version of a file as the remote may have it; None if it may not."""
        if not paths.is_page(path):
            return data
        page = Page(path, without_entries(data, lambda target: self._hides(path, target)))
        if self._is_private(page):
            return None
        text = self._without_edges(page) if page.can_set_properties else page.data.decode(errors="surrogateescape")
        return screen(text, self._held.get(path, "")).text.encode(errors="surrogateescape")

    def _is_private(self, page: Page) -> bool:
        if self.travel.takes_private:
            return False
        return is_private(page) or (follows_its_sources(page) and bool(self._hidden_targets(page, "derived_from")))

    def _hides(self, source: str, written: str) -> bool:
        """Of a page that is gone nobody can tell whose it was, and the wiki names its pages for what they say."""
        name = written.removesuffix(".md")
        target = f"{name}.md" if f"{name}.md" in self.ours else self.travel.target(written, source)
        is_gone = "/" in target and target not in self.ours and target not in self.theirs
        if not (paths.is_page(target) and (self.stays(target) or (is_gone and not self.travel.takes_private))):
            return False
        return not any(f"[[{name}{end}" in self._held.get(source, "") for end in "]|#")

    def _hidden_targets(self, page: Page, edge: str) -> list[str]:
        return [target for target in page.targets(edge) if target and self._hides(page.path, target)]

    def _without_edges(self, page: Page) -> str:
        changes: dict[str, list[str] | None] = {}
        for edge in filter(page.props.__contains__, _EDGES):
            if hidden := self._hidden_targets(page, edge):
                kept = [target for target in page.targets(edge) if target not in hidden]
                changes[edge] = [f"[[{target}]]" for target in kept] or None
                if edge in _GOES_WITH:
                    changes[_GOES_WITH[edge]] = None
        is_learned = page.type in KINDS and "session" in page.props  # from a session in another wiki
        if is_learned and not self.travel.takes_private and page.prop("session") not in self._held.get(page.path, ""):
            changes |= {"session": None, "quote": None}
        if any(self._hides(page.path, named) for named in re.findall(r"\S+\.md\b", page.prop("status_reason"))):
            changes["status_reason"] = None
        return set_properties(page.text, changes) if changes else page.data.decode()
