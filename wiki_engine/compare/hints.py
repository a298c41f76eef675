"""What the words of two statements suggest, short of proof: that one rewrites the other, or only stands beside it.

A hint never retires a fact. It decides whether the pair is shown as a conflict, and how near it must be to be shown.
"""

import re
from difflib import SequenceMatcher
from itertools import pairwise

from ..pages.entities import entities
from ..pages.links import plain
from ..text.terms import STOP_WORDS, content_stems, stem
from .proof import COPULAS, FILLER, PREPOSITIONS, Wording, common_ends, wording_of

# All in words.
LONGEST_NAME, LONGEST_VALUE = 12, 4
LONGEST_TERM = 3  # that name a thing without capitals
LONGEST_SUBJECT = 14
SHORTEST_CLAUSE = 3
OPENING_WORDS = 6  # in which a clause's verb is looked for

CHANGE_WORDS = "moved switched migrated changed upgraded renamed replaced now since instead"
_IRREGULAR_PASTS = {
    *"was were went gone left took got gave became began broke built made sold bought lost quit".split()
}
_MOVED = re.compile(r"\b(?:moved|switched|migrated|changed|upgraded|renamed) (?:from \S+ )?to\b", re.I)
_GIVEN_UP = re.compile(
    r"\b(?:instead of|rather than|in place of|replaces|(?:mov|switch|migrat)\w+ (?:\w+ )?from) ", re.I
)
_DOING = re.compile(r"^[a-z]+ing (?=\S)")  # in "instead of using black", it is black that is given up
_NOW_AND_BEFORE = re.compile(r"\b(?:now|no longer|any ?more|since|instead|from here on)\b", re.I)
_ADDING = re.compile(r"\b(?:too|as well)\W*$|^(?:\S+ ){0,3}also\b", re.I)
_LABEL = re.compile(r"(.{2,60}?)(?::| [-–—]) ")
_CLAUSE_END = re.compile(r"[;:,.] (?:so |and |which |since )?")
_MAIN_CLAUSE_END = re.compile(r"[;:.] |, so ")
_SUBORDINATE = re.compile(r"\b(?:if|when|unless|until|before|once|while|that|which|who|because)\b", re.I)


def gives_another_value(old_text: str, new_text: str) -> bool:
    """Whether the new statement has the old one's subject and verb and then another value, or says that it moved."""
    old, new = wording_of(old_text), wording_of(new_text)
    if old.is_negated or new.is_negated or old.key == new.key:
        return False
    return _is_other_value(old, new) or _is_move(old, new_text)


def _is_verb(words: tuple[str, ...], at: int) -> bool:
    word = words[at]
    if word in COPULAS:
        return True
    return at > 0 and (words[at - 1].lower() in ("i", "we", "they") or (word.islower() and word.endswith(("s", "ed"))))


def _is_other_value(old: Wording, new: Wording) -> bool:
    one, other = (tuple(word for word in s.written if word.lower() not in FILLER - COPULAS) for s in (old, new))
    start, end = common_ends(one, other)
    if start == min(len(one), len(other)):
        return False
    if start > 1 and not (one[start - 1] in PREPOSITIONS or _is_verb(one, start - 1) or one[start][0].isdigit()):
        return False
    if start < 2 or not any(_is_verb(one, at) for at in range(start)):
        return False
    if COPULAS.isdisjoint(one[:start]) and not COPULAS.isdisjoint(one[start:]):
        return False  # they part within the subject
    if one[start - 1].lower() in ("has", "have") and not end:
        return False  # a house has a red door, and a tin roof too
    values = [words[start : len(words) - end] or words[start:] for words in (one, other)]
    if one[start - 1] in COPULAS and any(_is_participle(words[start]) and words[start + 1 :] for words in (one, other)):
        return False  # "are retried nightly" is a verb of its own, and no value of "are"
    return all(map(_is_value, values))


def _is_participle(word: str) -> bool:
    return word.islower() and word.endswith("ed") and stem(word) != word


def have_other_verbs(one_text: str, other_text: str) -> bool:
    """As "Invoices are retried nightly" and "Invoices are numbered without gaps", which name no thing or number."""
    one, other = wording_of(one_text).written, wording_of(other_text).written
    start, end = common_ends(one, other)
    rests = one[start:], other[start:]
    if end or not (start and all(rests)) or one[start - 1] not in COPULAS:
        return False
    return all(_is_participle(rest[0]) and all(word.isalpha() and word.islower() for word in rest) for rest in rests)


