"""Who is calling, and what to tell them besides the answer."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

log = logging.getLogger("nexus-wiki")


@dataclass(frozen=True)
class Caller:
    name: str = "user"
    is_agent: bool = False
    read_only: bool = False
    progress: Callable[[str, int, int], None] | None = None


current: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039 (frozen)
notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)


@contextmanager
def acting_as(caller: Caller) -> Iterator[None]:
    token = current.set(caller)
    try:
        yield
    finally:
        current.reset(token)


def notify(message: str) -> None:
    """Add a notice to the running operation's reply; outside one, log it."""
    pending = notices.get()
    if pending is None:
        log.warning(message)
    elif message not in pending:
        pending.append(message)


def progress(task: str, done: int, total: int) -> None:
    if report := current.get().progress:
        report(task, done, total)
