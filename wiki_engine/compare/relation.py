"""Compare two facts. There are three answers, and only the first lets the wiki act alone.

Sure: the words prove that the newer repeats the older (`same`) or ends it (`updates`).
A likely rewrite: `conflicts`. Both stay, and the older is never shown without the newer.
Near: `related`. No small model can tell whether these replace each other, so a language model or a person must.

The weights and thresholds were fitted on half of each of the two sets of changed facts in docs/benchmarks.md.
"""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..base.paths import is_within
from ..code.citations import citations, cited_files
from ..index.queries.records import Record
from ..pages.frontmatter import as_list
from ..pages.properties import property_value
from ..text.terms import content_stems
from . import hints
from .proof import proof

Relation = Literal["same", "updates", "conflicts", "related", "unrelated"]

REWRITE = 0.52  # the mean of overlap and cosine from which a statement is a likely rewrite
REWRITE_OVERLAP = 0.25  # below this, no cosine makes it one
OTHER_MATTER = 0.3  # taken off that mean: "Production runs on birch" does not rewrite "Staging runs on birch"
GIVEN_UP = 0.2  # added to it: "Use ruff instead of black" does rewrite "Always use black"
SAME_LABEL = 0.15  # and so is this, for two lines that begin with "Release flow:"
OVERLAP_IN_NEARNESS = 0.15  # a freely worded change shares few words, so meaning counts for the rest
RELATED = 0.18  # the nearness from which the caller of `remember` is asked to look
# The nearness from which a reader is shown the newer fact beside the older, if it tells of a change and if not.
NEWS, LATER = 0.29, 0.48

_PLACE = re.compile(r"\b(?:in|for|under|inside) `?([\w.-]+(?:/[\w.-]*\w)+)/?`?", re.I)


class Likeness(NamedTuple):
    overlap: float  # of the words, weighted by their rarity
    cosine: float  # of the meanings; guessed from the overlap where there are no vectors
    stands_out: bool = False  # as the fact that some news is about, however low those two are

    @property
    def nearness(self) -> float:
        measured = OVERLAP_IN_NEARNESS * self.overlap + (1 - OVERLAP_IN_NEARNESS) * self.cosine
        return max(measured, NEWS) if self.stands_out else measured


UNMEASURED = Likeness(0, 0)  # for a fact that was found by its subject and attribute


@dataclass(frozen=True)
class Fact:
    page: Record
    text: str

    @property
    def path(self) -> str:
        return self.page.path

    @property
    def slot(self) -> tuple[str, str] | None:
        """The subject and attribute that it gives a value to, if it says."""
        subject, attribute = (property_value(self.page.text(name)) for name in ("subject", "attribute"))
        return (subject, attribute) if subject and attribute else None


def share_a_scope(one: Record, other: Record) -> bool:
    """Two projects' facts are never compared."""
    return not one.project or not other.project or one.project == other.project


def relation(old: Fact, new: Fact, likeness: Likeness, is_rewrite: bool = False) -> Relation:
    """What the newer fact is to the older."""
    proved = proof(old.text, new.text)
    has_other_slot = bool(old.slot and new.slot) and old.slot != new.slot
    if proved == "same" and not has_other_slot:
        return "same"
    if are_of_one_file(old.page, new.page):
        return "unrelated"
    if _are_apart(old, new) and not (old.slot and old.slot == new.slot):
        return "unrelated"
    # Where a thing was said is only a hint at what it is about, so such a pair is still shown to a judge.
    if not has_other_slot and not were_said_apart(old, new):
        if proved or (old.slot and new.slot):
            return "updates"
        if hints.gives_another_value(old.text, new.text):
            return "conflicts"
        # The model that learned it from a session was shown the facts near it, and replaced none.
        if new.page.props.keys() & {"quote", "session"}:
            return "unrelated"
        if is_rewrite:
            return "conflicts"
    return "related" if likeness.nearness >= RELATED else "unrelated"


def rewrite_score(old_text: str, new_text: str, likeness: Likeness) -> float:
    score = (likeness.overlap + likeness.cosine) / 2
    if score < REWRITE - GIVEN_UP:
        return score
    if hints.gives_up(old_text, new_text):
        return score + GIVEN_UP
    if likeness.overlap < REWRITE_OVERLAP or (hints.adds_to(new_text) and not hints.adds_to(old_text)):
        return 0
    if hints.have_one_label(old_text, new_text):
        return score + SAME_LABEL
    if hints.have_other_subjects(old_text, new_text) or hints.share_only_a_name(old_text, new_text):
        return score - OTHER_MATTER
    return score


def _are_apart(old: Fact, new: Fact) -> bool:
    """ "Tests use pytest" in packages/api and "Tests use vitest" in packages/web are both true."""
    if _are_disjoint(given_places(old), given_places(new)):
        return True
    if not _are_disjoint(_PLACE.findall(old.text), _PLACE.findall(new.text)):
        return False
    # Where nothing but the place differs, the place is the value, as in "The config is in etc/app".
    old_rest, new_rest = (set(content_stems(_PLACE.sub("", fact.text))) for fact in (old, new))
    return len(old_rest - new_rest) == len(new_rest - old_rest) == 1


def given_places(fact: Fact) -> list[str]:
    """The files that a fact was said to be about, as against those that were found from its source or its words."""
    written = f"{fact.text} {fact.page.text('source')}"
    found_by_name = {cited.file for cited in citations(fact.page.props) if cited.name}
    files = cited_files(fact.page.props)
    return [file for file in files if file.rpartition("/")[2] not in written and file not in found_by_name]


def were_said_apart(one: Fact, other: Fact) -> bool:
    return _are_disjoint(*(given_places(fact) or as_list(fact.page.props.get("within")) for fact in (one, other)))


def _are_disjoint(some: list[str], others: list[str]) -> bool:
    if not some or not others:
        return False
    return not any(is_within(one, other) or is_within(other, one) for one in some for other in others)


def are_of_one_file(one: Record, other: Record) -> bool:
    """The lines that a file holds are all true at once, however alike they are."""
    files = [{mark.rpartition("#")[0] for mark in as_list(page.props.get("imported"))} for page in (one, other)]
    return not files[0].isdisjoint(files[1])
