"""The brief: what every session should know at its start."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from ...base import caller, dates
from ...index import where
from ...index.queries.passages import matching, opening_texts, phrase
from ...index.queries.records import Record, first_passages, records
from ...index.queries.sections import leading_sections
from ...pages.transcript import COMMANDS, gist, turns_of
from ...recall import priors as standing
from ...store.wikis import PROJECT
from ...text.terms import content_stems
from ..record.todos import TODO_PAGES, open_todos, path_of
from .items import Item
from .request import Belief, Request

CONSIDERED_FACTS = 500
HOW_TO_FACTS, SESSIONS_WITH_COMMANDS = 6, 20
LAST_WORDS_CHARS = 400
CORRECTIONS, PINNED, HOW_TO, DECISIONS, TODOS, LAST_SESSION = range(6)  # the order in which they are shown

_TASKS = "test build built lint compile typecheck format install pytest"
_RUNNER = (
    r"pytest|tox|nox|make|just|npm|pnpm|yarn|bun|npx|deno|cargo|go|mvn|gradlew?|dotnet|uv|poetry|hatch|python3?|rake"
    r"|rspec|bundle|mix|composer|phpunit|cmake|ctest|bazel|swift|xcodebuild|flutter|docker|ruff|mypy|tsc|jest|vitest"
)
_SAYS_HOW = re.compile(
    rf"`|\./\w|\b(?:(?:runs?|built|build|tested|test) (?:\w+ ){{0,3}}(?:with|via|by|using)|command|{_RUNNER})\b", re.I
)
_SOURCE_FILE = re.compile(r"(?<![\w./-])\w[\w./-]*\.(?!(?:sh|bat|ps1)\b)[a-z]\w{0,3}\b")
_WORKED = re.compile(r"^- `([^`\n]+)`\r?$", re.M)
# What a command is for, by the first of these that it holds.
_PURPOSES = {
    "test": re.compile(r"\b(?:py|c|vi)?tests?\b|\b(?:jest|rspec|tox|nox|phpunit|unittest)\b"),
    "build": re.compile(r"\b(?:build|compile|tsc)\b|^make$"),
    "check": re.compile(r"\b(?:(?:es)?lint|check|typecheck|ruff|mypy|clippy)\b"),
}
_ONE_TARGET = re.compile(r"(?:^| )(?:-k |-t |-run |[\w.]\S*(?:/|::|\.[a-z]))")
_RUNS_A_TASK = re.compile(rf"(?:\w+=\S+ )*(?:\S*/\S+|{_RUNNER})(?: (?!install|add|-c )|$)")


def brief(request: Request) -> Iterator[Item]:
    """The kinds take turns, so that a long list of one leaves room for the others."""
    applying = where.of_project("", request.known_project) if request.known_project else where.EVERY_PAGE
    facts = where.FACTS & ~where.of_type("rule") & ~where.at_pattern("projects/*/overview.md") & applying
    pinned = request.believed(facts & where.with_property("pinned", "true", "yes", "on", "1"), "newest")
    decisions = request.believed(where.of_type("decision") & applying, "newest", CONSIDERED_FACTS)
    decisions.sort(key=lambda belief: belief.page.recorded, reverse=True)
    kinds = [
        _corrections(request),
        request.items("fact", sorted(pinned, key=lambda belief: -standing.importance(belief.page)), PINNED),
        request.items("how_to", _how_to(request, facts), HOW_TO),
        _last_session(request),
        request.items("decision", decisions, DECISIONS),
        todos(request),
    ]
    yield from _commands(request)
    for one_of_each in zip_longest(*kinds):
        yield from filter(None, one_of_each)


def _corrections(request: Request) -> Iterator[Item]:
    """The retired facts that a file such as CLAUDE.md still states. The host reads it, so silence would not do."""
    imported = where.FACTS & where.with_property("loaded_by", caller.current.get().name)
    for name, wiki in request.wikis.items():
        pages = records(wiki.db, imported & ~where.CANONICAL, "last touched", CONSIDERED_FACTS)
        texts = first_passages(wiki.db, (page.id for page in pages))
        for page in pages:
            file = request.loaded_from(name, page)
            for retired in request.marker.retired_in(texts[page.id]) if file else []:
                if retired["path"] == page.path:
                    later = (retired["replaced_by"],) if "replaced_by" in retired else ()
                    about = {"still_in": file, "page": page.path, "wiki": name if name != PROJECT else None}
                    yield Item("no_longer_true", texts[page.id], about, is_whole=True, later=later, place=CORRECTIONS)


def _how_to(request: Request, facts: where.PageFilter) -> list[Belief]:
    """The facts that say how to build, test or check the project."""
    lasting = facts & ~where.of_type("issue", "event", "request", "goal")
    db = request.store.db
    expression = " OR ".join(phrase([stem]) for stem in content_stems(_TASKS))
    texts = opening_texts(db, matching(db, expression, lasting & where.CANONICAL, CONSIDERED_FACTS))
    saying_how = where.at_paths(path for path, text in texts.items() if _says_how(text))
    return request.believed(saying_how, "newest")[:HOW_TO_FACTS]


def _says_how(text: str) -> bool:
    """A fact about tests/cart.py or src/formatting.py names a task only by its file, unless that is a script to run."""
    names_a_task = not set(content_stems(_TASKS)).isdisjoint(content_stems(_SOURCE_FILE.sub(" ", text)))
    return names_a_task and bool(_SAYS_HOW.search(text))


def _commands(request: Request) -> Iterator[Item]:
    """The commands that tested, built and checked the project in the latest sessions that did so."""
    sessions = request.earlier_sessions(SESSIONS_WITH_COMMANDS)
    sections = leading_sections(request.home.db, [page.id for page in sessions], COMMANDS)
    best: dict[str, tuple[str, Record]] = {}
    for page in sessions:
        worked = _WORKED.findall("\n".join(section.text for section in sections if section.page == page.id))
        for command in sorted(filter(_RUNS_A_TASK.match, worked), key=len):
            purpose = next((name for name, pattern in _PURPOSES.items() if pattern.search(command)), "")
            if purpose and (purpose not in best or _narrows(best[purpose][0], command)):
                best[purpose] = command, page
    for purpose, (command, page) in best.items():
        if not request.marker.retired_in(command):
            attributes = {"to": purpose, "worked": page.date and dates.day(page.date)}
            yield Item("command", command, attributes, is_whole=True, place=HOW_TO)


def _narrows(command: str, general: str) -> bool:
    """Whether it is the general command, kept to one file or test. A flag that was added may be needed, and stays."""
    added = command.removeprefix(f"{general} ")
    return added != command and bool(_ONE_TARGET.search(added))


def todos(request: Request) -> Iterator[Item]:
    """The latest first, from the project's list or, if no project is known, from every list."""
    store = request.store
    lists = where.at_paths([path_of(request.known_project)]) if request.known_project else TODO_PAGES
    for page in store.current().pages(lists, "newest"):
        yield from as_open_items(page.path, store.page(page.path).text)


def as_open_items(path: str, text: str) -> Iterator[Item]:
    for todo in reversed(open_todos(text)):
        yield Item("open_item", todo, {"page": path}, is_whole=True, place=TODOS)


def _last_session(request: Request) -> Iterator[Item]:
    """What the last session was about, and where it stopped. One that is under way has gone on from there."""
    if request.own_pages:
        return
    for session in request.earlier_sessions(1):
        summary = gist(request.home.page(session.path), request.marker.without_retired)
        yield Item("last_session", summary, request.about_session(session), place=LAST_SESSION)
        turns = turns_of(request.last_page_of(session))
        asked_at = max((at for at, turn in enumerate(turns) if turn.speaker == "user"), default=0)
        # The last prompt, and the last of the answers to it.
        for turn in request.still_current(turns[asked_at:][:1] + turns[asked_at + 1 :][-1:]):
            text = turn.text[:LAST_WORDS_CHARS]
            if " ".join(text.split()) not in summary:
                yield Item("last_turn", text, {"role": turn.speaker}, place=LAST_SESSION)
