"""Checks yield findings, each with an optional change. Lint, drift, maintenance and review all read this table."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from . import beliefs, contents, linking, tidying
from .survey import Finding, Survey

Severity = Literal["error", "warning", "info"]


class Check(NamedTuple):
    find: Callable[[Survey], Iterator[Finding]]
    reports: dict[str, Severity]  # the names of its findings that lint shows
    tidies: tuple[str, ...] = ()  # the names of its findings whose fixes maintenance applies


CHECKS = [
    Check(linking.links_astray, {"broken-link": "error", "broken-anchor": "warning", "ambiguous-link": "warning"}),
    Check(contents.frontmatter, {"bad-frontmatter": "error", "unreadable": "error", "bad-property": "warning"}),
    Check(contents.texts, {"secret": "error", "merge-marker": "error", "empty": "warning", "duplicate": "warning"}),
    Check(beliefs.disputes, {"duplicate": "warning", "contradiction": "warning"}, ("duplicate", "contradiction")),
    Check(beliefs.staleness, {"stale": "warning", "stale-pattern": "warning", "old": "info"}),
    Check(beliefs.derived, {"stale-skill": "warning", "stale": "warning"}),
    Check(linking.orphans, {"orphan": "info"}),
    Check(contents.generated_lists, {"stale-list": "info"}),
    Check(tidying.wrong_types, {}, ("retype",)),
    Check(tidying.repeated_preferences, {}, ("distil",)),
    Check(tidying.unused, {}, ("archive",)),
    Check(tidying.consolidations, {}, ("consolidate",)),
]
SEVERITIES = {name: severity for check in CHECKS for name, severity in check.reports.items()}


def findings(survey: Survey, wanted: Iterable[str]) -> list[Finding]:
    """What lint, drift and review report under these names."""
    wanted = set(wanted)
    found = []
    for check in CHECKS:
        if wanted & check.reports.keys():
            found += [finding for finding in check.find(survey) if finding.check in wanted]
    return found


def chores(survey: Survey) -> list[Finding]:
    """What maintenance could put right."""
    found = []
    for check in CHECKS:
        if check.tidies:
            found += [finding for finding in check.find(survey) if finding.fix and finding.check in check.tidies]
    return found
