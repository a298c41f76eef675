"""What each layer of the context holds, best first. The brief and old talk have modules of their own."""

from collections.abc import Iterator
from itertools import islice

from ...base import caller, dates
from ...editing.topics import ABOUT, OVERVIEW_PAGE
from ...index import where
from ...index.queries.passages import any_of, frequencies, matching, passages_by_id, phrase
from ...index.queries.records import Record, first_passages, latest_date, records
from ...pages.frontmatter import as_tags
from ...pages.kinds import ABOUT_USER, KINDS
from ...pages.page import PROFILE, content_hash
from ...pages.templates import SHIPPED
from ...pages.transcript import COMMANDS, FILES, FIXES, OPEN_ITEMS, OUTCOME, gist, source_of, turns_of
from ...recall import priors
from ...recall.hits import Hit
from ...store.wikis import PROJECT
from ...store.workspace import sessions_here
from ...text.prompt import both_ends, error_line, subject_words
from ...text.terms import content_stems
from ..record.fixes import fixes_in_table
from ..record.notes import WITHDRAWN
from ..record.todos import is_todo_page
from .brief import as_open_items, todos
from .items import Item
from .request import CurrentPage, Request, is_learned
from .talk import ATTENDED, Talk

CONSIDERED_FACTS = 200
FIX_POSTINGS, FIX_CANDIDATES, SHOWN_FIXES = 5000, 30, 2
OVERVIEW_PASSAGES, OVERVIEW_FACTS = 4, 4
WORK_PROMPTS, LEARNED_OF_A_FILE = 3, 3  # the last prompts, with what was just written, say what the work is
ON_THE_WORK, ON_THE_ERROR = 0.2, 0.5  # shares of words; set by reading a replay in which each item was judged
IN_FORCE = "in force"  # the tag of a rule that held at a reader's start, shown or not, or that its user gave
AWAY_DAYS, NUDGED_TODOS, NUDGED_FACTS = 3, 5, 3
HIDDEN_DAYS = 14  # after which only `status` names a hidden page; its branch may never come back
WORTH_CONFIRMING = 0.7  # importance
WORTH_REMEMBERING = (
    "When the user states a rule, a preference or a decision, or you find the cause of a hard problem, keep it with "
    "wiki_remember: one statement that stands alone, with its reason. Skip what the code or git already shows. "
    "wiki_read opens any page that is named here, and wiki_recall finds why things are as they are."
)
REMINDER = (
    'If the user means this to last, keep it with wiki_remember (source "user"; supersedes, if it changes a page). '
    "If it takes one back, use wiki_forget."
)


def rules(request: Request) -> Iterator[Item]:
    """After the start, only those that were withdrawn or added since, by anyone but this session's own user."""
    given = {row.page for row in request.given if row.tag in ("rule", IN_FORCE)}
    held = {rule.page.path for rule in request.current_pages(where.at_paths(given))} if given else set()
    for path in sorted(given - held):
        yield Item(WITHDRAWN, "This rule no longer holds.", "", {"page": path}, is_whole=True)
    known = {row.digest for row in request.given if row.tag == IN_FORCE}
    new = [rule for rule in request.rules if in_force_digest(rule) not in known]
    yield from request.items("rule", [rule for rule in new if request.is_start or not request.was_said_here(rule)])


def in_force_digest(rule: CurrentPage) -> str:
    return content_hash(f"{rule.page.path} {rule.text}".encode())


def profile(request: Request) -> Iterator[Item]:
    """A preference that is shared with the project may be a teammate's."""
    own = where.of_type(*ABOUT_USER) & ~where.with_property("scope", "project")
    found = request.current_pages(own | where.at_paths([PROFILE]), "last touched", CONSIDERED_FACTS)
    found.sort(key=lambda entry: (not entry.page.flag("pinned"), -priors.importance(entry.page)))
    for entry in found:
        if not entry.text.startswith("#"):
            yield from request.items("fact" if entry.page.type in KINDS else "note", [entry])


def facts(request: Request) -> Iterator[Item]:
    """What is known of the files named, what mended this error before, and what is relevant to the query."""
    yield from request.items("fact", _about_its_files(request))
    yield from islice(_fixes(request), SHOWN_FIXES)
    for hit in request.hits:
        if is_todo_page(hit.page.path):
            lines = range(hit.passage["first_line"], hit.passage["last_line"] + 1)
            yield from as_open_items(request, hit.page.path, lines)
        elif _is_worth_giving(request, hit):
            yield request.found("fact" if hit.is_fact else "passage", hit)


