"""What the project's git has done to the pages.

A teammate's additions come in like any edit. A *setback* is a page that a checkout, stash or clean has hidden, or has
put back to a version older than the history knows. The file is left as git made it; but if that would bring back what
was retired, the index is told to go on treating it as retired.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ...base import caller, paths
from ...base.phrases import counted, first_few
from ...base.saving import save_whole
from ...base.settings import Settings
from ...git.history import History
from ...git.log import FileChange, versions_in
from ...git.project import ProjectGit, possible_ids
from ...index.current import Current, is_exception
from ...index.database import Database
from ...index.queries.overview import set_states
from ...index.queries.records import Record
from ...index.state import Table, Usage
from ...pages.audience import is_private, may_be_private
from ...pages.kinds import KINDS
from ...pages.page import Page, content_hash
from ...pages.selection import is_hidden
from ...pages.trust import gives_way
from ..journal import safe_file
from ..layout import is_swept
from ..unreviewed import UNREVIEWED
from .ignore_files import is_tracked

NAMED_PAGES = 8


class Setback(NamedTuple):
    path: str
    newest: str  # the blob of the newest version; empty if that is the page's deletion
    is_missing: bool
    is_private: bool
    can_be_named: bool  # to any reader. A fact's name spells out its words.
    state: str  # which the file on disk is given in place of its own; mostly empty
    replaced: str  # the pages that the newest version supersedes, one to a line
    since: float


class _Purged(NamedTuple):
    digest: str  # of its path


_SETBACKS, _PURGED = Table("setbacks", Setback), Table("purged", _Purged)


class Setbacks:
    def __init__(self, settings: Settings, db: Database, history: History, usage: Usage) -> None:
        self._settings, self._db, self._history, self._usage = settings, db, history, usage

    def all(self) -> dict[str, Setback]:
        return {row.path: row for row in self._usage.rows(_SETBACKS)} if self._settings.is_in_git else {}

    def describe(self, since: float = 0) -> str:
        """A few sentences for a person or a session; empty if git has set nothing back since that time."""
        rows = [row for row in self.all().values() if row.since >= since]
        hidden = [row for row in rows if row.newest and (row.is_missing or row.can_be_named)]
        said = []
        if hidden:
            names = sorted(row.path for row in hidden if row.can_be_named)
            said.append(
                f"A checkout, stash or `git clean` has hidden the newest version of {counted(len(hidden), 'page')}"
                + (f": {first_few(names, NAMED_PAGES, len(hidden))}." if names else ".")
                + " `nexus-wiki init` brings back those that no branch or stash holds, and `rollback` any one."
            )
        if retired := sorted(_states({row.path: row for row in rows})):
            which = "" if caller.current.get().is_agent or since else f": {first_few(retired, NAMED_PAGES)}"
            said.append(f"Git has brought back {counted(len(retired), 'retired page')}, still not believed{which}.")
        return " ".join(said)

    def tell_the_index(self) -> None:
        """Call it whenever pages have been indexed, since each then has the state that its file gives it."""
        set_states(self._db, _states(self.all()))

    def take_in(self, changes: list[FileChange], now: float) -> list[FileChange]:
        """Take note of what has changed on disk since the last commit. Returns the part that is git's doing."""
        rows, project = self.all(), ProjectGit(self._settings.folder)
        swept = is_swept(self._settings)
        if not changes or not (swept or rows or is_tracked(self._settings) or project.tracked):
            return []
        newest = {each.path: rows[each.path].newest if each.path in rows else each.old or "" for each in changes}
        blobs = self._history.blobs(*newest.values(), *(blob for each in changes for blob in (each.old, each.new)))

        def page(path: str, blob: str | None) -> Page | None:
            return None if (data := blobs.get(blob)) is None else Page(path, data)

        gits = _gits_doing(project, changes, blobs, rows, swept)
        for each in set(changes) - set(gits):
            _give_way(rows, each.path, page(each.path, each.old), page(each.path, each.new))
        names = [each.path for each in gits]
        ours, theirs = versions_in(self._history, names), project.up_to_now(names)
        # A page that git has only moved back to an earlier name is not thereby a deleted one.
        gone = [page(each.path, newest[each.path]) for each in gits if not each.new]
        moved = {known.words for known in gone if known and not _retirement(known, now)}
        for path, _, blob, *_ in gits:
            rows.pop(path, None)
            known, found = page(path, newest[path]), page(path, blob)
            is_older = blob is None or blob in ours.get(path, ())
            if known and found and found.data == known.data:
                continue
            if known:
                is_left_behind = not possible_ids(known.data) & theirs.get(path, set())
                is_older &= is_left_behind or (not found and (swept or is_private(known)))
                row = self._setback(known, found, is_older, now)._replace(newest=newest[path])
                if is_older or row.state:
                    rows[path] = row
            elif found and found.words not in moved and self._was_deleted(found, is_older, path in ours):
                rows[path] = Setback(path, "", False, False, False, "deprecated", "", now)
        self._save(rows)
        if rows.keys() & set(names):
            caller.notify(self.describe())
        return gits

    def _setback(self, known: Page, found: Page | None, is_older: bool, now: float) -> Setback:
        if not paths.is_page(known.path):
            return Setback(known.path, "", not found, False, True, "", "", now)
        state = ""
        if found and not _retirement(found, now):
            is_reworded = is_older and found.type in KINDS and found.statement != known.statement
            state = _retirement(known, now) or ("deprecated" if is_reworded else "")
        replaced = []
        if is_older and known.state in ("canonical", "deprecated"):
            current, later = Current(self._db, now), Record.of(known, now)
            earlier = filter(None, map(current.record, current.replaced_by(known)))
            replaced = [old.path for old in earlier if not is_exception(later, old) and not gives_way(later, old)]
        private = may_be_private(known)
        is_current = known.state == "canonical" and not _retirement(known, now) and UNREVIEWED not in known.props
        can_be_named = is_current and not private and known.trust != "external"
        return Setback(known.path, "", not found, private, can_be_named, state, "\n".join(replaced), now)

    def _was_deleted(self, found: Page, is_older: bool, is_known_name: bool) -> bool:
        is_purged = self._usage.rows(_PURGED, digest=content_hash(found.path.encode()))
        return bool(is_older or is_purged or (is_known_name and found.type in KINDS))

    def note_purge(self, path: str) -> None:
        """The history forgets the page, but the project's git may still have it."""
        if self._settings.is_in_git:
            self._usage.put(_PURGED, _Purged(content_hash(path.encode())))

    def note_edits(self, edits: Mapping[str, tuple[Page | None, Page | None]], now: float, is_merge: bool) -> None:
        """Take note of the files that a change has written, each as it was before and after."""
        if not (rows := self.all()):
            return
        for path, (before, after) in edits.items():
            if is_merge and path in rows and after and not _retirement(after, now):
                # A remote has not heard of a retirement that git hid before it was sent.
                (data,) = self._history.contents(rows[path].newest)
                if state := _retirement(Page(path, data), now) if data else "deprecated":
                    rows[path] = rows[path]._replace(state=state, is_missing=False)
                    continue
            _give_way(rows, path, before, after)
        self._save(rows)

    def _save(self, rows: dict[str, Setback]) -> None:
        before = self.all()
        files = {path: self._settings.folder / path for path in _states(before).keys() - _states(rows).keys()}
        own = {path: Page(path, file.read_bytes()).state for path, file in files.items() if file.is_file()}
        set_states(self._db, own | _states(rows))
        for path in before.keys() - rows.keys():
            self._usage.drop(_SETBACKS, path=path)
        for row in set(rows.values()) - set(before.values()):
            self._usage.put(_SETBACKS, row)

    def bring_back(self, only_private: bool = False) -> int:
        """Write the missing files again, but for those that git would bring back itself. Returns how many."""
        settings, rows = self._settings, self.all().values()
        wanted = {row.path: row.newest for row in rows if row.is_missing and (row.is_private or not only_private)}
        if not only_private and is_swept(settings) and self._history.has_commits:
            files = self._history.tree(self._history.head)
            wanted |= {path: file.blob for path, file in files.items() if file.is_plain and not is_hidden(path)}
        missing = {path for path in wanted if paths.is_of_a_kept_kind(path) and not (settings.folder / path).exists()}
        if not missing:
            return 0
        missing -= ProjectGit(settings.folder).in_the_way(missing) - {row.path for row in rows if row.is_private}
        blobs = self._history.blobs(*(wanted[path] for path in missing))
        for path in missing:
            if (data := blobs.get(wanted[path])) is not None:
                file = safe_file(settings.folder, path)
                file.parent.mkdir(parents=True, exist_ok=True)
                save_whole(file, data)
        return len(missing)


