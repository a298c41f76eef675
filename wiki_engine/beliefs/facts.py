"""The operations that store facts."""

from typing import Any, Literal, Unpack

from ..pages import limits
from ..pages.errors import InvalidError
from ..pages.fields import checked
from ..pages.page import PROFILE_TYPES
from ..store.store import Reply, Store
from . import infer
from .keeper import Details, Keeper

BATCH = 1000


def remember(
    store: Store,
    text: str | None = None,
    *,
    facts: list[dict[str, Any] | str] | None = None,
    **details: Unpack[Details],
) -> Reply:
    """Store one lasting fact, preference, decision or rule. Call it when you learn something worth keeping.

    A restatement confirms the fact, a clear update supersedes it, and a disagreement is named in `conflicts`.

    Args:
        text: One self-contained statement.
        facts: Several at once: objects with text and any of these fields.
    """
    if (text is None) == (facts is None):
        raise InvalidError("Give either `text`, one statement, or `facts`, a list of them.")
    limits.refuse_past(BATCH, len(facts or ()), "The batch", "facts")
    batch = [{"text": fact} if isinstance(fact, str) else dict(fact) for fact in facts or []] or [{"text": text}]
    items: list[tuple[Any, Any]] = [
        (fact.pop("text", None), details | (checked(Details, fact) if fact else {})) for fact in batch
    ]
    results = keep_all(store, items)
    return {"results": results} if facts else results[0]


def keep_all(store: Store, items: list[tuple[Any, Details]]) -> list[Reply]:
    """Keep statements in one commit; those about the user go to the personal wiki, in one of its own."""

    def home_of(text: Any, details: Details) -> Store:
        if replaced := details.get("supersedes"):
            return store.wikis.holding(replaced if isinstance(replaced, str) else replaced[0])
        if details.get("project") or not isinstance(text, str):
            return store
        return store.wikis.personal if (details.get("type") or infer.infer_type(text)) in PROFILE_TYPES else store

    homes = [home_of(*item) for item in items]
    results: dict[int, Reply] = {}
    for home in dict.fromkeys(homes):
        own = [at for at, other in enumerate(homes) if other is home]
        with home.change("") as change:
            keeper = Keeper(home, change)
            results |= {at: keeper.keep(*items[at]) | ({} if home is store else {"wiki": "personal"}) for at in own}
            verb = {"duplicate": "Confirm", "superseded": "Update", "pending": "Stage"}.get(
                results[own[0]]["outcome"], "Remember"
            )
            change.reason = f"Remember {len(own)} facts" if len(own) > 1 else f"{verb}: {items[own[0]][0][:100]}"
    return [results[at] for at in range(len(items))]


def observe(store: Store, text: str, *, kind: Literal["preference", "pattern", "feedback"] | None = None) -> Reply:
    """Record what you notice about the user: a preference, a habit, or feedback on your work.

    Args:
        text: One statement about the user.
        kind: Inferred if left out.
    """
    inferred = infer.infer_type(text)
    details: Details = {"type": "pattern" if (kind or inferred) == "pattern" else "preference"}
    if not kind and inferred == "profile":
        details["type"] = "profile"
    return remember(store, text, tags=["feedback"] if kind == "feedback" else None, **details)  # type: ignore[misc]
