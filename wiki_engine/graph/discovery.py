"""Edges that the pages suggest but do not state. They are computed when asked for, and change no page."""

import math
import re
from collections.abc import Iterator
from functools import cache, partial
from typing import Literal, NamedTuple

from ..base import caller, paths
from ..base.fields import Limit
from ..base.replies import Reply, TypedDict
from ..index import where
from ..index.database import Database
from ..index.queries import meta
from ..index.queries.links import edges
from ..index.queries.passages import corpus_size, count_pages_matching, phrase
from ..index.queries.records import page_paths
from ..pages.kinds import KINDS
from ..pages.links import shared_folders, without_destinations
from ..pages.page import Page
from ..store.store import Store
from ..text.terms import stem, words
from .mentions import LINKABLE, Name, is_standing_page, mentions, names

ACTIVE, PROPOSED = 0.85, 0.2  # the confidences from which an edge has these states
UNSURE = 0.84  # the most for an edge that could retire a page, which is for a person to decide
NEIGHBOURS = 5
LONG_NAME = 3  # words; a longer name is no better evidence
MANY_PAGES = 500  # from here on, progress is shown
# The log-odds that a person would link the two pages, from tools/fit/discovery.py.
ODDS = {
    "base": -6.4,
    "mention": 0.65,
    "words": 0.85,
    "rarity": 3.5,
    "cosine": 2.25,
    "backlink": 1.65,
    "popularity": 0.1,
    "cue": 1.6,
}
_PHRASES = {
    "depends_on": r"depends? on|relies on|rely on|requires?|needs?|built on|because of|caused by",
    "required_by": r"required by|needed by|used by",
    "extends": r"extends?|builds? on|based on|adds? to",
    "supersedes": r"replaces|supersedes",
    "contradicts": r"contradicts|contrary to|conflicts with",
    "references": r"see(?: also)?|refer to|described in|learn more about|read about",
}
_CUE = re.compile("|".join(rf"\b(?P<{relation}>{phrases})\b" for relation, phrases in _PHRASES.items()), re.I)
# Words that may stand between a subject and its cue, or a cue and its object, and leave the statement as it is.
_FILLERS = frozenset("a an the our this these is are was also still heavily directly mainly now".split())
_CAUSES = ("because of", "caused by")
_BOTH_WAYS = ("unrelated", "supersedes", "contradicts", "required_by", "derived_from")  # nothing is proposed over these
_REACH = 120  # characters on each side of a cue
_OBJECT_WORDS = 5


class Proposal(TypedDict):
    path: str
    to: str
    relation: str
    confidence: float
    state: Literal["active", "proposed"]
    reason: str


class DiscoverReply(Reply):
    edges: list[Proposal]
    total: int


class Candidate(NamedTuple):
    path: str
    target: str
    evidence: dict[str, float]  # by the names in ODDS
    relation: str
    reason: str


class Cue(NamedTuple):
    relation: str
    phrase: str


def discover(store: Store, path: str | None = None, *, limit: Limit = 50) -> DiscoverReply:
    """Propose edges from unlinked mentions, cue phrases and nearest neighbours. No page changes; `relate` accepts one.

    From a confidence of 0.85 an edge is active; below that it waits for review.

    Args:
        path: Only edges from this page.
        limit: Most edges.
    """
    paths = [store.locate(path)] if path else page_paths(store.db, where.CANONICAL)
    found = proposals(store, paths)
    return {"edges": found[:limit], "total": len(found)}


def proposals(store: Store, paths: list[str]) -> list[Proposal]:
    """The surest first. Two pages that are merely close get one edge between them, not one each way."""
    best: dict[tuple[str, ...], Proposal] = {}
    for path, target, evidence, relation, reason in candidates(store, paths):
        odds = ODDS["base"] + sum(ODDS[name] * value for name, value in evidence.items())
        confidence = round(1 / (1 + math.exp(-odds)), 2)
        if relation in ("supersedes", "contradicts"):
            confidence = min(confidence, UNSURE)
        pair = ("named", path, target) if evidence["mention"] else ("close", *sorted((path, target)))
        if confidence >= (best[pair]["confidence"] if pair in best else PROPOSED):
            best[pair] = {
                "path": path,
                "to": target,
                "relation": relation,
                "confidence": confidence,
                "state": "active" if confidence >= ACTIVE else "proposed",
                "reason": reason,
            }
    return sorted(best.values(), key=lambda edge: (-edge["confidence"], edge["path"], edge["to"]))


