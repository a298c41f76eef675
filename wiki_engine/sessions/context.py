"""What an agent should have in mind, as one XML element within a token budget."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Annotated, Any, Literal, NamedTuple

from ..index import where
from ..index.records import NO_LIMIT, Order, Record, first_passages, latest_date, records, session_pages
from ..index.where import PageFilter
from ..pages import dates, limits, paths
from ..pages.errors import InvalidError
from ..pages.fields import Between
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS
from ..pages.links import plain
from ..pages.page import PROFILE, PROFILE_TYPES, Page
from ..pages.transcript import gist, turns_of
from ..recall import standing
from ..recall.hits import Hit, describe, tokens
from ..recall.query import parse_query
from ..store.authority import shown_source
from ..store.store import Reply, Store

Layer = Literal[
    "rules", "profile", "project", "facts", "skills", "hints", "session", "recent_turns", "diary", "nudge", "warning"
]
AWAY_DAYS = 3
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OPEN, _CLOSE = "<memory_context>", "</memory_context>"


class Item(NamedTuple):
    tag: str
    text: str
    attributes: dict[str, Any]

    @property
    def is_whole(self) -> bool:
        """A rule or a fact is never cut, since half of one can mislead."""
        return self.tag in ("rule", "fact")

    def xml(self, room: int) -> str:
        """Empty if not even a useful part fits."""
        attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in self.attributes.items() if value)
        text = plain(self.text).strip()
        while text:
            element = _NOT_XML.sub("", f"<{self.tag}{attributes}>{escape(text, quote=False)}</{self.tag}>\n")
            if tokens(element) <= room:
                return element
            if len(text) < 120 or room < 20 or self.is_whole:
                break
            text = text[: min(len(text) * 3 // 4, room * 4)] + "…"
        return ""


@dataclass
class Situation:
    store: Store
    query: str
    session: str
    named_project: str

    @cached_property
    def layers(self) -> dict[str, Store]:
        return self.store.wikis.searched()

    @property
    def home(self) -> Store:
        """The wiki that holds the user's sessions."""
        return self.layers.get("personal", self.store)

    def believed(
        self, chosen: PageFilter, order: Order = "any", limit: int = NO_LIMIT
    ) -> Iterator[tuple[str, Record, str]]:
        """The wiki, record and text of each current page of the wiki's own that a filter chooses."""
        for name, store in self.layers.items():
            pages = store.current(project=self.known_project).pages(chosen & ~where.FROM_OUTSIDE, order, limit)
            texts = first_passages(store.db, (page.id for page in pages))
            for page in pages:
                if not page.flag("archived"):
                    yield name, page, texts[page.id]

    def _project_shown(self, page: Record) -> str:
        """A rule always says where it applies, and a fact does if that is not the active project."""
        return page.project if page.type == "rule" or (page.type in KINDS and page.project != self.project) else ""

    def item(self, tag: str, wiki: str, page: Record, text: str, **more: Any) -> Item:
        store = self.layers[wiki]
        others = store.current(project=self.known_project).opponents(page)
        about = {
            "date": page.date and dates.day(page.date),
            "source": shown_source(page).partition(":")[0],
            "project": self._project_shown(page),
            "page": page.path,
            "expired": standing.is_expired(page, store.now) and "true",
            "conflicts": " ".join(p.path for p in others),
        }
        return Item(tag, text, more | about | {"wiki": wiki != "project" and wiki})

    @cached_property
    def pages_of_session(self) -> list[Page]:
        home = self.home
        return [home.page(path) for path in session_pages(home.db, self.session)] if self.session else []

    @cached_property
    def known_project(self) -> str:
        """The one named, else the session's. Only there do a project's exceptions hide the general facts."""
        if self.named_project:
            return paths.slug(self.named_project)
        return next((page.project for page in self.pages_of_session if page.project), "")

    @cached_property
    def project(self) -> str:
        """The one known, else the one last worked on."""
        if self.known_project:
            return self.known_project
        latest = records(self.store.db, ~where.of_project("") & ~where.NEVER_BELIEVED, "newest", limit=1)
        return latest[0].project if latest else ""

    def find(self, scope: PageFilter, limit: int, include_inactive: bool = False) -> list[Hit]:
        from ..recall.ranking import FLOOR, Search, rank_across

        if not self.query.strip():
            return []
        query = parse_query(self.query[: limits.QUERY_CHARS], self.store.now)
        hits = rank_across(
            self.layers,
            Search(query, scope, limit, per_page=2, include_inactive=include_inactive, project=self.known_project),
        )
        return [hit for hit in hits if hit.relevance >= FLOOR and not hit.is_outdated]

    @cached_property
    def hits(self) -> list[Hit]:
        own = {page.path for page in self.pages_of_session}
        elsewhere = where.of_type("rule") & ~where.of_project("", self.known_project)
        scope = ~elsewhere if self.known_project else where.EVERY_PAGE
        return [hit for hit in self.find(scope, 12) if hit.page.path not in own and hit.passage["text"]]

    def found(self, tag: str, hit: Hit) -> Item:
        shown = describe(hit, self.store.now)
        attributes = {name: shown.get(name) for name in ("date", "source", "wiki", "reason")} | {
            "project": self._project_shown(hit.page),
            "page": hit.page.path,
            "section": not hit.is_fact and hit.passage["heading"][-80:],
            "trust": hit.page.trust == "external" and "untrusted",
            "expired": shown.get("expired") and "true",
            "conflicts": " ".join(shown.get("conflicts", [])),
        }
        return Item(tag, hit.passage["text"], attributes)


