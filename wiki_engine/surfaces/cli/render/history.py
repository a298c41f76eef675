"""What a write, a move, an undo, a sync or maintenance changed, and the versions that they left."""

from __future__ import annotations

from typing import TYPE_CHECKING

from click import style

from ....base.phrases import counted
from .text import Fields, Lines, Renderer, bold, cyan, dim, listed, marked, red, way_back

if TYPE_CHECKING:
    from ....editing.moving import MoveReply
    from ....editing.text import WriteReply
FILES_LISTED = 15  # under each heading of a sync; a dry run and `--json` list them all
HAND_EDITS_LISTED = 3
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _written(reply: WriteReply, request: Fields) -> Lines:
    verb = "Saved" if reply["changed"] else "Nothing changed in"
    yield f"{verb} {cyan(reply['path'])}  {dim('hash ' + reply['hash'])}"
    for link in reply.get("broken_links", []):
        yield f"{cyan(reply['path'])}:{link['line']}: {red('broken-link')}: {link['message']}"


def _moved(reply: MoveReply, request: Fields) -> Lines:
    if request.get("merge"):
        verb = "Would merge" if reply["dry_run"] else "Merged"
        yield f"{verb} {request['path']} into {cyan(reply['path'])}."
    else:
        verb = "Would move" if reply["dry_run"] else "Moved"
        yield f"{verb} {counted(reply['moved'], 'file')} to {cyan(reply['path'])}."
    yield from listed("Links to mend in" if reply["dry_run"] else "Links mended in", reply["rewritten"])
    yield from way_back(reply)


def _logged(reply: Fields, request: Fields) -> Lines:
    yield f"Added to {cyan(reply['path'])}."


def _deleted(reply: Fields, request: Fields) -> Lines:
    yield f"Deleted {cyan(reply['path'])}."
    yield from listed("Still linked from", reply["stranded"])
    yield from way_back(reply)


def _purged(reply: Fields, request: Fields) -> Lines:
    yield f"Erased {cyan(reply['path'])} and its history."
    yield from listed("Still linked from", reply["still_linked_from"])
    yield from listed("Its text still stands in", reply["still_in"])


def _versions(reply: Fields, request: Fields) -> Lines:
    if "moved_to" in reply:
        yield f"{cyan(reply['path'])} has moved to {cyan(reply['moved_to'])}."
    elif reply.get("deleted"):
        yield f"{cyan(reply['path'])} is deleted. `nexus-wiki rollback` brings it back."
    for version in reply["versions"]:
        yield f"{marked(version['id'])}  {dim(version['time'])}  {cyan(version['actor'])}  {version['reason']}"
        if request.get("version"):
            yield from map(_change, version["changes"])
        elif (version["by_hand"] or version["actor"] == "git") and "path" not in reply:  # its reason names no page
            yield from map(_change, version["changes"][:HAND_EDITS_LISTED])
            if (more := version["touched"] - HAND_EDITS_LISTED) > 0:
                yield dim(f"  and {more} more")
        for line in version.get("diff", "").split("\n")[:-1]:
            yield "  " + style(line, fg=_DIFF_COLOURS.get(line[:1]))
    seen = (request.get("offset") or 0) + len(reply["versions"])
    if seen < reply["total"]:
        yield dim(f"{seen} of {reply['total']} versions; `--offset {seen}` shows the next.")


def _change(change: Fields) -> str:
    origin = f"{cyan(change['moved_from'])} to " if "moved_from" in change else ""
    kind = red(change["change"]) if change["change"] == "deleted" else change["change"]
    return f"  {kind} {origin}{cyan(change['path'])}"


def _undone(reply: Fields, request: Fields) -> Lines:
    if not reply["changes"]:
        yield "All is as it was before that version, so there is nothing to undo."
        return
    yield "After an undo, these would be:" if reply["dry_run"] else "Undone:"
    yield from map(_change, reply["changes"])
    yield from way_back(reply)


def _rolled_back(reply: Fields, request: Fields) -> Lines:
    yield f"Restored {cyan(reply['path'])}." if reply["changed"] else f"{cyan(reply['path'])} is already so."
    yield from way_back(reply)


def _synced(reply: Fields, request: Fields) -> Lines:
    is_preview = reply.get("dry_run")
    sections = {
        "Would change here" if is_preview else "Changed here": map(cyan, reply["pulled"]),
        "Would change on the remote" if is_preview else "Changed on the remote": map(cyan, reply["pushed"]),
        "In conflict": (f"{cyan(each['path'])} with {cyan(each['other'])}" for each in reply["conflicts"]),
        "Missing here, and kept on the remote": map(cyan, reply.get("held_deletions", [])),
        "Missing on the remote, and kept here": map(cyan, reply.get("deleted_elsewhere", [])),
        "Skipped": (f"{cyan(each['path'])}: {each['reason']}" for each in reply.get("skipped", [])),
    }
    listed = {heading: list(lines) for heading, lines in sections.items()}
    for heading, lines in listed.items():
        if lines:
            yield f"{bold(heading)} ({counted(len(lines), 'file')})"
            shown = lines if is_preview else lines[:FILES_LISTED]
            yield from (f"  {line}" for line in shown)
            if len(shown) < len(lines):
                yield dim(f"  and {len(lines) - len(shown)} more")
    if reply["conflicts"] and not is_preview:
        yield "`nexus-wiki review` shows the conflicts, and `nexus-wiki settle` ends one."
    if not any(listed.values()):
        yield "This wiki and the remote already agree."


def _maintained(reply: Fields, request: Fields) -> Lines:
    for action in reply["actions"]:
        yield f"{action['action']}: {cyan(action['path'])}: {action['message']}"
    yield from way_back(reply) if reply["version"] or reply.get("notices") else ["Nothing was changed."]
    if "remaining" in reply:
        yield f"{counted(reply['remaining'], 'chore')} more will be done by the next run."


RENDERERS: dict[str, Renderer] = {
    "write": _written,
    "log": _logged,
    "move": _moved,
    "delete": _deleted,
    "purge": _purged,
    "history": _versions,
    "rollback": _rolled_back,
    "undo": _undone,
    "sync": _synced,
    "maintain": _maintained,
}
