"""The operations that read the checks: lint and drift."""

from collections import Counter
from typing import Literal

from ..pages import caller
from ..pages.fields import Limit
from ..pages.frontmatter import as_list
from ..store.store import Reply, Store
from .checks import SEVERITIES, Finding, Survey, findings

# How far one page has drifted, at worst 1.
DRIFT = {"contradiction": 1.0, "stale-pattern": 0.8, "stale": 0.6, "stale-skill": 0.6, "old": 0.3}
# What `--fix` does changes no belief; settling beliefs is for `maintain` and `review`.
FIXED_BY_LINT = ("broken-link", "secret", "stale-list")
AGENT_FINDINGS = 50


def lint(
    store: Store,
    *,
    fix: bool = False,
    ignore: list[str] | str | None = None,
    fail_on: Literal["error", "warning", "info"] = "error",
) -> Reply:
    """Check the wiki for broken links, bad frontmatter, secrets, and stale or contradicting pages.

    Args:
        fix: Apply the safe fixes.
        ignore: Checks or folders to skip.
        fail_on: The mildest severity that counts as failing.
    """
    ignored = [*store.settings.lint_ignore, *as_list(ignore)]
    folders = tuple(f"{name.strip('/')}/" for name in ignored if name not in SEVERITIES)
    for folder in folders:
        if not (store.folder / folder).exists():
            caller.notify(f"'{folder[:-1]}' is neither a folder nor a check. The checks are: {', '.join(SEVERITIES)}.")

    def find(checks: set[str]) -> list[Finding]:
        found = findings(Survey(store), checks - set(ignored))
        return [finding for finding in found if not f"{finding.path}/".startswith(folders)]

    fixed: list[Finding] = []
    if fix:
        with store.change("") as change:
            for finding in find(set(FIXED_BY_LINT)):
                if finding.fix and change.attempt(finding.fix):
                    fixed.append(finding)
            change.reason = f"Lint: fix {len(fixed)} findings"
    order = ("error", "warning", "info")
    found = sorted(find(set(SEVERITIES)), key=lambda finding: (finding.path, finding.line))
    counts: Counter[str] = Counter(SEVERITIES[finding.check] for finding in found)
    if caller.current.get().is_agent and len(found) > AGENT_FINDINGS:
        found = sorted(found, key=lambda finding: order.index(SEVERITIES[finding.check]))[:AGENT_FINDINGS]
        caller.notify(f"Only the {AGENT_FINDINGS} most severe findings are shown.")
    return {
        "findings": [_shown(finding) for finding in found],
        "counts": dict(counts),
        "fixed": len(fixed),
        "failed": any(counts[severity] for severity in order[: order.index(fail_on) + 1]),
    }


def _shown(finding: Finding) -> Reply:
    reply = {"check": finding.check, "severity": SEVERITIES[finding.check], "path": finding.path, "line": finding.line}
    return (
        reply
        | {"message": finding.message}
        | ({"fixable": True} if finding.fix and finding.check in FIXED_BY_LINT else {})
    )


def drift(store: Store, *, limit: Limit = 20) -> Reply:
    """Score from 0 to 10 how far the wiki has drifted from the present, with the reasons.

    It is the mean over current pages, so it reads the same at any size. Historical pages are exempt.

    Args:
        limit: Most reasons.
    """
    survey = Survey(store)
    living = {page.path for page in survey.living}
    found = sorted((f for f in findings(survey, DRIFT) if f.path in living), key=lambda finding: DRIFT[finding.check])
    worst = {finding.path: DRIFT[finding.check] for finding in found}
    return {
        "score": round(10 * sum(worst.values()) / max(len(living), 1), 1),
        "pages": len(living),
        "counts": dict(Counter(finding.check for finding in found)),
        "reasons": [_shown(finding) for finding in found[::-1][:limit]],
    }
