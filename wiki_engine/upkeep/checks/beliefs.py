"""Checks on what is believed: what disagrees, and what has gone stale."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial

from ...beliefs.disagreements import disagreements
from ...beliefs.edits import linked, retire, sources_hash
from ...index import links
from ...pages import dates
from ...pages.frontmatter import as_list
from ...pages.kinds import KINDS
from ...recall import standing
from ...store.change import Change
from ...store.store import Store
from .survey import Finding, Survey

OLD_DAYS = 365


def disputes(survey: Survey) -> Iterator[Finding]:
    for found in disagreements(survey.store, survey.current):
        winner, loser, reason = found.verdict
        if found.relation == "conflicts":
            yield Finding("contradiction", loser, 1, f"conflicts with {winner} ({reason})", other=winner)
            continue
        fix = partial(_supersede, survey.store, winner, loser, found.relation == "same", reason)
        if found.relation == "same":
            yield Finding("duplicate", loser, 1, f"says the same as {winner}", fix, winner)
        else:
            yield Finding("contradiction", loser, 1, f"is contradicted by {winner} ({reason})", fix, winner)
    for path in survey.pages:
        if (copy := re.fullmatch(r"(.*) \(conflict \w+\)\.md", path)) and "conflict_of" not in survey.pages[path].props:
            yield Finding(
                "contradiction", path, 1, f"was saved at the same moment as {copy[1]}.md; merge them and delete this"
            )


def _supersede(store: Store, winner: str, loser: str, are_same: bool, reason: str, change: Change) -> None:
    kept, dropped = change.page(winner), change.page(loser)
    if kept.state == dropped.state == "canonical":
        sources = [*as_list(kept.props.get("corroborated_by")), *([dropped.prop("source")] if are_same else [])]
        agreeing = [source for source in dict.fromkeys(sources) if source not in ("", kept.prop("source"))]
        change.set(winner, supersedes=linked(kept, "supersedes", loser), corroborated_by=agreeing or None)
        retire(change, loser, dates.stamp(store.clock()), "a duplicate" if are_same else reason)


def staleness(survey: Survey) -> Iterator[Finding]:
    now, patterns = survey.store.now, survey.store.settings.stale_patterns
    for page in survey.living:
        since = max(page.modified, dates.seconds(page.text("confirmed")) or 0)
        # A fact has its expiry instead, and a static page stays true however old.
        can_age = page.type not in KINDS and page.text("expiry").lower() != "static" and not page.flag("pinned")
        if standing.is_expired(page, now):
            yield Finding(
                "stale",
                page.path,
                1,
                f"expired: last confirmed on {dates.day(standing.confirmed(page))}; confirm or update it",
            )
        elif can_age and now - since > OLD_DAYS * dates.DAY:
            yield Finding("old", page.path, 1, f"neither changed nor confirmed since {dates.day(since)}")
    # Patterns come with a cloned wiki, so they are words with `*`, which cannot run for ever as a regex can.
    for file in survey.texts(survey.living if patterns else ()):
        for number, line in enumerate(file.text.lower().split("\n"), 1):
            if pattern := next((pattern for pattern in patterns if fnmatchcase(line, f"*{pattern.lower()}*")), None):
                yield Finding("stale-pattern", file.path, number, f"matches your stale pattern '{pattern}'")
                break


def derived(survey: Survey) -> Iterator[Finding]:
    store = survey.store
    for page in (page for page in survey.current if "sources_hash" in page.props):
        sources = [
            link.target or "" for link in links.links_from(store.db, page.path) if link.relation == "derived_from"
        ]
        if (
            "" in sources
            or sources_hash(store, sources) != page.text("sources_hash")
            or store.current().rests_on_the_past(page)
        ):
            advice = "export it again" if page.type == "skill" else "rewrite or forget it"
            yield Finding(
                "stale-skill" if page.type == "skill" else "stale",
                page.path,
                1,
                f"the facts behind it have changed; {advice}",
            )
