"""Gather what the wiki knows about how to do one thing: one page's procedure, and the facts that bear on it."""

import re
from dataclasses import dataclass, field

from ..compare.proof import proof
from ..graph.mentions import is_standing_page
from ..index import where
from ..index.queries.files import resolve
from ..index.queries.records import Record, passes, record
from ..pages.kinds import KINDS
from ..pages.links import find_links
from ..pages.page import Page
from ..recall.ranking.query import parse_query
from ..recall.ranking.request import FLOOR, Search
from ..sources.outline import outline
from ..store.store import Store
from ..text.terms import content_stems
from . import procedures
from . import sections as skill_sections
from .procedures import Item, Procedure
from .standalone import standalone, with_embeds

PAGES_TRIED = 15
MOST_FACTS = 15  # in any section but the steps, which are never cut
MOST_REFERENCES = 5
MOST_SUGGESTED = 3
_HITS = 80
_SHARED_WITH_STEPS = 2  # words
_USABLE = (
    ~where.FROM_OUTSIDE
    & ~where.of_type("session", "diary", "event", "request", "profile")
    & ~where.has_property("text_hash")  # no export feeds another
)


@dataclass
class Draft:
    title: str
    intro: str = ""
    summary: str = ""  # a sentence for the description
    items: list[Item] = field(default_factory=list)
    references: dict[str, str] = field(default_factory=dict)  # the pages that go along whole, each with what it is for
    pages: list[str] = field(default_factory=list)  # all that it was made from
    near: list[str] = field(default_factory=list)  # the titles of pages that were found, and hold other procedures
    facts_left_out: int = 0
    has_material: bool = False  # whether the wiki has anything on the topic, procedural or not

    @property
    def has_steps(self) -> bool:
        return any(item.section == "Steps" for item in self.items)


def usable_page(store: Store, target: str, linking: Page) -> Page | None:
    """The page that a link leads to, unless it is untrusted or no longer believed."""
    path = resolve(store.db, target, linking.path, {})
    known = record(store.db, path) if path else None
    if known and passes(store.db, known, _USABLE) and store.current().holds(known):
        return store.get(known.path)
    return None


def expanded(store: Store, page: Page) -> tuple[str, list[str]]:
    return with_embeds(page, lambda target, linking: usable_page(store, target, linking))


def gather(store: Store, topic: str) -> Draft:
    found = _found(store, topic)
    documents = [store.page(page.path) for page in found if not _is_fact(page)][:PAGES_TRIED]
    candidates = [procedures.find_procedure(page, expanded(store, page)[0], topic) for page in documents]
    best = max(filter(None, candidates), key=lambda procedure: procedure.fit, default=None)
    draft = _from_procedure(store, best) if best else Draft(topic[0].upper() + topic[1:])
    draft.has_material = bool(found)
    if not best:
        draft.near = [page.title for page in documents if procedures.steps_in(outline(page.body))][:MOST_SUGGESTED]
    elif not best.fit.of_name:  # found by a tag or a folder, which is wider than what the procedure does
        topic, found = best.title, _found(store, best.title)
    # Within one second, the index's ids keep the order in which facts were remembered.
    facts = sorted(filter(_is_fact, found), key=lambda fact: (fact.recorded, fact.id))
    _add_facts(draft, [store.page(fact.path) for fact in facts], topic)
    draft.pages = list(dict.fromkeys([*(item.path for item in draft.items), *draft.pages, *draft.references]))
    return draft


def _is_fact(page: Record) -> bool:
    return page.type in KINDS and page.passages == 1


def _found(store: Store, topic: str) -> list[Record]:
    from ..recall.ranking.rank import rank

    search = Search(parse_query(topic, store.now), _USABLE, limit=_HITS, per_page=1, follow_links=False)
    hits = [hit for hit in rank(store, search) if hit.relevance >= FLOOR and not hit.is_outranked]
    return [hit.page for hit in hits if not is_standing_page(hit.page.path)]


def _from_procedure(store: Store, procedure: Procedure) -> Draft:
    page = procedure.page
    intro, items, left_out = procedures.sort(procedure)
    own_summary = standalone(page.prop("description")) if procedure.title == page.title else ""
    opening = next((block.text for block in outline(intro) if block.shape == "paragraph"), "")
    draft = Draft(procedure.title, intro, own_summary or opening, items, pages=expanded(store, page)[1])
    if left_out:
        draft.references[page.path] = f"the whole page, which also covers: {'; '.join(left_out)}"
    for linked in _needed_pages(store, procedure)[:MOST_REFERENCES]:
        draft.references[linked.path] = "steps that this procedure refers to"
    return draft


def _needed_pages(store: Store, procedure: Procedure) -> list[Page]:
    """The other procedures that its prerequisites and steps link to."""
    lists = [block for block in [*procedure.needs, *procedure.blocks] if procedures.is_asked_of_the_reader(block)]
    text = "\n".join(block.source for block in lists)
    targets = dict.fromkeys(link.target for link in find_links(text, text, 0, len(text)) if link.target)
    pages = {page.path: page for target in targets if (page := usable_page(store, target, procedure.page))}
    pages.pop(procedure.page.path, None)
    return [
        page
        for page in pages.values()
        if skill_sections.is_order(page.title) and procedures.steps_in(outline(page.body))
    ]


def _add_facts(draft: Draft, pages: list[Page], topic: str) -> None:
    """A page's own steps and prerequisites are never added to: beside them, such a fact is a note."""
    asked = procedures.topic_stems(topic)
    complete = {item.section for item in draft.items} & {"Steps", "Prerequisites"}
    added: list[Item] = []
    for page in pages:
        text = _said(page)
        section = skill_sections.section_for(text, page.type)
        if section in complete:
            section = "Notes"
        is_new = not any(proof(item.text, text) == "same" for item in added)
        if is_new and _holds_most(" ".join([text, *page.tags, page.project]), asked):
            added.append(Item(section, text, page.path))
    draft.items += _in_order([item for item in added if item.section == "Steps"])
    in_steps = {stem for item in draft.items if item.section == "Steps" for stem in content_stems(item.text)}
    for section in skill_sections.SECTIONS:
        if section != "Steps":
            facts = [item for item in added if item.section == section and _bears_on(item.text, asked, in_steps)]
            draft.items += facts[-MOST_FACTS:]
            draft.facts_left_out += len(facts[:-MOST_FACTS])


def _holds_most(text: str, asked: set[str]) -> bool:
    """Being near the topic is not enough: a fact must hold most of its words."""
    return len(asked.intersection(content_stems(text))) > len(asked) / 2


def _bears_on(text: str, asked: set[str], in_steps: set[str]) -> bool:
    """A tag or a project covers many tasks, so a fact that has the topic only there must touch on the steps."""
    return _holds_most(text, asked) or len(in_steps.intersection(content_stems(text))) >= _SHARED_WITH_STEPS


def _said(fact: Page) -> str:
    """A fact on one line, unless it has a list or code of its own."""
    text = standalone(fact.body).strip()
    return text if re.search(r"\n\s*(?:```|[-*] |\d+[.)] )", text) else " ".join(text.split())


def _in_order(steps: list[Item]) -> list[Item]:
    """A fact that says which step it is goes there; any other follows the one recorded before it."""
    places, latest = [], 0
    for step in steps:
        place = skill_sections.place_of(step.text)
        if place is not None and place != skill_sections.LAST:
            latest = place
        places.append(latest if place is None else place)
    return [step for _, step in sorted(zip(places, steps, strict=True), key=lambda pair: pair[0])]