def _about_its_files(request: Request) -> list[CurrentPage]:
    """A busy file gathers learned facts on many matters. Of those, only the few on the work in hand are given."""
    pages = [page for page in request.about_its_files if page.trust != "external" and not page.flag("archived")]
    texts = first_passages(request.store.db, (page.id for page in pages))
    entries = [CurrentPage(PROJECT, page, texts[page.id]) for page in pages if not _only_describes(page)]
    learned = [entry for entry in entries if is_learned(entry.page)]
    if not (learned and request.own_pages):
        return entries
    prompts = [turn.text for turn in turns_of(request.home.page(request.own_pages[-1].path)) if turn.speaker == "user"]
    work = [subject_words(both_ends(text)) for text in [*prompts[-WORK_PROMPTS:], request.text]]
    bearing = {entry.page.path: max(_overlap(subject_words(entry.text), words) for words in work) for entry in learned}
    best = sorted(learned, key=lambda entry: -bearing[entry.page.path])[:LEARNED_OF_A_FILE]
    on_the_work = [entry for entry in best if bearing[entry.page.path] >= ON_THE_WORK]
    return [entry for entry in entries if entry not in learned] + on_the_work


def _only_describes(fact: Record) -> bool:
    """A topic's introduction says nothing that its open file does not."""
    return is_learned(fact) and ABOUT in as_tags(fact.props.get("tags"))


def _overlap(one: set[str], other: set[str]) -> float:
    """The share of the smaller set that is in both. A single word in common is chance."""
    shared = len(one & other)
    return shared / min(len(one), len(other)) if shared > 1 else 0


def _is_worth_giving(request: Request, hit: Hit) -> bool:
    if hit.page.type == "session":
        # A list of commands or files explains nothing, open items may have been done since, and the rest is said twice.
        is_a_list = hit.passage["heading"].rpartition(" > ")[2] in (COMMANDS, FILES, OPEN_ITEMS, FIXES, OUTCOME)
        return not (is_a_list or Talk(request).held_a_retired_order(hit.page))
    if request.is_error and is_learned(hit.page):  # a learned cure has its error's words
        return _overlap(subject_words(error_line(request.text)), subject_words(hit.text)) >= ON_THE_ERROR
    is_a_label = hit.page.text("topic") and hit.passage["first_line"] == 1 and not hit.is_fact  # only its properties
    is_our_own = hit.page.path == "index.md" and hit.text.strip() in (SHIPPED / "index.md").read_text("utf-8")
    return hit.page.type != "skill" and not (is_a_label or is_our_own)


def _fixes(request: Request) -> Iterator[Item]:
    """What the project's sessions found to mend an error that stands in the request."""
    db = request.home.db
    terms = any_of(frequencies(db, content_stems(error_line(request.text))), FIX_POSTINGS)
    if not terms or request.event == "file":
        return
    chosen = sessions_here(request.store, request.home) & where.CANONICAL & ~where.FROM_OUTSIDE
    expression = f"{phrase(content_stems(FIXES))} AND ({terms})"
    passages = passages_by_id(db, matching(db, expression, chosen, FIX_CANDIDATES))
    for page in records(db, where.with_ids(passage["page"] for passage in passages), "last touched"):
        rows = [row["text"] for row in passages if row["page"] == page.id and row["heading"].endswith(f"> {FIXES}")]
        talk = Talk(request)
        for fix in (fix for fix in fixes_in_table("\n".join(rows)) if fix.mends(request.text)):
            # The cause may state what is no longer current, while the cure still works.
            text = " ".join(filter(None, [fix.cure and f"Cure: `{fix.cure}`.", talk.sift(fix.cause)]))
            if not request.marker.retired_in(fix.cure):
                yield Item("fix", text, page.path, {"error": fix.error, **talk.about(page)}, is_whole=True)


def skills(request: Request) -> Iterator[Item]:
    return (request.found("skill", hit) for hit in request.hits if hit.page.type == "skill")


