"""What a one-shot command pays to learn that nothing has changed on disk."""

import statistics
import time
from pathlib import Path

from wiki_engine import Wiki

from .scratch import wiki_of

RUNS = 15
YEAR = {"facts": 300, "sessions": 30}
# About as many patterns as a project's .gitignore has when it comes from a template.
PATTERNS = [*(f"*.suffix{number}" for number in range(75)), *(f"folder{number}/" for number in range(75))]


def measure(data: Path) -> dict[str, dict[str, float]]:
    """Milliseconds to open a wiki and list one page."""
    rows = {}
    for years in (1, 10):
        pages = {f"{kind}/{n}.md": f"Page {n} of {kind}." for kind, count in YEAR.items() for n in range(count * years)}
        row = {}
        for name, rules in (("no patterns", {}), (f"{len(PATTERNS)} patterns", {".gitignore": "\n".join(PATTERNS)})):
            with wiki_of(pages | rules, model="none") as wiki:
                row[name] = statistics.median(_milliseconds(wiki.settings.root) for _ in range(RUNS))
        rows[f"{len(pages):,} pages"] = row
    return rows


def _milliseconds(root: Path) -> float:
    started = time.perf_counter()
    with Wiki(root) as wiki:
        wiki.list(limit=1)
    return (time.perf_counter() - started) * 1000
