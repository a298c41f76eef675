"""Take over the memory of other tools, as facts and rules."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal, NamedTuple, NotRequired

from ...base import caller
from ...base.errors import InvalidError, NotFoundError, WikiError
from ...base.replies import Reply, TypedDict
from ...facts.remember import home_of
from ...facts.statements import Details, Item, prepare
from ...hosts.loaded_files import marks_in
from ...index import where
from ...index.queries.records import records
from ...pages.frontmatter import as_list
from ...pages.page import Page, content_hash
from ...privacy.mask import masked
from ...store.change import Change
from ...store.store import Store
from ...text.terms import words
from .. import readable as reach
from . import files as memory_files
from .files import MemoryFile
from .formats import Entry

EVERYTHING = "all"
BATCH = 50  # facts that are kept in one turn at the lock
_REWRITE = 0.5  # how alike, by difflib's ratio over words, a new line must be to take the place of one that has gone
_HASH_CHARS = 8
_NAMED_IN_COMMIT = 3


class FoundFile(TypedDict):
    source: str
    format: str
    items: int
    error: NotRequired[str]


class ImportedFact(TypedDict):
    text: str
    type: str
    source: str
    outcome: str
    path: str
    wiki: NotRequired[str]


class ImportedMemory(Reply):
    found: list[FoundFile]
    facts: NotRequired[list[ImportedFact]]  # without those that an earlier run brought
    counts: NotRequired[dict[str, int]]
    gone: NotRequired[list[str]]  # facts that their file no longer holds
    dry_run: NotRequired[Literal[True]]


class Memory(NamedTuple):
    file: MemoryFile
    entries: dict[str, Entry]  # by the mark that its fact carries in `imported`


def import_memory(
    store: Store, source: str | None = None, *, dry_run: bool = False, project: str | None = None
) -> ImportedMemory:
    """Turn another tool's memory, such as CLAUDE.md, into facts and rules. Without a source, list what there is.

    It reads CLAUDE.md, AGENTS.md, Claude Code's memory folder, Cursor's rules, Hermes's MEMORY.md and USER.md, the
    MCP reference server's memory.jsonl and a mem0 export. Run again, it brings only what has changed.

    Args:
        source: A file, a folder, or "all" for everything that is listed.
        dry_run: Only show what would be kept.
        project: The project that the facts belong to.
    """
    files = _files(store, source or EVERYTHING)
    memories, found = _read(store, files)
    if not source:
        return {"found": found}
    if not files:
        raise NotFoundError(f"No memory of another tool was found in {source}. Name its file.")
    if not memories:
        raise InvalidError(f"{found[0]['source']} was not imported. {found[0]['error']}")
    facts: list[ImportedFact] = []
    gone: list[str] = []
    for home, own in _by_wiki(store, memories, project).items():
        importer = _Importer(home, _reason(own), project, dry_run)
        for memory in own:
            importer.take(memory)
        home.commit_waiting()
        facts += importer.facts if home is store else [{**fact, "wiki": "personal"} for fact in importer.facts]
        gone += importer.gone
    counts = Counter(fact["outcome"] for fact in facts)
    counts["unchanged"] = sum(len(memory.entries) for memory in memories) - len(facts)
    _warn_of_private_files(facts)
    if gone:
        caller.notify(
            "The facts under `gone` are no longer in their file, but are kept. `forget` those that are wrong."
        )
    reply: ImportedMemory = {"found": found, "facts": facts, "counts": dict(+counts), "gone": gone}
    if dry_run:
        reply["dry_run"] = True
    return reply


def _files(store: Store, source: str) -> list[Path]:
    """An agent also reaches the project's own hidden memory files, such as Cursor's, but none in the user's home."""
    settings = store.settings
    in_project = memory_files.in_project(settings.root)
    if source == EVERYTHING:
        in_home = [file for file in memory_files.in_home(settings.root) if reach.is_allowed(settings, file)]
        return list(dict.fromkeys([*in_project, *in_home]))
    top = reach.resolved(settings, source)
    if not reach.is_allowed(settings, top):
        if own := [file for file in in_project if file.is_relative_to(top) and top.is_relative_to(settings.root)]:
            return own
        raise reach.out_of_reach(source)
    if not top.exists():
        raise NotFoundError(f"There is no file or folder {top}. Leave the source out to see what there is.")
    files = memory_files.with_imports(top) if top.is_file() else memory_files.in_folder(top)
    return [file for file in files if file in in_project or reach.is_allowed(settings, file)]


