"""Fold one page into another, so that nothing of either is lost."""

import re
from itertools import count
from typing import Any

from ..base import paths
from ..pages import edit
from ..pages.frontmatter import as_tags, new_header, set_properties
from ..pages.kinds import RELATIONS
from ..pages.links import link_name
from ..pages.page import Page

# These say what a page is and how far it is believed, so the page that stays takes none of them over.
_OF_THE_PAGE_ITSELF = frozenset(
    """title type project date created source by reported_by accepted_by rejected_by trust status status_reason
    valid_from valid_until expiry confirmed corroborated_by archived historical origin hash session text_hash
    replaces replaces_hash derived_from sources_hash conflict_of""".split()
)
_NAMING = ("aliases", "alias", "tags", "tag")
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]+)\]:[ \t]*([^\r\n]*)", re.M)
_LABEL = re.compile(r"(?<!\[)(?P<shown>\[(?P<label>[^\[\]\n]+)\])(?:\[\]|(?!\(|\[[^^]))")
_COMMENT = re.compile(r"(?:^|\s)#\s", re.M)


def folded(kept: Page, gone: Page) -> str:
    """The text of `kept` with that of `gone` under a heading of its own, and with its names as aliases.

    Lists among the properties are joined. Where the two differ otherwise, `kept` wins, and the other value is quoted.
    """
    properties, left_over = _joined_properties(kept, gone)
    parts = [_quoted_properties(gone, left_over)]
    body = _below_title(_with_own_labels(gone, kept))
    if "\n".join(["", *body.splitlines(), ""]) not in "\n".join(["", *kept.body.splitlines(), ""]):
        parts.append(body)
    text = set_properties(kept.editable, properties)
    if addition := "\n\n".join(filter(None, parts)):
        text = edit.append(text, f"\n## {gone.title}\n\n{addition}")
    return text


def _joined_properties(kept: Page, gone: Page) -> tuple[dict[str, Any], dict[str, Any]]:
    """The properties to set on `kept`, and those of `gone` that find no place there."""
    joined = _joined_names(kept, gone)
    left_over = {}
    for name, value in gone.header.values.items():
        own = kept.props.get(name.lower())
        if name.lower() in (*_NAMING, "title") or value is None or value == own:
            continue
        if name.lower() in _OF_THE_PAGE_ITSELF:
            left_over[name] = value
        elif isinstance(own, list) or isinstance(value, list) or name.lower() in RELATIONS:
            new = [item for item in _items(value) if item not in _items(own) and not _links_to(item, kept)]
            if new:
                joined[name] = _items(own) + new
        elif own is None:
            joined[name] = value
        else:
            left_over[name] = value
    return joined, left_over


def _joined_names(kept: Page, gone: Page) -> dict[str, Any]:
    joined = {}
    known = {paths.key(name) for name in (paths.stem(kept.path), *kept.aliases)}
    names = {paths.key(name): name for name in (paths.stem(gone.path), gone.title, *gone.aliases)}
    if new_names := [name for key, name in names.items() if key not in known]:
        joined["aliases"] = kept.aliases + new_names
    if new_tags := [tag for tag in as_tags(gone.written_tags) if tag not in kept.tags]:
        joined["tags"] = kept.written_tags + new_tags
    return joined


def _items(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _links_to(item: Any, page: Page) -> bool:
    link = re.fullmatch(r"\[\[([^|#\]]+)[^\]]*\]\]", str(item))
    return link is not None and link_name(link[1]) == link_name(page.path)


def _quoted_properties(gone: Page, left_over: dict[str, Any]) -> str:
    """Frontmatter that has comments, or cannot be read, is quoted whole."""
    written = gone.text[gone.header.start : gone.header.end]
    if not (gone.header.problem or _COMMENT.search(written)):
        written = new_header(left_over).removeprefix("---\n").removesuffix("---\n")
    return f"```yaml\n{written}```" if written else ""


def _with_own_labels(gone: Page, kept: Page) -> Page:
    """Where both define a footnote or a link's label differently, that of `gone` gets a number of its own."""
    taken = {label.casefold(): meaning for label, meaning in _DEFINITION.findall(kept.prose)}
    own = {label.casefold(): meaning for label, meaning in _DEFINITION.findall(gone.prose)}
    renamed = {
        label: next(f"{label}-{number}" for number in count(2) if f"{label}-{number}" not in taken | own)
        for label, meaning in own.items()
        if taken.get(label, meaning) != meaning
    }
    text = gone.text
    for found in reversed(list(_LABEL.finditer(gone.prose))):
        if new := renamed.get(found["label"].casefold()):
            shows_its_label = not (new[0] == "^" or text[found.start() - 1] == "]" or text.startswith(":", found.end()))
            shown = found["shown"] if shows_its_label else ""
            text = f"{text[: found.start()]}{shown}[{new}]{text[found.end() :]}"
    return Page(gone.path, text.encode())


def _below_title(page: Page) -> str:
    headings = page.structure.headings
    opens_page = bool(headings) and not page.text[page.header.body : headings[0].start].strip()
    start = headings[0].end if opens_page and headings[0].text == page.title else page.header.body
    return page.text[start:].lstrip("\r\n").rstrip()
