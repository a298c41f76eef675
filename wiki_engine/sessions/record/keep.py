"""Make facts of what was said and decided in a session."""

from typing import NotRequired

from ...base import caller
from ...base.replies import TypedDict
from ...facts.remember import keep_all
from ...facts.statements import Details
from ...index import where
from ...index.queries.passages import matching, phrase
from ...pages.kinds import ABOUT_USER
from ...pages.transcript import source_of
from ...store.store import Store
from ...text.terms import stems_of
from .turns import Said


class KeptFact(TypedDict):
    path: str
    outcome: str
    wiki: NotRequired[str]


def keep_decisions(store: Store, decisions: list[str], project: str) -> list[KeptFact]:
    """A model that sums up its session rewords what it has remembered already, so it hears of each such neighbour."""
    items = [(decision, Details(type="decision", project=project or None)) for decision in decisions]
    results = keep_all(store, items)
    for kept in results:
        near = [other["path"] for other in kept["conflicts"]] + [other["path"] for other in kept["related"]]
        if near and kept["outcome"] == "created":
            caller.notify(
                f"{kept['path']} is close to {', '.join(dict.fromkeys(near))}. If it only says the same again, "
                "`forget` it; if it replaces that, `settle` the two."
            )
    return [KeptFact(path=kept["path"], outcome=kept["outcome"]) for kept in results]


def keep_statements(
    store: Store, home: Store | None, session: str, said: list[Said], project: str, *, is_live: bool
) -> list[KeptFact]:
    """Keep the user's lasting statements: those about the user in `home`, and the rest with the project.

    Only a live turn with no time asserts anything. One that is read or sent again never brings back, confirms or
    outranks a fact.
    """
    typed = [item for item in said if item.turn.speaker == "user" and not item.is_choice]
    if not typed or caller.current.get().speaker != "person":
        return []
    from .capture import is_users_own, lasting_statements

    facts = []
    for turn, time, _ in typed:
        for text, kind in lasting_statements(turn.text):
            wiki = home if kind in ABOUT_USER or (kind == "rule" and is_users_own(text)) else store
            if wiki is None or (not is_live and home and _was_said_elsewhere(home, session, text)):
                continue
            scope = None if kind in (*ABOUT_USER, "rule") else project or None
            details = Details(type=kind, source=source_of(session), project=scope)
            (kept,) = keep_all(wiki, [(text, details)], said_at=None if is_live and not time else time)
            if kept["outcome"] != "retired":
                fact = KeptFact(path=kept["path"], outcome=kept["outcome"])
                if wiki is not store:
                    fact["wiki"] = "personal"
                facts.append(fact)
    return facts


def _was_said_elsewhere(home: Store, session: str, statement: str) -> bool:
    """Then it was kept at that time, and if no fact says it any more, that is because someone deleted it."""
    others = where.of_type("session") & ~where.with_property("session", session)
    return bool(matching(home.db, phrase(stems_of(statement)), others, 1))
