"""One request for context, and what its layers need to know."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from ...base import caller, dates, paths
from ...code.citations import cited_files, is_pattern
from ...code.facts_about import facts_about
from ...facts.resting import Retraction, retractions
from ...git.branches import callers_root
from ...hosts.loaded_files import LoadedFiles
from ...hosts.table import HOSTS, is_instructions
from ...index import where
from ...index.current import Current
from ...index.queries.records import NO_LIMIT, Order, Record, first_passages, part_order, record, records
from ...index.session_state import Given
from ...index.where import PageFilter
from ...pages.kinds import KINDS
from ...pages.transcript import WITHHELD, source_of
from ...recall import priors
from ...recall.hits import Hit, Later, Marks, said_at
from ...store.authority import shown_source
from ...store.store import Store
from ...store.unreviewed import UNREVIEWED, awaits_review
from ...store.wikis import PERSONAL, PROJECT
from ...store.workspace import is_from_here
from ...text.periods import days_meant
from ...text.prompt import error_line
from ..record.notes import BRIEFED, Notes
from .items import Item

if TYPE_CHECKING:
    from ...recall.annotations import Marker

Event = Literal["startup", "resume", "clear", "compact", "fork", "prompt", "file", "failure", "precompact", "subagent"]
SECTION_CHARS = 80
_DOUBTS = ("stale_code", "only_on")
TALK = where.of_type("session", "diary")
LEARNED = where.has_property("topic")  # the facts that a model drew from sessions, which nobody asked it to keep


class CurrentPage(NamedTuple):
    wiki: str
    page: Record
    text: str


@dataclass
class Request:
    store: Store
    text: str = ""
    event: Event | None = None  # what just happened in the host, if one asks
    session: str = ""
    named_project: str = ""
    files: list[str] = field(default_factory=list)
    given: list[Given] = field(default_factory=list)  # to this reader
    is_start: bool = True  # the reader is being briefed, or will not remember having been

    @property
    def quotes_talk(self) -> bool:
        """In a chat, what was said is the memory. Among code it has been overtaken since, and misleads."""
        host = HOSTS.get(caller.current.get().name)
        return self.event is None or bool(host and host.is_chat)

    @property
    def is_subagents(self) -> bool:
        who = caller.current.get()
        return self.event == "subagent" or bool(who.reader) or who.speaker == "delegate"

    @property
    def is_error(self) -> bool:
        """Whether a tool printed the text, and not the user typed it."""
        return self.event == "failure"

    @cached_property
    def wikis(self) -> dict[str, Store]:
        return self.store.wikis.searched()

    @property
    def home(self) -> Store:
        """The wiki that holds the user's sessions."""
        return self.wikis.get(PERSONAL, self.store)

    @cached_property
    def own_pages(self) -> list[Record]:
        """This session's pages, in order."""
        own = where.of_type("session") & where.with_property("session", self.session)
        return sorted(records(self.home.db, own), key=part_order) if self.session else []

    @cached_property
    def known_project(self) -> str:
        """The one named, else the session's. Only there do a project's exceptions hide the general facts."""
        if self.named_project:
            return paths.slug(self.named_project)
        return next((page.project for page in self.own_pages if page.project), "")

    @property
    def applying(self) -> PageFilter:
        return _of_or_for(self.known_project)

    @cached_property
    def project(self) -> str:
        """The one known, else the one last worked on."""
        if self.known_project:
            return self.known_project
        chosen = ~where.of_project("") & ~where.NEVER_CURRENT & ~where.has_property(UNREVIEWED)
        latest = records(self.store.db, chosen, "newest", limit=1)
        return latest[0].project if latest else ""

    @cached_property
    def marker(self) -> "Marker":
        from ...recall.annotations import Marker

        return Marker(self.wikis, self.known_project)

    @cached_property
    def retractions(self) -> list[tuple[str, Retraction]]:
        """The latest, each with its wiki."""
        return [(name, retired) for name, wiki in self.wikis.items() for retired in retractions(wiki)]

    @cached_property
    def _current(self) -> dict[str, Current]:
        return {name: wiki.current(project=self.known_project) for name, wiki in self.wikis.items()}

    def may_give(self, item: Item) -> bool:
        """Nothing is given of a withheld session, nor of a page that waits for review, except a session's to itself.

        Nor is a host given an agent's fact on code that has changed or is elsewhere: a model believes it all the same.
        """
        is_doubtful = bool(self.event) and item.tag != "rule" and any(map(item.attributes.get, _DOUBTS))
        return not any(
            page.flag(WITHHELD)
            or self._is_its_own(page)
            or (awaits_review(wiki.settings, page) and page not in self.own_pages)
            or (is_doubtful and (is_learned(page) or page.is_in_a_models_words))
            for wiki in self.wikis.values()
            if (page := record(wiki.db, item.origin))
        )

    def current_pages(self, chosen: PageFilter, order: Order = "any", limit: int = NO_LIMIT) -> list[CurrentPage]:
        """The current pages of the wikis' own that a filter chooses."""
        found = []
        for name, wiki in self.wikis.items():
            pages = self._current[name].pages(chosen & ~where.FROM_OUTSIDE, order, limit)
            texts = first_passages(wiki.db, (page.id for page in pages))
            found += [CurrentPage(name, page, texts[page.id]) for page in pages if not page.flag("archived")]
        return found

    def rules_of(self, project: str) -> list[CurrentPage]:
        """Those in force, highest priority first. With no project, those of all."""
        found = self.current_pages(where.of_type("rule") & _of_or_for(project))
        return sorted(found, key=lambda rule: (-priority(rule.page), -rule.page.recorded))

    @cached_property
    def rules(self) -> list[CurrentPage]:
        return self.rules_of(self.project)

    def was_said_here(self, entry: CurrentPage) -> bool:
        """Then the main agent has heard it from the user."""
        is_heard = entry.page.text("source") == source_of(self.session) and not self.is_subagents
        return is_heard or self._is_its_own(entry.page)

    def _is_its_own(self, page: Record) -> bool:
        """Whether the reader itself has remembered a fact since it was briefed. A tool's call names no session."""
        if self.is_start or self.is_subagents or page.type not in KINDS or ":" in page.text("source"):
            return False
        is_new = any(row.digest == BRIEFED and 0 < (dates.seconds(row.tag) or 0) <= page.recorded for row in self.given)
        is_by_its_host = page.text("by") == caller.current.get().name
        return is_new and is_by_its_host and Notes(self.store).is_alone(self.session, since=page.recorded)

    def items(self, tag: str, entries: list[CurrentPage], place: int = 0) -> Iterator[Item]:
        for wiki, page, text in entries:
            if not (self._is_for_other_files(page) or self._host_has(wiki, page)):
                marks, opponents = self.marker.of_fact(wiki, page), self._current[wiki].opponents(page)
                yield self._item(tag, CurrentPage(wiki, page, text), marks, opponents)._replace(place=place)

    def found(self, tag: str, hit: Hit) -> Item:
        entry = CurrentPage(hit.wiki, hit.page, hit.text)
        return self._item(tag, entry, hit.marks, hit.opponents, hit.passage["heading"])._replace(asked=hit.asked)

    def _item(self, tag: str, entry: CurrentPage, marks: Marks, opponents: list[Record], heading: str = "") -> Item:
        wiki, page, text = entry
        is_fact, is_talk, source = page.type in KINDS, page.type == "session", shown_source(page)
        # The reason for a fact that replaced another is why the fact changed, and that names the old one.
        is_reasoned = page.type == "decision" or (is_fact and "supersedes" not in page.props)
        attributes = {
            "priority": tag == "rule" and priority(page) != _USUAL_PRIORITY and priority(page),
            "date": page.date and dates.day(page.date),
            "when": days_meant(text, said_at(page, heading), self.store.now),
            "source": source.partition(":")[0] if is_fact and not page.is_external else not is_talk and source,
            "project": (page.type == "rule" or page.project != self.project) and page.project,
            "reason": is_reasoned and page.text("reason"),
            "page": self.path_to_show(page),
            "topic": tag == "fact" and self._topic_pages.get(page.text("topic")),
            "section": not (is_fact or is_talk) and heading[-SECTION_CHARS:],
            "wiki": wiki != PROJECT and wiki,
            "trust": page.is_external and "untrusted",
            "expired": priors.is_expired(page, self.store.now) and "true",
            "conflicts": " ".join(other.path for other in opponents),
            "only_on": marks.get("only_on"),
            "stale_code": marks.get("stale_code"),
            "now_in": " ".join(file for file in marks.get("files", []) if file not in cited_files(page.props)),
        }
        return Item(tag, text, page.path, attributes, is_fact, self._worth_showing(wiki, page, marks.get("later", [])))

    def _worth_showing(self, wiki: str, page: Record, later: list[Later]) -> tuple[Later, ...]:
        """A model that learned a fact was asked which it replaces. So among code, mere nearness is no hint."""
        newer = (record(self.wikis[wiki or PROJECT].db, fact["path"]) for fact in later)
        were_weighed = not self.quotes_talk and all(fact and is_learned(fact) for fact in newer)
        return () if later and were_weighed and not self.marker.rivals(wiki, page) else tuple(later)

    @cached_property
    def _topic_pages(self) -> dict[str, str]:
        pages = self.store.current().pages(where.of_type("topic") & where.has_property("topic"))
        return {page.text("topic"): page.path for page in pages}

    def loaded_from(self, wiki: str, page: Record) -> str:
        """The file that a fact was imported from, if the calling host still reads it there."""
        return self._loaded_files.holding(self.wikis[wiki].page(page.path))

    @cached_property
    def _loaded_files(self) -> LoadedFiles:
        return LoadedFiles(caller.current.get().name, callers_root(self.store.settings.root))

    @cached_property
    def about_its_files(self) -> list[Record]:
        return facts_about(self.store, self.files, self.known_project)

    def _is_for_other_files(self, page: Record) -> bool:
        """A rule with a glob, or a line of a subfolder's AGENTS.md, waits until such a file is touched."""
        return any(map(is_pattern, cited_files(page.props))) and page not in self.about_its_files

    def _host_has(self, wiki: str, page: Record) -> bool:
        """Whether the host knows a page by itself. Its own file cannot tell it of a newer fact."""
        host, settings = caller.current.get().name, self.store.settings
        if "loaded_by" in page.props:
            return bool(self.loaded_from(wiki, page)) and not self.marker.later_than(wiki, page)
        if host not in HOSTS:
            return False
        if HOSTS[host].provider:  # a provider mirrors the host's own memory, under the host's name
            return page.text("source") == host
        return wiki == PROJECT and settings.is_adopted and "/" not in page.path and is_instructions(page.path, host)

    def relevant(self, scope: PageFilter, *, include_inactive: bool = False, even_if_known: bool = False) -> list[Hit]:
        if not self.text or self.event == "file":
            return []
        from ...recall.inject import worth_injecting

        return worth_injecting(
            self.wikis,
            error_line(self.text) if self.is_error else self.text,
            scope=scope & self.applying,
            skip=None if even_if_known else self._is_out_of_place,
            project=self.known_project,
            include_inactive=include_inactive,
        )

    def _is_out_of_place(self, page: Record) -> bool:
        """Whether the conversation has the page already, or it belongs to another project."""
        wiki = PERSONAL if PERSONAL in self.wikis and record(self.home.db, page.path) == page else PROJECT
        if page.type == "session":
            is_own = any(page.path == own.path for own in self.own_pages)
            return is_own or not is_from_here(self.store, self.wikis[wiki], page)
        is_standing = any(row.is_standing and row.page == page.path for row in self.given)
        return page.type == "diary" or is_standing or self._host_has(wiki, page)

    @cached_property
    def hits(self) -> list[Hit]:
        """Old talk gives way to a fact on the subject that was recorded since, even one that was given earlier."""
        hits = self.relevant(where.EVERY_PAGE if self.quotes_talk else ~TALK)
        if not any(hit.page.type == "session" for hit in hits):
            return hits
        facts = self.relevant(where.FACTS & ~where.FROM_OUTSIDE, even_if_known=True)
        settled = max((hit.page.recorded for hit in facts), default=0)
        return [hit for hit in hits if hit.page.type != "session" or hit.page.recorded >= settled]

    def path_to_show(self, page: Record) -> str:
        """A session is named after its opening words, which may state what is no longer current."""
        return "" if page.type == "session" and self.marker.retired_in(page.title) else page.path


def _of_or_for(project: str) -> PageFilter:
    """A project's pages and the general ones. With no project, all."""
    return where.of_project("", project) if project else where.EVERY_PAGE


def is_learned(fact: Record) -> bool:
    return fact.type in KINDS and "topic" in fact.props


_PRIORITY_WORDS, _USUAL_PRIORITY = {"high": 8, "low": 2}, 5


def priority(rule: Record) -> int:
    written = rule.text("priority")
    return int(written) if written.isdecimal() else _PRIORITY_WORDS.get(written.lower(), _USUAL_PRIORITY)
