"""Topic pages and the project's overview. Each holds a generated list that is made from current, shared facts."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..base import paths
from ..base.phrases import counted
from ..index import where
from ..index.current import Current
from ..index.queries import links
from ..index.queries.records import Record, page_paths, records
from ..pages import edit, templates
from ..pages.audience import is_private
from ..pages.frontmatter import as_tags, new_header
from ..pages.kinds import KINDS
from ..pages.links import plain, wikilink
from ..pages.page import Page
from ..store.change import Change
from ..store.store import Store
from ..text.sentences import split_sentences

OVERVIEW = "Overview"  # the topic whose facts stand on the overview itself
OVERVIEW_PAGE = "projects/overview.md"  # not named for the project's folder, which teammates name as they like
ABOUT, DROPPED, LIMIT, PROPOSED = "about", "dropped", "limit", "proposed"  # tags
FEWEST_FACTS = 2  # for a page of their own
_SECTIONS = ("What it is", "Design", "Rules", "What was dropped", "Pitfalls", "Only proposed")
_HAS_A_TOPIC = where.FACTS & where.has_property("topic")

Topic = tuple[str, str]  # a project, which is mostly empty, and the slug of a name


def topics_in(store: Store) -> list[str]:
    """The names of the topics, those with the most facts first."""
    facts = records(store.db, _HAS_A_TOPIC & where.in_state("canonical", "pending"), "oldest")
    return [name for name, _ in Counter(fact.text("topic") for fact in facts).most_common()]


def follow_change(store: Store, change: Change) -> None:
    """Make the lists again if a change touches a fact that is on one, or belongs on one."""
    if any(_bears_on_a_list(store, change, path) for path in change.pages):
        refresh(store, change)


def _bears_on_a_list(store: Store, change: Change, path: str) -> bool:
    planned, before = change.pages[path], change.original(path)
    if change.merged:  # it brings the other side's lists, and empties those that both sides have changed
        return bool(planned and planned.prop("topic") and edit.LIST_START in planned.text and not planned.listed)
    facts = [page for page in (planned, before) if page and page.type in KINDS]
    if not facts:
        return False
    replaced = store.current(change).replaced_by(planned) if planned else []
    return any(fact.prop("topic") for fact in facts) or any(_lists_holding(store, old) for old in [path, *replaced])


def _lists_holding(store: Store, path: str) -> list[str]:
    made_from_it = where.at_paths(links.sources(store.db, path, "derived_from"))
    return page_paths(store.db, made_from_it & where.has_property("topic"))


def refresh(store: Store, change: Change) -> None:
    """Bring every topic page, and each overview, up to date."""
    facts, pages = _facts(store, change), _pages(store, change)
    for topic in sorted(facts.keys() | pages.keys()):
        own = facts.get(topic, [])
        if topic[1] != paths.slug(OVERVIEW) and (topic in pages or len(own) >= FEWEST_FACTS):
            path = pages.get(topic) or _start(store, change, topic, own)
            if path:
                pages[topic] = path
                _write(change, path, _sections(change, own), own)
    for project in sorted({project for project, _ in [*facts, *pages]}):
        _overview(store, change, project, facts, pages)


def _facts(store: Store, change: Change) -> dict[Topic, list[Record]]:
    """Oldest first. A fact that replaced another, and names no topic, takes its place."""
    current = Current(store.db, store.now, planned=change.pages)  # as all branches read it
    private = store.private(change)
    found: dict[Topic, dict[str, Record]] = defaultdict(dict)
    for named in _as_planned(store, change, _HAS_A_TOPIC):
        fact = current.version_of(named) if named.type in KINDS and named.text("topic") else None
        if fact and fact.type in KINDS and fact.path not in private and fact.trust != "external":
            fact.props = {"topic": named.text("topic")} | fact.props
            found[_topic_of(fact)][fact.path] = fact
    projects = {project for project, _ in found}
    if len(projects) == 2 and "" in projects:  # agents name a wiki's only project on some facts, and not on others
        for project, slug in [topic for topic in found if topic[0]]:
            found["", slug] |= found.pop((project, slug))
    return {topic: sorted(own.values(), key=lambda fact: (fact.recorded, fact.path)) for topic, own in found.items()}


def _pages(store: Store, change: Change) -> dict[Topic, str]:
    """A topic's page is known by its properties, so a person can move it or give it another heading."""
    pages = _as_planned(store, change, where.of_type("topic") & where.has_property("topic"))
    return {_topic_of(page): page.path for page in pages if page.type == "topic" and page.text("topic")}


