"""Replies as text for a terminal. click drops the colours where there is none."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from click import style

from ..pages.structure import below_title
from ..pages.terms import content_stems, stem, words
from ..store.store import Reply

Lines = Iterator[str]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(value: Any) -> Any:
    """A reply without control characters, so that a page cannot drive the terminal."""
    if isinstance(value, dict):
        return {harmless(key): harmless(item) for key, item in value.items()}
    if isinstance(value, list):
        return [harmless(item) for item in value]
    return _CONTROL.sub("", value) if isinstance(value, str) else value


def highlighted(text: str, query: str, mark: Callable[[str], str], rest: Callable[[str], str] = str) -> str:
    wanted = set(content_stems(query))
    return "".join(
        mark(part) if wanted.intersection(map(stem, words(part))) else rest(part) for part in re.split(r"(\W+)", text)
    )


def _path(path: str) -> str:
    return style(path, fg="cyan")


def _dim(text: str) -> str:
    return style(text, dim=True)


def _mark(text: str) -> str:
    return style(text, fg="yellow", bold=True)


def warnings(hit: Reply) -> list[str]:
    """What a reader must not miss about a hit."""
    said = [
        (hit.get("superseded_by") and f"superseded by {hit['superseded_by']}") or hit.get("state"),
        hit.get("expired") and "expired: due for confirmation",
        hit.get("conflicts") and f"conflicts with {', '.join(hit['conflicts'])}",
        hit.get("trust") == "external" and "untrusted",
    ]
    return [warning for warning in said if warning]


def _hits(reply: Reply, request: Reply) -> Lines:
    for hit in reply["hits"]:
        place = below_title(hit["heading"], hit["title"])
        title = "" if hit["title"].rstrip("…") in hit["text"] and not place else hit["title"]
        where = ":".join(filter(None, (hit.get("wiki"), hit["path"], str(hit["lines"][0]))))
        yield f"{_path(where)}  {style(' > '.join(filter(None, (title, place))), bold=True)}".rstrip()
        lines = [line for line in hit["text"].splitlines() if line.strip()]
        asked = set(content_stems(request.get("query", "")))
        best = max(range(len(lines)), key=lambda at: len(asked.intersection(content_stems(lines[at]))), default=0)
        first = max(min(best - 1, len(lines) - 5), 0)
        for line in ["…"] * (first > 0) + lines[first : first + 5] + ["…"] * (len(lines) > first + 5):
            yield "  " + highlighted(line, request.get("query", ""), _mark)
        if reason := hit.get("reason"):
            yield f"  Reason: {reason}"
        about = [hit.get("type"), hit.get("date"), hit.get("source") and f"from {hit['source']}", hit.get("via")]
        details = [_dim(" · ".join([f"{hit['score']:.2f}", *filter(None, about)]))]
        yield "  " + "  ".join(details + [style(warning, fg="red") for warning in warnings(hit)])
        if signals := hit.get("signals"):
            yield "  " + _dim(" ".join(f"{name} {part:+.3f}" for name, part in signals.items()))
        yield ""
    if not reply["hits"]:
        yield "Nothing found."


def _matches(reply: Reply, request: Reply) -> Lines:
    for match in reply["matches"]:
        text = re.sub(re.escape(request["pattern"]), lambda found: _mark(found[0]), match["text"], flags=re.I)
        yield f"{_path(match['path'])}:{match['line']}: {text}"
    if not reply["matches"]:
        yield "Nothing found."


def _pages(reply: Reply, request: Reply) -> Lines:
    for page in reply["pages"]:
        yield f"{_path(page['path'])}  {page['title']}" + (_dim(f"  ({page['state']})") if "state" in page else "")
    if len(reply["pages"]) < reply["total"] or not reply["total"]:
        yield _dim(f"{len(reply['pages'])} of {reply['total']:,} pages")


def _versions(reply: Reply, request: Reply) -> Lines:
    for version in reply["versions"]:
        yield f"{_mark(version['id'])}  {_dim(version['time'])}  {_path(version['actor'])}  {version['reason']}"
        for line in version.get("diff", "").splitlines():
            yield "  " + style(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def _indexed(reply: Reply, request: Reply) -> Lines:
    changes = ", ".join(f"{reply[name]:,} {name}" for name in ("added", "changed", "removed") if reply[name])
    yield (
        "{pages:,} pages, {passages:,} passages, {links:,} links".format(**reply)
        + f" ({changes or 'nothing changed'})."
    )
    if reply["problems"]:
        yield f"{reply['problems']:,} could not be read in full; `nexus-wiki lint` says why."


def _outline(reply: Reply, request: Reply, indent: str = "") -> Lines:
    """Any reply, as indented `name: value` lines."""
    for name, value in reply.items():
        label = indent + _dim(f"{name.replace('_', ' ')}:")
        if isinstance(value, dict) and value and any(isinstance(item, dict | list | str) for item in value.values()):
            yield label
            yield from _outline(value, request, indent + "  ")
        elif isinstance(value, list) and value:
            yield label
            yield from (f"{indent}  {_inline(item)}" for item in value)
        elif value not in (None, [], {}, ""):
            yield f"{label} {_inline(value)}"


def _inline(value: Any) -> str:
    if isinstance(value, dict):
        return "  ".join(
            _path(item) if name == "path" else f"{_dim(name.replace('_', ' '))} {_inline(item)}"
            for name, item in value.items()
            if item not in (None, [], "")
        )
    if isinstance(value, list):
        return ", ".join(map(_inline, value))
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value)


def _findings(reply: Reply, request: Reply) -> Lines:
    colours = {"error": "red", "warning": "yellow", "info": None}
    for found in reply["reasons" if "score" in reply else "findings"]:
        yield (
            f"{_path(found['path'])}:{found['line']}: "
            f"{style(found['check'], fg=colours[found['severity']])}: {found['message']}"
        )
    counts = ", ".join(f"{count:,} {name}" for name, count in reply["counts"].items()) or "nothing"
    if "score" in reply:
        yield f"Drift is {reply['score']} of 10 over {reply['pages']:,} pages. Found: {counts}."
    else:
        fixable = sum("fixable" in found for found in reply["findings"])
        yield (
            f"Fixed {reply['fixed']}. " * bool(reply["fixed"])
            + f"Found: {counts}."
            + f" --fix can mend {fixable}." * bool(fixable)
        )


def _remembered(reply: Reply, request: Reply) -> Lines:
    for result in reply.get("results", [reply]):
        said = {"duplicate": "Already known; confirmed", "pending": "Pending review"}.get(
            result["outcome"], "Remembered"
        )
        yield f"{said}: {_path(result['path'])} ({result['type']}{', in the personal wiki' * ('wiki' in result)})"
        yield from (f"  supersedes {path}" for path in result.get("superseded", []))
        for other in result["conflicts"]:
            yield f"  {style('conflicts', fg='red')} with {other['path']}: {other['text']}"
            yield _dim(f"    {other['winner']} ranks first: {other['reason']}")


def _review(reply: Reply, request: Reply) -> Lines:
    rows = {
        "pending": ("Pending (promote or reject)", "{path}  {title}\n    from {source}: {reason}"),
        "conflicts": ("Conflicts (settle)", "{winner}  {winner_title}\n  against {runner_up}  {runner_up_title}"),
        "expired": ("Expired (confirm, update or forget)", "{path}  {title}"),
        "edges": ("Proposed edges (relate, or relate --reject)", _EDGE),
    }
    for name, (title, form) in rows.items():
        yield from (
            [style(title, bold=True), *("  " + form.format(**item) for item in reply[name]), ""] if reply[name] else []
        )


def _links(reply: Reply, request: Reply) -> Lines:
    for name, arrow in (("outgoing", "→"), ("incoming", "←")):
        for edge in reply[name]:
            about = [
                edge["relation"],
                edge["state"] != "active" and edge["state"],
                edge.get("reason"),
                edge.get("depth", 1) > 1 and f"through {edge['from']}",
            ]
            yield (
                f"{'  ' * (edge.get('depth', 1) - 1)}{arrow} {_path(edge['path'])}  "
                f"{_dim(', '.join(filter(None, about)))}"
            )
    yield from (f"→ {written}  {style('leads nowhere', fg='red')}" for written in reply["unresolved"])


def _each(name: str, form: str) -> Callable[[Reply, Reply], Lines]:
    return lambda reply, _: (form.format(**item) for item in reply[name])


def _ingested(reply: Reply, request: Reply) -> Lines:
    yield from (f"{page['outcome']:9} {_path(page['path'])}" for page in reply["pages"])
    yield from (f"{style('failed', fg='red')}    {failed['source']}: {failed['error']}" for failed in reply["errors"])


def _maintained(reply: Reply, request: Reply) -> Lines:
    yield from (f"{action['action']}: {_path(action['path'])}: {action['message']}" for action in reply["actions"])
    yield f"`nexus-wiki undo {reply['version']}` takes it back." if reply["version"] else "Nothing was changed."


_EDGE = "{confidence:.2f} {path} {relation} {to}: {reason}"
RENDERERS: dict[str, Callable[[Reply, Reply], Lines]] = {
    "recall": _hits,
    "similar": _hits,
    "search": _matches,
    "list": _pages,
    "history": _versions,
    "index": _indexed,
    "links": _links,
    "review": _review,
    "ingest": _ingested,
    "maintain": _maintained,
    "discover": _each("edges", _EDGE + " ({state})"),
    "route": _each("edges", "{path} {relation} {to}"),
    "rules": _each("rules", "{priority:2}  {text}  ({path})"),
    "jobs": _each("jobs", "{id} ({kind})\n{prompt}\n"),
    **dict.fromkeys(("lint", "drift"), _findings),
    **dict.fromkeys(("remember", "observe", "update"), _remembered),
}


def render(action: str, reply: Reply, request: Reply) -> str:
    if whole := reply.get("text") or reply.get("context_xml"):
        return str(harmless(whole))
    return "\n".join(RENDERERS.get(action, _outline)(harmless(reply), request)).rstrip() or "Nothing to show."
