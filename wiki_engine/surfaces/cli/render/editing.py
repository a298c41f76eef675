"""What writing, moving and deleting did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ....base.phrases import counted
from .text import Fields, Lines, Renderer, cyan, dim, listed, red, way_back

if TYPE_CHECKING:
    from ....editing.moving import MoveReply
    from ....editing.text import WriteReply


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


RENDERERS: dict[str, Renderer] = {
    "write": _written,
    "log": _logged,
    "move": _moved,
    "delete": _deleted,
    "purge": _purged,
}
