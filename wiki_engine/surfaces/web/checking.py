"""Lint and drift for the health view. On a large wiki they take seconds, so the view does not wait for them."""

import threading

from ...api.wiki import Wiki
from ...pages import caller
from ...pages.errors import WikiError
from ...store.store import Reply

PATIENCE_SECONDS = 1


class Checks:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki, self._guard = wiki, threading.Lock()
        self._thread: threading.Thread | None = None
        self._last: tuple[object, Reply] = (None, {})

    def latest(self, state: object) -> Reply:
        """The results for this state of the wiki if they come soon; else the last ones, with `is_checking`."""
        with self._guard:
            if self._last[0] != state and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._check, args=(state,), daemon=True)
                self._thread.start()
        if self._thread:
            self._thread.join(PATIENCE_SECONDS)
        checked, results = self._last
        return results | {"is_checking": checked != state}

    def _check(self, state: object) -> None:
        try:
            with caller.acting_as(caller.Caller("web")):  # lint without `fix` changes nothing
                drift, lint = self._wiki.drift(), self._wiki.lint()
        except WikiError as error:
            self._last = (None, {"problem": str(error)})
            return
        findings = sorted(lint["findings"], key=lambda found: ("error", "warning", "info").index(found["severity"]))
        self._last = (state, {"drift": drift, "counts": lint["counts"], "findings": findings})
