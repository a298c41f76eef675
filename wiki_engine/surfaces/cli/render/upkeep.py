"""How the wiki stands, and what waits for a person or a model to do."""

from typing import TYPE_CHECKING

from click import style

from ....base.phrases import counted, first_few
from .text import Fields, Lines, bold, cyan, dim, gist, outline, red, rest, way_back

if TYPE_CHECKING:
    from ....graph.discovery import DiscoverReply
    from ....upkeep.health import DriftReply, LintReply, ShownFinding

_NOTES = ("waiting", "left_out", "advice")  # the fields of a status that are printed as sentences
_PLACES_SHOWN = 3
_COLOURS = {"error": "red", "warning": "yellow", "info": None}
_SECTIONS = {
    "pending": "Pending (promote or reject)",
    "conflicts": "Conflicts (settle)",
    "related": "May have been replaced (settle, or settle --keep-both)",
    "stale_code": "The code has changed (confirm, update or forget)",
    "expired": "Expired (confirm, update or forget)",
    "edges": "Proposed edges (relate, or relate --reject)",
}


def show_index(reply: Fields, request: Fields) -> Lines:
    totals = ", ".join(counted(reply[f"{noun}s"], noun) for noun in ("page", "passage", "link"))
    changes = ", ".join(f"{reply[name]:,} {name}" for name in ("added", "changed", "removed") if reply[name])
    yield f"{totals} ({changes or 'nothing changed'})."
    if reply["problems"]:
        yield f"{reply['problems']:,} could not be read in full; `nexus-wiki lint` says why."
    yield from _notes(reply)


def show_status(reply: Fields, request: Fields) -> Lines:
    unsaid = [*_NOTES, *(name for name in ("problems", "caught_up", "unembedded") if not reply.get(name))]
    yield from outline({name: value for name, value in reply.items() if name not in unsaid}, request)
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


def show_lint(reply: "LintReply", request: Fields) -> Lines:
    asked = ",".join(request.get("check", reply["kinds"])).replace(" ", "").split(",")
    if kinds := [f"{count:6,}  {name}" for name, count in reply["kinds"].items() if name in asked]:
        yield from [*kinds, ""]
    if reply.get("dry_run"):
        yield from _findings(fixes := reply.get("fixes", []))
        yield f"--fix would mend {counted(len(fixes), 'finding')} in {counted(len(reply['pages']), 'page')}."
        return
    yield from _findings(reply["findings"])
    yield from rest(len(reply["findings"]), reply["total"], "finding")
    fixed = f"Fixed {reply['fixed']}. " if reply["fixed"] else ""
    fixable = sum("fixable" in found for found in reply["findings"])
    yield f"{fixed}Found: {_counts(reply['counts'])}." + (f" --fix can mend {fixable}." if fixable else "")
    yield from way_back(reply)


def show_drift(reply: "DriftReply", request: Fields) -> Lines:
    yield from _findings(reply["reasons"])
    yield f"Drift is {reply['score']} of 10 over {reply['pages']:,} pages. Found: {_counts(reply['counts'])}."


def _findings(findings: list["ShownFinding"]) -> Lines:
    for found in findings:
        check = style(found["check"], fg=_COLOURS[found["severity"]])
        yield f"{cyan(found['path'])}:{found['line']}: {check}: {found['message']}"
        if others := [f"{at['path']}:{at['line']}" for at in found.get("places", [])[1:]]:
            yield dim(f"    also {first_few(others, _PLACES_SHOWN)}")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items()) or "nothing"


def show_maintain(reply: Fields, request: Fields) -> Lines:
    for action in reply["actions"]:
        yield f"{action['action']}: {cyan(action['path'])}: {action['message']}"
    yield from way_back(reply) if reply["version"] or reply.get("notices") else ["Nothing was changed."]
    if "remaining" in reply:
        yield f"{counted(reply['remaining'], 'chore')} more will be done by the next run."


def show_review(reply: Fields, request: Fields) -> Lines:
    if not any(reply["totals"].values()):
        yield "Nothing waits for a decision."
    for kind in filter(reply.get, _SECTIONS):
        yield bold(_SECTIONS[kind])
        for entry in reply[kind]:
            yield from (f"  {line}" for line in _to_decide(kind, entry))
        seen = (request.get("offset") or 0) + len(reply[kind])
        if seen < reply["totals"][kind]:
            yield dim(f"  {reply['totals'][kind] - seen} more: review --kind {kind} --offset {seen}")
        yield ""


def _to_decide(kind: str, entry: Fields) -> Lines:
    match kind:
        case "pending":
            yield _named(entry)
            yield dim(f"  from {entry['source']}: {entry['reason']}")
            for other in entry["conflicts"]:
                yield f"  {'replaces' if other['path'] in entry['replaces'] else 'against'} {_named(other)}"
        case "conflicts":
            first, second = map(_named, entry["pages"])
            yield from [first, f"  against {second}", dim(f"  {entry['why']}")]
        case "related":
            yield from [_named(entry["newer"]), f"  may replace {_named(entry['older'])}"]
        case "stale_code":
            yield from [_named(entry), f"  {red(entry['stale_code'])}"]
        case "expired":
            yield _named(entry)
        case "edges":
            yield _proposed(entry)


def _named(page: Fields) -> str:
    return f"{cyan(page['path'])}  {gist(page)}"


def _proposed(edge: Fields) -> str:
    return f"{edge['confidence']:.2f} {edge['path']} {edge['relation']} {edge['to']}: {edge['reason']}"


def show_discover(reply: "DiscoverReply", request: Fields) -> Lines:
    for edge in reply["edges"]:
        yield f"{_proposed(edge)} ({edge['state']})"
    yield from rest(len(reply["edges"]), reply["total"], "edge")


def show_jobs(reply: Fields, request: Fields) -> Lines:
    if not reply["jobs"]:
        yield "No job is waiting."
    for job in reply["jobs"]:
        yield f"{job['id']} ({job['kind']})\n{job['prompt']}\n"


def show_answer_job(reply: Fields, request: Fields) -> Lines:
    for item in reply.get("items", []):
        yield f"{item['outcome']:10} {cyan(item['path']) if 'path' in item else item['text']}"
        yield from (f"{'':10} replaces {path}" for path in item.get("replaced", []))
        if "why" in item:
            yield dim(f"{'':10} {item['why']}")
    waiting = f" Sessions that still wait: {reply['sessions_waiting']}." if reply.get("sessions_waiting") else ""
    yield f"The job {reply['kind']} is done.{waiting}"
