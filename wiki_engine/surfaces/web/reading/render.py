"""A page's markdown, or one of its properties, as HTML."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple
from urllib.parse import unquote

from latex2mathml.converter import convert as latex_to_mathml
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin

from ....base.paths import is_page
from ..urls import element_id, page_url, with_query
from .attachments import embedded_file, media_type, split_size
from .sanitiser import not_shown, sanitised
from .syntax import obsidian_plugin, wikilink_plugin

MOST_EMBEDS = 40  # in one page, with those inside others
DEEPEST_EMBED = 4
PAGE_CHARS, EMBED_CHARS = 300_000, 50_000  # how much is formatted
_EXTERNAL = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.I)
_HTML_IMAGE = re.compile(r"<img\b[^<>]*>", re.I)
_HTML_SOURCE = re.compile(r"""\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", re.I)
# Code that Obsidian or a plugin would run, to draw something in its place.
_DRAWN = {"mermaid": "diagram", "query": "search", "base": "base", "dataview": "query", "dataviewjs": "query"}


class Markdown(NamedTuple):
    """Text to show, with what its links need."""

    path: str
    text: str
    targets: Mapping[str, str | None]  # the file that each link, as written, reaches


Fetch = Callable[[str, str], Markdown | None]  # the part of a page that a path and an anchor name, if it is there


@dataclass(frozen=True)
class _Context:
    source: Markdown
    fetch: Fetch | None  # without it, nothing is embedded
    within: tuple[tuple[str, str], ...] = ()  # the embeds that lead here, each as a path and an anchor
    numbers: "count[int]" = field(default_factory=lambda: count(1))

    def target(self, written: str) -> str | None:
        return self.source.targets.get(written) if written else self.source.path

    def address(self, target: str, anchor: str) -> str:
        is_here = target == self.source.path and anchor and not self.within
        return page_url("" if is_here else target, anchor)


def render_page(source: Markdown, fetch: Fetch) -> Markup:
    return _blocks(_Context(source, fetch), PAGE_CHARS)


def _blocks(context: _Context, most_chars: int, footnote_prefix: str | None = None) -> Markup:
    """Formatting takes seconds for each megabyte, so the end of a very long text is shown as it is written."""
    text = context.source.text
    end = len(text) if len(text) <= most_chars else text.rfind("\n", 0, most_chars) + 1
    formatted = sanitised(_markdown.render(text[:end], {"context": context, "docId": footnote_prefix}))
    if end == len(text):
        return formatted
    if context.within:
        return formatted + not_shown("the rest, which is on its own page")
    note = not_shown("formatting from here on, since the page is so long")
    return formatted + Markup("<p>{}</p><pre>{}</pre>").format(note, text[end:])


def render_line(source: Markdown) -> Markup:
    """A property's text, as it is written but for its links."""
    return sanitised(_links_only.renderInline(source.text, {"context": _Context(source, None)}))


def as_text(markdown: str) -> str:
    """The words that a reader would see, on one line."""
    rendered = _markdown.render(markdown, {"context": _Context(Markdown("", markdown, {}), None)})
    return sanitised(rendered).striptags()


def _link(context: _Context, written: str, anchor: str, label: str) -> Markup:
    label = label or " › ".join(part for part in (written.rpartition("/")[2], *anchor.split("#")) if part)
    target = context.target(written)
    if target is None:
        return Markup('<span class="missing" title="There is no such page">{}</span>').format(label)
    return Markup('<a href="{}">{}</a>').format(context.address(target, anchor), label)


def _embedded(context: _Context, written: str, anchor: str, label: str) -> Markup:
    target = context.target(written)
    if context.fetch is None:
        return Markup() if target is None and media_type(written) else _link(context, written, anchor, "")
    if target is None:
        return not_shown(f"{written.rpartition('/')[2]} is missing")
    if not is_page(target):
        return embedded_file(target, label)
    link, number = _link(context, written, anchor, ""), next(context.numbers)
    is_circular = (target, anchor) in context.within or (target == context.source.path and not anchor)
    if is_circular or len(context.within) >= DEEPEST_EMBED or number > MOST_EMBEDS:
        return not_shown(Markup("{} is embedded too often").format(link))
    part = context.fetch(target, anchor)
    if part is None:
        return not_shown(Markup("{} is missing").format(link))
    inner = replace(context, source=part, within=(*context.within, (target, anchor)))
    body = _blocks(inner, EMBED_CHARS, str(number))
    return Markup('<div class="embed"><div class="embed-source">{}</div>{}</div>').format(link, body)


