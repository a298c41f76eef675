"""How one list of lines became another, line by line, in close to linear time."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

CONTEXT = 3  # unchanged lines around a change in a diff
SMALL_GAP = 100  # lines a side; up to here a quadratic search costs no noticeable time
Pair = tuple[int, int]  # a line's number in the old text, and in the new


@dataclass
class Edits:
    """Both are keyed by the number of an old line."""

    replaced: dict[int, str] = field(default_factory=dict)  # the empty text for a deleted line
    inserted: dict[int, list[str]] = field(default_factory=dict)  # before that line


def edits(old: list[str], new: list[str]) -> Edits:
    found = Edits()
    whole = range(len(old)), range(len(new))
    for old_gap, new_gap in _gaps(*whole, _unchanged(old, new)):
        rewritten = _rewritten(old, new, old_gap, new_gap)
        found.replaced.update((old_at, new[new_at]) for old_at, new_at in rewritten if old[old_at] != new[new_at])
        for deleted, added in _gaps(old_gap, new_gap, rewritten):
            # Lines that share no word still take each other's place, so that two such rewrites collide.
            found.replaced.update(dict.fromkeys(deleted, ""))
            found.replaced.update((old_at, new[new_at]) for old_at, new_at in zip(deleted, added, strict=False))
            if rest := added[len(deleted) :]:
                found.inserted[deleted.stop] = new[rest.start : rest.stop]
    return found


def unified(old: list[str], new: list[str]) -> Iterator[str]:
    """The hunks of a unified diff."""
    hunks: list[list[tuple[range, range]]] = []
    for gap in _gaps(range(len(old)), range(len(new)), _unchanged(old, new)):
        if not hunks or gap[0].start - hunks[-1][-1][0].stop > 2 * CONTEXT:
            hunks.append([])
        hunks[-1].append(gap)
    for gaps in hunks:
        (old_first, new_first), (old_last, new_last) = gaps[0], gaps[-1]
        before, after = min(CONTEXT, old_first.start), min(CONTEXT, len(old) - old_last.stop)
        old_span = range(old_first.start - before, old_last.stop + after)
        yield f"@@ -{_span(old_span)} +{_span(range(new_first.start - before, new_last.stop + after))} @@"
        reached = old_span.start
        for removed, added in gaps:
            yield from (f" {line}" for line in old[reached : removed.start])
            yield from (f"-{old[at]}" for at in removed)
            yield from (f"+{new[at]}" for at in added)
            reached = removed.stop
        yield from (f" {line}" for line in old[reached : old_span.stop])


def runs(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Both texts whole, side by side, in stretches that are in turn the same and different."""
    start = 0
    for old_gap, new_gap in _gaps(range(len(old)), range(len(new)), _unchanged(old, new)):
        if same := old[start : old_gap.start]:
            yield same, same
        yield old[old_gap.start : old_gap.stop], new[new_gap.start : new_gap.stop]
        start = old_gap.stop
    if same := old[start:]:
        yield same, same


def _span(lines: range) -> str:
    if len(lines) == 1:
        return str(lines.start + 1)
    return f"{lines.start + 1},{len(lines)}" if lines else f"{lines.start},0"


def _gaps(old: range, new: range, pairs: list[Pair]) -> Iterator[tuple[range, range]]:
    """The stretches before, between and after ascending pairs."""
    old_start, new_start = old.start, new.start
    for old_at, new_at in [*pairs, (old.stop, new.stop)]:
        if old_start < old_at or new_start < new_at:
            yield range(old_start, old_at), range(new_start, new_at)
        old_start, new_start = old_at + 1, new_at + 1


def _unchanged(old: list[str], new: list[str]) -> list[Pair]:
    """Patience diff: pin down the lines that are surest to be the same, then look between them."""
    pairs: list[Pair] = []
    pending = [(range(len(old)), range(len(new)))]
    while pending:
        old_gap, new_gap = pending.pop()
        if found := _common_ends(old, new, old_gap, new_gap) or _anchors(old, new, old_gap, new_gap):
            pairs += found
            pending += _gaps(old_gap, new_gap, found)
    return sorted(pairs)


def _common_ends(old: list[str], new: list[str], old_gap: range, new_gap: range) -> list[Pair]:
    shorter = min(len(old_gap), len(new_gap))
    head = tail = 0
    while head < shorter and old[old_gap[head]] == new[new_gap[head]]:
        head += 1
    while head + tail < shorter and old[old_gap[-1 - tail]] == new[new_gap[-1 - tail]]:
        tail += 1
    return [(old_gap[at], new_gap[at]) for at in (*range(head), *range(-tail, 0))]


def _anchors(old: list[str], new: list[str], old_gap: range, new_gap: range) -> list[Pair]:
    """The lines that each side has once; failing those, repeated lines, paired in their order."""
    old_places, new_places = _places(old, old_gap), _places(new, new_gap)
    shared = [(places, new_places[line]) for line, places in old_places.items() if line in new_places]
    unique = [(here, there) for here, there in shared if len(here) == len(there) == 1]
    if shared and not unique and max(len(old_gap), len(new_gap)) <= SMALL_GAP:
        matcher = SequenceMatcher(None, [old[at] for at in old_gap], [new[at] for at in new_gap], autojunk=False)
        blocks = matcher.get_matching_blocks()
        return [(old_gap[block.a + step], new_gap[block.b + step]) for block in blocks for step in range(block.size)]
    return _longest_ascending([pair for here, there in unique or shared for pair in zip(here, there, strict=False)])


def _places(lines: list[str], gap: range) -> dict[str, list[int]]:
    places = defaultdict(list)
    for at in gap:
        places[lines[at]].append(at)
    return places


def _rewritten(old: list[str], new: list[str], old_gap: range, new_gap: range) -> list[Pair]:
    """Which new line is a rewrite of which old one, going by the words that they share."""
    if not old_gap or not new_gap or max(len(old_gap), len(new_gap)) > SMALL_GAP:
        return []
    old_words = {at: set(re.findall(r"\w+", old[at])) for at in old_gap}
    new_words = {at: set(re.findall(r"\w+", new[at])) for at in new_gap}
    candidates = [
        (-len(before & after) / len(before | after), old_at, new_at)
        for old_at, before in old_words.items()
        for new_at, after in new_words.items()
        if before & after
    ]
    pairs: list[Pair] = []
    for _, old_at, new_at in sorted(candidates):
        is_in_order = all((old_at - other_old) * (new_at - other_new) > 0 for other_old, other_new in pairs)
        if is_in_order:
            pairs.append((old_at, new_at))
    return sorted(pairs)


def _longest_ascending(pairs: list[Pair]) -> list[Pair]:
    """The most pairs that keep their order on both sides."""
    ends: list[Pair] = []  # for each length, the best last pair of a run that long
    previous: dict[Pair, Pair] = {}
    for pair in sorted(pairs):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]
