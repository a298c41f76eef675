"""What the words of two statements prove: that they say the same, or that one denies the other.

Vectors cannot tell a duplicate from a correction, so only these rules may merge or retire a fact unasked.
They know English, and the negators of a few other languages. Whatever they do not know, they leave open.
"""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Literal, NamedTuple

from .entities import entities
from .links import plain
from .terms import STOP_WORDS, content_stems, stem

Proof = Literal["same", "updates"]

_TOKEN = re.compile(
    r"`[^`\n]+`"  # code
    r"|[\u3040-\u9fff]"  # one Chinese or Japanese character
    r"|(?<!\w)-?\.?\d+(?:[.:,/*-]\d+)*"  # a number, version or date
    r"|(?<!\S)(?:--?|\.)\w+"  # a flag or dotfile
    r"|\w+(?:\+\+|#)?"
    r"|!=|\?\s*$|[^\w\s.,;:!?'\"“”‘’()`*。，-]"  # signs that carry meaning
)
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'m": " am",
                 "'re": " are", "'ve": " have", "'s": "", "no longer": "not", "no one": "no someone",
                 "nobody": "no someone", "somebody": "someone"}  # fmt: skip
_CONTRACTED = re.compile(f"(?:{'|'.join(_CONTRACTIONS)})\\b", re.I)
_NEGATORS = {*"not no never none nicht kein keine keinen pas não niet не нет δεν 不 没".split()}
_FILLER = {*"""a an the some any is are am be being do does there that which who now currently still anymore also
    really actually just always please ne""".split()}  # fmt: skip
_COPULAS = {"is", "are", "am", "was", "were"}
# These change the form of the verb beside them, as in "likes" and "does not like".
_AUXILIARIES = {*_COPULAS, "be", "being", "do", "does", "did", "stopped", "quit"}
# A negation after one of these picks out other cases; it does not deny the statement.
_CONDITIONS = {"if", "when", "whenever", "unless", "while", "who", "which", "that"}
_HEDGES = {stem(word) for word in "some sometimes may might".split()}
_PREPOSITIONS = {*"in on at to of for from by with under over into via as about after before".split()}
# Each second word is the first one negated.
_OPPOSITES = {
    stem(negative): stem(positive)
    for pair in """enabled/disabled allowed/forbidden allowed/disallowed allowed/prohibited allowed/banned
        required/optional true/false like/dislike like/hate active/inactive public/private valid/invalid
        available/unavailable supported/unsupported online/offline included/excluded safe/unsafe
        locked/unlocked encrypted/unencrypted stable/unstable approved/rejected open/closed on/off up/down""".split()
    for positive, negative in [pair.split("/")]
}
_POLAR_VERBS = {stem(word) for word in "like enable allow include".split()}
_SYNONYMS = {"love": "like", "enjoy": "like", "has": "have", stem("require"): "need"}
_PARTICIPLES = dict(
    pair.split("/")
    for pair in """built/build chosen/choose cut/cut driven/drive held/hold kept/keep led/lead made/make paid/pay
        read/read run/run sent/send set/set shown/show taken/take thrown/throw written/write""".split()
)
# Across these words two things cannot swap places and both statements hold.
_ONE_WAY = {
    stem(word)
    for word in """over than instead before after prefer replaces manages reports outranks
        move switch migrate rename""".split()
}
_MOVED = re.compile(r"\b(?:moved|switched|migrated|changed|upgraded|renamed) (?:from \S+ )?to\b", re.I)
_GIVEN_UP = re.compile(
    r"\b(?:instead of|rather than|in place of|replaces|(?:mov|switch|migrat)\w+ (?:\w+ )?from) ", re.I
)
_ADDING = re.compile(r"\b(?:too|as well)\W*$|^(?:\S+ ){0,3}also\b", re.I)

LONGEST_PHRASE = 5  # words that may change places
LONGEST_TERM = 3  # words that name a thing without capitals
LONGEST_SUBJECT = 14
LONGEST_NAME, LONGEST_VALUE = 12, 4


