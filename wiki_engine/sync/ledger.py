"""What earlier syncs and purges left to know. It is kept with the history, and never sent."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from typing import Self

from ..base.errors import WikiError
from ..base.locks import ProcessLock
from ..git.repository import Repository

_FILE = "ledger.json"


@dataclass
class Ledger:
    has_synced: bool = False
    # A commit here and its counterpart on the remote, where one is a copy of the other. Later pairs count more.
    pairs: list[tuple[str, str]] = field(default_factory=list)
    # For each file whose newer version was not taken in, the blob that last was; None if none ever was.
    behind: dict[str, str | None] = field(default_factory=dict)
    # The files that are gone from the remote, and stay here until someone allows their deletion.
    deleted_elsewhere: list[str] = field(default_factory=list)
    # By the digest of each purged path, since a fact's name spells out its words: whether its deletion is yet to go.
    purged: dict[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, history: Repository) -> Self:
        file = history.directory / _FILE
        try:
            ledger = cls(**json.loads(file.read_bytes())) if file.exists() else cls()
            ledger.pairs = [(here, there) for here, there in ledger.pairs]
        except (ValueError, TypeError) as error:
            raise WikiError(
                f"{file} is damaged ({error}). Move {history.directory} aside to start a new history, then sync: "
                "that deletes nothing, but brings back any purged page that the remote still has."
            ) from error
        return ledger

    def save(self, history: Repository) -> None:
        self.pairs = list(dict.fromkeys(reversed(self.pairs)))[::-1]
        history.put(_FILE, json.dumps(asdict(self)))

    def is_purged(self, path: str) -> bool:
        return bool(self.purged) and digest(path) in self.purged

    def note_purge(self, names: set[str], rewritten: Mapping[str, str]) -> None:
        """`rewritten` gives each commit's id in the history that no longer holds these names."""
        self.purged.update(dict.fromkeys(map(digest, names), True))
        self.behind = {path: blob for path, blob in self.behind.items() if path not in names}
        self.deleted_elsewhere = [path for path in self.deleted_elsewhere if path not in names]
        # The old pairs stay, in case the purge is cut short before the new history takes the place of the old.
        moved = [(rewritten[here], there) for here, there in self.pairs if here in rewritten]
        self.pairs += [(new, old) for old, new in rewritten.items() if new != old] + moved


def digest(path: str) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()


def ledger_lock(history: Repository) -> AbstractContextManager[None]:
    """One sync or purge at a time. Take it before the wiki's lock; writers never wait for it."""
    history.prepare()
    return ProcessLock(history.directory / "ledger.lock").held()


class Counterparts:
    """Which commits of the two histories hold the same. A commit that both have is its own counterpart."""

    def __init__(self, repository: Repository, ledger: Ledger, ours: str, theirs: str | None) -> None:
        self.our_commits = set(repository.ancestry(ours))
        their_commits = repository.ancestry(theirs) if theirs else []
        on_remote = set(their_commits)
        copies = [(here, there) for here, there in ledger.pairs if here in self.our_commits and there in on_remote]
        pairs = [(commit, commit) for commit in self.our_commits & on_remote] + copies
        self.are_copies = bool(copies)
        self.there = dict(pairs)
        self.here = {there: here for here, there in pairs}
        # The remote's newest commit that has been taken in, and its counterpart.
        self.base = next((commit for commit in their_commits if commit in self.here), None)
        self.base_here = self.here[self.base] if self.base else None
