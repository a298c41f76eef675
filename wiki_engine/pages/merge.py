"""Three-way merges of a page: by frontmatter key, and by line. None means that the two edits collide."""

import re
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
    if theirs == base or ours in (base, theirs):
        return ours if theirs == base else theirs
    # A last line without its newline is the same line as with it, or two additions to the end would collide.
    ending = "\r\n" if "\r\n" in ours else "\n"
    texts = (base, ours, theirs)
    was, mine, yours = (bool(text) and not text.endswith("\n") for text in texts)
    old, *sides = (re.findall(r"[^\n]*\n", t + ending * (t[-1:] not in ("", "\n"))) for t in texts)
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
        merged += old[reached:start] + lines
        reached, last = max(reached, end), edit
    text = "".join(merged + old[reached:])
    return text.removesuffix(ending) if (yours if mine == was else mine) else text


def _says_both(merged: dict[str, Any], old: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    """Lines that merge can still change meaning, as when one side's list item lands under the other's new key."""
    for name in {*merged, *ours, *theirs}:
        was, mine, yours = old.get(name), ours.get(name), theirs.get(name)
        if was in (mine, yours) or mine == yours:
            if merged.get(name) != (yours if mine == was else mine):
                return False
        elif not isinstance(was, dict):
            return False
    return True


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
    header = read_header(head or "")
    is_whole = head is not None and not header.problem and header.body == len(head)
    if is_whole and _says_both(header.values, old.values, own.values, other.values):
        return f"{head}{body}"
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
