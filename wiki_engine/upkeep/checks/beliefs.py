"""Checks on what is believed: what disagrees, and what has gone stale."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial

from ...base import dates
from ...code.checkout import Checkout
from ...code.stale import code_state
from ...compare.disagreements import disagreements, sync_conflicts
from ...facts.edits import linked, retire, sources_hash
from ...index.queries import links
from ...index.queries.records import Record
from ...pages.frontmatter import as_list
from ...pages.kinds import KINDS
from ...recall import priors as standing
from ...store.change import Change
from ...store.store import Store
from .survey import Finding, Survey

OLD_DAYS = 365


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
        change.set(winner, supersedes=linked(kept, "supersedes", loser), corroborated_by=agreeing or None)
        retire(change, loser, dates.stamp(store.clock()), "a duplicate" if are_same else reason)


def staleness(survey: Survey) -> Iterator[Finding]:
    now = survey.store.now
    for page in survey.living:
        since = max(page.modified, dates.seconds(page.text("confirmed")) or 0)
        # A fact has its expiry instead, and a static page stays true however old.
        can_age = page.type not in KINDS and page.text("expiry").lower() != "static" and not page.flag("pinned")
        if standing.is_expired(page, now):
            message = f"expired: last confirmed on {dates.day(standing.confirmed(page))}; confirm or update it"
            yield Finding("stale", page.path, 1, message)
        elif can_age and now - since > OLD_DAYS * dates.DAY:
            yield Finding("old", page.path, 1, f"neither changed nor confirmed since {dates.day(since)}")
    yield from _stale_patterns(survey)


def _stale_patterns(survey: Survey) -> Iterator[Finding]:
    """Patterns come with a cloned wiki, so they are words with `*`, which cannot run for ever as a regex can."""
    patterns = survey.store.settings.stale_patterns
    for file in survey.texts(survey.living if patterns else ()):
        for number, line in enumerate(file.text.lower().split("\n"), 1):
            if pattern := next((pattern for pattern in patterns if fnmatchcase(line, f"*{pattern.lower()}*")), None):
                yield Finding("stale-pattern", file.path, number, f"matches your stale pattern '{pattern}'")
                break


def stale_code(survey: Survey) -> Iterator[Finding]:
    checkout = Checkout(survey.store.settings)
    for page in survey.living:
        if page.type in KINDS and (found := code_state(checkout, page.props).staleness):
            advice = "update, forget or confirm the fact" if found.is_gone else "confirm the fact if it still holds"
            yield Finding("stale-code", page.path, 1, f"{found.message}; {advice}")


def derived(survey: Survey) -> Iterator[Finding]:
    for page in survey.current:
        if "sources_hash" not in page.props or not _has_outlived_its_sources(survey.store, page):
            continue
        if page.type == "skill":
            yield Finding("stale-skill", page.path, 1, "the facts behind it have changed; export it again")
        else:
            yield Finding("stale", page.path, 1, "the facts behind it have changed; rewrite or forget it")


def _has_outlived_its_sources(store: Store, page: Record) -> bool:
    made_from = [link.target for link in links.links_from(store.db, page.path) if link.relation == "derived_from"]
    if None in made_from or store.current().rests_on_the_past(page):
        return True
    return sources_hash(store, filter(None, made_from)) != page.text("sources_hash")