def priority(page: Record) -> int:
    written = page.text("priority")
    return int(written) if written.isdecimal() else {"high": 8, "low": 2}.get(written.lower(), 5)


def _rules(now: Situation) -> Iterator[Item]:
    applying = where.of_project("", now.project) if now.project else where.EVERY_PAGE
    found = now.believed(where.of_type("rule") & applying)
    for wiki, page, text in sorted(found, key=lambda rule: (-priority(rule[1]), -rule[1].recorded)):
        yield now.item("rule", wiki, page, text, priority=priority(page))


def _profile(now: Situation) -> Iterator[Item]:
    found = now.believed(where.of_type(*PROFILE_TYPES) | where.at_paths([PROFILE]), "last touched", limit=200)
    for wiki, page, text in sorted(found, key=lambda fact: (not fact[1].flag("pinned"), -standing.importance(fact[1]))):
        if text and not text.startswith("#"):
            yield now.item("fact" if page.type in KINDS else "note", wiki, page, text)


def _project(now: Situation) -> Iterator[Item]:
    if now.project and (page := now.store.get(f"projects/{now.project}/overview.md")) and page.state == "canonical":
        text = "\n".join(passage.text for passage in page.passages[:4])
        yield Item(
            "overview",
            text,
            {"name": now.project, "page": page.path, "trust": page.trust == "external" and "untrusted"},
        )


def _facts(now: Situation) -> Iterator[Item]:
    return (now.found("fact" if hit.is_fact else "passage", hit) for hit in now.hits if hit.page.type != "skill")


def _skills(now: Situation) -> Iterator[Item]:
    return (now.found("skill", hit) for hit in now.hits if hit.page.type == "skill")


def _hints(now: Situation) -> Iterator[Item]:
    researched = where.in_state("pending") & where.tagged("research")
    return (now.found("hint", hit) for hit in (now.find(researched, 3, True) if now.store.settings.research else []))


def _session(now: Situation) -> Iterator[Item]:
    """The key points of this very conversation, which a host loses when it compacts."""
    if now.pages_of_session:
        yield Item("so_far", gist(now.pages_of_session[0]), {"page": now.pages_of_session[0].path})
        said = where.FACTS & where.with_property("source", f"user:{now.session[:40]}")
        yield from (now.item("fact", *fact) for fact in now.believed(said))


def _warning(now: Situation) -> Iterator[Item]:
    for page in now.pages_of_session[-1:]:
        if warning := now.home.usage.note(f"warning {page.path}"):
            yield Item("drift", warning, {})


def _recent_sessions(now: Situation) -> list[Page]:
    store, own = now.home, {page.path for page in now.pages_of_session}
    pages = store.current().pages(where.of_type("session") & ~where.FROM_OUTSIDE, "last touched", limit=5)
    return [store.page(page.path) for page in pages if page.path not in own and not page.flag("archived")]


def _recent_turns(now: Situation) -> Iterator[Item]:
    """Newest first, so that the budget drops the oldest."""
    for page in now.pages_of_session[-1:] or _recent_sessions(now)[:1]:
        for turn in turns_of(page)[:-7:-1]:
            yield Item("turn", turn.text[:600], {"role": turn.speaker, "date": page.date and dates.day(page.date)})


def _diary(now: Situation) -> Iterator[Item]:
    if (page := now.home.get("sessions/diary.md")) and page.state == "canonical":
        yield Item("summary", "\n".join(passage.text for passage in page.passages), {"page": page.path})
    for page in _recent_sessions(now)[:3]:
        if not page.prop("folded"):
            yield Item("entry", gist(page), {"date": page.date and dates.day(page.date), "page": page.path})


