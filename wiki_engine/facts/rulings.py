"""The edits behind promote, reject and settle: making a page current, and retiring it."""

from collections.abc import Callable, Mapping
from typing import NotRequired

from ..base import caller, dates, paths
from ..base.errors import ConflictError, InvalidError
from ..base.replies import Reply
from ..index.queries.files import resolve
from ..index.queries.links import targets
from ..index.queries.records import Record
from ..pages.audience import branch_of
from ..pages.kinds import KINDS
from ..pages.page import claims_hash
from ..store.authority import judge
from ..store.change import Change
from ..store.policy import RefusedError
from ..store.store import Store
from ..store.unreviewed import UNREVIEWED
from .edits import give_way, link, retire, revive, set_status, stays_beside, unlink
from .scope import leave_its_branch, stranded

Expected = Mapping[str, str] | None  # by path, the hash that each page had when it was shown


class Changed(Reply):
    """`version` is what `undo` takes. It is left out when nothing changed."""

    version: NotRequired[str]


def version_of(change: Change) -> Changed:
    return {"version": change.version} if change.version else {}


def check_unchanged(pages: list[Record], expect: Expected) -> None:
    by_path = {page.path: page for page in pages}
    for path, shown in (expect or {}).items():
        page = by_path.get(path) or by_path.get(f"{path}.md")
        if page is None:
            raise InvalidError(f"`expect` names {path[:200]}, which is not the whole path of a page in this request.")
        if shown != page.hash:
            raise ConflictError(
                f"{page.path} ({page.title}) has changed since it was shown, so nothing was done. Look at it again."
            )


class Promoter:
    """Makes pages current within one change. Each is compared anew, since facts may have come while it waited."""

    def __init__(self, store: Store, change: Change) -> None:
        from ..compare.statement import Comparer

        self._store, self._change = store, change
        self._comparer = Comparer(store, change)
        self._stamp = dates.stamp(store.clock())

    def promote(self, page: Record, over_successor: bool = False, seen: str = "") -> list[str]:
        """Returns the pages that it supersedes thereby. The caller has `seen` that one as it is now."""
        change = self._change
        if branch_of(page.props) and page.path in [fact.path for fact in stranded(self._store)]:
            leave_its_branch(self._store, page.path, change)
        is_draft = page.state == "pending" or "replaces" in page.props
        displaced = self._detach(page, over_successor)
        if page.state == "canonical" and caller.current.get().is_agent and not displaced:
            return []
        updated = self._surely_updated(page) if page.state != "canonical" else []
        replaced = self._still_to_replace(page, updated, seen)
        self.make_current(page)
        newer = [other for other in updated if is_draft and other.path not in replaced and self._beats(other, page)]
        replaced += [other.path for other in updated if other not in newer]
        replaced = list(dict.fromkeys(replaced))
        self._replace(page, replaced)
        for other in displaced:
            supersede(self._store, change, page, other, None)
        for other in newer[:1]:
            self._replace(other, [page.path])
            caller.notify(f"{other.path} is newer than {page.path}, and takes its place.")
        return list(dict.fromkeys([*replaced, *(other.path for other in displaced)]))

    def make_current(self, page: Record) -> None:
        """Make a page current, and end nothing."""
        change = self._change
        if lines := change.page(page.path).merge_markers:
            raise ConflictError(
                f"{page.path} has an unresolved merge conflict at line {lines[0]}. Edit the page first."
            )
        if page.state == "pending":
            self._respect_rulings(page)
        if page.state != "canonical":
            revive(change, page.path, self._store.now)
            change.set(page.path, confirmed=self._stamp, replaces=None, replaces_hash=None)
        rule(change, page, accepts=True)

    def _respect_rulings(self, draft: Record) -> None:
        """A draft is no way to bring back under another name what a person ruled out."""
        fact, found = self._comparer.compare_page(draft)
        self._comparer.add_retired(fact, found)
        for page in filter(self._change.policy.must_respect, [*found.retired_twins, *found.retired_echoes]):
            raise RefusedError(
                f"{page.text('rejected_by')} ruled out {page.path}, which says much the same as {draft.path}. "
                "Ask the user to run `nexus-wiki review`."
            )

    def _detach(self, page: Record, over_successor: bool) -> list[Record]:
        """Free a page from its successors. Returns the one that is current in its place, if one is."""
        current = self._store.current(self._change)
        successors = current.successors(page)
        versions = [later if current.holds_or_will(later) else current.version_of(later) for later in successors]
        in_force = [version for version in versions if version]
        if in_force and not over_successor:
            raise ConflictError(
                f"{page.path} was superseded by {in_force[0].path}. Reject that page to go back to this one."
            )
        for later in successors:
            unlink(self._store, self._change, later.path, "supersedes", [page.path])
        if successors and page.state == "canonical":
            revive(self._change, page.path, self._store.now)
        return in_force

    def _surely_updated(self, page: Record) -> list[Record]:
        has_ended = page.state == "pending" and page.valid_until is not None and page.valid_until <= self._store.now
        if page.type not in KINDS or has_ended:
            return []
        fact, found = self._comparer.compare_page(page)
        return [other.page for other in found.updated if not self._comparer.are_both_true(fact, other)]

    def _still_to_replace(self, draft: Record, updated: list[Record], seen: str) -> list[str]:
        """What a draft was made to replace. If that has changed, so may the sense of the draft."""
        current, change = self._store.current(self._change), self._change
        replaced = [self._store.record(path) for path in targets(self._store.db, draft.path, "replaces")]
        overtaken = [old for old in replaced if current.successors(old)]
        # A chain of values for one thing is no such change: the draft is weighed against the latest.
        if overtaken and all(current.version_of(old) in updated for old in overtaken):
            return [old.path for old in replaced if old not in overtaken]
        is_edited = draft.text("replaces_hash") not in ("", claims_hash(change.page(old.path) for old in replaced))
        if overtaken or (is_edited and [old.path for old in replaced] != [seen]):
            raise ConflictError(
                f"What {draft.path} would replace has changed since it was staged. Read both, then `settle` the two, "
                "or reject this draft and remember the fact anew."
            )
        return [old.path for old in replaced]

    def _beats(self, other: Record, page: Record) -> bool:
        accepted = self._store.current(self._change).record(page.path) or page
        return judge(self._store.db, other, accepted, self._store.now).winner == other.path

    def _replace(self, page: Record, replaced: list[str]) -> None:
        """Those that it superseded before it was rejected give way again."""
        change = self._change
        if replaced:
            link(self._store, change, page.path, "supersedes", *replaced)
        for old in dict.fromkeys([*replaced, *self._store.current(change).replaced_by(change.page(page.path))]):
            if change.page(old).state == "canonical":
                give_way(change, old, page, page.text("valid_from") or self._stamp, self._store.now)


