"""Fold one page into another, so that nothing of either is lost."""

import re
from itertools import count, pairwise
from typing import Any

from ..base import paths
from ..pages import edit
from ..pages.blocks import read_blocks
from ..pages.frontmatter import as_tags, new_header, set_properties
from ..pages.kinds import RELATIONS
from ..pages.links import link_name
from ..pages.page import Page
from ..text.markdown import WIKILINK, fenced

# These say what a page is and how far it is trusted, so the page that stays takes none of them over.
_OF_THE_PAGE_ITSELF = frozenset(
    """title type project date created source by reported_by accepted_by rejected_by trust status status_reason
    valid_from valid_until expiry confirmed corroborated_by archived historical origin hash session text_hash
    replaces replaces_hash derived_from sources_hash conflict_of conflict_sides said_by""".split()
)
_NAMING = ("aliases", "alias", "tags", "tag")
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]+)\]:[ \t]*([^\r\n]*)", re.M)
_LABEL = re.compile(r"(?<!\[)(?P<shown>\[(?P<label>[^\[\]\n]+)\])(?:\[\]|(?!\(|\[[^^]))")
_COMMENT = re.compile(r"(?:^|\s)#\s", re.M)


def folded(kept: Page, gone: Page) -> str:
    """The text of `kept` with that of `gone`, and with its names as aliases.

    A section that both have stands once, with what each says. The rest of `gone` gets a heading of its own.

    Lists among the properties are joined. Where the two differ otherwise, `kept` wins, and the other value is quoted.
    """
    properties, left_over = _joined_properties(kept, gone)
    text, rest = set_properties(kept.editable, properties), []
    for heading, part in _sections(_with_own_labels(gone, kept)):
        page = Page(kept.path, text.encode())
        if _holds(page.body, part):
            continue
        if [own.text for own in page.structure.headings].count(heading) == 1:
            start, _, end = edit.find_section(page, heading)
            if new := _new_in(part.partition("\n")[2], page.text[start:end]):
                text = edit.append_to_section(page, heading, new)
        else:
            rest.append(part)
    if addition := "\n\n".join(filter(None, [_quoted_properties(gone, left_over), *rest])):
        text = edit.append(text, f"\n## {gone.title}\n\n{addition}")
    return text


def _holds(text: str, part: str) -> bool:
    return "\n".join(["", *part.splitlines(), ""]) in "\n".join(["", *text.splitlines(), ""])


def _new_in(text: str, known: str) -> str:
    """The paragraphs, and the items of lists, that a section lacks."""
    paragraphs = []
    for start, end, _ in read_blocks(text, 0)[0]:
        lines = text[start:end].rstrip().splitlines()
        pieces = lines if all(line.startswith(("- ", "* ")) for line in lines) else ["\n".join(lines)]
        paragraphs.append("\n".join(piece for piece in pieces if not _holds(known, piece)))
    return "\n\n".join(filter(None, paragraphs))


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
    link = WIKILINK.fullmatch(str(item))
    return link is not None and link_name(link["target"]) == link_name(page.path)


def _quoted_properties(gone: Page, left_over: dict[str, Any]) -> str:
    """Frontmatter that has comments, or cannot be read, is quoted whole."""
    written = gone.text[gone.header.start : gone.header.end]
    if not (gone.header.problem or _COMMENT.search(written)):
        written = new_header(left_over).removeprefix("---\n").removesuffix("---\n")
    return fenced(written, "yaml") if written else ""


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


def _sections(page: Page) -> list[tuple[str, str]]:
    """Its text below the title, cut at each of its topmost headings. The first part has none."""
    headings, start = page.structure.headings, page.header.body
    if headings and not page.text[start : headings[0].start].strip() and headings[0].text == page.title:
        headings, start = headings[1:], headings[0].end
    top = min((heading.level for heading in headings), default=0)
    marked = [heading for heading in headings if heading.level == top and page.text.startswith("#", heading.start)]
    cuts = [("", start), *((heading.text, heading.start) for heading in marked), ("", len(page.text))]
    parts = [(name, page.text[at:end].lstrip("\r\n").rstrip()) for (name, at), (_, end) in pairwise(cuts)]
    return [(name, part) for name, part in parts if part]