class Wording(NamedTuple):
    written: tuple[str, ...]  # its words, in their own case
    core: tuple[str, ...]  # the stems that carry its meaning
    forms: frozenset[tuple[str, str]]  # those stems, each with the word that it was cut from
    negations: tuple[int, ...]  # where in the core it is negated
    opposites: tuple[int, ...]  # where the core holds the opposite of the word that was written
    is_past: bool
    targets: frozenset[str]  # of its links

    @property
    def key(self) -> tuple[str, ...]:
        """Statements that are the same, or that update each other, share this."""
        return tuple(sorted(self.core))

    @property
    def is_negated(self) -> bool:
        return bool(self.negations or self.opposites)


@lru_cache(maxsize=20_000)
def wording_of(text: str) -> Wording:
    targets = frozenset(re.findall(r"\[\[([^|#\]]+/[^|#\]]+)", text))
    text = unicodedata.normalize("NFKC", plain(text)).replace("’", "'")
    written = _TOKEN.findall(_CONTRACTED.sub(lambda found: _CONTRACTIONS[found[0].lower()], text))
    lower = [word.casefold() for word in written]
    first_condition = _first_condition(lower)
    core: list[str] = []
    forms: set[tuple[str, str]] = set()
    negations: list[int] = []
    opposites: list[int] = []
    is_past = False
    for at in _in_active_voice(lower):
        is_asserted = at <= first_condition
        if is_asserted and _is_negator(lower, at):
            negations.append(len(core))
        elif lower[at] == "did":
            is_past = True
        elif not _is_filler(written, at):
            root = _root(written, at)
            if is_asserted and root in _OPPOSITES and _is_predicate(lower, at, _OPPOSITES[root]):
                opposites.append(len(core))
                root = _OPPOSITES[root]
            elif root == stem(lower[at]):
                forms.add((root, lower[at]))
            if lower[at].endswith("ed") and root != lower[at] and {"is", "are", "am", "be"}.isdisjoint(lower[:at]):
                is_past = True
            core.append(root)
    return Wording(tuple(written), tuple(core), frozenset(forms), tuple(negations), tuple(opposites), is_past, targets)


def _first_condition(words: list[str]) -> int:
    places = (at for at, word in enumerate(words) if word in _CONDITIONS and (at, word) != (0, "that"))
    return next(places, len(words))


def _is_negator(words: list[str], at: int) -> bool:
    following = words[at + 1] if at + 1 < len(words) else ""
    return words[at] in _NEGATORS or (words[at] in ("stopped", "quit") and following.endswith("ing"))


def _root(written: list[str], at: int) -> str:
    """A word's stem. Code, identifiers, flags and units (MB is not Mb) count letter for letter."""
    word = written[at]
    is_unit = at > 0 and written[at - 1][-1].isdigit() and len(word) <= 4 and not word.islower()
    if word[0] in "`-." or "_" in word or is_unit:
        return word.strip("`") or word
    is_passive = written[at + 1 : at + 2] == ["by"]
    root = stem(_PARTICIPLES.get(word, word) if is_passive else word.casefold())
    return _SYNONYMS.get(root, root)


def _is_filler(written: list[str], at: int) -> bool:
    """ "Plan A", "some tests" and "not always" each lose their meaning without the small word."""
    word = written[at].casefold()
    if at == 0:
        return word in _FILLER and word != "some"
    return word in _FILLER and written[at] != "A" and (written[at - 1].casefold(), word) != ("not", "always")


def _is_predicate(words: list[str], at: int, positive: str) -> bool:
    """ "The bucket is private" denies that it is public. "Private buckets are logged" denies nothing."""
    if positive in _POLAR_VERBS:
        return at > 0 or not words[at].endswith("ed")
    before = [word for word in words[:at] if word in _COPULAS or word not in _FILLER | _NEGATORS]
    return bool(before) and before[-1] in {*_COPULAS, "turned", "switched", "="}


def _in_active_voice(words: list[str]) -> list[int]:
    """The places of the words of "X is used by Y", in the order of "Y uses X"."""
    places = list(range(len(words)))
    if words.count("by") != 1:
        return places
    by = words.index("by")
    verb = next((at for at in range(by) if words[at] in ("is", "are")), 0)
    is_participle = words[by - 1].endswith("ed") or words[by - 1] in _PARTICIPLES
    if verb and is_participle and {*words[verb + 1 : by - 1]} <= _FILLER | _NEGATORS:
        return places[by + 1 :] + places[verb:by] + places[:verb]
    return places


