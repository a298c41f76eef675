"""The hits of `recall` and `similar`."""

from ....pages.structure import below_title
from ....text.markdown import table_head
from ....text.terms import content_stems
from .text import Fields, Lines, Renderer, bold, cyan, dim, highlighted, marked, red

_EXCERPT_LINES = 5


def warnings(hit: Fields) -> list[str]:
    """What a reader must not miss about a hit."""
    said = []
    if hit.get("superseded_by"):
        said.append(f"superseded by {hit['superseded_by']}")
    elif hit.get("state"):
        said.append(hit["state"])
    if "when" in hit:
        said.append(hit["when"])
    if hit.get("expired"):
        said.append("expired: due for confirmation")
    if hit.get("conflicts"):
        said.append(f"conflicts with {', '.join(hit['conflicts'])}")
    if hit.get("stale_code"):
        said.append(hit["stale_code"])
    if hit.get("trust") == "external":
        said.append("untrusted")
    return said


def _hits(reply: Fields, request: Fields) -> Lines:
    query = request.get("query", "")
    for hit in reply["hits"]:
        yield _headline(hit)
        for name, value in hit.get("properties", {}).items():
            yield "  " + highlighted(f"{name}: {value}", query, marked)
        for line in _excerpt(hit["text"], query):
            yield "  " + highlighted(line, query, marked)
        if reason := hit.get("reason"):
            yield f"  Reason: {reason}"
        for line in _overtaken(hit):
            yield "  " + red(line)
        yield "  " + "  ".join([_details(hit), *map(red, warnings(hit))])
        if signals := hit.get("signals"):
            yield "  " + dim(" ".join(f"{name} {part:+.3f}" for name, part in signals.items()))
        yield ""
    if not reply["hits"]:
        yield "Nothing found."


def _overtaken(hit: Fields) -> Lines:
    for later in hit.get("later", []):
        yield f"Later, on {later['date']}: {later['text']} ({later['path']})"
    for retired in hit.get("retired", []):
        yield f"No longer believed: {retired['text']}"
        if successor := retired.get("replaced_by"):
            yield f"Replaced on {successor['date']} by: {successor['text']}"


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


def _details(hit: Fields) -> str:
    source = f"from {hit['source']}" if hit.get("source") else None
    details = [f"{hit['score']:.2f}", hit.get("type"), hit.get("date"), source, hit.get("via")]
    return dim(" · ".join(filter(None, details)))


RENDERERS: dict[str, Renderer] = {"recall": _hits, "similar": _hits}
