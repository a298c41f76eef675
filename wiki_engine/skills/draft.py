"""Gather what the wiki knows about how to do one thing: one page's procedure as written, and the facts on it."""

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
from .procedure import Procedure, find_procedure, steps_in
from .standalone import standalone, with_embeds

PAGES_TRIED, MOST_FACTS, MOST_REFERENCES, MOST_SUGGESTED = 15, 15, 5, 3
_HITS = 80
USABLE = (
    ~where.FROM_OUTSIDE
    & ~where.of_type("session", "diary", "event", "request", "profile")
    & ~where.has_property("text_hash")  # no export feeds another
)


@dataclass
class Skill:
    title: str
    procedure: Procedure | None = None
    facts: dict[str, str] = field(default_factory=dict)  # by their paths, oldest first
    facts_left_out: int = 0
    references: dict[str, str] = field(default_factory=dict)  # the pages that go along whole, each with what it is for
    pages: list[str] = field(default_factory=list)  # all that it was made from
    near: list[str] = field(default_factory=list)  # the titles of pages that were found, and hold other procedures


def usable_page(store: Store, target: str, linking: Page) -> Page | None:
    """The page that a link leads to, unless it is outside text or no longer current."""
    path = resolve(store.db, target, linking.path, {})
    known = record(store.db, path) if path else None
    if known and passes(store.db, known, USABLE) and store.current().holds(known):
        return store.get(known.path)
    return None


def expanded(store: Store, page: Page) -> tuple[str, list[str]]:
    return with_embeds(page, lambda target, linking: usable_page(store, target, linking))


def gather(store: Store, topic: str) -> Skill:
    found = _found(store, topic)
    documents = [store.page(page.path) for page in found if not _is_fact(page)][:PAGES_TRIED]
    candidates = (find_procedure(page, expanded(store, page)[0], topic) for page in documents)
    best = max(filter(None, candidates), key=lambda procedure: procedure.fit, default=None)
    if best:
        skill = Skill(standalone(best.title), best, references=_references(store, best))
        skill.pages = [best.page.path, *expanded(store, best.page)[1]]
        if not best.fit.of_name:  # found by a tag or a folder, which is wider than what the procedure does
            topic, found = best.title, _found(store, best.title)
    else:
        skill = Skill(topic[0].upper() + topic[1:])
        skill.near = [page.title for page in documents if steps_in(outline(page.body))][:MOST_SUGGESTED]
    # Within one second, the index's ids keep the order in which facts were remembered.
    facts = sorted(filter(_is_fact, found), key=lambda fact: (fact.recorded, fact.id))
    said = list(_on_the_topic([store.page(fact.path) for fact in facts], topic).items())
    skill.facts, skill.facts_left_out = dict(said[-MOST_FACTS:]), len(said[:-MOST_FACTS])
    skill.pages = list(dict.fromkeys([*skill.pages, *skill.facts, *skill.references]))
    return skill


def _is_fact(page: Record) -> bool:
    return page.type in KINDS and page.passages == 1


def _found(store: Store, topic: str) -> list[Record]:
    from ..recall.ranking.rank import rank

    search = Search(parse_query(topic, store.now), USABLE, limit=_HITS, per_page=1, follow_links=False)
    hits = [hit for hit in rank(store, search) if hit.relevance >= FLOOR and not hit.is_outranked]
    return [hit.page for hit in hits if not is_standing_page(hit.page.path)]


def _references(store: Store, procedure: Procedure) -> dict[str, str]:
    """The procedure's own page, if it is only a part of that, and the other procedures that its steps link to."""
    own = procedure.page
    steps = "\n".join(block.source for block in procedure.blocks if block.shape == "steps")
    linked = (usable_page(store, link.target, own) for link in find_links(steps, steps, 0, len(steps)) if link.target)
    others = {page.path: page for page in linked if page and page.path != own.path and steps_in(outline(page.body))}
    references = {} if procedure.is_whole_page else {own.path: "the whole page, with any prerequisites that it states"}
    return references | dict.fromkeys(list(others)[:MOST_REFERENCES], "steps that this procedure refers to")


def _on_the_topic(facts: list[Page], topic: str) -> dict[str, str]:
    """Being near the topic is not enough: a fact, with its tags, must hold most of the topic's words."""
    asked = set(content_stems(topic))
    said: dict[str, str] = {}
    for fact in facts:
        text = standalone(fact.body).strip()
        held = asked.intersection(content_stems(" ".join([text, *fact.tags])))
        if len(held) > len(asked) / 2 and not any(proof(other, text) == "same" for other in said.values()):
            said[fact.path] = text
    return said
