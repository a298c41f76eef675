"""What this machine notes of each recent session, in state.db. Losing it only means doing some work again."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from ...base import caller
from ...hosts.logs import Position
from ...store.store import Store
from .work import Unfinished

NOTED_SESSIONS = 100
LIVE_SECONDS = 12 * 3600  # a session that has been quiet for longer has ended, whether or not its host said so


@dataclass
class Given:
    """What a conversation has been given since it began, or was last compacted."""

    items: list[str] = field(default_factory=list)  # the digest of each
    standing: list[str] = field(default_factory=list)  # the pages that it was given at its start
    is_compacted: bool = False  # and not briefed again yet


@dataclass
class Bookmark:
    """How far the host's log has been read, and how that lines up with the session's pages."""

    position: Position = field(default_factory=Position)
    part: int = 0  # the index of the session's last page at the time
    turns: int = 0  # how many turns that page held
    ahead: list[str] = field(default_factory=list)  # digests of the turns among those that the log had not shown yet
    unfinished: Unfinished = field(default_factory=Unfinished)


class Activity(NamedTuple):
    host: str = ""  # empty unless a host's hooks are recording the session
    time: float = 0
    is_answering: bool = False
    first_message: str = ""  # its id in the log, which a fork shares


class Notes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def given(self, session: str) -> Given:
        return Given(**self._read(f"given {session}"))

    def set_given(self, session: str, given: Given) -> None:
        self._write(f"given {session}", asdict(given))
        if session not in self._activities():
            self._set_activity(session, Activity())

    def bookmark(self, session: str) -> Bookmark:
        noted = self._read(f"bookmark {session}")
        if not noted:
            return Bookmark()
        noted["position"], noted["unfinished"] = Position(*noted["position"]), Unfinished(**noted["unfinished"])
        return Bookmark(**noted)

    def set_bookmark(self, session: str, bookmark: Bookmark) -> None:
        self._write(f"bookmark {session}", asdict(bookmark))

    def note_activity(self, session: str, *, is_answering: bool, has_ended: bool, first_message: str = "") -> None:
        who, before = caller.current.get(), self._activities().get(session, Activity())
        host = who.name if who.is_host and not has_ended else ""
        self._set_activity(
            session, Activity(host, self._store.now, is_answering, first_message or before.first_message)
        )

    def live_session(self, only_of_the_caller: bool) -> str:
        """Of the sessions that hooks are recording, one that is being answered, or else one of the caller's host."""
        ranked = []
        for order, (session, activity) in enumerate(self._activities().items()):
            is_the_callers = activity.host == caller.current.get().name
            is_live = activity.host and self._store.now - activity.time < LIVE_SECONDS
            if is_live and (is_the_callers or (activity.is_answering and not only_of_the_caller)):
                ranked.append((is_the_callers, activity.is_answering, order, session))
        return max(ranked)[-1] if ranked else ""

    def relatives(self, session: str, first_message: str) -> list[str]:
        """The other sessions whose logs open with the same message. This one was forked from one of them."""
        activities = self._activities().items() if first_message else []
        return [other for other, activity in activities if activity.first_message == first_message and other != session]

    def _activities(self) -> dict[str, Activity]:
        """The most recently active comes last."""
        return {session: Activity(*noted) for session, noted in self._read("sessions").items()}

    def _set_activity(self, session: str, activity: Activity) -> None:
        activities = self._activities()
        activities.pop(session, None)
        activities[session] = activity
        for oldest in list(activities)[:-NOTED_SESSIONS]:
            del activities[oldest]
            self._store.usage.drop_note(f"given {oldest}")
            self._store.usage.drop_note(f"bookmark {oldest}")
        self._write("sessions", activities)

    def _read(self, key: str) -> dict[str, Any]:
        return dict(json.loads(self._store.usage.note(key) or "{}"))

    def _write(self, key: str, value: dict[str, Any]) -> None:
        self._store.usage.set_note(key, json.dumps(value))
