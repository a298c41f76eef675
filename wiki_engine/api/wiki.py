"""The wiki, as Python programs use it."""

import json
import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..base import caller, limits
from ..base.errors import InvalidError, WikiError
from ..base.roots import find_root
from ..base.settings import Settings, load_settings
from ..models.embedders import Embedder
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
        notices: list[str] = []
        token = caller.notices.set(notices)
        try:
            self._store = Store(load_settings(find_root(root)), embedder, clock, _update_lists)
        finally:
            caller.notices.reset(token)
        self._opening_notices = notices  # told with the first reply
        self._background: Background | None = None

    @classmethod
    def init(cls, root: str | os.PathLike[str] = ".", *, here: bool = False) -> Self:
        """Make a wiki in `root`, or open the one that is there. With `here`, its pages are `root` itself."""
        lay_out(Path(root).expanduser().resolve(), here)
        return cls(root)

    @property
    def settings(self) -> Settings:
        """The settings in force, with the wiki's `root` and the `folder` of its pages."""
        return self._store.settings

    def _run(self, operation: Operation, fields: Fields) -> dict[str, Any]:
        notices, self._opening_notices = self._opening_notices, []
        if (background := self._background) and operation in (OPERATIONS["recall"], OPERATIONS["context"]):
            background.note_search()
        return operation.run(self._store, fields, notices)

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

        tasks = upkeep_tasks(self._store) if upkeep else []
        self._background = self._background or Background(self._store, tasks, on_change)

    def close(self) -> None:
        """Stop watching, and commit what was waiting."""
        background, self._background = self._background, None
        if background:
            background.stop()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _update_lists(store: Store, change: Change) -> None:
    from ..editing.lists import follow_change

    follow_change(store, change)


def run_checked(wiki: Wiki, action: str, fields: Fields) -> dict[str, Any]:
    """For a surface that has checked the fields itself, which spares it the import of pydantic."""
    return wiki._run(OPERATIONS[action], fields)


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
