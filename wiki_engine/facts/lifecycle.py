"""A fact's life: draft, current, shared or retired. Each step is a commit with its actor and reason."""

from collections.abc import Iterator
from typing import NotRequired

from ..base import caller, dates, limits
from ..base.errors import ConflictError, InvalidError, NotFoundError
from ..base.replies import Reply
from ..code.ties import retie
from ..index.queries.records import Record
from ..index.state import Use
from ..pages.audience import is_private_path
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS
from ..privacy.private_tags import without_private
from ..recall.recall import recall
from ..store.authority import said_order
from ..store.change import Change
from ..store.store import Store
from ..store.wikis import PROJECT
from .edits import set_status
from .remember import BATCH, keep_all, labels_of
from .resting import tell_what_rests_on
from .rulings import Changed, Expected, Promoter, check_unchanged, roll_back, rule, version_of
from .scope import widen

CLEAR_MATCH = 0.6  # the relevance from which words may stand for a fact that is to be forgotten
CLOSE_SECOND = 0.75  # a hit with this share of the best score makes them ambiguous


class Ruled(Changed):
    path: str  # the first of `paths`
    paths: NotRequired[list[str]]


class Forgotten(Ruled):
    title: str
    undo: str


class Promoted(Ruled):
    state: str
    superseded: list[str]


class Rejected(Ruled):
    state: str
    restored: list[str]


class Confirmed(Ruled):
    confirmed: str


class Pinned(Changed):
    path: str
    pinned: bool


class Feedback(Reply):
    path: str
    helpful: int
    unhelpful: int


class _Chosen:
    """The pages that a request names, and their wiki. The registry has already found that of a lone `path`."""

    def __init__(self, asked: Store, path: str | None, paths: list[str] | None, home: Store | None = None) -> None:
        if bool(path) == bool(paths):
            raise InvalidError("Give either `path`, one page, or `paths`, a list of them.")
        self._asked, self._names = asked, paths or [path or ""]
        limits.refuse_past(BATCH, len(self._names), "The list", "pages")
        self.home, *others = set(map(asked.wikis.holding, paths or [])) or [home or asked]
        if others:
            raise InvalidError(
                "Those pages are in different wikis, and one change is made in one. Give each wiki's apart."
            )

    def each(self, change: Change, expect: Expected, newest_first: bool = False) -> Iterator[Record]:
        """Each page as the steps for those before it have left it."""
        self.pages = list({page.path: page for page in map(self.home.record, self._names)}.values())
        check_unchanged(self.pages, expect)
        for page in sorted(self.pages, key=said_order, reverse=newest_first):
            yield self.home.current(change).record(page.path) or page

    def reply(self, change: Change) -> Ruled:
        ruled: Ruled = {"path": self.pages[0].path}
        if change.version:
            ruled["version"] = change.version
        if len(self.pages) > 1:
            ruled["paths"] = [page.path for page in self.pages]
        if self.home is not self._asked:
            ruled["wiki"] = self._asked.wikis.name_of(self.home)
        return ruled


def _why(verb: str, pages: list[Record], reason: str | None = None) -> str:
    what = f": {pages[0].title}" if len(pages) == 1 else f" {len(pages)} facts"
    return f"{verb}{what} ({reason})" if reason else f"{verb}{what}"


def forget(
    store: Store,
    path: str | None = None,
    *,
    query: str | None = None,
    reason: str | None = None,
    paths: list[str] | None = None,
    expect: dict[str, str] | None = None,
) -> Forgotten:
    """Stop believing a page. Call it when the user says to forget something, or a fact is wrong. It can be undone.

    Args:
        path: The page.
        query: Or words that clearly match one fact.
        reason: Why.
        paths: Or several pages.
        expect: By path, the hash that each page must still have.
    """
    if bool(path or paths) == bool(query):
        raise InvalidError("Give either `path` or `query`.")
    chosen = _only_match(store, query) if query else _Chosen(store, path, paths)
    with chosen.home.change("") as change:
        for page in chosen.each(change, expect):
            if page.state in ("pending", "canonical"):
                status = "rolled_back" if page.state == "pending" else "deprecated"
                set_status(change, page.path, status, reason or "forgotten")
                rule(change, page, accepts=False)
        change.reason = _why("Forget", pages := chosen.pages, reason)
    tell_what_rests_on(chosen.home, (page.path for page in pages))
    undo = f"promote {pages[0].path}" if len(pages) == 1 else f"undo {change.version}"
    return {**chosen.reply(change), "title": pages[0].title, "undo": undo}


def _only_match(store: Store, query: str) -> _Chosen:
    hits = recall(store, query, type=",".join(KINDS), per_page=1, limit=5, relevant_only=True, explain=True)["hits"]
    # A hit that was reached through an edge, or lifted by a conflict, is not what the words describe.
    hits = [hit for hit in hits if "via" not in hit and hit["relevance"] >= CLEAR_MATCH]
    if not hits:
        raise NotFoundError(
            "No fact clearly matches, so nothing was forgotten. Find it with `recall`, and pass its path."
        )
    scores = [hit["score"] - hit["signals"].get("conflict", 0) for hit in hits]
    close = [hit for hit, score in zip(hits, scores, strict=True) if score > CLOSE_SECOND * max(scores)]
    if len(close) > 1:
        choices = "; ".join(f"{hit['path']} ({hit['title']})" for hit in close)
        raise ConflictError(f"Several facts match, so nothing was forgotten. Pass one path: {choices}.")
    return _Chosen(store, close[0]["path"], None, store.wikis.named(close[0].get("wiki", PROJECT)))