def rule(change: Change, page: Record, *, accepts: bool) -> None:
    """Record that a person has ruled on a page, if the caller is one."""
    who = caller.current.get()
    if who.is_agent or not change.page(page.path).can_set_properties:
        return
    if accepts:
        accepted_by = who.name if page.trust != "user" else None
        change.set(page.path, accepted_by=accepted_by, rejected_by=None, **{UNREVIEWED: None})
    else:
        change.set(page.path, accepted_by=None, rejected_by=who.name)


def supersede(store: Store, change: Change, winner: Record, loser: Record, reason: str | None) -> None:
    for one, other in ((winner, loser), (loser, winner)):
        unlink(store, change, one.path, "unrelated", [other.path])
    link(store, change, winner.path, "supersedes", loser.path)
    rule(change, winner, accepts=True)
    if not stays_beside(change, loser.path, winner):
        retire(change, loser.path, dates.stamp(store.clock()), reason)
        rule(change, loser, accepts=False)


def reopen_if_at_odds(store: Store, change: Change, path: str, is_ours: Callable[[str], bool]) -> None:
    """A merge may bring another verdict on two facts than the one given here. Then both stand, as a conflict."""

    def named(source: str, relation: str) -> set[str]:
        written = change.page(source).targets(relation)
        found = {resolve(store.db, target, source, change.pages) for target in written}
        return {other for other in found if other and other != source and paths.is_page(other)}

    if change.page(path).props.keys().isdisjoint(("supersedes", "unrelated")):
        return
    for other in sorted(named(path, "supersedes") | named(path, "unrelated")):
        pairs = (path, other), (other, path)
        verdicts = [second in named(first, "supersedes") for first, second in pairs]
        verdicts.append(any(second in named(first, "unrelated") for first, second in pairs))
        if sum(verdicts) > 1 and (is_ours(path) or is_ours(other)):
            for first, second in pairs:
                for relation in ("supersedes", "unrelated"):
                    unlink(store, change, first, relation, [second])
                revive(change, first, store.now)
            link(store, change, path, "contradicts", other)


def roll_back(store: Store, change: Change, page: Record, reason: str | None) -> list[str]:
    """Returns the pages that it had superseded, and that are current again."""
    current = store.current(change)
    if later := current.successors(page):
        raise ConflictError(f"{page.path} was already superseded by {later[0].path}. Reject that page first.")
    earlier = filter(None, map(current.record, targets(store.db, page.path, "supersedes")))
    restored = [old.path for old in earlier if [new.path for new in current.successors(old)] == [page.path]]
    set_status(change, page.path, "rolled_back", reason or "rejected")
    rule(change, page, accepts=False)
    for path in restored:
        revive(change, path, store.now)
    return restored
