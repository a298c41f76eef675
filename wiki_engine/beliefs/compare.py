"""Compare two statements. Words decide, since vectors cannot tell a duplicate from a correction.

When unsure the answer is `related`, which keeps both.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from ..pages.links import plain
from ..pages.terms import STOP_WORDS, stem

Relation = Literal["same", "updates", "conflicts", "related", "unrelated"]

_TOKEN = re.compile(
    r"`[^`\n]+`|[\u3040-\u9fff]|(?<!\w)-?\.?\d+(?:[.:,/*-]\d+)*|(?<!\S)(?:--?|\.)\w+|\w+(?:\+\+|#)?|!=|\?\s*$"
    r"|[^\w\s.,;:!?'\"“”‘’()`*。，-]"
)
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'m": " am",
                 "'re": " are", "'ve": " have", "'s": "", "no longer": "not", "no one": "no person",
                 "nobody": "no person", "someone": "person", "somebody": "person"}  # fmt: skip
_CONTRACTED = re.compile(f"(?:{'|'.join(_CONTRACTIONS)})\\b", re.I)
_NEGATORS = {*"not no never none nicht kein keine keinen pas não niet не нет δεν 不 没".split()}
_FILLER = {*"""a an the some any is are am be being do does there that which who now currently still anymore also
    really actually just always please ne""".split()}  # fmt: skip
_COPULAS = {"is", "are", "am", "was", "were"}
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
_SYNONYMS = {stem(word): stem(group[0]) for group in map(str.split, ("like love enjoy", "child children kid",
             "have has", "use utilize", "need require", "big large", "small little")) for word in group}  # fmt: skip
# Across these words two things cannot swap places and both statements hold.
_ONE_WAY = {
    stem(word) for word in "over than instead before after prefer replaces manages reports outranks".split()
} | {stem(word) for word in "move switch migrate rename".split()}
_CHANGE = re.compile(r"\b(?:moved|switched|migrated|changed|upgraded|renamed) (?:from \S+ )?to\b", re.I)


class Statement(NamedTuple):
    written: tuple[str, ...]  # its words, in their own case
    core: tuple[str, ...]  # the stems that carry its meaning
    negations: tuple[int, ...]  # where in the core it is negated
    opposites: tuple[int, ...]  # where the core holds the opposite of the word that was written
    is_past: bool
    targets: frozenset[str]  # of its links

    @property
    def key(self) -> tuple[str, ...]:
        """Statements that are the same, or that update each other, share this."""
        return tuple(sorted(self.core))


@lru_cache(maxsize=20_000)
def analyse(text: str) -> Statement:
    targets = frozenset(re.findall(r"\[\[([^|#\]]+/[^|#\]]+)", text))
    text = unicodedata.normalize("NFKC", plain(text)).replace("’", "'")
    written = _TOKEN.findall(_CONTRACTED.sub(lambda found: _CONTRACTIONS[found[0].lower()], text))
    lower = [word.casefold() for word in written]
    core: list[str] = []
    negations: list[int] = []
    opposites: list[int] = []
    is_past = False
    for at, word in _active_voice(lower):
        root = _root(written, at)
        is_asserted = _CONDITIONS.isdisjoint(lower[1 if lower[0] == "that" else 0 : at])
        is_stopping = word in ("stopped", "quit") and "".join(lower[at + 1 : at + 2]).endswith("ing")
        if is_asserted and (word in _NEGATORS or is_stopping):
            negations.append(len(core))
        elif word == "did":
            is_past = True
        elif not _is_filler(written, at):
            if is_asserted and root in _OPPOSITES and _is_predicate(lower, at, _OPPOSITES[root]):
                opposites.append(len(core))
                root = _OPPOSITES[root]
            is_past |= word.endswith("ed") and root != word and not {"is", "are", "am", "be"} & {*lower[:at]}
            core.append(root)
    return Statement(tuple(written), tuple(core), tuple(negations), tuple(opposites), is_past, targets)


def _root(written: list[str], at: int) -> str:
    """A word's stem. Code, identifiers, flags and units (MB is not Mb) count letter for letter."""
    word = written[at]
    is_unit = at > 0 and written[at - 1][-1].isdigit() and len(word) <= 4 and not word.islower()
    if word[0] in "`-." or "_" in word or is_unit:
        return word.strip("`") or word
    root = stem(word.casefold())
    return _SYNONYMS.get(root, root)


def _is_filler(written: list[str], at: int) -> bool:
    """ "Plan A", "some tests" and "not always" each lose their meaning without the small word."""
    word = written[at].casefold()
    if at == 0:
        return word in _FILLER and word != "some"
    return word in _FILLER and written[at] != "A" and (written[at - 1].casefold(), word) != ("not", "always")


def _is_predicate(words: list[str], at: int, positive: str) -> bool:
    """ "The bucket is private" denies that it is public. "Private buckets are logged" denies nothing."""
    before = [word for word in words[:at] if word in _COPULAS or word not in _FILLER | _NEGATORS]
    if positive in _POLAR_VERBS:
        return at > 0 or not words[at].endswith("ed")
    return bool(before) and before[-1] in {*_COPULAS, "turned", "switched", "="}