def proof(old_text: str, new_text: str) -> Proof | None:
    """Whether the new statement surely repeats the old one, or surely ends it."""
    old, new = wording_of(old_text), wording_of(new_text)
    if not old.core or not new.core:
        return "same" if old_text.strip() == new_text.strip() else None
    if old.is_past != new.is_past or not _has_same_words(old, new):
        return None
    if old.targets - new.targets and new.targets - old.targets:
        return None
    if old.core == new.core or _is_fronted(old, new) or _is_fronted(new, old):
        return _by_polarity(old, new)
    if _is_compounded(old, new) or _is_compounded(new, old):
        return None if old.is_negated or new.is_negated else "same"
    return "updates" if old.key == new.key and _is_reversed(old, new) else None


def _has_same_words(old: Wording, new: Wording) -> bool:
    """A shared stem is not enough: "product" is not "production". Only a verb may bend, to suit its auxiliary."""
    theirs = dict(new.forms - old.forms)
    bent = [(word, theirs[root]) for root, word in old.forms - new.forms if root in theirs]
    if not bent:
        return True
    old_helpers, new_helpers = (_AUXILIARIES & {word.lower() for word in one.written} for one in (old, new))
    if len(bent) > 1 or old_helpers == new_helpers:
        return False
    is_name = not {word.title() for word in bent[0]}.isdisjoint(old.written[1:] + new.written[1:])
    return max(bent[0], key=len).endswith(("s", "ed", "ing")) and not is_name


def _by_polarity(old: Wording, new: Wording) -> Proof | None:
    negated, opposed = len(new.negations) - len(old.negations), len(new.opposites) - len(old.opposites)
    if abs(negated) + abs(opposed) == 1:
        # Someone can neither like nor hate a thing, and some tests can be flaky while some are not.
        can_both_hold = (opposed and old.negations) or _HEDGES & {*old.core}
        return None if can_both_hold else "updates"
    if (old.negations, old.opposites) == (new.negations, new.opposites):
        return "same"
    if _denies_each_clause(old, new) or _denies_each_clause(new, old):
        return "updates"
    is_one_clause = {"and", "but", "or", "if", "when"}.isdisjoint(old.core)
    is_reordered = old.core != new.core and not negated and not opposed
    # "Not enabled" is "disabled", but "does not like" is not "hates".
    is_reworded = negated == -opposed != 0 and len(old.negations + old.opposites) == 1 and "like" not in old.core
    return "same" if is_one_clause and (is_reordered or is_reworded) else None


def _denies_each_clause(plain_one: Wording, denial: Wording) -> bool:
    """ "Tests do not run in CI and do not block merges" beside "Tests run in CI and block merges"."""
    if plain_one.is_negated or denial.opposites or not _HEDGES.isdisjoint(denial.core):
        return False
    clauses = [denial.core[:at].count("and") for at in denial.negations]
    return len(clauses) > 1 and len(set(clauses)) == len(clauses)


def _is_fronted(one: Wording, other: Wording) -> bool:
    """ "In production, the cache is on" says what "The cache is on in production" says."""
    core = one.core
    cuts = range(2, min(len(core), LONGEST_PHRASE + 1))
    return core[0] in _PREPOSITIONS and any(core[at:] + core[:at] == other.core for at in cuts)


def _is_compounded(one: Wording, other: Wording) -> bool:
    """ "The timeout of the proxy" is "the proxy timeout"."""
    core = one.core
    joints = (at for at in range(1, len(core) - 1) if core[at] in ("of", "for"))
    return any((*core[: at - 1], core[at + 1], core[at - 1], *core[at + 2 :]) == other.core for at in joints)


