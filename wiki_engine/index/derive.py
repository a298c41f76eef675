"""What the index keeps of a page, worked out from its file alone."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..base import dates, limits, paths
from ..pages.audience import follows_its_sources, is_private
from ..pages.frontmatter import as_text
from ..pages.kinds import KINDS, RELATIONS
from ..pages.links import anchor_key, link_name, plain
from ..pages.obsidian.canvas import Board
from ..pages.page import OwnKeys, Page, Task, content_hash
from ..pages.properties import flattened, items, property_value, spellings
from ..pages.structure import BLOCK_CHARS, Passage, below_title, is_bare
from ..privacy.private_tags import without_private
from ..text.markdown import table_head
from ..text.terms import HASH_BYTES, analyse, name_key
from .queries.records import PageProblem, Record
from .scan import UNSETTLED, settled_signature

CONTEXT_CHARS = 2000  # of a page's names and tags, which each of its passages repeats

_TYPED_LINKS = (*RELATIONS, "unrelated", "replaces", "derived_from", "conflict_of")
# Properties that say how a page is kept, not what it is about; their words would match every fact.
_BOOKKEEPING = {
    *_TYPED_LINKS,
    *"""type title aliases tags created date source trust status status_reason by confirmed corroborated_by valid_from
    valid_until expiry importance pinned archived priority hash session inferred keywords entities cssclasses permalink
    replaces_hash sources_hash text_hash origin historical repeats ended folded reported_by accepted_by rejected_by
    code sequence within was restated kept_beside workspace forked_from imported loaded_by scope branch
    said_by conflict_sides withheld learned""".split(),
}
_LEFT_OUT = re.compile(r"['’]| \([^()]*\)$")  # of a name, by one who types it: O'Neill, Amélie (2001)
_ENCODED = re.compile(r"[A-Za-z0-9+/=]{100,}")


# Plain tuples in the order of their tables' columns, since named ones are far slower to come from a worker.
# A passage's digest, position, section, first and last line, heading, speaker, text and terms; and then its stems.
# The digest is of all that its words and vectors depend on. The section is the position at which its section begins,
# or in a conversation its exchange.
NewPassage = tuple[str, int, int, int, int, str, str, str, bytes, bytes]
WrittenLink = tuple[str, str, str, str, int]  # before it is resolved: relation, written, name, anchor and line


class Content(NamedTuple):
    record: Record
    terms: tuple[bytes, str, bytes]  # those of its names, its anchors, and its terms
    names: list[tuple[str, bool, bool]]  # see `queries.naming.Name`
    passages: list[NewPassage]
    properties: list[tuple[str, str]]
    links: list[WrittenLink]
    tasks: list[Task]
    is_private: bool
    follows_its_sources: bool


class Derived(NamedTuple):
    path: str
    signature: int
    hash: str
    modified: float
    content: Content | None  # None if it has not changed


def derive(folder: Path, keys: OwnKeys, path: str, known_hash: str | None) -> Derived:
    """A page that cannot be read is indexed by its name alone, with the reason."""
    data, signature, modified = b"", UNSETTLED, 0.0
    problem: PageProblem | None = None
    try:
        with open(f"{folder}/{path}", "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            signature, modified = settled_signature(status), status.st_mtime
            if status.st_size <= limits.PAGE_BYTES:
                data = file.read()
            else:
                too_large = f"larger than {limits.PAGE_BYTES:,} bytes, so its text is not indexed"
                problem = PageProblem("too large", 1, too_large)
    except OSError as error:
        problem = PageProblem("unreadable", 1, f"cannot be read: {error.strerror}")
    digest = content_hash(data) + (str(signature) if problem else "")
    if digest == known_hash:
        return Derived(path, signature, digest, modified, None)
    page = Page(path, data, keys) if paths.is_page(path) else Board(path, data)
    if not page.is_utf8:
        problem = PageProblem("unreadable", 1, "not UTF-8, or it holds NUL bytes; save it as UTF-8")
    content = _content(page, modified)
    content.record.hash = digest
    content.record.problem = problem or content.record.problem
    return Derived(path, signature, digest, modified, content)


def _content(page: Page, modified: float) -> Content:
    names = _names(page)
    passages, terms = _passages(page, names)
    record = Record.of(page, modified)
    record.passages, record.terms = len(passages), len(terms) // HASH_BYTES
    anchors = [anchor_key(heading.text) for heading in page.structure.headings]
    anchors += [f"^{block.lower()}" for block in page.block_ids]
    page_terms = analyse(" ".join(names))[1], "\n".join(anchors), terms
    audience = is_private(page), follows_its_sources(page)
    properties, links = list(_properties(page)), list(_links(page))
    return Content(record, page_terms, list(_keys(page)), passages, properties, links, page.open_tasks, *audience)


def _keys(page: Page) -> Iterator[tuple[str, bool, bool]]:
    """All that a query may call a page."""
    titles = [] if page.type == "session" else [page.title]
    own = [*titles, paths.stem(page.path), page.path.removesuffix(".md")]
    typed = {_LEFT_OUT.sub("", name) for name in own[:-1]}.difference(own)
    for at, name in enumerate([*own, *page.aliases, *sorted(typed)]):
        words = name.split()
        if key := name_key(name[:CONTEXT_CHARS]):
            yield key, at >= len(own), not (words[0][0].islower() or words[-1][0].islower())


def telling_properties(props: Mapping[str, Any]) -> dict[str, str]:
    """Those that say something of the page's subject, each as one line."""
    said = {name: ", ".join(map(as_text, items(value))) for name, value in props.items() if name not in _BOOKKEEPING}
    said = {name: " ".join(plain(_ENCODED.sub("…", without_private(text))).split()) for name, text in said.items()}
    return {name: text for name, text in said.items() if text}