def _read(store: Store, files: list[Path]) -> tuple[list[Memory], list[FoundFile]]:
    """A file that cannot be read is listed with its error, and the others go on."""
    memories: list[Memory] = []
    found: list[FoundFile] = []
    for path in files:
        try:
            file = memory_files.opened(path, store.settings.root)
            entries = file.entries()
        except (WikiError, OSError) as error:
            name = memory_files.shown_name(path, store.settings.root)
            found.append({"source": name, "format": "", "items": 0, "error": str(error)})
            continue
        memories.append(Memory(file, {_mark(file, entry): entry for entry in entries}))
        found.append({"source": file.name, "format": file.format.name, "items": len(entries)})
    return memories, found


def _by_wiki(store: Store, memories: list[Memory], project: str | None) -> dict[Store, list[Memory]]:
    """A file that follows the user into every project goes whole to their personal wiki, if they have one."""
    about_the_user = memory_files.about_the_user()
    homes: dict[Store, list[Memory]] = {}
    for file, entries in memories:
        if file.path in about_the_user:
            homes.setdefault(store.wikis.personal, []).append(Memory(file, entries))
            continue
        parts: dict[Store, dict[str, Entry]] = {store: {}}
        for mark, entry in entries.items():
            home = home_of(store, entry.text, {"type": entry.type, "project": project, "files": list(entry.files)})
            parts.setdefault(home, {})[mark] = entry
        for home, part in parts.items():
            homes.setdefault(home, []).append(Memory(file, part))
    return homes


def _reason(memories: list[Memory]) -> str:
    if len(memories) > _NAMED_IN_COMMIT:
        return f"Import {len(memories)} memory files"
    return f"Import {', '.join(memory.file.name for memory in memories)}"


def _warn_of_private_files(facts: list[ImportedFact]) -> None:
    sources = dict.fromkeys(fact["source"] for fact in facts if "wiki" not in fact)
    if private := [name for name in sources if name.startswith("~/.") or name.endswith(".local.md")]:
        caller.notify(f"{private[0]} is yours alone, but its facts will be shared wherever this project's wiki is.")


def _short_hash(text: str) -> str:
    return content_hash(text.encode(errors="replace"))[:_HASH_CHARS]


def _mark(file: MemoryFile, entry: Entry) -> str:
    """FILE#TEXT, or FILE#KEY-TEXT for an entry that has an id of its own, with a hash for each."""
    key = f"{_short_hash(entry.key)}-" if entry.key else ""
    return f"{file.name}#{key}{_short_hash(' '.join(entry.text.split()))}"


