"""Fold one page into another, so that nothing of either is lost."""

import re
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple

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
_ITEM = re.compile(r"(?:[-+*]|\d{1,9}[.)]) ")
_LIST = re.compile(r"(?:^[-+*] .*+\n?+(?![ \t]))+", re.M)
_ENTRY = re.compile(rf"[-+*] (?P<link>{WIKILINK.pattern})(?:(?P<dash>:? [-–—] |: )(?P<note>.*?))?\s*")


class _Section(NamedTuple):
    """Offsets of a heading, of the text under it, and of the next heading of any level."""

    trail: tuple[str, ...]  # of headings, as they are compared
    heading: int
    start: int
    end: int


def folded(kept: Page, gone: Page) -> str:
    """The text of `kept` with that of `gone`, and with its names as aliases.

    A section that both have stands once, with what each says. The rest of `gone` gets a heading of its own.

    Lists among the properties are joined. Where the two differ otherwise, `kept` wins, and the other value is quoted.
    """
    properties, left_over = _joined_properties(kept, gone)
    page = Page(kept.path, set_properties(kept.editable, properties).encode())
    sections = {section.trail: section for section in _sections(page)}
    insertions: list[tuple[int, str]] = []
    rest = [_quoted_properties(gone, left_over)]
    gone = _with_own_labels(gone, kept)
    for trail, heading, start, end in _sections(gone):
        if trail in sections:
            joining, apart = _additions(gone.text[start:end], page.text, sections[trail])
            insertions += joining
            place = sections[trail].end
        else:
            apart = gone.text[heading:end].strip("\r\n")
            above = max((known for known in sections if trail[: len(known)] == known), key=len)
            place = max(section.end for known, section in sections.items() if known[: len(above)] == above)
            trail = above
        if not trail:
            rest.append(apart)
        elif apart:
            insertions.append((len(page.text[:place].rstrip()), f"\n\n{apart}"))
    text = page.text
    insertions.sort(key=itemgetter(0))
    for at, addition in reversed(insertions):
        text = text[:at] + edit.like(page.text, addition) + text[at:]
    if addition := "\n\n".join(filter(None, rest)):
        text = edit.append(text, f"\n## {gone.title}\n\n{addition}")
    return text


def _additions(new: str, text: str, section: _Section) -> tuple[list[tuple[int, str]], str]:
    """What a section lacks: the items and rows that go on its lists and tables, each with its place; and the rest."""
    own = [(start + len(block), _pieces(block)) for start, block in _blocks(text[: section.end], section.start)]
    known = {said for _, pieces in own for said, _ in pieces}
    joining, apart = [], []
    for _, block in _blocks(new, 0):
        pieces = _pieces(block)
        lacking = "\n".join(piece for said, piece in pieces if said not in known)
        if block.startswith("|"):  # only under the same header
            ends = [end for end, rows in own if rows[0][0] == pieces[0][0]]
        else:
            ends = [end for end, items in own if _ITEM.match(block) and _ITEM.match(items[0][1])]
        if lacking and ends:
            joining.append((ends[-1], f"\n{lacking}"))
        elif lacking:
            apart.append(block if block.startswith("|") else lacking)
    return joining, "\n\n".join(apart)


def _blocks(text: str, offset: int) -> list[tuple[int, str]]:
    return [(start, text[start:end].rstrip()) for start, end, _ in read_blocks(text, offset)[0]]


def _pieces(block: str) -> list[tuple[str, str]]:
    """A table's rows, a list's items, or else the whole; each after what it says, whatever its padding or marker."""
    if block.startswith("|"):
        return [(re.sub(r" *\| *(?::?-+:?(?= *\|))?", "|", row), row) for row in block.splitlines()]
    items = re.split(rf"\r?\n(?={_ITEM.pattern})", block) if _ITEM.match(block) else [block]
    return [(re.sub(rf"^{_ITEM.pattern}|\r", "", item), item) for item in items]


def with_one_entry(page: Page, kept: Page) -> str:
    """A list that named both pages, and whose links were mended, names the one that stays once."""

    def joined(entries: re.Match[str]) -> str:
        if page.prose[entries.start()].isspace():  # in code, or in the frontmatter
            return entries[0]
        lines: dict[object, str] = {}
        for number, line in enumerate(entries[0].splitlines(keepends=True)):
            entry = _ENTRY.fullmatch(line)
            key = (entry["target"], entry["anchor"]) if entry and _links_to(entry["link"], kept) else number
            if key not in lines:
                lines[key] = line
            elif entry and entry["note"] and entry["note"] not in lines[key]:
                first = lines[key].rstrip()
                gap = entry["dash"] if first.endswith("]]") else "; "
                lines[key] = first + gap + entry["note"] + lines[key][len(first) :]
        return "".join(lines.values())

    return _LIST.sub(joined, page.text)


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


def _sections(page: Page) -> list[_Section]:
    """Its text below the title, cut at each heading. The first part has none."""
    headings, start = page.structure.headings, page.header.body
    if headings and not page.text[start : headings[0].start].strip() and headings[0].text == page.title:
        headings, start = headings[1:], headings[0].end
    ends = [*(heading.start for heading in headings), len(page.text)]
    sections, above = [_Section((), start, start, ends[0])], dict[int, str]()
    for heading, end in zip(headings, ends[1:], strict=True):
        above = {level: name for level, name in above.items() if level < heading.level}
        above[heading.level] = paths.key(heading.text).strip("*_: ")
        sections.append(_Section(tuple(above.values()), heading.start, heading.end, end))
    return sections
