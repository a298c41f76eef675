"""Copy commits from one history to the other, without the files that must stay behind.

While nothing must, both histories hold the very same commits. From the first time that something does, each holds
copies of the other's, with the same authors, times and reasons, and the ledger pairs them.
"""

import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..base.paths import is_listing
from ..git.log import FileChange, read_changes, read_commits
from ..git.repository import Repository
from ..git.rewrite import ImportStream

_LISTED = re.compile(rb"^- \[\[(?P<target>[^|\]\n]*)[^\n]* <!-- auto -->\r?\n", re.M)
_BARE_HEADING = re.compile(rb"^## [^\n]* <!-- auto -->\r?\n(?!- )", re.M)
_REASON_WITHHELD = "Change pages"


class Sieve(NamedTuple):
    holds_back: Callable[[str], bool]  # a file's changes are not copied
    hides: Callable[[str], bool]  # a page's entries in generated lists are not
    known_lines: frozenset[bytes] = frozenset()  # unless the other side has that very entry

    def cleaned(self, listing: bytes) -> bytes:
        def entry_left(entry: re.Match[bytes]) -> bytes:
            is_hidden = entry[0] not in self.known_lines and self.hides(os.fsdecode(entry["target"]) + ".md")
            return b"" if is_hidden else entry[0]

        return _BARE_HEADING.sub(b"", _LISTED.sub(entry_left, listing))


def copy_commits(
    repository: Repository, tip: str, counterparts: Mapping[str, str], anchor: str | None, sieve: Sieve
) -> dict[str, str]:
    """Copy the commits up to `tip` that have no counterpart yet. Returns theirs, oldest first.

    A commit of which nothing is left has its parent's. A parent that has none is stood in for by `anchor`.
    """
    known = (f"^{commit}" for commit in counterparts)
    commits = read_commits(repository, "--topo-order", "--reverse", revisions=[tip, *known])
    # A merge is copied onto its last parent, which is the other side's and holds what this side does not take in.
    all_changes = read_changes(repository, commits, parent=-1)
    listings = _cleaned_listings(repository, all_changes, sieve)
    stream = ImportStream(repository)
    copies: dict[str, str | None] = {}
    for commit, changes in zip(commits, all_changes, strict=True):
        parents = [copies.get(parent, counterparts.get(parent, anchor)) for parent in reversed(commit.parents)]
        passing = [change for change in changes if not sieve.holds_back(change.path)]
        if len(passing) < len(changes):
            commit = commit._replace(reason=_REASON_WITHHELD, body="")  # it may quote what is held back
        passing = [
            change._replace(old=listings.get(change.old, change.old), new=listings.get(change.new, change.new))
            for change in passing
        ]
        if passing := [change for change in passing if change.old != change.new]:
            copies[commit.id] = stream.add(commit, [parent for parent in parents if parent], passing)
        else:
            copies[commit.id] = next(iter(parents), None)
    made = stream.run()
    return {commit: made.get(copy, copy) for commit, copy in copies.items() if copy}


def _cleaned_listings(
    repository: Repository, all_changes: list[list[FileChange]], sieve: Sieve
) -> dict[str | None, str]:
    """For each version of a generated list that names a hidden page, a blob that does not."""
    listings = [change for changes in all_changes for change in changes if is_listing(change.path)]
    blobs = repository.blobs(*(blob for change in listings for blob in (change.old, change.new)))
    stream = ImportStream(repository)
    cleaned = {}
    for blob, data in blobs.items():
        if data and (clean := sieve.cleaned(data)) != data:
            cleaned[blob] = stream.add_blob(clean)
    stream.run()
    return cleaned
