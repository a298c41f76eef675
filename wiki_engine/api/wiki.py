"""The wiki, as Python programs use it."""

import json
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..base import caller, limits
from ..base.errors import InvalidError, WikiError
from ..base.roots import find_root
from ..base.settings import Settings, load_settings
from ..models.embedders import Embedder
from ..store.attribution import share_credits
from ..store.change import Change
from ..store.layout import lay_out
from ..store.store import Store
from .operations import OPERATIONS as OPERATIONS
from .operations import Operations
from .registry import Fields, Operation

if TYPE_CHECKING:
    from .background import Background


class Wiki(Operations):
    """An open wiki. Threads can share it, and any number of processes can open the same root.

    Each operation returns a dict, with `notices` if there is something to tell, or raises a `WikiError`.

    Args:
        root: The folder that holds `.nexus`; left out, NEXUS_WIKI_ROOT or the nearest such folder upward.
        embedder: Use this in place of the `model` setting.
        clock: Gives the time now, with its zone.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        embedder: Embedder | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        with caller.collecting([]) as self._opening_notices:  # told with the first reply
            self._store = Store(load_settings(find_root(root)), embedder, clock, _update_lists)
            self._store.refresh()
        self._background: Background | None = None
        self._guests: Store | None = None
        self._first_guest = threading.Lock()

    @classmethod
    def init(cls, root: str | os.PathLike[str] = ".", *, here: bool = False, tracked: bool = False) -> Self:
        """Make a wiki in `root`, or open the one that is there and bring back what `git clean` removed.

        With `here`, its pages are `root` itself. With `tracked`, the project's git sees those that are not private.
        """
        make_wiki(Path(root).expanduser().resolve(), here, tracked)
        return cls(root)

    @property
    def settings(self) -> Settings:
        """The settings in force, with the wiki's `root` and the `folder` of its pages."""
        with suppress(WikiError, OSError), caller.collecting(self._opening_notices):  # an operation tells what is wrong
            self._store.refresh()
        return self._store.settings

    def _run(self, operation: Operation, fields: Fields) -> dict[str, Any]:
        if caller.current.get().is_guest:
            return operation.run(self._store_for_guests(), fields, [])
        notices, self._opening_notices = self._opening_notices, []
        if (background := self._background) and operation in map(OPERATIONS.get, ("recall", "context", "review")):
            background.note_search()
        return operation.run(self._store, fields, notices)

    def _store_for_guests(self) -> Store:
        from ..sync.guests import SWEEP_SECONDS, GuestStore

        with self._first_guest:
            if not self._guests:
                self._guests = guests = GuestStore(self._store)
                if self._background:
                    self._background.add((SWEEP_SECONDS, lambda _: guests.catch_up()))
        return self._guests

    def process(self, request: Mapping[str, Any] | str | bytes) -> dict[str, Any]:
        """Run `{"action": ..., ...fields}`, given as a dict or as JSON. Never raises."""
        try:
            fields = _parsed(request)
            action = str(fields.pop("action", "")).strip().lower().replace("-", "_")
            if action not in OPERATIONS:
                raise InvalidError(
                    f"'{action[:40]}' is not an action. Set `action` to one of: {', '.join(OPERATIONS)}."
                )
            return {"status": "ok"} | self._run(OPERATIONS[action], OPERATIONS[action].validate(fields))
        except Exception as error:
            return failure(error)

    def watch(self, on_change: Callable[[dict[str, int]], None] | None = None, *, upkeep: bool = True) -> None:
        """Until `close`, index edits as they are saved, on background threads.

        Answers are current without this; with it they are quicker, since none has to check the disk.
        With `upkeep` it also runs maintenance, and the model's jobs and sync where they are set up.
        """
        from .background import Background, upkeep_tasks

        tasks = upkeep_tasks() if upkeep else []
        self._background = self._background or Background(self._store, tasks, on_change)

    def close(self) -> None:
        """Stop watching, and commit what was waiting."""
        background, self._background = self._background, None
        if background:
            background.stop()
        guests, self._guests = self._guests, None
        if guests:
            guests.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def make_wiki(root: Path, here: bool, tracked: bool) -> tuple[bool, int]:
    """Returns whether the wiki is new, and how many files were brought back."""
    is_new = lay_out(root, here, tracked)
    with Wiki(root) as wiki:
        store = wiki._store
        brought_back = store.bring_back() if store.settings.is_in_git and not is_new else 0
        if tracked and not is_new:
            store.catch_up()
            share_credits(store.db, store.settings)
    return is_new, brought_back


def _update_lists(store: Store, change: Change) -> None:
    from ..editing.lists import follow_change

    follow_change(store, change)


def run_checked(wiki: Wiki, action: str, fields: Fields) -> dict[str, Any]:
    """For a surface that has checked the fields itself, which spares it the import of pydantic."""
    return wiki._run(OPERATIONS[action], fields)


def last_settings(wiki: Wiki) -> Settings:
    """As the last operation had them. Reading them anew takes as long as all else that a file's hook does."""
    return wiki._store.settings


def failure(error: Exception) -> dict[str, Any]:
    if isinstance(error, WikiError):
        return {"status": "error", "code": error.code, "error": str(error)}
    caller.log.error("Unexpected error", exc_info=error)
    return {"status": "error", "code": "internal", "error": f"{type(error).__name__}: {error}. Please report this bug."}


def _parsed(request: object) -> dict[str, Any]:
    if isinstance(request, str | bytes):
        limits.refuse_past(limits.REQUEST_BYTES, len(request), "The request", "bytes")
        try:
            request = json.loads(request.lstrip("\ufeff") if isinstance(request, str) else request)
        except (ValueError, RecursionError) as error:
            raise InvalidError(f"The request is not valid JSON: {error}.") from None
    if not isinstance(request, Mapping):
        raise InvalidError('A request is an object, such as {"action": "recall", "query": "..."}.')
    return dict(request)
