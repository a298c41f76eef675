"""What each layer of the context holds, best first. The brief has a module of its own."""

from collections.abc import Iterator
from itertools import islice

from ...base import caller, dates
from ...code.facts_about import facts_about
from ...index import where
from ...index.queries.passages import any_of, frequencies, matching, passages_by_id, phrase
from ...index.queries.records import first_passages, latest_date, records
from ...pages.kinds import ABOUT_USER, KINDS
from ...pages.page import PROFILE
from ...pages.transcript import COMMANDS, FILES, FIXES, OPEN_ITEMS, SUMMARY, gist, section, source_of, turns_of
from ...recall import priors as standing
from ...recall.hits import Hit
from ...store.wikis import PROJECT
from ...store.workspace import sessions_here
from ...text.prompt import error_line
from ...text.terms import content_stems
from ..record.todos import is_todo_page
from ..record.work import REMARK_OPENING, fixes_for
from .brief import as_open_items, todos
from .items import Item
from .request import TURN_CHARS, Belief, Request, priority

CONSIDERED_FACTS = 200
FIX_POSTINGS, FIX_CANDIDATES, SHOWN_FIXES = 5000, 30, 2
RECENT_TURNS = 6
DIARY, DIARY_ENTRIES = "sessions/diary.md", 3
OVERVIEW_PASSAGES = 4
AWAY_DAYS, NUDGED_TODOS, NUDGED_FACTS = 3, 5, 3
WORTH_CONFIRMING = 0.7  # importance
REMINDER = (
    "The user may just have said something lasting (a preference, rule, decision or fact about the project). "
    'If so, wiki_remember keeps it for later sessions: one self-contained statement, with source "user". '
    "If it changes a remembered one, name that page in supersedes; if it takes one back, use wiki_forget."
)


def rules_in_force(request: Request, project: str) -> list[Belief]:
    applying = where.of_project("", project) if project else where.EVERY_PAGE
    found = request.believed(where.of_type("rule") & applying)
    return sorted(found, key=lambda rule: (-priority(rule.page), -rule.page.recorded))


def rules(request: Request) -> Iterator[Item]:
    return request.items("rule", rules_in_force(request, request.project))


def profile(request: Request) -> Iterator[Item]:
    found = request.believed(where.of_type(*ABOUT_USER) | where.at_paths([PROFILE]), "last touched", CONSIDERED_FACTS)
    found.sort(key=lambda belief: (not belief.page.flag("pinned"), -standing.importance(belief.page)))
    for belief in found:
        if not belief.text.startswith("#"):
            yield from request.items("fact" if belief.page.type in KINDS else "note", [belief])


def facts(request: Request) -> Iterator[Item]:
    """What is known of the files named, what mended this error before, and what is relevant to the query."""
    if request.files:
        pages = facts_about(request.store, request.files, request.known_project)
        texts = first_passages(request.store.db, (page.id for page in pages))
        own = [page for page in pages if page.trust != "external" and not page.flag("archived")]
        yield from request.items("fact", [Belief(PROJECT, page, texts[page.id]) for page in own])
    fixes = list(islice(_fixes(request), SHOWN_FIXES))
    yield from fixes
    for hit in request.hits:
        is_repeat = any(fix.text in hit.passage["text"] for fix in fixes)
        if is_todo_page(hit.page.path):
            yield from as_open_items(hit.page.path, hit.passage["text"])
        elif hit.page.type != "skill" and not is_repeat and not _is_a_bare_list(hit):
            yield request.found("fact" if hit.is_fact else "passage", hit)


def _is_a_bare_list(hit: Hit) -> bool:
    """A session's list of commands or files explains nothing, and its open items may have been done since."""
    return hit.page.type == "session" and hit.passage["heading"].rpartition(" > ")[2] in (COMMANDS, FILES, OPEN_ITEMS)


def _fixes(request: Request) -> Iterator[Item]:
    """The notes of the project's sessions on an error that stands in the request."""
    db = request.home.db
    terms = any_of(frequencies(db, content_stems(error_line(request.text))), FIX_POSTINGS)
    if not terms:
        return
    chosen = sessions_here(request.store, request.home) & where.CANONICAL & ~where.FROM_OUTSIDE
    expression = f"{phrase(content_stems(FIXES))} AND ({terms})"
    passages = passages_by_id(db, matching(db, expression, chosen, FIX_CANDIDATES))
    for page in records(db, where.with_ids(passage["page"] for passage in passages), "last touched"):
        notes = [row["text"] for row in passages if row["page"] == page.id and row["heading"].endswith(f"> {FIXES}")]
        for note in fixes_for(request.text, "\n".join(notes)):
            # The assistant's remark may state what is no longer believed, while the fix still works.
            for text in (note, note.partition(REMARK_OPENING)[0]):
                if not request.marker.retired_in(text):
                    yield Item("fix", text, request.about_session(page))
                    break


