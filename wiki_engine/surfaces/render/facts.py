"""What was remembered, and what waits for a person or a model to judge."""

from .graph import proposed_edge
from .text import Fields, Lines, Renderer, bold, cyan, dim, red

_OUTCOMES = {"duplicate": "Already known; confirmed", "pending": "Pending review", "retired": "Not stored; see"}


def _remembered(reply: Fields, request: Fields) -> Lines:
    for result in reply.get("results", [reply]):
        outcome = _OUTCOMES.get(result["outcome"], "Remembered")
        where = ", in the personal wiki" if "wiki" in result else ""
        yield f"{outcome}: {cyan(result['path'])} ({result['type']}{where})"
        for path in result.get("superseded", []):
            yield f"  supersedes {path}"
        for other in result["conflicts"]:
            yield f"  {red('conflicts')} with {other['path']}: {other['text']}"
            yield dim(f"    {other['winner']} ranks first: {other['reason']}")


def _review(reply: Fields, request: Fields) -> Lines:
    yield from _section(
        "Pending (promote or reject)",
        [f"{page['path']}  {page['title']}\n    from {page['source']}: {page['reason']}" for page in reply["pending"]],
    )
    yield from _section(
        "Conflicts (settle)",
        [
            f"{pair['winner']}  {pair['winner_title']}\n  against {pair['runner_up']}  {pair['runner_up_title']}"
            for pair in reply["conflicts"]
        ],
    )
    yield from _section(
        "Expired (confirm, update or forget)", [f"{page['path']}  {page['title']}" for page in reply["expired"]]
    )
    yield from _section("Proposed edges (relate, or relate --reject)", [proposed_edge(edge) for edge in reply["edges"]])


def _section(title: str, entries: list[str]) -> Lines:
    if entries:
        yield bold(title)
        for entry in entries:
            yield f"  {entry}"
        yield ""


def _jobs(reply: Fields, request: Fields) -> Lines:
    for job in reply["jobs"]:
        yield f"{job['id']} ({job['kind']})\n{job['prompt']}\n"


RENDERERS: dict[str, Renderer] = {
    "remember": _remembered,
    "observe": _remembered,
    "update": _remembered,
    "review": _review,
    "jobs": _jobs,
}