def _picture(context: _Context, address: str, label: str) -> Markup:
    if not _EXTERNAL.match(address):
        written, _, anchor = address.partition("#")
        return _embedded(context, unquote(written), unquote(anchor), label)
    label, _ = split_size(label)
    if context.fetch is None:
        return escape(label)
    if not address.lower().startswith(("http://", "https://")):
        return not_shown(label or "a picture")
    # Loading it would tell the other site that the page was read.
    return not_shown(Markup('<a href="{}">{}</a> is on another site').format(address, label or "a picture"))


def _math(latex: str, options: dict[str, Any]) -> str:
    try:
        return str(latex_to_mathml(latex, display="block" if options["display_mode"] else "inline"))
    except Exception:  # the converter's errors share no base class
        return Markup("<code>{}</code>").format(latex)


def _token_html(token: Token, context: _Context) -> str:
    """The tokens whose HTML depends on where their links lead."""
    match token.type:
        case "wikilink":
            return _link(context, token.meta["target"], token.meta["anchor"], token.meta["label"])
        case "embed":
            return _embedded(context, token.meta["target"], token.meta["anchor"], token.meta["label"])
        case "image":
            return _picture(context, str(token.attrs["src"]), token.content)
        case "link_open":
            return _link_open(context, str(token.attrs["href"]))
        case "tag":
            return Markup('<a class="hashtag" href="{}">#{}</a>').format(
                with_query("/", tags=token.content), token.content
            )
        case _:
            return _HTML_IMAGE.sub(lambda image: _html_picture(context, image[0]), token.content)


def _link_open(context: _Context, address: str) -> Markup:
    if _EXTERNAL.match(address):
        return Markup('<a href="{}">').format(address)
    written, _, anchor = address.partition("#")
    target = context.target(unquote(written))
    if target is None:
        return Markup('<a class="missing" title="There is no such page">')
    return Markup('<a href="{}">').format(context.address(target, unquote(anchor)))


def _html_picture(context: _Context, tag: str) -> Markup:
    """`<img>` is no link, so it is shown only where a link of the page leads to the same file."""
    source = _HTML_SOURCE.search(tag)
    address = html.unescape("".join(source.groups(""))) if source else ""
    if _EXTERNAL.match(address) or (address and context.target(unquote(address))):
        return _picture(context, address, "")
    return not_shown("HTML <img>") if context.fetch else Markup()


def _linked(renderer: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    return str.__str__(_token_html(tokens[at], env["context"]))  # or Markup would escape what it is added to


def _heading(renderer: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    if not env["context"].within:
        tokens[at].attrSet("id", element_id(tokens[at + 1].content.partition("<span id=")[0].replace("#", " ")))
    return renderer.renderToken(tokens, at, options, env)


def _cell(renderer: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    """A class takes the place of the style attribute, which the content security policy would block."""
    if style := tokens[at].attrs.pop("style", ""):
        tokens[at].attrSet("class", f"align-{str(style).rpartition(':')[2]}")
    return renderer.renderToken(tokens, at, options, env)


def _fence(renderer: RendererHTML, tokens: Sequence[Token], at: int, options: Any, env: Any) -> str:
    code = renderer.fence(tokens, at, options, env)
    drawn = _DRAWN.get(tokens[at].info.strip().lower())
    if drawn and env["context"].fetch:
        return f"<p>{not_shown(f'the {drawn} that this code describes')}</p>{code}"
    return code


_markdown = (
    MarkdownIt("commonmark", {"breaks": True, "tasklists": True})
    .enable(["table", "strikethrough"])
    .use(gfm_autolink_plugin)
    .use(footnote_plugin)
    .use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True, renderer=_math
    )
    .use(obsidian_plugin)
)
_links_only = MarkdownIt("zero").enable("link").use(gfm_autolink_plugin).use(wikilink_plugin)
_RULES = {"heading_open": _heading, "th_open": _cell, "td_open": _cell, "fence": _fence} | dict.fromkeys(
    ("wikilink", "embed", "image", "link_open", "tag", "html_inline", "html_block"), _linked
)
for _name, _rule in _RULES.items():
    _markdown.add_render_rule(_name, _rule)
    _links_only.add_render_rule(_name, _rule)