class _Importer:
    """Brings one wiki's memory files in, a batch at a time, so that other writers get their turn in between."""

    def __init__(self, store: Store, reason: str, project: str | None, dry_run: bool) -> None:
        self.facts: list[ImportedFact] = []
        self.gone: list[str] = []
        self._store, self._reason, self._project = store, reason, project
        store.catch_up()
        self._preview = store.draft(reason) if dry_run else None
        imported = records(store.db, where.has_property("imported"), "path")
        self._marked = {mark: page for page in imported for mark in marks_in(page.props)}

    @contextmanager
    def _change(self) -> Iterator[Change]:
        if self._preview:
            yield self._preview
            return
        with self._store.change(self._reason) as change:
            change.later = True  # so that the batches share one commit
            yield change

    def take(self, memory: Memory) -> None:
        new = {mark: entry for mark, entry in memory.entries.items() if mark not in self._marked}
        left = self._left(memory)
        rewritten = _rewrites(new, left)
        replaces = {mark: left[old_mark].path for mark, old_mark in rewritten.items()}
        for marks in _batches(list(rewritten)):
            self._keep(memory, marks, replaces)
        for marks in _batches([mark for mark in new if mark not in rewritten]):
            self._keep(memory, marks, {})
        for marks in _batches(list(left)):
            with self._change() as change:
                for mark in marks:
                    _unmark(change, left[mark].path, mark)
        still_said = {self._marked[mark].path for mark in memory.entries if mark in self._marked}
        still_said.update(fact["path"] for fact in self.facts)
        dropped = [page.path for mark, page in left.items() if mark not in rewritten.values()]
        self.gone += [path for path in dropped if path not in still_said]

    def _left(self, memory: Memory) -> dict[str, Page]:
        """The believed facts that came from this file, and that it no longer holds."""
        current = self._store.current(self._preview)
        return {
            mark: self._store.page(page.path)
            for mark, page in self._marked.items()
            if mark.startswith(f"{memory.file.name}#") and mark not in memory.entries and current.holds(page)
        }

    def _keep(self, memory: Memory, marks: list[str], replaces: dict[str, str]) -> None:
        """The lines of one file are true together, so none ends another. Only a rewrite can revive a retired fact."""
        from ...facts.apply import Keeper

        file = memory.file
        items = [self._item(file, memory.entries[mark], replaces.get(mark)) for mark in marks]
        statements = prepare(self._store, items, said_at=None if replaces else 0)
        with self._change() as change:
            results = Keeper(self._store, change, only_named=True).keep_all(statements)
            for mark, kept in zip(marks, results, strict=True):
                _add_mark(change, kept["path"], mark, file.hosts)
        for (text, _), kept in zip(items, results, strict=True):
            path, outcome = kept["path"], kept["outcome"]
            self.facts.append(
                {"text": text, "type": kept["type"], "source": file.name, "outcome": outcome, "path": path}
            )

    def _item(self, file: MemoryFile, entry: Entry, replaced: str | None) -> Item:
        settings = self._store.settings
        details: Details = {
            "type": entry.type,
            "source": f"{file.format.author}:{file.name}",
            "project": self._project,
            "tags": [masked(settings, tag) for tag in entry.tags],
            "files": list(entry.files),
            "supersedes": replaced,
        }
        return masked(settings, entry.text), details


def _batches(marks: list[str]) -> list[list[str]]:
    return [marks[start : start + BATCH] for start in range(0, len(marks), BATCH)]


def _add_mark(change: Change, path: str, mark: str, hosts: tuple[str, ...]) -> None:
    props = change.page(path).props
    marks = list(dict.fromkeys([*marks_in(props), mark]))
    loaded_by = list(dict.fromkeys([*as_list(props.get("loaded_by")), *hosts]))
    _note(change, path, imported=marks, loaded_by=loaded_by or None)


def _unmark(change: Change, path: str, mark: str) -> None:
    if marks := [other for other in marks_in(change.page(path).props) if other != mark]:
        _note(change, path, imported=marks)
    else:
        _note(change, path, imported=None, loaded_by=None)


def _note(change: Change, path: str, **properties: list[str] | None) -> None:
    """Under review an agent may not touch a fact that is believed. That costs only this note on it."""
    if change.page(path).can_set_properties:
        change.attempt(lambda attempt: attempt.set(path, **properties))


def _rewrites(new: dict[str, Entry], left: dict[str, Page]) -> dict[str, str]:
    """For each new entry that rewrites one which has left the file, that one's mark. The most alike pair up first."""
    pairs = [
        (_likeness(mark, entry, old_mark, page), mark, old_mark)
        for mark, entry in new.items()
        for old_mark, page in left.items()
    ]
    rewritten: dict[str, str] = {}
    for likeness, mark, old_mark in sorted(pairs, reverse=True):
        if likeness >= _REWRITE and mark not in rewritten and old_mark not in rewritten.values():
            rewritten[mark] = old_mark
    return rewritten


def _likeness(mark: str, entry: Entry, old_mark: str, old: Page) -> float:
    """The headings that two lines share say nothing about whether one is the other rewritten."""
    if entry.key:
        return float(mark.rpartition("-")[0] == old_mark.rpartition("-")[0])
    lead = entry.text.removesuffix(entry.said)
    if old.body.startswith(lead):
        return _word_likeness(entry.said, old.body.removeprefix(lead))
    return _word_likeness(entry.text, old.body)


def _word_likeness(one: str, other: str) -> float:
    matcher = SequenceMatcher(None, words(one), words(other), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _REWRITE else 0
