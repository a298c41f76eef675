"""Three-way merges of a page: by frontmatter key, and by line.

A line or key is *contested* when both sides changed it, differently. A merge then gives None, unless it is told
to keep both rewrites (`union`) or which side to `prefer`.
"""

import posixpath
import re
from collections.abc import Callable
from typing import Any, Literal, TypeVar

from ..base.errors import InvalidError
from ..base.paths import NAME_BYTES
from ..text.diff import edits
from .frontmatter import as_list, read_header, set_properties
from .page import content_hash

T = TypeVar("T")
Side = Literal["ours", "theirs"]
Properties = dict[str, Any]

# Two machines stamp the same event with their own clock and name; that is no disagreement.
_SETTLED: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("created", "valid_until"), min),
    **dict.fromkeys(("confirmed", "ended", "repeats", "by", "status_reason", "diary", "inferred", "learned"), max),
}
# On a conflict's copy: the original, and who wrote each version when, the original's first, as "TIME NAME".
CONFLICT_PROPERTIES = ("conflict_of", "conflict_sides")
_CONFLICT_MARK = re.compile(r" \(conflict [0-9a-f]{6}\)(?=(?:\.[^./]*)?$)")


def conflict_name(path: str, data: bytes) -> str:
    """Where the other version of a contested file is kept. Every machine arrives at the same name."""
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    ending = f" (conflict {content_hash(data)[:6]}){extension}"
    stem = stem.encode()[: NAME_BYTES - len(ending.encode())].decode(errors="ignore")
    return posixpath.join(folder, stem + ending)


def conflict_original(path: str) -> str | None:
    """The file that this one is named as a conflict's copy of, if it is."""
    original, marks = _CONFLICT_MARK.subn("", path)
    return original if marks else None


def conflict_sides(copy: Properties) -> list[tuple[str, str]]:
    """The author and time of the original and of this copy; nothing if the copy does not say."""
    sides = [side.partition(" ") for side in as_list(copy.get("conflict_sides"))]
    return [(author, time) for time, _, author in sides] if len(sides) == len(("ours", "theirs")) else []


def without_conflict_properties(text: str) -> str:
    """A copy's text as its author wrote it."""
    header = read_header(text)
    if header.values and header.values.keys() <= set(CONFLICT_PROPERTIES):
        return text[header.body :]
    return set_properties(text, dict.fromkeys(CONFLICT_PROPERTIES)) if header.values else text


def merge_bytes(
    base: bytes | None, ours: bytes, theirs: bytes, union: bool = False, prefer: Side | None = None
) -> bytes | None:
    try:
        merged = merge_page(None if base is None else base.decode(), ours.decode(), theirs.decode(), union, prefer)
    except UnicodeDecodeError:
        return None
    return None if merged is None else merged.encode()


def merge_page(base: str | None, ours: str, theirs: str, union: bool = False, prefer: Side | None = None) -> str | None:
    """With no base, two pages were made under one name; they merge only if their texts agree, or with `union`."""
    if any(read_header(text).problem for text in (base or "", ours, theirs)):
        return None if base is None else merge_lines(base, ours, theirs, prefer=prefer)
    (old_head, old_body), (our_head, our_body), (their_head, their_body) = map(_split, (base or "", ours, theirs))
    if base is None:
        if not (union or our_body.startswith(their_body) or their_body.startswith(our_body)):
            return None
        old_body = "".join(posixpath.commonprefix([our_body.splitlines(True), their_body.splitlines(True)]))
    body = merge_lines(old_body, our_body, their_body, union, prefer)
    return None if body is None else _merge_heads(old_head, our_head, their_head, body, prefer)


def _split(text: str) -> tuple[str, str]:
    start = read_header(text).body
    return text[:start], text[start:]


