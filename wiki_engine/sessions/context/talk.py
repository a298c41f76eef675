"""Earlier sessions in the context. A coding agent is told that they exist, and only a chat is quoted from them."""

from collections.abc import Iterator
from functools import cached_property

from ...base import caller, dates
from ...git.branches import current_branch
from ...index import where
from ...index.queries.records import Record, part_order, session_pages
from ...pages.kinds import ABOUT_USER
from ...pages.page import Page
from ...pages.transcript import COMMITS, FILES, SUMMARY, Turn, gist, one_line, section, turns_of, without_transcript
from ...store.workspace import sessions_here
from ...text.overlap import share_held
from ...text.sentences import split_sentences
from ..record.notes import Notes
from .items import Item
from .request import Request

CONSIDERED_PAGES = 200
# How many sessions a start names. A prompt names one from this relevance on. tools/bench/replay.py measures these.
AT_THE_START, IN_A_CHAT = 2, 3
LAST_SESSION_CHARS = 400  # a summary tells at its end how the work was left
NAMING_RELEVANCE, NAMED_AT_ONCE = 0.6, 2
NAMING_A_LEARNED_ONE = 0.8  # what lasts of it comes as facts
LINE_CHARS, OWN_SUMMARY_CHARS = 140, 600  # a longer summary is a compaction's, which opens with nothing of note
NAMED_FILES = 3
RESTATED = 0.6  # a commit with this share of its words in the title adds nothing to it
RECENT_TURNS, TURN_CHARS, LAST_WORDS_CHARS = 6, 600, 400
AFTERMATH_SECONDS = 3600  # what is remembered so soon after a session's last turn may have been said in it
ATTENDED = ~where.has_property("unattended")


