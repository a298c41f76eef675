"""What the words of two statements prove: that they say the same, or that one denies the other.

Vectors cannot tell a duplicate from a correction, so only these rules may merge or retire a fact unasked.
They know English, and the negators of a few other languages. Whatever they do not know, they leave open.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from ..pages.links import plain
from ..text.markdown import WIKILINK
from ..text.terms import stem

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
                 "'re": " are", "'ve": " have", "'s": "", "no longer": "not"}  # fmt: skip
_CONTRACTED = re.compile(f"(?:{'|'.join(_CONTRACTIONS)})\\b", re.I)
_NEGATORS = {*"not no never none nicht kein keine keinen pas não niet не нет δεν 不 没".split()}
FILLER = {*"""a an the some any is are am be being do does there that which who now currently still anymore also
    really actually just always please ne""".split()}  # fmt: skip
COPULAS = {"is", "are", "am", "was", "were"}
# These change the form of the verb beside them, as in "likes" and "does not like".
_AUXILIARIES = {*COPULAS, "be", "being", "do", "does", "did", "stopped", "quit"}
# A negation after one of these picks out other cases; it does not deny the statement.
_CONDITIONS = {"if", "when", "whenever", "unless", "while", "who", "which", "that"}
_HEDGES = {stem(word) for word in "some sometimes may might".split()}
PREPOSITIONS = {*"in on at to of for from by with under over into via as about after before".split()}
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
# Across these words two things cannot swap places and both statements hold.
_ONE_WAY = {
    stem(word)
    for word in """over than instead before after prefer replaces manages reports outranks
        move switch migrate rename""".split()
}

LONGEST_PHRASE = 5  # words that may change places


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
    targets = frozenset(link["target"] for link in WIKILINK.finditer(text) if "/" in link["target"])
    text = unicodedata.normalize("NFKC", plain(text)).replace("’", "'")
    written = _TOKEN.findall(_CONTRACTED.sub(lambda found: _CONTRACTIONS[found[0].lower()], text))
    lower = [word.casefold() for word in written]
    first_condition = _first_condition(lower)
    core: list[str] = []
    forms: set[tuple[str, str]] = set()
    negations: list[int] = []
    opposites: list[int] = []
    is_past = False
    for at in range(len(lower)):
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
    root = stem(word.casefold())
    return _SYNONYMS.get(root, root)


def _is_filler(written: list[str], at: int) -> bool:
    """ "Plan A", "some tests" and "not always" each lose their meaning without the small word."""
    word = written[at].casefold()
    if at == 0:
        return word in FILLER and word != "some"
    return word in FILLER and written[at] != "A" and (written[at - 1].casefold(), word) != ("not", "always")


def _is_predicate(words: list[str], at: int, positive: str) -> bool:
    """ "The bucket is private" denies that it is public. "Private buckets are logged" denies nothing."""
    if positive in _POLAR_VERBS:
        return at > 0 or not words[at].endswith("ed")
    before = [word for word in words[:at] if word in COPULAS or word not in FILLER | _NEGATORS]
    return bool(before) and before[-1] in {*COPULAS, "turned", "switched", "="}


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
    return core[0] in PREPOSITIONS and any(core[at:] + core[:at] == other.core for at in cuts)


def _is_compounded(one: Wording, other: Wording) -> bool:
    """ "The timeout of the proxy" is "the proxy timeout"."""
    core = one.core
    joints = (at for at in range(1, len(core) - 1) if core[at] in ("of", "for"))
    return any((*core[: at - 1], core[at + 1], core[at - 1], *core[at + 2 :]) == other.core for at in joints)


def _is_reversed(old: Wording, new: Wording) -> bool:
    """Whether two things swapped places across a word that only goes one way."""
    if (len(old.negations), len(old.opposites)) != (len(new.negations), len(new.opposites)):
        return False
    start, end = common_ends(old.core, new.core)
    before, after = old.core[start : len(old.core) - end], new.core[start : len(new.core) - end]
    for first in range(1, min(len(before), LONGEST_PHRASE + 1)):
        for second in range(first, min(len(before), first + LONGEST_PHRASE)):
            between = before[first:second]
            if before[second:] + between + before[:first] == after:
                is_contrast = start + first in old.negations  # "tabs, not spaces"
                pivots = (*old.core[:start], *between) if between == ("to",) else between
                return is_contrast or not _ONE_WAY.isdisjoint(pivots)
    return False


def common_ends(one: tuple[str, ...], other: tuple[str, ...]) -> tuple[int, int]:
    """How many words the two share at their start, and how many of the rest at their end."""
    shortest = min(len(one), len(other))
    start = next((at for at in range(shortest) if one[at].casefold() != other[at].casefold()), shortest)
    end = next((at for at in range(shortest - start) if one[~at].casefold() != other[~at].casefold()), shortest - start)
    return start, end
