"""What Obsidian adds to CommonMark, as rules for markdown-it. They parse; render.py gives the tokens their HTML."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ....pages.structure import without_comments
from ....text.markdown import WIKILINK
from ..urls import element_id

_LONGEST_SPAN = 2000  # how far a rule looks for its closing mark, so that unclosed ones take linear time
_HIGHLIGHT = re.compile(r"==(?=[^\s=])(.+?)(?<=\S)==", re.S)
_PIPE = re.compile(r"(?<!\\)\|")
_TAG = re.compile(r"(?<!\S)#(?!\d+(?![\w/-]))([\w/-]+)")
_CALLOUT = re.compile(r"\[!(?P<kind>[^\]|\n]+)(?:\|[^\]\n]*)?\](?P<fold>[+-]?)[ \t]*(?P<title>[^\n]*)\n?")
_BLOCK_ID = re.compile(r"(?:^|\s|(?<=\]\]))(\^[A-Za-z0-9-]+)$")
# Obsidian's kinds of callout, by the colour that each is drawn in. Any other kind is drawn as a note.
_TONES = {
    "good": ("tip", "hint", "important", "success", "check", "done"),
    "wary": ("question", "help", "faq", "warning", "caution", "attention"),
    "bad": ("failure", "fail", "missing", "danger", "error", "bug"),
    "plain": ("example", "quote", "cite"),
}


def wikilink_plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("link", "wikilink", _wikilink)


def obsidian_plugin(markdown: MarkdownIt) -> None:
    markdown.core.ruler.after("normalize", "comments", _drop_comments)
    markdown.core.ruler.after("comments", "cells", _keep_cells)
    markdown.core.ruler.after("block", "callouts", _callouts)
    markdown.core.ruler.after("callouts", "block_ids", _block_ids)
    markdown.use(wikilink_plugin)
    markdown.inline.ruler.before("emphasis", "highlight", _highlight)
    markdown.inline.ruler.push("tag", _tag)


def _drop_comments(state: StateCore) -> None:
    """A comment can span blocks, so it goes before they are parsed."""
    state.src = without_comments(state.src)


def _keep_cells(state: StateCore) -> None:
    """A table drops the cells that its header has no column for, so a `|` in a link, or one too many, is escaped."""
    if "|" not in state.src:
        return
    lines, columns = state.src.split("\n"), 0
    blocks: list[Token] = []
    state.md.block.parse(state.src, state.md, {}, blocks)
    for block in blocks:
        if block.type in ("table_open", "th_open"):
            columns = columns + 1 if block.type == "th_open" else 0
        elif block.type == "tr_open" and block.map and columns:
            row = WIKILINK.sub(lambda link: _PIPE.sub(r"\\|", link[0]), lines[block.map[0]]).rstrip()
            *cells, last = _PIPE.split(row, maxsplit=columns - 1 + row.lstrip("> \t").startswith("|") or -1)
            lines[block.map[0]] = "|".join([*cells, _PIPE.sub(r"\\|", last[:-1]) + last[-1:]])
    state.src = "\n".join(lines)


def _callouts(state: StateCore) -> None:
    """A quote that opens with `[!kind] Title` becomes a box with that title; with `+` or `-`, one that folds."""
    tokens: list[Token] = []
    quotes: list[Token] = []
    for at, token in enumerate(state.tokens):
        tokens.append(token)
        if token.type == "blockquote_close":
            token.tag = quotes.pop().tag
        elif token.type == "blockquote_open":
            quotes.append(token)
            if state.tokens[at + 1].type == "paragraph_open":
                tokens += _open_callout(token, state.tokens[at + 2])
    state.tokens = tokens


def _open_callout(quote: Token, first: Token) -> list[Token]:
    """Make a quote a callout, if its first paragraph says so. Returns the tokens of the title."""
    if not (found := _CALLOUT.match(first.content)):
        return []
    kind = found["kind"].strip().lower()
    tone = next((tone for tone, kinds in _TONES.items() if kind in kinds), "note")
    quote.tag, title_tag = ("details", "summary") if found["fold"] else ("div", "div")
    quote.attrSet("class", f"callout callout-{tone}")
    if found["fold"] == "+":
        quote.attrSet("open", "")
    first.content = first.content[found.end() :]
    level = quote.level + 1
    return [
        Token("title_open", title_tag, 1, attrs={"class": "callout-title"}, level=level, block=True),
        Token("inline", "", 0, content=found["title"] or kind.capitalize(), level=level + 1, children=[]),
        Token("title_close", title_tag, -1, level=level, block=True),
    ]


def _block_ids(state: StateCore) -> None:
    """`^id` names the block that it ends. As a paragraph of its own, it names the block before."""
    latest: dict[int, Token] = {}  # the block that opened last at each level
    before: Token | None = None
    for token in state.tokens:
        if token.type != "inline":
            if token.nesting >= 0:
                before, latest[token.level] = latest.get(token.level), token
                latest.pop(token.level + 1, None)
            continue
        if not (found := _BLOCK_ID.search(token.content)):
            continue
        token.content = token.content[: found.start()].rstrip()
        named = latest[token.level - 1]
        if named.hidden:  # the paragraph of a tight list has no element
            named = latest[named.level - 1]
        elif not token.content and before and before.tag:
            named = before
        if named.type == "heading_open":  # its own id is its name
            token.content += f'<span id="{element_id(found[1])}"></span>'
        else:
            named.attrSet("id", element_id(found[1]))


def _match(pattern: re.Pattern[str], state: StateInline) -> re.Match[str] | None:
    return pattern.match(state.src, state.pos, min(state.posMax, state.pos + _LONGEST_SPAN))


def _wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := _match(WIKILINK, state)):
        return False
    if not silent:
        token = state.push("embed" if found["embed"] else "wikilink", "", 0)
        token.meta = {name: (found[name] or "").strip() for name in ("target", "anchor", "label")}
    state.pos = found.end()
    return True


def _highlight(state: StateInline, silent: bool) -> bool:
    if silent or not (found := _match(_HIGHLIGHT, state)):
        return False
    limit = state.posMax
    state.push("mark_open", "mark", 1)
    state.pos, state.posMax = found.span(1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = found.end(), limit
    return True


def _tag(state: StateInline, silent: bool) -> bool:
    if silent or state.linkLevel or not (found := _match(_TAG, state)):
        return False
    state.push("tag", "", 0).content = found[1]
    state.pos = found.end()
    return True
