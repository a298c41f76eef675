"""The operations that store facts."""

from typing import Any, Literal, Unpack, cast

from ..base import limits
from ..base.errors import InvalidError
from ..base.fields import checked
from ..base.phrases import shortened
from ..code.checkout import Checkout
from ..compare.relation import Fact, given_places
from ..index.queries.records import Record
from ..pages.audience import SHARED, is_about_a_person, is_private
from ..pages.kinds import ABOUT_USER, KINDS, FactType
from ..pages.links import plain
from ..pages.page import Page
from ..store.store import Store
from . import infer
from .resting import tell_what_rests_on
from .scope import is_of_a_branch
from .statements import (
    MOST_RELATED,
    SHOWN_CHARS,
    Details,
    Item,
    Kept,
    KeptSeveral,
    Statement,
    checked_text,
    named_paths,
    prepare,
)

BATCH = 1000
REASON_CHARS = 100  # of a statement, in its commit's message
NEAR_ELSEWHERE = 0.35  # the nearness from which a fact of another wiki is named
_VERBS = {"duplicate": "Confirm", "superseded": "Update", "pending": "Hold for review"}
# From a fact to its update.
_CARRIED = ("scope", "branch", "project", "tags", "subject", "attribute", "expiry", "priority", "pinned")
_ADVICE = (
    "Read `conflicts` and `related`. If this fact makes one of them untrue, call settle with path={path} "
    "and other=that one's path. If one on the same matter still holds, add keep_both=true. Ignore the rest."
)


def remember(
    store: Store,
    text: str | None = None,
    *,
    facts: list[dict[str, Any] | str] | None = None,
    **details: Unpack[Details],
) -> Kept | KeptSeveral:
    """Store one lasting fact, preference, decision or rule. Call it when you learn something worth keeping.
    Then read `conflicts` and `related` in the reply: if it makes one of them untrue, call settle.

    Args:
        text: One self-contained statement.
        facts: Several at once: objects with text and any of these fields.
    """
    if (text is None) == (facts is None):
        raise InvalidError("Give either `text`, one statement, or `facts`, a list of them.")
    if not facts:
        return _keep_one(store, text, details)
    limits.refuse_past(BATCH, len(facts), "The batch", "facts")
    results = keep_all(store, [_item(fact, details) for fact in facts])
    several: KeptSeveral = {"results": results}
    if any(map(_needs_a_look, results)):
        several["advice"] = _ADVICE.format(path="the new fact's path")
    return several


def _item(fact: dict[str, Any] | str, shared: Details) -> Item:
    if isinstance(fact, str):
        return checked_text(fact), shared
    own = {name: value for name, value in fact.items() if name != "text"}
    return checked_text(fact.get("text")), shared | checked(Details, own)


def _needs_a_look(kept: Kept) -> bool:
    return kept["outcome"] != "pending" and bool(kept["conflicts"] or kept["related"])


def _keep_one(store: Store, text: str | None, details: Details) -> Kept:
    (kept,) = keep_all(store, [(checked_text(text), details)])
    if _needs_a_look(kept):
        kept["advice"] = _ADVICE.format(path=kept["path"])
    return kept


def home_of(store: Store, text: str, details: Details) -> Store:
    """The wiki that a statement belongs in: beside what it replaces, or the personal one if it is about the user."""
    if replaced := named_paths(details):
        return store.wikis.holding(replaced[0])
    if any(map(details.get, ("project", "files", "branch"))) or details.get("scope") in SHARED or is_of_a_branch(text):
        return store
    is_theirs = details.get("scope") or is_about_a_person(details.get("type") or infer.infer_type(text), text)
    return store.wikis.personal if is_theirs else store


def keep_all(store: Store, items: list[Item], *, said_at: float | None = None) -> list[Kept]:
    """Keep statements, in one commit for each wiki that they belong in.

    `said_at` is for words that are read afterwards, as from a transcript: when they were said, or 0 if unknown.
    Such words never bring back, confirm or outrank anything.
    """
    from .apply import Keeper

    homes = [home_of(store, *item) for item in items]
    results: dict[int, Kept] = {}
    for home in dict.fromkeys(homes):
        places = [at for at, other in enumerate(homes) if other is home]
        statements = prepare(home, [items[at] for at in places], said_at)
        with home.change("") as change:
            kept = Keeper(home, change).keep_all(statements)
            change.reason = _reason(statements, kept)
        tell_what_rests_on(home, (old for result in kept for old in result.get("superseded", [])))
        for statement, result in zip(statements, kept, strict=True):
            if home is not store:
                result["wiki"] = store.wikis.name_of(home)
            if len(items) == 1 and result["outcome"] == "created":
                _add_related_elsewhere(store, home, statement, result)
        results.update(zip(places, kept, strict=True))
    return [results[at] for at in range(len(items))]


def _reason(statements: list[Statement], kept: list[Kept]) -> str:
    if len(statements) > 1:
        return f"Remember {len(statements)} facts"
    return f"{_VERBS.get(kept[0]['outcome'], 'Remember')}: {shortened(statements[0].text, REASON_CHARS)}"


def _add_related_elsewhere(store: Store, home: Store, statement: Statement, kept: Kept) -> None:
    """A change of mind can be worded so that it lands in the other wiki than the fact that it replaces."""
    from ..compare.neighbours import Neighbours

    for name, other in store.wikis.searched().items():
        if other is home:
            continue
        current = other.current()
        for near in Neighbours(other).live(statement.text, statement.meaning)[:2]:
            page = current.record(near.path)
            if near.likeness.nearness >= NEAR_ELSEWHERE and page and current.holds(page):
                del kept["related"][MOST_RELATED - 1 :]
                kept["related"].append({"path": near.path, "text": plain(near.text)[:SHOWN_CHARS], "wiki": name})
                break


def update(store: Store, path: str, text: str, **details: Unpack[Details]) -> Kept:
    """Replace a fact with a new statement. The old page is kept, and the new one inherits its labels.

    Args:
        path: The fact to replace.
        text: What is true now.
    """
    old = store.record(path)
    given = {name: value for name, value in details.items() if value is not None}
    labels = labels_of(store, old, store.page(old.path))
    return _keep_one(store, text, labels | cast(Details, given) | {"supersedes": old.path})


def labels_of(store: Store, old: Record, page: Page) -> Details:
    """What a fact hands on to one that takes its place."""
    labels = {name: old.props[name] for name in _CARRIED if name in old.props}
    if is_private(page):
        labels["scope"] = "personal"
    if old.type in KINDS:
        places = given_places(Fact(old, page.body))
        labels |= {"type": old.type, "files": list(filter(Checkout(store.settings).exists, places))}
    return cast(Details, labels)


def observe(store: Store, text: str, *, kind: Literal["preference", "pattern", "feedback"] | None = None) -> Kept:
    """Record what you notice about the user: a preference, a habit, or feedback on your work.

    Args:
        text: One statement about the user.
        kind: Inferred if left out.
    """
    meant = kind or infer.infer_type(text)
    about = cast(FactType, meant if meant in ABOUT_USER else "preference")
    return _keep_one(store, text, {"type": about, "tags": ["feedback"] if kind == "feedback" else None})
