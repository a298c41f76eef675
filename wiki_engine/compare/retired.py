"""Whether a text, such as a turn of a conversation, states a fact that has since been superseded or forgotten."""

import re
from functools import cached_property
from typing import NamedTuple

from ..index.current import Current
from ..index.queries import links
from ..index.queries.records import Record
from ..pages.entities import entities
from ..store.store import Store
from ..text.sentences import split_sentences
from .hints import denies, gives_another_value
from .neighbours import Neighbour, Neighbours, meanings, terms_of
from .proof import proof

HELD = 0.85  # a sentence that holds this share of a fact's words, by weight, states it
PARTLY_HELD, SAME_MEANING = 0.35, 0.62  # and so does one that holds less, if it means much the same
MOST_SENTENCES = 200


class Stated(NamedTuple):
    sentence: str
    page: Record
    text: str
    successor: Record | None


class RetiredFacts:
    def __init__(self, store: Store, current: Current, neighbours: Neighbours) -> None:
        self._store, self._current, self._neighbours = store, current, neighbours

    @cached_property
    def _superseded(self) -> list[str]:
        """A page can be superseded by the link alone, with no `status` of its own."""
        return [link.target for link in links.typed_links(self._store.db, "supersedes") if link.target]

    def stated_in(self, text: str) -> list[Stated]:
        parts = split_sentences(text)[:MOST_SENTENCES]
        found = [stated for part in parts for stated in self.stated_by(part)]
        if len(parts) > 1:  # a fact of several sentences is spread over as many
            found += [stated for stated in self.stated_by(text) if len(split_sentences(stated.text)) > 1]
        return found

    def stated_by(self, sentence: str) -> list[Stated]:
        found = []
        for fact in self._neighbours.retired_within(sentence, PARTLY_HELD, self._superseded):
            page = self._current.record(fact.path)
            if not page or page.state == "pending" or self._current.holds(page):
                continue
            successor = self._current.version_of(page)
            if self._states(sentence, fact, successor) and not self._states_a_current_one(sentence, fact):
                found.append(Stated(sentence, page, fact.text, successor))
        return found

    def _states(self, sentence: str, fact: Neighbour, successor: Record | None) -> bool:
        if proved := proof(fact.text, sentence):
            return proved == "same"
        said = terms_of(sentence)
        still_true = terms_of(self._neighbours.text(successor.path) or "") if successor else frozenset()
        # It must hold what made the fact wrong: one of its names or numbers, or else any word that was dropped.
        particulars = terms_of(" ".join(entities(fact.text) + re.findall(r"\d+", fact.text))) - still_true
        dropped = particulars or terms_of(fact.text) - still_true
        if (dropped and dropped.isdisjoint(said)) or denies(sentence, fact.text):
            return False
        if self._neighbours.share_held(fact.text, sentence) >= HELD:
            return True
        if gives_another_value(fact.text, sentence):
            return False
        (meaning,) = meanings(self._store, [sentence])
        return meaning is not None and self._neighbours.cosine(fact.path, meaning) >= SAME_MEANING

    def _states_a_current_one(self, sentence: str, retired: Neighbour) -> bool:
        """Whether a current fact on the same matter fits the sentence better, as "We moved from Jenkins to Drone"."""
        is_verbatim = proof(retired.text, sentence) == "same"
        fit = (self._neighbours.share_held(retired.text, sentence), retired.likeness.overlap)
        for other in self._neighbours.live(sentence, None):
            if is_verbatim:
                fits_better = proof(other.text, sentence) == "same"
            else:
                is_on_it = not terms_of(other.text).isdisjoint(terms_of(retired.text))
                fits_better = (
                    is_on_it and (self._neighbours.share_held(other.text, sentence), other.likeness.overlap) >= fit
                )
            if fits_better and (page := self._current.record(other.path)) and self._current.holds(page):
                return True
        return False
