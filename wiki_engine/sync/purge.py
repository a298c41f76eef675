"""Erase a page from the files, the index, the use counts and every commit."""

import re
import shutil
from typing import NotRequired

from ..base import caller, paths
from ..base.errors import InvalidError, NotFoundError, WikiError
from ..base.replies import Reply
from ..editing import lists
from ..editing.history import exact_versions
from ..facts.edits import unlink
from ..git.history import History
from ..git.log import PageVersion
from ..git.packing import note_changed_paths, packing_lock
from ..git.repository import BRANCH
from ..git.rewrite import Sieve, rewrite
from ..index import where
from ..index.queries.links import links_to
from ..index.queries.passages import matching, phrase
from ..index.queries.records import Record, records, session_pages
from ..pages.edit import without_entries
from ..pages.kinds import KINDS
from ..pages.links import plain
from ..pages.page import Page
from ..pages.transcript import WITHHELD, source_of
from ..store.store import Store
from ..text.sentences import split_sentences
from ..text.terms import content_stems, stems_of
from .ledger import Ledger, digest, ledger_lock
from .remote import remembered_remote, without_password

REASON_WITHHELD = "A change to a purged page"
_UNFINISHED = "purging"  # a file in the history, with the digest of the path, until nothing is left to erase
# Whatever else in the history could name the page or hold its objects.
_LEFTOVERS = (
    *("FETCH_HEAD", "logs", "refs/remote", "workshop.git", "fast_import_crash_*", "objects/info/commit-graph*"),
    *("objects/pack/*.keep", "objects/pack/.tmp-*", "objects/pack/tmp_*"),
)
MOST_PASSAGES = MOST_SENTENCES = 500
TELLING_WORDS = 4  # a shorter sentence of a page that is no fact may stand anywhere by chance


class PurgeReply(Reply):
    path: str
    still_linked_from: list[str]
    still_in: list[str]  # the other pages that hold its text
    still_on_remote: NotRequired[str]  # the remote whose history may hold the page


def purge(store: Store, path: str, *, confirm: bool = False) -> PurgeReply:
    """Erase a page for good, from the files, the index, the use counts and the history. This cannot be undone.

    Args:
        path: The page's exact path; it may be deleted already.
        confirm: Go ahead.
    """
    if not confirm:
        raise InvalidError(
            f"Purging {paths.page_path(path)} cannot be undone. Confirm it to go ahead, or use `forget`, which can."
        )
    asked, store = store, store.wikis.holding(path)
    store.catch_up()
    history, unfinished = store.history, store.history.directory / _UNFINISHED
    with ledger_lock(history), packing_lock(history):
        with store.db.lock():
            store.catch_up(thorough=True)
            if not store.commit_everything():
                raise WikiError("The pages could not be committed, so nothing was purged. Try again once git is free.")
            path, versions = exact_versions(history, path)
            if not versions and not unfinished.exists():
                raise _no_such_page(path)
            was_cut_short = unfinished.exists() and unfinished.read_text() == digest(path)
            history.put(_UNFINISHED, digest(path))
            still_in = _still_in(asked, store, path, versions)
            linking = _delete(store, path) if versions else []
        if versions:
            _erase(store, path, versions)
        with store.db.lock():
            with history.guarded():
                _drop_unreachable(history)
            for wiki in asked.wikis.searched().values():
                wiki.usage.erase(path)
            for damaged in store.settings.durable.glob("state.damaged-*"):
                damaged.unlink()
            store.db.reset()  # deleted rows would linger in the file's free pages
            unfinished.unlink()
            store.catch_up()
        note_changed_paths(history)
    if not versions and not was_cut_short:
        raise _no_such_page(path)
    caller.notify("Copies elsewhere are not touched: remotes, other machines, backups and the logs that hosts keep.")
    reply: PurgeReply = {"path": path, "still_linked_from": linking, "still_in": still_in}
    if store is not asked:
        reply["wiki"] = asked.wikis.name_of(store)
    if remote := without_password(remembered_remote(store)):
        reply["still_on_remote"] = remote
        caller.notify(
            f"If the page was synced, the remote {remote} still holds it. The next sync deletes it there and never "
            "brings it back, but the remote's history keeps its text: to be rid of that, sync to a new repository."
        )
    return reply


def _still_in(asked: Store, home: Store, path: str, versions: list[PageVersion]) -> list[str]:
    blob = next((version.change.new for version in versions if version.change.new), None)
    if not paths.is_page(path) or not (data := home.history.blobs(blob)[blob]):
        return []
    page, found = Page(path, data), []
    for wiki in asked.wikis.searched().values():
        others = [other for other in quoting(wiki, page) if not (wiki is home and other.path == path)]
        if page.type in KINDS:
            withhold_sessions(wiki, others)
        found += [other.path for other in others]
    return found