def _active_voice(words: list[str]) -> list[tuple[int, str]]:
    """ "X is used by Y" in the order of "Y uses X"."""
    placed = list(enumerate(words))
    by = words.index("by") if words.count("by") == 1 else 0
    verb = next((at for at, word in enumerate(words[:by]) if word in ("is", "are")), 0)
    if verb and words[by - 1].endswith("ed") and {*words[verb + 1 : by - 1]} <= _FILLER | _NEGATORS:
        return placed[by + 1 :] + placed[verb:by] + placed[:verb]
    return placed


def compare(old_text: str, new_text: str) -> Relation:
    old, new = analyse(old_text), analyse(new_text)
    if not old.core or not new.core:
        return "same" if old_text.strip() == new_text.strip() else "unrelated"
    if old.key == new.key and (old.is_past != new.is_past or (old.targets - new.targets and new.targets - old.targets)):
        return "related"
    if old.core == new.core or _is_fronted(old, new) or _is_fronted(new, old):
        return _by_polarity(old, new)
    if old.key == new.key:
        return "updates" if _is_reversed(old, new) else "related"
    is_negated = old.negations or new.negations or old.opposites or new.opposites
    if not is_negated and (_is_other_value(old, new) or _is_move(old, new, new_text)):
        return "conflicts"
    shared = {*old.core} & {*new.core} - STOP_WORDS
    return "related" if len(shared) * 3 >= min(len(old.core), len(new.core)) else "unrelated"


def _by_polarity(old: Statement, new: Statement) -> Relation:
    negated, opposed = len(new.negations) - len(old.negations), len(new.opposites) - len(old.opposites)
    if abs(negated) + abs(opposed) == 1:
        # Someone can neither like nor hate a thing, and some tests can be flaky while some are not.
        return "related" if (opposed and old.negations) or _HEDGES & {*old.core} else "updates"
    if (old.negations, old.opposites) == (new.negations, new.opposites):
        return "same"
    is_one_clause = not {"and", "but", "or", "if", "when"} & {*old.core}
    is_reordered = old.core != new.core and not negated and not opposed
    # "Not enabled" is "disabled", but "does not like" is not "hates".
    is_reworded = negated == -opposed != 0 and len(old.negations + old.opposites) == 1 and "like" not in old.core
    return "same" if is_one_clause and (is_reordered or is_reworded) else "related"


def _is_fronted(one: Statement, other: Statement) -> bool:
    """ "In production, the cache is on" says what "The cache is on in production" says."""
    core = one.core
    return core[0] in _PREPOSITIONS and any(core[at:] + core[:at] == other.core for at in range(2, min(len(core), 6)))


def _is_reversed(old: Statement, new: Statement) -> bool:
    """Whether two things swapped places across a word that only goes one way."""
    start, end = _common_ends(old.core, new.core)
    before, after = old.core[start : len(old.core) - end], new.core[start : len(new.core) - end]
    for first in range(1, min(len(before), 6)):
        for second in range(first, min(len(before), first + 5)):
            if before[second:] + before[first:second] + before[:first] == after:
                is_contrast = start + first in old.negations  # "tabs, not spaces"
                pivots = {*before[first:second], *(old.core[:start] if before[first:second] == ("to",) else ())}
                is_as_negated = (len(old.negations), len(old.opposites)) == (len(new.negations), len(new.opposites))
                return is_as_negated and (is_contrast or bool(pivots & _ONE_WAY))
    return False


def _common_ends(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[int, int]:
    shortest = min(len(one), len(other))
    start = next((at for at in range(shortest) if one[at].casefold() != other[at].casefold()), shortest)
    end = next((at for at in range(shortest - start) if one[~at].casefold() != other[~at].casefold()), shortest - start)
    return start, end


def _is_verb(words: tuple[str, ...], at: int) -> bool:
    word = words[at]
    follows_subject = at > 0 and words[at - 1].lower() in ("i", "we", "they")
    return word in _COPULAS or follows_subject or (at > 0 and word.islower() and word.endswith(("s", "ed")))


def _is_other_value(old: Statement, new: Statement) -> bool:
    """The same subject and verb, and then another value."""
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
    if not _COPULAS & {*one[:start]} and _COPULAS & {*one[start:]}:
        return False
    if one[start - 1].lower() in ("has", "have") and not end:
        return False  # a house has a red door, and a tin roof too
    return all(_is_value(words[start : len(words) - end] or words[start:]) for words in (one, other))


def _is_value(words: tuple[str, ...]) -> bool:
    if words[0][0].isupper():
        return len(words) <= 12 and sum(word.islower() and word not in STOP_WORDS for word in words) <= 2
    return len(words) <= 4 and not (_PREPOSITIONS | _COPULAS) & {*words}


def _is_move(old: Statement, new: Statement, new_text: str) -> bool:
    """ "Staging moved to cedar" beside "Staging runs on birch"."""
    change = _CHANGE.search(new_text)
    subject = analyse(new_text[: change.start()]).core if change else ()
    rest = old.core[len(subject) :]
    return bool(subject) and old.core[: len(subject)] == subject and bool({*rest[:2]} & {"on", "in", "at", "to", "use"})
