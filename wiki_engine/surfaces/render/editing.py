"""What writing and moving did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...pages.phrases import counted
from .text import Fields, Lines, Renderer, cyan, outline, red

if TYPE_CHECKING:
    from ...editing.moving import MoveReply
    from ...editing.text import WriteReply


def _written(reply: WriteReply, request: Fields) -> Lines:
    yield from outline({"path": reply["path"], "hash": reply["hash"]}, request)
    for link in reply.get("broken_links", []):
        yield f"{cyan(reply['path'])}:{link['line']}: {red('broken-link')}: {link['message']}"


def _moved(reply: MoveReply, request: Fields) -> Lines:
    if request.get("merge"):
        verb = "Would merge" if reply["dry_run"] else "Merged"
        yield f"{verb} {request['path']} into {cyan(reply['path'])}."
    else:
        verb = "Would move" if reply["dry_run"] else "Moved"
        yield f"{verb} {counted(reply['moved'], 'file')} to {cyan(reply['path'])}."
    if reply["rewritten"]:
        yield "Links to mend in:" if reply["dry_run"] else "Links mended in:"
        for path in reply["rewritten"]:
            yield f"  {cyan(path)}"
    if reply["version"]:
        yield f"`nexus-wiki undo {reply['version']}` takes it back."


RENDERERS: dict[str, Renderer] = {"write": _written, "move": _moved}
