"""Checks for one thing kept in two places: pages that repeat or contradict each other, and copies of files."""

from collections.abc import Iterator
from functools import partial

from ...base import dates
from ...base.paths import is_page
from ...compare.disagreements import disagreements, sync_conflicts
from ...facts.edits import link, retire
from ...index.queries.files import all_files
from ...pages.frontmatter import as_list
from ...pages.merge import conflict_original
from ...pages.selection import Reason, original_of
from ...store.change import Change
from ...store.store import Store
from .survey import Finding, Survey


def disputes(survey: Survey) -> Iterator[Finding]:
    copies = set()
    for original, copy in sync_conflicts(survey.store):
        copies.add(frozenset((original.path, copy.path)))
        message = f"holds the other version of {original.path}, which was changed in two places at once; `settle` them"
        yield Finding("contradiction", copy.path, 1, message)
    for found in disagreements(survey.store, survey.current):
        winner, loser, reason = found.verdict
        if frozenset((winner, loser)) in copies:
            continue
        if found.relation == "conflicts":
            yield Finding("contradiction", loser, 1, f"conflicts with {winner} ({reason})", other=winner)
            continue
        fix = partial(_supersede, survey.store, winner, loser, found.relation == "same", reason)
        if found.relation == "same":
            yield Finding("duplicate", loser, 1, f"says the same as {winner}", fix, winner)
        else:
            yield Finding("contradiction", loser, 1, f"is contradicted by {winner} ({reason})", fix, winner)


def _supersede(store: Store, winner: str, loser: str, are_same: bool, reason: str, change: Change) -> None:
    kept, dropped = change.page(winner), change.page(loser)
    if kept.state == dropped.state == "canonical":
        sources = as_list(kept.props.get("corroborated_by"))
        if are_same:
            sources.append(dropped.prop("source"))
        agreeing = [source for source in dict.fromkeys(sources) if source not in ("", kept.prop("source"))]
        link(store, change, winner, "supersedes", loser)
        change.set(winner, corroborated_by=agreeing or None)
        retire(change, loser, dates.stamp(store.clock()), "a duplicate" if are_same else reason)


def twins(survey: Survey) -> Iterator[Finding]:
    from ...graph.twins import all_twins

    for lesser, greater, _, reason in all_twins(survey.store.db, survey.current, survey.covers):
        message = f"may be about the same thing as {greater.path} ({reason}); `move --merge` makes them one"
        yield Finding("twin", lesser.path, 1, message, other=greater.path)


def conflict_copies(survey: Survey) -> Iterator[Finding]:
    for path, reason in survey.link_checker.left_out.entries.items():
        if reason is Reason.CONFLICT_COPY:
            message = f"is a sync program's copy of {original_of(path)}; carry over what it adds, then delete it"
            yield Finding("conflict-copy", path, 1, message)


def attachments_in_conflict(survey: Survey) -> Iterator[Finding]:
    for _, path in all_files(survey.store.db):
        if not is_page(path) and (original := conflict_original(path)):
            yield Finding("conflict-copy", path, 1, f"is the other side's version of {original}; keep one of the two")
