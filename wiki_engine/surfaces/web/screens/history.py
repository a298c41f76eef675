"""Who changed what: all activity, one page's history, and one version in full."""

from typing import NamedTuple

from starlette.responses import Response

from ....base.errors import NotFoundError
from ..frame import Visit

ACTIVITY, VERSIONS, DIFF_LINES = 30, 20, 1000
_LINE_KINDS = {"+": "added", "-": "removed", "@": "gap"}


class DiffLine(NamedTuple):
    kind: str  # file, gap, added, removed or same
    text: str


def history(visit: Visit) -> Response:
    if visit.asked("version"):
        return _version(visit)
    return _of_page(visit) if visit.path else _activity(visit)


def _activity(visit: Visit) -> Response:
    paging = visit.paging(ACTIVITY)
    found = visit.wiki.history(
        limit=paging.size,
        offset=paging.offset,
        actor=visit.asked("who") or None,
        change="deleted" if visit.asked("deleted") else None,
    )
    return visit.show("activity", history=found, paging=paging)


def _of_page(visit: Visit) -> Response:
    paging = visit.paging(VERSIONS)
    try:
        found = visit.wiki.history(visit.path, limit=paging.size, offset=paging.offset, diff=True)
    except NotFoundError:
        return visit.error(f"There has never been a page {visit.path}.", 404)
    page = visit.page_at(found.get("moved_to") or found["path"])
    return visit.show("history", history=found, page=page, paging=paging, diff_lines=diff_lines)


def _version(visit: Visit) -> Response:
    found = visit.wiki.history(visit.path or None, version=visit.asked("version"), diff=True)
    if not found["versions"]:
        return visit.error(f"That version did not change {visit.path}.", 404)
    version = found["versions"][0]
    lines = diff_lines(version["diff"])
    return visit.show("version", version=version, path=found.get("path"), lines=lines, paging=visit.paging(DIFF_LINES))


def diff_lines(diff: str) -> list[DiffLine]:
    """The lines of a unified diff, with each file's two header lines as one."""
    lines = diff.removesuffix("\n").split("\n") if diff else []
    shown, at = [], 0
    while at < len(lines):
        if [line[:3] for line in lines[at : at + 3]] == ["---", "+++", "@@ "]:
            shown.append(DiffLine("file", lines[at + 1].removeprefix("+++ ")))
            at += 3
        else:
            kind = _LINE_KINDS.get(lines[at][:1], "same")
            shown.append(DiffLine(kind, "⋯" if kind == "gap" else lines[at]))
            at += 1
    return shown
