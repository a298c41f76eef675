"""What an operation changed, and the versions that changes have left."""

from typing import TYPE_CHECKING

from click import style

from ....base.phrases import counted
from .text import Fields, Lines, bold, cyan, dim, gist, marked, red, way_back

if TYPE_CHECKING:
    from ....editing.moving import MoveReply
    from ....editing.text import WriteReply
    from ....skills.export import ExportedSkill
    from ....sources.ingest.ingest import Ingested
    from ....sources.memories.import_memory import ImportedMemory

FILES_LISTED = 15  # under each heading of a sync; a dry run and `--json` list them all
HAND_EDITS_LISTED = 3
# For the operations that are always told in the same words.
SENTENCES = {
    "confirm": "Confirmed {}.",
    "forget": "Forgot {}.",
    "reject": "Rejected {}.",
    "share": "Shared {}.",
    "log": "Added to {}.",
    "delete": "Deleted {}.",
    "purge": "Erased {} and its history.",
}
_CONSEQUENCES = {
    "superseded": "No longer believed",
    "restored": "Believed again",
    "rewritten": "Links mended in",
    "stranded": "Still linked from",
    "still_linked_from": "Still linked from",
    "still_in": "Its text still stands in",
}
_REMEMBERED = {
    "duplicate": "Already known; confirmed",
    "pending": "Pending review",
    "retired": "Not stored, because of",
}
_IMPORTED = {"duplicate": "known", "superseded": "updated"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def told(sentence: str, reply: Fields, **headings: str) -> Lines:
    """What was done, with the reply's pages in place of its last `{}`; what followed from it; and the way back."""
    yield ", ".join(map(cyan, reply.get("paths", [reply["path"]]))).join(sentence.rsplit("{}", 1))
    for key, heading in (_CONSEQUENCES | headings).items():
        if reply.get(key):
            yield f"{heading}:"
            yield from (f"  {cyan(path)}" for path in reply[key])
    yield from way_back(reply)


def show_pin(reply: Fields, request: Fields) -> Lines:
    return told("Pinned {}." if reply["pinned"] else "Unpinned {}.", reply)


def show_promote(reply: Fields, request: Fields) -> Lines:
    return told("Would promote {}." if request.get("dry_run") else "Promoted {}.", reply)


def show_settle(reply: Fields, request: Fields) -> Lines:
    return told(f"Kept both {cyan(request['other'])} and {{}}." if request.get("keep_both") else "Kept {}.", reply)


def show_rollback(reply: Fields, request: Fields) -> Lines:
    return told("Restored {}." if reply["changed"] else "{} is already so.", reply)


def show_move(reply: "MoveReply", request: Fields) -> Lines:
    verb = "merge" if request.get("merge") else "move"
    what = f"{request['path']} into" if verb == "merge" else f"{counted(reply['moved'], 'file')} to"
    if reply["dry_run"]:
        return told(f"Would {verb} {what} {{}}.", reply, rewritten="Links to mend in")
    return told(f"{verb.capitalize()}d {what} {{}}.", reply)


def show_relate(reply: Fields, request: Fields) -> Lines:
    verb = "Rejected" if reply["state"] == "rejected" else "Linked"
    yield f"{verb}: {cyan(reply['path'])} {reply['relation']} {cyan(reply['to'])}"
    yield from way_back(reply)


def show_write(reply: "WriteReply", request: Fields) -> Lines:
    verb = "Saved" if reply["changed"] else "Nothing changed in"
    yield f"{verb} {cyan(reply['path'])}  {dim('hash ' + reply['hash'])}"
    for link in reply.get("broken_links", []):
        yield f"{cyan(reply['path'])}:{link['line']}: {red('broken-link')}: {link['message']}"


def show_remember(reply: Fields, request: Fields) -> Lines:
    for result in reply.get("results", [reply]):
        outcome = _REMEMBERED.get(result["outcome"], "Remembered")
        where = ", in the personal wiki" if "wiki" in result else ", private" if "private" in result else ""
        where += f", on the branch {result['branch']}" if "branch" in result else ""
        yield f"{outcome}: {cyan(result['path'])} ({result['type']}{where})"
        if "files" in result:
            yield dim(f"  about {', '.join(result['files'])}")
        for path in result.get("superseded", []):
            yield f"  supersedes {path}"
        for path in result.get("overrides", []):
            yield f"  overrides {path} in this project"
        for other in result["conflicts"]:
            yield f"  {red('conflicts')} with {other['path']}: {gist(other)}"
            yield dim(f"    {other['winner']} ranks first: {other['reason']}")
        for other in result["related"]:
            yield dim(f"  near {other['path']}: {gist(other)}")
        if result["outcome"] == "retired" and "advice" in result:
            yield f"  {result['advice']}"
    if "advice" in reply and reply.get("outcome") != "retired":
        yield dim(f"If it replaces one of these: nexus-wiki settle {reply.get('path', 'NEW')} OTHER")


show_observe = show_update = show_remember


def show_ingest(reply: "Ingested", request: Fields) -> Lines:
    for page in reply["pages"]:
        yield f"{page['outcome']:9} {cyan(page['path'])}"
        if related := page.get("related"):
            yield dim(f"{'':9} bears on {', '.join(other['path'] for other in related)}")
    for failed in reply["errors"]:
        yield f"{red('failed')}    {failed['source']}: {failed['error']}"


def show_import_memory(reply: "ImportedMemory", request: Fields) -> Lines:
    if [(file.get("format"), file.get("items")) for file in reply["found"]] == [("logs", 0)]:
        yield "No host has kept a log of a session in this project."
        return
    facts = reply.get("facts", [])
    for file in reply["found"]:
        if "error" in file:
            yield f"{cyan(file['source'])}  {red(file['error'])}"
            continue
        yield f"{cyan(file['source'])}  {dim(file['format'])}, {counted(file['items'], 'item')}"
        for fact in (fact for fact in facts if fact["source"] == file["source"]):
            outcome = _IMPORTED.get(fact["outcome"], fact["outcome"])
            yield f"  {outcome:8} {fact['type']:10} {gist(fact)}"
    yield from (f"  {session['outcome']:8} {cyan(session['path'])}" for session in reply.get("sessions", []))
    yield from (f"retired  {cyan(path)}" for path in reply.get("retired", []))
    yield from (f"gone  {cyan(path)}" for path in reply.get("gone", []))
    if "counts" in reply:
        counts = ", ".join(f"{number:,} {_IMPORTED.get(name, name)}" for name, number in reply["counts"].items())
        preview = f"A preview, so nothing was saved{counts and ': '}{counts}."
        yield preview if reply.get("dry_run") else f"{counts or 'Nothing is new'}."
    elif reply["found"]:
        yield "Name one of them, or `all` for every file. With --dry-run you see first what would be kept."
    else:
        yield "No memory of another tool was found here. Name its file."


def show_export_skill(reply: "ExportedSkill", request: Fields) -> Lines:
    if "topics" in reply:
        yield from [topic["topic"] for topic in reply["topics"]] or ["No page or fact gives steps to follow yet."]
        return
    yield reply["file"]
    yield from reply["references"]
    counts = ", ".join(f"{name}: {count}" for name, count in reply["items"].items())
    yield dim(f"{counts}. Its page is {reply['path']}.")


def show_history(reply: Fields, request: Fields) -> Lines:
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


def show_undo(reply: Fields, request: Fields) -> Lines:
    if not reply["changes"]:
        yield "All is as it was before that version, so there is nothing to undo."
        return
    yield "After an undo, these would be:" if reply["dry_run"] else "Undone:"
    yield from map(_change, reply["changes"])
    yield from way_back(reply)


def show_sync(reply: Fields, request: Fields) -> Lines:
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
