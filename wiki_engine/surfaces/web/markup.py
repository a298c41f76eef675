"""A page as HTML that can run nothing, and a graph as SVG."""

import math
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from ...pages.links import anchor_key
from ...pages.paths import is_page

_WIKILINK = re.compile(r"!?\[\[([^\[\]|#\n]*?)(?:#([^\[\]|\n]*?))?(?:\\?\|([^\n]*?))?\]\]")
_COMMENT = re.compile(r"<!--.{0,5000}?-->|%%.{0,5000}?%%", re.S)


def page_url(path: str, anchor: str = "") -> str:
    return f"/page/{quote(path)}" * bool(path) + f"#{quote(_id(anchor.rpartition('#')[2]))}" * bool(anchor)


def _id(heading: str) -> str:
    return "h-" + anchor_key(heading).replace(" ", "-")


def _anchor(target: str | None, anchor: str, label: str) -> str:
    if target is None or (target and not is_page(target)):
        return f'<span class="{"missing" if target is None else "file"}">{escape(label)}</span>'
    return f'<a href="{page_url(target, anchor)}">{escape(label)}</a>'


def _wikilinks(state: Any, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, min(state.posMax, state.pos + 1000)) or _COMMENT.match(
        state.src, state.pos, state.posMax
    )
    if found and not silent and found.re is _WIKILINK:
        written, anchor = found[1].strip(), found[2] or ""
        label = found[3] or " › ".join(filter(None, (written.rpartition("/")[2], anchor)))
        state.push("html_inline", "", 0).content = _anchor(
            state.env["targets"].get(written) if written else "", anchor, label
        )
    state.pos = found.end() if found else state.pos
    return bool(found)


def _link(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    address = str(tokens[at].attrs["href"])
    written, _, anchor = (unquote(part) for part in address.partition("#"))
    if re.match(r"https?://|mailto:", address, re.I):
        return f'<a href="{escape(address)}" rel="noreferrer nofollow">'
    target = env["targets"].get(written) if written else ""
    return '<a class="missing">' if target is None else f'<a href="{page_url(target, anchor)}">'


def _heading(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    return f'<{tokens[at].tag} id="{escape(_id(tokens[at + 1].content))}">'


def _image(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    """Not loaded: a picture from another site would tell it that the page was read."""
    return f'<span class="file">{escape(tokens[at].content or "image")}</span>'


def _text(renderer: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
    text = re.sub(r"^\[([ xX])\] ", lambda box: "☐ " if box[1] == " " else "☑ ", str(escape(tokens[at].content)))
    text = re.sub(r"^\[!(\w+)\][+-]?", lambda callout: f"<strong>{callout[1].title()}:</strong>", text)
    return re.sub(r" \^([A-Za-z0-9-]+)$", lambda block: f'<span id="{_id(block[1])}"></span>', text)


_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_markdown.inline.ruler.before("link", "wikilink", _wikilinks)
for _name, _rule in {"link_open": _link, "heading_open": _heading, "image": _image, "text": _text}.items():
    _markdown.add_render_rule(_name, _rule)


def render_page(text: str, targets: Mapping[str, str | None], inline: bool = False) -> Markup:
    """`targets` maps each link as written to the file that it reaches."""
    return Markup((_markdown.renderInline if inline else _markdown.render)(text, {"targets": targets}))


def draw_graph(titles: Mapping[str, str], edges: list[tuple[str, str, str]], centre: str | None) -> dict[str, Any]:
    """Pages on a ring with their names outside it, which keeps every name readable."""
    ring = [path for path in sorted(titles) if path != centre]
    places = {centre: (0.0, 0.0)} if centre else {}
    # Evenly spaced in height down the right side and up the left, so that no two names overlap.
    half = (len(ring) + 1) // 2
    height = max(half * 15, 90)
    for at, path in enumerate(ring):
        side, row, rows = (1, at, half) if at < half else (-1, len(ring) - 1 - at, len(ring) - half)
        y = (2 * row + 1) / rows - 1
        places[path] = (round(side * 230 * math.sqrt(1 - (0.92 * y) ** 2), 1), round(y * height, 1))
    degrees = {path: sum(path in edge[:2] for edge in edges) for path in titles}
    nodes = [
        {
            "path": path,
            "title": titles[path],
            "x": x,
            "y": y,
            "r": round(min(4 + math.sqrt(degrees[path]) * 1.4, 12), 1),
            "is_centre": path == centre,
        }
        for path, (x, y) in places.items()
    ]
    lines = [
        {"from": places[a], "to": places[b], "relation": relation, "is_near": not centre or centre in (a, b)}
        for a, b, relation in edges
    ]
    return {"nodes": nodes, "lines": lines, "height": height + 24}
