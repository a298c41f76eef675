"""Checks yield findings, each with an optional change. Lint, drift, maintenance and review all read this table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from itertools import combinations
from typing import Literal, NamedTuple

from ..beliefs.compare import analyse, compare
from ..beliefs.edits import belief_hash, linked, retire
from ..editing import lists
from ..editing.moving import retarget
from ..graph.mentions import is_standing_page
from ..index.records import Record, first_passages, records
from ..pages import dates, paths
from ..pages.errors import InvalidError
from ..pages.frontmatter import as_list
from ..pages.kinds import EXPIRY_DAYS, KINDS
from ..pages.links import anchor_key, link_name, matches, shared_folders, wikilink
from ..pages.page import Page, content_hash
from ..recall import standing
from ..store.change import Change
from ..store.masking import find_secrets, mask_secrets
from ..store.store import Store

Severity = Literal["error", "warning", "info"]
OLD_DAYS = 365
SUGGESTIONS = 300  # searching for a near name is slow, so only this many names get one


class Finding(NamedTuple):
    check: str
    path: str
    line: int
    message: str
    fix: Callable[[Change], object] | None = None
    other: str = ""  # the second page, in a finding about two


@dataclass
class Survey:
    """What the checks share, each part read once."""

    store: Store

    @cached_property
    def pages(self) -> dict[str, Record]:
        return {page.path: page for page in records(self.store.db, "1 order by path")}

    @cached_property
    def current(self) -> list[Record]:
        db, now = self.store.db, self.store.now
        doubtful = standing.contested(db)
        plain = (
            page for page in self.pages.values() if page.state == "canonical" and (page.valid_until or now + 1) > now
        )
        return [
            page
            for page in plain
            if (page.path not in doubtful and "valid_from" not in page.props) or standing.is_current(db, page, now)
        ]

    @cached_property
    def living(self) -> list[Record]:
        """The current pages that claim to describe the present; the others are history, and cannot go stale."""
        return [
            page
            for page in self.current
            if page.type not in ("session", "event", "source", "diary")
            and not (page.flag("historical") or page.flag("archived") or is_standing_page(page.path))
        ]

    @cached_property
    def statements(self) -> dict[str, str]:
        facts = [page for page in self.current if page.type in KINDS and page.passages == 1]
        texts = first_passages(self.store.db, (page.id for page in facts))
        return {page.path: texts[page.id] for page in facts if texts[page.id]}

    @cached_property
    def own(self) -> set[str]:
        """The pages that the wiki made, and that no person has edited since."""
        log = self.store.history.versions(None, 10**6, only=("--author=^person <", "--min-parents=1"))
        edited = {path for version in log for path in version["paths"]}
        return {page.path for page in self.pages.values() if "by" in page.props and not page.problem} - edited

    def texts(self, pages: Iterable[Record]) -> Iterator[Page]:
        return (
            page
            for known in pages
            if known.terms and known.problem[2:8] != "larger" and (page := self.store.get(known.path))
        )


def _links(survey: Survey) -> Iterator[Finding]:
    db = survey.store.db
    names = dict(db.rows("select name, path from files order by length(path) desc"))
    aliases = dict(db.rows("select value, path from properties join pages on id = page where key = 'aliases'"))
    aliases |= {paths.key(page.title): page.path for page in survey.pages.values()}
    anchors = cache(
        lambda path: db.column("select anchors from page_terms join pages on id = page where path = ?", path)
    )
    near: dict[str, list[str]] = {}
    sql = "select * from links where target is null or rivals or anchor != '' order by source, line"
    for source, _, written, name, anchor, line, target, rivals in db.rows(sql):
        if {"origin", "session"} & survey.pages[source].props.keys():
            continue  # the links of an ingested text or a transcript belong to where it came from
        if written and target is None:
            if name not in near and len(near) < SUGGESTIONS and "." not in name[-5:]:
                near[name] = get_close_matches(name, [other for other in names if other[:1] == name[:1]], 1, 0.8)
            meant = aliases.get(name) or names.get(name) or next((names[other] for other in near.get(name, [])), None)
            hint = f"; did you mean {wikilink(meant) if paths.is_page(meant) else meant}?" if meant else ""
            # Only a link to a page's alias, or to the one file of that name in another folder, is beyond doubt.
            candidates = db.column("select path from files where name = ?", name) or db.column(
                "select path from pages where id in (select page from properties where key = 'aliases' and value = ?)",
                name,
            )
            fix = partial(_repoint, source, written, candidates[0]) if len(candidates) == 1 else None
            yield Finding("broken-link", source, line, f"[[{written}]] leads nowhere{hint}", fix)
        elif rivals and (choices := _equally_near(survey, source, name, written)):
            yield Finding(
                "ambiguous-link", source, line, f"[[{written}]] could be {' or '.join(choices[:4])}; add the folder"
            )
        if anchor and (target or not written) and (held := anchors(target or source)):
            known = held[0].split("\n")
            wanted = anchor.lower() if anchor[0] == "^" else anchor_key(anchor.rpartition("#")[2])
            if wanted and wanted not in known and anchor_key(anchor) not in known:
                close = get_close_matches(wanted, known, 1, 0.6)
                hint = f"; did you mean #{close[0]}?" if close else ""
                yield Finding("broken-anchor", source, line, f"{target or 'this page'} has no #{anchor}{hint}")


def _equally_near(survey: Survey, source: str, name: str, written: str) -> list[str]:
    """The files that a link could mean, unless one of them is nearer to it than the rest."""
    found = matches(written, source, survey.store.db.column("select path from files where name = ?", name))
    tied = [file for file in found if shared_folders(file, source) == shared_folders(found[0], source)]
    return tied if len(tied) > 1 else []


def _repoint(source: str, written: str, target: str, change: Change) -> None:
    page = change.page(source)
    if page.is_utf8:
        spelled = target if paths.is_page(written) or not paths.is_page(target) else target[:-3]
        keeps_words = link_name(written) != link_name(target)
        change.write(
            source, retarget(page, {link: spelled for link in page.links if link.target == written}, keeps_words)
        )


def _orphans(survey: Survey) -> Iterator[Finding]:
    reached = set(
        survey.store.db.column("select distinct target from links where source != target and relation != 'unrelated'")
    )
    for page in survey.current:
        # What the wiki wrote itself is found by recall and in the generated lists.
        if page.path not in reached and not is_standing_page(page.path) and "by" not in page.props:
            yield Finding("orphan", page.path, 1, "no page links here")


def _frontmatter(survey: Survey) -> Iterator[Finding]:
    for page in survey.pages.values():
        if page.problem:
            line, _, message = page.problem.partition(":")
            yield Finding(
                "bad-frontmatter" if "frontmatter" in message else "unreadable", page.path, int(line), message
            )
        faults = {name: fault for name in page.props if (fault := _property_fault(page, name))}
        file = survey.store.page(page.path) if faults else None
        for name, (label, _) in file.header.entries.items() if file else ():
            if file and name.lower() in faults:
                yield Finding(
                    "bad-property", page.path, file.structure.line(label.start), f"{name}: {faults[name.lower()]}"
                )


def _property_fault(page: Record, name: str) -> str:
    value = page.props[name]
    if value and name in ("created", "date", "valid_from", "valid_until", "confirmed") and "{{" not in str(value):
        try:
            dates.parse_time(value)
        except InvalidError as error:
            return "" if isinstance(value, dict) else str(error)
    if name == "expiry" and page.type in KINDS and str(value).lower() not in ("static", *EXPIRY_DAYS):
        return "use static, normal or volatile"
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        return 'put the link in quotes, as "[[page]]", or Obsidian will not see it'
    if name in ("supersedes", "depends_on", "contradicts") and value and "]" not in str(as_list(value))[:-1]:
        return 'write it as a link, "[[folder/page]]", or it has no effect'
    return ""


def _contents(survey: Survey) -> Iterator[Finding]:
    by_text: dict[str, str] = {}
    current = {page.path for page in survey.current if page.path not in survey.statements}
    for page in survey.texts(survey.pages.values()):
        for start, _, kind in find_secrets(page.text):
            fix = (
                (lambda change, path=page.path: change.write(path, mask_secrets(change.page(path).text)[0]))
                if page.is_utf8
                else None
            )
            message = f"looks like a leaked {kind}; revoke it, since the history keeps it until the page is purged"
            yield Finding("secret", page.path, page.text.count("\n", 0, start) + 1, message, fix)
        for marker in re.finditer(r"^<{7} .*(?=(?s:.*?)^>{7} )", page.prose, re.M) if "<<<<<<< " in page.text else ():
            yield Finding(
                "merge-marker", page.path, page.structure.line(marker.start()), "an unresolved merge conflict"
            )
        known = survey.pages[page.path]
        if (
            len(page.text) < 2000
            and not is_standing_page(page.path)
            and not re.sub(r"\A\s*# .*", "", page.body).strip()
        ):
            if not known.props.keys() - {"title", "type", "created", "tags"}:
                yield Finding("empty", page.path, 1, "the page has no text")
        elif page.path in current and not is_standing_page(page.path):
            digest = content_hash(
                page.text.replace("\r\n", "\n").lstrip("\ufeff").encode() if known.props else page.body.strip().encode()
            )
            if (first := by_text.setdefault(digest, page.path)) != page.path:
                yield Finding("duplicate", page.path, 1, f"has the same text as {first}", other=first)


def _disagreements(survey: Survey) -> Iterator[Finding]:
    store, groups = survey.store, defaultdict(list)
    for path, text in survey.statements.items():
        groups[analyse(text).key].append(survey.pages[path])
    seen = set()
    for group in groups.values():
        for one, other in combinations(group[:20], 2):
            relation = compare(survey.statements[one.path], survey.statements[other.path])
            are_apart = len({one.project, other.project} - {""}) > 1 or one.text("subject") != other.text("subject")
            sql = "select 1 from links where relation = 'unrelated' and source in (?1, ?2) and target in (?1, ?2)"
            if relation in ("same", "updates") and not are_apart and not store.db.rows(sql, one.path, other.path):
                winner, loser, reason = standing.judge(store.db, one, other, store.now)
                seen.add(frozenset((winner, loser)))
                fix = partial(_supersede, store, winner, loser, relation == "same", reason)
                said = f"says the same as {winner}" if relation == "same" else f"is contradicted by {winner} ({reason})"
                yield Finding("duplicate" if relation == "same" else "contradiction", loser, 1, said, fix, winner)
    for page in (page for page in survey.current if page.path in standing.contested(store.db)):
        for other in standing.opponents(store.db, page, store.now):
            if frozenset((page.path, other.path)) not in seen:
                seen.add(frozenset((page.path, other.path)))
                winner, loser, reason = standing.judge(store.db, page, other, store.now)
                yield Finding("contradiction", loser, 1, f"conflicts with {winner} ({reason})", other=winner)
    for path in survey.pages:
        if (copy := re.fullmatch(r"(.*) \(conflict \w+\)\.md", path)) and "conflict_of" not in survey.pages[path].props:
            yield Finding(
                "contradiction", path, 1, f"was saved at the same moment as {copy[1]}.md; merge them and delete this"
            )


def _supersede(store: Store, winner: str, loser: str, are_same: bool, reason: str, change: Change) -> None:
    kept, dropped = change.page(winner), change.page(loser)
    if kept.state == dropped.state == "canonical":
        sources = [*as_list(kept.props.get("corroborated_by")), *([dropped.prop("source")] if are_same else [])]
        agreeing = [source for source in dict.fromkeys(sources) if source not in ("", kept.prop("source"))]
        change.set(winner, supersedes=linked(kept, "supersedes", loser), corroborated_by=agreeing or None)
        retire(change, loser, dates.stamp(store.clock()), "a duplicate" if are_same else reason)


def _staleness(survey: Survey) -> Iterator[Finding]:
    now, patterns = survey.store.now, survey.store.settings.stale_patterns
    for page in survey.living:
        since = max(page.modified, dates.seconds(page.text("confirmed")) or 0)
        # A fact has its expiry instead, and a static page stays true however old.
        can_age = page.type not in KINDS and page.text("expiry").lower() != "static" and not page.flag("pinned")
        if standing.is_expired(page, now):
            yield Finding(
                "stale",
                page.path,
                1,
                f"expired: last confirmed on {dates.day(standing.confirmed(page))}; confirm or update it",
            )
        elif can_age and now - since > OLD_DAYS * dates.DAY:
            yield Finding("old", page.path, 1, f"neither changed nor confirmed since {dates.day(since)}")
    # Patterns come with a cloned wiki, so they are words with `*`, which cannot run for ever as a regex can.
    for file in survey.texts(survey.living if patterns else ()):
        for number, line in enumerate(file.text.lower().split("\n"), 1):
            if pattern := next((pattern for pattern in patterns if fnmatchcase(line, f"*{pattern.lower()}*")), None):
                yield Finding("stale-pattern", file.path, number, f"matches your stale pattern '{pattern}'")
                break


def sources_hash(store: Store, sources: Iterable[str]) -> str:
    """Changes when any of the pages that another was made from does."""
    pages = (store.get(path) for path in sorted(set(sources)))
    return content_hash(" ".join(sorted(belief_hash(page) for page in pages if page)).encode())


def _derived(survey: Survey) -> Iterator[Finding]:
    store = survey.store
    for page in (page for page in survey.current if "sources_hash" in page.props):
        sources = store.db.column("select target from links where source = ? and relation = 'derived_from'", page.path)
        if (
            None in sources
            or sources_hash(store, sources) != page.text("sources_hash")
            or any(standing.successors(store.db, s) for s in sources)
        ):
            advice = "export it again" if page.type == "skill" else "rewrite or forget it"
            yield Finding(
                "stale-skill" if page.type == "skill" else "stale",
                page.path,
                1,
                f"the facts behind it have changed; {advice}",
            )


def _lists(survey: Survey) -> Iterator[Finding]:
    for path in lists.existing(survey.store):
        trial = Change(survey.store.folder, "")
        lists.refresh(survey.store, trial, path)
        if trial.page(path).hash != trial.before[path]:
            yield Finding(
                "stale-list",
                path,
                1,
                "its generated list is out of date",
                partial(lists.refresh, survey.store, path=path),
            )


Check = Callable[[Survey], Iterator[Finding]]
CHECKS: dict[Check, dict[str, Severity]] = {
    _links: {"broken-link": "error", "broken-anchor": "warning", "ambiguous-link": "warning"},
    _frontmatter: {"bad-frontmatter": "error", "unreadable": "error", "bad-property": "warning"},
    _contents: {"secret": "error", "merge-marker": "error", "empty": "warning", "duplicate": "warning"},
    _disagreements: {"duplicate": "warning", "contradiction": "warning"},
    _staleness: {"stale": "warning", "stale-pattern": "warning", "old": "info"},
    _derived: {"stale-skill": "warning", "stale": "warning"},
    _orphans: {"orphan": "info"},
    _lists: {"stale-list": "info"},
}
SEVERITIES = {name: severity for names in CHECKS.values() for name, severity in names.items()}


def findings(survey: Survey, wanted: Iterable[str]) -> list[Finding]:
    wanted = set(wanted)
    return [
        found
        for check, names in CHECKS.items()
        if wanted & names.keys()
        for found in check(survey)
        if found.check in wanted
    ]