def _as_planned(store: Store, change: Change, chosen: where.PageFilter) -> Iterable[Record]:
    """The chosen pages that a change leaves alone, and all that it writes."""
    yield from (page for page in records(store.db, chosen, "path") if page.path not in change.pages)
    yield from filter(None, map(store.current(change).record, list(change.pages)))


def _topic_of(page: Record) -> Topic:
    return page.project, paths.slug(page.text("topic"))


def _start(store: Store, change: Change, topic: Topic, facts: list[Record]) -> str:
    name = plain(facts[0].text("topic"))
    path = change.free_path("concepts", name)
    if change.why_left_out(path):
        return ""
    header = new_header({"type": "topic", "topic": name} | ({"project": topic[0]} if topic[0] else {}))
    return change.write(path, header + templates.render(store.settings.home, "topic.md", title=name)).path


def _write(change: Change, path: str, lines: list[str], facts: list[Record]) -> None:
    page = change.get(path)
    if page and page.can_set_properties:
        change.write(path, edit.set_list(page.editable, lines))
        change.set(path, derived_from=[wikilink(fact.path) for fact in facts] or None)


def _sections(change: Change, facts: list[Record]) -> list[str]:
    lines = []
    for section in _SECTIONS:
        if entries := [_entry(change.page(fact.path)) for fact in facts if _section_of(fact) == section]:
            lines += [f"## {section}", *entries]
    return lines


def _section_of(fact: Record) -> str:
    about, design, rules, dropped, pitfalls, proposed = _SECTIONS
    tags = as_tags(fact.props.get("tags"))
    by_tag = (section for tag, section in ((PROPOSED, proposed), (DROPPED, dropped), (ABOUT, about)) if tag in tags)
    return next(by_tag, {"rule": rules, "learning": pitfalls, "issue": pitfalls}.get(fact.type, design))


def _entry(fact: Page) -> str:
    reason = f" *Why:* {fact.prop('reason')}" if fact.prop("reason") else ""
    branch = f"On the branch `{fact.prop('branch')}`: " if fact.prop("scope") == "branch" else ""
    link = wikilink(fact.path, fact.prop("created")[:10] or "source")
    return _line(link, f"{branch}{fact.statement}{reason}")


def _line(*parts: str) -> str:
    return " ".join(" ".join(["-", *parts]).replace("<!--", "< !--").split())


def _overview(
    store: Store, change: Change, project: str, facts: dict[Topic, list[Record]], pages: dict[Topic, str]
) -> None:
    """What the project is, a line for each topic page, and the facts whose topic has no page yet."""
    path = f"projects/{project}/overview.md" if project else OVERVIEW_PAGE
    private = set(page_paths(store.db, where.PRIVATE & where.of_type("topic")))
    about, listed, loose = facts.get((project, paths.slug(OVERVIEW)), []), [], []
    for topic, own in sorted(facts.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        if topic[0] != project or own is about:
            continue
        if topic in pages and (pages[topic] not in private or not is_private(change.page(pages[topic]))):
            link = wikilink(pages[topic], change.page(pages[topic]).title)
            opening = [change.page(fact.path).statement for fact in own if _section_of(fact) == _SECTIONS[0]][:1]
            listed.append(_line(link, f"({counted(len(own), 'fact')})", *split_sentences("".join(opening))[:1]))
        else:
            loose += own
    lines = [_entry(change.page(fact.path)) for fact in about]
    lines += ["## Topics", *listed] if listed else []
    lines += _sections(change, loose)
    if change.why_left_out(path) or not (lines or change.get(path)):
        return
    if change.get(path) is None:
        change.write(path, templates.render(store.settings.home, "overview.md", project=project))
    if change.page(path).can_set_properties and not project:
        change.set(path, topic=OVERVIEW)
    _write(change, path, lines, [*about, *loose])
