"""Where Obsidian's canvases and bases name other files. Edits leave every other byte as it was."""

import json
import re
from collections.abc import Callable, Iterator

from ...text.markdown import FENCED
from ..links import Link, find_links, in_yaml
from ..structure import Structure

Rewrite = Callable[[str], str]

_JSON_STRING = r'"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_ANY_STRING = r'"(?:[^"\\]|\\.)*+"?'  # even a malformed one is passed over whole, and not searched again
JSON_MEMBER = re.compile(rf"(?P<key>{_ANY_STRING})(?:\s*:\s*(?P<value>{_JSON_STRING}))?")
_STRING = r"""(?P<quote>\\"|''|["'])(?P<name>[^\n\[\]]{1,500}?)(?P=quote)"""
_BASE_LINK = re.compile(rf"\b(?:link|hasLink|linksTo|file|image)\(\s*{_STRING}")
_BASE_PATH = re.compile(rf"(?:\binFolder\(|\bfile\.(?:path|folder)(?:\s*[!=]=|\.startsWith\())\s*{_STRING}")


def is_canvas(path: str) -> bool:
    return path.lower().endswith(".canvas")


def is_base(path: str) -> bool:
    return path.lower().endswith(".base")


def board_links(path: str, text: str) -> list[Link]:
    """The links of a canvas or a base. In a canvas, a link's span is that of the JSON string that holds it."""
    return list(_canvas_links(text)) if is_canvas(path) else base_links(text)


def _canvas_links(text: str) -> Iterator[Link]:
    for member in JSON_MEMBER.finditer(text):
        value = json.loads(member["value"], strict=False) if member["value"] else ""
        start, end = member.span("value")
        if value and member["key"] in ('"file"', '"background"'):
            yield Link(value, "", start, end, "quoted", "")
        elif value and member["key"] == '"text"':
            yield from (link._replace(start=start, end=end) for link in card_links(value))


def card_links(markdown: str) -> list[Link]:
    return list(find_links(markdown, Structure(markdown, 0).prose(), 0, len(markdown)))


def rewrite_canvas(text: str, path: Rewrite, markdown: Rewrite) -> str:
    """Pass each file that a canvas shows through `path`, and each card's text through `markdown`."""
    rewrites = {'"file"': path, '"background"': path, '"text"': markdown}

    def rewritten(member: re.Match[str]) -> str:
        if not member["value"] or member["key"] not in rewrites:
            return member[0]
        old = json.loads(member["value"], strict=False)
        new = rewrites[member["key"]](old)
        if new == old:
            return member[0]
        return member[0].removesuffix(member["value"]) + json.dumps(new, ensure_ascii=False)

    return JSON_MEMBER.sub(rewritten, text)


def base_links(text: str) -> list[Link]:
    """A base's wikilinks, and the names in formulas such as `file.hasLink("Kiln")`."""
    quoted = [Link(_name(found), "", *found.span("name"), "quoted", "") for found in _BASE_LINK.finditer(text)]
    return [*quoted, *(link for link in find_links(text, text, 0, len(text)) if link.style == "wiki")]


def _name(found: re.Match[str]) -> str:
    return found["name"].replace("''", "'")


def rewrite_base_paths(text: str, path: Rewrite) -> str:
    """Pass each whole path in a base, as in `file.inFolder("Books")`, through `path`."""

    def rewritten(found: re.Match[str]) -> str:
        before = text[: found.start("name")]
        return before[found.start() :] + in_yaml(before, path(_name(found))) + found["quote"]

    return _BASE_PATH.sub(rewritten, text)


def rewrite_base_blocks(text: str, base: Rewrite) -> str:
    """Pass each base that a page holds in a code block through `base`."""

    def rewritten(block: re.Match[str]) -> str:
        if block["language"].strip() != "base":
            return block[0]
        return text[block.start() : block.start("code")] + base(block["code"]) + text[block.end("code") : block.end()]

    return FENCED.sub(rewritten, text)
