"""Edges that the pages suggest but do not state. They are computed when asked for, and change no page."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from ..index import where
from ..index.database import Database
from ..index.links import edges as all_edges
from ..index.passages import corpus_size, count_pages_matching, phrase, stored_vectors
from ..index.records import page_paths, records
from ..index.vectors import unit_rows
from ..pages import caller
from ..pages.fields import Limit
from ..pages.links import shared_folders
from ..pages.page import Page
from ..store.store import Reply, Store
from .mentions import Name, is_standing_page, mentions, names

ACTIVE, PROPOSED = 0.85, 0.2
NEIGHBOURS = 5
# The log-odds that a person would link the two pages, fitted on links hidden from a real vault.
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
# The words just before a mention name the relation.
_CUES = {
    "depends_on": r"depends? on|relies on|rely on|requires?|needs?|built on|because of|caused by",
    "required_by": r"required by|needed by|used by",
    "extends": r"extends?|builds? on|based on|adds? to",
    "supersedes": r"replaces|supersedes",
    "contradicts": r"contradicts|contrary to|conflicts with",
    "references": r"see(?: also)?|refer to|described in|learn more about|read about",
}
_CUE = re.compile("|".join(rf"\b(?P<{name}>{words})\b" for name, words in _CUES.items()), re.I)


def discover(store: Store, path: str | None = None, *, limit: Limit = 50) -> Reply:
    """Propose edges from unlinked mentions, cue phrases and nearest neighbours. No page changes; `relate` accepts one.

    From a confidence of 0.85 an edge is active; below that it waits for review.

    Args:
        path: Only edges from this page.
        limit: Most edges.
    """
    paths = [store.locate(path)] if path else page_paths(store.db, where.CANONICAL)
    edges = proposals(store, paths)
    return {"edges": edges[:limit], "total": len(edges)}


def proposals(store: Store, paths: list[str]) -> list[Reply]:
    """The surest first."""
    edges: dict[frozenset[str], Reply] = {}
    for path, target, evidence, relation, reason in candidates(store, paths):
        confidence = round(1 / (1 + math.exp(-ODDS["base"] - sum(ODDS[name] * x for name, x in evidence.items()))), 2)
        # Retiring a page on the strength of a phrase is for a person to decide.
        confidence = min(confidence, ACTIVE - 0.01) if relation in ("supersedes", "contradicts") else confidence
        pair = frozenset((path, target)) if not evidence["mention"] else frozenset((f"{path}>{target}",))
        if confidence >= max(PROPOSED, edges.get(pair, {}).get("confidence", 0)):
            state = "active" if confidence >= ACTIVE else "proposed"
            edges[pair] = {
                "path": path,
                "to": target,
                "relation": relation,
                "confidence": confidence,
                "state": state,
                "reason": reason,
            }
    return sorted(edges.values(), key=lambda edge: (-edge["confidence"], edge["path"], edge["to"]))


def candidates(store: Store, paths: list[str]) -> Iterator[tuple[str, str, dict[str, float], str, str]]:
    """Each pair worth weighing, with its evidence, its relation and the reason in words."""
    store.embed()
    db = store.db
    outgoing, incoming = db.memo("adjacency", lambda: _adjacency(db))
    rows, vectors = _page_vectors(db)
    ordered = list(rows)
    for done, path in enumerate(paths, 1):
        if len(paths) > 500:
            caller.progress("Discovering edges", done, len(paths))
        if path not in rows or is_standing_page(path) or not (page := store.get(path)):
            continue
        cosines = vectors @ vectors[rows[path]]
        named = _named(db, page)
        nearest = [ordered[at] for at in (-cosines).argsort()[: NEIGHBOURS + 1] if cosines[at] > 0]
        for target in dict.fromkeys([*named, *nearest]):
            if target == path or target in outgoing[path] or target not in rows or is_standing_page(target):
                continue
            name, cue = named.get(target, ((), None))
            cosine = float(cosines[rows[target]])
            evidence = {
                "mention": float(bool(name)),
                "words": min(len(name), 3) / 3,
                "rarity": _link_share(db, name, len(incoming[target])) if name else 0,
                "cosine": cosine,
                "backlink": float(path in outgoing[target]),
                "popularity": math.log1p(len(incoming[target])),
                "cue": float(bool(cue)),
            }
            said = [f"names it after '{cue[0]}'" if cue else "names it without a link"] * bool(name)
            said += [f"close in meaning ({cosine:.2f})"] * (target in nearest) + ["it links back"] * (
                path in outgoing[target]
            )
            yield path, target, evidence, (cue and cue.lastgroup) or "references", "; ".join(said)


def _adjacency(db: Database) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """A rejection, a supersession or a conflict counts as an edge both ways, so that nothing is proposed over it."""
    outgoing, incoming = defaultdict(set), defaultdict(set)
    for source, target, relation, _, _ in all_edges(db):
        outgoing[source].add(target)
        if relation in ("unrelated", "supersedes", "contradicts", "required_by"):
            outgoing[target].add(source)
        else:
            incoming[target].add(source)
    return outgoing, incoming


def _page_vectors(db: Database) -> tuple[dict[str, int], Any]:
    """Each current page's row, and the mean of its passages' vectors."""
    import numpy as np

    pages = [(page.id, page.path) for page in records(db, where.CANONICAL & ~where.of_type("session"), "id")]
    width = db.get("width") or 1
    sums = np.zeros((len(pages), width), np.float32)
    for row, (page, _) in zip(sums, pages, strict=True):
        if blobs := stored_vectors(db, page, limit=100):
            row += unit_rows(blobs, width).sum(axis=0)
    lengths = np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return {path: at for at, (_, path) in enumerate(pages)}, sums / lengths


def _named(db: Database, page: Page) -> dict[str, tuple[Name, re.Match[str] | None]]:
    """The pages that the prose names outside its links, each with the name and any cue before it."""
    prose = re.sub(r"\[\[[^\]\n]*\]\]|\]\([^)\n]*\)|https?://\S+", " nolink ", page.prose)
    cued = {}
    for cue in _CUE.finditer(prose):
        following = " ".join(re.split(r"[.,;\n]", prose[cue.end() : cue.end() + 80])[0].split()[:5])
        if name := next(mentions(db, following), None):
            cued[name] = cue
    found: dict[str, tuple[Name, re.Match[str] | None]] = {}
    for name in sorted(Counter(mentions(db, prose)), key=lambda name: (name in cued, len(name))):
        target = max(names(db)[name], key=lambda path: shared_folders(path, page.path))
        found[target] = (name, cued.get(name))
    return found


def _link_share(db: Database, name: Name, links: int) -> float:
    """Of the pages that hold a name, about what share mean the page by it. It is low for a common word."""
    known: dict[Name, int] = db.memo("pages naming", dict)
    if name not in known:
        known[name] = count_pages_matching(db, phrase(name))
    return min((links + 1) / max(min(known[name], corpus_size(db).pages) - 1, 1), 1)
