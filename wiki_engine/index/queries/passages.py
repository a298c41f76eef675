"""Queries on passages: how common their terms are, which of them hold some terms, and their rows."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..database import IN, PAGE_BITS, Database, listed
from ..where import EVERY_PAGE, PageFilter

REMEMBERED_TERMS = 100_000  # past this, the counts that are kept between queries start again
SAMPLED_PASSAGES = 300
_WITH_VECTOR = "select * from passages left join vectors using (id)"

PassageRow = Any  # the columns of the table `passages`, by name, and `vector`
LEADING_PASSAGES = 100
COMPARED_BYTES = 8000  # of a page's terms, at four bytes each: its first thousand words or so


class CorpusSize(NamedTuple):
    pages: int
    passages: int
    terms: int


class PageTerms(NamedTuple):
    page: int
    names: bytes
    terms: bytes


def corpus_size(db: Database) -> CorpusSize:
    """Each count is at least 1, so that it can divide."""

    def measure() -> CorpusSize:
        counts = db.rows("select count(*), total(passages), total(terms) from pages")[0]
        return CorpusSize(*(max(1, int(count)) for count in counts))

    return db.memo("size", measure)


def frequencies(db: Database, terms: list[str]) -> dict[str, int]:
    """In how many passages each term stands. A term that ends in `*` stands for all that begin like it."""
    known: dict[str, int] = db.memo("frequencies", dict)
    if len(known) > REMEMBERED_TERMS:
        known.clear()
    for term in terms:
        if term not in known:
            first = term.rstrip("*")
            last = first + "\U0010ffff" if term.endswith("*") else term
            known[term] = sum(db.column("select doc from vocabulary where term between ? and ?", first, last))
    return {term: known.get(term, 0) for term in terms}


def page_frequencies(db: Database, counts: dict[str, int]) -> dict[str, float]:
    """On how many pages each term stands, judged from its first few hundred passages."""
    known: dict[str, float] = db.memo("page frequencies", dict)
    if len(known) > REMEMBERED_TERMS:
        known.clear()
    sample = f"select rowid from words where words match ? limit {SAMPLED_PASSAGES}"
    pages_per_passage = f"select 1.0 * count(distinct rowid >> {PAGE_BITS}) / max(count(*), 1) from ({sample})"
    for term in counts.keys() - known.keys():
        known[term] = counts[term] * db.column(pages_per_passage, _quoted(term))[0] if counts[term] else 0
    return {term: known.get(term, 0) for term in counts}


def _quoted(term: str) -> str:
    """Terms hold no quotes, so each is plain text to FTS5."""
    return f'"{term[:-1]}"*' if term.endswith("*") else f'"{term}"'


def any_of(counts: dict[str, int], postings: float) -> str:
    """An expression for the rarest terms, as many as have this many occurrences together."""
    present = [term for term in counts if counts[term]]
    chosen: list[str] = []
    for term in sorted(present, key=lambda term: counts[term]):
        postings -= counts[term]
        if postings < 0 and chosen:
            break
        chosen.append(_quoted(term))
    return " OR ".join(chosen)


def phrase(stems: Iterable[str]) -> str:
    """An expression for these stems, in this order."""
    return f'"{" ".join(stems)}"'


def matching(db: Database, expression: str, chosen: PageFilter, count: int) -> list[int]:
    """The ids of the passages that match an expression best."""
    if not expression:
        return []
    sql = "select rowid from words where words match ?"
    if chosen != EVERY_PAGE:
        sql += f" and exists (select 1 from pages p where p.id = words.rowid >> {PAGE_BITS} and {chosen.sql})"
    return db.column(f"{sql} order by bm25(words) limit ?", expression, *chosen.values, count)


def count_pages_matching(db: Database, expression: str) -> int:
    sql = f"select count(distinct rowid >> {PAGE_BITS}) from words where words match ?"
    return int(db.column(sql, expression)[0])


def page_of(passage: int) -> int:
    return passage >> PAGE_BITS


def passages_by_id(db: Database, ids: Iterable[int]) -> list[PassageRow]:
    return db.rows(f"{_WITH_VECTOR} where id {IN}", listed(ids))


def passage_at(db: Database, page: int, position: int) -> PassageRow | None:
    rows = db.rows(f"{_WITH_VECTOR} where page = ? and position = ?", page, position)
    return rows[0] if rows else None


def passages_at(db: Database, places: Iterable[tuple[int, int]]) -> list[PassageRow]:
    """Each place is a page's id and a position."""
    wanted = "select json_extract(value, '$[0]'), json_extract(value, '$[1]') from json_each(?)"
    return db.rows(f"{_WITH_VECTOR} where (page, position) in ({wanted})", listed(places))


def next_turn(db: Database, turn: PassageRow) -> PassageRow | None:
    """The first passage after this turn that someone else said."""
    sql = f"{_WITH_VECTOR} where page = ? and position > ? and speaker != ? order by position limit 1"
    rows = db.rows(sql, turn["page"], turn["position"], turn["speaker"])
    return rows[0] if rows and rows[0]["speaker"] else None


def opening_texts(db: Database, ids: Iterable[int]) -> dict[str, str]:
    """Of these passages, the text of each that opens its page, by the page's path."""
    sql = f"select path, text from passages s join pages p on p.id = s.page where s.id {IN} and position = 0"
    return dict(db.rows(sql, listed(ids)))


def sample_texts(db: Database, count: int) -> list[str]:
    """The same passages each time, from all over the wiki."""
    return db.column(
        "select text from passages indexed by passages_digest where text != '' order by digest limit ?", count
    )


def page_terms(db: Database, pages: Iterable[int]) -> list[PageTerms]:
    rows = db.rows(f"select page, names, terms from page_terms where page {IN}", listed(pages))
    return [PageTerms(*row) for row in rows]


class SectionText(NamedTuple):
    page: int
    text: str


def leading_sections(db: Database, pages: list[int], heading: str) -> list[SectionText]:
    """Only each page's opening passages are looked at, so that a long transcript below them costs nothing."""
    sql = f"select page, text from passages where page {IN} and position < ? and heading like ? order by page, position"
    return [SectionText(*row) for row in db.rows(sql, listed(pages), LEADING_PASSAGES, f"% > {heading}")]


def opening_terms(db: Database, pages: Iterable[int]) -> dict[int, bytes]:
    """By page id, the hashes of a page's terms, in the order of its text."""
    sql = f"select page, substr(terms, 1, {COMPARED_BYTES}) from page_terms where page {IN}"
    return dict(db.rows(sql, listed(pages)))


def pages_named_with(db: Database, hashes: Sequence[bytes], limit: int) -> list[int]:
    """The ids of the pages whose names hold most of these terms, those with short names first."""
    held = " + ".join(["0", *("(instr(names, ?) > 0)" for _ in hashes)])
    sql = f"select page, {held} as held from page_terms where held order by held desc, length(names) limit ?"
    return db.column(sql, *hashes, limit)


def scattered_pages(db: Database, count: int) -> list[int]:
    """The ids of about this many pages, taken evenly from the whole wiki."""
    return db.column("select id from pages where id % ((select max(id) from pages) / ?1 + 1) = 0 limit ?1", count)