def as_lines(properties: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in properties.items())


def _names(page: Page) -> list[str]:
    """What a page is called. A fact's own text is not its name, nor is the file name of a fact or a session."""
    if page.type in KINDS:
        return [page.title, *page.aliases] if page.named_title else page.aliases
    names = [page.title, *page.aliases]
    if page.type != "session" and paths.stem(page.path) != page.title:
        names.append(paths.stem(page.path))
    return names


def _links(page: Page) -> Iterator[WrittenLink]:
    for link in page.links:
        relation = link.prop if link.prop in _TYPED_LINKS else "link"
        yield relation, link.target, link_name(link.target), link.anchor, page.structure.line(link.start)


def _properties(page: Page) -> Iterator[tuple[str, str]]:
    yield from (("tags", tag) for tag in page.tags)
    yield from (("aliases", property_value(alias)) for alias in page.aliases)
    for name, value in flattened(page.props):
        if name not in ("tags", "aliases"):
            yield from ((name, spelling) for spelling in spellings(value))


def _passages(page: Page, names: list[str]) -> tuple[list[NewPassage], bytes]:
    """Each passage with the page's context among its terms, and the terms of the whole page."""
    context = " ".join([*names, *page.tags, page.project, *_spoken_date(page)])
    shared = context[:CONTEXT_CHARS]
    # What is said once of the whole page counts towards its first passage.
    passages, properties = _readable(page), telling_properties(page.props)
    said_once = list(properties.values())
    if properties and page.type not in (*KINDS, "session"):
        said_once = [as_lines(properties)]
        if is_bare(passages[0].text):  # its properties are all that it says
            last = page.structure.line(page.header.body - 1)
            passages[0] = passages[0]._replace(first_line=1, last_line=last, text=said_once[0][:BLOCK_CHARS])
            said_once = [said_once[0][BLOCK_CHARS:]]
    if page.header.problem:
        said_once.append(page.text[page.header.start : page.header.end])
    if context != shared:
        said_once.append(context)
    said_once += [_ENCODED.sub("", heading) for heading in page.long_headings]
    shared_stems, shared_terms = analyse(shared)
    rows, page_terms, section = [], [shared_terms], 0
    for position, (heading, first, last, text, speaker) in enumerate(passages):
        before = passages[max(position - 1, 0)]
        if heading != before.heading or (speaker == "user" and before.speaker != "user"):
            section = position
        own = " ".join([text, *said_once]) if position == 0 else text
        stems, terms = analyse(f"{own} {below_title(heading, page.title)}")
        page_terms.append(terms)
        digest = content_hash(f"{shared}\0{page.title}\0{heading}\0{speaker}\0{own}".encode())
        all_terms, all_stems = terms + shared_terms, stems + b" " + shared_stems
        rows.append((digest, position, section, first, last, heading, speaker, text, all_terms, all_stems))
    return rows, b"".join(page_terms)


def _spoken_date(page: Page) -> list[str]:
    """A session is also asked for by its day, in words."""
    if page.type != "session" or page.date is None:
        return []
    moment = dates.local(page.date)
    return [f"{moment.day} {dates.MONTHS[moment.month - 1]} {moment.year}"]


def _readable(page: Page) -> list[Passage]:
    """The passages without the pictures that are encoded in them, and with its header above each part of a table."""
    passages = list(page.passages)
    if ";base64," in page.text:
        cleaned = [p._replace(text=_ENCODED.sub("…", p.text), heading=_ENCODED.sub("…", p.heading)) for p in passages]
        passages = [passage for passage in cleaned if passage.text != "…"] or cleaned[:1]
    for at, passage in enumerate(passages[1:], 1):
        if "|" in passage.text.partition("\n")[0] and passage.first_line == passages[at - 1].last_line + 1:
            passages[at] = passage._replace(text=table_head(passages[at - 1].text) + passage.text)
    return passages
