"""Make a wiki's facts agree with the memory files that they come from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple, NotRequired

from ...base import caller, dates
from ...base.phrases import counted, first_few
from ...base.replies import TypedDict
from ...facts.edits import retire, revive
from ...facts.resting import tell_what_rests_on
from ...facts.statements import Details, Item, prepare
from ...hosts.loaded_files import DELETED, marks_in
from ...index import where
from ...index.queries.records import records
from ...pages.frontmatter import as_list
from ...pages.page import Page, content_hash
from ...pages.trust import trust_of
from ...privacy.mask import masked
from ...store.change import Change
from ...store.policy import is_under_review
from ...store.store import Store
from ...text.terms import words
from .files import MEM0, MemoryFile
from .follow import FOLLOWED, FollowedFile, noted_as
from .formats import Entry

BATCH = 50  # facts that are kept in one turn at the lock
_REWRITE = 0.5  # how alike, by difflib's ratio over words, a new line must be to take the place of one that has gone
_HASH_CHARS = 8


class ImportedFact(TypedDict):
    text: str
    type: str
    source: str
    outcome: str
    path: str
    wiki: NotRequired[str]


class Memory(NamedTuple):
    file: MemoryFile
    entries: dict[str, Entry]  # by the mark that its fact carries in `imported`


def memory_in(store: Store, file: MemoryFile) -> Memory:
    """A mark is FILE#TEXT, or FILE#KEY-TEXT for an entry that has an id of its own, with a hash for each."""
    marked = {}
    for entry in file.entries():
        key = f"{_short_hash(entry.key)}-" if entry.key else ""
        marked[f"{file.name}#{key}{_short_hash(masked(store.settings, entry.text))}"] = entry
    return Memory(file, marked)


def _short_hash(text: str) -> str:
    return content_hash(" ".join(text.split()).encode(errors="replace"))[:_HASH_CHARS]


