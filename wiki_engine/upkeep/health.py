"""The operations that read the checks: lint and drift."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired

from ..base import caller, paths
from ..base.errors import InvalidError, NotFoundError, WikiError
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


class _Scope(NamedTuple):
    """What one run of lint looks at."""

    checks: frozenset[str]
    within: str  # a page's path or a folder's, with a final `/`; empty for the whole wiki
    skipped: tuple[str, ...]  # likewise

    def find(self, survey: Survey, checks: Iterable[str]) -> list[Finding]:
        found = []
        for finding in findings(survey, self.checks.intersection(checks)):
            is_within = survey.covers(finding.path) or survey.covers(finding.other)
            if is_within and not f"{finding.path}/".startswith(self.skipped):
                found.append(finding)
        return sorted(found, key=lambda finding: (finding.path, finding.line))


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
    scope, asked = _scope(store, path, as_names(ignore)), _checks_named(as_names(check))
    reply = LintReply(kinds={}, counts={}, total=0, findings=[], fixed=0, failed=False)
    if fix or dry_run:
        _fix(store, scope, asked & FIXED_BY_LINT, dry_run, reply)
    survey = Survey(store, scope.within)
    everything = _joined(survey, _without_repeats(scope.find(survey, SEVERITIES)))
    found = [finding for finding in everything if finding["check"] in asked]
    kinds = Counter(finding["check"] for finding in everything)
    reply["kinds"] = dict(sorted(kinds.most_common(), key=lambda kind: _RANK[SEVERITIES[kind[0]]]))
    reply["counts"] = dict(Counter(finding["severity"] for finding in found))
    reply["total"] = len(found)
    reply["failed"] = any(_RANK[finding["severity"]] <= _RANK[fail_on] for finding in found)
    reply["findings"] = _paged(found, limit, offset)
    return reply


def _scope(store: Store, path: str | None, ignore: list[str]) -> _Scope:
    ignored = [*store.settings.lint_ignore, *ignore]
    skipped = tuple(f"{name.strip('/')}/" for name in ignored if name not in SEVERITIES)
    for folder in skipped:
        if not (store.folder / folder).exists():
            caller.notify(f"'{folder[:-1]}' is neither a folder nor a check. The checks are: {', '.join(SEVERITIES)}.")
    within = f"{_page_or_folder(store, path)}/" if path and path.strip("./ ") else ""
    return _Scope(frozenset(SEVERITIES.keys() - ignored), within, skipped)


def _page_or_folder(store: Store, name: str) -> str:
    try:
        page = store.locate(name)
    except NotFoundError:
        if (store.folder / paths.inner_path(name)).is_dir():
            return paths.inner_path(name)
        raise
    is_folder_too = not name.startswith("/") and (store.folder / name).is_dir()
    return paths.inner_path(name) if is_folder_too else page


def _checks_named(names: list[str]) -> frozenset[str]:
    if unknown := [name for name in names if name not in SEVERITIES]:
        raise InvalidError(f"There is no check '{unknown[0]}'. The checks are: {', '.join(SEVERITIES)}.")
    return frozenset(names or SEVERITIES)


def _fix(store: Store, scope: _Scope, checks: frozenset[str], dry_run: bool, reply: LintReply) -> None:
    """Make the fixes in one commit, and note them in the reply. A page that cannot be fixed stops no other."""
    fixes = []
    with store.change("") as change:
        survey = Survey(store, scope.within)
        for finding in scope.find(survey, checks):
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
    wanting = defaultdict(list)
    for finding in found:
        if finding.wanted:
            wanting[finding.wanted].append(finding)
    joined = []
    for finding in found:
        group = wanting[finding.wanted] if finding.wanted else [finding]
        if finding is not group[0]:
            continue
        shown = _shown(survey, finding)
        if len(group) > 1:
            shown["message"] = f"{finding.message} (wanted in {len(group)} places)"
            shown["places"] = [{"path": other.path, "line": other.line} for other in group[:PLACES_SHOWN]]
        joined.append(shown)
    return joined


def _paged(found: list[ShownFinding], limit: int | None, offset: int) -> list[ShownFinding]:
    if limit is None and caller.current.get().is_agent and len(found) > offset + AGENT_FINDINGS:
        limit = AGENT_FINDINGS
        caller.notify(f"Only the {AGENT_FINDINGS} most useful findings are shown.")
    if limit is None and not offset:
        return found
    return _most_useful_first(found)[offset:][:limit]


def _most_useful_first(found: list[ShownFinding]) -> list[ShownFinding]:
    """A few of every kind by severity, and then the next few, so that one common kind hides no other."""
    ranks, seen = [], Counter[str]()
    ordered = sorted(found, key=lambda finding: (_RANK[finding["severity"]], -len(finding.get("places", ()))))
    for at, finding in enumerate(ordered):
        ranks.append((seen[finding["check"]] // OF_EACH_KIND, at))
        seen[finding["check"]] += 1
    return [ordered[at] for _, at in sorted(ranks)]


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
