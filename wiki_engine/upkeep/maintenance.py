"""Upkeep: apply the safe changes as one commit. It never deletes, and leaves a person's pages alone."""

from typing import NotRequired

from ..base import dates
from ..base.replies import Reply, TypedDict
from ..editing import lists, topics
from ..editing.versions import UNDO
from ..git.packing import pack_if_due
from ..index.database import compact
from ..index.queries import meta
from ..store.change import Change
from ..store.store import Store
from .checks.survey import Finding, Survey
from .checks.table import chores

EVERY_SECONDS = 300
MOST_CHORES = 200  # in one run, which holds the wiki's lock while it writes them
REASON = "Maintain"


class MaintenanceAction(TypedDict):
    action: str
    path: str
    message: str


class MaintainReply(Reply):
    actions: list[MaintenanceAction]
    dry_run: bool
    version: str | None
    remaining: NotRequired[int]  # chores that are left for the next run


def maintain(store: Store, *, dry_run: bool = False) -> MaintainReply:
    """Merge duplicates, settle clear conflicts, group minor facts, correct types and archive the long unused.

    It is one commit, which `undo` takes back. It never deletes, and never rewrites a page that a person wrote.

    Args:
        dry_run: Only say what would be done.
    """
    store.catch_up()
    survey = Survey(store)
    due = _allowed_chores(survey)  # this is the slow part, so the wiki is not locked for it
    actions: list[MaintenanceAction] = []
    with store.change("") as change:
        while due and len(actions) < MOST_CHORES:
            chore = due.pop(0)
            if chore.fix and _is_as_surveyed(survey, change, chore) and change.attempt(chore.fix):
                actions.append({"action": chore.check, "path": chore.path, "message": chore.message})
        chored = change.changed_files()
        topics.refresh(store, change)
        for path in lists.existing(store):
            lists.refresh(store, change, path)
        for path, data in change.changed_files().items():
            if data != chored.get(path):
                actions.append({"action": "list", "path": path, "message": "its generated list is made again"})
        change.reason = f"{REASON}: " + ", ".join(dict.fromkeys(action["action"] for action in actions))
        if dry_run:
            change.discard()
    if not dry_run:
        compact(store.db)
        pack_if_due(store.history, at_once=True)
        store.embed()
    reply: MaintainReply = {"actions": actions, "dry_run": dry_run, "version": change.version}
    if due:
        reply["remaining"] = len(due)
    return reply


def _allowed_chores(survey: Survey) -> list[Finding]:
    """None that touches a person's page; and what a person took back stays taken back."""
    found = chores(survey)
    if not found:
        return []
    history = survey.store.history
    taken_back = history.paths_changed_by(history.commits(f"--grep=^{UNDO}{REASON}"))
    barred = (survey.pages.keys() - survey.own) | taken_back
    return [chore for chore in found if not {chore.path, chore.other} & barred]


def _is_as_surveyed(survey: Survey, change: Change, chore: Finding) -> bool:
    for path in {chore.path, chore.other} & survey.pages.keys():
        page = change.original(path)
        if page is None or page.hash != survey.pages[path].hash:
            return False
    return True


def when_due(store: Store) -> None:
    """What a long-lived process runs on its timer. With nothing changed, once a day is enough."""
    store.catch_up()
    if store.usage.note("maintained") != _moment(store) and "remaining" not in maintain(store):
        store.usage.set_note("maintained", _moment(store))


def _moment(store: Store) -> str:
    return f"{meta.generation(store.db)} {dates.day(store.now)}"
