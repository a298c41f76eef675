"""The brief: what every session should know at its start."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from ...base import caller, dates
from ...base.settings import YES
from ...index import where
from ...index.queries.passages import leading_sections, matching, opening_texts, phrase
from ...index.queries.records import Record, first_passages, records
from ...pages.transcript import COMMANDS
from ...recall import priors
from ...store.wikis import PROJECT
from ...text.terms import content_stems
from ..record.commands import NAMES_A_RUNNER, is_worth_repeating, narrows, purpose_of
from ..record.todos import TODO_PAGES, path_of, todos_on
from .items import Item
from .request import LEARNED, CurrentPage, Request
from .talk import Talk

CONSIDERED_FACTS = 500
HOW_TO_FACTS, SESSIONS_WITH_COMMANDS = 6, 20
CORRECTIONS, PINNED, HOW_TO, DECISIONS, TODOS, LAST_SESSION = range(6)  # the order in which they are shown

_TASKS = "test build built lint compile typecheck format install pytest"
_SAYS_HOW = re.compile(
    r"`|\./\w|\b(?:(?:runs?|built|build|tested|test) (?:\w+ ){0,3}(?:with|via|by|using)|command)\b", re.I
)
_SOURCE_FILE = re.compile(r"(?<![\w./-])\w[\w./-]*\.(?!(?:sh|bat|ps1)\b)[a-z]\w{0,3}\b")
_VARIABLES = re.compile(r"^(?:\w+=\S+ )+")
_WORKED = re.compile(r"^- `([^`\n]+)`\r?$", re.M)


def brief(request: Request) -> Iterator[Item]:
    """The kinds take turns, so that a long list of one leaves room for the others."""
    facts = where.FACTS & ~where.of_type("rule") & ~where.at_pattern("projects/*/overview.md") & request.applying
    pinned = request.current_pages(facts & where.with_property("pinned", *YES), "newest")
    # A decision with a topic or with files is about one corner of the project, and comes when the work goes there.
    general = ~LEARNED & ~where.has_property("files")
    decisions = request.current_pages(facts & where.of_type("decision") & general, "newest", CONSIDERED_FACTS)
    decisions.sort(key=lambda entry: entry.page.recorded, reverse=True)
    how_to = _how_to(request, facts)
    kinds = [
        _corrections(request),
        request.items("fact", sorted(pinned, key=lambda entry: -priors.importance(entry.page)), PINNED),
        request.items("how_to", how_to, HOW_TO),
        _last_session(request),
        request.items("decision", decisions, DECISIONS),
        todos(request),
    ]
    for command in _commands(request):
        if not any(_VARIABLES.sub("", command.text) in fact.text for fact in how_to):
            yield command
    for one_of_each in zip_longest(*kinds):
        yield from filter(None, one_of_each)


def _corrections(request: Request) -> Iterator[Item]:
    """The retired facts that a file such as CLAUDE.md still states. The host reads it, so silence would not do."""
    imported = where.FACTS & where.with_property("loaded_by", caller.current.get().name)
    for name, wiki in request.wikis.items():
        pages = records(wiki.db, imported & ~where.CANONICAL, "last touched", CONSIDERED_FACTS)
        texts = first_passages(wiki.db, (page.id for page in pages))
        for page in pages:
            file, text = request.loaded_from(name, page), texts[page.id]
            about = {"still_in": file, "page": page.path, "wiki": name != PROJECT and name}
            for retired in request.marker.retired_in(text) if file else []:
                if retired["path"] == page.path:
                    later = (retired["replaced_by"],) if "replaced_by" in retired else ()
                    yield Item("no_longer_true", text, page.path, about, is_whole=True, later=later, place=CORRECTIONS)


def _how_to(request: Request, facts: where.PageFilter) -> list[CurrentPage]:
    """The facts that say how to build, test or check the project."""
    lasting = facts & ~where.of_type("issue", "event", "request", "goal")
    says_why_or_what = where.of_type("decision", "learning") | where.tagged("about")
    lasting &= ~(LEARNED & says_why_or_what)
    db = request.store.db
    expression = " OR ".join(phrase([stem]) for stem in content_stems(_TASKS))
    texts = opening_texts(db, matching(db, expression, lasting & where.CANONICAL, CONSIDERED_FACTS))
    saying_how = where.at_paths(path for path, text in texts.items() if _says_how(text))
    return request.current_pages(saying_how, "newest")[:HOW_TO_FACTS]


def _says_how(text: str) -> bool:
    """A fact about tests/cart.py or src/formatting.py names a task only by its file, unless that is a script to run."""
    names_a_task = not set(content_stems(_TASKS)).isdisjoint(content_stems(_SOURCE_FILE.sub(" ", text)))
    return names_a_task and bool(_SAYS_HOW.search(text) or NAMES_A_RUNNER.search(text))


def _commands(request: Request) -> Iterator[Item]:
    """The commands that tested, built and checked the project in the latest sessions that did so."""
    sessions = Talk(request).earlier()[:SESSIONS_WITH_COMMANDS]
    sections = leading_sections(request.home.db, [page.id for page in sessions], COMMANDS)
    best: dict[str, tuple[str, Record]] = {}
    for page in sessions:
        worked = _WORKED.findall("\n".join(section.text for section in sections if section.page == page.id))
        for command in sorted(filter(is_worth_repeating, worked), key=len):
            purpose = purpose_of(command)
            if purpose and (purpose not in best or narrows(best[purpose][0], command)):
                best[purpose] = command, page
    for purpose, (command, page) in best.items():
        if not request.marker.retired_in(command):
            attributes = {"to": purpose, "worked": page.date and dates.day(page.date)}
            yield Item("command", command, page.path, attributes, is_whole=True, place=HOW_TO)


def todos(request: Request) -> Iterator[Item]:
    """The latest first, from the project's list or, if no project is known, from every list."""
    store = request.store
    lists = where.at_paths([path_of(request.known_project)]) if request.known_project else TODO_PAGES
    for page in store.current().pages(lists, "newest"):
        yield from as_open_items(request, page.path)


def as_open_items(request: Request, path: str, lines: range | None = None) -> Iterator[Item]:
    """One that rests on a retired fact says so, and brings what holds now."""
    page = request.store.get(path)
    for todo, is_open in reversed(todos_on(page).items()) if page else []:
        if is_open and (lines is None or todo.line in lines):
            under = [(wiki, retired) for wiki, retired in request.retractions if retired.is_under(todo.text)][:1]
            about = {"page": path, "rests_on_retired": " ".join(retired.page.path for _, retired in under)}
            later = tuple(request.marker.later(wiki, old.successor) for wiki, old in under if old.successor)
            yield Item("open_item", todo.text, path, about, is_whole=True, later=later, place=TODOS)


def _last_session(request: Request) -> Iterator[Item]:
    """One that is under way has gone on from there."""
    talk = Talk(request)
    for session in [] if request.own_pages else talk.last():
        yield from talk.line("last_session", session, LAST_SESSION)
        if request.quotes_talk:
            yield from talk.last_words(session, LAST_SESSION)
