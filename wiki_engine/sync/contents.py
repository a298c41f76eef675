"""Merge the two sides' contents of one file."""

import json
from pathlib import Path
from typing import NamedTuple

from ..base import limits, paths
from ..pages import templates
from ..pages.frontmatter import set_properties
from ..pages.links import wikilink
from ..pages.merge import merge_bytes, merge_lines
from ..pages.obsidian.boards import is_canvas
from ..pages.page import Page
from ..pages.structure import is_generated

RECORDS = ("log.md", "todos.md")  # like a transcript, these keep both sides' lines


class Texts(NamedTuple):
    """A merged file; and the other version of it, if some of it is contested."""

    kept: bytes
    contested: bytes | None = None


def template_as_base(home: Path, path: str, *sides: bytes) -> bytes | None:
    """Every wiki makes some pages for itself. What one still has of their template is no edit, so it gives way."""
    if not (named := paths.OWN_PAGES.fullmatch(path)):
        return None
    template = templates.render(home, path.rpartition("/")[2], project=named["project"]).encode()
    lines = set(template.splitlines())
    return template if any(lines.issubset(side.splitlines()) for side in sides) else None


def merge_file(path: str, base: bytes | None, ours: bytes | None, theirs: bytes) -> Texts:
    if ours is None or ours in (base, theirs):
        return Texts(theirs)
    if theirs == base:
        return Texts(ours)
    if paths.is_page(path):
        return _merge_page(path, base, ours, theirs)
    if is_canvas(path) and base is not None and (canvas := _merge_canvas(base, ours, theirs)):
        return Texts(canvas)
    return Texts(ours, theirs)


def merge_settlements(path: str, versions: list[bytes], ours: bytes, theirs: bytes) -> Texts:
    """Both sides have settled one conflict. Each of its `versions` was their base, so no side's choice is idle."""
    merged = [merge_file(path, version, ours, theirs) for version in versions]
    if contested := [texts for texts in merged if texts.contested is not None]:
        return contested[0]
    return merged[0] if len(set(merged)) == 1 else Texts(ours, theirs)


def _merge_page(path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Texts:
    is_record = Page(path, ours).type == "session" or path.rpartition("/")[2] in RECORDS
    old, our_text, their_text = base and _typed(base), _typed(ours), _typed(theirs)
    kept, other = (merge_bytes(old, our_text, their_text, is_record, prefer) for prefer in ("ours", "theirs"))
    if kept is None or other is None or max(len(kept), len(other)) > limits.PAGE_BYTES:
        return Texts(ours, theirs)
    return Texts(kept, None if other == kept else other)


def _typed(data: bytes) -> bytes:
    """A page without its generated entries, which are made again rather than merged."""
    lines = data.splitlines(keepends=True)
    return b"".join(
        line for line in lines if b"<!-- auto -->" not in line or not is_generated(line.decode(errors="replace"))
    )


def _merge_canvas(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Obsidian writes each card on a line of its own."""
    try:
        merged = merge_lines(base.decode(), ours.decode(), theirs.decode()) or ""
        json.loads(merged)
    except (ValueError, RecursionError):
        return None
    return merged.encode()


def marked_as_conflict(copy: Page, original: str, sides: list[str]) -> bytes:
    if not paths.is_page(original) or not copy.can_set_properties:
        return copy.data
    marked = set_properties(copy.text, {"conflict_of": wikilink(original), "conflict_sides": sides}).encode()
    return marked if len(marked) <= limits.PAGE_BYTES else copy.data
