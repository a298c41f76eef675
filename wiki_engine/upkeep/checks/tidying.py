"""Checks that only maintenance reads. Each finding's fix tidies the wiki's own pages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from operator import methodcaller

from ...base import caller, dates
from ...facts.infer import infer_type
from ...facts.scope import leave_its_branch, merged
from ...index.database import Database
from ...index.queries import links, meta
from ...index.queries.records import Record
from ...index.state import Use
from ...index.vectors.storage import page_vectors
from ...pages.audience import is_private
from ...pages.entities import entities
from ...pages.frontmatter import new_header
from ...pages.kinds import KINDS
from ...pages.links import wikilink
from ...recall import priors
from ...store.change import Change
from .survey import Finding, Survey

UNUSED_DAYS = 90
FADED, WORTH_KEEPING = 0.2, 0.8  # a fact below this vitality is archived, unless it has this importance
REPEATS_FOR_A_RULE = 2
MINOR = 0.5  # the importance up to which facts are grouped
SMALLEST_CLUSTER, LARGEST_CLUSTER, CLUSTER_COSINE = 3, 30, 0.5
_ABOUT_WORKING = re.compile(r"\b(prefers?|wants?|rather|answers?|replies)\b")


def _retype(path: str, change: Change, **properties: object) -> None:
    """A fact that was private by its type stays so."""
    change.set(path, **properties, **({"scope": "personal"} if is_private(change.page(path)) else {}))


def wrong_types(survey: Survey) -> Iterator[Finding]:
    for path, text in survey.statements.items():
        page = survey.pages[path]
        if page.flag("inferred") and (kind := infer_type(text)) not in (page.type, "fact", "rule"):
            yield Finding("retype", path, 1, f"reads as a {kind}, not a {page.type}", partial(_retype, path, type=kind))


def repeated_preferences(survey: Survey) -> Iterator[Finding]:
    """A preference about how to work, said three times, is a rule. It stays one page, so it can still be superseded."""
    for path, text in survey.statements.items():
        page = survey.pages[path]
        is_repeated = page.text("repeats").isdecimal() and int(page.text("repeats")) >= REPEATS_FOR_A_RULE
        if page.type == "preference" and is_repeated and page.trust != "external" and _ABOUT_WORKING.search(text):
            fix = partial(_retype, path, type="rule", inferred=None)
            yield Finding("distil", path, 1, "was said three times, so it becomes a rule", fix)


def unused(survey: Survey) -> Iterator[Finding]:
    now = survey.store.now
    candidates = [page for page in survey.current if not page.flag("archived") and not page.flag("pinned")]
    uses = survey.store.usage.of(page.path for page in candidates)
    for page in candidates:
        use = uses.get(page.path, Use())
        is_idle = now - max(priors.confirmed(page), use.last) > UNUSED_DAYS * dates.DAY
        if is_idle and (page.type == "session" or _has_faded(page, use, now)):
            message = f"unused for over {UNUSED_DAYS} days; it stays searchable"
            yield Finding("archive", page.path, 1, message, methodcaller("set", page.path, archived=True))


def _has_faded(page: Record, use: Use, now: float) -> bool:
    is_expendable = page.type in KINDS and priors.importance(page) < WORTH_KEEPING
    return is_expendable and priors.vitality(page, use, now) < FADED


def _clusters(survey: Survey) -> Iterator[tuple[str, list[Record]]]:
    """Minor facts that name the same thing first, and are close in meaning."""
    db, groups = survey.store.db, defaultdict(list)
    taken = links.disputed(db) | {link.target for link in links.typed_links(db, "derived_from")}
    for path, text in survey.statements.items():
        page = survey.pages[path]
        is_minor = priors.importance(page) <= MINOR and not page.flag("pinned")
        if is_minor and path not in taken and page.trust != "external" and "by" in page.props:
            for name in entities(text, loosely=True)[:1]:
                groups[name, page.project].append(page)
    for (name, _), members in groups.items():
        close = _close_in_meaning(db, members[:LARGEST_CLUSTER])
        if len(close) >= SMALLEST_CLUSTER:
            yield name, close


def _close_in_meaning(db: Database, pages: list[Record]) -> list[Record]:
    if len(pages) < SMALLEST_CLUSTER or not meta.vector_width(db):
        return pages
    vectors = page_vectors(db, [page.id for page in pages])
    with_the_others = ((vectors @ vectors.T).sum(axis=1) - 1) / (len(pages) - 1)
    return [page for page, cosine in zip(pages, with_the_others, strict=True) if cosine >= CLUSTER_COSINE]


def consolidations(survey: Survey) -> Iterator[Finding]:
    def consolidate(name: str, members: list[Record], change: Change) -> None:
        # Embeds, not copies: each fact stays the one place where it is said, and can still be superseded.
        facts = [wikilink(page.path) for page in members]
        header = {
            "type": "insight",
            "created": dates.stamp(survey.store.clock()),
            "source": "consolidation",
            "by": caller.current.get().name,
            "derived_from": facts,
        }
        body = "\n".join(f"!{fact}" for fact in facts)
        change.write(change.free_path("insights", f"about {name}"), f"{new_header(header)}# About {name}\n\n{body}\n")

    for name, members in _clusters(survey):
        message = f"is grouped with {len(members) - 1} more facts about {name}"
        insight = survey.store.draft().free_path("insights", f"about {name}")
        yield Finding("consolidate", members[0].path, 1, message, partial(consolidate, name, members), insight)


def merged_branches(survey: Survey) -> Iterator[Finding]:
    for page in merged(survey.store):
        message = f"its branch {page.text('branch')} was merged, so it holds on all"
        yield Finding("merge", page.path, 1, message, partial(leave_its_branch, survey.store, page.path))
