"""Links, parsed and resolved as Obsidian does, and written anew in their own style."""

import html
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from ..base.paths import is_page, key
from ..text.markdown import WIKILINK

# wiki is [[a]]; url is [x](a) or [x]: a; angled is the same with <a>; html is href="a"; quoted is link("a") in a base.
Style = Literal["wiki", "url", "angled", "html", "quoted"]

_LABEL = r"(?:[^\[\]\n\\]++|\\\]?|\n(?![ \t>]*+\r?\n)|\[[^\[\]\n]*+\])*+"
_GAP = r"[ \t]*+(?:\r?\n[ \t>]*+)?"
_DESTINATION = r"(?:<(?P<angled>[^<>\n]++)>|(?P<url>(?:[^\s()\\]++|\\\S|\([^\s()]*+\))++))"
_TITLE = rf"""(?:{_GAP}(?:"(?:[^"\n\\]|\\.)*+"|'(?:[^'\n\\]|\\.)*+'|\([^()\n]*+\)))?"""
_WIKILINK = WIKILINK.pattern.removeprefix("(?P<embed>!)?")  # so that a search can skip from bracket to bracket
# A markdown link is matched by looking ahead, so that an image inside its label is found too.
_INLINE = re.compile(rf"{_WIKILINK}|\[(?={_LABEL}\]\({_GAP}{_DESTINATION}{_TITLE}{_GAP}\))")
_DEFINITION = re.compile(
    rf"^[ \t>]*+(?:[-+*] +)?\[(?P<label>[^\[\]\n^][^\[\]\n]*+)\]:{_GAP}{_DESTINATION}{_TITLE}[ \t]*\r?$", re.M
)
_REFERENCE = re.compile(r"\[([^\[\]\n]++)\](?![:(])")
_HTML = re.compile(
    r"""<(?:a|img|audio|video|source)\s(?:[^<>]{0,500}?\s)?(?:href|src)=(["'])(?P<html>[^<>\n]{1,1000}?)\1""", re.I
)
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
_QUERY_OR_ANCHOR = re.compile(r"(?<!&)#|\?(?=\w+=)")
_EXTENSION = re.compile(r"\.(?=\d*[a-z])[a-z0-9]{1,6}$", re.I)
_LETTERS = re.compile(r"[^\W_]+")
_EXTERNAL = re.compile(r"[a-z][a-z0-9+.-]*:|//|www\.", re.I)
_VALUE_START = r"(?:(?<=[-:,] )|(?<=[\[,]))"
_CLOSED_STRING = rf"""{_VALUE_START}(?:'(?:[^']|'')*+'|"(?:[^"\\]|\\.)*+")"""
_UNLINKABLE = re.compile(r"[#|^\[\]]|%%")
_DESTINATIONS = re.compile(r"\[\[[^\[\]\n]*\]\]|\]\([^()\n]*\)")
_CODE = r"(?<![`~])(?P<fence>`++|~{3,}+)(?s:.{1,4000}?)(?<![`~])(?P=fence)(?![`~])"
# Code that is typed without backticks shows too: `[[ -f x ]]` opens with a space, and `rows[[0]]` follows a name.
_CODE_OR_LINK = re.compile(
    rf"{_CODE}|!?(?<![A-Za-z0-9)])\[\[(?! )(?P<target>[^\[\]|\n]*)(?:\|(?P<label>[^\[\]\n]*))?\]\]"
)
_NEEDS_QUOTING = {"url": r"[ %()#<>]", "angled": r"[<>]|%(?=[0-9a-fA-F]{2})", "html": r"""[ %()#<>"']"""}


class Link(NamedTuple):
    target: str  # as written, without the anchor; empty within a page
    anchor: str
    start: int  # of the target in the page's text
    end: int
    style: Style
    prop: str  # the property that holds it; empty in the body


def find_links(text: str, visible: str, start: int, end: int, prop: str = "") -> Iterator[Link]:
    """The links in a span. `visible` is the text with its code blanked."""
    found = [*_INLINE.finditer(visible, start, end)]
    if not prop:
        found += _definitions(visible, start, end)
        found += _HTML.finditer(visible, start, end)
    for match in found:
        link = _link(text, match, prop)
        if link and (link.target or link.anchor):
            yield link


def _definitions(visible: str, start: int, end: int) -> list[re.Match[str]]:
    """A line such as `[user]: hello` is no link, unless its label is used or it names a file."""
    if "]:" not in visible:
        return []
    used = {label.casefold() for label in _REFERENCE.findall(visible, start, end)}
    return [
        match
        for match in _DEFINITION.finditer(visible, start, end)
        if match["label"].casefold() in used or has_extension((match["url"] or match["angled"]).partition("#")[0])
    ]


