"""A page's text as it must read outside the wiki, where links, embeds and callouts mean nothing."""

import re
from collections.abc import Callable
from textwrap import indent

from ..base.errors import WikiError
from ..pages import edit
from ..pages.links import names_attachment
from ..pages.page import Page
from ..text.markdown import LINK, WIKILINK, outside_code, printable

# Gives the page that a link in another page leads to, if it may be used.
Resolver = Callable[[str, Page], Page | None]
_ALONE_ON_ITS_LINE = re.compile(rf"^(?P<margin>[ \t>]*){WIKILINK.pattern}[ \t]*$", re.M)
_UNSEEN = re.compile(r"%%.*?%%|<!--.*?-->|(?:^| )\^[A-Za-z0-9-]+$", re.S | re.M)  # comments, and the ids of blocks
_CALLOUT = re.compile(r"(?<=> )\[!([\w-]+)\][-+]?(?i: \1$)?", re.M)
_PICTURE = "\x01"  # marks where one stood, so that the space and brackets around it go too


def with_embeds(page: Page, resolve: Resolver) -> tuple[str, list[str]]:
    """The page's body with the text of what it embeds, one level deep, and the pages that this came from."""
    embedded: list[str] = []

    def expand(link: re.Match[str]) -> str:
        target = link["target"].strip()
        other = (resolve(target, page) if target else page) if link["embed"] else None
        text = _part(other, link["anchor"]) if other else ""
        if not other or not text:
            return link[0]
        embedded.append(other.path)
        return indent(printable(text).strip(), link["margin"], lambda line: True)

    return outside_code(page.body, lambda text: _ALONE_ON_ITS_LINE.sub(expand, text)), embedded


def _part(page: Page, anchor: str | None) -> str:
    if not anchor:
        return page.body
    try:
        start, _, end = edit.find_section(page, anchor.replace("#", " > "))
    except WikiError:
        return ""
    return page.text[start:end]


def standalone(text: str) -> str:
    """Plain markdown with the same words and code."""
    return outside_code(text, _plain).strip("\n")


def _plain(text: str) -> str:
    text = LINK.sub(_link_as_read, WIKILINK.sub(_wikilink_as_read, _UNSEEN.sub("", text)))
    text = re.sub(rf" ?\( ?{_PICTURE} ?\)| ?{_PICTURE}", "", text)
    text = _CALLOUT.sub(lambda callout: f"**{callout[1].capitalize()}:**", text)
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"[ \t]+$", "", text, flags=re.M))


def _wikilink_as_read(link: re.Match[str]) -> str:
    if link["embed"] and names_attachment(link["target"]):
        return _PICTURE
    heading = "" if (link["anchor"] or "^").startswith("^") else link["anchor"].rpartition("#")[2]
    return link["label"] or heading or link["target"].rpartition("/")[2]


def _link_as_read(link: re.Match[str]) -> str:
    if re.match("[a-z]+:", link["url"]):
        return link[0]
    return _PICTURE if link["image"] else link["label"]
