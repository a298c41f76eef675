"""What was remembered, and what waits for a person or a model to judge."""

from collections.abc import Callable

from ....base.phrases import shortened
from .graph import proposed_edge
from .text import Fields, Lines, Renderer, bold, cyan, dim, listed, red, way_back

LINE_CHARS = 200  # of a fact's text in a list
_OUTCOMES = {"duplicate": "Already known; confirmed", "pending": "Pending review", "retired": "Not stored, because of"}


def _remembered(reply: Fields, request: Fields) -> Lines:
    for result in reply.get("results", [reply]):
        outcome = _OUTCOMES.get(result["outcome"], "Remembered")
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
            yield f"  {red('conflicts')} with {other['path']}: {_line(other)}"
            yield dim(f"    {other['winner']} ranks first: {other['reason']}")
        for other in result["related"]:
            yield dim(f"  near {other['path']}: {_line(other)}")
        if result["outcome"] == "retired" and "advice" in result:
            yield f"  {result['advice']}"
    if "advice" in reply and reply.get("outcome") != "retired":
        yield dim(f"If it replaces one of these: nexus-wiki settle {reply.get('path', 'NEW')} OTHER")


def _decided(verb: str, reply: Fields) -> Lines:
    yield f"{verb} {', '.join(map(cyan, reply.get('paths', [reply['path']])))}."
    yield from listed("No longer believed", reply.get("superseded", []))
    yield from listed("Believed again", reply.get("restored", []))
    yield from way_back(reply)


def _settled(reply: Fields, request: Fields) -> Lines:
    return _decided(f"Kept both {cyan(request['other'])} and" if request.get("keep_both") else "Kept", reply)


def _lineage(reply: Fields, request: Fields) -> Lines:
    for step in reply["chain"]:
        state = bold("current") if step["path"] == reply["current"] else step["state"]
        yield f"{cyan(step['path'])}  {step['title']}"
        yield "  " + " · ".join(filter(None, [state, (step.get("created") or "")[:10], step.get("reason")]))


def _line(page: Fields) -> str:
    return shortened(page["text"], LINE_CHARS)


def _named(page: Fields) -> str:
    return f"{cyan(page['path'])}  {_line(page)}"


def _draft(draft: Fields) -> Lines:
    yield _named(draft)
    yield dim(f"  from {draft['source']}: {draft['reason']}")
    for other in draft["conflicts"]:
        yield f"  {'replaces' if other['path'] in draft['replaces'] else 'against'} {_named(other)}"


def _conflict(conflict: Fields) -> Lines:
    first, second = conflict["pages"]
    yield _named(first)
    yield f"  against {_named(second)}"
    yield dim(f"  {conflict['why']}")


def _related(pair: Fields) -> Lines:
    yield _named(pair["newer"])
    yield f"  may replace {_named(pair['older'])}"


def _stale(page: Fields) -> Lines:
    yield _named(page)
    yield f"  {red(page['stale_code'])}"


_SECTIONS: dict[str, tuple[str, Callable[[Fields], Lines]]] = {
    "pending": ("Pending (promote or reject)", _draft),
    "conflicts": ("Conflicts (settle)", _conflict),
    "related": ("May have been replaced (settle, or settle --keep-both)", _related),
    "stale_code": ("The code has changed (confirm, update or forget)", _stale),
    "expired": ("Expired (confirm, update or forget)", lambda page: iter([_named(page)])),
    "edges": ("Proposed edges (relate, or relate --reject)", lambda edge: iter([proposed_edge(edge)])),
}


def _review(reply: Fields, request: Fields) -> Lines:
    if not any(reply["totals"].values()):
        yield "Nothing waits for a decision."
    for kind, (title, show) in _SECTIONS.items():
        if not reply[kind]:
            continue
        yield bold(title)
        for entry in reply[kind]:
            yield from (f"  {line}" for line in show(entry))
        seen = (request.get("offset") or 0) + len(reply[kind])
        if seen < reply["totals"][kind]:
            yield dim(f"  {reply['totals'][kind] - seen} more: review --kind {kind} --offset {seen}")
        yield ""


def _jobs(reply: Fields, request: Fields) -> Lines:
    if not reply["jobs"]:
        yield "No job is waiting."
    for job in reply["jobs"]:
        yield f"{job['id']} ({job['kind']})\n{job['prompt']}\n"


def _answered(reply: Fields, request: Fields) -> Lines:
    for item in reply.get("items", []):
        yield f"{item['outcome']:10} {cyan(item['path']) if 'path' in item else item['text']}"
        yield from (f"{'':10} replaces {path}" for path in item.get("replaced", []))
        if "why" in item:
            yield dim(f"{'':10} {item['why']}")
    waiting = f" Sessions that still wait: {reply['sessions_waiting']}." if reply.get("sessions_waiting") else ""
    yield f"The job {reply['kind']} is done.{waiting}"


RENDERERS: dict[str, Renderer] = {
    "remember": _remembered,
    "observe": _remembered,
    "update": _remembered,
    "confirm": lambda reply, _: _decided("Confirmed", reply),
    "pin": lambda reply, _: _decided("Pinned" if reply["pinned"] else "Unpinned", reply),
    "forget": lambda reply, _: _decided("Forgot", reply),
    "promote": lambda reply, request: _decided("Would promote" if request.get("dry_run") else "Promoted", reply),
    "reject": lambda reply, _: _decided("Rejected", reply),
    "share": lambda reply, _: _decided("Shared", reply),
    "settle": _settled,
    "lineage": _lineage,
    "review": _review,
    "jobs": _jobs,
    "answer_job": _answered,
}