def _gits_doing(
    project: ProjectGit,
    changes: list[FileChange],
    blobs: Mapping[str | None, bytes | None],
    rows: Mapping[str, Setback],
    swept: bool,
) -> list[FileChange]:
    """Git writes only what it holds. It stops tracking a file that it removes, which a person's deleting does not."""
    held = project.holding({each.path: blobs[each.new or each.old] or b"" for each in changes})
    gone = {each.path for each in changes if not each.new} - project.tracked
    removed = gone if swept else (gone & held) | project.ever_had(gone - held, in_reflog=True)
    written = {each.path for each in changes if each.new} & held & (project.tracked | rows.keys())
    returned = {each.path for each in changes if each.path in rows and each.new == rows[each.path].newest}
    return [each for each in changes if each.path in removed or each.path in written or each.path in returned]


def _give_way(rows: dict[str, Setback], path: str, before: Page | None, after: Page | None) -> None:
    """An edit makes a page its own newest version. One that stays retired must be reworded, or promoted, for that."""
    if before and after and _claim(before) == _claim(after) and path in _states(rows):
        return
    rows.pop(path, None)
    for row in [row for row in rows.values() if path in row.replaced.split("\n")]:
        rows[row.path] = row._replace(replaced="\n".join(old for old in row.replaced.split("\n") if old != path))


def _claim(page: Page) -> tuple[str, ...]:
    return page.words, page.state, page.prop("confirmed")


def _retirement(page: Page, now: float) -> str:
    """The state of a page that is retired; empty for any other."""
    if page.state in ("deprecated", "rolled_back"):
        return page.state
    return "deprecated" if page.times.valid_until is not None and page.times.valid_until <= now else ""


def _states(rows: Mapping[str, Setback]) -> dict[str, str]:
    replaced = {old: "deprecated" for row in rows.values() for old in row.replaced.split("\n") if old}
    return replaced | {row.path: row.state for row in rows.values() if row.state}
