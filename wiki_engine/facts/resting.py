"""What rests on a fact that was retired: to-dos, the summaries of sessions, and pages that were made from it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..base import caller
from ..index import where
from ..index.queries import links, overview
from ..index.queries.passages import leading_sections
from ..index.queries.records import Record, first_passages, records
from ..pages.entities import entities
from ..pages.links import plain
from ..pages.transcript import SUMMARY
from ..store.store import Store
from ..text.sentences import split_sentences
from ..text.terms import content_stems

CONSIDERED = 100  # of the latest retired facts, and of the latest sessions
NAMED, SHOWN_CHARS = 8, 100
SHARED_WORDS, SHARE_OF_FORGOTTEN, SHARE_OF_REPLACED, SHARE_WITH_A_NAME = 2, 0.5, 0.3, 0.2


class Retraction(NamedTuple):
    page: Record
    successor: Record | None
    words: set[str]  # the retired fact's
    dropped: set[str]  # of those, its names if the successor lacks any, and else all that it lacks
    added: set[str]  # the names that the successor brought

    def is_under(self, sentence: str) -> bool:
        """A sentence that also names what came instead, as in "Move from Jenkins to Drone", knows of the change."""
        said = set(content_stems(sentence))
        shared = len(said & self.words)
        if self.successor:  # two long texts have some words in common by chance
            share = shared / max(min(len(said), len(self.words)), 1)
            has_its_name = bool(_names(sentence) & self.dropped) and share >= SHARE_WITH_A_NAME
            is_about_it = has_its_name or (shared >= SHARED_WORDS and share >= SHARE_OF_REPLACED)
        else:
            is_about_it = shared >= max(SHARED_WORDS, SHARE_OF_FORGOTTEN * len(self.words))
        return is_about_it and bool(said & self.dropped) and not said & self.added


def _names(text: str) -> set[str]:
    return set(content_stems(" ".join(entities(text))))


def retractions(store: Store, chosen: where.PageFilter = where.EVERY_PAGE) -> list[Retraction]:
    current, found = store.current(), []
    facts = chosen & where.FACTS & ~where.in_state("pending")
    for page in records(store.db, facts & ~current.filter(facts), "last touched", CONSIDERED):
        if current.holds_or_will(page) or (page.state == "canonical" and current.is_elsewhere(page)):
            continue
        successor = current.version_of(page)
        texts = first_passages(store.db, [page.id, successor.id if successor else 0])
        old, new = plain(texts[page.id]), plain(texts[successor.id]) if successor else ""
        words, kept = set(content_stems(old)), set(content_stems(new))
        found.append(Retraction(page, successor, words, _names(old) - kept or words - kept, _names(new) - words))
    return found


def tell_what_rests_on(store: Store, paths: Iterable[str]) -> None:
    """Name it in the reply, since only the caller can say what becomes of it."""
    if not (paths := list(paths)):
        return
    sentences = list(_sentences(store))
    for retired in retractions(store, where.at_paths(paths)):
        resting = [f"{path} ({sentence[:SHOWN_CHARS]})" for path, sentence in sentences if retired.is_under(sentence)]
        # A topic page's list has dropped the fact by now, but what a person wrote around the list may not have.
        its_topic = where.of_type("topic") & where.with_property("topic", retired.page.text("topic"))
        made = store.current().pages(where.at_paths(links.dependents(store.db, retired.page.path)) | its_topic)
        if resting := [*resting, *(page.path for page in made if page != retired.successor)][:NAMED]:
            caller.notify(f"These may rest on {retired.page.path}, which no longer holds: {'; '.join(resting)}.")


def _sentences(store: Store) -> Iterator[tuple[str, str]]:
    db = store.db
    for page in records(db, where.at_pattern("projects/*/todos.md")):
        yield from ((page.path, text.partition(" ([[")[0]) for _, text in overview.open_tasks(db, page.id))
    sessions = {page.id: page for page in records(db, where.of_type("session"), "last touched", CONSIDERED)}
    summaries = [(at, page.text("summary")) for at, page in sessions.items()]
    for at, summary in [*summaries, *leading_sections(db, list(sessions), SUMMARY)]:
        yield from ((sessions[at].path, sentence) for sentence in split_sentences(summary))