def _is_reversed(old: Wording, new: Wording) -> bool:
    """Whether two things swapped places across a word that only goes one way."""
    if (len(old.negations), len(old.opposites)) != (len(new.negations), len(new.opposites)):
        return False
    start, end = _common_ends(old.core, new.core)
    before, after = old.core[start : len(old.core) - end], new.core[start : len(new.core) - end]
    for first in range(1, min(len(before), LONGEST_PHRASE + 1)):
        for second in range(first, min(len(before), first + LONGEST_PHRASE)):
            between = before[first:second]
            if before[second:] + between + before[:first] == after:
                is_contrast = start + first in old.negations  # "tabs, not spaces"
                pivots = (*old.core[:start], *between) if between == ("to",) else between
                return is_contrast or not _ONE_WAY.isdisjoint(pivots)
    return False


def _common_ends(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[int, int]:
    """How many words the two share at their start, and how many of the rest at their end."""
    shortest = min(len(one), len(other))
    start = next((at for at in range(shortest) if one[at].casefold() != other[at].casefold()), shortest)
    end = next((at for at in range(shortest - start) if one[~at].casefold() != other[~at].casefold()), shortest - start)
    return start, end


def gives_another_value(old_text: str, new_text: str) -> bool:
    """Whether the new statement has the old one's subject and verb and then another value, or says that it moved."""
    old, new = wording_of(old_text), wording_of(new_text)
    if old.is_negated or new.is_negated or old.key == new.key:
        return False
    return _is_other_value(old, new) or _is_move(old, new_text)


def _is_verb(words: tuple[str, ...], at: int) -> bool:
    word = words[at]
    if word in _COPULAS:
        return True
    return at > 0 and (words[at - 1].lower() in ("i", "we", "they") or (word.islower() and word.endswith(("s", "ed"))))


def _is_other_value(old: Wording, new: Wording) -> bool:
    one, other = (tuple(word for word in s.written if word.lower() not in _FILLER - _COPULAS) for s in (old, new))
    start, end = _common_ends(one, other)
    if start == min(len(one), len(other)):
        return False
    # Two values can begin alike, as "United Kingdom" and "United States" do.
    while start > 1 and not (one[start - 1] in _PREPOSITIONS or _is_verb(one, start - 1)):
        if one[start - 1].islower() and not one[start][0].isdigit():
            return False
        start -= 1
    if start < 2 or not any(_is_verb(one, at) for at in range(start)):
        return False
    if _COPULAS.isdisjoint(one[:start]) and not _COPULAS.isdisjoint(one[start:]):
        return False  # they part within the subject
    if one[start - 1].lower() in ("has", "have") and not end:
        return False  # a house has a red door, and a tin roof too
    return all(_is_value(words[start : len(words) - end] or words[start:]) for words in (one, other))


def _is_value(words: tuple[str, ...]) -> bool:
    if words[0][0].isupper():
        return len(words) <= LONGEST_NAME and sum(word.islower() and word not in STOP_WORDS for word in words) <= 2
    return len(words) <= LONGEST_VALUE and (_PREPOSITIONS | _COPULAS).isdisjoint(words)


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
    dropped = wording_of(new_text[found.end() :]).core[:1]
    return bool(dropped) and dropped[0] in wording_of(old_text).core


def share_only_a_name(old_text: str, new_text: str) -> bool:
    """Whether all that two statements share is one short phrase, of which each says something else."""
    old, new = content_stems(plain(old_text)), content_stems(plain(new_text))
    shared = {*old} & {*new}
    is_a_name = len(shared) <= LONGEST_TERM or shared <= {*content_stems(" ".join(entities(old_text)))}
    if not is_a_name or min(len({*old} - shared), len({*new} - shared)) < 2:
        return False
    return SequenceMatcher(None, old, new, autojunk=False).find_longest_match().size >= len(shared)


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
    end = next((at for at, word in enumerate(words) if word in _COPULAS), None)
    if end is None or not all(word.isalnum() for word in words[:end]):
        start = next((at for at, word in enumerate(words) if word.lower() not in STOP_WORDS), 0)
        end = next((at for at in range(start + 1, len(words)) if not words[at].istitle()), len(words))
    return {stem(word.casefold()) for word in words[:end] if word.lower() not in STOP_WORDS} & {*wording.core}
