"""A page's text as it must read outside the wiki, where links, embeds and callouts mean nothing."""

import re
from collections.abc import Callable
from textwrap import indent

from ..base.errors import WikiError
from ..pages import edit
from ..pages.page import Page
from ..sources.markup import printable

# Gives the page that a link in another page leads to, if it may be used.
Resolver = Callable[[str, Page], Page | None]

_CODE = re.compile(
    r"(^[ \t>]*(?:[-+*] |\d+[.)] )?(`{3,}|~{3,}).*?^[ \t>]*\2[ \t]*$|(`{1,2})[^`\n][^\n]*?\3)", re.S | re.M
)
_EMBEDDED_PAGE = re.compile(r"^([ \t>]*)!\[\[([^\[\]|#\n]*)(?:#([^\[\]|\n]*))?(?:\|[^\]\n]*)?\]\][ \t]*$", re.M)
_PICTURE = r"!\[\[[^\]\n]*\.\w{3,4}(?:[#|\\][^\]\n]*)?\]\]|!\[[^\]\n]*\]\((?!https?:)[^)\n]*\)"
_WIKILINK = re.compile(r"!?\[\[([^\[\]|\n]*?)(?:\\?\|([^\[\]\n]*))?\]\]")
_REMOVED = re.compile(
    rf" ?\( ?(?:{_PICTURE}) ?\)| ?(?:{_PICTURE})"
    r"|%%.*?%%|<!--.*?-->|(?:^| )\^[A-Za-z0-9-]+$",  # comments, and the ids of blocks
    re.S | re.M,
)
_CODE_MARK = "\0"  # no printable text holds it


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    """Change a text in which each piece of code is hidden behind its number."""
    pieces: list[str] = []

    def hide(code: re.Match[str]) -> str:
        pieces.append(code[0])
        return f"{_CODE_MARK}{len(pieces) - 1}{_CODE_MARK}"

    changed = change(_CODE.sub(hide, printable(text)))
    return re.sub(rf"{_CODE_MARK}(\d+){_CODE_MARK}", lambda mark: pieces[int(mark[1])], changed)


def with_embeds(page: Page, resolve: Resolver) -> tuple[str, list[str]]:
    """The page's body with the text of what it embeds, one level deep, and the pages that this came from."""
    embedded: list[str] = []

    def expand(embed: re.Match[str]) -> str:
        margin, target, anchor = embed.groups("")
        other = resolve(target.strip(), page) if target else page
        text = _part(other, anchor) if other else ""
        if not other or not text:
            return embed[0]
        embedded.append(other.path)
        return indent(printable(text).strip(), margin, lambda line: True)

    return _outside_code(page.body, lambda text: _EMBEDDED_PAGE.sub(expand, text)), embedded


def _part(page: Page, anchor: str) -> str:
    if not anchor:
        return page.body
    try:
        start, _, end = edit.find_section(page, anchor.replace("#", " > "))
    except WikiError:
        return ""
    return page.text[start:end]


def standalone(text: str) -> str:
    """Plain markdown with the same words and code."""
    return _outside_code(text, _plain).strip("\n")


def _plain(text: str) -> str:
    text = _WIKILINK.sub(_words_of, _REMOVED.sub("", text))
    text = re.sub(r"\[([^\[\]\n]*)\]\((?![a-z]+:)[^()\n]*\)", r"\1", text)
    text = re.sub(r"(?<=> )\[!([\w-]+)\][-+]?(?i: \1$)?", _callout_label, text, flags=re.M)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"[ \t]+$", "", text, flags=re.M))


def _callout_label(callout: re.Match[str]) -> str:
    return f"**{callout[1].capitalize()}:**"


def _words_of(link: re.Match[str]) -> str:
    page, _, heading = link[1].partition("#")
    is_heading = bool(heading) and not heading.startswith("^")
    return link[2] or (heading.rpartition("#")[2] if is_heading else page.rpartition("/")[2])
