"""What was taken in from outside, and the skills that were made."""

from textwrap import shorten
from typing import TYPE_CHECKING

from ....base.phrases import counted
from .text import Fields, Lines, Renderer, cyan, dim, red

if TYPE_CHECKING:
    from ....skills.export import ExportedSkill
    from ....sources.ingest.ingest import Ingested
    from ....sources.memories.import_memory import ImportedMemory

_FACT_WIDTH = 160
_OUTCOMES = {"duplicate": "known", "superseded": "updated"}


def _ingested(reply: "Ingested", request: Fields) -> Lines:
    for page in reply["pages"]:
        yield f"{page['outcome']:9} {cyan(page['path'])}"
        if related := page.get("related"):
            yield dim(f"{'':9} bears on {', '.join(other['path'] for other in related)}")
    for failed in reply["errors"]:
        yield f"{red('failed')}    {failed['source']}: {failed['error']}"


def _imported(reply: "ImportedMemory", request: Fields) -> Lines:
    facts = reply.get("facts", [])
    for file in reply["found"]:
        if "error" in file:
            yield f"{cyan(file['source'])}  {red(file['error'])}"
            continue
        yield f"{cyan(file['source'])}  {dim(file['format'])}, {counted(file['items'], 'item')}"
        for fact in (fact for fact in facts if fact["source"] == file["source"]):
            outcome = _OUTCOMES.get(fact["outcome"], fact["outcome"])
            yield f"  {outcome:8} {fact['type']:10} {shorten(fact['text'], _FACT_WIDTH, placeholder='…')}"
    yield from (f"  {session['outcome']:8} {cyan(session['path'])}" for session in reply.get("sessions", []))
    yield from (f"retired  {cyan(path)}" for path in reply.get("retired", []))
    yield from (f"gone  {cyan(path)}" for path in reply.get("gone", []))
    if "counts" in reply:
        counts = ", ".join(f"{number:,} {_OUTCOMES.get(name, name)}" for name, number in reply["counts"].items())
        preview = f"A preview, so nothing was saved{counts and ': '}{counts}."
        yield preview if reply.get("dry_run") else f"{counts or 'Nothing is new'}."
    elif reply["found"]:
        yield "Name one of them, or `all` for every file. With --dry-run you see first what would be kept."
    else:
        yield "No memory of another tool was found here. Name its file."


def _exported(reply: "ExportedSkill", request: Fields) -> Lines:
    if "topics" in reply:
        yield from [topic["topic"] for topic in reply["topics"]] or ["No page or fact gives steps to follow yet."]
        return
    yield reply["file"]
    yield from reply["references"]
    yield dim(
        f"{', '.join(f'{name}: {count}' for name, count in reply['items'].items())}. Its page is {reply['path']}."
    )


RENDERERS: dict[str, Renderer] = {"ingest": _ingested, "import_memory": _imported, "export_skill": _exported}
