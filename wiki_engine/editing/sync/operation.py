"""Take a request to sync, and say what happened."""

from typing import NotRequired

from ...beliefs.disagreements import disagreements
from ...index import where
from ...index.records import count
from ...index.scan import list_files
from ...pages import caller, paths
from ...pages.errors import InvalidError
from ...pages.replies import Reply, TypedDict
from ...pages.selection import Reason
from ...store.git import readable
from ...store.kept import too_large
from ...store.store import Store
from .exchange import Exchange, Options, some_of, workshop_for
from .ledger import ledger_lock
from .outgoing import Delivery
from .remote import OvertakenError, remembered_remote, spelled

TRIES = 5  # while others push first


class SyncConflict(TypedDict):
    path: str
    other: str


class SkippedFile(TypedDict):
    path: str
    reason: str


class FirstSync(TypedDict):
    pages: int
    transcripts: int  # among the pages
    attachments: int


class SyncReply(Reply):
    pulled: list[str]
    pushed: list[str]
    conflicts: list[SyncConflict]
    held_deletions: NotRequired[list[str]]
    deleted_elsewhere: NotRequired[list[str]]
    skipped: NotRequired[list[SkippedFile]]
    first_sync: NotRequired[FirstSync]
    dry_run: NotRequired[bool]


def sync(
    store: Store, remote: str | None = None, *, dry_run: bool = False, allow_deletions: bool = False, join: bool = False
) -> SyncReply:
    """Fetch, merge and push the pages through a git remote. In a true conflict both texts stay, as two pages.

    Args:
        remote: A git URL or path, of a repository for this wiki alone. It is remembered.
        dry_run: Only say what would come and go.
        allow_deletions: Go ahead with the deletions that were held back.
        join: Merge with a remote that holds something other than this wiki.
    """
    if caller.current.get().is_agent and (remote or allow_deletions or join):
        raise InvalidError(
            "Only a person can choose the remote, join it or allow deletions. Ask the user to run `nexus-wiki sync`."
        )
    url = spelled(remote) if remote else remembered_remote(store)
    if not url:
        raise InvalidError("This wiki has no remote yet. Give one: nexus-wiki sync URL.")
    store.catch_up(thorough=True)
    with ledger_lock(store.history), workshop_for(store.history) as repository:
        exchange = Exchange(store, repository, url, Options(dry_run, allow_deletions, join))
        for tries_left in reversed(range(TRIES)):
            try:
                delivery = exchange.run()
                break
            except OvertakenError:
                if not tries_left:
                    raise
    return _reply(store, exchange, delivery)


def _reply(store: Store, exchange: Exchange, delivery: Delivery) -> SyncReply:
    reply: SyncReply = {
        "pulled": sorted(exchange.pulled),
        "pushed": sorted(delivery.changes),
        "conflicts": _conflicts(store, exchange),
    }
    if held := delivery.held_deletions:
        reply["held_deletions"] = sorted(held)
        caller.notify(
            f"Missing here, but not deleted on the remote: {some_of(held)}. If you meant to delete them, run "
            "`sync --allow-deletions`. If not, put the folder back, or `undo` the version that `history` shows."
        )
    if spared := [path for path in exchange.outcome.deleted_elsewhere if _is_page_here(store, exchange, path)]:
        reply["deleted_elsewhere"] = sorted(spared)
        caller.notify(
            f"Missing on the remote, where nobody confirmed it, and so not deleted here: {some_of(spared)}. "
            "`sync --allow-deletions` deletes them here too."
        )
    if skipped := _skipped(store, exchange, delivery):
        reply["skipped"] = skipped
    if purged := [path for path, file in delivery.changes.items() if not file and delivery.ledger.is_purged(path)]:
        caller.notify(f"The remote's history still holds the text of what was purged here: {some_of(purged)}.")
    if exchange.is_first and delivery.changes:
        reply["first_sync"] = _first_sync(store, reply["pushed"], exchange.options.dry_run)
    if exchange.options.dry_run:
        reply["dry_run"] = True
    return reply


def _is_page_here(store: Store, exchange: Exchange, path: str) -> bool:
    return not exchange.travel.selection.why_left_out(path) and (store.folder / path).exists()


def _conflicts(store: Store, exchange: Exchange) -> list[SyncConflict]:
    """The files that were kept in two versions, and the facts that arrived and disagree with others."""
    pairs = {frozenset(pair): (pair[1], pair[0]) for pair in exchange.conflicts.items()}
    if exchange.pulled and not exchange.options.dry_run:
        for relation, verdict in disagreements(store, store.current().pages()):
            pair = (verdict.runner_up, verdict.winner)
            if relation != "same" and exchange.pulled.intersection(pair):
                pairs[frozenset(pair)] = pair
    return [{"path": path, "other": other} for path, other in pairs.values()]


def _skipped(store: Store, exchange: Exchange, delivery: Delivery) -> list[SkippedFile]:
    listing = list_files(exchange.travel.selection)
    reasons = {path: reason.value for path, reason in listing.left_out.items() if reason is Reason.NOT_UNICODE}
    if store.settings.attachment_megabytes:
        large = too_large(store.settings, listing.files)
        reasons |= {path: why for path, why in large.items() if not exchange.travel.is_private(path)}
    reasons |= delivery.skipped | exchange.outcome.skipped
    return [{"path": readable(path), "reason": reason} for path, reason in sorted(reasons.items())]


def _first_sync(store: Store, pushed: list[str], is_dry_run: bool) -> FirstSync:
    pages = [path for path in pushed if paths.is_page(path)]
    transcripts = count(store.db, where.of_type("session") & where.at_paths(pages))
    sent: FirstSync = {"pages": len(pages), "transcripts": transcripts, "attachments": len(pushed) - len(pages)}
    caller.notify(
        f"This first sync {'would send' if is_dry_run else 'sent'} {len(pages)} pages and {sent['attachments']} "
        f"attachments, with their history. {transcripts or 'None'} of the pages are transcripts of conversations, and "
        'later ones will follow. To keep a folder here, set `never_send = ["sessions/"]` in .nexus/config.toml.'
    )
    return sent
