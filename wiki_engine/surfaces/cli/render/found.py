"""What was looked for: hits, exact matches, lists of pages, links, and what a session is told."""

import re
import unicodedata
from typing import TYPE_CHECKING

from ....base.phrases import counted
from ....pages.structure import below_title
from ....text.markdown import table_head
from ....text.terms import content_stems
from .table import listed_rows, table
from .text import Fields, Lines, bold, cyan, dim, highlighted, marked, red, rest

if TYPE_CHECKING:
    from ....graph.edges import LinkedPage, LinksReply, RouteReply

_EXCERPT_LINES = 5


def warnings(hit: Fields) -> list[str]:
    """What a reader must not miss about a hit."""
    said = [
        f"superseded by {hit['superseded_by']}" if hit.get("superseded_by") else hit.get("state"),
        hit.get("when"),
        hit.get("expired") and "expired: due for confirmation",
        hit.get("conflicts") and f"conflicts with {', '.join(hit['conflicts'])}",
        hit.get("stale_code"),
        "only_on" in hit and f"only on {hit['only_on']}",
        hit.get("trust") == "external" and "untrusted",
    ]
    return [str(warning) for warning in said if warning]


def show_recall(reply: Fields, request: Fields) -> Lines:
    for hit in reply["hits"]:
        yield _headline(hit)
        yield from (f"  {line}" for line in _body(hit, request.get("query", "")))
        yield ""
    if not reply["hits"] and not reply.get("truncated"):
        yield "Nothing found."


show_similar = show_recall


def _headline(hit: Fields) -> str:
    """Where the hit is, and its title unless the text is about to say the same."""
    where = f"{hit['path']}:{hit['lines'][0]}"
    if hit.get("wiki"):
        where = f"{hit['wiki']}:{where}"
    if section := below_title(hit["heading"], hit["title"]):
        return f"{cyan(where)}  {bold(hit['title'] + ' > ' + section)}"
    if hit["title"].rstrip("…") in hit["text"]:
        return cyan(where)
    return f"{cyan(where)}  {bold(hit['title'])}"


def _body(hit: Fields, query: str) -> Lines:
    properties = [f"{name}: {value}" for name, value in hit.get("properties", {}).items()]
    for line in (*properties, *_excerpt(hit["text"], query)):
        yield highlighted(line, query, marked)
    if reason := hit.get("reason"):
        yield f"Reason: {reason}"
    for later in hit.get("later", []):
        yield red(f"Later, on {later['date']}: {later['text']} ({later['path']})")
    for retired in hit.get("retired", []):
        yield red(f"No longer believed: {retired['text']}")
        if successor := retired.get("replaced_by"):
            yield red(f"Replaced on {successor['date']} by: {successor['text']}")
    source = f"from {hit['source']}" if hit.get("source") else None
    details = [f"{hit['score']:.2f}", hit.get("type"), hit.get("date"), source, hit.get("via")]
    yield "  ".join([dim(" · ".join(filter(None, details))), *map(red, warnings(hit))])
    if signals := hit.get("signals"):
        yield dim(" ".join(f"{name} {part:+.3f}" for name, part in signals.items()))


def _excerpt(text: str, query: str) -> Lines:
    """A few lines, starting just before the one that shares most words with the query."""
    lines = [line for line in text.splitlines() if line.strip()]
    asked = set(content_stems(query))
    best = max(range(len(lines)), key=lambda at: len(asked.intersection(content_stems(lines[at]))), default=0)
    first = max(min(best - 1, len(lines) - _EXCERPT_LINES), 0)
    if first > 0:
        yield from table_head("\n".join(lines[:first])).splitlines()[:1]
        yield "…"
    yield from lines[first : first + _EXCERPT_LINES]
    if len(lines) > first + _EXCERPT_LINES:
        yield "…"


def show_search(reply: Fields, request: Fields) -> Lines:
    pattern = re.compile(re.escape(unicodedata.normalize("NFC", request["pattern"])), re.IGNORECASE)
    for match in reply["matches"]:
        text = pattern.sub(lambda found: marked(found[0]), match["text"])
        yield f"{cyan(match['path'])}:{match['line']}: {text}{_state(match)}"
    if not reply["matches"]:
        yield "Nothing found."


def show_list(reply: Fields, request: Fields) -> Lines:
    rows, noun = listed_rows(reply)
    if "tasks" in reply:
        yield from (f"{cyan(task['path'])}:{task['line']}: {task['text']}" for task in rows)
    elif "counts" in reply or request.get("columns"):
        yield from table(rows)
    else:
        yield from (f"{cyan(page['path'])}  {page['title']}{_state(page)}" for page in reply["pages"])
    if len(rows) < reply["total"] or not reply["total"]:
        yield dim(f"{len(rows)} of {counted(reply['total'], noun)}")


def _state(page: Fields) -> str:
    return dim(f"  ({page['state']})") if "state" in page else ""


def show_links(reply: "LinksReply", request: Fields) -> Lines:
    for edge in reply["outgoing"]:
        yield _neighbour("→", edge)
    for edge in reply["incoming"]:
        yield _neighbour("←", edge)
        if edge.get("text"):
            yield "  " * edge.get("depth", 1) + f"  {edge['text']}"
    for written in reply["unresolved"]:
        yield f"→ {written}  {red('leads nowhere')}"
    shown = len(reply["outgoing"]) + len(reply["incoming"])
    yield from rest(shown, reply["outgoing_total"] + reply["incoming_total"], "edge")


def _neighbour(arrow: str, edge: "LinkedPage") -> str:
    depth, state = edge.get("depth", 1), "" if edge["state"] == "active" else edge["state"]
    about = [edge["relation"], state, edge.get("reason"), f"through {edge['from']}" if depth > 1 else ""]
    line = f":{edge['line']}" if arrow == "←" and "line" in edge else ""
    return f"{'  ' * (depth - 1)}{arrow} {cyan(edge['path'])}{line}  {dim(', '.join(filter(None, about)))}"


def show_route(reply: "RouteReply", request: Fields) -> Lines:
    yield cyan(reply["pages"][0])
    for page, edge in zip(reply["pages"][1:], reply["edges"], strict=True):
        yield f"{'→' if edge['to'] == page else '←'} {cyan(page)}  {dim(edge['relation'])}"


def show_lineage(reply: Fields, request: Fields) -> Lines:
    for step in reply["chain"]:
        state = bold("current") if step["path"] == reply["current"] else step["state"]
        yield f"{cyan(step['path'])}  {step['title']}"
        yield "  " + " · ".join(filter(None, [state, (step.get("created") or "")[:10], step.get("reason")]))


def show_rules(reply: Fields, request: Fields) -> Lines:
    for rule in reply["rules"]:
        yield f"{rule['priority']:2}  {rule['text']}  ({rule['path']})"


def show_context(reply: Fields, request: Fields) -> Lines:
    yield reply["context_xml"]
    for item in reply.get("items", []):
        yield f"{item['tokens']:4} tokens  {item['page'] or item['tag']}: {item['why']}"
