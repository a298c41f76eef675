"""What waits for a person's decision."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NotRequired, cast, get_args

from ..base import caller, dates
from ..base.errors import WikiError
from ..base.fields import Limit, Offset
from ..base.replies import Reply, TypedDict
from ..compare.disagreements import disagreements, may_have_replaced, sync_conflicts
from ..facts.rulings import Promoter
from ..facts.scope import stranded
from ..graph.discovery import Proposal, proposals
from ..index import where
from ..index.queries import links
from ..index.queries.facts import last_changed
from ..index.queries.records import Record, count, passes, records
from ..pages.audience import branch_of
from ..pages.frontmatter import line_end, read_header
from ..pages.kinds import KINDS
from ..pages.merge import without_conflict_properties
from ..store.authority import Verdict, claim, shown_source, weigh_against
from ..store.store import Store
from ..store.unreviewed import awaiting_review
from ..store.wikis import PROJECT
from ..text import diff
from .checks import stale

if TYPE_CHECKING:
    from ..compare.statement import Comparer

EDGES_FROM = 30  # of the pages that changed last
_WITHHELD = "an agent wrote this, so other sessions are not given it until it is accepted"
_MERGE_CONFLICT = "git left an unresolved merge conflict in it; edit the page to keep one side"
TEXT_CHARS = 20_000  # of a page that is longer than any fact
QUICK_PAGES = 300  # up to this many, proposing edges takes no time

Waiting = Literal["pending", "conflicts", "related", "stale_code", "expired", "edges"]


class Reviewed(TypedDict):
    """A page as a reviewer sees it, with all that agents are given. `hash` is what `expect` takes."""

    path: str
    title: str
    text: str
    cut: NotRequired[bool]  # the text goes on
    type: str
    private: bool
    properties: dict[str, Any]
    source: str
    by: str
    trust: str
    date: str
    hash: str
    wiki: NotRequired[str]


class ReviewedDraft(Reviewed):
    reason: str
    replaces: list[str]  # all that accepting it would retire
    conflicts: list[Reviewed]  # what it would replace or disagrees with, other drafts too
    overrules: bool  # it would replace a stronger fact, which only a person may do


class MergeRun(TypedDict):
    """A run of lines in the two versions of a sync conflict; equal where they agree."""

    ours: str
    theirs: str
    both: NotRequired[str]  # one after the other, where that makes sense


class OpenConflict(TypedDict):
    winner: str
    winner_title: str
    runner_up: str
    runner_up_title: str
    reason: str
    why: str
    pages: list[Reviewed]  # the winner first; in a sync conflict, the page under the old name
    parts: NotRequired[list[MergeRun]]


class NearPair(TypedDict):
    newer: Reviewed
    older: Reviewed


class WithStaleCode(Reviewed):
    stale_code: str


class Expired(Reviewed):
    confirmed: str


class EdgeToReview(Proposal):
    title: str
    to_title: str
    hashes: dict[str, str]  # of the two pages


class Review(Reply):
    pending: list[ReviewedDraft]
    conflicts: list[OpenConflict]
    related: list[NearPair]
    stale_code: list[WithStaleCode]
    expired: list[Expired]
    edges: list[EdgeToReview]
    totals: dict[str, int]


def review(
    store: Store,
    *,
    limit: Limit = 20,
    offset: Offset = 0,
    kind: Waiting | None = None,
    quick: bool = False,
) -> Review:
    """List what waits for a decision: drafts, conflicts, facts that may be replaced, stale or expired, and edges.

    Args:
        limit: Most of each kind.
        offset: How many of each kind to skip.
        kind: List only this kind. All are still counted.
        quick: On a large wiki, neither list nor count edges, which take seconds.
    """
    queues = [_Queue(name, wiki) for name, wiki in store.wikis.searched().items()]
    listed: dict[str, Any] = {"totals": {}, "edges": []}
    for name in get_args(Waiting):
        if name == "edges" and quick and count(store.db) > QUICK_PAGES:
            continue
        entries = [entry for queue in queues for entry in getattr(queue, name)()]
        listed["totals"][name] = len(entries)
        listed[name] = [show() for show in entries[offset : offset + limit]] if kind in (None, name) else []
    return cast(Review, listed)


class _Queue:
    """A method for each kind that waits in one wiki. An entry is a function, so that only those shown are read."""

    def __init__(self, name: str, store: Store) -> None:
        self._name, self._store = name, store

    @cached_property
    def _current(self) -> list[Record]:
        """Of all pages, those that can conflict or expire."""
        can_wait = where.FACTS | where.has_property("expiry") | where.at_paths(links.disputed(self._store.db))
        return self._store.current().pages(can_wait, "path")

    def _shown(self, page: Record, **more: Any) -> Any:
        """As `Reviewed`, with the fields that its kind adds."""
        file = None if page.problem and page.problem.kind == "too large" else self._store.get(page.path)
        text = file.body.strip() if file else ""
        shown: Reviewed = {
            "path": page.path,
            "title": page.title,
            "text": text[:TEXT_CHARS],
            "type": page.type,
            "private": passes(self._store.db, page, where.PRIVATE),
            "properties": file.header.values if file else {},
            "source": shown_source(page),
            "by": page.agent or page.text("by"),
            "trust": page.trust,
            "date": dates.day(page.recorded),
            "hash": page.hash,
        }
        if len(text) > TEXT_CHARS or page.problem:
            shown["cut"] = True
        if self._name != PROJECT:
            shown["wiki"] = self._name
        return {**shown, **more}

    def pending(self) -> list[Callable[[], ReviewedDraft]]:
        waiting = [*awaiting_review(self._store.db, self._store.settings), *stranded(self._store)]
        return [partial(self._draft, page) for page in waiting]

    @cached_property
    def _comparer(self) -> "Comparer":
        from ..compare.statement import Comparer

        return Comparer(self._store, self._store.draft())

    def _draft(self, page: Record) -> Any:
        store = self._store
        if page.type not in KINDS or "pending" not in page.text("status").lower():
            why = _MERGE_CONFLICT if page.type in KINDS else _WITHHELD
            if page.state == "canonical" and branch_of(page.props):
                why = f"its branch {branch_of(page.props)} is gone, and git has no record of a merge"
            return self._shown(page, reason=why, replaces=[], conflicts=[], overrules=False)
        replaces = links.targets(store.db, page.path, "replaces")
        named = records(store.db, where.at_paths([*replaces, *links.targets(store.db, page.path, "contradicts")]))
        _, found = self._comparer.compare_page(page)
        compared = [fact.page for fact in [*found.updated, *found.conflicting, *found.rival_drafts]]
        against = {other.path: other for other in [*filter(store.current().holds, named), *compared]}
        retired = self._retired_by(page) if found.updated else []
        said_now = claim(page)._replace(begun=store.now)
        return self._shown(
            page,
            reason=page.text("status_reason"),
            replaces=list(dict.fromkeys([*replaces, *retired])),
            conflicts=[self._shown(other) for other in against.values()],
            overrules=any(not weigh_against(said_now, old, store.now)[0] for old in named if old.path in replaces),
        )

    def _retired_by(self, draft: Record) -> list[str]:
        """Found by accepting it in a plan that is never applied, and whose notices are thus not told."""
        with caller.collecting([]), suppress(WikiError):  # what cannot be accepted retires nothing
            return Promoter(self._store, self._store.draft()).promote(draft)
        return []

    def conflicts(self) -> list[Callable[[], OpenConflict]]:
        copies = sync_conflicts(self._store)
        entries: list[Callable[[], OpenConflict]] = [partial(self._sync_conflict, *pair) for pair in copies]
        listed = {frozenset((original.path, copy.path)) for original, copy in copies}
        for relation, verdict in disagreements(self._store, self._current):
            if relation != "same" and frozenset((verdict.winner, verdict.runner_up)) not in listed:
                entries.append(partial(self._conflict, verdict))
        return entries

    def _conflict(self, verdict: Verdict) -> OpenConflict:
        winner, runner_up = self._store.record(verdict.winner), self._store.record(verdict.runner_up)
        return {
            "winner": winner.path,
            "winner_title": winner.title,
            "runner_up": runner_up.path,
            "runner_up_title": runner_up.title,
            "reason": f"conflicts with {winner.path} ({verdict.reason})",
            "why": verdict.reason,
            "pages": [self._shown(winner), self._shown(runner_up)],
        }

    def _sync_conflict(self, original: Record, copy: Record) -> OpenConflict:
        conflict = self._conflict(Verdict(original.path, copy.path, "the page was changed in two places at once"))
        if not original.problem and not copy.problem:
            ours, theirs = self._store.page(original.path), self._store.page(copy.path)
            conflict["parts"] = _parts(ours.text, without_conflict_properties(theirs.text))
        return conflict

    def related(self) -> list[Callable[[], NearPair]]:
        def show(newer: Record, older: Record) -> NearPair:
            return {"newer": self._shown(newer), "older": self._shown(older)}

        return [partial(show, pair.newer.page, pair.older.page) for pair in may_have_replaced(self._store)]

    def stale_code(self) -> list[Callable[[], WithStaleCode]]:
        found = stale.with_stale_code(self._store, self._current)
        return [partial(self._shown, page, stale_code=staleness.message) for page, staleness in found]

    def expired(self) -> list[Callable[[], Expired]]:
        return [partial(self._shown, page, confirmed=day) for page, day in stale.expired(self._store, self._current)]

    def edges(self) -> list[Callable[[], EdgeToReview]]:
        def show(edge: Proposal) -> EdgeToReview:
            source, target = self._store.record(edge["path"]), self._store.record(edge["to"])
            hashes = {source.path: source.hash, target.path: target.hash}
            return {**edge, "title": source.title, "to_title": target.title, "hashes": hashes}

        def propose() -> list[Proposal]:
            newest = last_changed(self._store.db, EDGES_FROM)
            return [edge for edge in proposals(self._store, newest) if edge["state"] == "proposed"]

        edges = self._store.db.memo("edges to review", propose) if self._name == PROJECT else []
        return [partial(show, edge) for edge in edges]


def _parts(ours: str, theirs: str) -> list[MergeRun]:
    """Both sides of a difference can be kept only below the frontmatter, where no key can be doubled."""
    parts: list[MergeRun] = []
    our_header, their_header = (read_header(text).body for text in (ours, theirs))
    for our_lines, their_lines in diff.runs(ours.splitlines(keepends=True), theirs.splitlines(keepends=True)):
        part: MergeRun = {"ours": "".join(our_lines), "theirs": "".join(their_lines)}
        if our_lines and their_lines and our_lines != their_lines and max(our_header, their_header) <= 1:
            part["both"] = part["ours"] + ("" if part["ours"].endswith("\n") else line_end(ours)) + part["theirs"]
        our_header, their_header = our_header - len(part["ours"]), their_header - len(part["theirs"])
        parts.append(part)
    return parts
