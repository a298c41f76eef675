"""The other pages that hold what a purged page said."""

from ..index import where
from ..index.queries.passages import matching, phrase
from ..index.queries.records import Record, records, session_pages
from ..pages.kinds import KINDS
from ..pages.links import plain
from ..pages.page import Page
from ..pages.transcript import WITHHELD, source_of
from ..store.store import Store
from ..text.sentences import split_sentences
from ..text.terms import analyse, content_stems

MOST_PASSAGES = MOST_SENTENCES = 500
TELLING_WORDS = 4  # a shorter sentence of a page that is no fact may stand anywhere by chance


def quoting(store: Store, page: Page) -> list[Record]:
    """Those with all the words of a fact in one passage, or with a whole sentence of another page; and a fact's
    session, or a session's facts, in whatever words."""
    if page.type in KINDS and page.body.strip():
        said = [" AND ".join(phrase([stem]) for stem in content_stems(page.statement))]
        sentences = [page.prop("quote")]
    else:
        said, sentences = [], [part for each in page.passages for part in split_sentences(plain(each.text))]
    telling = [sentence for sentence in sentences if len(content_stems(sentence)) >= TELLING_WORDS]
    said += [phrase(analyse(sentence)[0].decode().split()) for sentence in telling[:MOST_SENTENCES]]
    passages = [found for each in said for found in matching(store.db, each, where.EVERY_PAGE, MOST_PASSAGES)]
    chosen = where.holding_passages(passages)
    if page.type in KINDS:
        chosen |= where.of_type("session") & where.with_property("session", page.prop("source").removeprefix("user:"))
    elif session := page.prop("session"):
        chosen |= where.with_property("source", source_of(session)) | where.with_property("session", session)
    return records(store.db, chosen, "path")


def withhold_sessions(store: Store, pages: list[Record]) -> None:
    """Nothing is left to tell which of their sentences must not be given or learned again, so none is."""
    sessions = [page for page in pages if page.type == "session"]
    parts = {path for page in sessions for path in session_pages(store.db, page.text("session")) or [page.path]}
    with store.change("Withhold sessions that held a purged fact") as change:
        for path in sorted(parts):
            if change.page(path).can_set_properties:
                change.set(path, **{WITHHELD: True})
