"""Whom a fact is for: the project, one branch, or one person; and how it comes to be the project's."""

import getpass
import re
from pathlib import Path
from typing import Any

from ..base import caller, dates
from ..base.errors import InvalidError
from ..git.authors import author_of
from ..git.branches import Branches
from ..index import where
from ..index.queries.records import Record, records
from ..pages.audience import branch_of, in_the_name_of, is_about_a_person, is_from_a_prompt, is_personal, is_private
from ..pages.kinds import ABOUT_USER, KINDS
from ..store.change import Change
from ..store.store import Store
from .edits import give_way

_THIS_BRANCH = re.compile(r"\b(?:on|in|for) this branch\b|^(?:on|in|for) the current branch\b", re.I)
_CURRENT_BRANCH = re.compile(r"\b(?:on|in|for) the current branch\b", re.I)


def speaker(store: Store) -> str:
    """The person who is calling, or whose agent is, by the name that their versions carry; empty if none is known."""
    who = caller.current.get()
    if who.is_agent and not who.sees_other_wikis:
        return ""  # a guest's agent works for someone else than this machine's owner
    name = author_of("user" if who.is_agent else who.name, False, store.folder).name.removesuffix(" (web)")
    return "" if name in ("user", "web") else name


def scope_of(
    store: Store, branches: Branches, kind: str, source: str, text: str, scope: str | None, branch: str | None
) -> dict[str, Any]:
    """The properties that say whom a new fact is for, and whose words it holds if others will read it."""
    is_said_here = not (scope or Path(source).suffix)  # a line of a file is for all who read that file
    # In "Always commit on the current branch", that is whichever branch is checked out.
    is_of_the_current = is_said_here and kind not in ("rule", *ABOUT_USER) and _CURRENT_BRANCH.search(text)
    if not branch and (scope == "branch" or is_of_the_current or (not scope and is_of_a_branch(text))):
        branch = branches.current
        if scope and not branch:
            raise InvalidError("No git branch is checked out here. Give `branch`, or leave `scope` out.")
    if scope == "project":
        return {"scope": scope, "said_by": _anyone(store) if is_about_a_person(kind, text) else _said_by(store, source)}
    is_theirs = is_about_a_person(kind, text) if scope else is_personal(kind, source, text)
    if scope == "personal" or is_theirs or (is_said_here and _is_at_home(text)):
        return {"scope": "personal", "branch": branch}
    return {"scope": "branch" if branch else None, "branch": branch, "said_by": _said_by(store, source)}


def is_of_a_branch(text: str) -> bool:
    return bool(_THIS_BRANCH.search(text))


def _is_at_home(text: str) -> bool:
    """Whether it names a path in this person's home. `~/.config` is everyone's."""
    home = r"[/\\]".join(map(re.escape, Path.home().as_posix().split("/")))
    return bool(re.search(rf"(?<![\w/])(?:{home}[/\\]|~/\w)", text))


def _said_by(store: Store, source: str) -> str:
    """The lines of a file are not the words of whoever imports it."""
    return speaker(store) if source == "user" or is_from_a_prompt(source) else ""


def _anyone(store: Store) -> str:
    """What is about a person is never shared without a name."""
    who = caller.current.get()
    return speaker(store) or (getpass.getuser() if who.sees_other_wikis else who.name)


def widen(store: Store, change: Change, path: str) -> None:
    """Make a page the project's. What it replaced for some only then ends for all."""
    page, said_by = change.page(path), None
    if page.type in KINDS and is_private(page):
        if is_about_a_person(page.type, page.body):
            said_by = _anyone(store)
            change.write(path, page.text[: page.header.body] + in_the_name_of(said_by, page.body))
        else:
            said_by = _said_by(store, page.prop("source")) or None
    _rescope(store, change, path, "project", said_by=page.prop("said_by") or said_by)


def leave_its_branch(store: Store, path: str, change: Change) -> None:
    """A fact holds everywhere from now on, and is as private as it was."""
    _rescope(store, change, path, "personal" if is_private(change.page(path)) else "project")


def _rescope(store: Store, change: Change, path: str, scope: str, **more: Any) -> None:
    if branch_of(change.page(path).props):
        more["branch"] = None
    page = change.set(path, scope=scope, **more)
    current, chain = store.current(change), [path] if page.state == "canonical" else []
    for later in chain:
        chain += [old for old in current.replaced_by(change.page(later)) if old not in chain]
    for old in chain[1:]:
        if change.page(old).state == "canonical":
            give_way(change, old, page, page.prop("valid_from") or dates.stamp(store.clock()), store.now)


def _on_branches(store: Store) -> list[Record]:
    pages = records(store.db, where.ON_A_BRANCH & where.CANONICAL & where.FACTS, "oldest")
    return [page for page in pages if branch_of(page.props)]


def merged(store: Store) -> list[Record]:
    """The facts of branches that were merged into the main line."""
    return [page for page in _on_branches(store) if store.branches.is_merged(branch_of(page.props), page.recorded)]


def stranded(store: Store) -> list[Record]:
    """The facts whose branch is gone with no record of a merge, as after a squash. Only a person can tell."""
    branches = store.branches
    gone = [page for page in _on_branches(store) if branches.is_gone(branch_of(page.props))]
    return [page for page in gone if not branches.includes(branch_of(page.props), page.recorded)]