def merge_lines(base: str, ours: str, theirs: str, union: bool = False, prefer: Side | None = None) -> str | None:
    """Lines that both sides added at one place are all kept, ours first."""
    if base in (ours, theirs) or ours == theirs:
        return _changed(base, ours, theirs)
    # An editor that saves with other line ends, or without a last one, has not rewritten those lines.
    texts = (base, ours, theirs)
    is_crlf = _changed(*map(_is_all_crlf, texts))
    lacks_last_end = _changed(*(text[-1:] not in ("", "\n") for text in texts))
    old, our_lines, their_lines = map(_lines, texts)
    our_edits, their_edits = edits(old, our_lines), edits(old, their_lines)
    merged: list[str] = []
    for number, line in enumerate([*old, ""]):
        merged += _both_additions(our_edits.inserted.get(number, []), their_edits.inserted.get(number, []))
        our_line, their_line = our_edits.replaced.get(number, line), their_edits.replaced.get(number, line)
        if line in (our_line, their_line) or our_line == their_line:
            merged.append(_changed(line, our_line, their_line))
        elif union:
            merged += [our_line, their_line]
        elif prefer:
            merged.append(our_line if prefer == "ours" else their_line)
        else:
            return None
    text = "".join(merged)
    if lacks_last_end:
        text = text.removesuffix("\n")
    return re.sub(r"\r?\n", "\r\n", text) if is_crlf else text


def _changed(base: T, ours: T, theirs: T) -> T:
    """The value of the side that changed it; ours if both did."""
    return theirs if ours == base else ours


def _is_all_crlf(text: str) -> bool:
    return 0 < text.count("\n") == text.count("\r\n")


def _lines(text: str) -> list[str]:
    if _is_all_crlf(text):
        text = text.replace("\r\n", "\n")
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _both_additions(ours: list[str], theirs: list[str]) -> list[str]:
    """Where one side's addition begins or ends with the other's, it is said once."""
    shorter, longer = sorted((ours, theirs), key=len)
    is_within = shorter in (longer[: len(shorter)], longer[len(longer) - len(shorter) :])
    return longer if is_within else ours + theirs


def _merge_heads(old: str, ours: str, theirs: str, body: str, prefer: Side | None) -> str | None:
    """A merge by line keeps the comments that either side added; failing that, merge key by key."""
    values = [read_header(head).values for head in (old, ours, theirs)]
    if read_header(old).start and (head := merge_lines(old, ours, theirs)) is not None:
        header = read_header(head)
        if not header.problem and header.body == len(head) and _says_both(header.values, *values):
            return head + body
    changes = _their_changes(values[0], values[1], values[2], prefer)
    try:
        return None if changes is None else set_properties(ours + body, changes)
    except InvalidError:
        return None


def _says_both(merged: Properties, old: Properties, ours: Properties, theirs: Properties) -> bool:
    """Lines that merge can still change meaning, as when one side's list item lands under the other's new key."""
    for name in {*merged, *ours, *theirs}:
        was, our_value, their_value = old.get(name), ours.get(name), theirs.get(name)
        if was in (our_value, their_value) or our_value == their_value:
            if merged.get(name) != _changed(was, our_value, their_value):
                return False
        elif not isinstance(was, dict):
            return False
    return True


def _their_changes(old: Properties, ours: Properties, theirs: Properties, prefer: Side | None) -> Properties | None:
    """The properties to set on our page so that it holds their changes too."""
    changes = {}
    for name in dict.fromkeys([*theirs, *old]):
        was, our_value, their_value = old.get(name), ours.get(name), theirs.get(name)
        if their_value in (was, our_value):
            continue
        if our_value == was:
            changes[name] = their_value
        elif isinstance(our_value, list) and isinstance(their_value, list):
            changes[name] = _merge_lists(was if isinstance(was, list) else [], our_value, their_value)
        elif name in _SETTLED:
            changes[name] = _SETTLED[name]((value for value in (our_value, their_value) if value is not None), key=str)
        elif prefer == "theirs":
            changes[name] = their_value
        elif prefer is None:
            return None
    return changes


def _merge_lists(old: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    dropped = [item for item in old if item not in ours or item not in theirs]
    added = [item for item in theirs if item not in ours]
    return [item for item in ours + added if item not in dropped]
