"""Keyword lookups in the index: how common terms are, and which passages hold them."""

import math
from dataclasses import dataclass
from typing import Any

from ..index.database import PAGE_BITS, Database


@dataclass
class Scope:
    """Which pages may be hits: SQL on `pages p`, and its values."""

    condition: str = "1"
    values: tuple[Any, ...] = ()

    def narrowed(self, condition: str, *values: Any) -> "Scope":
        return Scope(f"{self.condition} and {condition}", (*self.values, *values))

    @property
    def passages(self) -> str:
        sql = f"select s.id from pages p cross join passages s on s.page = p.id where {self.condition}"
        return "" if self.condition == "1" else sql


def corpus_size(db: Database) -> tuple[int, int, int]:
    """How many pages, passages and terms there are."""
    sql = "select count(*), total(passages), total(terms) from pages"
    return db.memo("size", lambda: tuple(max(1, int(n)) for n in db.rows(sql)[0]))  # type: ignore[return-value]


def frequencies(db: Database, terms: list[str]) -> dict[str, int]:
    """In how many passages each term stands."""
    known: dict[str, int] = db.memo("frequencies", dict)
    if len(known) > 100_000:
        known.clear()
    for term in terms:
        if term not in known:
            last = term[:-1] + "\U0010ffff" if term[-1] == "*" else term
            known[term] = sum(
                db.column("select doc from vocabulary where term between ? and ?", term.rstrip("*"), last)
            )
    return {term: known.get(term, 0) for term in terms}


def page_frequencies(db: Database, counts: dict[str, int]) -> dict[str, float]:
    """On how many pages each term stands, judged from its first few hundred passages."""
    known: dict[str, float] = db.memo("page frequencies", dict)
    if len(known) > 100_000:
        known.clear()
    sample = "select rowid from words where words match ? limit 300"
    for term in counts.keys() - known.keys():
        sql = f"select 1.0 * count(distinct rowid >> {PAGE_BITS}) / max(count(*), 1) from ({sample})"
        known[term] = counts[term] and counts[term] * db.column(sql, any_of({term: 1}, 1))[0]
    return {term: known.get(term, 0) for term in counts}


def rarity(frequency: float, total: int) -> float:
    return math.log(1 + (max(total - frequency, 0) + 0.5) / (frequency + 0.5))


def matching(db: Database, expression: str, scope: Scope, count: int) -> list[int]:
    within = (
        f"and exists (select 1 from pages p where p.id = words.rowid >> {PAGE_BITS} and {scope.condition})"
        if scope.passages
        else ""
    )
    sql = f"select rowid from words where words match ? {within} order by bm25(words) limit ?"
    return db.column(sql, expression, *scope.values, count) if expression else []


def any_of(counts: dict[str, int], postings: float) -> str:
    """An FTS5 expression for the rarest terms. Terms hold no quotes, so each is plain text to it."""
    chosen: list[str] = []
    for term in sorted(filter(counts.get, counts), key=counts.__getitem__):
        postings -= counts[term]
        if postings < 0 and chosen:
            break
        chosen.append(f'"{term[:-1]}"*' if term[-1] == "*" else f'"{term}"')
    return " OR ".join(chosen)
