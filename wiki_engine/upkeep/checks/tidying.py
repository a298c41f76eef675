"""Checks that only maintenance reads. Each finding's fix tidies the wiki's own pages."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from ...beliefs.infer import infer_type
from ...index import links
from ...index.passages import stored_vectors
from ...index.records import Record
from ...index.state import Use
from ...index.vectors import unit_rows
from ...pages import caller, dates
from ...pages.entities import entities
from ...pages.frontmatter import new_header
from ...pages.kinds import KINDS
from ...pages.links import wikilink
from ...recall import standing
from ...store.change import Change
from .survey import Finding, Survey

UNUSED_DAYS = 90
CLUSTER, CLUSTER_COSINE = 3, 0.5


def _setting(path: str, **properties: object) -> Callable[[Change], object]:
    return lambda change: change.set(path, **properties)


def wrong_types(survey: Survey) -> Iterator[Finding]:
    for path, text in survey.statements.items():
        page = survey.pages[path]
        if page.flag("inferred") and (kind := infer_type(text)) not in (page.type, "fact", "rule"):
            yield Finding("retype", path, 1, f"reads as a {kind}, not a {page.type}", _setting(path, type=kind))


def repeated_preferences(survey: Survey) -> Iterator[Finding]:
    """A preference about how to work, said three times, is a rule. It stays one page, so it can still be superseded."""
    for path, text in survey.statements.items():
        page = survey.pages[path]
        is_repeated = page.type == "preference" and page.text("repeats").isdecimal() and int(page.text("repeats")) >= 2
        if (
            is_repeated
            and page.trust != "external"
            and re.search(r"\b(prefers?|wants?|rather|answers?|replies)\b", text)
        ):
            yield Finding(
                "distil",
                path,
                1,
                "was said three times, so it becomes a rule",
                _setting(path, type="rule", inferred=None),
            )


def unused(survey: Survey) -> Iterator[Finding]:
    now = survey.store.now
    candidates = [page for page in survey.current if not page.flag("archived") and not page.flag("pinned")]
    uses = survey.store.usage.of(page.path for page in candidates)
    for page in candidates:
        use = uses.get(page.path, Use())
        has_faded = page.type in KINDS and standing.importance(page) < 0.8 and standing.vitality(page, use, now) < 0.2
        if (has_faded or page.type == "session") and now - max(
            standing.confirmed(page), use.last
        ) > UNUSED_DAYS * dates.DAY:
            message = f"unused for over {UNUSED_DAYS} days; it stays searchable"
            yield Finding("archive", page.path, 1, message, _setting(page.path, archived=True))


def clusters(survey: Survey) -> Iterator[tuple[str, list[Record]]]:
    """Minor facts that name the same thing and are close in meaning."""
    db, groups, taken = survey.store.db, defaultdict(list), set[str]()
    grouped = {link.target for link in links.typed_links(db, "derived_from")}
    for path, text in survey.statements.items():
        page = survey.pages[path]
        is_settled = path not in links.disputed(db) and path not in grouped and page.trust != "external"
        if standing.importance(page) <= 0.5 and is_settled and "by" in page.props and not page.flag("pinned"):
            for name in entities(text, loosely=True)[:1]:
                groups[name, page.project].append(page)
    for (name, _), members in groups.items():
        members = [page for page in members if page.path not in taken][:30]
        if len(members) >= CLUSTER and (width := db.get("width")):
            vectors = unit_rows([next(iter(stored_vectors(db, page.id, 1)), None) for page in members], width)
            closeness = ((vectors @ vectors.T).sum(axis=1) - 1) / (len(members) - 1)
            members = [page for page, cosine in zip(members, closeness, strict=True) if cosine >= CLUSTER_COSINE]
        if len(members) >= CLUSTER:
            taken.update(page.path for page in members)
            yield name, members


def consolidations(survey: Survey) -> Iterator[Finding]:
    def consolidate(name: str, members: list[Record], change: Change) -> None:
        # Embeds, not copies: each fact stays the one place where it is said, and can still be superseded.
        links = [wikilink(page.path) for page in members]
        header = {"type": "insight", "created": dates.stamp(survey.store.clock()), "source": "consolidation",
                  "by": caller.current.get().name, "derived_from": links}  # fmt: skip
        body = "\n".join(f"!{link}" for link in links)
        change.write(change.free_path("insights", f"about {name}"), f"{new_header(header)}# About {name}\n\n{body}\n")

    for name, members in clusters(survey):
        message = f"is grouped with {len(members) - 1} more facts about {name}"
        insight = survey.store.draft().free_path("insights", f"about {name}")
        yield Finding("consolidate", members[0].path, 1, message, partial(consolidate, name, members), insight)