class Talk:
    def __init__(self, request: Request) -> None:
        self._request, self._home = request, request.home

    def earlier(self, chosen: where.PageFilter = where.EVERY_PAGE) -> list[Record]:
        """The first page of each of the project's other sessions with a person, the last active first."""
        request = self._request
        chosen &= sessions_here(request.store, self._home) & ~where.FROM_OUTSIDE & ATTENDED & request.applying
        if request.session:
            chosen &= ~where.with_property("session", request.session)
        firsts: dict[str, Record] = {}
        pages = self._home.current().pages(chosen, "last touched", CONSIDERED_PAGES)
        for page in sorted(pages, key=part_order):
            firsts.setdefault(page.text("session") or page.path, page)
        found = [page for page in firsts.values() if not page.flag("archived")]
        return sorted(found, key=lambda page: (self._last_active(page), page.modified), reverse=True)

    @cached_property
    def _activity(self) -> dict[str, float]:
        return Notes(self._request.store).last_active()

    def _last_active(self, page: Record) -> float:
        return dates.seconds(page.text("ended")) or self._activity.get(page.text("session")) or page.recorded

    @cached_property
    def _branch(self) -> str:
        return current_branch(caller.current.get().folder or self._request.store.settings.root)

    def _with_the_branch(self, name: str) -> list[Record]:
        return self.earlier(where.with_property(name, self._branch)) if self._branch else []

    def last(self) -> list[Record]:
        """The session to go on from, if any. One on another branch is other work."""
        unbound = ~where.has_property("branch") if self._branch else where.EVERY_PAGE
        return (self._with_the_branch("branch") or self.earlier(unbound))[:1]

    def latest(self) -> list[Record]:
        """This branch's, and the last that left it. Beside its last, a session is named only until it is learned."""
        request = self._request
        most = IN_A_CHAT if request.quotes_talk else AT_THE_START
        on_it = self._with_the_branch("branch")[:most]
        before_the_last = [page for page in on_it[1:] if request.quotes_talk or not page.text("learned")]
        own = [*on_it[:1], *before_the_last, *self._with_the_branch("earlier_branches")[:1]]
        others = [page for page in self.earlier() if page not in own and (request.quotes_talk or self._is_fresh(page))]
        return [*own, *others][: max(most, len(own))]

    def _is_fresh(self, session: Record) -> bool:
        return not session.text("learned") and self._request.store.now - self._last_active(session) < dates.DAY

    def evidence(self) -> dict[str, float]:
        """For each earlier session that the prompt may be about, by its first page, how surely. The surest is first."""
        found: dict[str, float] = {}
        for hit in self._request.relevant(where.of_type("session") & ATTENDED & ~where.FROM_OUTSIDE):
            if self._home.get(hit.page.path) and not self.held_a_retired_order(hit.page):
                first = self._parts(hit.page)[0]
                found[first] = max(found.get(first, 0), hit.relevance)
        return dict(sorted(found.items(), key=lambda pair: -pair[1]))

    def pointed_at(self) -> list[Record]:
        """One that was named before keeps its place, or each prompt would bring the next best."""
        named = {row.page for row in self._request.given}
        found = ((self._home.record(path), relevance) for path, relevance in self.evidence().items())
        surest = [
            page
            for page, relevance in found
            if relevance >= (NAMING_A_LEARNED_ONE if page.text("learned") else NAMING_RELEVANCE)
        ]
        return [page for page in surest[:NAMED_AT_ONCE] if page.path not in named]

    def held_a_retired_order(self, session: Record) -> bool:
        """Whether a rule or preference, since retired, was taken down during it in words other than the user's.

        Those may be in another language, so no comparison can tell which of its turns gave the order.
        """
        return any(
            retired.page.type in ("rule", *ABOUT_USER)
            and ":" not in retired.page.text("source")
            and not caller.names_a_person(retired.page.text("by"))
            and self._was_under_way(session, retired.page.recorded)
            for _, retired in self._request.retractions
        )

    def _was_under_way(self, session: Record, when: float) -> bool:
        """One that has not ended may go on for a while after its last turn, unless another begins."""
        last = self._last_active(session)
        if session.text("ended") or not last < when <= last + AFTERMATH_SECONDS:
            return session.recorded <= when <= last
        return not any(last < other.recorded <= when for other in [*self.earlier(), *self._request.own_pages[:1]])

    def sift(self, text: str) -> str:
        """Without the sentences that state a retired fact, or rest on one."""
        if not self._request.retractions:
            return text
        text = self._request.marker.without_retired(text)
        for sentence in split_sentences(text):
            if any(retired.is_under(sentence) for _, retired in self._request.retractions):
                text = text.replace(sentence, "")
        return text.strip()

    def line(self, tag: str, session: Record, place: int = 0) -> Iterator[Item]:
        """A session in one line, or nothing if its title may be an order that is no longer current."""
        page, request = self._home.page(session.path), self._request
        is_in_doubt = self.held_a_retired_order(session)
        if is_in_doubt and any(session.title.rstrip("…").lower() in turn.text.lower() for turn in turns_of(page)):
            return
        if request.quotes_talk:
            text = session.title if is_in_doubt else gist(page, self.sift)
        else:
            outcome = "" if is_in_doubt else self.sift(_what_came_of(without_transcript(page)))
            needs_more_room = len(outcome) > LINE_CHARS and session in self.last()  # which asks git
            more = one_line(outcome, LAST_SESSION_CHARS if needs_more_room else LINE_CHARS)
            text = " — ".join(filter(None, [self.sift(session.title), more]))
        about = {"branch": session.text("branch"), **self.about(session)}
        yield Item(tag, text, session.path, about, is_whole=not request.quotes_talk, place=place)

    def about(self, session: Record) -> dict[str, str]:
        day = dates.day(session.date) if session.date else ""
        return {"date": day, "page": self._request.path_to_show(session)}

    def last_words(self, session: Record, place: int) -> Iterator[Item]:
        """The last prompt, and the last of the answers to it."""
        turns, summary = self._last_turns(session), gist(self._home.page(session.path))
        asked_at = max((at for at, turn in enumerate(turns) if turn.speaker == "user"), default=0)
        for turn in self._still_current(turns[asked_at:][:1] + turns[asked_at + 1 :][-1:]):
            text = turn.text[:LAST_WORDS_CHARS]
            if " ".join(text.split()) not in summary:
                yield Item("last_turn", text, self._parts(session)[-1], {"role": turn.speaker}, place=place)

    def recent_turns(self, session: Record) -> Iterator[Item]:
        """Newest first, so that the budget drops the oldest."""
        about, origin = {"date": self.about(session)["date"]}, self._parts(session)[-1]
        for age, turn in enumerate(reversed(self._still_current(self._last_turns(session)[-RECENT_TURNS:]))):
            yield Item("turn", turn.text[:TURN_CHARS], origin, {"role": turn.speaker, **about}, place=-age)

    def _last_turns(self, session: Record) -> list[Turn]:
        return [] if self.held_a_retired_order(session) else turns_of(self._home.page(self._parts(session)[-1]))

    def _still_current(self, turns: list[Turn]) -> list[Turn]:
        """Without those that state a retired fact. An answer says it again in other words, and so goes too."""
        kept, answers_retired = [], False
        for turn in turns:
            is_retired = bool(self._request.marker.retired_in(turn.text[: 2 * TURN_CHARS]))
            if turn.speaker == "user":
                answers_retired = is_retired
            if not (is_retired or answers_retired):
                kept.append(turn)
        return kept

    def _parts(self, page: Record) -> list[str]:
        """All the pages of the session that a page belongs to. One that a person wrote has no id."""
        return session_pages(self._home.db, page.text("session")) or [page.path]


def _what_came_of(session: Page) -> str:
    """Its summary, else the last commit that says more than its title, else the names of the files that it edited."""
    summary, commits = section(session, SUMMARY), section(session, COMMITS).splitlines()
    subjects = [split_sentences(commit.removeprefix("- "))[0] for commit in reversed(commits) if commit.strip("- ")]
    files = dict.fromkeys(line.strip("-` ").rpartition("/")[2] for line in section(session, FILES).splitlines())
    return (
        session.prop("summary")
        or (summary if len(summary) <= OWN_SUMMARY_CHARS else "")
        or next((said for said in subjects if share_held(said, session.title) < RESTATED), "")
        or ", ".join(list(files)[:NAMED_FILES])
    )


def diary(request: Request) -> Iterator[Item]:
    """At a start the latest sessions, and at a prompt those that it is surely about."""
    talk = Talk(request)
    if request.quotes_talk:
        for page in talk.latest() if request.is_start else []:
            # Without a summary the gist is only what was asked, which beside a host's brief is noise.
            if not request.event or page.text("summary") or section(request.home.page(page.path), SUMMARY):
                yield from talk.line("entry", page)
        return
    chosen = [*(talk.pointed_at() if request.text else []), *(talk.latest() if request.is_start else [])]
    for page in chosen:
        if talk.sift(page.title):  # the rest of a line has no subject
            yield from talk.line("session", page)


def recent_turns(request: Request) -> Iterator[Item]:
    talk = Talk(request)
    for first in request.own_pages[:1] or (talk.last() if request.quotes_talk else []):
        yield from talk.recent_turns(first)
