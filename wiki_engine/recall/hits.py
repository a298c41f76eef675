"""A hit, and the list of them as a reply within a token budget."""

from dataclasses import dataclass, field
from typing import Any

from ..index.database import Database
from ..index.passages import passage_at
from ..index.records import Record
from ..pages import dates
from ..pages.caller import notify
from ..pages.kinds import KINDS
from ..pages.terms import fold
from ..store.authority import shown_source
from . import standing

SNIPPET_TOKENS = 60


@dataclass
class Hit:
    page: Record
    passage: Any
    parts: dict[str, float]  # what each signal adds to the score
    relevance: float
    coverage: float = 0
    via: str = ""  # how a hit that the query did not match was reached
    is_current: bool = True
    is_outranked: bool = False
    is_outdated: bool = False
    wiki: str = ""
    successor: str = ""
    opponents: list[Record] = field(default_factory=list)
    score: float = field(init=False)

    def __post_init__(self) -> None:
        self.score = sum(self.parts.values())

    def add(self, signal: str, amount: float) -> None:
        self.parts[signal] = self.parts.get(signal, 0) + float(amount)
        self.score += float(amount)

    @property
    def is_fact(self) -> bool:
        return self.page.type in KINDS


def first_hit(db: Database, page: Record, parts: dict[str, float], relevance: float) -> Hit:
    return Hit(page, passage_at(db, page.id, 0), dict(parts), relevance)


def tokens(text: str) -> int:
    """An estimate that needs no tokenizer: four bytes of UTF-8."""
    return -(-len(text.encode()) // 4)


def describe(hit: Hit, now: float, explain: bool = False) -> dict[str, Any]:
    page, passage = hit.page, hit.passage
    source = shown_source(page)
    optional = {
        "type": page.type != "note" and page.type,
        "date": page.date is not None and dates.day(page.date),
        "project": hit.is_fact and page.project,
        "source": source,
        "trust": (source or hit.is_fact or page.trust != "user") and page.trust,
        "state": not hit.is_current
        and ("superseded" if hit.successor else page.state.replace("canonical", "not valid")),
        "superseded_by": hit.successor,
        "expired": hit.is_outdated or standing.is_expired(page, now),
        "wiki": hit.wiki,
        "conflicts": [other.path for other in hit.opponents],
        "reason": page.type == "decision" and page.text("reason"),
        "via": hit.via,
    }
    described = {
        "path": page.path,
        "title": page.title[:200],
        "heading": passage["heading"][-200:],
        "lines": [passage["first_line"], passage["last_line"]],
        "text": passage["text"],
        "score": round(hit.score, 4),
    } | {name: value for name, value in optional.items() if value}
    if explain:
        described["signals"] = {name: round(part, 4) for name, part in hit.parts.items() if abs(part) >= 5e-5}
        described["relevance"] = round(hit.relevance, 3)
    return described


def within_budget(hits: list[dict[str, Any]], budget: int, stems: list[str]) -> dict[str, Any]:
    """If the hits do not all fit, the first stay whole for half the budget, and the rest become snippets."""
    labels = [tokens(hit["path"] + hit["title"] + hit["heading"]) + 10 for hit in hits]
    costs = [label + tokens(hit["text"]) for hit, label in zip(hits, labels, strict=True)]
    if sum(costs) <= budget:
        return {"hits": hits}
    kept, left = [], budget
    for at, (hit, label, cost) in enumerate(zip(hits, labels, costs, strict=True)):
        room = min(max(left - budget // 2, left // (len(hits) - at), label + SNIPPET_TOKENS), left)
        if cost > room:
            if room - label < 8:
                break
            hit = _snippet(hit, (room - label) * 4, stems)
        kept.append(hit)
        left -= label + tokens(hit["text"])
    notify(
        f"Cut to {budget:,} tokens: {len(kept)} of {len(hits)} hits shown, "
        f"{sum('cut' in hit for hit in kept)} shortened. "
        "`read` a hit's path for the rest, or raise max_tokens."
    )
    return {"hits": kept, "truncated": True}


def _snippet(hit: dict[str, Any], size: int, stems: list[str]) -> dict[str, Any]:
    """The stretch of `size` bytes with the most query terms, still exactly as written."""
    text = hit["text"]

    def stretch(start: int) -> str:
        return str(text[start : start + size].encode()[:size].decode(errors="ignore"))

    starts = [(at and text.find(" ", at, at + 20) + 1) or at for at in range(0, len(text), max(size // 4, 20))]
    start = max(starts, key=lambda start: sum(term in fold(stretch(start)) for term in stems[:12]))
    part = stretch(start)
    if start + len(part) < len(text) and " " in part[-20:]:
        part = part.rpartition(" ")[0]
    first = hit["lines"][0] + text.count("\n", 0, start)
    return hit | {"text": part, "lines": [first, first + part.count("\n")], "cut": True}
