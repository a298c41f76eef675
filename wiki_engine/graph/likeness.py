"""What suggests that two pages are about one thing: their names, their wording, and how they stand among the rest."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, TypeVar

from ..pages.terms import STOP_WORDS, analyse, content_stems

TELLING_TERMS = 20  # of a page, by which its neighbours are looked for
MOST_HOLDERS = 40  # a term that tells about more pages than this finds no neighbours
NEIGHBOURS = 4
NAME_HOLDERS = 2  # a name that more pages have, such as `index`, is a convention and names no thing
UNSEEN_PAGES = 10  # added to the count of pages, so that in a small wiki a word that two share is still rare
CHANCE_COSINE = 0.1  # about what any page has with its nearest; it stands in where there is none
LONGEST_NAME = 8  # words

Key = TypeVar("Key")
Name = frozenset[str]  # its stems, in any order
Weights = dict[int, float]

_STOP_TERMS = frozenset(memoryview(analyse(" ".join(STOP_WORDS))[1]).cast("I"))


@dataclass(eq=False)
class Profile:
    """A page as far as it is compared. `terms` counts the hashes of its words."""

    path: str
    called: Sequence[str]  # its title, file name and aliases
    terms: Counter[int]
    linked: frozenset[str]  # the pages that it links to as a whole

    @cached_property
    def names(self) -> set[Name]:
        return {name for text in self.called if 0 < len(name := frozenset(content_stems(text))) <= LONGEST_NAME}

    @cached_property
    def spellings(self) -> set[str]:
        """Its names without spaces or word order, so that `OpenAI` meets `open-ai`."""
        joined = {re.sub(r"[\s_.-]+", "", text.casefold()) for text in self.called}
        return (joined | {" ".join(sorted(name)) for name in self.names}) - {""}


class Evidence(NamedTuple):
    """Each is from 0 to about 1."""

    same_name: float  # one name or alias is the other's
    longer_name: float  # one name is the other with more words, by the share that they have in common
    sibling_names: float  # the names share some words and differ in others, as `Import from Bear` and `… from Craft`
    wording: float  # the cosine of their words, weighted by rarity
    lesser_lead: float  # over a half if, in wording, each is nearer to the other than to any third page
    greater_lead: float  # over a half if one of them is
    linked: float  # one links to the other, so its writer knew of both


class Comparison:
    """Some pages, each judged against the background of the others."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = profiles
        holders = Counter(term for profile in profiles for term in profile.terms)
        total = len(profiles) + UNSEEN_PAGES
        self._rarity = {term: math.log(total / count) for term, count in holders.items() if term not in _STOP_TERMS}
        self._weights = {profile: self._weighed(profile) for profile in profiles}
        self._telling = {
            profile: heapq.nlargest(TELLING_TERMS, (t for t in weights if holders[t] > 1), key=weights.__getitem__)
            for profile, weights in self._weights.items()
        }
        self._told_of = _grouped((term, profile) for profile, terms in self._telling.items() for term in terms)
        self._spelled = _grouped((spelling, profile) for profile in profiles for spelling in profile.spellings)
        self._named = _grouped((name, profile) for profile in profiles for name in profile.names)
        self._neighbours: dict[Profile, dict[Profile, float]] = {}

    def _weighed(self, profile: Profile) -> Weights:
        rarity = self._rarity
        weights = {term: (1 + math.log(n)) * rarity[term] for term, n in profile.terms.items() if term in rarity}
        length = math.hypot(*weights.values()) or 1
        return {term: weight / length for term, weight in weights.items()}

    def _cosine(self, one: Profile, other: Profile) -> float:
        ours, theirs = self._weights[one], self._weights[other]
        return sum(ours[term] * theirs[term] for term in ours.keys() & theirs.keys())

    def shared_terms(self, one: Profile, other: Profile) -> int:
        return len(self._weights[one].keys() & self._weights[other].keys())

    def neighbours(self, profile: Profile) -> dict[Profile, float]:
        """The few pages that share most of its telling terms, with their cosines."""
        if profile not in self._neighbours:
            shared: Counter[Profile] = Counter()
            for term in self._telling[profile]:
                if len(self._told_of[term]) <= MOST_HOLDERS:
                    shared.update(self._told_of[term])
            del shared[profile]
            nearest = shared.most_common(NEIGHBOURS)
            self._neighbours[profile] = {other: self._cosine(profile, other) for other, _ in nearest}
        return self._neighbours[profile]

    def candidates(self, profile: Profile) -> list[Profile]:
        """Its neighbours, its namesakes, and the pages whose name is its own less one word."""
        shorter = [frozenset(part) for name in profile.names for part in combinations(name, len(name) - 1)]
        groups = [self._spelled[spelling] for spelling in profile.spellings]
        groups += [self._named.get(name, []) for name in shorter]
        namesakes = [other for group in groups if len(group) <= NAME_HOLDERS for other in group]
        return [other for other in dict.fromkeys([*self.neighbours(profile), *namesakes]) if other is not profile]

    def evidence(self, one: Profile, other: Profile) -> Evidence:
        cosine = self._cosine(one, other)
        rivals = [self._closest_besides(one, other), self._closest_besides(other, one)]
        same_name = any(len(self._spelled[spelling]) <= NAME_HOLDERS for spelling in one.spellings & other.spellings)
        pairs = [] if same_name else [(ours, theirs) for ours in one.names for theirs in other.names]
        longer = max((_overlap(a, b) for a, b in pairs if a < b or b < a), default=0.0)
        siblings = max((_overlap(a, b) for a, b in pairs if a - b and b - a), default=0.0)
        return Evidence(
            same_name=float(same_name),
            longer_name=longer,
            sibling_names=0.0 if longer else siblings,
            wording=cosine,
            lesser_lead=cosine / (cosine + max(rivals)),
            greater_lead=cosine / (cosine + min(rivals)),
            linked=float(other.path in one.linked or one.path in other.linked),
        )

    def _closest_besides(self, profile: Profile, excepted: Profile) -> float:
        return max(
            [CHANCE_COSINE, *(cosine for other, cosine in self.neighbours(profile).items() if other is not excepted)]
        )


def _overlap(one: Name, other: Name) -> float:
    return len(one & other) / len(one | other)


def _grouped(pairs: Iterable[tuple[Key, Profile]]) -> dict[Key, list[Profile]]:
    groups = defaultdict(list)
    for key, profile in pairs:
        groups[key].append(profile)
    return groups
