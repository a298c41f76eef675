"""The operations that read the checks: lint and drift."""

import os
from collections import Counter, defaultdict
from itertools import count
from typing import Any, NotRequired

from ..base import caller, paths
from ..base.errors import InvalidError, WikiError
from ..base.fields import Limit, Offset
from ..base.phrases import counted
from ..base.replies import Reply, TypedDict
from ..graph.mentions import is_about_a_thing
from ..pages.frontmatter import as_names
from ..store.store import Store
from .checks.survey import Finding, Survey
from .checks.table import SEVERITIES, Severity, findings

# How far one page has drifted, at worst 1.
DRIFT = {"contradiction": 1.0, "stale-pattern": 0.8, "stale": 0.6, "stale-skill": 0.6, "stale-code": 0.6, "old": 0.3}
WORST_DRIFT = 10
# What `--fix` does changes no fact; settling facts is for `maintain` and `review`.
FIXED_BY_LINT = frozenset({"broken-link", "secret", "stale-list"})
AGENT_FINDINGS, OF_EACH_KIND = 50, 5
PLACES_SHOWN = 20
_RANK = {"error": 0, "warning": 1, "info": 2}
_THE_CHECKS = f"The checks are: {', '.join(SEVERITIES)}."


class Remedy(TypedDict):
    """An operation that puts a finding right, to be run with these fields."""

    label: str
    action: str
    fields: dict[str, Any]


class LinePlace(TypedDict):
    path: str
    line: int


class ShownFinding(TypedDict):
    check: str
    severity: Severity
    path: str
    line: int
    message: str
    title: NotRequired[str]
    other: NotRequired[str]
    places: NotRequired[list[LinePlace]]
    fixable: NotRequired[bool]
    action: NotRequired[Remedy]


class LintReply(Reply):
    kinds: dict[str, int]
    counts: dict[str, int]
    total: int
    findings: list[ShownFinding]
    fixed: int
    failed: bool
    fixes: NotRequired[list[ShownFinding]]
    pages: NotRequired[list[str]]
    dry_run: NotRequired[bool]
    version: NotRequired[str | None]


class DriftReply(Reply):
    score: float
    pages: int
    counts: dict[str, int]
    reasons: list[ShownFinding]


def lint(
    store: Store,
    path: str | None = None,
    *,
    fix: bool = False,
    dry_run: bool = False,
    ignore: list[str] | str | None = None,
    fail_on: Severity = "error",
    check: list[str] | str | None = None,
    limit: Limit | None = None,
    offset: Offset = 0,
) -> LintReply:
    """Check the wiki for broken links, bad frontmatter, secrets, and stale, twin or contradicting pages.

    Args:
        path: Only this page or folder.
        fix: Apply the safe fixes.
        dry_run: Only preview the fixes.
        ignore: Checks or folders to skip.
        fail_on: The mildest severity that counts as failing.
        check: Only findings of these checks.
        limit: Most findings, a few of each kind first.
        offset: Skip this many.
    """
    ignored, asked = [*store.settings.lint_ignore, *as_names(ignore)], as_names(check) or list(SEVERITIES)
    if unknown := [name for name in asked if name not in SEVERITIES]:
        raise InvalidError(f"There is no check '{unknown[0]}'. {_THE_CHECKS}")
    skipped = tuple(f"{name.strip('/')}/" for name in ignored if name not in SEVERITIES)
    for folder in skipped:
        if not (store.folder / folder).exists():
            caller.notify(f"'{folder[:-1]}' is neither a folder nor a check. {_THE_CHECKS}")
    checks, within = SEVERITIES.keys() - ignored, _within(store, path or "")
    reply = LintReply(kinds={}, counts={}, total=0, findings=[], fixed=0, failed=False)
    if fix or dry_run:
        _fix(Survey(store, within, skipped), checks & FIXED_BY_LINT.intersection(asked), dry_run, reply)
    survey = Survey(store, within, skipped)
    everything = _joined(survey, _without_repeats(findings(survey, checks)))
    found = [finding for finding in everything if finding["check"] in asked]
    kinds = Counter(finding["check"] for finding in everything)
    reply["kinds"] = dict(sorted(kinds.most_common(), key=lambda kind: _RANK[SEVERITIES[kind[0]]]))
    reply["counts"] = dict(Counter(finding["severity"] for finding in found))
    reply["total"] = len(found)
    reply["failed"] = any(_RANK[finding["severity"]] <= _RANK[fail_on] for finding in found)
    reply["findings"] = _paged(found, limit, offset)
    return reply