class Importer:
    """It works a batch at a time, so that other writers get their turn in between.

    Unasked, it takes only what has changed here, and under review a new line waits: an agent may have written it.
    """

    def __init__(
        self, store: Store, reason: str, project: str | None = None, dry_run: bool = False, is_unasked: bool = False
    ) -> None:
        self.facts: list[ImportedFact] = []
        self.gone: list[str] = []  # no longer in their file, and kept
        self.retired: list[str] = []
        self._store, self._reason, self._project = store, reason, project
        self._is_unasked, self._stage = is_unasked, is_unasked and store.settings.review
        store.catch_up()
        self._preview = store.draft(reason) if dry_run else None
        imported = records(store.db, where.has_property("imported"), "oldest")
        self._marked = {mark: page for page in imported for mark in marks_in(page.props)}

    @contextmanager
    def _change(self) -> Iterator[Change]:
        if self._preview:
            yield self._preview
            return
        with self._store.change(self._reason) as change:
            change.later = True  # so that the batches share one commit
            yield change

    def take(self, memories: list[Memory]) -> None:
        """All that is new comes first, so that a line which has moved to another file is not retired."""
        left = [(memory.file, self._bring(memory)) for memory in memories]
        for file, pages in left:
            for marks in _batches(list(pages)):
                with self._change() as change:
                    for mark in marks:
                        self._drop(change, file, change.page(pages[mark].path), mark)
        if self._preview:
            return
        self._store.commit_waiting()
        if not is_under_review(self._store.settings, caller.current.get()):  # or some of it was refused
            read = (FollowedFile(self._noted(file), file.hash, "\n".join(own)) for file, own in memories if file.hosts)
            self._store.usage.put(FOLLOWED, *read)
        if self.retired:
            caller.notify(
                f"Retired {counted(len(self.retired), 'fact')} that an instruction file no longer holds: "
                f"{first_few(self.retired, 3)}. `promote` brings one back."
            )
            tell_what_rests_on(self._store, self.retired)

    def _noted(self, file: MemoryFile) -> str:
        return noted_as(self._store, file.name, file.path)

    def _bring(self, memory: Memory) -> dict[str, Page]:
        """Returns the facts that came from this file, and that it no longer holds."""
        file, entries = memory
        rows = self._store.usage.rows(FOLLOWED, name=self._noted(file))
        before = next((set(row.marks.split("\n")) for row in rows), None)
        current = self._store.current(self._preview)
        left = {
            mark: self._store.page(page.path)
            for mark, page in self._marked.items()
            if mark.startswith(f"{file.name}#") and mark not in entries and (before is None or mark in before)
            if current.holds(page) or page.state == "pending"
        }
        added = [mark for mark in entries if not (self._is_unasked and before and mark in before)]
        deleted = {mark for mark, page in self._marked.items() if _was_deleted(page.text("status_reason"))}
        back = [mark for mark in added if mark in deleted]
        new = {mark: entries[mark] for mark in added if mark not in self._marked or (self._stage and mark in back)}
        replaces = {} if self._stage else {mark: left[old].path for mark, old in _rewrites(new, left).items()}
        for marks in _batches([mark for mark in back if mark not in new]):
            with self._change() as change:
                for mark in marks:
                    self._restore(change, file, change.page(self._marked[mark].path))
        for marks in [*_batches(list(replaces)), *_batches([mark for mark in new if mark not in replaces])]:
            self._keep(memory, marks, replaces)
        return left

    def _restore(self, change: Change, file: MemoryFile, page: Page) -> None:
        if change.attempt(lambda attempt: revive(attempt, page.path, self._store.now)):
            self._report(file, page.statement, page.type, "restored", page.path)

    def _keep(self, memory: Memory, marks: list[str], replaces: dict[str, str]) -> None:
        """The lines of one file are true together, so none ends another. What was forgotten stays forgotten."""
        from ...facts.apply import Keeper

        items = [self._item(memory.file, memory.entries[mark], replaces.get(mark)) for mark in marks]
        statements = prepare(self._store, items, said_at=None if marks[0] in replaces else 0)
        with self._change() as change:
            keeper = Keeper(self._store, change, only_named=True)
            for mark, statement in zip(marks, statements, strict=True):
                kept = keeper.keep(statement)
                if kept["outcome"] == "retired" and _was_deleted(change.page(kept["path"]).prop("status_reason")):
                    kept = keeper.keep(replace(statement, said_at=None))
                props = change.page(kept["path"]).props
                hosts = list(dict.fromkeys([*as_list(props.get("loaded_by")), *memory.file.hosts]))
                all_marks = list(dict.fromkeys([*marks_in(props), mark]))
                _note(change, kept["path"], imported=all_marks, loaded_by=hosts or None)
                self._report(memory.file, statement.text, kept["type"], kept["outcome"], kept["path"])

    def _report(self, file: MemoryFile, text: str, type: str, outcome: str, path: str) -> None:
        self.facts.append({"text": text, "type": type, "source": file.name, "outcome": outcome, "path": path})

    def _item(self, file: MemoryFile, entry: Entry, replaced: str | None) -> Item:
        settings = self._store.settings
        details: Details = {
            "type": entry.type,
            "source": file.source,
            "scope": "personal" if file.format is MEM0 else None,  # it was drawn from someone's chats
            "project": self._project,
            "tags": [masked(settings, tag) for tag in entry.tags],
            "files": list(entry.files),
            "supersedes": replaced,
            "stage": self._stage,
        }
        return masked(settings, entry.text), details

    def _drop(self, change: Change, file: MemoryFile, page: Page, mark: str) -> None:
        """A retired fact keeps its mark, so that it comes back with its line, as when a branch is checked out."""
        if others := [other for other in marks_in(page.props) if other != mark]:
            heir = f"{file.format.author}:{others[0].rpartition('#')[0]}"
            source = heir if page.prop("source") == file.source else page.props.get("source")
            _note(change, page.path, imported=others, source=source)
        elif page.state == "deprecated":  # by its rewrite
            _note(change, page.path, imported=None, loaded_by=None)
        elif not file.is_instructions or _is_taken_over(page, file, mark):
            _note(change, page.path, imported=None, loaded_by=None)
            self.gone.append(page.path)
        elif page.state == "pending":
            change.attempt(lambda attempt: attempt.delete(page.path))
        elif change.attempt(
            lambda attempt: retire(attempt, page.path, dates.stamp(self._store.clock()), DELETED + file.name)
        ):
            self.retired.append(page.path)


def _was_deleted(status_reason: str) -> bool:
    return status_reason.startswith(DELETED)


def _is_taken_over(page: Page, file: MemoryFile, mark: str) -> bool:
    """Whether a fact stands without its line: it has another source, or a person edited, pinned or confirmed it."""
    agreeing = as_list(page.props.get("corroborated_by"))
    is_confirmed = page.prop("confirmed") and (not agreeing or "user" in map(trust_of, agreeing))
    is_edited = not mark.endswith(_short_hash(page.body))
    return bool(page.prop("source") != file.source or is_edited or is_confirmed or page.props.get("pinned"))


def _batches(marks: list[str]) -> list[list[str]]:
    return [marks[start : start + BATCH] for start in range(0, len(marks), BATCH)]


def _note(change: Change, path: str, **properties: object) -> None:
    """Under review an agent may not touch a fact that is current. That costs only this note on it."""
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
