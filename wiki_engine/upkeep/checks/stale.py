"""Which pages have gone stale. Lint, drift and review all ask here."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from ...base import dates
from ...code.checkout import Checkout
from ...code.stale import Staleness, branch_apart, code_state
from ...facts.edits import sources_hash
from ...index.queries import links
from ...index.queries.records import Record
from ...pages.kinds import KINDS
from ...recall import priors
from ...store.store import Store
from .survey import Finding, Survey, is_living

OLD_DAYS = 365


def expired(store: Store, current: Iterable[Record]) -> list[tuple[Record, str]]:
    """The pages that are overdue for confirmation, each with the day of its last."""
    now = store.now
    overdue = (page for page in current if priors.is_expired(page, now) and is_living(page))
    return [(page, dates.day(priors.confirmed(page))) for page in overdue]


def with_stale_code(store: Store, current: Iterable[Record]) -> list[tuple[Record, Staleness]]:
    """The facts whose code has changed, first those whose code is gone."""
    checkout = Checkout(store.settings)
    facts = (page for page in current if page.type in KINDS and is_living(page))
    stale = [(page, found) for page in facts if (found := code_state(checkout, page.props).staleness)]
    stale = [(page, found) for page, found in stale if not branch_apart(store, page)]
    return sorted(stale, key=lambda entry: not entry[1].is_gone)


def staleness(survey: Survey) -> Iterator[Finding]:
    now = survey.store.now
    overdue = {page.path: day for page, day in expired(survey.store, survey.living)}
    for page in survey.living:
        since = max(page.modified, dates.seconds(page.text("confirmed")) or 0)
        # A fact has its expiry instead, a topic page follows its facts, and a static page stays true however old.
        is_static = page.text("expiry").lower() == "static" or page.flag("pinned")
        can_age = page.type not in (*KINDS, "topic") and not is_static
        if day := overdue.get(page.path):
            yield Finding("stale", page.path, 1, f"expired: last confirmed on {day}; confirm or update it")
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
    for page, found in with_stale_code(survey.store, survey.living):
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
