"""Checks yield findings, each with an optional change. Lint, drift and maintenance all read this table."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from . import contents, copies, linking, sources, stale, tidying
from .survey import Finding, Survey

Severity = Literal["error", "warning", "info"]
REMEMBERED_SECONDS = 3600  # pages also go stale by the passing of time


class Check(NamedTuple):
    find: Callable[[Survey], Iterator[Finding]]
    reports: dict[str, Severity]  # the names of its findings that lint shows
    tidies: tuple[str, ...] = ()  # the names of its findings whose fixes maintenance applies
    looks_outside: bool = False  # at files that the index does not follow, so its findings cannot be remembered


CHECKS = [
    Check(linking.broken_links, {"broken-link": "error"}, looks_outside=True),
    Check(linking.doubtful_links, {"broken-anchor": "warning", "ambiguous-link": "warning"}),
    Check(contents.frontmatter, {"bad-frontmatter": "error", "unreadable": "error", "bad-property": "warning"}),
    Check(contents.texts, {"secret": "error", "merge-marker": "error", "empty": "warning"}),
    Check(contents.same_texts, {"duplicate": "warning"}),
    Check(copies.disputes, {"duplicate": "warning", "contradiction": "warning"}, ("duplicate", "contradiction")),
    Check(stale.staleness, {"stale": "warning", "stale-pattern": "warning", "old": "info"}),
    Check(stale.stale_code, {"stale-code": "warning"}, looks_outside=True),
    Check(sources.changed_sources, {"source-changed": "warning"}, looks_outside=True),
    Check(sources.uncited_sources, {"uncited-source": "info"}),
    Check(stale.derived, {"stale-skill": "warning", "stale": "warning"}),
    Check(copies.conflict_copies, {"conflict-copy": "warning"}, looks_outside=True),
    Check(copies.attachments_in_conflict, {"conflict-copy": "warning"}),
    Check(copies.twins, {"twin": "info"}),
    Check(linking.orphans, {"orphan": "info"}),
    Check(contents.generated_lists, {"stale-list": "info"}),
    Check(tidying.merged_branches, {}, ("merge",)),
    Check(tidying.wrong_types, {}, ("retype",)),
    Check(tidying.repeated_preferences, {}, ("distil",)),
    Check(tidying.unused, {}, ("archive",)),
    Check(tidying.consolidations, {}, ("consolidate",)),
]
SEVERITIES = {name: severity for check in CHECKS for name, severity in check.reports.items()}


def findings(survey: Survey, wanted: Iterable[str]) -> list[Finding]:
    """What lint and drift report under these names."""
    wanted = set(wanted)
    checks = [check for check in CHECKS if wanted & check.reports.keys()]
    found = [finding for check in checks for finding in _remembered(check, survey) if finding.check in wanted]
    return sorted(filter(survey.asks_for, found), key=lambda finding: (finding.path, finding.line))


def _remembered(check: Check, survey: Survey) -> list[Finding]:
    """A check runs again only when a page has changed, or some time has passed."""
    if check.looks_outside:
        return list(check.find(survey))
    known: dict[object, tuple[float, list[Finding]]] = survey.store.db.memo("findings", dict)
    now, key = survey.store.now, (check.find, survey.within)
    if key not in known or not 0 <= now - known[key][0] < REMEMBERED_SECONDS:
        known[key] = (now, list(check.find(survey)))
    return known[key][1]


def chores(survey: Survey) -> list[Finding]:
    """What maintenance could put right."""
    checks = [check for check in CHECKS if check.tidies]
    return [found for check in checks for found in check.find(survey) if found.fix and found.check in check.tidies]