def _nudge(now: Situation) -> Iterator[Item]:
    work = where.of_project(now.project)
    if not now.named_project:
        # Hosts name no project, so their sessions count as work on the one that is taken to be active.
        work |= where.of_project("") & where.of_type("session")
    work &= ~where.at_paths(page.path for page in now.pages_of_session) & ~where.NEVER_BELIEVED
    last = max(latest_date(store.db, work) or 0 for store in now.layers.values())
    if not last or (away := int((now.store.now - last) / dates.DAY)) < AWAY_DAYS:
        return
    yield Item("last_worked", f"{now.project or 'This wiki'} was last worked on {away} days ago.", {})
    todos = now.store.get(f"projects/{now.project}/todos.md") if now.project else None
    for item in re.findall(r"^\s*[-*] \[ \] (.*?)(?: \(\[\[.*\]\]\))?\s*$", todos.text if todos else "", re.M)[:5]:
        yield Item("open_item", item, {})
    found = now.believed(where.of_project(now.project) & where.FACTS & ~where.of_type("rule"), "last touched", 200)
    facts = sorted(found, key=lambda fact: -standing.importance(fact[1]))
    due = [
        fact for fact in facts if standing.is_expired(fact[1], now.store.now) and standing.importance(fact[1]) >= 0.7
    ]
    yield from (now.item("to_confirm", *fact) for fact in due[:3])
    yield from (now.item("fact", *fact) for fact in [fact for fact in facts if fact not in due][:3])


# Each layer in the order that it is filled, with the share of the budget that it gets before any gets more.
LAYERS: dict[Layer, tuple[Callable[[Situation], Iterator[Item]], float]] = {
    "rules": (_rules, 0.2),
    "profile": (_profile, 0.12),
    "facts": (_facts, 0.3),
    "skills": (_skills, 0.08),
    "session": (_session, 0.1),
    "nudge": (_nudge, 0.15),
    "project": (_project, 0.1),
    "recent_turns": (_recent_turns, 0.15),
    "diary": (_diary, 0.08),
    "hints": (_hints, 0.05),
    "warning": (_warning, 0.05),
}


def context(
    store: Store,
    query: str | None = None,
    *,
    session: str | None = None,
    project: str | None = None,
    max_tokens: Annotated[int, Between(20, 100_000)] = 2000,
    layers: list[str] | str | None = None,
) -> Reply:
    """Gather what to keep in mind for a turn: rules, the profile, the project, relevant facts, and recent work.

    Args:
        query: What the user just said.
        session: The conversation's id.
        project: The active project; the last one worked on if left out.
        max_tokens: Budget for the whole context.
        layers: Only these layers, such as rules,facts.
    """
    wanted = as_list(layers) or list(LAYERS)
    if unknown := set(wanted) - LAYERS.keys():
        raise InvalidError(f"There is no layer {', '.join(sorted(unknown))}. The layers are: {', '.join(LAYERS)}.")
    now = Situation(store, query or "", " ".join((session or "").split()), project or "")
    waiting = {name: list(LAYERS[name][0](now)) for name in LAYERS if name in wanted}
    chosen: dict[Layer, list[str]] = {name: [] for name in waiting}
    left, seen = max_tokens - tokens(_OPEN + _CLOSE) - 1, set()
    for is_first_pass in (True, False):
        for name, items in waiting.items():
            room = min(left, int(LAYERS[name][1] * max_tokens)) if is_first_pass else left
            while items:
                identity = (items[0].attributes.get("page"), items[0].text)
                wrapper = 0 if chosen[name] else tokens(f"<{name}>\n</{name}>\n")
                # A layer's best rule or fact may exceed its share, or a small budget would go to lesser layers.
                space = (left if items[0].is_whole and not chosen[name] else room) - wrapper
                element = "" if identity in seen else items[0].xml(space if items[0].is_whole else min(space, 400))
                if not element and identity not in seen and is_first_pass:
                    break
                items.pop(0)
                if element:
                    chosen[name].append(element)
                    seen.add(identity)
                    room, left = room - wrapper - tokens(element), left - wrapper - tokens(element)
    chosen.get("recent_turns", []).reverse()
    body = "".join(f"<{name}>\n{''.join(elements)}</{name}>\n" for name, elements in chosen.items() if elements)
    xml = f"{_OPEN}\n{body}{_CLOSE}"
    return {
        "context_xml": xml,
        "tokens": tokens(xml),
        "layers": {name: len(found) for name, found in chosen.items() if found},
    }


def rules(store: Store, *, project: str | None = None) -> Reply:
    """List the rules in force, highest priority first. `remember` with type rule adds one; `forget` deactivates it.

    Args:
        project: Only those that apply to this project.
    """
    now = Situation(store, "", "", project or "")
    now.project = paths.slug(project) if project else ""
    return {
        "rules": [
            {"path": r.attributes["page"], "priority": r.attributes["priority"], "text": r.text}
            | {name: r.attributes[name] for name in ("project", "wiki") if r.attributes[name]}
            for r in _rules(now)
        ]
    }
