"""Take a request to sync, and say what happened."""

from collections.abc import Collection
from typing import NotRequired

from ..base import caller, paths
from ..base.errors import InvalidError
from ..base.phrases import first_few
from ..base.replies import Reply, TypedDict
from ..compare.disagreements import disagreements
from ..git.repository import readable
from ..index import where
from ..index.queries.records import count
from ..index.scan import list_files
from ..pages.kinds import KINDS
from ..pages.selection import Reason
from ..store.history_files import too_large
from ..store.store import Store
from .exchange import Options, Round, workshop_for
from .ledger import ledger_lock
from .outgoing import Delivery
from .remote import OvertakenError, Remote, chosen_address, mark, marked
from .travel import Travel

TRIES = 5  # while others push first
NAMES_SHOWN = 3  # in a notice
_IF_YOURS = "If this remote is yours alone, run `nexus-wiki sync --private` once, and they travel too."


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
    store: Store,
    remote: str | None = None,
    *,
    dry_run: bool = False,
    allow_deletions: bool = False,
    join: bool = False,
    private: bool | None = None,
    branch: str | None = None,
) -> SyncReply:
    """Fetch, merge and push the shared pages through a git remote. In a true conflict both texts stay, as two pages.

    Args:
        remote: A git URL or path. It is remembered.
        dry_run: Only say what would come and go.
        allow_deletions: Go ahead with the deletions that were held back.
        join: Merge with a remote that holds something other than this wiki.
        private: This remote is mine alone, so private pages travel too. It is remembered for that remote.
        branch: Use only this branch of the remote, which is the project's own if none is given. It is remembered.
    """
    if caller.current.get().is_agent and (remote or allow_deletions or join or branch or private is not None):
        raise InvalidError(
            "Only a person can choose the remote, say whose it is, join it or allow deletions. "
            "Ask the user to run `nexus-wiki sync`."
        )
    address = chosen_address(store, remote, branch)
    if private is False and not dry_run:
        mark(address, private)  # at once, so that no timer sends more if this sync fails
    is_private = marked(address) if private is None else private
    store.catch_up(thorough=True)
    with ledger_lock(store.history), workshop_for(store.history) as repository:
        options = Options(dry_run, allow_deletions, join, bool(is_private))
        rounds, delivery = _exchange(store, Remote(repository, address), options)
    if private and not dry_run:
        mark(address, private)
    travel = rounds[-1].travel
    pulled = {path for each in rounds for path in each.pulled}
    kept_twice = {original: copy for each in rounds for original, copy in each.merge.conflicts.items()}
    reply: SyncReply = {
        "pulled": sorted(pulled),
        "pushed": sorted(delivery.changes),
        "conflicts": _conflicts(store, kept_twice, set() if dry_run else pulled),
    }
    _tell_of_deletions(store, reply, rounds[-1], delivery)
    if outdated := pulled & {path for each in rounds for path in each.merge.ours.outdated}:
        caller.notify(
            f"Fallen back to an older text, as after a checkout or a restored backup: {_some_of(outdated)}. "
            "Sync gives them the newer text again. If the older is what you want, use `rollback`."
        )
    if skipped := _skipped(store, travel, delivery.skipped | rounds[-1].merge.skipped):
        reply["skipped"] = skipped
    if rounds[0].is_first and delivery.changes:
        reply["first_sync"] = _first_sync(store, travel, reply["pushed"], dry_run)
    if is_private is None and (sent_before := list(filter(travel.is_private, delivery.theirs))):
        caller.notify(
            f"Private pages no longer travel through this remote: {_some_of(sent_before)}. {_IF_YOURS} "
            "If others share it, `sync --no-private` ends this notice; what was sent before stays there."
        )
    if delivery.masked:
        caller.notify(f"A secret is masked on the remote, and still stands here, in: {_some_of(delivery.masked)}.")
    if dry_run:
        reply["dry_run"] = True
    return reply


def _exchange(store: Store, remote: Remote, options: Options) -> tuple[list[Round], Delivery]:
    """As many rounds as it takes to push before someone else does."""
    rounds = []
    while True:
        rounds.append(Round(store, remote, options))
        try:
            return rounds, rounds[-1].send()
        except OvertakenError:
            if len(rounds) == TRIES:
                raise


def _conflicts(store: Store, kept_twice: dict[str, str], pulled: set[str]) -> list[SyncConflict]:
    """The files that were kept in two versions, and the pages that arrived and disagree with others."""
    current = store.current()
    arrived = current.pages(where.at_paths(pulled))
    pairs = [(copy, original) for original, copy in kept_twice.items()]
    pairs += [(page.path, other.path) for page in arrived for other in current.opponents(page)]
    if any(page.type in KINDS for page in arrived):  # comparing facts is too slow to do for nothing
        for relation, verdict in disagreements(store, current.pages(where.FACTS)):
            if relation != "same" and pulled & {verdict.runner_up, verdict.winner}:
                pairs.append((verdict.runner_up, verdict.winner))
    distinct = {frozenset(pair): pair for pair in pairs}
    return [{"path": path, "other": other} for path, other in distinct.values()]


def _tell_of_deletions(store: Store, reply: SyncReply, last: Round, delivery: Delivery) -> None:
    if held := delivery.held_deletions:
        reply["held_deletions"] = sorted(held)
        caller.notify(
            f"Missing here, but not deleted on the remote: {_some_of(held)}. If you meant to delete them, run "
            "`sync --allow-deletions`. If not, put the folder back, or `undo` the version that `history` shows."
        )
    spared = [
        path
        for path in last.merge.deleted_elsewhere
        if not last.travel.selection.why_left_out(path) and (store.folder / path).exists()
    ]
    if spared:
        reply["deleted_elsewhere"] = sorted(spared)
        caller.notify(
            f"Missing on the remote, where nobody confirmed it, and so not deleted here: {_some_of(spared)}. "
            "`sync --allow-deletions` deletes them here too."
        )
    if purged := [path for path, file in delivery.changes.items() if not file and delivery.ledger.is_purged(path)]:
        caller.notify(f"The remote's history still holds the text of what was purged here: {_some_of(purged)}.")


def _skipped(store: Store, travel: Travel, reasons: dict[str, str]) -> list[SkippedFile]:
    """Besides those with `reasons`, the files that are not even in the history, though nobody left them out."""
    listing = list_files(travel.selection)
    unkept = {path: reason.value for path, reason in listing.left_out.items() if reason is Reason.NOT_UNICODE}
    if store.settings.attachment_megabytes:
        large = too_large(store.settings, listing.files)
        unkept |= {path: why for path, why in large.items() if not travel.is_barred(path)}
    return [{"path": readable(path), "reason": reason} for path, reason in sorted((unkept | reasons).items())]


def _first_sync(store: Store, travel: Travel, pushed: list[str], is_dry_run: bool) -> FirstSync:
    pages = [path for path in pushed if paths.is_page(path)]
    transcripts = count(store.db, where.of_type("session") & where.PRIVATE & where.at_paths(pages))
    attachments = len(pushed) - len(pages)
    private = f"Private pages that stay here: {len(travel.private_pages)}. {_IF_YOURS}"
    if travel.takes_private:
        private = f"Private pages are among them, with transcripts of conversations: {transcripts}."
    caller.notify(
        f"This first sync {'would send' if is_dry_run else 'sent'} these, with their history. Pages: {len(pages)}. "
        f"Attachments: {attachments}. {private}"
    )
    return {"pages": len(pages), "transcripts": transcripts, "attachments": attachments}


def _some_of(files: Collection[str]) -> str:
    return first_few(sorted(files), NAMES_SHOWN)