def _within(store: Store, name: str) -> str:
    """A folder wins over a page of its name, which a leading `/` asks for."""
    if not name.strip("./ "):
        return ""
    is_folder = not name.startswith("/") and os.path.isdir(store.folder / name.strip().replace("\\", "/"))
    return f"{paths.inner_path(name) if is_folder else store.locate(name)}/"


def _fix(survey: Survey, checks: set[str], dry_run: bool, reply: LintReply) -> None:
    """Make the fixes in one commit, and note them in the reply. A page that cannot be fixed stops no other."""
    fixes = []
    with survey.store.change("") as change:
        for finding in findings(survey, checks):
            try:
                if finding.fix and change.attempt(finding.fix):
                    fixes.append(_shown(survey, finding))
            except WikiError as error:
                caller.notify(f"{finding.path} was not fixed: {error}")
        change.reason = f"Lint: fix {counted(len(fixes), 'finding')}"
        reply["pages"] = sorted(change.changed_files())
        if dry_run:
            change.discard()
    reply["fixed"] = 0 if dry_run else len(fixes)
    reply["fixes"] = fixes[:AGENT_FINDINGS] if caller.current.get().is_agent else fixes
    reply["dry_run"], reply["version"] = dry_run, change.version


def _without_repeats(found: list[Finding]) -> list[Finding]:
    """Two pages with the very same text need not be called twins as well."""
    copies = {path for finding in found if finding.check == "duplicate" for path in (finding.path, finding.other)}
    return [finding for finding in found if finding.check != "twin" or not {finding.path, finding.other} <= copies]


def _joined(survey: Survey, found: list[Finding]) -> list[ShownFinding]:
    """A file that is wanted from many places is one finding, at the first of them."""
    groups = defaultdict(list)
    for number, finding in enumerate(found):
        groups[finding.wanted or number].append(finding)
    joined = [_shown(survey, group[0]) for group in groups.values()]
    for shown, group in zip(joined, groups.values(), strict=True):
        if len(group) > 1:
            shown["message"] += f" (wanted in {len(group)} places)"
            shown["places"] = [{"path": other.path, "line": other.line} for other in group[:PLACES_SHOWN]]
    return joined


def _paged(found: list[ShownFinding], limit: int | None, offset: int) -> list[ShownFinding]:
    if limit is None and caller.current.get().is_agent and len(found) > offset + AGENT_FINDINGS:
        limit = AGENT_FINDINGS
        caller.notify(f"Only the {AGENT_FINDINGS} most useful findings are shown.")
    if limit is None and not offset:
        return found
    # A few of every kind by severity, and then the next few, so that one common kind hides no other.
    ordered = sorted(found, key=lambda finding: (_RANK[finding["severity"]], -len(finding.get("places", ()))))
    turns = {check: count() for check in SEVERITIES}
    return sorted(ordered, key=lambda finding: next(turns[finding["check"]]) // OF_EACH_KIND)[offset:][:limit]


def _shown(survey: Survey, finding: Finding) -> ShownFinding:
    check, path, line, message = finding[:4]
    severity = "warning" if finding.is_mild else SEVERITIES[check]
    shown = ShownFinding(check=check, severity=severity, path=path, line=line, message=message)
    if page := survey.pages.get(path):
        shown["title"] = page.title
    if finding.other:
        shown["other"] = finding.other
    if finding.fix and check in FIXED_BY_LINT:
        shown["fixable"] = True
        shown["action"] = {"label": "Fix", "action": "lint", "fields": {"path": path, "check": check, "fix": True}}
    elif check in ("twin", "duplicate") and page and is_about_a_thing(page):
        fields = {"path": path, "to": finding.other, "merge": True}
        shown["action"] = {"label": f"Merge into {finding.other}", "action": "move", "fields": fields}
    return shown


def drift(store: Store, *, limit: Limit = 20) -> DriftReply:
    """Score from 0 to 10 how far the wiki has drifted from the present, with the reasons.

    It is the mean over current pages, so it reads the same at any size. Historical pages are exempt.

    Args:
        limit: Most reasons.
    """
    survey = Survey(store)
    living = {page.path for page in survey.living}
    found = [finding for finding in findings(survey, DRIFT) if finding.path in living]
    found.sort(key=lambda finding: DRIFT[finding.check])
    worst = {finding.path: DRIFT[finding.check] for finding in found}
    return {
        "score": round(WORST_DRIFT * sum(worst.values()) / max(len(living), 1), 1),
        "pages": len(living),
        "counts": dict(Counter(finding.check for finding in found)),
        "reasons": [_shown(survey, finding) for finding in found[::-1][:limit]],
    }