def skills(request: Request) -> Iterator[Item]:
    return (request.found("skill", hit) for hit in request.hits if hit.page.type == "skill")


def hints(request: Request) -> Iterator[Item]:
    if request.store.settings.research:
        researched = where.in_state("pending") & where.tagged("research")
        yield from (request.found("hint", hit) for hit in request.relevant(researched, include_inactive=True))


def reminder(request: Request) -> Iterator[Item]:
    from ..record.capture import may_hold_more

    store = request.store
    is_wanted = not request.is_error and store.settings.capture and not caller.current.get().read_only
    if is_wanted and may_hold_more(request.text):
        yield Item("note", REMINDER, {}, is_whole=True)


def project(request: Request) -> Iterator[Item]:
    path = f"projects/{request.project}/overview.md"
    for overview in request.store.current().pages(where.at_paths([path])):
        text = "\n".join(passage.text for passage in request.store.page(path).passages[:OVERVIEW_PASSAGES])
        trust = "untrusted" if overview.trust == "external" else None
        yield Item("overview", text, {"name": request.project, "page": path, "trust": trust})


def session(request: Request) -> Iterator[Item]:
    """The key points of this very conversation, which a host loses when it compacts."""
    for first in request.own_pages[:1]:
        summary = gist(request.home.page(first.path), request.marker.without_retired)
        yield Item("so_far", summary, {"page": request.path_to_show(first)})
        said = where.FACTS & where.with_property("source", source_of(request.session))
        yield from request.items("fact", request.believed(said))


def warning(request: Request) -> Iterator[Item]:
    for page in request.own_pages[-1:]:
        yield Item("drift", request.home.usage.note(f"warning {page.path}"), {})


def recent_turns(request: Request) -> Iterator[Item]:
    """Newest first, so that the budget drops the oldest."""
    for first in request.own_pages[:1] or request.earlier_sessions(1):
        page = request.last_page_of(first)
        for age, turn in enumerate(reversed(request.still_current(turns_of(page)[-RECENT_TURNS:]))):
            about = {"role": turn.speaker, "date": page.date and dates.day(page.date)}
            yield Item("turn", turn.text[:TURN_CHARS], about, place=-age)


def diary(request: Request) -> Iterator[Item]:
    store, sift = request.store, request.marker.without_retired
    # A personal wiki's diary sums up the sessions of all projects.
    if request.home is store and store.current().pages(where.at_paths([DIARY])):
        text = "\n".join(passage.text for passage in store.page(DIARY).passages)
        yield Item("summary", sift(text), {"page": DIARY})
    for page in request.earlier_sessions(DIARY_ENTRIES):
        file, is_folded = request.home.page(page.path), page.flag("folded") and request.home is store
        # Without a summary the gist is only what was asked, which beside a host's brief is noise.
        if not is_folded and (not request.event or file.prop("diary") or section(file, SUMMARY)):
            yield Item("entry", gist(file, sift), request.about_session(page))


def nudge(request: Request) -> Iterator[Item]:
    """What to pick up after some days away."""
    now, away = request.store.now, _days_away(request)
    if away < AWAY_DAYS:
        return
    yield Item("last_worked", f"{request.project or 'This wiki'} was last worked on {away} days ago.", {})
    yield from (todo._replace(place=0) for todo in islice(todos(request), NUDGED_TODOS))
    own = where.of_project(request.project) & where.FACTS & ~where.of_type("rule")
    found = request.believed(own, "last touched", CONSIDERED_FACTS)
    found.sort(key=lambda belief: -standing.importance(belief.page))
    due = [
        belief
        for belief in found
        if standing.is_expired(belief.page, now) and standing.importance(belief.page) >= WORTH_CONFIRMING
    ]
    yield from request.items("to_confirm", due[:NUDGED_FACTS])
    yield from request.items("fact", [belief for belief in found if belief not in due][:NUDGED_FACTS])


def _days_away(request: Request) -> int:
    store, home = request.store, request.home
    # Hosts name no project, so their sessions count as work on the one that is taken to be active.
    projects = [request.project] if request.named_project else [request.project, ""]
    sessions = sessions_here(store, home) & where.of_project(*projects)
    sessions &= ~where.at_paths(page.path for page in request.own_pages)
    other_work = where.of_project(request.project) & ~where.of_type("session") & ~where.NEVER_BELIEVED
    last = max(latest_date(home.db, sessions) or 0, latest_date(store.db, other_work) or 0)
    return int((store.now - last) / dates.DAY) if last else 0
