"""From the best hits, follow edges to pages that the query's words do not reach.

Causal edges are typed links. Entity edges are computed: they join facts that name the same things.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...index import where
from ...index.queries import links
from ...index.queries.passages import frequencies, matching, phrase
from ...index.queries.records import Record, records
from ...pages.entities import entities
from ...pages.kinds import KINDS
from ...store.store import Store
from ...text.languages import ENGLISH, language_of, without_stop_words
from ...text.terms import content_stems, stem, term_hash, words
from ..hits import Hit, first_hit
from .conflicts import winners_over
from .query import Query

# The share of a hit's score that passes along each kind of edge.
SHARES = {
    "why": {"causal": 0.9, "entity": 0.6},
    "when": {"causal": 0.5, "entity": 0.5},
    "entity": {"entity": 0.75, "causal": 0.6},
    "general": {"entity": 0.75, "causal": 0.5},
}
SEEDS, DEPTH, FAN = 3, 3, 5
SEED_RELEVANCE = 0.3  # a hit with less leads nowhere
ANSWERING_SHARE = 0.98  # in place of the edge's share, for a step that answers more of the question
CITED, MENTIONED = 0.7, 0.6  # the strength of a citation beside a cause, and of a mention beside a subject
NAMES = 4  # of one fact are followed
COMMON_NAME = 200  # a name in more passages than this joins nothing

Edges = Iterator[tuple[Record, float, str]]


class Hop(NamedTuple):
    hit: Hit
    unanswered: set[str]  # the query's stems that no page on the way here holds


def spread(store: Store, query: Query, hits: list[Hit], contested: set[str]) -> list[Hit]:
    """Hits for the pages reached. `hits` are best first, and one that lost a conflict leads nowhere."""
    seeds = [hit for hit in hits[: 2 * SEEDS] if not hit.is_outranked and hit.relevance >= SEED_RELEVANCE][:SEEDS]
    visited = {hit.page.path for hit in seeds[:1]}
    frontier = [Hop(hit, _unanswered(set(query.stems), hit)) for hit in seeds]
    reached: list[Hit] = []

    def is_beaten(page: Record) -> bool:
        return page.path in contested and bool(winners_over(store, page, store.current().opponents(page)))

    for _ in range(DEPTH):
        steps = [
            step
            for origin, unanswered in frontier
            for step in _steps_from(store, query, origin, unanswered)
            if step.hit.page.path not in visited and not is_beaten(step.hit.page)
        ]
        steps.sort(key=lambda step: -step.hit.score)
        reached += [step.hit for step in steps]
        frontier = [step for step in steps if step.unanswered and step.hit.is_fact][:SEEDS]
        visited.update(step.hit.page.path for step in frontier)
    return reached


def _steps_from(store: Store, query: Query, origin: Hit, unanswered: set[str]) -> Iterator[Hop]:
    for kind, share in SHARES[query.intent].items():
        for page, strength, label in _FOLLOW[kind](store, origin, query):
            if page.path != origin.page.path:
                hit = first_hit(store.db, page, {}, origin.relevance * share)
                left = _unanswered(unanswered, hit)
                hit.add("graph", origin.score * strength * (share if left == unanswered else ANSWERING_SHARE))
                hit.via = f"{label} {origin.page.path}"
                yield Hop(hit, left)


def _unanswered(stems: set[str], hit: Hit) -> set[str]:
    return {term for term in stems if term_hash(term) not in hit.passage["terms"]}


def _causal(store: Store, hit: Hit, query: Query) -> Edges:
    """What a page depends on; for a decision, also the pages that it cites."""
    path = hit.page.path
    causes = links.targets(store.db, path, "depends_on", "derived_from") + links.sources(store.db, path, "required_by")
    is_explaining = query.intent == "why" and hit.page.type == "decision"
    cited = links.targets(store.db, path, "link", "references") if is_explaining else []
    for page in records(store.db, where.at_paths([*causes, *cited][: 2 * FAN]), "path") if causes or cited else []:
        yield (page, 1, "cause of") if page.path in causes else (page, CITED, "cited by")


def _entity(store: Store, hit: Hit, query: Query) -> Edges:
    """Facts about the things that a fact names. Those that open with the name are about it, not merely near it."""
    text = hit.passage["text"] if hit.is_fact else ""
    names = entities(text, loosely=True)
    if names and (language := language_of(text)) != ENGLISH:  # "Das" and "Las" have capitals, and name nothing
        names = [name for name in names if without_stop_words(name, language)]
    for name in names[:NAMES]:
        stems = [stem(word) for word in words(name)]
        if not stems or (set(content_stems(name)) <= set(query.stems) and query.intent != "entity"):
            continue
        if min(frequencies(store.db, stems).values()) > COMMON_NAME:
            continue
        ids = matching(store.db, phrase(stems), where.EVERY_PAGE, 4 * FAN)
        for page in records(store.db, where.holding_passages(ids)):
            if page.type in KINDS:
                is_subject = not page.title.casefold().endswith(name.casefold())
                yield page, 1 if is_subject else MENTIONED, f"shares '{name}' with"


_FOLLOW = {"causal": _causal, "entity": _entity}
