"""What this machine notes of sessions, in state.db. Losing it only means doing some work again."""

from ...base import caller
from ...index.session_state import ACTIVITIES, GIVEN, PRIVATE_WORDS, Activity, Given
from ...store.store import Store

NOTED_SESSIONS = 100
LIVE_SECONDS = 12 * 3600  # a session that has been quiet for longer has ended, whether or not its host said so
# What is noted of a reader besides its items. The tag of the first is when it happened.
BRIEFED, COMPACTED = "briefed", "compacted"
WITHDRAWN = "withdrawn"  # the tag of an item that takes back all that a reader was given of a page


class Notes:
    def __init__(self, store: Store) -> None:
        self._store, self._state = store, store.usage

    def given(self, session: str, reader: str) -> list[Given]:
        return self._state.rows(GIVEN, session=session, reader=reader)

    def give(self, session: str, rows: list[Given]) -> None:
        self._state.put(GIVEN, *rows)
        for row in rows:
            if row.tag == WITHDRAWN:
                self._state.drop(GIVEN, session=session, reader=row.reader, page=row.page)
        if rows and not self._state.rows(ACTIVITIES, session=session):
            self._note(Activity(session))

    def start_over(self, session: str, reader: str, *rows: Given) -> None:
        self._state.drop(GIVEN, session=session, reader=reader)
        self._state.put(GIVEN, *rows)

    def inherit(self, fork: str, parent: str) -> None:
        rows = self._state.rows(GIVEN, session=parent, reader="")
        self._state.put(GIVEN, *(row._replace(session=fork) for row in rows))

    def last_active(self) -> dict[str, float]:
        return {activity.session: activity.time for activity in self._state.rows(ACTIVITIES)}

    def note_activity(self, session: str, *, is_answering: bool = False, has_ended: bool = False) -> None:
        who = caller.current.get()
        host = who.name if who.is_host and not has_ended else ""
        self._note(Activity(session, host, self._store.now, is_answering, str(who.folder or "")))

    def live_session(self, only_of_the_caller: bool) -> str:
        """The session that a call most likely comes from, where its host does not say."""
        who, ranked = caller.current.get(), []
        for order, activity in enumerate(self._state.rows(ACTIVITIES)):
            is_the_callers, is_here = activity.host == who.name, activity.folder == str(who.folder)
            is_live = activity.host and self._store.now - activity.time < LIVE_SECONDS
            if is_live and (is_the_callers or (activity.is_answering and not only_of_the_caller)):
                ranked.append((is_the_callers, activity.is_answering, is_here, order, activity.session))
        return max(ranked)[-1] if ranked else ""

    def is_alone(self, session: str, since: float) -> bool:
        """Whether hooks are recording this session, and no other has been at work since then."""
        now, rows = self._store.now, self._state.rows(ACTIVITIES)
        at_work = [row for row in rows if row.time >= since or (row.is_answering and now - row.time < LIVE_SECONDS)]
        return [(row.session, bool(row.host)) for row in at_work] == [(session, True)]

    def _note(self, activity: Activity) -> None:
        self._state.put(ACTIVITIES, activity)
        for oldest in self._state.rows(ACTIVITIES)[:-NOTED_SESSIONS]:
            self._state.drop(GIVEN, session=oldest.session)
            self._state.drop(PRIVATE_WORDS, session=oldest.session)
            self._state.drop(ACTIVITIES, session=oldest.session)