def _is_value(words: tuple[str, ...]) -> bool:
    if words[0][0].isupper():
        return len(words) <= LONGEST_NAME and sum(word.islower() and word not in STOP_WORDS for word in words) <= 2
    return len(words) <= LONGEST_VALUE and (PREPOSITIONS | COPULAS).isdisjoint(words)


def _is_move(old: Wording, new_text: str) -> bool:
    """ "Staging moved to cedar" beside "Staging runs on birch"."""
    moved = _MOVED.search(new_text)
    subject = wording_of(new_text[: moved.start()]).core if moved else ()
    if not subject or old.core[: len(subject)] != subject:
        return False
    return not {"on", "in", "at", "to", "use"}.isdisjoint(old.core[len(subject) : len(subject) + 2])


def gives_up(old_text: str, new_text: str) -> bool:
    """Whether the new statement puts something in the place of a thing that the old one names."""
    found = _GIVEN_UP.search(new_text)
    if not found or _GIVEN_UP.search(old_text):
        return False
    dropped = content_stems(_DOING.sub("", plain(new_text[found.end() :])))[:1]
    return bool(dropped) and dropped[0] in content_stems(plain(old_text))


def share_only_a_name(old_text: str, new_text: str) -> bool:
    """Whether all that two statements share is one short phrase, of which each says something else."""
    old, new = content_stems(plain(old_text)), content_stems(plain(new_text))
    shared = {*old} & {*new}
    is_a_name = len(shared) <= LONGEST_TERM or shared <= {*content_stems(" ".join(entities(old_text)))}
    if not is_a_name or min(len({*old} - shared), len({*new} - shared)) < 2:
        return False
    return SequenceMatcher(None, old, new, autojunk=False).find_longest_match().size >= len(shared)


def have_one_label(one_text: str, other_text: str) -> bool:
    """Whether both begin as "Release flow: …" or "**Release flow** - …" does."""
    one, other = (_LABEL.match(text.replace("*", "")) for text in (one_text, other_text))
    return bool(one and other and one[1].casefold() == other[1].casefold())


def clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE_END.split(text) if len(clause.split()) >= SHORTEST_CLAUSE]


def tells_of_a_change(text: str) -> bool:
    """Standing facts are in the present tense. News is in the past or perfect, or sets now against before."""
    return bool(_NOW_AND_BEFORE.search(text)) or any(map(_is_in_the_past, _MAIN_CLAUSE_END.split(plain(text))))


def _is_in_the_past(clause: str) -> bool:
    main = _SUBORDINATE.split(clause, maxsplit=1)[0]
    opening = [word.lower() for word in wording_of(main).written[:OPENING_WORDS]]
    for before, word in pairwise(["", *opening]):
        if word in ("is", "are", "be"):
            return False
        is_participle = _is_participle(word) and before not in ("a", "an", "the", "of", "with")
        if is_participle or word in _IRREGULAR_PASTS or (before in ("has", "have") and word.endswith("en")):
            return True
    return False


def denies(text: str, statement: str) -> bool:
    """Whether a text has a negation before it comes to the words of a statement that has none.

    One at its very start does not count: "No, we use tabs" denies something else.
    """
    said, stated = wording_of(text), wording_of(statement)
    shared = (at for at, word in enumerate(said.core) if word in stated.core and word not in STOP_WORDS)
    first = next(shared, 0)
    return not stated.is_negated and any(0 < at <= first for at in said.negations)


def adds_to(text: str) -> bool:
    """Whether a statement says that it holds beside another."""
    return bool(_ADDING.search(text))


def have_other_subjects(one_text: str, other_text: str) -> bool:
    """Whether each statement opens with something that the other never mentions."""
    one, other = wording_of(one_text), wording_of(other_text)
    return bool(_subject(one) - {*other.core}) and bool(_subject(other) - {*one.core})


def _subject(wording: Wording) -> set[str]:
    """The stems before "is" or "are" in a plain sentence; else the first word, with the rest of a name."""
    words = wording.written[:LONGEST_SUBJECT]
    end = next((at for at, word in enumerate(words) if word in COPULAS), None)
    if end is None or not all(word.isalnum() for word in words[:end]):
        start = next((at for at, word in enumerate(words) if word.lower() not in STOP_WORDS), 0)
        end = next((at for at in range(start + 1, len(words)) if not words[at].istitle()), len(words))
    return {stem(word.casefold()) for word in words[:end] if word.lower() not in STOP_WORDS} & {*wording.core}