def candidates(store: Store, paths: list[str]) -> Iterator[Candidate]:
    """Each pair worth weighing."""
    store.embed()
    db, around = store.db, cache(partial(_around, store.db))
    # While vectors are still to come, those of the pages would soon be out of date.
    is_embedded = bool(meta.vector_width(db)) and not store.vectors.missing()
    read_vectors = partial(store.vectors.of_pages, LINKABLE)
    pages, vectors = db.memo("page vectors", read_vectors) if is_embedded else read_vectors()
    rows = {path: row for row, path in enumerate(pages) if not is_standing_page(path)}
    for done, path in enumerate(paths, 1):
        if len(paths) > MANY_PAGES:
            caller.progress("Discovering edges", done, len(paths))
        if path not in rows or not (page := store.get_if_readable(path)):
            continue
        cosines, named = vectors @ vectors[rows[path]], _named(db, page)
        nearest = [pages[row] for row in (-cosines).argsort()[: NEIGHBOURS + 1] if cosines[row] > 0]
        for target in dict.fromkeys([*named, *nearest]):
            if target == path or target in around(path)[0] or target not in rows:
                continue
            (name, cue), (outgoing, incoming) = named.get(target, ((), None)), around(target)
            evidence = {
                "mention": float(bool(name)),
                "words": min(len(name) / LONG_NAME, 1),
                "rarity": _link_share(db, name, len(incoming)) if name else 0,
                "cosine": float(cosines[rows[target]]),
                "backlink": float(path in outgoing),
                "popularity": math.log1p(len(incoming)),
                "cue": float(bool(cue)),
            }
            relation = cue.relation if cue else "references"
            yield Candidate(path, target, evidence, relation, _reason(evidence, cue, target in nearest))


def _reason(evidence: dict[str, float], cue: Cue | None, is_near: bool) -> str:
    said = []
    if evidence["mention"]:
        said.append(f"names it after '{cue.phrase}'" if cue else "names it without a link")
    if is_near:
        said.append(f"close in meaning ({evidence['cosine']:.2f})")
    if evidence["backlink"]:
        said.append("it links back")
    return "; ".join(said)


def _around(db: Database, path: str) -> tuple[set[str], set[str]]:
    """The pages that it has an edge to, and the others that have one to it."""
    outgoing, incoming = set[str](), set[str]()
    for source, target, relation, _, _ in edges(db, path):
        if source == path:
            outgoing.add(target)
        else:
            (outgoing if relation in _BOTH_WAYS else incoming).add(source)
    return outgoing, incoming


def _named(db: Database, page: Page) -> dict[str, tuple[Name, Cue | None]]:
    """The pages that the prose names outside its links, each with its best name and any cue before that."""
    prose = re.sub(r"https?://\S+", " nolink ", without_destinations(page.prose, " nolink "))
    cued = dict(cues(db, page, prose))
    found = {}
    for name in sorted(dict.fromkeys(mentions(db, prose)), key=lambda name: (name in cued, len(name))):
        target = max(names(db)[name], key=lambda path: shared_folders(path, page.path))
        found[target] = (name, cued.get(name))
    return found


def _link_share(db: Database, name: Name, links: int) -> float:
    """Of the pages that hold a name, about what share mean the page by it. It is low for a common word."""
    known: dict[Name, int] = db.memo("pages naming", dict)
    if name not in known:
        known[name] = count_pages_matching(db, phrase(name))
    return min((links + 1) / max(min(known[name], corpus_size(db).pages) - 1, 1), 1)


def cues(db: Database, page: Page, prose: str) -> Iterator[tuple[Name, Cue]]:
    """Each name that follows a cue. A typed relation needs the page itself as the subject of the sentence."""
    for found in _CUE.finditer(prose):
        relation = found.lastgroup or "references"
        before = re.split(r"[.!?]\s|[\n|]", prose[max(found.start() - _REACH, 0) : found.start()])[-1]
        after = re.split(r"[.,;\n]", prose[found.end() : found.end() + _REACH])[0]
        name = next(mentions(db, " ".join(after.split()[:_OBJECT_WORDS])), None)
        if name is None:
            continue
        if relation == "references" or (_opens_with(after, name) and _is_the_subject(page, before, found[0])):
            yield name, Cue(relation, found[0])


def _bare(text: str) -> Name:
    return tuple(stem(word) for word in words(text) if word not in _FILLERS)


def _opens_with(text: str, name: Name) -> bool:
    return _bare(text)[:1] == name[:1] or tuple(map(stem, words(text)))[:1] == name[:1]


def _is_the_subject(page: Page, before: str, phrase: str) -> bool:
    """As in "Refunds depend on…", or a bare "Depends on: …". In "well, that depends on…" it is not."""
    if page.type in KINDS and phrase.lower() in _CAUSES:
        return True  # a fact's page is its statement
    if not words(before):
        return phrase[0].isupper() and phrase.lower() not in ("need", "require", "extend", "add to", *_CAUSES)
    subject = _bare(before)
    own_names = [page.title, paths.stem(page.path), *page.aliases, "page"]
    return bool(subject) and subject in map(_bare, own_names)
