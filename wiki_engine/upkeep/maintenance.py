"""Upkeep: apply the safe changes as one commit. It never deletes, and leaves a person's pages alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from ..beliefs.infer import infer_type
from ..editing import lists
from ..index.database import IN, listed
from ..index.records import Record
from ..index.vectors import unit_rows
from ..pages import caller, dates
from ..pages.entities import entities
from ..pages.frontmatter import new_header
from ..pages.kinds import KINDS
from ..pages.links import wikilink
from ..recall import standing
from ..store.change import Change
from ..store.history import GitError
from ..store.store import Reply, Store
from ..store.usage import Use
from .checks import Finding, Survey, findings

EVERY_SECONDS = 300
UNUSED_DAYS = 90
CLUSTER, CLUSTER_COSINE = 3, 0.5


def maintain(store: Store, *, dry_run: bool = False) -> Reply:
    """Merge duplicates, settle clear conflicts, group minor facts, correct types and archive the long unused.

    It is one commit, which `undo` takes back. It never deletes, and never rewrites a page that a person wrote.

    Args:
        dry_run: Only say what would be done.
    """
    with store.change("") as change:
        survey = Survey(store)
        found = [*findings(survey, ("duplicate", "contradiction")), *(f for task in _TASKS for f in task(survey))]
        found = [finding for finding in found if finding.fix]
        own = survey.own if found else set()
        # What a person took back stays taken back.
        refused = _undone(store) if found else set()
        barred = (survey.pages.keys() - own) | refused
        done = [finding for finding in found if not {finding.path, finding.other} & barred]
        for finding in done:
            if finding.fix:
                finding.fix(change)
        for path in lists.existing(store):
            lists.refresh(store, change, path)
        actions = [{"action": f.check, "path": f.path, "message": f.message} for f in done]
        actions += [
            {"action": "list", "path": path, "message": "its generated list is made again"}
            for path in lists.existing(store)
            if change.page(path).hash != change.before[path]
        ]
        change.reason = "Maintain: " + ", ".join(dict.fromkeys(action["action"] for action in actions))
        if dry_run:
            change.files.clear()
    if not dry_run:
        _compact(store)
    return {"actions": actions, "dry_run": dry_run, "version": change.version}


def when_due(store: Store) -> None:
    """What a long-lived process runs on its timer. With nothing changed, once a day is enough."""
    store.catch_up()
    if store.usage.note("maintained") != f"{store.db.get('generation')} {dates.day(store.now)}":
        maintain(store)
        store.usage.set_note("maintained", f"{store.db.get('generation')} {dates.day(store.now)}")


def _undone(store: Store) -> set[str]:
    return {path for v in store.history.versions(None, 1000, only=("--grep=^Undo: Maintain",)) for path in v["paths"]}


def _wrong_types(survey: Survey) -> Iterator[Finding]:
    for path, text in survey.statements.items():
        page = survey.pages[path]
        if page.flag("inferred") and (kind := infer_type(text)) not in (page.type, "fact", "rule"):
            yield Finding(
                "retype", path, 1, f"reads as a {kind}, not a {page.type}", partial(Change.set, path=path, type=kind)
            )


def _repeated_preferences(survey: Survey) -> Iterator[Finding]:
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
                partial(Change.set, path=path, type="rule", inferred=None),
            )


def _unused(survey: Survey) -> Iterator[Finding]:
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
            yield Finding("archive", page.path, 1, message, partial(Change.set, path=page.path, archived=True))


def clusters(survey: Survey) -> Iterator[tuple[str, list[Record]]]:
    """Minor facts that name the same thing and are close in meaning."""
    db, groups, taken = survey.store.db, defaultdict(list), set[str]()
    grouped = set(db.column("select target from links where relation = 'derived_from' and relation != 'link'"))
    for path, text in survey.statements.items():
        page = survey.pages[path]
        is_settled = path not in standing.contested(db) and path not in grouped and page.trust != "external"
        if standing.importance(page) <= 0.5 and is_settled and "by" in page.props and not page.flag("pinned"):
            for name in entities(text, loosely=True)[:1]:
                groups[name, page.project].append(page)
    for (name, _), members in groups.items():
        members = [page for page in members if page.path not in taken][:30]
        if len(members) >= CLUSTER and (width := db.get("width")):
            sql = f"select page, vector from passages join vectors using (id) where page {IN}"
            blobs = dict(db.rows(sql, listed(page.id for page in members)))
            vectors = unit_rows([blobs.get(page.id) for page in members], width)
            closeness = ((vectors @ vectors.T).sum(axis=1) - 1) / (len(members) - 1)
            members = [page for page, cosine in zip(members, closeness, strict=True) if cosine >= CLUSTER_COSINE]
        if len(members) >= CLUSTER:
            taken.update(page.path for page in members)
            yield name, members


def _consolidations(survey: Survey) -> Iterator[Finding]:
    def consolidate(name: str, members: list[Record], change: Change) -> None:
        # Embeds, not copies: each fact stays the one place where it is said, and can still be superseded.
        links = [wikilink(page.path) for page in members]
        header = {"type": "insight", "created": dates.stamp(survey.store.clock()), "source": "consolidation",
                  "by": caller.current.get().name, "derived_from": links}  # fmt: skip
        body = "\n".join(f"!{link}" for link in links)
        change.write(change.free_path("insights", f"about {name}"), f"{new_header(header)}# About {name}\n\n{body}\n")

    for name, members in clusters(survey):
        message = f"is grouped with {len(members) - 1} more facts about {name}"
        insight = Change(survey.store.folder, "").free_path("insights", f"about {name}")
        yield Finding("consolidate", members[0].path, 1, message, partial(consolidate, name, members), insight)


_TASKS: tuple[Callable[[Survey], Iterator[Finding]], ...] = (
    _wrong_types,
    _repeated_preferences,
    _unused,
    _consolidations,
)


def _compact(store: Store) -> None:
    """sqlite-vec frees only wholly empty chunks, so its table is made anew once a third of it is holes."""
    db = store.db
    with db.lock():
        if db.get("knn") and not db.knn_problem:
            room, used = db.rows("select (select total(size) from nearest_chunks), count(*) from vectors")[0]
            if room > 1.5 * used + 8192:
                with db.transaction("immediate"):
                    db.rows("insert or ignore into unembedded select id from vectors")
                    db.put("width", None)
        with db.transaction("immediate"):
            db.rows("insert into words (words, rank) values ('merge', 200)")
        if db.column("pragma freelist_count")[0] > db.column("pragma page_count")[0] / 3:
            db.rows("vacuum")
        with suppress(GitError):  # `status` reports a history that is not kept
            store.history.git("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
    store.embed()
