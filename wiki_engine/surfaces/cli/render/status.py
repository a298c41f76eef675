"""What the wiki holds: lists of pages, exact matches, the index's counts, and what a session is told."""

import re
import unicodedata

from ....base.phrases import counted, first_few
from .table import page_rows, table
from .text import Fields, Lines, Renderer, cyan, dim, marked, outline

_NOTES = ("waiting", "left_out", "advice")  # the fields that are printed as sentences


def _matches(reply: Fields, request: Fields) -> Lines:
    pattern = re.compile(re.escape(unicodedata.normalize("NFC", request["pattern"])), re.IGNORECASE)
    for match in reply["matches"]:
        text = pattern.sub(lambda found: marked(found[0]), match["text"])
        state = f"  ({match['state']})" if "state" in match else ""
        yield f"{cyan(match['path'])}:{match['line']}: {text}{state}"
    if not reply["matches"]:
        yield "Nothing found."


def _pages(reply: Fields, request: Fields) -> Lines:
    if "counts" in reply:
        rows, noun = reply["counts"], "value"
        yield from table(rows)
    elif "tasks" in reply:
        rows, noun = reply["tasks"], "open task"
        yield from (f"{cyan(task['path'])}:{task['line']}: {task['text']}" for task in rows)
    else:
        rows, noun = reply["pages"], "page"
        yield from table(page_rows(rows)) if request.get("columns") else map(_page_line, rows)
    if len(rows) < reply["total"] or not reply["total"]:
        yield dim(f"{len(rows)} of {counted(reply['total'], noun)}")


def _page_line(page: Fields) -> str:
    state = dim(f"  ({page['state']})") if "state" in page else ""
    return f"{cyan(page['path'])}  {page['title']}{state}"


def _indexed(reply: Fields, request: Fields) -> Lines:
    totals = ", ".join(counted(reply[f"{noun}s"], noun) for noun in ("page", "passage", "link"))
    changes = ", ".join(f"{reply[name]:,} {name}" for name in ("added", "changed", "removed") if reply[name])
    yield f"{totals} ({changes or 'nothing changed'})."
    if reply["problems"]:
        yield f"{reply['problems']:,} could not be read in full; `nexus-wiki lint` says why."
    yield from _notes(reply)


def _status(reply: Fields, request: Fields) -> Lines:
    yield from outline({name: value for name, value in reply.items() if name not in _NOTES}, request)
    yield from _notes(reply)


def _notes(reply: Fields) -> Lines:
    if reply.get("waiting"):
        yield (
            f"The transformer has yet to see {counted(reply['waiting'], 'passage')}. "
            "A running server catches up by itself; `nexus-wiki index --wait` does it now."
        )
    for group in reply.get("left_out", []):
        named = first_few([cyan(path) for path in group["paths"]], len(group["paths"]), group["count"])
        yield f"Left out, because {group['reason']}: {named}"
    yield from reply.get("advice", [])


def _rules(reply: Fields, request: Fields) -> Lines:
    for rule in reply["rules"]:
        yield f"{rule['priority']:2}  {rule['text']}  ({rule['path']})"


def _context(reply: Fields, request: Fields) -> Lines:
    yield reply["context_xml"]
    for item in reply.get("items", []):
        yield f"{item['tokens']:4} tokens  {item['page'] or item['tag']}: {item['why']}"


RENDERERS: dict[str, Renderer] = {
    "rules": _rules,
    "context": _context,
    "search": _matches,
    "list": _pages,
    "index": _indexed,
    "status": _status,
}
