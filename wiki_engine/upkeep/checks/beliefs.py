"""Checks on what is believed: what repeats or contradicts another page."""

from collections.abc import Iterator
from functools import partial

from ...base import dates
from ...compare.disagreements import disagreements, sync_conflicts
from ...facts.edits import linked, retire
from ...facts.scope import leave_its_branch, merged
from ...pages.frontmatter import as_list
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


def merged_branches(survey: Survey) -> Iterator[Finding]:
    for page in merged(survey.store):
        message = f"its branch {page.text('branch')} was merged, so it holds on all"
        yield Finding("merge", page.path, 1, message, partial(leave_its_branch, survey.store, page.path))


def _supersede(store: Store, winner: str, loser: str, are_same: bool, reason: str, change: Change) -> None:
    kept, dropped = change.page(winner), change.page(loser)
    if kept.state == dropped.state == "canonical":
        sources = as_list(kept.props.get("corroborated_by"))
        if are_same:
            sources.append(dropped.prop("source"))
        agreeing = [source for source in dict.fromkeys(sources) if source not in ("", kept.prop("source"))]
        change.set(winner, supersedes=linked(kept, "supersedes", loser), corroborated_by=agreeing or None)
        retire(change, loser, dates.stamp(store.clock()), "a duplicate" if are_same else reason)
