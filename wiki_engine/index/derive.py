"""What the index keeps of a page, worked out from its file alone. Many files are shared among processes."""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from ..pages import dates, limits, paths
from ..pages.frontmatter import as_list
from ..pages.kinds import KINDS, RELATIONS
from ..pages.links import anchor_key, link_name
from ..pages.page import Page, content_hash
from ..pages.structure import below_title
from ..pages.terms import analyse
from .records import Problem, Record
from .scan import UNSETTLED, settled_signature
from .where import property_value

BATCH = 10
OWN_TURN = 6  # batches of a lone worker for each one of this process
AHEAD = 100  # batches that a worker may hold while the index is busy
SHARE_FROM = 600  # files; for fewer, starting a process costs more than it saves

_TYPED_LINKS = (*RELATIONS, "unrelated", "replaces", "derived_from", "conflict_of")
# Properties that say how a page is kept, not what it is about; their words would match every fact.
_BOOKKEEPING = {
    *_TYPED_LINKS,
    *"""type title aliases tags created date source trust status status_reason by confirmed corroborated_by valid_from
    valid_until expiry importance pinned archived priority hash session inferred keywords entities cssclasses permalink
    replaces_hash sources_hash text_hash origin historical repeats ended folded reported_by accepted_by
    rejected_by code sequence within was workspace""".split(),
}


class Derived(NamedTuple):
    path: str
    signature: int
    hash: str
    modified: float
    page: Record | None = None  # this and the rest are empty for a page that has not changed
    names: tuple[bytes, str, bytes] = (b"", "", b"")
    passages: tuple[tuple[Any, ...], ...] = ()
    properties: tuple[tuple[str, str], ...] = ()
    links: tuple[tuple[Any, ...], ...] = ()


def derive(folder: Path, path: str, known_hash: str | None) -> Derived:
    """A page that cannot be read is indexed by its name alone, with the reason."""
    data, signature, modified = b"", UNSETTLED, 0.0
    problem: Problem | None = None
    try:
        with open(folder / path, "rb") as file:
            status = os.fstat(file.fileno())
            signature, modified = settled_signature(status), status.st_mtime
            if status.st_size <= limits.PAGE_BYTES:
                data = file.read()
            else:
                problem = Problem(
                    "too large", 1, f"larger than {limits.PAGE_BYTES:,} bytes, so its text is not indexed"
                )
    except OSError as error:
        problem = Problem("unreadable", 1, f"cannot be read: {error.strerror}")
    digest = content_hash(data) + (str(signature) if problem else "")
    if digest == known_hash:
        return Derived(path, signature, digest, modified)
    page = Page(path, data)
    if not page.is_utf8:
        problem = Problem("unreadable", 1, "not UTF-8, or it holds NUL bytes; save it as UTF-8")
    elif b"\r" in data and b"\n" not in data:
        problem = Problem(
            "unreadable", 1, "its lines end in CR alone, so it reads as one line; save it with LF or CRLF"
        )
    names = [*page.aliases] if page.type in KINDS and not page.prop("title") else [page.title, *page.aliases]
    if page.type not in KINDS and page.type != "session" and paths.stem(path) != page.title:
        names.append(paths.stem(path))
    passages, terms = _passages(page, names)
    row = Record.of(page, modified)
    row.terms, row.hash, row.problem = len(terms) // 4, digest, problem or row.problem
    anchors = [*(anchor_key(h.text) for h in page.structure.headings), *(f"^{b.lower()}" for b in page.block_ids)]
    links = tuple(
        (path, link.prop if link.prop in _TYPED_LINKS else "link", link.target, link_name(link.target), link.anchor,
         page.structure.line(link.start))
        for link in page.links
    )  # fmt: skip
    named = (analyse(" ".join(names))[1], "\n".join(anchors), terms)
    return Derived(path, signature, digest, modified, row, named, passages, tuple(_properties(page)), links)


def _properties(page: Page) -> Iterator[tuple[str, str]]:
    yield from (("tags", tag) for tag in page.tags)
    yield from (("aliases", property_value(alias)) for alias in page.aliases)
    for name, value in page.props.items():
        if name not in ("tags", "aliases") and value is not None:
            yield from ((name, property_value(item)) for item in (value if isinstance(value, list) else [value]))


def _passages(page: Page, names: list[str]) -> tuple[tuple[tuple[Any, ...], ...], bytes]:
    """Each passage with the page's context among its terms, and the terms of the whole page."""
    context = [*names, *page.tags, page.project]
    if page.type == "session" and page.date is not None:
        year, month, day = map(int, dates.day(page.date).split("-"))
        context.append(f"{day} {dates.MONTHS[month - 1]} {year}")
    described = [" ".join(as_list(value)) for name, value in page.props.items() if name not in _BOOKKEEPING]
    if page.header.problem:
        described.append(page.text[page.header.start : page.header.end])
    shared = " ".join(context)
    context_stems, context_terms = analyse(shared)
    rows, page_terms = [], [context_terms]
    for position, (heading, first, last, text, speaker) in enumerate(page.passages):
        own = " ".join([text, *(described if position == 0 else [])])
        stems, terms = analyse(f"{own} {below_title(heading, page.title)}")
        page_terms.append(terms)
        digest = content_hash(f"{shared}\0{page.title}\0{heading}\0{speaker}\0{own}".encode())
        rows.append(
            (digest, position, first, last, heading, speaker, text, terms + context_terms, stems + b" " + context_stems)
        )
    return tuple(rows), b"".join(page_terms)


def derive_all(folder: Path, files: list[tuple[str, str | None]]) -> Iterator[Derived]:
    """Derive each (path, known hash)."""
    left = dict(files)
    if len(files) >= SHARE_FROM and (cores := os.cpu_count() or 1) > 1 and sys.executable:
        try:
            for derived in _shared(folder, files, min(cores - 1, 3)):
                yield derived
                del left[derived.path]
        except (OSError, EOFError, pickle.UnpicklingError):
            pass  # no worker could start, or one died: the rest is done here
    yield from (derive(folder, *file) for file in left.items())


def _shared(folder: Path, files: list[tuple[str, str | None]], count: int) -> Iterator[Derived]:
    """Each worker gets all its batches at once, and runs ahead of the index."""
    # Not multiprocessing: forking is unsafe beside threads, and spawning runs the calling script again.
    command = [sys.executable, "-P", "-c", f"from {__name__} import work; work()"]
    pipes: Any = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
        "pipesize": 1 << 20,
    }
    batches = [files[start : start + BATCH] for start in range(0, len(files), BATCH)]
    # One worker is slower than the index, so this process takes a share: the far end, whose words differ most.
    own = [batches.pop() for _ in range(len(batches) // (OWN_TURN + 1) if count == 1 else 0)]
    with ExitStack() as stack:
        workers: list[Any] = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(count)]
        for number, worker in enumerate(workers):
            with worker.stdin:
                pickle.dump((folder, batches[number::count]), worker.stdin)
        for number in range(len(batches)):
            if own and number % OWN_TURN == 0:
                yield from (derive(folder, *file) for file in own.pop())
            yield from pickle.load(workers[number % count].stdout)


def work() -> None:
    import gc

    gc.disable()  # its caches are large and hold no cycles
    folder, batches = pickle.load(sys.stdin.buffer)
    sending: deque[Future[int]] = deque()
    with sys.stdout.buffer as pipe, ThreadPoolExecutor(1) as sender:
        for batch in batches:
            sending.append(sender.submit(pipe.write, pickle.dumps([derive(folder, *file) for file in batch])))
            if len(sending) > AHEAD:
                sending.popleft().result()
    os._exit(0)
