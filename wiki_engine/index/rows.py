"""The rows that one page has in the index."""

import json
from collections.abc import Iterator
from typing import Any

from ..pages import dates, paths
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS, RELATIONS
from ..pages.links import anchor_key, link_name, plain
from ..pages.page import Page, content_hash
from ..pages.terms import analyse
from .database import Database

# Properties that say how a page is kept, not what it is about; their words would match every fact.
_BOOKKEEPING = {
    "type", "title", "aliases", "tags", "created", "date", "source", "trust", "status", "status_reason", "by",
    "confirmed", "corroborated_by", "valid_from", "valid_until", "expiry", "importance", "pinned", "archived",
    "priority", "hash", "session", "inferred", "keywords", "entities", "cssclasses", "permalink", "unrelated",
    "replaces", "replaces_hash", "derived_from", "conflict_of", *RELATIONS,
}  # fmt: skip
_KEPT_LINKS = (*RELATIONS, "unrelated", "replaces", "derived_from", "conflict_of")


def embedding_text(title: str, heading: str, text: str) -> str:
    return "\n".join(part for part in (title if title[:40] not in text else "", heading, text) if part)


def property_value(value: Any) -> str:
    """The form in which a filter and a property are compared."""
    return paths.key(plain(str(value)).strip())


def remove_page(db: Database, path: str) -> None:
    for page in db.column("select id from pages where path = ?", path):
        _remove_passages(db, db.column("select id from passages where page = ?", page))
        for table in ("page_terms", "properties"):
            db.rows(f"delete from {table} where page = ?", page)
        db.rows("delete from pages where id = ?", page)
    db.rows("delete from links where source = ?", path)


def _remove_passages(db: Database, ids: list[int]) -> None:
    tables = ["passages", "words", "unembedded"] if ids else []
    if ids and db.get("knn") and not db.knn_problem:
        tables.append("nearest")
    for table in tables:
        db.connection.executemany(f"delete from {table} where rowid = ?", [(id_,) for id_ in ids])


def store_page(db: Database, page: Page, modified: float, problem: str) -> None:
    """Write a page's rows. Its links are left unresolved, and its new passages unembedded."""
    known = db.column("select id from pages where path = ?", page.path)
    start = dates.seconds(page.prop("valid_from"))
    row = (
        known[0] if known else None, page.path, page.title, page.type, page.project, page.state, page.trust,
        page.date, modified, page.date if start is None else start, dates.seconds(page.prop("valid_until")),
        len(page.passages), 0, page.hash, json.dumps(page.props, ensure_ascii=False), problem,
    )  # fmt: skip
    id_ = db.connection.execute(f"insert or replace into pages values ({', '.join('?' * len(row))})", row).lastrowid
    names = [page.title, *page.aliases]
    if page.type not in KINDS and page.type != "session" and paths.stem(page.path) != page.title:
        names.append(paths.stem(page.path))
    terms = _store_passages(db, page, id_, names)
    db.rows("update pages set terms = ? where id = ?", len(terms) // 4, id_)
    anchors = [*(anchor_key(h.text) for h in page.structure.headings), *(f"^{b.lower()}" for b in page.block_ids)]
    named = analyse(" ".join(names))[2] if page.type not in KINDS else b""
    db.rows("insert or replace into page_terms values (?, ?, ?, ?)", id_, named, "\n".join(anchors), terms)
    if known:
        db.rows("delete from properties where page = ?", id_)
        db.rows("delete from links where source = ?", page.path)
    db.connection.executemany(
        "insert or ignore into properties values (?, ?, ?)", [(*p, id_) for p in _properties(page)]
    )
    db.connection.executemany(
        "insert into links values (?, ?, ?, ?, ?, ?, null, null)",
        [
            (page.path, link.prop if link.prop in _KEPT_LINKS else "link", link.target, link_name(link.target),
             link.anchor, page.structure.line(link.start))
            for link in page.links
        ],
    )  # fmt: skip


def _properties(page: Page) -> Iterator[tuple[str, str]]:
    yield from (("tags", tag) for tag in page.tags)
    yield from (("aliases", property_value(alias)) for alias in page.aliases)
    for name, value in page.props.items():
        if name not in ("tags", "aliases") and value is not None:
            yield from ((name, property_value(item)[:300]) for item in (value if isinstance(value, list) else [value]))


def _store_passages(db: Database, page: Page, id_: int | None, names: list[str]) -> bytes:
    """Keep the passages that did not change, with their vectors. Returns the whole page's terms."""
    unchanged: dict[str, list[int]] = {}
    for passage_id, digest in db.rows("select id, digest from passages where page = ?", id_):
        unchanged.setdefault(digest, []).append(passage_id)
    context = [*(names[1:] if page.type in KINDS and not page.prop("title") else names), *page.tags, page.project]
    if page.type == "session" and page.date is not None:
        year, month, day = map(int, dates.day(page.date).split("-"))
        context.append(f"{day} {dates.MONTHS[month - 1]} {year}")
    described = [" ".join(as_list(value)) for name, value in page.props.items() if name not in _BOOKKEEPING]
    if page.header.problem:
        described.append(page.text[page.header.start : page.header.end])
    shared = " ".join(context)
    context_stems, context_extras, context_terms = analyse(shared)
    page_terms = [context_terms]
    for position, passage in enumerate(page.passages):
        own = " ".join([passage.text, *(described if position == 0 else [])])
        stems, extras, terms = analyse(f"{own} {passage.heading.removeprefix(page.title)}")
        page_terms.append(terms)
        digest = content_hash(f"{shared}\0{page.title}\0{passage.heading}\0{passage.speaker}\0{own}".encode())
        place = (position, passage.first_line, passage.last_line)
        if unchanged.get(digest):
            sql = "update passages set (position, first_line, last_line) = (?1, ?2, ?3) where id = ?4"
            db.rows(f"{sql} and (position, first_line, last_line) != (?1, ?2, ?3)", *place, unchanged[digest].pop(0))
            continue
        # A moved or copied page finds its vectors by their digest.
        new = db.connection.execute(
            """insert into passages (position, first_line, last_line, page, digest, heading, speaker, text, terms, vector)
            values (?, ?, ?, ?, ?5, ?, ?, ?, ?, (select vector from passages where digest = ?5))""",
            (*place, id_, digest, passage.heading, passage.speaker, passage.text, terms + context_terms),
        ).lastrowid
        sql = "insert into words (rowid, stems, extras) values (?, ?, ?)"
        db.rows(sql, new, f"{stems} {context_stems}", f"{extras} {context_extras}")
        db.rows("insert into unembedded values (?)", new)
    _remove_passages(db, [passage_id for ids in unchanged.values() for passage_id in ids])
    return b"".join(page_terms)
