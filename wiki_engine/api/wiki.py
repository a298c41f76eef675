"""The wiki, as Python programs use it."""

import json
import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..beliefs import facts, lifecycle, provenance, relating
from ..editing import moving, purge, sync, versions
from ..editing import text as editing
from ..graph import discovery
from ..graph import edges as graph
from ..models.embedders import Embedder
from ..pages import caller, limits
from ..pages.errors import InvalidError, WikiError
from ..pages.settings import find_root, load_settings
from ..recall import finding, grounding
from ..sessions import context
from ..sessions import recording as sessions
from ..sources import ingest, skills
from ..store.layout import lay_out
from ..store.store import Reply, Store
from ..upkeep import health, jobs, maintenance, status
from .registry import Operation, operation

if TYPE_CHECKING:
    from .background import Background


class Wiki:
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
            self._store = Store(load_settings(find_root(root)), embedder, clock)
        finally:
            caller.notices.reset(token)
        self._store.opening_notices = notices
        self._background: Background | None = None

    @classmethod
    def init(cls, root: str | os.PathLike[str] = ".", *, here: bool = False) -> Self:
        """Make a wiki in `root`, or open the one that is there. With `here`, its pages are `root` itself."""
        lay_out(Path(root).expanduser().resolve(), here)
        return cls(root)

    recall = operation(finding.recall, "read", "small")
    search = operation(finding.search, "read", "default")
    similar = operation(finding.similar, "read", "default")
    list = operation(finding.list_pages, "read", "default")
    read = operation(editing.read, "read", "small")
    write = operation(editing.write, "destructive", "small")
    log = operation(editing.log, "write", "default")
    delete = operation(editing.delete, "destructive")
    move = operation(moving.move, "write")

    remember = operation(facts.remember, "write", "small")
    observe = operation(facts.observe, "write", "default")
    forget = operation(lifecycle.forget, "destructive", "small", catches_up=True)
    update = operation(lifecycle.update, "write")
    confirm = operation(lifecycle.confirm, "write")
    pin = operation(lifecycle.pin, "write")
    feedback = operation(lifecycle.feedback, "write", catches_up=True)
    promote = operation(lifecycle.promote, "write")
    reject = operation(lifecycle.reject, "destructive")
    settle = operation(lifecycle.settle, "destructive")
    purge = operation(purge.purge, "destructive", "people")
    lineage = operation(provenance.lineage, "read")
    provenance = operation(provenance.provenance, "read")
    ground = operation(grounding.ground, "read")

    links = operation(graph.links, "read")
    route = operation(graph.route, "read")
    graph = operation(graph.graph_report, "read")
    discover = operation(discovery.discover, "read")
    relate = operation(relating.relate, "write")

    lint = operation(health.lint, "write", "default", catches_up=True)
    review = operation(health.review, "read")
    drift = operation(health.drift, "read")
    maintain = operation(maintenance.maintain, "write")

    ingest = operation(ingest.ingest, "write", "default", masks_itself="source")
    export_skill = operation(skills.export_skill, "write", catches_up=True)

    rules = operation(context.rules, "read")
    context = operation(context.context, "read")
    record_turn = operation(sessions.record_turn, "write")
    save_session = operation(sessions.save_session, "write", "default")
    day = operation(sessions.day, "read")
    answer_job = operation(jobs.answer_job, "write")
    run_jobs = operation(jobs.run_jobs, "write")
    research = operation(jobs.research, "write")
    jobs = operation(jobs.jobs, "read")

    sync = operation(sync.sync, "write")
    history = operation(versions.history, "read")
    rollback = operation(versions.rollback, "destructive")
    undo = operation(versions.undo, "destructive")
    index = operation(status.index, "read", catches_up=False)
    status = operation(status.status, "read", catches_up=False)

    def process(self, request: Mapping[str, Any] | str | bytes) -> Reply:
        """Run `{"action": ..., ...fields}`, given as a dict or as JSON. Never raises."""
        try:
            fields = _parsed(request)
            action = str(fields.pop("action", "")).strip().lower().replace("-", "_")
            if action not in OPERATIONS:
                raise InvalidError(
                    f"'{action[:40]}' is not an action. Set `action` to one of: {', '.join(OPERATIONS)}."
                )
            return {"status": "ok"} | OPERATIONS[action].run(self._store, OPERATIONS[action].validate(fields))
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


OPERATIONS: dict[str, Operation] = {
    name: member.operation for name, member in vars(Wiki).items() if hasattr(member, "operation")
}


def failure(error: Exception) -> Reply:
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