def _no_such_page(path: str) -> NotFoundError:
    return NotFoundError(f"There is no page {path}, now or in the history. Give its exact path.")


def _erase(store: Store, path: str, versions: list[PageVersion]) -> None:
    """The long work is done while others can write. Only what they committed meanwhile is remade under the lock."""
    held = {(version.change.path, version.change.new) for version in versions}
    # Its other names may be other pages' by now.
    vacant = {name for name, _ in held if name == path or not (store.folder / name).exists()}
    history, sieve = store.history, _sieve(path, held, vacant)
    rewritten = rewrite(history, BRANCH, {}, sieve, in_place=True)
    history.git("repack", "-a", "-d", "-q", "-n", "--keep-unreachable")  # the next one can then copy most of this
    with store.db.lock():
        if not store.commit_everything():
            raise WikiError("The page is deleted, but still in the history. Purge it again once git is free.")
        for name in vacant:
            store.setbacks.note_purge(name)
            store.usage.erase(name)
        with history.guarded():
            rewritten |= rewrite(history, BRANCH, rewritten, sieve, in_place=True)
            ledger = Ledger.of(history)
            ledger.note_purge(vacant, rewritten)
            ledger.save(history)
            history.git("update-ref", BRANCH, rewritten[history.head or ""])
            history.git("read-tree", BRANCH)


def _delete(store: Store, path: str) -> list[str]:
    """A fact's file name spells out its words, so the edges that name it go too.

    Prose is left to its author. Returns the pages whose prose links to it.
    """
    linking = set()
    with store.change("Purge a page") as change:
        if reason := change.why_left_out(path):
            caller.notify(f"The file itself stays on disk: it is left out of the wiki, because {reason}.")
            return []
        change.delete(path)
        for source, relation in sorted({(link.source, link.relation) for link in links_to(store.db, path)}):
            if relation == "link" or store.record(source).problem:
                linking.add(source)
            else:
                unlink(store, change, source, relation, [path])
        for listing in set(lists.existing(store)) - {path}:
            lists.refresh(store, change, listing)
    return sorted(linking)


def _sieve(path: str, held: set[tuple[str, str | None]], vacant: set[str]) -> Sieve:
    """`held` is each name that the page had, with each of its blobs there. The `vacant` ones vanish everywhere."""
    targets = b"|".join(re.escape(name.removesuffix(".md").encode()) for name in vacant)

    def cleaned(_: str, data: bytes) -> bytes:
        return re.sub(rb'"\[\[(?:%s)\]\]"' % targets, b'"[[purged]]"', without_entries(data, vacant.__contains__))

    return Sieve(lambda name, blob: name == path or (name, blob) in held, cleaned, REASON_WITHHELD, frozenset(vacant))


def _drop_unreachable(history: History) -> None:
    for leftover in [found for pattern in _LEFTOVERS for found in history.directory.glob(pattern)]:
        if leftover.is_dir():
            shutil.rmtree(leftover)
        else:
            leftover.unlink()
    for ref in history.git("for-each-ref", "--format=%(refname)").decode().split():
        if ref != BRANCH:
            history.git("update-ref", "-d", ref)
    history.git("read-tree", BRANCH)
    history.git("repack", "-a", "-d", "-q", "-n")
    history.git("prune", "--expire=now")


def quoting(store: Store, page: Page) -> list[Record]:
    """Those with all the words of a fact in one passage, or with a whole sentence of another page; and a fact's
    session, or a session's facts, in whatever words."""
    if page.type in KINDS and page.body.strip():
        said = [" AND ".join(phrase([stem]) for stem in content_stems(page.statement))]
        sentences = [page.prop("quote")]
    else:
        said, sentences = [], [part for each in page.passages for part in split_sentences(plain(each.text))]
    telling = [sentence for sentence in sentences if len(content_stems(sentence)) >= TELLING_WORDS]
    said += [phrase(stems_of(sentence)) for sentence in telling[:MOST_SENTENCES]]
    passages = [found for each in said for found in matching(store.db, each, where.EVERY_PAGE, MOST_PASSAGES)]
    chosen = where.holding_passages(passages)
    if page.type in KINDS:
        origin = page.prop("session") or page.prop("source").removeprefix("user:")
        chosen |= where.of_type("session") & where.with_property("session", origin)
    elif session := page.prop("session"):
        chosen |= where.with_property("source", source_of(session)) | where.with_property("session", session)
    return records(store.db, chosen, "path")


def withhold_sessions(store: Store, pages: list[Record]) -> None:
    """Nothing is left to tell which of their sentences must not be given or learned again, so none is."""
    sessions = [page for page in pages if page.type == "session"]
    parts = {path for page in sessions for path in session_pages(store.db, page.text("session")) or [page.path]}
    with store.change("Withhold sessions that held a purged fact") as change:
        for path in sorted(parts):
            if change.page(path).can_set_properties:
                change.set(path, **{WITHHELD: True})