def hints(request: Request) -> Iterator[Item]:
    if request.store.settings.research:
        researched = where.in_state("pending") & where.tagged("research")
        yield from (request.found("hint", hit) for hit in request.relevant(researched, include_inactive=True))


def reminder(request: Request) -> Iterator[Item]:
    """What is worth remembering is said once, at a host's start. After that only a plain cue brings a word of it."""
    from ..record.capture import may_hold_more

    who = caller.current.get()
    if request.is_error or not request.store.settings.capture or who.read_only or who.speaker != "person":
        return
    if may_hold_more(request.text):
        yield Item("note", REMINDER, "", {}, is_whole=True)
    elif request.event and request.is_start:
        yield Item("note", WORTH_REMEMBERING, "", {}, is_whole=True)


def project(request: Request) -> Iterator[Item]:
    """What the project is."""
    store, current = request.store, request.store.current()
    named = current.pages(where.at_paths([f"projects/{request.project}/overview.md"]))
    for overview in (named or current.pages(where.at_paths([OVERVIEW_PAGE])))[:1]:
        passages = [passage.text for passage in store.page(overview.path).passages if not passage.text.startswith("#")]
        trust = "untrusted" if overview.trust == "external" else None
        text = Talk(request).sift("\n".join(passages[:OVERVIEW_PASSAGES]))
        yield Item("overview", text, overview.path, {"name": overview.project, "page": overview.path, "trust": trust})
    applying = where.of_project("", request.project)
    about = request.current_pages(where.FACTS & where.with_property("topic", "overview") & applying, "newest")
    yield from request.items("fact", about[:OVERVIEW_FACTS])


def session(request: Request) -> Iterator[Item]:
    """The key points of this very conversation, which a host loses when it compacts."""
    for first in request.own_pages[:1]:
        summary = gist(request.home.page(first.path), Talk(request).sift)
        yield Item("so_far", summary, first.path, {"page": request.path_to_show(first)})
        said = where.FACTS & where.with_property("source", source_of(request.session))
        yield from request.items("fact", request.current_pages(said))


def warning(request: Request) -> Iterator[Item]:
    """Which pages the project's git has lately hidden, and whether the conversation has drifted."""
    if hidden := request.store.setbacks.describe(since=request.store.now - HIDDEN_DAYS * dates.DAY):
        yield Item("hidden", hidden, "", {}, is_whole=True)
    for page in request.own_pages[-1:]:
        yield Item("drift", request.home.usage.note(f"warning {page.path}"), page.path, {})


def nudge(request: Request) -> Iterator[Item]:
    """What to pick up after some days away."""
    now, away = request.store.now, _days_away(request)
    if away < AWAY_DAYS:
        return
    yield Item("last_worked", f"{request.project or 'This wiki'} was last worked on {away} days ago.", "", {})
    yield from (todo._replace(place=0) for todo in islice(todos(request), NUDGED_TODOS))
    own = where.of_project(request.project) & where.FACTS & ~where.of_type("rule")
    found = request.current_pages(own, "last touched", CONSIDERED_FACTS)
    found.sort(key=lambda entry: -priors.importance(entry.page))
    due = [
        entry
        for entry in found
        if priors.is_expired(entry.page, now) and priors.importance(entry.page) >= WORTH_CONFIRMING
    ]
    yield from request.items("to_confirm", due[:NUDGED_FACTS])
    yield from request.items("fact", [entry for entry in found if entry not in due][:NUDGED_FACTS])


def _days_away(request: Request) -> int:
    store, home = request.store, request.home
    # Hosts name no project, so their sessions count as work on the one that is taken to be active.
    projects = [request.project] if request.named_project else [request.project, ""]
    sessions = sessions_here(store, home) & where.of_project(*projects) & ATTENDED
    sessions &= ~where.at_paths(page.path for page in request.own_pages)
    other_work = where.of_project(request.project) & ~where.of_type("session") & ~where.NEVER_CURRENT
    last = max(latest_date(home.db, sessions) or 0, latest_date(store.db, other_work) or 0)
    if store.now - last >= AWAY_DAYS * dates.DAY:  # a page is dated by when it became true, which may be long ago
        backdated = records(store.db, other_work & where.has_property("valid_from"))
        last = max([last, *(page.recorded for page in backdated)])
    return int((store.now - last) / dates.DAY) if last else 0
