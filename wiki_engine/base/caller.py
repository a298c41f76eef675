"""Who is calling, and what to tell them besides the answer."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

log = logging.getLogger("nexus-wiki")

T = TypeVar("T")
NAME_CHARS = 100
_NAME_OF_A_PERSON = re.compile(r"\W*(?:user|person|.*\(web\))\W*", re.I | re.S)


def names_a_person(name: str) -> bool:
    """Whether pages and history show a person under this name, which no agent may therefore take."""
    return bool(_NAME_OF_A_PERSON.fullmatch("".join(filter(str.isprintable, name))))


@dataclass(frozen=True)
class Caller:
    name: str = "user"
    is_agent: bool = False
    read_only: bool = False
    progress: Callable[[str, int, int], None] | None = None
    sees_other_wikis: bool = True  # false for a guest, and on the web page, which shows one wiki
    is_guest: bool = False  # someone other than the owner, who is served from `sync/guests.py`
    is_host: bool = False  # the agent's own program, through a hook, and not its model
    folder: Path | None = None  # where the caller is working
    # Whose words a prompt is. A delegate is a model that orders its subagent, and a script runs a host headless.
    speaker: Literal["person", "delegate", "script"] = "person"
    reader: str = ""  # the id of the subagent that is given context; empty for the main agent
    session: str = ""  # the host's id of the session that calls, where that is known

    def __post_init__(self) -> None:
        name = self.name[:NAME_CHARS]
        if self.is_agent and names_a_person(name):
            name = "agent"
        object.__setattr__(self, "name", name)


current: ContextVar[Caller] = ContextVar("caller", default=Caller())  # noqa: B039 (frozen)
notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)
_receipts: ContextVar[list[Callable[[], object]] | None] = ContextVar("receipts", default=None)


@contextmanager
def _holding(variable: ContextVar[Any], value: T) -> Iterator[T]:
    token = variable.set(value)
    try:
        yield value
    finally:
        variable.reset(token)


def acting_as(caller: Caller) -> AbstractContextManager[Caller]:
    return _holding(current, caller)


def awaiting_delivery() -> AbstractContextManager[list[Callable[[], object]]]:
    """For a surface that learns whether a reply arrived. It gets what is to be done if so."""
    return _holding(_receipts, [])


def once_delivered(receipt: Callable[[], object]) -> None:
    """Do this when the reply has reached its reader; at once, where nobody will know."""
    if (receipts := _receipts.get()) is None:
        receipt()
    else:
        receipts.append(receipt)


def collecting(pending: list[str]) -> AbstractContextManager[list[str]]:
    """Have notices added to this list."""
    return _holding(notices, pending)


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
