"""Upkeep: apply the safe changes as one commit. It never deletes, and leaves a person's pages alone."""

from contextlib import suppress

from ..editing import lists
from ..index.compacting import compact
from ..pages import dates
from ..store.history import GitError
from ..store.store import Reply, Store
from .checks import Survey, chores

EVERY_SECONDS = 300


def maintain(store: Store, *, dry_run: bool = False) -> Reply:
    """Merge duplicates, settle clear conflicts, group minor facts, correct types and archive the long unused.

    It is one commit, which `undo` takes back. It never deletes, and never rewrites a page that a person wrote.

    Args:
        dry_run: Only say what would be done.
    """
    with store.change("") as change:
        survey = Survey(store)
        found = chores(survey)
        own = survey.own if found else set()
        # What a person took back stays taken back.
        refused = _undone(store) if found else set()
        barred = (survey.pages.keys() - own) | refused
        done = []
        for finding in found:
            if finding.fix and not {finding.path, finding.other} & barred and change.attempt(finding.fix):
                done.append(finding)
        for path in lists.existing(store):
            lists.refresh(store, change, path)
        actions = [{"action": f.check, "path": f.path, "message": f.message} for f in done]
        actions += [
            {"action": "list", "path": path, "message": "its generated list is made again"}
            for path in lists.existing(store)
            if change.page(path).hash != change.before[path]
        ]
        change.reason = "Maintain: " + ", ".join(dict.fromkeys(action["action"] for action in actions))
        if dry_run:
            change.discard()
    if not dry_run:
        compact(store.db)
        with store.db.lock(), suppress(GitError):  # `status` reports a history that is not kept
            store.history.git("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
        store.embed()
    return {"actions": actions, "dry_run": dry_run, "version": change.version}


def when_due(store: Store) -> None:
    """What a long-lived process runs on its timer. With nothing changed, once a day is enough."""
    store.catch_up()
    if store.usage.note("maintained") != f"{store.db.get('generation')} {dates.day(store.now)}":
        maintain(store)
        store.usage.set_note("maintained", f"{store.db.get('generation')} {dates.day(store.now)}")


def _undone(store: Store) -> set[str]:
    return {path for v in store.history.versions(None, 1000, only=("--grep=^Undo: Maintain",)) for path in v["paths"]}
