"""Links, parsed and resolved as Obsidian does."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from .paths import is_page, key

_LINK = re.compile(
    r"\[\[(?P<wiki>(?:[^\[\]|#\n\\]++|\\(?!\|))*+)(?:#(?P<anchor>[^\[\]|\n]*?))?(?:\\?\|[^\n]{0,500}?)?\]\]"
    r"|\[(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\]\((?:<(?P<angled>[^<>\n]++)>|(?P<url>(?:[^\s()]++|\([^\s()]*+\))++))"
    r"(?: +\"[^\"\n]*\")?\)"
)
_LETTERS = re.compile(r"[^\W_]+")
_EXTERNAL = re.compile(r"[a-z][a-z0-9+.-]*:|//|www\.", re.I)


class Link(NamedTuple):
    target: str  # as written, without the anchor; empty within a page
    anchor: str
    start: int  # of the target in the page's text
    end: int
    style: str  # wiki, url or angled
    prop: str  # the property that holds it; empty in the body


def find_links(text: str, visible: str, start: int, end: int, prop: str = "") -> Iterator[Link]:
    """The links in a span. `visible` is the text with its code blanked."""
    for found in _LINK.finditer(visible, start, end):
        style = "wiki" if found["wiki"] is not None else "angled" if found["angled"] else "url"
        first, last = found.span(style)
        if style == "wiki":
            target, anchor = text[first:last], text[slice(*found.span("anchor"))] if found["anchor"] else ""
        elif _EXTERNAL.match(found[style]):
            continue
        else:
            written, _, anchor = text[first:last].partition("#")
            target, anchor, last = unquote(written), unquote(anchor), first + len(written)
        if target.strip() or anchor:
            yield Link(target.strip(), anchor.strip(), first, last, style, prop)


@lru_cache(maxsize=4096)
def link_name(target: str) -> str:
    """What a link and every file that it could mean have in common."""
    name = key(target.rpartition("/")[2])
    return name[:-3] if is_page(name) else name


def matches(target: str, source: str, files: Iterable[str]) -> list[str]:
    """The files that a link could mean, with Obsidian's choice first. One file means no doubt."""
    if not target:
        return [source]
    folder, wanted = key(posixpath.dirname(source)), key(target)
    relative = posixpath.normpath(posixpath.join(folder, wanted))
    keyed = sorted((key(file), file) for file in files)
    for exact in [relative] if wanted.startswith(("./", "../")) else [wanted.lstrip("/"), relative]:
        if found := [file for name, file in keyed if name in (exact, exact + ".md")]:
            return [min(found, key=lambda file: not file.removesuffix(".md").endswith(target.removesuffix(".md")))]
    found = [file for name, file in keyed if name.endswith((f"/{wanted}", f"/{wanted}.md"))]
    return sorted(found, key=lambda file: (-shared_folders(file, source), len(file)))


def shared_folders(one: str, other: str) -> int:
    return posixpath.commonprefix([one, other]).count("/")


def anchor_key(heading: str) -> str:
    """Headings match whatever their case and punctuation."""
    return " ".join(_LETTERS.findall(key(heading)))


def wikilink(path: str, label: str = "") -> str:
    """A link that carries its folder, so that it stays right when a namesake appears."""
    label = " ".join(re.sub(r"[\[\]|<>]", " ", label).split())
    return f"[[{path[:-3]}|{label}]]" if label else f"[[{path[:-3]}]]"


def plain(text: str) -> str:
    """Text with each wikilink replaced by the words that a reader sees."""
    if "[[" not in text:
        return text
    return re.sub(r"!?\[\[([^\[\]|\n]*)(?:\|([^\[\]\n]*))?\]\]", lambda m: m[2] or m[1].rpartition("/")[2], text)