def _link(text: str, match: re.Match[str], prop: str) -> Link | None:
    groups = match.groupdict()
    if groups.get("target") is not None:
        first, last = match.span("target")
        anchor = text[match.start("anchor") : match.end("anchor")] if match["anchor"] else ""
        return Link(text[first:last].strip(), anchor.strip(), first, last, "wiki", prop)
    styles: tuple[Style, ...] = ("url", "angled", "html")
    style = next(style for style in styles if groups.get(style))
    first, last = match.span(style)
    destination = text[first:last]
    if _EXTERNAL.match(destination):
        return None
    written = _QUERY_OR_ANCHOR.split(destination, maxsplit=1)[0]
    anchor = destination[len(written) :].partition("#")[2]
    return Link(_decoded(written), _decoded(anchor), first, first + len(written), style, prop)


def _decoded(destination: str) -> str:
    return unquote(_ESCAPE.sub(lambda escape: escape[1] or html.unescape(escape[0]), destination)).strip()


def has_extension(target: str) -> bool:
    """Whether a name ends as a file's does. `Release 1.2` does not."""
    return bool(_EXTENSION.search(target))


def can_be_linked(path: str) -> bool:
    """Some characters mean something else inside a wikilink."""
    return not _UNLINKABLE.search(path)


def names_attachment(target: str) -> bool:
    return has_extension(target) and not is_page(target)


def retarget(text: str, spellings: Mapping[Link, str], keep_words: bool = False) -> str:
    """The text with these links' targets replaced. `keep_words` keeps a wikilink's old target as its label."""
    parts, done = [], 0
    for link, target in sorted(spellings.items(), key=lambda item: item[0].start):
        line_so_far = text[text.rfind("\n", 0, link.start) + 1 : link.start]
        end = link.end
        if link.style in _NEEDS_QUOTING:
            target = re.sub(_NEEDS_QUOTING[link.style], lambda character: quote(character[0]), target)
        if link.prop or link.style == "quoted":
            target = in_yaml(line_so_far, target)
        if link.style == "wiki" and keep_words:
            end = text.index("]]", link.end)
            target += _labelled(line_so_far, link, text[link.end : end])
        parts += [text[done : link.start], target]
        done = end
    return "".join([*parts, text[done:]])


def _labelled(line_so_far: str, link: Link, rest: str) -> str:
    """The rest of a wikilink after its target, with a label if it had none. An embed shows no label."""
    if "|" in rest or line_so_far.endswith("![["):
        return rest
    bar = "\\|" if line_so_far.lstrip("> \t").startswith("|") else "|"
    return rest + bar + (in_yaml(line_so_far, link.target) if link.prop else link.target)


def in_yaml(before: str, name: str) -> str:
    """A name as it must be spelled after this YAML: within single quotes, an apostrophe is doubled."""
    line = re.sub(_CLOSED_STRING, "", before.rpartition("\n")[2])
    return name.replace("'", "''") if re.search(rf"{_VALUE_START}'", line) else name


@lru_cache(maxsize=4096)
def link_name(target: str) -> str:
    """What a link and every file that it could mean have in common."""
    return without_md(key(target.rpartition("/")[2]))


def matches(target: str, source: str, files: Iterable[str]) -> list[str]:
    """The files that a link could mean, with Obsidian's choice first. One file means no doubt."""
    if not target:
        return [source]
    folder, wanted = key(posixpath.dirname(source)), key(target)
    relative = posixpath.normpath(posixpath.join(folder, wanted))
    keyed = sorted((key(file), file) for file in files)
    exact_paths = [relative] if wanted.startswith(("./", "../")) else [wanted.lstrip("/"), relative]
    for exact in exact_paths:
        if found := [file for name, file in keyed if name in (exact, exact + ".md")]:
            # Of files that differ only in letter case, the one spelled as in the link.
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
    return f"[[{without_md(path)}|{label}]]" if label else f"[[{without_md(path)}]]"


def without_md(path: str) -> str:
    return path[:-3] if is_page(path) else path


def without_destinations(text: str, mark: str = "[]") -> str:
    """Text that stays the same when its links are mended after a move."""
    return _DESTINATIONS.sub(mark, text)


def plain(text: str) -> str:
    """Text with each wikilink replaced by the words that a reader sees. Code stays as it is."""
    return _CODE_OR_LINK.sub(_as_seen, text) if "[[" in text else text


def _as_seen(found: re.Match[str]) -> str:
    if found["target"] is None:
        return found[0]
    return found["label"] or found["target"].rpartition("/")[2]