def promote(
    store: Store,
    path: str | None = None,
    *,
    reason: str | None = None,
    over_successor: bool = False,
    dry_run: bool = False,
    paths: list[str] | None = None,
    expect: dict[str, str] | None = None,
) -> Promoted:
    """Make a pending fact canonical, or bring back one that was forgotten or rejected.

    Args:
        path: The page.
        reason: Why.
        over_successor: Bring back a superseded fact, and retire the one believed in its place.
        dry_run: Only say what it would supersede.
        paths: Or several pages.
        expect: By path, the hash that each page must still have.
    """
    chosen = _Chosen(store, path, paths)
    with chosen.home.change("") as change:
        promoter = Promoter(chosen.home, change)
        superseded = [old for page in chosen.each(change, expect) for old in promoter.promote(page, over_successor)]
        change.reason = _why("Accept" if chosen.pages[0].state == "pending" else "Restore", chosen.pages, reason)
        state = change.page(chosen.pages[0].path).state
        if dry_run:
            change.discard()
    tell_what_rests_on(chosen.home, superseded)
    return {**chosen.reply(change), "state": state, "superseded": superseded}


def reject(
    store: Store,
    path: str | None = None,
    *,
    reason: str | None = None,
    paths: list[str] | None = None,
    expect: dict[str, str] | None = None,
) -> Rejected:
    """Turn down a pending fact, or roll back a wrong one, which brings back what it had superseded.

    Args:
        path: The page.
        reason: Why.
        paths: Or several pages.
        expect: By path, the hash that each page must still have.
    """
    chosen = _Chosen(store, path, paths)
    with chosen.home.change("") as change:
        pages = chosen.each(change, expect, newest_first=True)
        restored = [old for page in pages for old in roll_back(chosen.home, change, page, reason)]
        change.reason = _why("Reject", chosen.pages, reason)
        restored = [old for old in restored if change.page(old).state == "canonical"]
    tell_what_rests_on(chosen.home, (page.path for page in chosen.pages))
    return {**chosen.reply(change), "state": "rolled_back", "restored": restored}


def confirm(
    store: Store,
    path: str | None = None,
    *,
    source: str | None = None,
    paths: list[str] | None = None,
    expect: dict[str, str] | None = None,
) -> Confirmed:
    """Say that a fact is still true, which restarts its expiry and decay, and ties it to the code as it is now.

    Args:
        path: The page.
        source: A further source that agrees.
        paths: Or several pages.
        expect: By path, the hash that each page must still have.
    """
    chosen = _Chosen(store, path, paths)
    home, now = chosen.home, dates.stamp(store.clock())
    with home.change("") as change:
        for page in chosen.each(change, expect):
            if not home.current().holds(page):
                raise ConflictError(
                    f"{page.path} is not a current belief. Restore it with `promote`, or remember it anew."
                )
            agreeing = as_list(page.props.get("corroborated_by"))
            if source and source not in (page.text("source"), *agreeing):
                agreeing.append(source)
            change.set(page.path, confirmed=now, archived=None, corroborated_by=agreeing or None)
            if page.type in KINDS:
                retie(home, change, page.path)
        change.reason = _why("Confirm", chosen.pages)
    return {**chosen.reply(change), "confirmed": now}


def pin(store: Store, path: str, *, pinned: bool = True) -> Pinned:
    """Keep a fact from decaying, expiring or being archived.

    Args:
        path: The page.
        pinned: False takes the pin out.
    """
    with store.change("") as change:
        page = store.record(path)
        change.set(page.path, pinned=pinned or None)
        change.reason = _why("Pin" if pinned else "Unpin", [page])
    return {**version_of(change), "path": page.path, "pinned": pinned}


def feedback(store: Store, path: str, *, helpful: bool = True) -> Feedback:
    """Say whether a page helped. What helps decays more slowly and wins near ties.

    Args:
        path: The page.
        helpful: False if it misled.
    """
    path = store.locate(path)
    store.usage.add(path, Use(helpful=1, last=store.now) if helpful else Use(unhelpful=1))
    use = store.usage.of([path])[path]
    return {"path": path, "helpful": use.helpful, "unhelpful": use.unhelpful}


class Shared(Changed):
    path: str


def share(store: Store, path: str, *, expect: dict[str, str] | None = None) -> Shared:
    """Make a private page, or a branch's fact, the project's. The next sync sends it.

    Args:
        path: The page. A fact in your personal wiki is copied to the project's.
        expect: By path, the hash that the page must still have.
    """
    home = store.wikis.holding(path)
    with home.change("") as change:
        known = home.record(path)
        check_unchanged([known], expect)
        page = change.page(known.path)
        if without_private(page.text) != page.text:
            raise InvalidError(f"{page.path} has text in <private> tags. Take that out first.")
        if is_private_path(page.path) or (home is not store and page.type not in KINDS):
            raise InvalidError(f"{page.path} is private by its place. Copy what you want to share to another page.")
        if home is store:
            widen(store, change, page.path)
            change.reason = f"Share: {change.page(page.path).title}"
    shared: Shared = {**version_of(change), "path": page.path}
    if home is not store:
        details = labels_of(home, known, page) | {"scope": "project", "source": "user"}
        shared["path"] = keep_all(store, [(page.body, details)])[0]["path"]
    if (now := store.page(shared["path"])).body.strip() != page.body.strip():
        caller.notify(f"So that others know whom it is about, it reads: {now.statement}")
    return shared
