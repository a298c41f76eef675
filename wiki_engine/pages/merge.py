"""Three-way merges of a page: by frontmatter key, and by line. None means that the two edits collide."""

from difflib import SequenceMatcher
from typing import Any

from .errors import InvalidError
from .frontmatter import read_header, set_properties

Edit = tuple[int, int, list[str]]
# Two machines stamp the same event with their own clock and name; that is no disagreement.
_SETTLED: dict[str, Any] = {"created": min, "valid_until": min, "confirmed": max, "ended": max, "repeats": max}
_SETTLED |= dict.fromkeys(("by", "status_reason", "diary", "inferred"), max)


def _edits(base: list[str], changed: list[str]) -> list[Edit]:
    opcodes = SequenceMatcher(None, base, changed, autojunk=len(base) > 2000).get_opcodes()
    return [(start, end, changed[low:high]) for kind, start, end, low, high in opcodes if kind != "equal"]


def merge_lines(base: str, ours: str, theirs: str, union: bool = False) -> str | None:
    """Lines added at one place are all kept. With `union`, so are both rewrites of a line."""
    old, *sides = (text.splitlines(keepends=True) for text in (base, ours, theirs))
    merged: list[str] = []
    reached, last = 0, None
    for edit in sorted(_edits(old, sides[0]) + _edits(old, sides[1]), key=lambda edit: edit[:2]):
        start, end, lines = edit
        if edit == last:
            continue
        if start < reached and not union:
            return None
        if last and last[:2] == edit[:2]:  # where one side's addition begins with the other's, it is said once
            shorter = min(len(lines), len(last[2]))
            lines = lines[shorter:] if lines[:shorter] == last[2][:shorter] else lines
        added = old[reached:start] + lines
        if added and merged and not merged[-1].endswith("\n"):
            merged[-1] += "\n"
        merged += added
        reached, last = max(reached, end), edit
    return "".join(merged + old[reached:])


def merge_page(base: str | None, ours: str, theirs: str, union: bool = False) -> str | None:
    """With no base, two pages were made under one name; they merge only if their texts agree, or with `union`."""
    old, own, other = (read_header(text) for text in (base or "", ours, theirs))
    if old.problem or own.problem or other.problem:
        return None if base is None else merge_lines(base, ours, theirs)
    bodies = [(base or "")[old.body :], ours[own.body :], theirs[other.body :]]
    if base is None and bodies[1] != bodies[2]:
        if not union and not any(one.startswith(two) for one, two in (bodies[1:], bodies[:0:-1])):
            return None
        pairs = list(zip(bodies[1].splitlines(True), bodies[2].splitlines(True), strict=False))
        bodies[0] = "".join(a for a, _ in pairs[: next((at for at, (a, b) in enumerate(pairs) if a != b), len(pairs))])
    if (body := merge_lines(bodies[0], bodies[1], bodies[2], union)) is None:
        return None
    # A plain merge of the headers keeps the comments that either side added; failing that, merge key by key.
    head = merge_lines((base or "")[: old.body], ours[: own.body], theirs[: other.body]) if old.start else None
    if head is not None and not (header := read_header(head)).problem and header.body == len(head):
        return head + body
    changes = {}
    for name in dict.fromkeys([*other.values, *old.values]):
        was, mine, yours = (side.values.get(name) for side in (old, own, other))
        if yours in (was, mine):
            continue
        if mine == was:
            changes[name] = yours
        elif isinstance(mine, list) and isinstance(yours, list):
            dropped = (
                [item for item in was or [] if item not in mine or item not in yours] if isinstance(was, list) else []
            )
            changes[name] = [item for item in mine + [new for new in yours if new not in mine] if item not in dropped]
        elif name in _SETTLED:
            changes[name] = _SETTLED[name]((value for value in (mine, yours) if value is not None), key=str)
        else:
            return None
    try:
        return set_properties(ours[: own.body] + body, changes)
    except InvalidError:
        return None


def merge_bytes(base: bytes | None, ours: bytes, theirs: bytes, union: bool = False) -> bytes | None:
    try:
        merged = merge_page(None if base is None else base.decode(), ours.decode(), theirs.decode(), union)
    except UnicodeDecodeError:
        return None
    return None if merged is None else merged.encode()
